//! A patch stays above the ground, rests on it, or does not slip on it.

use fearless_simd::prelude::*;

use super::support::{PerPoint, SOFTNESS};
use super::{Bound, CLEAR, NEAR, Pull, Rows, View};
use crate::math::lanes::{Floats, Rigids, Vectors};
use crate::math::patch::Patch;
use crate::math::{FORWARD, LEFT, Vec3};

/// A patch that bears on both ends would rock from one to the other with each step of the solver. Its tilt is damped
/// by this share of the weight.
const ROCKING: f32 = 0.01;
/// Only points within this of the lowest stick, in metres. If a higher one did, a sole that rolls fast would skid.
const SHARPNESS: f32 = 0.0002;

/// A patch stays above the ground.
#[derive(Debug, Clone)]
pub(crate) struct Floor {
    pub patch: usize,
    /// The vector whose dot product with a point is its height, as in [`Rest`].
    pub up: Vec3,
    pub height: f32,
}

/// A patch is on the ground, or above it, halfway from the frame before. A leg that moves fast strays between its keys.
#[derive(Debug, Clone)]
pub(crate) struct Between {
    pub patch: usize,
    /// The vector whose dot product with a point is its height, as in [`Rest`].
    pub up: Vec3,
    pub height: f32,
    pub rests: bool,
}

/// A patch rests on the ground.
#[derive(Debug, Clone)]
pub(crate) struct Rest {
    pub patch: usize,
    /// The vector whose dot product with a point is its height: `UP`, less the gradient of a slope.
    pub up: Vec3,
    pub height: f32,
    /// Whether to damp the patch's tilt. That is wasted work where another constraint holds it.
    pub may_rock: bool,
}

/// Whatever point of a patch bears on the ground does not slip. Rolling and pivoting stay free, and so does the place
/// of the footprint.
#[derive(Debug, Clone)]
pub(crate) struct Stick {
    pub patch: usize,
    /// The vector whose dot product with a point is its height, as in [`Rest`].
    pub up: Vec3,
    /// The ground's velocity, in m/s.
    pub velocity: Vec3,
}

impl Floor {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let patch = &view.shapes.patches[self.patch];
        let up = view.axis(self.up);
        let ground = -view.block.origin.dot(up) + self.height;
        let height = view.bone(patch.bone).point(patch.centre).dot(up) - ground;
        if height.simd_lt(patch.radius * self.up.norm() + NEAR).any_true() {
            bear(view, patch, (self.up, ground), CLEAR, true, rows);
        }
    }
}

impl Rest {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let ground = -view.block.origin.dot(view.axis(self.up)) + self.height;
        bear(view, &view.shapes.patches[self.patch], (self.up, ground), Bound::Zero, self.may_rock, rows);
    }
}

/// Adds the row of the height of a patch's lowest point.
#[inline(always)]
fn bear<S: Simd>(
    view: &View<S>,
    patch: &Patch,
    (up, ground): (Vec3, Floats<S>),
    bound: Bound,
    may_rock: bool,
    rows: &mut Rows<S>,
) {
    let mut load = PerPoint::heights(view, patch, view.axis(up));
    let lowest = load.least();
    let error = lowest - ground;
    if bound != Bound::Zero && error.simd_ge(NEAR).all_true() {
        return;
    }
    load.bear(lowest, SOFTNESS);
    let place = load.pull(view, patch, view.axis(up), rows);
    rows.push(error, bound, view.impact());

    let pressed =
        if bound == Bound::Zero { view.all(1.0) } else { error.simd_lt(0.0).select(view.all(1.0), view.all(0.0)) };
    if !may_rock || pressed.simd_eq(0.0).all_true() {
        return;
    }
    for (direction, axis) in [(FORWARD, LEFT), (LEFT, FORWARD)] {
        let middle = place.dot(view.axis(direction));
        let mut variance = view.all(0.0);
        for (&along, &share) in PerPoint::heights(view, patch, view.axis(direction)).values().iter().zip(load.values())
        {
            variance = ((along - middle) * share).mul_add(along - middle, variance);
        }
        rows.pull(Pull::about(patch.bone, view.axis(axis)));
        rows.push(view.all(0.0), Bound::Steady, variance * pressed * ROCKING);
    }
}

impl Between {
    /// The constraint's first frame has no rows.
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let patch = &view.shapes.patches[self.patch];
        let up = view.axis(self.up);
        let mut load = PerPoint::all(patch, view.all(0.0));
        for layer in &patch.layers {
            load.add_heights(layer, halfway(view, layer.bone), up);
        }
        let lowest = load.least();
        let error = lowest + view.block.origin.dot(up) - self.height;
        if self.rests || error.simd_lt(NEAR).any_true() {
            load.bear(lowest, SOFTNESS);
            for layer in &patch.layers {
                let part = load.part(layer);
                part.pull(layer.bone, view.bone(layer.bone), false, up * 0.5, rows);
                part.pull(layer.bone, view.earlier(layer.bone), true, up * 0.5, rows);
            }
            rows.push(error, if self.rests { Bound::Zero } else { CLEAR }, after_the_first(view));
        }
    }
}

/// A bone halfway from the frame before, as a player shows it: each bone above it swings in an arc.
#[inline(always)]
fn halfway<S: Simd>(view: &View<S>, bone: usize) -> Rigids<S> {
    let rotation = view.earlier(bone).rotation.halfway(view.bone(bone).rotation);
    let mut translation = Vectors::zero(view.simd);
    let mut child = bone;
    while let Some(parent) = view.motion.linkage.links[child].parent {
        let offset = view.bone(parent).back(view.bone(child).translation);
        translation = translation + view.earlier(parent).rotation.halfway(view.bone(parent).rotation).turn(offset);
        child = parent;
    }
    Rigids {
        translation: translation + (view.earlier(child).translation + view.bone(child).translation) * 0.5,
        rotation,
    }
}

impl Stick {
    /// The error is the slip since the frame before, so the constraint's first frame has no rows.
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let patch = &view.shapes.patches[self.patch];
        let half_up = view.axis(self.up / 2.0);
        let mut load = PerPoint::all(patch, view.all(0.0));
        for layer in &patch.layers {
            load.add_heights(layer, view.bone(layer.bone), half_up);
            load.add_heights(layer, view.earlier(layer.bone), half_up);
        }
        load.bear(load.least(), SHARPNESS);
        // As the slip in a frame at the reference rate, so that one strength serves all rates.
        for direction in [LEFT, FORWARD] {
            let direction = view.axis(direction * view.impact());
            let mut slip = view.axis(-self.velocity / view.motion.rate);
            for layer in &patch.layers {
                let part = load.part(layer);
                let now = part.pull(layer.bone, view.bone(layer.bone), false, direction, rows);
                slip = slip + (now - part.pull(layer.bone, view.earlier(layer.bone), true, -direction, rows));
            }
            rows.push(slip.dot(direction), Bound::Zero, after_the_first(view));
        }
    }
}

/// The weight of a row that compares each frame with the one before.
#[inline(always)]
fn after_the_first<S: Simd>(view: &View<S>) -> Floats<S> {
    view.indices().simd_gt(0.0).select(view.all(view.impact()), view.all(0.0))
}
