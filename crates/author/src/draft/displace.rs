//! Adds offsets to one joint over the take, which keeps its detail: what `key` and `offset` share.

use std::ops::Range;

use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::{about, twist};
use retarget_core::math::{Quat, UP, Vec3};

use super::context::Named;
use super::{Context, Draft, posing};

/// What is added to a joint in one frame. Lengths are on the stage.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Displacement {
    pub rotation: Quat,
    pub translation: Vec3,
    pub goal: Vec3,
}

/// Refuses a translation or a goal that a joint cannot have.
pub(crate) fn check_channels(named: Named, context: &Context, translates: bool, has_goal: bool) -> Result<()> {
    match named {
        Named::Bone(bone) if translates && bone != context.body.rig.bone_map.hips => {
            Err(Error::invalid("a translation would stretch the bone above this joint")
                .at("joint")
                .with_help("write goal in place of translation, to move it by IK"))
        }
        Named::Extra(_) if has_goal => Err(Error::invalid("a joint without a role has no IK goal")
            .at("joint")
            .with_help("use translation, or the op reach")),
        _ => Ok(()),
    }
}

impl Draft {
    /// Displaces a joint without a role. The axes are the character's at rest, carried along by the joint's parent.
    pub(crate) fn displace_extra(
        &mut self,
        context: &Context,
        joint: usize,
        frames: Range<usize>,
        offset: impl Fn(usize) -> Displacement,
    ) {
        let rest = context.rest(Named::Extra(joint)).rotation;
        let changes = self.changes(joint);
        for frame in frames {
            let Displacement { rotation, translation, .. } = offset(frame);
            changes[frame].rotation = rest.inverse() * rotation * rest * changes[frame].rotation;
            changes[frame].translation += rest.inverse() * translation;
        }
    }

    /// Displaces a bone, and returns where its goal is in each of the frames.
    pub(crate) fn displace(
        &mut self,
        context: &Context,
        bone: usize,
        frames: Range<usize>,
        offset: impl Fn(usize) -> Displacement,
    ) -> Vec<Vec3> {
        let rig = &context.body.rig;
        let displace = |frame: usize| {
            let Displacement { rotation, translation, goal } = offset(frame);
            let pose = self.poses.frame_mut(frame);
            let target = pose[bone].translation + translation + goal;
            if rotation == Quat::identity() && translation + goal == Vec3::zeros() {
                return target;
            }
            let before = pose.to_vec();
            if goal != Vec3::zeros() && bone != rig.bone_map.hips {
                let (handle, point) = context.handle(bone, pose);
                posing::bring(rig, pose, handle, point, target);
            }
            let heading = || about(UP, twist(pose[bone].rotation, UP));
            let axes = rig.bones[bone].parent.map_or_else(heading, |parent| pose[parent].rotation);
            rig.turn(pose, bone, axes * rotation * axes.inverse());
            if bone == rig.bone_map.hips {
                posing::shift(pose, translation + goal);
                posing::keep_feet(rig, pose, &before);
            }
            target
        };
        frames.map(displace).collect()
    }
}
