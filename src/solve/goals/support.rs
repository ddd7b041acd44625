//! The place where a patch bears on a plane: a blend of its points that are lowest.

use crate::figure::{POINTS, Patch};
use crate::math::{Rigid, Vec3};
use crate::solve::row::Pull;

/// Points within this of the lowest share the load, in metres, so the place moves smoothly as a sole rolls.
const SOFTNESS: f32 = 0.016;
/// Skin is seldom weighted to more bones than this; the lightest of any more are taken to hold still.
const MOST_LAYERS: usize = 5;
const LANES: usize = 8;

/// How much each point of a patch bears.
pub(super) struct Load {
    shares: [f32; POINTS],
    /// The height of the lowest point.
    pub lowest: f32,
}

impl Load {
    #[inline]
    pub fn new(heights: &[f32; POINTS]) -> Self {
        let lowest = fold(heights, f32::MAX, |least, height| if height < least { height } else { least });
        let shares = heights.map(|height| (1.0 - (height - lowest) / SOFTNESS).max(0.0).powi(3));
        let total = fold(&shares, 0.0, |sum, share| sum + share);
        Self { shares: shares.map(|share| share / total), lowest }
    }

    /// All of the load on one point.
    pub fn on(point: usize) -> Self {
        Self { shares: std::array::from_fn(|other| f32::from(other == point)), lowest: 0.0 }
    }

    #[inline]
    fn mean(&self, values: &[f32; POINTS]) -> f32 {
        fold(&std::array::from_fn(|point| self.shares[point] * values[point]), 0.0, |sum, value| sum + value)
    }

    /// The bearing place, as a point of the skin in this frame.
    #[inline]
    pub fn support(&self, patch: &Patch, pose: &[Rigid], frame: usize) -> Support {
        let mut support = Support {
            arms: [(0, Vec3::zeros(), 0.0); MOST_LAYERS],
            count: 0,
            origin: pose[patch.bone()].translation,
            offset: Vec3::zeros(),
        };
        for layer in &patch.layers {
            let [x, y, z, weight] = layer.at(frame).0.each_ref().map(|values| self.mean(values));
            if weight > 0.0 {
                let arm = pose[layer.bone].rotation * Vec3::new(x, y, z);
                support.offset += arm + (pose[layer.bone].translation - support.origin) * weight;
                if let Some(slot) = support.arms.get_mut(support.count) {
                    *slot = (layer.bone, arm, weight);
                    support.count += 1;
                }
            }
        }
        support
    }

    /// How widely the load is spread over a rigid patch, as a variance along each of two directions in the world.
    pub fn spread(&self, patch: &Patch, pose: &[Rigid], frame: usize, directions: [Vec3; 2]) -> [f32; 2] {
        directions.map(|direction| {
            let places = patch.heights(pose, frame, direction, pose[patch.bone()].translation);
            (self.mean(&places.map(|place| place * place)) - self.mean(&places).powi(2)).max(0.0)
        })
    }
}

/// A point of the skin: for each bone that moves it, its weighted arm from that bone in the world, and its weight.
pub(super) struct Support {
    arms: [(usize, Vec3, f32); MOST_LAYERS],
    count: usize,
    /// The point is the sum of these. They are kept apart because a path may be kilometres long, and a slip microns.
    pub origin: Vec3,
    pub offset: Vec3,
}

impl Support {
    /// For an error that is the point's distance along a direction.
    #[inline]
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

/// Folds several lanes at once, which the compiler may not arrange for floats by itself.
#[inline]
fn fold(values: &[f32; POINTS], start: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let lanes = values
        .as_chunks::<LANES>()
        .0
        .iter()
        .fold([start; LANES], |lanes, next| std::array::from_fn(|lane| combine(lanes[lane], next[lane])));
    let half: [f32; 4] = std::array::from_fn(|lane| combine(lanes[lane], lanes[lane + 4]));
    combine(combine(half[0], half[2]), combine(half[1], half[3]))
}
