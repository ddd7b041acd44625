//! Runs a list of edits.

use retarget_core::error::Result;

use super::Edit;
use super::simulate::Phase;
use crate::draft::{Context, Draft};

/// Changes a draft by each edit in turn, but for those that are left to [`simulate`](crate::simulate).
pub fn apply(edits: &[Edit], draft: &mut Draft, context: &Context) -> Result<()> {
    for (index, Edit { op, origin }) in edits.iter().enumerate() {
        if op.options().phase() != Phase::Motion {
            continue;
        }
        op.options().apply(draft, context).map_err(|error| origin.blame(error, index, op.name()))?;
        draft.source.is_loop &= draft.ends_match();
    }
    Ok(())
}
