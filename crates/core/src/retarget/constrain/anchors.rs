//! The smoothest displacement of a frame depends on the whole clip. Where clips must join, it may depend on the pose
//! alone: that frame is solved by itself first, and the clip is then held to the result.

use std::ops::Range;

use super::freedoms::{LEGS, TRUNK, UPPER, of_limb};
use super::strength;
use crate::anatomy::{BoneMap, Rig};
use crate::data::poses::WorldClip;
use crate::math::rotation::distance;
use crate::math::signal::smoothstep;
use crate::math::{Rigid, Vec3, horizontal};
use crate::retarget::solve::{Aim, Constraint, Groups, Place};
use crate::source::contact::Contacts;

/// What the solve has left of a gap to an anchor is closed within this long, in seconds.
const CLOSING: f32 = 2.0;
/// Two poses are the same if no joint differs by more than this, in metres and in radians.
const SAME_PLACE: f32 = 1e-3;
const SAME_TURN: f32 = 1e-3;

/// The first or the last pose of finished animation, with the contacts that the pose shows by itself. Those that are
/// found over time would differ between two clips that share the pose.
#[derive(Debug, Clone)]
pub struct End {
    /// The pose as the clip has it.
    pub pose: Vec<Rigid>,
    /// The pose with the hands that it has by itself: in the clip they open ahead of a contact.
    pub alone: Vec<Rigid>,
    pub contacts: Contacts,
}

impl End {
    /// The way along the floor from this pose to another; none if they are different poses.
    pub(super) fn shift_to(&self, pose: &[Rigid]) -> Option<Rigid> {
        let shift = horizontal(pose[0].translation - self.pose[0].translation);
        let is_same =
            |(own, other): (&Rigid, &Rigid)| (own.translation + shift - other.translation).norm() < SAME_PLACE;
        self.pose.iter().zip(pose).all(is_same).then(|| Rigid::shift(shift))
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

    /// The trunk's groups with the anchor's frame, if they must move to meet it from some base poses.
    pub fn trunk_need(&self, bone_map: &BoneMap, poses: &WorldClip) -> Option<(Groups, Range<usize>)> {
        let base = poses.frame(self.frame);
        let is_turned = |bone: usize| distance(base[bone].rotation, self.pose[bone].rotation) > SAME_TURN;
        bone_map.trunk().any(is_turned).then(|| (TRUNK | UPPER, self.frame..self.frame + 1))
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
