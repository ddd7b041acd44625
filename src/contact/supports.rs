//! Decides from the probes which parts rest on the floor, or on something above it, and when.

use std::ops::Range;

use super::Contact;
use super::probe::Probe;
use crate::anatomy::{LimbKind, Part};
use crate::math::signal::{bridged, median, runs};
use crate::math::{UP, centroid, horizontal, unit};
use crate::performance::Performance;

/// How far above the floor a still part can seem and yet be on it, in metres. Wrists are captured least well, and
/// stand high on spread fingers.
const FOOT_REACH: f32 = 0.07;
const LYING_FOOT_REACH: f32 = 0.15;
const HAND_REACH: f32 = 0.11;
const MIDDLE_REACH: f32 = 0.05;
const TRUNK_REACH: f32 = 0.07;
/// Hips below this are on the floor, in metres.
const LYING_HIPS: f32 = 0.25;
/// On terrain, ground this near the lowest is the floor, in metres.
const SAME_LEVEL: f32 = 0.025;

/// A contact starts only where the part is this much stiller than it must stay: hysteresis.
const SURELY_STILL: f32 = 0.8;
/// Shorter breaks in a contact are noise, in seconds, unless the part moves this many times too fast in them.
const LONGEST_BREAK: f32 = 0.07;
const SURELY_MOVING: f32 = 1.6;
/// The briefest contacts, in seconds: a sprinter's foot, any other part, and a rest on something unseen.
const SHORTEST_STEP: f32 = 0.06;
const SHORTEST_REST: f32 = 0.13;
const SHORTEST_PERCH: f32 = 0.4;

/// A moving part slides if it stays this low, in metres: a foot beside another support, or any part alone.
const DRAGGING: f32 = 0.008;
const SKIDDING: f32 = 0.03;
/// Hips this far from above the feet are not balanced on them, in metres.
const SITTING_BACK: f32 = 0.24;

pub(super) fn find(performance: &Performance, probes: &[Probe], is_terrain: bool) -> Vec<Contact> {
    let (body, poses) = (&performance.rig.body, &performance.poses);
    let mut contacts = Vec::new();
    for probe in probes {
        let (reach, shortest) = match probe.part {
            part if body.is_foot(part) => (if is_terrain { f32::MAX } else { FOOT_REACH }, SHORTEST_STEP),
            Part::End(_) => (HAND_REACH, SHORTEST_STEP),
            Part::Middle(_) => (MIDDLE_REACH, SHORTEST_REST),
            _ => (TRUNK_REACH, SHORTEST_REST),
        };
        // Feet are captured badly, and rest on heel or side, while the body lies.
        let is_lying =
            |frame: usize| body.is_foot(probe.part) && poses.frame(frame)[body.hips].translation.y < LYING_HIPS;
        let stays = stays(performance, probe, shortest, |frame| {
            probe.heights[frame] < reach || is_lying(frame) && probe.heights[frame] < LYING_FOOT_REACH
        });
        contacts.extend(stays.map(|frames| {
            stuck(probe, frames, if is_terrain && body.is_foot(probe.part) { SAME_LEVEL } else { f32::MAX })
        }));
    }

    let carried = carried_frames(&contacts, poses.frames());
    for probe in probes {
        let is_free = free_frames(&contacts, probe.part, poses.frames());
        let perches = stays(performance, probe, SHORTEST_PERCH, |frame| {
            is_free[frame] && is_perched(performance, probe, frame, carried[frame])
        });
        contacts.extend(perches.map(|frames| stuck(probe, frames, 0.0)).collect::<Vec<_>>());
    }

    let carried = carried_frames(&contacts, poses.frames());
    for probe in probes {
        let is_free = free_frames(&contacts, probe.part, poses.frames());
        let is_trunk = matches!(probe.part, Part::Seat | Part::Back);
        for (low, shortest, alone) in [(SKIDDING, SHORTEST_REST, !is_trunk), (DRAGGING, SHORTEST_PERCH, false)] {
            let slides = (0..poses.frames())
                .map(|frame| is_free[frame] && probe.heights[frame] < low && (is_trunk || carried[frame] != alone));
            let slides = runs(slides)
                .into_iter()
                .filter(|run| run.len() >= poses.frames_in(shortest) && (alone || is_trunk == (low == SKIDDING)));
            contacts.extend(slides.map(|frames| Contact { part: probe.part, frames, height: 0.0, stuck: false }));
        }
    }
    contacts.sort_by_key(|contact| (contact.part, contact.frames.start));
    contacts
}

/// The stretches in which a part is still and may be resting.
fn stays(
    performance: &Performance,
    probe: &Probe,
    shortest: f32,
    may_rest: impl Fn(usize) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let poses = &performance.poses;
    let shortest = poses.frames_in(shortest).max(2).min(poses.frames());
    let calm = runs((0..poses.frames()).map(|frame| probe.motion[frame] < SURELY_MOVING && may_rest(frame)));
    let stays = calm.into_iter().flat_map(move |calm| {
        let still = runs(calm.clone().map(|frame| probe.is_still(frame)));
        bridged(
            still.into_iter().map(move |run| calm.start + run.start..calm.start + run.end),
            poses.frames_in(LONGEST_BREAK),
        )
    });
    stays.filter(move |stay| {
        stay.len() >= shortest && probe.motion[stay.clone()].iter().any(|&motion| motion < SURELY_STILL)
    })
}

/// A contact at the part's own height, or on the floor if it is within `reach` of it.
fn stuck(probe: &Probe, frames: Range<usize>, reach: f32) -> Contact {
    let height = median(probe.heights[frames.clone()].iter().copied()).filter(|&height| height > reach).unwrap_or(0.0);
    Contact { part: probe.part, frames, height, stuck: true }
}

fn carried_frames<'a>(contacts: impl IntoIterator<Item = &'a Contact>, frames: usize) -> Vec<bool> {
    let mut carried = vec![false; frames];
    contacts.into_iter().for_each(|contact| carried[contact.frames.clone()].fill(true));
    carried
}

fn free_frames(contacts: &[Contact], part: Part, frames: usize) -> Vec<bool> {
    carried_frames(contacts.iter().filter(|contact| contact.part == part), frames)
        .into_iter()
        .map(|held| !held)
        .collect()
}

/// Whether a part above the floor must be resting on something: a foot on a box, or the seat on a chair or a bed.
fn is_perched(performance: &Performance, probe: &Probe, frame: usize, is_carried: bool) -> bool {
    let (body, pose) = (&performance.rig.body, performance.poses.frame(frame));
    match probe.part {
        Part::End(limb) if body.is_foot(probe.part) => {
            let is_level = (pose[body.limbs[limb].last()].rotation * UP).y > 0.96;
            !is_carried || is_level && probe.motion[frame] < 0.25
        }
        Part::Seat => {
            let legs = || body.limbs_of(LimbKind::Leg).map(|leg| leg.points_in(pose));
            let thighs_are_level = legs().all(|[socket, knee, _]| unit(knee - socket).y.abs() < 0.5);
            let behind =
                horizontal(centroid(legs().map(|[socket, _, ankle]| socket - ankle)) + body.trunk_axis(pose) * 0.4);
            thighs_are_level && (behind.norm() > SITTING_BACK || !is_carried)
        }
        _ => false,
    }
}
