//! `pin`: a joint is at a point, or follows a curve.

use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::Result;
use retarget_core::math::curve::Spline;
use retarget_core::math::{Rigid, Vec3};
use serde::Deserialize;

use super::course::{TargetCurve, Waypoint, missing, target_of};
use crate::draft::authoring::euler;
use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Holds a joint at a target; without one, where it is when the span begins. The body squats for a low target.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Pin {
    /// A role, the node of a bone that has one, `leftPalm` or `rightPalm`.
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
        let (joint, on_joint) = context.spot(&self.joint)?;
        let course = TargetCurve::new(draft, context, target_of!(self))?;
        let (from, to) = course.as_ref().map_or((None, None), |course| (course.from, course.to));
        let span = draft.eased(self.from.or(from), self.to.or(to), self.ease)?;
        let rotation = self.rotation.map(euler).transpose()?;

        let first = span.held.start;
        let here = |view: &mut Draft| TargetCurve::fixed(view.poses.frame(first)[joint].point(on_joint));
        let course = course.or_else(|| draft.solved_view(context, &(first..first + 1), here)).ok_or_else(missing)?;
        let (bone, point) = context.handle(joint, draft.poses.frame(first));
        draft.free(context, bone, &span);
        let label = format!("the pin of {} from {:.2} s", self.joint, first as f32 / draft.poses.rate);
        // A bone that is turned too has its place settled by that of its origin, and is posed in that order.
        let point = point + on_joint;
        let (point, offset) = rotation.map_or((point, Vec3::zeros()), |rotation| (Vec3::zeros(), rotation * point));
        draft.eased_constraint(UserConstraintKind::Pin, (bone, point), label.clone(), &span, |frame| {
            Rigid::shift(course.at(frame) - offset)
        });
        if let Some(rotation) = rotation {
            let place = |frame| Rigid::new(course.at(frame), rotation);
            draft.eased_constraint(
                UserConstraintKind::Orientation,
                (bone, point),
                format!("the rotation of {label}"),
                &span,
                place,
            );
        }
        Ok(())
    }
}
