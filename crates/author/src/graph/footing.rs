//! Keeps planted feet out of steering. A root that is turned or held back would drag them along, and the solver takes a
//! fast turn of a foot for a pivot that is meant.

use retarget_core::anatomy::Part;
use retarget_core::math::Rigid;
use retarget_core::math::signal::{bridged, smoothstep};
use retarget_core::target::TargetBody;

use super::Frame;
use crate::draft::Draft;

/// Moves a draft in place along the roots of its frames. Each foot goes with the root of the middle of its stance, as
/// the clips alone would move that, and makes up for it in its swing.
pub(super) fn carry(draft: &mut Draft, body: &TargetBody, frames: &[Frame]) {
    let roots: Vec<Rigid> = frames.iter().map(|frame| frame.root).collect();
    let of_limb = |limb: usize| {
        let own = draft.contacts.supports.iter().filter(|contact| contact.part == Part::End(limb));
        let stances = bridged(own.map(|contact| contact.frames.clone()), 0);
        let mut carriers = roots.clone();
        for (index, stance) in stances.iter().enumerate() {
            // Its hold fades out by the middle of each swing. Beyond that, a leg would swing wide of a bend.
            let first = index.checked_sub(1).map_or(0, |before| (stances[before].end + stance.start) / 2);
            let end = stances.get(index + 1).map_or(frames.len(), |next| (stance.end + next.start) / 2);
            let held = unsteered(&frames[first..end], (stance.start + stance.end) / 2 - first);
            for (frame, held) in (first..).zip(held) {
                let coming = smoothstep(first as f32 - 1.0, stance.start as f32, frame as f32);
                let going = smoothstep(end as f32, stance.end as f32 - 1.0, frame as f32);
                carriers[frame] = roots[frame].blend(held, coming.min(going));
            }
        }
        carriers
    };
    let carriers: Vec<Vec<Rigid>> = (0..body.rig.bone_map.limbs.len()).map(of_limb).collect();
    draft.restep(body, &roots, |limb, frame, foot| carriers[limb][frame] * foot);
}

/// Where the root would be in each frame, if it passed through that of one frame and nothing steered it.
fn unsteered(frames: &[Frame], through: usize) -> Vec<Rigid> {
    let mut roots = vec![frames[through].root; frames.len()];
    for frame in through + 1..frames.len() {
        roots[frame] = frames[frame].own.taken_from(roots[frame - 1]);
    }
    for frame in (0..through).rev() {
        roots[frame] = frames[frame + 1].own.reversed().taken_from(roots[frame + 1]);
    }
    roots
}
