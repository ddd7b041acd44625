//! Points one limb of the target the way the source's points, with the knee or elbow working as a hinge.

use super::roll::{Shoulder, Steady};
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
/// A wrist that seems to have wound on past this, in radians, has passed through a pose where twist is undefined.
const FULL_REACH: f32 = 4.0;

pub(super) struct LimbTransfer {
    from: Limb,
    to: Limb,
    /// Whether the lower bone has twist bones to turn instead of itself.
    has_twist_bones: bool,
    shoulder: Option<Shoulder>,
    /// The end's twist on the lower bone in the neutral pose.
    neutral_twist: f32,
    /// The twists of the source's lower bone and of its end in the frame before.
    last_twists: [f32; 2],
    /// What keeps the upper and the lower bone from flipping.
    steady: [Steady; 2],
}

impl LimbTransfer {
    /// Frames will come at `rate` a second.
    pub fn new(from: &Limb, to: &Limb, body: &TargetBody, rate: f32) -> Self {
        let has_twist_bones = body.twists.iter().any(|twist| Some(twist.bone) == to.lower);
        let neutral = |bone: usize| body.neutral[bone].rotation;
        let neutral_twist =
            to.lower.map_or(0.0, |lower| twist(neutral(lower).inverse() * neutral(to.last()), to.along()));
        Self {
            from: from.clone(),
            to: to.clone(),
            has_twist_bones,
            shoulder: (to.kind == LimbKind::Arm).then(|| Shoulder::new(to, body)),
            neutral_twist,
            last_twists: [0.0; 2],
            steady: [Steady::new(to.along(), rate); 2],
        }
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
                let direction = unit(tip - middle);
                let mut rolled = self.hinged(upper, direction);
                if let Some(shoulder) = &self.shoulder {
                    rolled = shoulder.limited(pose[chest].rotation, rolled, direction);
                }
                let rolled = self.steady[0].next(rolled, upper);
                let bent = self.bent(rolled, direction);
                let source_lower = from.lower.map_or(bent, |lower| source[lower].rotation);
                for (last, rotation) in self.last_twists.iter_mut().zip([source_lower, end]) {
                    *last = followed(twist(bent.inverse() * rotation, along), *last);
                }
                pose[to.upper].rotation = rolled;
                pose[lower].rotation = self.steady[1].next(bent * about(along, self.roll()), source_lower);
            }
        }
        if let Some(bone) = to.end {
            pose[bone].rotation = end;
        }
        if let Some(toes) = to.toes {
            pose[toes].rotation = from.toes.map_or(end, |toes| source[toes].rotation);
        }
    }

    /// Rolls the upper bone until the lower one lies in the plane of its hinge.
    fn hinged(&self, upper: Quat, lower_direction: Vec3) -> Quat {
        let (along, hinge) = (self.to.along(), self.to.hinge());
        let flexion = hinge.cross(&along);
        let local = upper.inverse() * lower_direction;
        let bias = STRAIGHT_BIAS * smoothstep(BIAS_FADE.1.cos(), BIAS_FADE.0.cos(), local.dot(&along));
        let mut aside = local.dot(&hinge);
        if self.to.kind == LimbKind::Arm {
            let slack = CARRYING_ANGLE * local.dot(&flexion).clamp(0.0, 1.0);
            aside -= aside.max(-slack).min(slack);
        }
        upper * about_towards(along, aside, local.dot(&flexion) + bias)
    }

    /// The lower bone before it rolls. A knee only flexes, while a forearm also leaves the plane of its hinge.
    fn bent(&self, upper: Quat, lower_direction: Vec3) -> Quat {
        let (along, hinge) = (self.to.along(), self.to.hinge());
        let flexion = hinge.cross(&along);
        let local = upper.inverse() * lower_direction;
        let bent = about_towards(hinge, local.dot(&flexion).max(0.0), local.dot(&along));
        match self.to.kind {
            LimbKind::Leg => upper * bent,
            LimbKind::Arm => upper * arc(bent * along, local) * bent,
        }
    }

    /// How far the lower bone turns about itself, given the source's latest twists.
    fn roll(&self) -> f32 {
        let [source_roll, end_twist] = self.last_twists;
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
        roll.clamp(-ELBOW_TWIST, ELBOW_TWIST)
    }
}

/// A twist, followed on from the frame before.
fn followed(twist: f32, last: f32) -> f32 {
    Some(unwrapped(twist, last)).filter(|twist| twist.abs() < FULL_REACH).unwrap_or(twist)
}
