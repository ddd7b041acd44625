//! Finds the floor's level, and tells stairs and slopes from a level floor that the capture let drift.

use std::ops::Range;

use super::probe::Probe;
use crate::math::Vec3;
use crate::math::signal::{median, percentile, runs, smoothed};
use crate::performance::Performance;

/// A still foot carries the body if no other part is more than this far below it, in metres,
const LOWEST_PART: f32 = 0.03;
/// for at least this long, in seconds: longer than the top of a jump lasts.
const SHORTEST_STAND: f32 = 0.1;
/// Less than one stair's height, in metres, is never taken for terrain; nor is a gentler slope than this.
const LOWEST_STEP: f32 = 0.11;
const GENTLEST_SLOPE: f32 = 0.05;
/// Ground has one height at one place: stands this close together differ by less than half a step.
const SAME_PLACE: f32 = 0.2;
/// Drift is slower than this, in seconds.
const DRIFT_WINDOW: f32 = 0.4;

pub(super) struct Floor {
    /// In each frame. On terrain, the lowest ground.
    pub levels: Vec<f32>,
    pub is_terrain: bool,
}

/// A time when one foot carries the body.
struct Stand {
    frames: Range<usize>,
    place: Vec3,
    height: f32,
}

pub(super) fn find(performance: &Performance, probes: &[Probe]) -> Floor {
    let (body, poses) = (&performance.rig.body, &performance.poses);
    let lowest: Vec<f32> = (0..poses.frames())
        .map(|frame| probes.iter().map(|probe| probe.heights[frame]).fold(f32::MAX, f32::min))
        .collect();
    let mut stands = Vec::new();
    for foot in probes.iter().filter(|probe| body.is_foot(probe.part)) {
        let carries = |frame: usize| {
            let hips = poses.frame(frame)[body.hips].translation.y;
            foot.is_still(frame)
                && foot.heights[frame] < lowest[frame] + LOWEST_PART
                && hips > foot.heights[frame] + 0.55
        };
        for frames in runs((0..poses.frames()).map(carries))
            .into_iter()
            .filter(|run| run.len() >= poses.frames_in(SHORTEST_STAND))
        {
            let height = median(foot.heights[frames.clone()].iter().copied()).unwrap_or(0.0);
            stands.push(Stand { place: foot.place(frames.start), frames, height });
        }
    }
    stands.sort_by_key(|stand| stand.frames.start);

    let level = |level: Option<f32>| vec![level.unwrap_or(0.0); poses.frames()];
    if stands.is_empty() {
        Floor { levels: level(percentile(lowest, 0.1)), is_terrain: false }
    } else if is_terrain(&stands) {
        Floor { levels: level(stands.iter().map(|stand| stand.height).reduce(f32::min)), is_terrain: true }
    } else {
        Floor { levels: smoothed(&through(&stands, poses.frames()), poses.frames_in(DRIFT_WINDOW)), is_terrain: false }
    }
}

fn is_terrain(stands: &[Stand]) -> bool {
    let some: Vec<&Stand> = crate::math::signal::spread(stands.len(), 400).map(|index| &stands[index]).collect();
    let pairs = some.iter().enumerate().flat_map(|(index, a)| {
        some[..index].iter().map(move |b| ((a.place - b.place).norm(), (a.height - b.height).abs()))
    });
    let (mut climbs, mut revisits, mut clashes) = (0, 0, 0);
    for (apart, rise) in pairs {
        climbs += usize::from(rise > LOWEST_STEP && rise > GENTLEST_SLOPE * apart && apart > SAME_PLACE);
        revisits += usize::from(apart < SAME_PLACE);
        clashes += usize::from(apart < SAME_PLACE && rise > LOWEST_STEP / 2.0);
    }
    // One stray stand climbs against all the others; ground that rises has several.
    climbs >= some.len().max(2) - usize::from(some.len() < 6) * (some.len() / 2) && 8 * clashes <= revisits
}

/// The stands' heights while they last, and straight lines between them.
fn through(stands: &[Stand], frames: usize) -> Vec<f32> {
    let mut levels = vec![f32::MAX; frames];
    for stand in stands {
        levels[stand.frames.clone()].iter_mut().for_each(|level| *level = level.min(stand.height));
    }
    for gap in runs(levels.iter().map(|&level| level == f32::MAX)) {
        let (before, after) = (gap.start.checked_sub(1).map(|frame| levels[frame]), levels.get(gap.end).copied());
        let (from, to) = (before.or(after).unwrap_or(0.0), after.or(before).unwrap_or(0.0));
        for frame in gap.clone() {
            levels[frame] = from + (to - from) * (frame + 1 - gap.start) as f32 / (gap.len() + 1) as f32;
        }
    }
    levels
}
