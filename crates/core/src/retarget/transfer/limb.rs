//! Points one limb of the target the way the source's points, with the knee or elbow working as a hinge.

use std::f32::consts::PI;

use fearless_simd::prelude::*;

use super::roll::{Shoulder, Steady};
use crate::anatomy::{Limb, LimbKind};
use crate::math::Vec3;
use crate::math::lanes::{Floats, Poses, Rigids, Rotations, Vectors, smoothstep};
use crate::math::rotation::{twist, unwrapped};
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

    /// Sets the rotations of the limb's bones. Blocks must come in order, for twists are followed through time.
    #[inline(always)]
    pub fn apply<S: Simd>(&mut self, simd: S, source: &Poses, pose: &mut [Rigids<S>], chest: usize) {
        let from = &self.from;
        let to = &self.to;
        let along = to.along();
        let chest = pose[chest].rotation;
        if let Some(clavicle) = to.clavicle {
            pose[clavicle].rotation = if let Some(own) = from.clavicle { source.rotation(simd, own) } else { chest };
        }
        let [socket, middle, tip] = from.points_in_block(simd, source);
        let upper = pointed(source.rotation(simd, from.upper), along, middle - socket);
        let end = source.rotation(simd, from.last());
        match to.lower {
            None => pose[to.upper].rotation = pointed(upper, along, tip - socket),
            Some(lower) => {
                let direction = (tip - middle).unit();
                let mut rolled = self.hinged(upper, direction);
                if let Some(shoulder) = &self.shoulder {
                    rolled = shoulder.limited(chest, rolled, direction);
                }
                let rolled = self.steady[0].next(rolled, upper, source.frames);
                let bent = self.bent(rolled, direction);
                let source_lower = if let Some(own) = from.lower { source.rotation(simd, own) } else { bent };
                let source_roll = followed((bent.inverse() * source_lower).twist(along), &mut self.last_twists[0]);
                let end_twist = followed((bent.inverse() * end).twist(along), &mut self.last_twists[1]);
                let wanted = bent * Rotations::about(along, self.roll(source_roll, end_twist));
                pose[to.upper].rotation = rolled;
                pose[lower].rotation = self.steady[1].next(wanted, source_lower, source.frames);
            }
        }
        if let Some(bone) = to.end {
            pose[bone].rotation = end;
        }
        if let Some(toes) = to.toes {
            pose[toes].rotation = if let Some(own) = from.toes { source.rotation(simd, own) } else { end };
        }
    }

    /// Rolls the upper bone until the lower one lies in the plane of its hinge.
    #[inline(always)]
    fn hinged<S: Simd>(&self, upper: Rotations<S>, lower_direction: Vectors<S>) -> Rotations<S> {
        let (along, hinge) = (self.to.along(), self.to.hinge());
        let local = upper.inverse().turn(lower_direction);
        let flexion = local.along(hinge.cross(&along));
        let bias = smoothstep(BIAS_FADE.1.cos(), BIAS_FADE.0.cos(), local.along(along)) * STRAIGHT_BIAS;
        let mut aside = local.along(hinge);
        if self.to.kind == LimbKind::Arm {
            let slack = flexion.max(0.0).min(1.0) * CARRYING_ANGLE;
            aside -= aside.max(-slack).min(slack);
        }
        upper * Rotations::about_towards(along, aside, flexion + bias)
    }

    /// The lower bone before it rolls. A knee only flexes, while a forearm also leaves the plane of its hinge.
    #[inline(always)]
    fn bent<S: Simd>(&self, upper: Rotations<S>, lower_direction: Vectors<S>) -> Rotations<S> {
        let (along, hinge) = (self.to.along(), self.to.hinge());
        let local = upper.inverse().turn(lower_direction);
        let bent = Rotations::about_towards(hinge, local.along(hinge.cross(&along)).max(0.0), local.along(along));
        upper * if self.to.kind == LimbKind::Arm { pointed(bent, along, local) } else { bent }
    }

    /// How far the lower bone turns about itself, given the twists of the source's lower bone and of its end.
    #[inline(always)]
    fn roll<S: Simd>(&self, source_roll: Floats<S>, end_twist: Floats<S>) -> Floats<S> {
        let wanted = end_twist - self.neutral_twist;
        let roll = match self.to.end {
            Some(_) if self.has_twist_bones => Floats::splat(wanted.simd, 0.0),
            Some(_) => {
                let at_wrist = wanted - source_roll;
                source_roll + (at_wrist - at_wrist.max(-WRIST_TWIST).min(WRIST_TWIST)) * 0.5
            }
            None if self.to.kind == LimbKind::Arm => wanted,
            None => source_roll,
        };
        roll.max(-ELBOW_TWIST).min(ELBOW_TWIST)
    }
}

/// A bone, swung the shortest way until its axis `along` has a direction.
#[inline(always)]
fn pointed<S: Simd>(bone: Rotations<S>, along: Vec3, direction: Vectors<S>) -> Rotations<S> {
    Rotations::arc(bone.direction(along), direction) * bone
}

/// Twists, each followed on from the frame before, starting from the `last`.
#[inline(always)]
fn followed<S: Simd>(mut twists: Floats<S>, last: &mut f32) -> Floats<S> {
    for twist in twists.as_mut_slice() {
        // Few twists wrap round, and the others need not wait for the frame before.
        if (*twist - *last).abs() > PI {
            *twist = Some(unwrapped(*twist, *last)).filter(|twist| twist.abs() < FULL_REACH).unwrap_or(*twist);
        }
        *last = *twist;
    }
    twists
}
