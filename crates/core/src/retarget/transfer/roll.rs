//! Keeps the roll of a limb's bones to what a body can do. A roll moves no joint, so a take may have it anywhere.

use std::f32::consts::TAU;

use crate::anatomy::Limb;
use crate::math::rotation::{about, twist};
use crate::math::signal::smoothstep;
use crate::math::{Quat, UP, Vec3, angle_between};

/// A shoulder rolls this far each way from the middle of its range, in radians.
const SHOULDER_ROLL: f32 = 1.7;
/// An arm that is cocked to throw rolls outwards this much farther, in radians.
const COCKED_ROLL: f32 = 0.9;
/// A cocked arm is bent by more than these angles, in radians, and is raised above these sines.
const COCKED_BEND: (f32, f32) = (0.8, 1.3);
const COCKED_HEIGHT: (f32, f32) = (-0.7, -0.2);
/// A bone rolls no more than this much faster than the take's does, in rad/s.
const FASTEST_ADDED_ROLL: f32 = 8.0;

/// An upper arm, rolled back into the shoulder's range. `centre` is the middle of that range, as a turn on the chest.
///
/// An elbow that seems to roll the shoulder by half a turn is bent backwards, and the arm is not rolled at all. So the
/// rolls beyond the range are folded back onto it, from one limit to the other, and no roll is next to a jump.
pub(super) fn within_shoulder_range(arm: &Limb, upper: Quat, forearm: Vec3, chest: Quat, centre: Quat) -> Quat {
    let along = arm.along();
    let inwards = along * arm.side.sign();
    let roll = twist((chest * centre).inverse() * upper, inwards);
    if roll.abs() <= SHOULDER_ROLL {
        return upper;
    }
    let direction = upper * along;
    let cocked = smoothstep(COCKED_BEND.0, COCKED_BEND.1, angle_between(direction, forearm))
        * smoothstep(COCKED_HEIGHT.0, COCKED_HEIGHT.1, direction.dot(&(chest * UP)));
    let range = 2.0 * SHOULDER_ROLL + cocked * COCKED_ROLL;
    let beyond = (roll - SHOULDER_ROLL).rem_euclid(TAU) / (TAU - range);
    if beyond < 1.0 { upper * about(inwards, SHOULDER_ROLL - beyond * range - roll) } else { upper }
}

/// Follows one bone through time, and spreads a flip about its length over several frames.
#[derive(Clone, Copy)]
pub(super) struct Steady {
    along: Vec3,
    /// The most roll that one frame may add to the take's, in radians, and the cosine of half of that.
    step: f32,
    cosine: f32,
    /// The rotations of the bone and of the take's bone in the frame before.
    last: Option<[Quat; 2]>,
}

impl Steady {
    /// For a bone that points `along` an axis, in frames that come at `rate` a second.
    pub fn new(along: Vec3, rate: f32) -> Self {
        let step = FASTEST_ADDED_ROLL / rate;
        Self { along, step, cosine: (step / 2.0).cos(), last: None }
    }

    /// The `wanted` rotation, with no more roll since the frame before than the `source` bone's explains.
    #[inline]
    pub fn next(&mut self, wanted: Quat, source: Quat) -> Quat {
        let mut rotation = wanted;
        if let Some([last, last_source]) = self.last.filter(|[last, _]| last.dot(&wanted).abs() < self.cosine) {
            let roll = twist(last.inverse() * wanted, self.along);
            let most = self.step + last_source.angle_to(&source);
            rotation *= about(self.along, roll.min(most).max(-most) - roll);
        }
        self.last = Some([rotation, source]);
        rotation
    }
}
