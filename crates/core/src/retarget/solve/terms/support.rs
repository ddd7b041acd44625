//! The place where a patch bears on a plane: a blend of its points that are lowest.

use fearless_simd::prelude::*;

use super::{Pull, Rows, View};
use crate::math::lanes::{Floats, Rigids, Vectors};
use crate::math::patch::{Layer, POINTS, Patch};

/// Points within this of the lowest share the load, in metres, so the place moves smoothly as a sole rolls.
pub(super) const SOFTNESS: f32 = 0.007;

/// A number for each point of a patch.
pub(super) struct PerPoint<S: Simd> {
    values: [Floats<S>; POINTS],
    count: usize,
}

/// What one layer adds to a place on the skin: a point in its bone's frame times a weight, and that weight.
#[derive(Clone, Copy)]
pub(super) struct Part<S: Simd> {
    pub weighted: Vectors<S>,
    pub weight: Floats<S>,
}

impl<S: Simd> PerPoint<S> {
    #[inline(always)]
    pub fn all(patch: &Patch, value: Floats<S>) -> Self {
        Self { values: [value; POINTS], count: patch.points }
    }

    /// How far each point lies along a direction, from the origin.
    #[inline(always)]
    pub fn heights(view: &View<S>, patch: &Patch, up: Vectors<S>) -> Self {
        let mut heights = Self::all(patch, view.all(0.0));
        for layer in &patch.layers {
            heights.add_heights(layer, view.bone(layer.bone), up);
        }
        heights
    }

    /// Adds one layer's part of the [`heights`](Self::heights).
    #[inline(always)]
    pub fn add_heights(&mut self, layer: &Layer, bone: Rigids<S>, up: Vectors<S>) {
        let (local, height) = (bone.rotation.inverse().turn(up), bone.translation.dot(up));
        for share in &layer.shares {
            let [x, y, z] = share.weighted.data.0[0];
            let sum = &mut self.values[share.point];
            *sum = local.z.mul_add(z, local.y.mul_add(y, local.x.mul_add(x, height.mul_add(share.weight, *sum))));
        }
    }

    #[inline(always)]
    pub fn values(&self) -> &[Floats<S>] {
        &self.values[..self.count]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [Floats<S>] {
        &mut self.values[..self.count]
    }

    #[inline(always)]
    pub fn least(&self) -> Floats<S> {
        let mut least = self.values[0];
        for &value in self.values() {
            least = least.min(value);
        }
        least
    }

    /// Turns heights, of which `lowest` is the least, into the share of the load that each point bears. A point
    /// that is higher by the `softness` bears none.
    #[inline(always)]
    pub fn bear(&mut self, lowest: Floats<S>, softness: f32) {
        let mut total = Floats::splat(lowest.simd, 0.0);
        for value in self.values_mut() {
            let nearness = (*value - lowest).mul_add(-1.0 / softness, 1.0).max(0.0);
            *value = nearness * nearness * nearness;
            total += *value;
        }
        let scale = total.recip();
        for value in self.values_mut() {
            *value *= scale;
        }
    }

    /// One layer's part of the place that bears these shares of the load.
    #[inline(always)]
    pub fn part(&self, layer: &Layer) -> Part<S> {
        let simd = self.values[0].simd;
        let mut part = Part { weighted: Vectors::zero(simd), weight: Floats::splat(simd, 0.0) };
        for share in &layer.shares {
            let load = self.values[share.point];
            part.weighted = Vectors::splat(simd, share.weighted).mul_add(load, part.weighted);
            part.weight = load.mul_add(share.weight, part.weight);
        }
        part
    }

    /// Adds the gradient of the distance along a direction of the place that bears these shares of the load, and
    /// returns that place.
    #[inline(always)]
    pub fn pull(&self, view: &View<S>, patch: &Patch, direction: Vectors<S>, rows: &mut Rows<S>) -> Vectors<S> {
        let mut place = Vectors::zero(view.simd);
        for layer in &patch.layers {
            place = place + self.part(layer).pull(layer.bone, view.bone(layer.bone), false, direction, rows);
        }
        place
    }
}

impl<S: Simd> Part<S> {
    /// Adds the gradient of this part's distance along a direction, and returns the part as its bone has `placed` it.
    #[inline(always)]
    pub fn pull(
        self,
        bone: usize,
        placed: Rigids<S>,
        earlier: bool,
        direction: Vectors<S>,
        rows: &mut Rows<S>,
    ) -> Vectors<S> {
        let arm = placed.translation.mul_add(self.weight, placed.rotation.turn(self.weighted));
        if self.weight.simd_gt(0.0).any_true() {
            rows.pull(Pull { bone, earlier, force: direction * self.weight, torque: arm.cross(direction) });
        }
        arm
    }
}
