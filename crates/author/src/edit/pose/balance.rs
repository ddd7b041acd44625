//! `balance`: the centre of mass stays over what carries the body.

use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::Result;
use retarget_core::math::{Rigid, Vec3, horizontal};
use serde::Deserialize;

use crate::draft::{Context, Draft, Time, posing};
use crate::edit::Apply;

/// About this share of a body's mass goes along with its hips while its feet stay.
const CARRIED: f32 = 0.85;

/// Keeps the centre of mass over the support polygon, in the frames that have one. This is the balance of a body that
/// stands or moves slowly: a brisk walk is always falling.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Balance {
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long it takes to come and to go, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Apply for Balance {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let span = draft.eased(self.from, self.to, self.ease)?;
        let body = context.body;
        let centres = |draft: &mut Draft| {
            draft.solved_view(context, &span.held, |view| {
                span.held.clone().map(|frame| body.masses().centre(view.poses.frame(frame))).collect::<Vec<_>>()
            })
        };
        let unbalanced = centres(draft);
        let label = format!("the balance from {:.2} s", span.held.start as f32 / draft.poses.rate);
        let place = |frame| span.held.contains(&frame).then_some(Rigid::identity());
        draft.user_constraint(UserConstraintKind::Balance, (body.rig.bone_map.hips, Vec3::zeros()), label, place);

        // The solve would lean as much as shift. A body finds its balance with its hips, so those go there first.
        let balanced = centres(draft);
        draft.pose(&body.rig, &span, |frame, pose| {
            let index = span.nearest(frame) - span.held.start;
            posing::shift(pose, horizontal(balanced[index] - unbalanced[index]) / CARRIED);
        });
        Ok(())
    }
}
