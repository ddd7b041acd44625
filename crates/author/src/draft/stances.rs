//! The steps of a gait.

use std::ops::Range;

use retarget_core::anatomy::Part;
use retarget_core::error::{Error, Result};
use retarget_core::math::signal::bridged;
use retarget_core::target::TargetBody;

use super::Draft;

/// A foot that is up for less than this has not taken a step, in seconds.
const SHORTEST_SWING: f32 = 0.15;

impl Draft {
    /// The frames of each of a foot's stances.
    pub(crate) fn stances_of(&self, foot: Part) -> Vec<Range<usize>> {
        let own = self.contacts.supports.iter().filter(|contact| contact.part == foot);
        bridged(own.map(|contact| contact.frames.clone()), self.poses.frames_in(SHORTEST_SWING))
    }
}

/// The middle of each stance that lies whole within a clip, with its foot, in order. There are at least two.
pub(crate) fn stances(draft: &Draft, body: &TargetBody) -> Result<Vec<(Part, f32)>> {
    let mut stances = Vec::new();
    for foot in body.rig.bone_map.parts().filter(|&part| body.rig.bone_map.is_foot(part)) {
        let whole = draft.stances_of(foot).into_iter().filter(|span| span.start > 0 && span.end < draft.frames());
        stances.extend(whole.map(|span| (foot, (span.start + span.end - 1) as f32 / 2.0)));
    }
    stances.sort_by(|a, b| a.1.total_cmp(&b.1));
    stances.dedup_by(|next, first| next.1 - first.1 < 1.0);
    if stances.len() < 2 {
        let cause = format!("the clip {:?} has fewer than two whole steps, so it is no gait", draft.name);
        return Err(Error::invalid(cause).with_help("blend walks and runs; a layer mixes any clips"));
    }
    Ok(stances)
}
