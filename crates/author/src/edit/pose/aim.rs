//! `aim`: the head looks at a target, or a hand points at it.

use retarget_core::anatomy::{LimbKind, Rig};
use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::Result;
use retarget_core::math::curve::Spline;
use retarget_core::math::rotation::{arc, log};
use retarget_core::math::signal::smoothstep;
use retarget_core::math::{FORWARD, Quat, Rigid, Vec3};
use serde::Deserialize;

use super::course::{TargetCurve, Waypoint, missing, target_of};
use crate::draft::authoring::direction;
use crate::draft::{Context, Draft, Time, posing};
use crate::edit::Apply;

/// The shares of a turn of the head that the spine takes, and that the neck takes of the rest.
const SPINE_SHARE: f32 = 0.25;
const NECK_SHARE: f32 = 0.45;
/// A body turns to a target up to the first angle, and lets go of it by the second, in radians: straight behind it
/// there is no side to turn to.
const BEHIND: (f32, f32) = (1.9, std::f32::consts::PI);

/// Points an axis of a joint at a target. The neck and the spine help the head, and the whole arm helps a hand.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Aim {
    /// A role, or the node of a bone that has one.
    pub joint: String,
    /// The target, in the character's world.
    pub position: Option<[f32; 3]>,
    /// A curve for the target, in place of a position. The span is then that of the keys, unless it is given.
    #[serde(default)]
    pub keys: Vec<Waypoint>,
    /// The curve between the keys.
    #[serde(default)]
    pub interpolation: Spline,
    /// `character` or a joint. The target is then an offset from that, along the character's left, up and forward axes.
    pub relative_to: Option<String>,
    /// The time at which a relative target is placed. If none: each key's own, or the start of the span.
    pub at: Option<Time>,
    /// What points, as a direction of the body in a T-pose. If none: along an arm, and otherwise forwards.
    pub axis: Option<[f32; 3]>,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long it takes to come and to go, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Aim {
    /// Aims a joint at a point throughout.
    pub fn new(joint: impl Into<String>, position: [f32; 3]) -> Self {
        Self { joint: joint.into(), position: Some(position), ..Self::default() }
    }
}

impl Apply for Aim {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let bone = context.bone(&self.joint)?;
        let rig = &context.body.rig;
        let course = TargetCurve::new(draft, context, target_of!(self))?.ok_or_else(missing)?;
        let span = draft.eased(self.from.or(course.from), self.to.or(course.to), self.ease)?;
        let arm = rig.limb_of(bone).map(|limb| &rig.bone_map.limbs[limb]).filter(|limb| limb.kind == LimbKind::Arm);
        let axis = direction("axis", self.axis.map_or(arm.map_or(FORWARD, |arm| arm.along()), Vec3::from))?;

        let pointing = arm.filter(|arm| self.axis.is_none() && arm.last() == rig.main_bone(bone));
        if let Some(arm) = pointing {
            draft.free(context, arm.last(), &span);
        }
        draft.pose(rig, &span, |frame, pose| {
            let target = course.at(span.nearest(frame));
            if let Some(arm) = pointing {
                let socket = pose[arm.upper].translation;
                posing::swing(rig, pose, arm, arm.tip_in(pose) - socket, target - socket);
            }
            look(rig, pose, bone, axis, target);
        });
        let label = format!("the aim of {} from {:.2} s", self.joint, span.held.start as f32 / draft.poses.rate);
        let place = |frame| span.held.contains(&frame).then(|| Rigid::shift(course.at(frame)));
        draft.user_constraint(UserConstraintKind::Look, (bone, axis), label, place);
        Ok(())
    }
}

/// Turns a bone towards a target, and with the head the column below it, each part by its share.
fn look(rig: &Rig, pose: &mut [Rigid], bone: usize, axis: Vec3, target: Vec3) {
    let wanted = |pose: &[Rigid]| log(arc(pose[bone].rotation * axis, target - pose[bone].translation));
    let start = pose.to_vec();
    let angle = wanted(pose).norm();
    if rig.bone_map.head == Some(bone) {
        for (column, share) in [(&rig.bone_map.spine, SPINE_SHARE), (&rig.bone_map.neck, NECK_SHARE)] {
            let each = Quat::from_scaled_axis(wanted(pose) * share / column.len().max(1) as f32);
            column.iter().for_each(|&bone| rig.turn(pose, bone, each));
        }
    }
    rig.turn(pose, bone, Quat::from_scaled_axis(wanted(pose)));
    let released = smoothstep(BEHIND.0, BEHIND.1, angle);
    rig.blend(pose, &start, &|_| released);
}
