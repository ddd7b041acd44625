//! The place where a patch bears on a plane: a blend of its points that are lowest.

use fearless_simd::prelude::*;

use crate::math::lanes::vectorised;
use crate::math::patch::{POINTS, Patch, PerPoint};
use crate::math::{Rigid, Vec3, turned};
use crate::retarget::solve::row::Pull;

/// Points within this of the lowest share the load, in metres, so the place moves smoothly as a sole rolls.
const SOFTNESS: f32 = 0.007;
/// Skin is seldom weighted to more bones than this; the lightest of any more are taken to hold still.
const MOST_LAYERS: usize = 5;

/// How much each point of a patch bears. The shares sum to one.
pub(super) struct Load(PerPoint);

impl Load {
    /// The load on points at these heights, of which `lowest` is the least.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, heights: &PerPoint, lowest: f32) -> Self {
        let mut shares = heights.load(simd);
        for share in &mut shares {
            let nearness = (*share - lowest).mul_add(-1.0 / SOFTNESS, 1.0).max(0.0);
            *share = nearness * nearness * nearness;
        }
        let mut total = shares[0];
        for &share in &shares[1..] {
            total += share;
        }
        let scale = 1.0 / total.reduce_sum();
        for share in &mut shares {
            *share *= scale;
        }
        Self(PerPoint::from_vectors(shares))
    }

    /// All of the load on one point.
    pub fn on(point: usize) -> Self {
        Self(PerPoint(std::array::from_fn::<_, POINTS, _>(|other| f32::from(other == point))))
    }

    /// The bearing place, as a point of the skin in this frame.
    #[inline(always)]
    pub fn support<S: Simd>(&self, simd: S, patch: &Patch, pose: &[Rigid], frame: usize) -> Support {
        let mut support = Support {
            arms: [(0, Vec3::zeros(), 0.0); MOST_LAYERS],
            count: 0,
            origin: pose[0].translation,
            offset: Vec3::zeros(),
        };
        for layer in &patch.layers {
            let [x, y, z, weights] = &layer.at(frame).0;
            let weight = self.0.dot(simd, weights);
            if weight > 0.0 {
                let weighted = Vec3::new(self.0.dot(simd, x), self.0.dot(simd, y), self.0.dot(simd, z));
                let bone = &pose[layer.bone];
                let arm = turned(bone.rotation, weighted) + (bone.translation - support.origin) * weight;
                support.offset += arm;
                if let Some(slot) = support.arms.get_mut(support.count) {
                    *slot = (layer.bone, arm, weight);
                    support.count += 1;
                }
            }
        }
        support
    }

    /// How widely the load is spread along a direction in the world, as a variance.
    pub fn spread(&self, patch: &Patch, pose: &[Rigid], frame: usize, direction: Vec3) -> f32 {
        let places = patch.heights(pose, frame, direction, pose[patch.bone()].translation);
        let weighted = places.combined(&self.0, |place, share| place * share);
        vectorised!(simd => weighted.dot(simd, &places) - self.0.dot(simd, &places).powi(2)).max(0.0)
    }
}

/// A point of the skin: for each bone that moves it, its weighted arm from the root in the world, and its weight.
pub(super) struct Support {
    arms: [(usize, Vec3, f32); MOST_LAYERS],
    count: usize,
    /// The point is `origin + offset`. The two are kept apart because a path may be kilometres long, and a slip
    /// microns.
    pub origin: Vec3,
    pub offset: Vec3,
}

impl Support {
    /// The gradient of the point's distance along a direction.
    #[inline(always)]
    pub fn pulls(&self, direction: Vec3) -> impl Iterator<Item = Pull> {
        let pull = move |&(bone, arm, weight): &(usize, Vec3, f32)| Pull {
            bone,
            earlier: false,
            force: direction * weight,
            torque: arm.cross(&direction),
        };
        self.arms[..self.count].iter().map(pull)
    }
}
