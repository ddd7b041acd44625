//! Which joint of a take is which of a character's: by its role if it has one, and else by its name.

use std::collections::HashMap;

use super::Performer;
use crate::anatomy::Rig;
use crate::data::clip::RawTake;
use crate::data::model::Model;
use crate::data::skeleton::Skeleton;
use crate::math::{Quat, Rigid};
use crate::source::motion::{Calibration, SourceMotion};
use crate::target::TargetBody;

/// A take beside a character.
pub struct Pairing<'a> {
    pub(super) raw: &'a RawTake,
    pub(super) calibration: &'a Calibration,
    pub(super) performer: Option<&'a Performer>,
    pub(super) source: &'a SourceMotion,
    pub(super) model: &'a Model,
    pub(super) body: &'a TargetBody,
    /// For each of the character's joints, the take's.
    pub(super) joints: Vec<Option<usize>>,
    /// For each of the character's bones, the take's.
    pub(super) bones: Vec<Option<usize>>,
    /// Every joint at rest: the take's in its file's world, and the character's on the stage.
    pub(super) source_rest: Vec<Rigid>,
    pub(super) target_rest: Vec<Rigid>,
}

impl<'a> Pairing<'a> {
    /// Pairs the joints of a take, from which `source` was made, with those of a character.
    pub fn new(
        (raw, calibration, performer): (&'a RawTake, &'a Calibration, Option<&'a Performer>),
        source: &'a SourceMotion,
        model: &'a Model,
        body: &'a TargetBody,
    ) -> Self {
        let mut joints = namesakes(&raw.skeleton, &model.skeleton);
        let bone_of = |joint: Option<usize>| source.rig.bones.iter().position(|bone| Some(bone.joint) == joint);
        let mut bones: Vec<_> = body.rig.bones.iter().map(|bone| bone_of(joints[bone.joint])).collect();
        let roles = source.rig.bone_map.roles();
        for (role, bone) in body.rig.bone_map.roles() {
            bones[bone] = roles.iter().find(|(other, _)| *other == role).map(|&(_, bone)| bone);
        }
        // A name does not pair a joint of a rig with one outside the other rig.
        joints.iter_mut().for_each(|joint| *joint = joint.filter(|_| bone_of(*joint).is_none()));
        for (bone, paired) in body.rig.bones.iter().zip(&bones) {
            joints[bone.joint] = paired.map(|paired| source.rig.bones[paired].joint);
        }
        let source_rest = performer.map_or_else(|| raw.skeleton.rest_world(), |performer| performer.rest.clone());
        let target_rest = model.skeleton.rest_world().into_iter().map(|joint| body.stage.joint(joint)).collect();
        Self { raw, calibration, performer, source, model, body, joints, bones, source_rest, target_rest }
    }

    /// The take's joint that is paired with one of the character's, if the two also have one name.
    pub(super) fn namesake(&self, joint: usize) -> Option<usize> {
        let name = bare_name(&self.model.skeleton, joint);
        self.joints[joint].filter(|&paired| bare_name(&self.raw.skeleton, paired) == name)
    }

    /// Whether a joint or its pair is above the hips, where it moves the whole body.
    pub(super) fn is_root(&self, joint: usize, paired: usize) -> bool {
        let is_above = |skeleton: &Skeleton, rig: &Rig, joint: usize| {
            skeleton.lineage(rig.bones[rig.bone_map.hips].joint).skip(1).any(|above| above == joint)
        };
        is_above(&self.model.skeleton, &self.body.rig, joint) || is_above(&self.raw.skeleton, &self.source.rig, paired)
    }

    /// The turn from the axes of a take's joint to those of its pair. At rest, both are known in the anatomical frame
    /// of the bone that they ride on.
    pub(super) fn axes(&self, joint: usize, paired: usize) -> Quat {
        let rig = &self.body.rig;
        let bone_at = |above: usize| {
            let followed = self.body.followers.iter().find(|follower| follower.joint == above).map(|one| one.bone);
            followed.or_else(|| rig.bones.iter().position(|bone| bone.joint == above))
        };
        let carrier = self.model.skeleton.lineage(joint).find_map(bone_at).unwrap_or(rig.bone_map.hips);
        let shared = rig.lineage(carrier).find_map(|bone| Some((bone, self.bones[bone]?)));
        let (to, from) = shared.unwrap_or((rig.bone_map.hips, self.source.rig.bone_map.hips));
        let to = rig.bones[to].in_world(&self.target_rest).rotation;
        let from = self.source.rig.bones[from].in_world(&self.source_rest).rotation;
        self.target_rest[joint].rotation.inverse() * to * from.inverse() * self.source_rest[paired].rotation
    }

    /// How many of the take's frames pass in one of the source motion's.
    pub(super) fn step(&self) -> f64 {
        let poses = &self.source.poses;
        if self.source.is_loop {
            (self.raw.clip.frames - 1 - self.calibration.lead_frames) as f64 / (poses.frames() - 1) as f64
        } else {
            self.raw.clip.rate / f64::from(poses.rate)
        }
    }
}

/// A joint's name without its namespace, which says only how the file was put together.
fn bare_name(skeleton: &Skeleton, joint: usize) -> &str {
    skeleton.names()[joint].rsplit(':').next().unwrap_or_default()
}

/// For each joint of `to`, the one of its name in `from`. Among several, the names of their parents decide.
fn namesakes(from: &Skeleton, to: &Skeleton) -> Vec<Option<usize>> {
    let mut named: HashMap<&str, Vec<usize>> = HashMap::new();
    (0..from.len()).for_each(|joint| named.entry(bare_name(from, joint)).or_default().push(joint));
    named.remove("");
    let namesake = |joint: usize| match &named.get(bare_name(to, joint))?[..] {
        [only] => Some(*only),
        several => {
            let parent = bare_name(to, to.parents()[joint]?);
            several.iter().copied().find(|&one| from.parents()[one].is_some_and(|own| bare_name(from, own) == parent))
        }
    };
    (0..to.len()).map(namesake).collect()
}
