//! Finds the floor's level, and tells stairs and slopes from a level floor that the capture let drift.

use std::ops::Range;

use super::Contact;
use super::probe::Probe;
use super::supports::is_level;
use crate::anatomy::Part;
use crate::math::signal::{interpolated, median, percentile, runs, smoothed, spread, widened};
use crate::math::{Vec3, sort_by_rank};
use crate::source::motion::{FloorLevel, SourceMotion};

/// A still foot carries the body if no other part is more than this far below it, in metres.
const LOWEST_PART: f32 = 0.03;
/// A foot must carry the body for at least this long, in seconds: longer than the top of a jump lasts.
const SHORTEST_STAND: f32 = 0.1;
/// Hips that are less than this above a foot may be sitting or lying, in metres.
const LOWEST_HIPS: f32 = 0.55;
/// A rise of less than this is never taken for terrain, in metres. It is less than one stair.
const LOWEST_STEP: f32 = 0.11;
/// A gentler gradient than this is never taken for terrain.
const GENTLEST_SLOPE: f32 = 0.05;
/// Ground has one height at one place: stands this close together differ by less than half a step.
const SAME_PLACE: f32 = 0.2;
/// Only this many stands are compared with each other, which bounds the work on long takes.
const MOST_STANDS: usize = 400;
/// A floor drifts no faster than this, in m/s. What is faster is a hop.
const FASTEST_DRIFT: f32 = 0.05;
/// The floor's level is smoothed over this long, in seconds.
const DRIFT_WINDOW: f32 = 0.4;
/// No jump lasts longer than this, in seconds.
const LONGEST_FLIGHT: f32 = 1.2;
/// No two bounces are closer than this, in seconds.
const BOUNCE: f32 = 0.3;
/// A bounce farther than this from the floor is on something else, in metres.
const MOST_HOVER: f32 = 0.25;
/// Feet that stand this near a floor that is known stand on it, in metres.
const ON_THE_FLOOR: f32 = 0.025;
/// A body hovers if it is free for this many seconds, and rises by less than this share of what a jump would.
const HOVERING: (f32, f32) = (0.6, 0.33);
const GRAVITY: f32 = 9.81;

pub(super) struct Floor {
    /// The floor's level in each frame. On terrain, it is that of the lowest ground.
    pub levels: Vec<f32>,
    pub is_terrain: bool,
}

/// A time when one foot carries the body.
struct Stand {
    frames: Range<usize>,
    place: Vec3,
    height: f32,
}

pub(super) fn find(source: &SourceMotion, probes: &[Probe]) -> Floor {
    let bone_map = &source.rig.bone_map;
    let poses = &source.poses;
    let lowest: Vec<f32> = (0..poses.frames())
        .map(|frame| probes.iter().map(|probe| probe.heights[frame]).fold(f32::MAX, f32::min))
        .collect();
    let mut stands = Vec::new();
    for foot in probes.iter().filter(|probe| bone_map.is_foot(probe.part)) {
        let carries = |frame: usize| {
            foot.is_still(frame) && foot.heights[frame] < lowest[frame] + LOWEST_PART && can_stand(source, foot, frame)
        };
        for frames in runs((0..poses.frames()).map(carries))
            .into_iter()
            .filter(|run| run.len() >= poses.frames_in(SHORTEST_STAND))
        {
            let height = median(foot.heights[frames.clone()].iter().copied()).unwrap_or(0.0);
            stands.push(Stand { place: foot.place(frames.start), frames, height });
        }
    }
    sort_by_rank(&mut stands, |stand| stand.frames.start);

    let level = |level: Option<f32>| vec![level.unwrap_or(0.0); poses.frames()];
    // Feet that are only ever far above a known floor hang in the air, or stand on something.
    let is_known = match source.floor {
        FloorLevel::Unknown => false,
        FloorLevel::NearZero => {
            stands.iter().all(|stand| stand.height > LOWEST_STEP || stand.height.abs() < ON_THE_FLOOR)
        }
        FloorLevel::Zero => true,
    };
    if is_known {
        Floor { levels: level(None), is_terrain: is_terrain(&stands) }
    } else if stands.is_empty() {
        Floor { levels: level(percentile(lowest, 0.1)), is_terrain: false }
    } else if is_terrain(&stands) {
        Floor { levels: level(stands.iter().map(|stand| stand.height).reduce(f32::min)), is_terrain: true }
    } else {
        let mut levels = through(&stands, poses.frames());
        stands.extend(bounces(source, probes, &stands, &lowest, &levels));
        levels = through(&stands, poses.frames());
        slow_down(&mut levels, FASTEST_DRIFT / poses.rate);
        Floor { levels: smoothed(&levels, poses.frames_in(DRIFT_WINDOW)), is_terrain: false }
    }
}

/// Whether a clip that was placed for a game falls, flies or swims on the spot: for most of it nothing carries the body,
/// which yet does not drop. Its feet may then pass the floor's level, but never land.
pub(super) fn is_in_the_air(source: &SourceMotion, supports: &[Contact]) -> bool {
    let SourceMotion { poses, floor, .. } = source;
    let mut is_free = vec![*floor != FloorLevel::Unknown; poses.frames()];
    // Knees that are drawn up for a moment look like sitting, and a foot that dangles like one on a box.
    let is_sure = |contact: &&Contact| match contact.part {
        Part::Seat => contact.frames.len() > poses.frames_in(HOVERING.0),
        Part::End(limb) if contact.height > 0.0 => contact.frames.clone().any(|frame| is_level(source, limb, frame)),
        _ => true,
    };
    supports.iter().filter(is_sure).for_each(|contact| is_free[contact.frames.clone()].fill(false));
    let hovers = |flight: &Range<usize>| {
        let heights = || flight.clone().map(|frame| poses.frame(frame)[0].translation.y);
        let rise = heights().fold(f32::MIN, f32::max) - heights().fold(f32::MAX, f32::min);
        let seconds = flight.len() as f32 / poses.rate;
        seconds > HOVERING.0 && rise < HOVERING.1 * GRAVITY * seconds * seconds / 8.0
    };
    2 * runs(is_free).into_iter().filter(hovers).map(|flight| flight.len()).sum::<usize>() > poses.frames()
}

/// Nobody stays in the air for long. Where no foot seems to stand, the feet touch down whenever they are lowest.
fn bounces(source: &SourceMotion, probes: &[Probe], stands: &[Stand], lowest: &[f32], levels: &[f32]) -> Vec<Stand> {
    let poses = &source.poses;
    let mut is_unexplained = vec![true; poses.frames()];
    stands.iter().for_each(|stand| is_unexplained[stand.frames.clone()].fill(false));
    let flights = runs(is_unexplained).into_iter().filter(|gap| gap.len() > poses.frames_in(LONGEST_FLIGHT));
    let bounce = |frame: usize| {
        let around = widened(&(frame..frame + 1), poses.frames_in(BOUNCE), poses.frames());
        let is_lowest = lowest[around].iter().all(|&height| height >= lowest[frame]);
        let foot = probes
            .iter()
            .find(|probe| is_lowest && probe.heights[frame] == lowest[frame] && can_stand(source, probe, frame))?;
        ((lowest[frame] - levels[frame]).abs() < MOST_HOVER).then(|| Stand {
            frames: frame..frame + 1,
            place: foot.place(frame),
            height: lowest[frame],
        })
    };
    flights.flatten().filter_map(bounce).collect()
}

fn can_stand(source: &SourceMotion, probe: &Probe, frame: usize) -> bool {
    let bone_map = &source.rig.bone_map;
    bone_map.is_foot(probe.part)
        && source.poses.frame(frame)[bone_map.hips].translation.y > probe.heights[frame] + LOWEST_HIPS
}

/// Lowers the levels until no two neighbours differ by more than `step`.
fn slow_down(levels: &mut [f32], step: f32) {
    for frame in 1..levels.len() {
        levels[frame] = levels[frame].min(levels[frame - 1] + step);
    }
    for frame in (1..levels.len()).rev() {
        levels[frame - 1] = levels[frame - 1].min(levels[frame] + step);
    }
}

fn is_terrain(stands: &[Stand]) -> bool {
    let some: Vec<&Stand> = spread(stands.len(), MOST_STANDS).map(|index| &stands[index]).collect();
    let pairs = some.iter().enumerate().flat_map(|(index, a)| {
        some[..index].iter().map(move |b| ((a.place - b.place).norm(), (a.height - b.height).abs()))
    });
    let mut climbs = 0;
    let mut revisits = 0;
    let mut clashes = 0;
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
    let mut levels: Vec<Option<f32>> = vec![None; frames];
    for stand in stands {
        levels[stand.frames.clone()]
            .iter_mut()
            .for_each(|level| *level = Some(level.unwrap_or(f32::MAX).min(stand.height)));
    }
    interpolated(&levels)
}
