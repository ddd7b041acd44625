//! `balance`: the centre of mass stays over what carries the body.

use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::Result;
use retarget_core::math::{Rigid, Vec3};
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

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
        draft.solve(context);
        let before = draft.poses.clone();
        let label = format!("the balance from {:.2} s", span.held.start as f32 / before.rate);
        let place = |frame| span.held.contains(&frame).then_some(Rigid::identity());
        draft.user_constraint(
            UserConstraintKind::Balance,
            (context.body.rig.bone_map.hips, Vec3::zeros()),
            label,
            place,
        );
        draft.retouch(context, &span.frames, &before, None);
        Ok(())
    }

    fn solves(&self) -> bool {
        true
    }
}
