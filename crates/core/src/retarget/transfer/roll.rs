//! Keeps the roll of a limb's bones to what a body can do. A roll moves no joint, so a take may have it anywhere.

use std::f32::consts::{PI, TAU};

use fearless_simd::prelude::*;

use crate::anatomy::Limb;
use crate::anatomy::limits::{SKIN_TWIST, socket_centre};
use crate::math::lanes::{Rotations, Vectors, kernel, smoothstep, wrapped};
use crate::math::{LEFT, Quat, Vec3};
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
        Self { along: arm.along(), centre: socket_centre(arm.kind, arm.side), neutral }
    }

    /// An upper arm, rolled back to where the joint can go and the skin can follow. All is in the world.
    #[inline(always)]
    pub fn limited<S: Simd>(&self, chest: Rotations<S>, upper: Rotations<S>, forearm: Vectors<S>) -> Rotations<S> {
        chest * self.unwrung(self.in_range(chest.inverse() * upper, chest.inverse().turn(forearm)))
    }

    /// An elbow that seems to roll the shoulder by half a turn is bent backwards, and the arm is not rolled at all. So
    /// the rolls beyond the range are folded back onto it, from one limit to the other, and none is next to a jump.
    #[inline(always)]
    fn in_range<S: Simd>(&self, upper: Rotations<S>, forearm: Vectors<S>) -> Rotations<S> {
        // Both arms roll inwards about the body's left.
        let roll = (Rotations::splat(upper.real.simd, self.centre.inverse()) * upper).twist(LEFT);
        let is_beyond = roll.abs().simd_gt(SHOULDER_ROLL);
        if is_beyond.all_false() {
            return upper;
        }
        let direction = upper.direction(self.along);
        let bent = smoothstep(WELL_BENT.0, WELL_BENT.1, direction.angle_to(forearm));
        let cocked = bent * smoothstep(COCKED_HEIGHT.0, COCKED_HEIGHT.1, direction.y);
        let middle = cocked * (-COCKED_ROLL / 2.0);
        let reach = bent * BENT_ROLL + SHOULDER_ROLL - middle;
        // This is zero half a turn from the middle, and 1 or -1 at the limits.
        let share = wrapped(middle - roll + PI, TAU) / (-reach + PI);
        let folded = upper * Rotations::about(LEFT, middle + reach * share * share.abs() - roll);
        folded.or_else(is_beyond & share.abs().simd_lt(1.0), upper)
    }

    #[inline(always)]
    fn unwrung<S: Simd>(&self, upper: Rotations<S>) -> Rotations<S> {
        let turn = Rotations::splat(upper.real.simd, self.neutral.inverse()) * upper;
        let roll = turn.twist(LEFT);
        let unswung = (turn.real * turn.real + turn.imaginary.x * turn.imaginary.x).sqrt();
        let meaning = smoothstep(REVERSED.0, REVERSED.1, unswung);
        upper * Rotations::about(LEFT, (roll.max(-SKIN_TWIST).min(SKIN_TWIST) - roll) * meaning)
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

    /// The `wanted` rotations of some `frames`, each with no more roll since the frame before than the `source` bone's
    /// explains.
    pub fn next<S: Simd>(&mut self, wanted: Rotations<S>, source: Rotations<S>, frames: usize) -> Rotations<S> {
        let simd = wanted.real.simd;
        kernel!(simd, {
            let [last, last_source] = self.last.unwrap_or([wanted.lane(0), source.lane(0)]);
            let mut rotations = wanted;
            // Each round settles at least one more frame, and without a flip the first settles them all.
            for _ in 0..frames {
                let turn = rotations.earlier(Rotations::splat(simd, last)).inverse() * wanted;
                let is_fast = turn.real.abs().simd_lt(self.cosine);
                let mut limited = wanted;
                if is_fast.any_true() {
                    let roll = turn.twist(self.along);
                    let most =
                        (source.earlier(Rotations::splat(simd, last_source)).inverse() * source).angle() + self.step;
                    let slowed = wanted * Rotations::about(self.along, roll.min(most).max(-most) - roll);
                    limited = slowed.or_else(is_fast, wanted);
                }
                if limited.equals(rotations).all_true() {
                    break;
                }
                rotations = limited;
            }
            self.last = Some([rotations.lane(frames - 1), source.lane(frames - 1)]);
            rotations
        })
    }
}
