//! The place where a patch bears on a plane: a blend of its points that are lowest.

use crate::figure::{POINTS, Patch};
use crate::math::{Rigid, Vec3};
use crate::solve::row::Pull;

/// Points within this of the lowest share the load, in metres, so the place moves smoothly as a sole rolls.
const SOFTNESS: f32 = 0.011;
/// Skin is seldom weighted to more bones than this; the lightest of any more are taken to hold still.
const MOST_LAYERS: usize = 5;
const LANES: usize = 4;

/// How much each point of a patch bears.
pub(super) struct Load {
    shares: [f32; POINTS],
    /// The height of the lowest point.
    pub lowest: f32,
}

impl Load {
    #[inline]
    pub fn new(heights: &[f32; POINTS]) -> Self {
        let lowest =
            fold(|point| heights[point], f32::MAX, |least, height| if height < least { height } else { least });
        let mut shares = [0.0; POINTS];
        for (share, height) in shares.iter_mut().zip(heights) {
            let nearness = 1.0 - (height - lowest) * (1.0 / SOFTNESS);
            *share = if nearness > 0.0 { nearness * nearness * nearness } else { 0.0 };
        }
        let scale = 1.0 / fold(|point| shares[point], 0.0, |sum, share| sum + share);
        shares.iter_mut().for_each(|share| *share *= scale);
        Self { shares, lowest }
    }

    /// All of the load on one point.
    pub fn on(point: usize) -> Self {
        Self { shares: std::array::from_fn(|other| f32::from(other == point)), lowest: 0.0 }
    }

    #[inline]
    fn mean(&self, value: impl Fn(usize) -> f32) -> f32 {
        fold(|point| self.shares[point] * value(point), 0.0, |sum, value| sum + value)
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
            let [x, y, z, weights] = &layer.at(frame).0;
            let weight = self.mean(|point| weights[point]);
            if weight > 0.0 {
                let arm = pose[layer.bone].rotation
                    * Vec3::new(self.mean(|point| x[point]), self.mean(|point| y[point]), self.mean(|point| z[point]));
                support.offset += arm + (pose[layer.bone].translation - support.origin) * weight;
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
        (self.mean(|point| places[point] * places[point]) - self.mean(|point| places[point]).powi(2)).max(0.0)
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
#[inline(always)]
fn fold(value: impl Fn(usize) -> f32, start: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [start; LANES];
    for first in (0..POINTS).step_by(LANES) {
        lanes.iter_mut().enumerate().for_each(|(lane, folded)| *folded = combine(*folded, value(first + lane)));
    }
    combine(combine(lanes[0], lanes[2]), combine(lanes[1], lanes[3]))
}
