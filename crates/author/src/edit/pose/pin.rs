//! `pin`: a joint is at a point, or follows a curve.

use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::Result;
use retarget_core::math::curve::Spline;
use retarget_core::math::{Rigid, Vec3};
use serde::Deserialize;

use super::course::{TargetCurve, Waypoint, missing};
use crate::draft::authoring::euler;
use crate::draft::{Context, Draft, Time, posing};
use crate::edit::Apply;

/// Holds a joint at a target; without one, where it is when the span begins. The trunk leans if the limb is too short.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Pin {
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
    /// Holds its orientation too: degrees about the character's left, up and forward axes, from a T-pose.
    pub rotation: Option<[f32; 3]>,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long it takes to come and to go, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Pin {
    /// Holds a joint at a point throughout.
    pub fn new(joint: impl Into<String>, position: [f32; 3]) -> Self {
        Self { joint: joint.into(), position: Some(position), ..Self::default() }
    }
}

impl Apply for Pin {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let joint = context.bone(&self.joint)?;
        let rig = &context.body.rig;
        let course = TargetCurve::new(draft, context, self.position, (&self.keys, self.interpolation))?;
        let (from, to) = course.as_ref().map_or((None, None), |course| (course.from, course.to));
        let span = draft.eased(self.from.or(from), self.to.or(to), self.ease)?;
        let rotation = self.rotation.map(euler).transpose()?;

        draft.solve(context);
        let before = draft.poses.clone();
        let first = before.frame(span.held.start);
        let course = course.or_else(|| TargetCurve::fixed(first[joint].translation)).ok_or_else(missing)?;
        let (bone, point) = context.handle(joint, first);
        draft.free(context, bone, &span.frames);
        draft.pose(context, &span, |frame, pose| {
            posing::bring(rig, pose, bone, point, course.at(span.nearest(frame)));
            if let Some(wanted) = rotation {
                rig.orient(pose, bone, wanted);
            }
        });
        let start = span.held.start as f32 / before.rate;
        let held = |frame: usize, place: Rigid| span.held.contains(&frame).then_some(place);
        let label = format!("the pin of {} from {start:.2} s", self.joint);
        if let Some(rotation) = rotation {
            let place = |frame| held(frame, Rigid::new(course.at(frame), rotation));
            draft.user_constraint(
                UserConstraintKind::Orientation,
                (bone, Vec3::zeros()),
                format!("the rotation of {label}"),
                place,
            );
        }
        draft.user_constraint(UserConstraintKind::Place, (bone, point), label, |frame| {
            held(frame, Rigid::shift(course.at(frame)))
        });
        draft.retouch(context, &span.frames, &before, None);
        Ok(())
    }

    fn solves(&self) -> bool {
        true
    }
}
