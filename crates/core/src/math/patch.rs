//! A piece of skin reduced to its outermost points, weighted to the rig's bones exactly as the mesh is.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::lanes::{LANES, vectorised};
use super::{Rigid, Vec3, centroid, turned};

/// How many points a patch has; fewer are padded with repeats. It is enough for a sole or a hand to within a millimetre
/// or two.
pub const POINTS: usize = 48;

/// A number for each point of a patch.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(align(32))]
pub struct PerPoint(pub [f32; POINTS]);

type Vectors<S> = [f32x8<S>; POINTS / LANES];

impl PerPoint {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Vectors<S> {
        let mut vectors = [f32x8::splat(simd, 0.0); POINTS / LANES];
        for (vector, lanes) in vectors.iter_mut().zip(self.0.as_chunks().0) {
            *vector = f32x8::load_array_ref(simd, lanes);
        }
        vectors
    }

    #[inline(always)]
    pub(crate) fn from_vectors<S: Simd>(vectors: Vectors<S>) -> Self {
        let mut values = [0.0; POINTS];
        for (vector, lanes) in vectors.into_iter().zip(values.as_chunks_mut().0) {
            vector.store_array(lanes);
        }
        Self(values)
    }

    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, other: &Self) -> f32 {
        let (ours, theirs) = (self.load(simd), other.load(simd));
        let mut sum = ours[0] * theirs[0];
        for vector in 1..ours.len() {
            sum = ours[vector].mul_add(theirs[vector], sum);
        }
        sum.reduce_sum()
    }

    #[inline(always)]
    pub fn least<S: Simd>(&self, simd: S) -> f32 {
        let [mut least, others @ ..] = self.load(simd);
        for other in others {
            least = least.min(other);
        }
        least.reduce_min()
    }

    #[inline(always)]
    pub(crate) fn combined(mut self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        for point in 0..POINTS {
            self.0[point] = combine(self.0[point], other.0[point]);
        }
        self
    }
}

/// Each point's share on one bone: its place in the bone's frame times its weight, then the weight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cloud(pub [PerPoint; 4]);

impl Cloud {
    pub const EMPTY: Self = Self([PerPoint([0.0; POINTS]); 4]);

    pub fn share(&self, point: usize) -> (Vec3, f32) {
        let [x, y, z, weight] = self.0.each_ref().map(|values| values.0[point]);
        (Vec3::new(x, y, z), weight)
    }

    pub fn add(&mut self, point: usize, weighted: Vec3, weight: f32) {
        self.0
            .iter_mut()
            .zip([weighted.x, weighted.y, weighted.z, weight])
            .for_each(|(values, value)| values.0[point] += value);
    }
}

/// What one bone adds to a patch: one cloud, or one for each frame where fingers move it.
#[derive(Debug, Clone)]
pub struct Layer {
    pub bone: usize,
    pub clouds: Vec<Cloud>,
}

impl Layer {
    #[inline]
    pub fn at(&self, frame: usize) -> &Cloud {
        &self.clouds[frame.min(self.clouds.len() - 1)]
    }
}

/// A point of a patch is the sum of its shares in all layers. The first layer's bone is the one that it mainly follows.
#[derive(Debug, Clone)]
pub struct Patch {
    pub layers: Vec<Layer>,
    /// A sphere in the main bone's frame that holds the patch in any pose.
    pub centre: Vec3,
    pub radius: f32,
    /// How far the skin lies beyond the points: zero, unless they are the core of a round limb.
    pub margin: f32,
}

impl Patch {
    /// A rigid patch of up to [`POINTS`] points in a bone's frame.
    pub fn rigid(bone: usize, points: &[Vec3], margin: f32) -> Self {
        let mut cloud = Cloud::EMPTY;
        points.iter().cycle().take(POINTS).enumerate().for_each(|(index, &point)| cloud.add(index, point, 1.0));
        let centre = centroid(points.iter().copied());
        let radius = points.iter().map(|point| (point - centre).norm()).fold(0.0, f32::max);
        Self { layers: vec![Layer { bone, clouds: vec![cloud] }], centre, radius: radius + margin, margin }
    }

    pub fn bone(&self) -> usize {
        self.layers[0].bone
    }

    #[inline]
    pub(crate) fn centre_in(&self, pose: &[Rigid]) -> Vec3 {
        pose[self.bone()].point(self.centre)
    }

    /// How far the patch gets from its bone's origin: a looser bound than its sphere, but one that needs no rotation.
    #[inline]
    pub fn reach(&self) -> f32 {
        self.centre.abs().sum() + self.radius
    }

    /// How far each point lies along a direction, from `origin`.
    pub fn heights(&self, pose: &[Rigid], frame: usize, direction: Vec3, origin: Vec3) -> PerPoint {
        vectorised!(simd => self.heights_with(simd, pose, frame, direction, origin))
    }

    /// The [`heights`](Self::heights), for a caller that is already in a SIMD kernel.
    #[inline(always)]
    pub(crate) fn heights_with<S: Simd>(
        &self,
        simd: S,
        pose: &[Rigid],
        frame: usize,
        direction: Vec3,
        origin: Vec3,
    ) -> PerPoint {
        let mut heights = [f32x8::splat(simd, 0.0); POINTS / LANES];
        for layer in &self.layers {
            let bone = &pose[layer.bone];
            let local = turned(bone.rotation.inverse(), direction);
            let factors = [local.x, local.y, local.z, (bone.translation - origin).dot(&direction)];
            for (values, factor) in layer.at(frame).0.iter().zip(factors) {
                for (height, values) in heights.iter_mut().zip(values.load(simd)) {
                    *height = values.mul_add(factor, *height);
                }
            }
        }
        PerPoint::from_vectors(heights)
    }

    /// The least of the [`heights`](Self::heights) from the world's origin.
    pub fn lowest(&self, pose: &[Rigid], frame: usize, direction: Vec3) -> f32 {
        vectorised!(simd => self.heights_with(simd, pose, frame, direction, Vec3::zeros()).least(simd))
    }
}
