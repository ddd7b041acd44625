//! Shortens the steps of a gait where its route leads over stairs, so that it takes them one at a time.

use retarget_core::math::rotation::about;
use retarget_core::math::signal::{interpolated, smoothed};
use retarget_core::math::{FORWARD, Rigid, UP};
use retarget_core::target::TargetBody;

use super::route::{Polyline, Route, steer};
use crate::draft::Draft;
use crate::draft::ground::Ground;
use crate::draft::moves::middle;
use crate::draft::stances::stances;

/// The ground is probed at this spacing, and has a riser where two probes differ by more than this, in metres.
const RISER: (f32, f32) = (0.01, 0.05);
/// The body's pace changes smoothly over this long each way, in seconds.
const PACING: f32 = 0.15;

pub(super) fn take_one_at_a_time(draft: &mut Draft, body: &TargetBody, ground: &mut Ground) {
    let Ok(mut stances) = stances(draft, body) else { return };
    let end = draft.frames();
    let unfinished = draft
        .contacts
        .supports
        .iter()
        .filter(|contact| body.rig.bone_map.is_foot(contact.part) && contact.frames.end == end);
    stances.extend(unfinished.map(|contact| (contact.part, middle(contact).min(end - 1) as f32)));
    stances.sort_by(|a, b| a.1.total_cmp(&b.1));
    let route = Route::of(draft, body);
    let line = Polyline::new(route.0.iter().map(|station| station.place).collect());
    let risers = risers(&line, ground);
    if risers.is_empty() {
        return;
    }

    // How far each footprint, and so the body above it, falls behind its old place along the route.
    let mut lags = vec![None; draft.frames()];
    lags[0] = Some(0.0);
    let (mut lag, mut last) = (0.0, 0.0);
    for (foot, moment) in stances {
        let frame = moment.round() as usize;
        let sole = &body.surface.patches[body.surface.of_part[&foot]];
        let lead = about(UP, line.heading(line.lengths[frame])) * FORWARD;
        let centre = draft.poses.frame(frame)[sole.bone].point(sole.centre);
        let wanted = line.lengths[frame] + (centre - line.points[frame]).dot(&lead) - lag;
        // A step may pass one riser, and then goes no farther than the middle of that tread.
        let farthest = match risers[risers.partition_point(|&riser| riser <= last)..] {
            [first, second, ..] => (first + second) / 2.0,
            _ => wanted,
        };
        last = wanted.min(farthest);
        lag += wanted - last;
        lags[frame] = Some(lag);
    }
    let lags = smoothed(&interpolated(&lags), draft.poses.frames_in(PACING));
    let behind = |(&old, lag): (&f32, f32)| {
        let turn = about(UP, line.heading(old - lag) - line.heading(old));
        Rigid::new(line.at(old - lag) - turn * line.at(old), turn)
    };
    steer(draft, body, &line.lengths.iter().zip(lags).map(behind).collect::<Vec<_>>());
}

/// How far along a line each riser is.
fn risers(line: &Polyline, ground: &mut Ground) -> Vec<f32> {
    let mut risers = Vec::new();
    let mut level = None;
    for distance in (0..=(line.length() / RISER.0) as usize).map(|probe| probe as f32 * RISER.0) {
        let Some(height) = ground.height(line.at(distance) + UP * level.unwrap_or(0.0)) else { break };
        if level.replace(height).is_some_and(|before| (height - before).abs() > RISER.1) {
            risers.push(distance - RISER.0 / 2.0);
        }
    }
    risers
}
