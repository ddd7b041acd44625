//! The frames of the long bones of the limbs, and of feet and toes.

use super::Framing;
use super::belief::{Axes, Posture, Sample};
use crate::anatomy::bone_map::Limb;
use crate::anatomy::role::LimbKind;
use crate::math::rotation::{aligning, arc};
use crate::math::signal::smoothstep;
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, angle_between, centroid, reject, unit};

/// A knee or elbow shows its hinge once it is bent this far, in radians. Less may be the shape of the bones, or a
/// straight limb that is overstretched.
const BENT: (f32, f32) = (0.26, 0.5);
/// A bend shows nothing if it would roll the socket out of its range. These are the cosines of that roll.
const IN_RANGE: (f32, f32) = (-0.65, -0.15);
/// The hinge of a limb that never bends is kept with this weight, against 1 for a right angle in every pose.
const UNBENT_WEIGHT: f32 = 0.01;

/// A long bone points where its joints say, so only its roll is in doubt: about Y in a leg, and about X in an arm.
const LEG_ROLL: Posture = Posture::within([180.0, 45.0, 180.0]);
const UPPER_ARM_ROLL: Posture = Posture::within([90.0, 180.0, 180.0]).free();
const FOREARM_ROLL: Posture = Posture::within([110.0, 180.0, 180.0]).free();
/// A foot points down farther than it flexes up, and toes do the opposite.
const ANKLE: Posture = Posture::between([-45.0, -45.0, -40.0], [80.0, 45.0, 40.0]);
const TOES: Posture = Posture::between([-80.0, -30.0, -30.0], [45.0, 30.0, 30.0]);

impl Framing<'_> {
    /// Sets the frames of the upper and the lower bone. Returns the frame that a relaxed hand has in the neutral pose.
    pub(super) fn long_bones(&mut self, limb: &Limb) -> Option<Quat> {
        let axes = (limb.along(), limb.hinge());
        let [upper_roll, lower_roll] = match limb.kind {
            LimbKind::Leg => [LEG_ROLL; 2],
            LimbKind::Arm => [UPPER_ARM_ROLL, FOREARM_ROLL],
        };
        let at_rest = self.neutral.map(|neutral| upper_at_rest(limb, neutral));
        let unbent = self.believed(
            limb.upper,
            at_rest,
            &|sample| unrolled(limb, sample),
            &upper_roll.or_own_axes(Axes::AlongBones),
        );
        let hinge = self.shown_hinge(limb) + unbent * limb.hinge() * UNBENT_WEIGHT;
        let upper = self.direction_in_joint(limb.upper, |pose| bones(limb, pose)[0]);
        self.frames[limb.upper] = aligning(axes, (upper, hinge));
        if let Some(joint) = limb.lower {
            let carried = |sample: &Sample| {
                let [upper, lower] = bones(limb, sample.pose);
                arc(upper, lower) * self.anatomical(limb.upper, sample.pose)
            };
            let hinge = self.believed(joint, self.neutral.map(carried), &carried, &lower_roll) * limb.hinge();
            self.frames[joint] = aligning(axes, (self.direction_in_joint(joint, |pose| bones(limb, pose)[1]), hinge));
        }
        let [upper, lower] = bones(limb, self.neutral?.pose);
        Some(arc(upper, lower) * at_rest?)
    }

    /// The axis that a limb bends about in the motion, in its upper joint's space. It is short if there is little bend.
    fn shown_hinge(&self, limb: &Limb) -> Vec3 {
        centroid(self.motion.iter().map(|sample| {
            let [upper, lower] = bones(limb, sample.pose);
            let shown = upper.cross(&lower);
            let roll = unit(shown).dot(&(unrolled(limb, sample) * limb.hinge()));
            let trust =
                smoothstep(BENT.0, BENT.1, angle_between(upper, lower)) * smoothstep(IN_RANGE.0, IN_RANGE.1, roll);
            sample.pose[limb.upper].rotation.inverse() * shown * trust
        }))
    }

    /// Sets a first estimate of a foot's frame. A take's feet are then set by how they stand on the floor.
    pub(super) fn foot(&mut self, leg: &Limb) {
        let Some(foot) = leg.end else { return };
        let ahead = leg
            .toes
            .map(|toes| self.evidence.seen_from(foot, toes))
            .or_else(|| self.evidence.bone_end(foot).filter(|_| !self.evidence.stands));
        let shin = leg.lower.unwrap_or(leg.upper);
        let on_shin = |sample: &Sample| self.anatomical(shin, sample.pose);
        let claimed = self.neutral.map(|neutral| if self.evidence.stands { neutral.hips } else { on_shin(neutral) });
        let level = self.believed(foot, claimed, &on_shin, &ANKLE);
        // Toes that point down or hardly ahead say nothing about the heading.
        let heading = ahead.filter(|ahead| unit(*ahead).dot(&(level * FORWARD)) > 0.3).unwrap_or(level * FORWARD);
        self.frames[foot] = aligning((UP, FORWARD), (level * UP, heading));
        if let Some(toes) = leg.toes {
            let on_foot = |sample: &Sample| self.anatomical(foot, sample.pose);
            self.frames[toes] = self.believed(toes, self.neutral.map(on_foot), &on_foot, &TOES);
        }
    }
}

/// The directions of the upper and the lower bone.
fn bones(limb: &Limb, pose: &[Rigid]) -> [Vec3; 2] {
    let [socket, middle, tip] = limb.points_in(pose);
    [unit(middle - socket), unit(tip - middle)]
}

/// The frame of an upper bone that has swung from a T-pose without rolling.
fn unrolled(limb: &Limb, sample: &Sample) -> Quat {
    let body = if limb.kind == LimbKind::Leg { sample.hips } else { sample.shoulders };
    arc(body * limb.along(), bones(limb, sample.pose)[0]) * body
}

/// The frame of an upper bone in the neutral pose.
fn upper_at_rest(limb: &Limb, neutral: &Sample) -> Quat {
    let [upper, lower] = bones(limb, neutral.pose);
    let usual = match limb.kind {
        LimbKind::Leg => unit(reject(neutral.hips * LEFT, upper)),
        LimbKind::Arm => unrolled(limb, neutral) * limb.hinge(),
    };
    let shown = unit(upper.cross(&lower));
    let is_shown = limb.kind == LimbKind::Arm && shown.dot(&usual) > -0.2;
    // A rigger bends an elbow a little on purpose, so a bend that is roughly the usual way counts for more.
    let bend = angle_between(upper, lower) * (1.0 + 1.5 * smoothstep(0.4, 0.7, shown.dot(&usual)));
    let trust = if is_shown { smoothstep(BENT.0, BENT.1, bend) } else { 0.0 };
    aligning((limb.along(), limb.hinge()), (upper, usual.lerp(&shown, trust)))
}
