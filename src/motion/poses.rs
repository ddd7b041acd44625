//! A motion's poses as plain arrays.

use std::collections::BTreeMap;

use retarget_core::data::animation::Animation;
use retarget_core::error::Result;
use retarget_core::math::{Quat, Trs};
use retarget_core::retarget::transfer::round_out_ends;

use super::Motion;
use crate::character::Character;
use crate::options::RootMotion;

/// Every node of a character in every frame of a motion, as a player shows the saved keys.
///
/// Each array has all the [`joints`](Character::joints) of the first frame, and then those of the next.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PoseArrays {
    /// Frames a second.
    pub rate: f32,
    /// The number of frames.
    pub frames: usize,
    /// The translation of each node in each frame, in the character's units.
    pub translations: Vec<[f32; 3]>,
    /// The rotations, as unit quaternions `[x, y, z, w]`.
    pub rotations: Vec<[f32; 4]>,
}

impl Character {
    /// Gives each node's translation and rotation on its parent. A node keeps the scale that it has in the file.
    ///
    /// If saving adds a root bone, its travel is in the nodes below it.
    pub fn local_poses(&self, motion: &Motion) -> Result<PoseArrays> {
        self.pose_arrays(motion, |_| {})
    }

    /// Gives each node's place in the character's world, and the product of the rotations from the root down to it.
    pub fn world_poses(&self, motion: &Motion) -> Result<PoseArrays> {
        self.pose_arrays(motion, |pose| {
            let world = self.model.world(pose.iter().copied());
            for (joint, parent) in self.model.skeleton.parents().iter().enumerate() {
                let above = parent.map_or_else(Quat::identity, |parent| pose[parent].rotation);
                pose[joint].rotation = above * pose[joint].rotation;
                pose[joint].translation = world[joint].translation;
            }
        })
    }

    /// A motion's keys on the character's own nodes, as a player shows them.
    pub(crate) fn shown(&self, motion: &Motion) -> Result<Animation> {
        self.check(motion)?;
        let mut animation = match motion.baked.root_motion {
            RootMotion::InPlace => motion.baked.animation.clone(),
            RootMotion::Hips | RootMotion::Root => self.baker().played(&motion.baked).into_owned(),
        };
        // The only channels without a node are those of a new root that stays at rest.
        animation.channels.retain(|channel| channel.joint < self.model.nodes.len());
        Ok(animation)
    }

    /// Samples a motion's keys in every frame. `convert` changes each local pose into the wanted space.
    fn pose_arrays(&self, motion: &Motion, convert: impl Fn(&mut [Trs])) -> Result<PoseArrays> {
        let animation = self.shown(motion)?;
        let rate = motion.poses.rate;
        let mut arrays = PoseArrays { rate, frames: motion.frames(), translations: Vec::new(), rotations: Vec::new() };
        for frame in 0..arrays.frames {
            let mut pose: Vec<Trs> = self.model.nodes.iter().map(|node| node.rest).collect();
            for channel in &animation.channels {
                channel.apply(frame as f32 / rate, &mut pose[channel.joint]);
            }
            convert(&mut pose);
            arrays.translations.extend(pose.iter().map(|node| <[f32; 3]>::from(node.translation)));
            arrays.rotations.extend(pose.iter().map(|node| <[f32; 4]>::from(node.rotation.coords)));
        }
        Ok(arrays)
    }

    /// The solved position of each of the body's joints in every frame, in the character's world, by the index of its
    /// node. A correct player of the saved keys comes within the tolerance of these.
    pub fn joint_paths(&self, motion: &Motion) -> Result<BTreeMap<usize, Vec<[f32; 3]>>> {
        self.check(motion)?;
        let mut poses = motion.written_poses().into_owned();
        round_out_ends(&mut poses, &self.body, &self.layout.keyed);
        let stage = &self.body.stage;
        let path = |bone: usize| poses.iter().map(|pose| stage.to_world(pose[bone].translation).into()).collect();
        let bones = self.body.rig.bones.iter().enumerate();
        Ok(bones.map(|(index, bone)| (self.model.nodes[bone.joint].index, path(index))).collect())
    }
}
