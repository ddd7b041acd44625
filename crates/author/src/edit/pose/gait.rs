//! Repeats the stride beside a gap, so that a walk goes on through the gap with its arms swinging.

use std::ops::Range;

use retarget_core::data::cycle::{self, Cycle};
use retarget_core::data::poses::WorldClip;
use retarget_core::math::best_by;
use retarget_core::target::TargetBody;

use crate::draft::looping::closed;
use crate::draft::{Draft, Features};

/// A stride serves as a model if it has the same feet down in this share of the gap's frames.
const ALIKE: f32 = 0.75;
/// The shortest and the longest stride, in seconds.
const STRIDE: (f32, f32) = (0.3, 2.5);

/// Poses for the frames of a gap and its neighbours. There are none if no foot lands in the gap, or if the clip does not
/// step so just before it or just after it.
pub(super) fn model(draft: &Draft, body: &TargetBody, frames: &[usize], is_known: &[bool]) -> Option<WorldClip> {
    let mut unknown = frames.iter().zip(is_known).filter(|(_, is_known)| !**is_known).map(|(&frame, _)| frame);
    let first = unknown.next()?;
    let gap = first..unknown.next_back().unwrap_or(first) + 1;
    let span = frames[0]..frames[frames.len() - 1] + 1;

    // In each frame, a bit for each foot that is down.
    let bone_map = &body.rig.bone_map;
    let mut down = vec![0u64; draft.frames()];
    for (bit, foot) in bone_map.parts().filter(|&part| bone_map.is_foot(part)).enumerate().take(64) {
        let own = draft.contacts.supports.iter().filter(|contact| contact.part == foot);
        own.for_each(|contact| down[contact.frames.clone()].iter_mut().for_each(|feet| *feet |= 1 << bit));
    }
    down[gap.clone()].windows(2).find(|pair| pair[1] & !pair[0] != 0)?;

    let periods = draft.poses.frames_in(STRIDE.0).max(3)..=draft.poses.frames_in(STRIDE.1);
    let before = periods.clone().filter_map(|period| Some(gap.start.checked_sub(period + 1)?..gap.start));
    let after = periods.map(|period| gap.end..gap.end + period + 1).filter(|stride| stride.end <= draft.frames());
    let repeated = |stride: &Range<usize>, frame: usize| {
        stride.start + (frame as isize - stride.start as isize).rem_euclid(stride.len() as isize - 1) as usize
    };
    let agreement = |stride: &Range<usize>| {
        gap.clone().filter(|&frame| down[frame] == down[repeated(stride, frame)]).count() as f32 / gap.len() as f32
    };
    let features = Features::of(draft, body);
    let mismatch = |stride: &Range<usize>| {
        let ends = [gap.start - 1, gap.end, stride.end - 1]
            .map(|frame| features.distance(frame, &features, repeated(stride, frame)));
        ends.iter().sum::<f32>() / agreement(stride)
    };
    let stride = best_by(before.chain(after).filter(|stride| agreement(stride) >= ALIKE), |stride| -mismatch(stride))?;

    let step = cycle::step(draft.poses.frame(stride.start)[0], draft.poses.frame(stride.end - 1)[0]);
    let round = closed(&body.rig, &draft.poses, &stride, step);
    let cycle = Cycle { period: stride.len() - 1, margin: stride.start, step };
    Some(round.excerpt(&span.map(|frame| cycle.source(frame)).collect::<Vec<_>>()))
}
