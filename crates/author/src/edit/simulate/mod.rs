//! When the simulated ops run: last, on the finished motion, so that no solve can undo them.

pub(crate) mod ragdoll;
pub(crate) mod springs;

use retarget_core::error::{Error, Result};

use super::{Edit, Springs};
use crate::draft::{Context, Draft};

/// The stages in which ops run, in their order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// Before the last solve.
    Motion,
    Fall,
    NamedSprings,
    FoundSprings,
}

/// Runs the edits that [`apply`](crate::apply) leaves out, on a draft that is solved for the last time.
pub fn simulate(edits: &[Edit], draft: &mut Draft, context: &Context) -> Result<()> {
    let mut order: Vec<_> = simulated(edits).map(|(index, edit)| (edit.op.options().phase(), index)).collect();
    // A joint is swung once, so the last op that asks for it has to come first.
    order.sort_by_key(|&(phase, index)| (phase, if phase == Phase::Fall { index } else { edits.len() - index }));
    for &(phase, index) in &order {
        let Edit { op, origin } = &edits[index];
        let mut done = op.options().apply(draft, context);
        // Stiff hair would go through the floor.
        if phase == Phase::Fall && order.last() == Some(&(phase, index)) {
            done = done.and_then(|()| Springs::loosen(draft, context));
        }
        done.map_err(|error| origin.blame(error, index, op.name()))?;
    }
    Ok(())
}

/// Refuses physics among the edits of a second take.
pub fn refuse(edits: &[Edit]) -> Result<()> {
    let Some((_, edit)) = simulated(edits).next() else { return Ok(()) };
    Err(Error::invalid(format!("{} runs on the finished clip, and not on a second take", edit.op.name()))
        .at("edit")
        .with_help("give it an [[edit]] of its own"))
}

fn simulated(edits: &[Edit]) -> impl Iterator<Item = (usize, &Edit)> {
    edits.iter().enumerate().filter(|(_, edit)| edit.op.options().phase() != Phase::Motion)
}
