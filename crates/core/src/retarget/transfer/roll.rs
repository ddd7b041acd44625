//! Keeps the roll of a limb's bones to what a body can do. A roll moves no joint, so a take may have it anywhere.

use std::f32::consts::{PI, TAU};

use crate::anatomy::Limb;
use crate::anatomy::limits::{SKIN_TWIST, socket_centre};
use crate::math::rotation::{about, twist};
use crate::math::signal::smoothstep;
use crate::math::{LEFT, Quat, Vec3, angle_between};
use crate::target::TargetBody;

/// A shoulder rolls this far each way from the middle of its range, in radians.
const SHOULDER_ROLL: f32 = 1.65;
/// An elbow that is bent by more than these angles shows the roll beyond doubt, and it may go this much farther.
const WELL_BENT: (f32, f32) = (0.8, 1.3);
const BENT_ROLL: f32 = 0.25;
/// A bent arm that is raised above these sines may be cocked to throw, and roll outwards this much farther still.
const COCKED_HEIGHT: (f32, f32) = (-0.7, -0.2);
const COCKED_ROLL: f32 = 0.7;
/// Twist means nothing for an arm that points against its neutral direction. These are cosines of half of its swing.
const REVERSED: (f32, f32) = (0.25, 0.45);
/// A bone rolls no more than this much faster than the take's does, in rad/s.
const FASTEST_ADDED_ROLL: f32 = 6.0;
/// Frames count as coming at least this often in a second. So do live poses, which have no rate.
const LOWEST_RATE: f32 = 30.0;

/// How far an upper arm can roll on the chest.
pub(super) struct Shoulder {
    along: Vec3,
    /// The upper arm on the chest in the middle of its range, and in the character's neutral pose.
    centre: Quat,
    neutral: Quat,
}

impl Shoulder {
    pub fn new(arm: &Limb, body: &TargetBody) -> Self {
        let neutral = body.neutral[body.rig.bone_map.chest()].rotation.inverse() * body.neutral[arm.upper].rotation;
        Self { along: arm.along(), centre: socket_centre(arm), neutral }
    }

    /// An upper arm, rolled back to where the joint can go and the skin can follow. All is in the world.
    pub fn limited(&self, chest: Quat, upper: Quat, forearm: Vec3) -> Quat {
        let on_chest = self.in_range(chest.inverse() * upper, || angle_between(upper * self.along, forearm));
        chest * self.unwrung(on_chest)
    }

    /// An elbow that seems to roll the shoulder by half a turn is bent backwards, and the arm is not rolled at all. So
    /// the rolls beyond the range are folded back onto it, from one limit to the other, and none is next to a jump.
    fn in_range(&self, upper: Quat, bend: impl Fn() -> f32) -> Quat {
        // Both arms roll inwards about the body's left.
        let roll = twist(self.centre.inverse() * upper, LEFT);
        if roll.abs() <= SHOULDER_ROLL {
            return upper;
        }
        let bent = smoothstep(WELL_BENT.0, WELL_BENT.1, bend());
        let cocked = bent * smoothstep(COCKED_HEIGHT.0, COCKED_HEIGHT.1, (upper * self.along).y);
        let middle = -cocked * COCKED_ROLL / 2.0;
        let reach = SHOULDER_ROLL + bent * BENT_ROLL - middle;
        // This is zero half a turn from the middle, and 1 or -1 at the limits.
        let share = (PI - (roll - middle).rem_euclid(TAU)) / (PI - reach);
        if share.abs() < 1.0 { upper * about(LEFT, middle + reach * share * share.abs() - roll) } else { upper }
    }

    fn unwrung(&self, upper: Quat) -> Quat {
        let turn = self.neutral.inverse() * upper;
        let roll = twist(turn, LEFT);
        if roll.abs() <= SKIN_TWIST {
            return upper;
        }
        let meaning = smoothstep(REVERSED.0, REVERSED.1, turn.w.hypot(turn.i));
        upper * about(LEFT, (SKIN_TWIST.copysign(roll) - roll) * meaning)
    }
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
        let step = FASTEST_ADDED_ROLL / rate.max(LOWEST_RATE);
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
