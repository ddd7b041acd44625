//! Adds offsets to one joint over the take, which keeps its detail: what `key` and `offset` share.

use std::ops::Range;

use retarget_core::anatomy::{LimbKind, Part};
use retarget_core::data::poses::WorldClip;
use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::{about, distance, twist};
use retarget_core::math::signal::runs;
use retarget_core::math::{Quat, Rigid, UP, Vec3};

use crate::draft::context::Named;
use crate::draft::{Context, Draft, posing};

/// A foot that an offset raises by more than this is meant to leave the ground, in metres.
const LIFTED: f32 = 0.06;
/// A foot or a hand that moves less than this, in metres and radians, is where it was.
const UNMOVED: f32 = 1e-3;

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
            let before = pose.to_vec();
            let target = pose[bone].translation + translation + goal;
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

    /// Ends the contacts of a bone's limb wherever its end has been taken off the ground since `before`, for as long
    /// as it is displaced. Returns the limb.
    pub(crate) fn lift_off(&mut self, context: &Context, bone: usize, before: &WorldClip) -> Option<usize> {
        let rig = &context.body.rig;
        let index = rig.limb_of(bone)?;
        let limb = &rig.bone_map.limbs[index];
        let ends: Vec<[Rigid; 2]> =
            before.iter().zip(self.poses.iter()).map(|(was, is)| [was, is].map(|pose| pose[limb.last()])).collect();
        let moved = |[was, is]: &[Rigid; 2]| is.point(limb.tip) - was.point(limb.tip);
        let is_moved = |end: &[Rigid; 2]| moved(end).norm().max(distance(end[0].rotation, end[1].rotation)) > UNMOVED;
        for run in runs(ends.iter().map(is_moved)) {
            // A hand that leaves its place on the body may go any way.
            let away = |end| if limb.kind == LimbKind::Leg { moved(end).y } else { moved(end).norm() };
            if ends[run.clone()].iter().any(|end| away(end) > LIFTED) {
                self.contacts.release(Part::End(index), &run);
            }
        }
        Some(index)
    }
}
