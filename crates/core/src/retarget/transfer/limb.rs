//! Points one limb of the target the way the source's points, with the knee or elbow working as a hinge.

use crate::anatomy::{Limb, LimbKind};
use crate::math::rotation::{about, about_towards, arc, twist, unwrapped};
use crate::math::signal::smoothstep;
use crate::math::{Quat, Rigid, Vec3, unit};
use crate::target::TargetBody;

/// While a limb is nearly straight, its plane says little about the upper bone's roll. This much flexion, as a sine,
/// is added before reading the roll from it, and fades out between these two bends, in radians.
const STRAIGHT_BIAS: f32 = 0.5;
const BIAS_FADE: (f32, f32) = (0.3, 0.7);
/// An elbow is no perfect hinge: the forearm may leave its plane by this much before the upper arm rolls, in radians.
const CARRYING_ANGLE: f32 = 0.3;
/// A wrist's skin can twist this far before it pinches, and an elbow's this far, in radians. Without twist bones,
/// the forearm takes half of what is too much for the wrist.
const WRIST_TWIST: f32 = 0.9;
const ELBOW_TWIST: f32 = 1.3;

pub(super) struct LimbTransfer {
    from: Limb,
    to: Limb,
    /// Whether the lower bone has twist bones to turn instead of itself.
    has_twist_bones: bool,
    /// The end's twist on the lower bone in the neutral pose, and in the frame before.
    neutral_twist: f32,
    last_twist: f32,
}

impl LimbTransfer {
    pub fn new(from: &Limb, to: &Limb, body: &TargetBody) -> Self {
        let has_twist_bones = body.twists.iter().any(|twist| Some(twist.bone) == to.lower);
        let neutral = |bone: usize| body.neutral[bone].rotation;
        let neutral_twist =
            to.lower.map_or(0.0, |lower| twist(neutral(lower).inverse() * neutral(to.last()), to.along()));
        Self { from: from.clone(), to: to.clone(), has_twist_bones, neutral_twist, last_twist: 0.0 }
    }

    /// Sets the rotations of the limb's bones. Frames must come in order, for twists are followed through time.
    pub fn apply(&mut self, source: &[Rigid], pose: &mut [Rigid], chest: usize) {
        let from = &self.from;
        let to = &self.to;
        let along = self.to.along();
        if let Some(clavicle) = to.clavicle {
            pose[clavicle].rotation = from.clavicle.map_or(pose[chest].rotation, |clavicle| source[clavicle].rotation);
        }
        let [socket, middle, tip] = from.points_in(source);
        let pointed = |rotation: Quat, direction: Vec3| arc(rotation * along, direction) * rotation;
        let upper = pointed(source[from.upper].rotation, middle - socket);
        let end = source[from.last()].rotation;
        match to.lower {
            None => pose[to.upper].rotation = pointed(upper, tip - socket),
            Some(lower) => {
                let (upper, bent) = self.hinged(upper, unit(tip - middle));
                let source_roll = from.lower.map_or(0.0, |lower| twist(bent.inverse() * source[lower].rotation, along));
                let roll;
                (roll, self.last_twist) = self.roll(source_roll, twist(bent.inverse() * end, along));
                (pose[to.upper].rotation, pose[lower].rotation) = (upper, bent * about(along, roll));
            }
        }
        if let Some(bone) = to.end {
            pose[bone].rotation = end;
        }
        if let Some(toes) = to.toes {
            pose[toes].rotation = from.toes.map_or(end, |toes| source[toes].rotation);
        }
    }

    /// Rolls the upper bone until the lower one lies in the plane of its hinge; returns the rotations of both.
    fn hinged(&self, upper: Quat, lower_direction: Vec3) -> (Quat, Quat) {
        let (along, hinge) = (self.to.along(), self.to.hinge());
        let flexion = hinge.cross(&along);
        let local = upper.inverse() * lower_direction;
        let bias = STRAIGHT_BIAS * smoothstep(BIAS_FADE.1.cos(), BIAS_FADE.0.cos(), local.dot(&along));
        let mut aside = local.dot(&hinge);
        if self.to.kind == LimbKind::Arm {
            let slack = CARRYING_ANGLE * local.dot(&flexion).clamp(0.0, 1.0);
            aside -= aside.max(-slack).min(slack);
        }
        let upper = upper * about_towards(along, aside, local.dot(&flexion) + bias);
        let local = upper.inverse() * lower_direction;
        let bent = about_towards(hinge, local.dot(&flexion).max(0.0), local.dot(&along));
        match self.to.kind {
            LimbKind::Leg => (upper, upper * bent),
            LimbKind::Arm => (upper, upper * arc(bent * along, local) * bent),
        }
    }

    /// How far the lower bone turns about itself, given the source's roll there and the twist of its hand or foot;
    /// and that twist, followed on from the frame before.
    fn roll(&self, source_roll: f32, end_twist: f32) -> (f32, f32) {
        // A wrist that seems to have wound on past a full reach has passed through a pose where twist is undefined.
        let end_twist =
            Some(unwrapped(end_twist, self.last_twist)).filter(|twist| twist.abs() < 4.0).unwrap_or(end_twist);
        let wanted = end_twist - self.neutral_twist;
        let roll = match self.to.end {
            Some(_) if self.has_twist_bones => 0.0,
            Some(_) => {
                let at_wrist = wanted - source_roll;
                source_roll + (at_wrist - at_wrist.clamp(-WRIST_TWIST, WRIST_TWIST)) / 2.0
            }
            None if self.to.kind == LimbKind::Arm => wanted,
            None => source_roll,
        };
        (roll.clamp(-ELBOW_TWIST, ELBOW_TWIST), end_twist)
    }
}
