//! The frames of the hips, the spine, the neck, the head and the clavicles.

use super::Framing;
use super::belief::{Axes, Posture, Sample, WITNESSES};
use crate::anatomy::role::LimbKind;
use crate::math::rotation::{about, blend};
use crate::math::signal::{percentile, smoothstep};
use crate::math::{FORWARD, LEFT, Rigid, UP, Vec3, centroid};

/// What a body can hold against the line of its trunk: the pitch, the turn to one side and the tilt to one side.
const PELVIS: Posture = Posture::within([20.0, 15.0, 20.0]).plus_stoop().or_own_axes(Axes::Square);
const SPINE: Posture = Posture::within([25.0, 30.0, 20.0]).plus_stoop().or_own_axes(Axes::Square);
const NECK: Posture =
    Posture::between([-30.0, -50.0, -30.0], [55.0, 50.0, 30.0]).plus_stoop().or_own_axes(Axes::Square);
const HEAD: Posture =
    Posture::between([-55.0, -70.0, -35.0], [70.0, 70.0, 35.0]).plus_stoop().or_own_axes(Axes::AlongBones);
/// A shoulder can be held forwards much farther than back. This is the left one.
const CLAVICLE: Posture =
    Posture::between([-35.0, -35.0, -40.0], [35.0, 14.0, 40.0]).plus_stoop().or_own_axes(Axes::Square);

/// Someone walks whose one foot is at times this many leg lengths ahead of the other, and at times as far behind.
const STEP: f32 = 0.25;
/// The chest of someone who is upright faces less than this sine above the horizon.
const UPRIGHT: f32 = 0.5;
/// A walker looks at the way now and then. Belief in a face that never does fades out between these sines of its
/// height above the horizon.
const SKYWARD: (f32, f32) = (0.14, 0.24);

/// A standing trunk is within this of upright, in radians. More comes from where a rig puts its joints.
const RELAXED_LEAN: f32 = 0.035;
/// No more lean than this is taken out of a character, in radians: beyond it, it was made to stoop.
const MOST_LEAN_OF_A_CHARACTER: f32 = 0.14;

impl Framing<'_> {
    pub(super) fn trunk(&mut self) {
        let bone_map = self.bone_map;
        let clavicles = || bone_map.limbs.iter().filter_map(|limb| limb.clavicle);
        self.column_bone(bone_map.hips, 0.0, &PELVIS);
        for (index, &joint) in bone_map.spine.iter().enumerate() {
            self.column_bone(joint, (index + 1) as f32 / bone_map.spine.len() as f32, &SPINE);
        }
        for limb in &bone_map.limbs {
            limb.clavicle.iter().for_each(|&joint| self.column_bone(joint, 1.0, &CLAVICLE.on(limb.side)));
        }
        bone_map.neck.iter().for_each(|&joint| self.column_bone(joint, 1.0, &NECK));
        if let Some(head) = bone_map.head {
            self.column_bone(head, 1.0, &HEAD);
            self.lower_gaze(head);
        }
        let lean = about(LEFT, self.lean());
        for joint in [bone_map.hips].into_iter().chain(bone_map.spine.iter().copied()).chain(clavicles()) {
            self.frames[joint] *= lean;
        }
    }

    /// Sets the frame of a bone that turns with the hips at a `height` of 0, and with the shoulders at 1.
    fn column_bone(&mut self, joint: usize, height: f32, posture: &Posture) {
        let expected = |sample: &Sample| blend(sample.hips, sample.shoulders, height);
        self.frames[joint] = self.believed(joint, self.neutral.map(|neutral| neutral.hips), &expected, posture);
    }

    /// Pitches the frame of a head that would face the sky all through a walk, until it looks ahead.
    fn lower_gaze(&mut self, head: usize) {
        let elevations = || self.motion.iter().map(|sample| (self.anatomical(head, sample.pose) * FORWARD).y);
        let doubt = smoothstep(SKYWARD.0, SKYWARD.1, percentile(elevations(), WITNESSES).unwrap_or(0.0));
        if doubt > 0.0 && self.walks() {
            let in_head = |sample: &Sample| self.anatomical(head, sample.pose).inverse() * UP;
            let up = centroid(self.motion.iter().map(in_head));
            self.frames[head] *= about(LEFT, doubt * up.z.atan2(up.y));
        }
    }

    /// Whether the performer stays upright, and puts each foot before the other.
    fn walks(&self) -> bool {
        let lead = |sample: &Sample| {
            let legs = self.bone_map.limbs_of(LimbKind::Leg);
            let apart: Vec3 = legs.map(|leg| leg.tip_in(sample.pose) * leg.side.sign()).sum();
            apart.dot(&(sample.hips * FORWARD)) / self.bone_map.leg_length(sample.pose)
        };
        [1.0, -1.0].iter().all(|sign| self.motion.iter().any(|sample| sign * lead(sample) > STEP))
            && self.motion.iter().all(|sample| (sample.hips * FORWARD).y < UPRIGHT)
    }

    /// How far the trunk leans forwards with all its frames alike, beyond what a relaxed stance explains.
    fn lean(&self) -> f32 {
        let bone_map = self.bone_map;
        let step = |from: usize, to: usize| {
            let offset = |pose: &[Rigid]| {
                self.anatomical(from, pose).inverse() * (pose[to].translation - pose[from].translation)
            };
            centroid(self.calm_poses().map(offset))
        };
        let mut trunk = Vec3::zeros();
        let mut below = bone_map.hips;
        for &joint in &bone_map.spine {
            trunk += step(below, joint);
            below = joint;
        }
        trunk += centroid(bone_map.limbs_of(LimbKind::Arm).map(|arm| match arm.clavicle {
            Some(clavicle) => step(below, clavicle) + step(clavicle, arm.upper),
            None => step(below, arm.upper),
        }));
        trunk -= centroid(bone_map.limbs_of(LimbKind::Leg).map(|leg| step(bone_map.hips, leg.upper)));
        let lean = trunk.z.atan2(trunk.y);
        let most = if self.evidence.stands { MOST_LEAN_OF_A_CHARACTER } else { f32::MAX };
        (lean - lean.clamp(-RELAXED_LEAN, RELAXED_LEAN)).clamp(-most, most)
    }
}
