//! The smoothest displacement of a frame depends on the whole clip. Where clips must join, it may depend on the pose
//! alone: that frame is solved by itself first, and the clip is then held to the result.

use super::freedoms::{LEGS, TRUNK, of_limb};
use super::strength;
use crate::anatomy::{BoneMap, Rig};
use crate::data::poses::WorldClip;
use crate::math::signal::smoothstep;
use crate::math::{Rigid, Vec3, horizontal};
use crate::retarget::solve::{Aim, Constraint, Groups, Place};
use crate::source::contact::Contacts;

/// What the solve has left of a gap to an anchor is closed within this long, in seconds.
const CLOSING: f32 = 0.25;
/// Two poses are the same if no joint differs by more than this, in metres.
const SAME_PLACE: f32 = 1e-3;

/// The first or the last pose of finished animation, with the contacts that the pose shows by itself. Those that are
/// found over time would differ between two clips that share the pose.
#[derive(Debug, Clone)]
pub struct End {
    pub pose: Vec<Rigid>,
    pub contacts: Contacts,
}

impl End {
    /// Whether a pose is this one, anywhere on the floor.
    pub(super) fn is(&self, pose: &[Rigid]) -> bool {
        let shift = horizontal(pose[0].translation - self.pose[0].translation);
        self.pose.iter().zip(pose).all(|(own, other)| (own.translation + shift - other.translation).norm() < SAME_PLACE)
    }
}

/// A frame, and the pose that it must have.
pub(super) struct Anchor {
    pub frame: usize,
    pub pose: Vec<Rigid>,
}

impl Anchor {
    pub fn hold(&self, bone_map: &BoneMap, constraints: &mut Vec<Constraint>) {
        let (frames, pose) = (self.frame..self.frame + 1, &self.pose);
        let positions = vec![pose[bone_map.hips].translation];
        let hips = Place { bone: bone_map.hips, point: Vec3::zeros(), positions, weights: Vec3::repeat(1.0) };
        constraints.push(Constraint::new(hips, frames.clone(), strength::ANCHOR, LEGS));
        let mut hold = |bone: usize, group: Groups| {
            let aim = Aim { bone, rotations: vec![pose[bone].rotation], weights: vec![Vec3::repeat(1.0)] };
            constraints.push(Constraint::new(aim, frames.clone(), strength::ANCHOR, group));
        };
        bone_map.trunk().for_each(|bone| hold(bone, TRUNK));
        for (index, limb) in bone_map.limbs.iter().enumerate() {
            let bones = bone_map.bones_of(index).into_iter().filter(|bone| limb.toes != Some(*bone));
            bones.for_each(|bone| hold(bone, of_limb(bone_map, index)));
        }
    }

    /// Makes its frame exact, and changes those beside it less and less.
    pub fn meet(&self, rig: &Rig, poses: &mut WorldClip) {
        let reach = poses.frames_in(CLOSING).clamp(1, (poses.frames() - 1).max(1));
        let gap = |bone: usize| {
            let [has, wanted] = [poses.frame(self.frame), &self.pose].map(|pose| rig.local(pose, bone));
            Rigid::new(wanted.translation - has.translation, has.rotation.inverse() * wanted.rotation)
        };
        let gaps: Vec<Rigid> = (0..self.pose.len()).map(gap).collect();
        for frame in (self.frame + 1).saturating_sub(reach)..poses.frames().min(self.frame + reach) {
            let share = smoothstep(reach as f32, 0.0, frame.abs_diff(self.frame) as f32);
            let pose = poses.frame_mut(frame);
            rig.to_local(pose);
            for (bone, gap) in pose.iter_mut().zip(&gaps) {
                let part = Rigid::identity().blend(*gap, share);
                *bone = Rigid::new(bone.translation + part.translation, bone.rotation * part.rotation);
            }
            rig.to_world(pose);
        }
    }
}
