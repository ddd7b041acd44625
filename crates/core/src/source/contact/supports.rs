//! Decides from the probes which parts rest on the floor, or on something above it, and when.

use std::ops::Range;

use super::probe::Probe;
use super::{Contact, Contacts};
use crate::anatomy::{LimbKind, Part};
use crate::math::signal::{bridged, median, runs};
use crate::math::{UP, Vec3, angle_between, centroid, horizontal, unit};
use crate::source::motion::SourceMotion;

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
/// A foot that stays within half its length of where it began has not slid, but was captured badly, in metres.
const SHORTEST_SLIDE: f32 = 0.12;
/// A body that turns by more than this meanwhile scrapes its feet round, in radians.
const SPIN: f32 = std::f32::consts::FRAC_PI_4;
/// A raised foot beside another support stands on something if its sole is level to this cosine, and it moves by less
/// than this share of what counts as still. Nobody holds a foot in the air so.
const LEVEL_SOLE: f32 = 0.96;
const DEAD_STILL: f32 = 0.25;
/// The sine of the slope of a sitter's thighs is below this.
const LEVEL_THIGH: f32 = 0.5;
/// Hips this far from above the feet are not balanced on them, in metres.
const SITTING_BACK: f32 = 0.24;
/// The sine of the slope of a trunk that sits, and does not lie, is above this.
const UPRIGHT: f32 = 0.5;
/// A sitter has left the seat once the hips have moved this far, in metres.
const SEATED: f32 = 0.02;

/// Finds all supports. The surest come first, and the later kinds fill in where those leave the body unexplained.
pub(super) fn find(source: &SourceMotion, probes: &[Probe], is_terrain: bool) -> Vec<Contact> {
    let frames = source.poses.frames();
    let mut contacts: Vec<Contact> = probes.iter().flat_map(|probe| on_ground(source, probe, is_terrain)).collect();
    for kind in [perches, slides] {
        let carried = carried_frames(&contacts, frames);
        for probe in probes {
            let held = carried_frames(contacts.iter().filter(|contact| contact.part == probe.part), frames);
            contacts.extend(kind(source, probe, &held, &carried));
        }
    }
    contacts.sort_by_key(Contact::order);
    let mut contacts = Contacts { supports: contacts, ..Contacts::default() };
    for probe in probes.iter().filter(|probe| source.rig.bone_map.is_foot(probe.part)) {
        plant_slips(&mut contacts, probe, source);
    }
    contacts.supports
}

/// Plants a foot where it seems to slide, but gets nowhere in all of the contact that it then has.
fn plant_slips(contacts: &mut Contacts, foot: &Probe, SourceMotion { rig, poses, .. }: &SourceMotion) {
    let across = |frame: usize| horizontal(rig.bone_map.across(poses.frame(frame)));
    let slides = contacts.supports.iter().filter(|contact| contact.part == foot.part && !contact.stuck);
    for slide in slides.cloned().collect::<Vec<_>>() {
        let Range { mut start, mut end } = slide.frames;
        for other in contacts.supports.iter().filter(|other| other.part == foot.part && other.stuck) {
            start = if other.frames.end == start { other.frames.start } else { start };
            end = if other.frames.start == end { other.frames.end } else { end };
        }
        let mut way = Vec3::zeros();
        let stays = |frame: usize| {
            way += horizontal(foot.velocity(frame)) / poses.rate;
            way.norm() < SHORTEST_SLIDE
        };
        let spins = angle_between(across(slide.frames.start), across(slide.frames.end - 1)) > SPIN;
        if !spins && (start..end).all(stays) {
            contacts.add(Contact { stuck: true, ..slide });
        }
    }
}

/// The contacts in which a part is still on the floor, or a foot on terrain.
fn on_ground(source: &SourceMotion, probe: &Probe, is_terrain: bool) -> Vec<Contact> {
    let bone_map = &source.rig.bone_map;
    let poses = &source.poses;
    if bone_map.is_foot(probe.part) && is_terrain {
        return stays(source, probe, SHORTEST_STEP, |_| true).map(|frames| stuck(probe, frames, SAME_LEVEL)).collect();
    }
    let reach = |frame: usize| match probe.part {
        // Feet are captured badly, and rest on heel or side, while the body lies.
        part if bone_map.is_foot(part) && poses.frame(frame)[bone_map.hips].translation.y < LYING_HIPS => {
            LYING_FOOT_REACH
        }
        part if bone_map.is_foot(part) => FOOT_REACH,
        Part::End(_) => HAND_REACH,
        Part::Middle(_) => MIDDLE_REACH,
        _ => TRUNK_REACH,
    };
    let shortest = if matches!(probe.part, Part::End(_)) { SHORTEST_STEP } else { SHORTEST_REST };
    let stays = stays(source, probe, shortest, |frame| probe.heights[frame] < reach(frame));
    stays.map(|frames| stuck(probe, frames, f32::MAX)).collect()
}

/// The contacts in which a part that is not yet `held` is still on something above the floor.
fn perches(source: &SourceMotion, probe: &Probe, held: &[bool], carried: &[bool]) -> Vec<Contact> {
    let may_rest = |frame: usize| !held[frame] && is_perched(source, probe, frame, carried[frame]);
    let mut stays: Vec<Range<usize>> = stays(source, probe, SHORTEST_PERCH, may_rest).collect();
    // A clip that stands up, or sits down, may show the seat for no more than a frame.
    let last = held.len() - 1;
    for end in [0, last].into_iter().filter(|_| probe.part == Part::Seat) {
        let is_there = |&frame: &usize| {
            let shift = probe.place(frame) - probe.place(end) + UP * (probe.heights[frame] - probe.heights[end]);
            may_rest(frame) && shift.norm() < SEATED && stays.iter().all(|stay| !stay.contains(&frame))
        };
        let count = (0..=last).map(|step| step.abs_diff(end)).take_while(is_there).count();
        let is_upright = unit(source.rig.bone_map.trunk_axis(source.poses.frame(end))).y > UPRIGHT;
        let is_calm = is_upright && probe.motion[end] < SURELY_MOVING;
        stays.extend((count > 0 && is_calm).then(|| if end == 0 { 0..count } else { last + 1 - count..last + 1 }));
    }
    stays.sort_by_key(|stay| stay.start);
    bridged(stays, 0).into_iter().map(|frames| stuck(probe, frames, 0.0)).collect()
}

/// The contacts in which a part that is not yet `held` moves along the floor. A limb beside another support may only be
/// swinging low.
fn slides(source: &SourceMotion, probe: &Probe, held: &[bool], carried: &[bool]) -> Vec<Contact> {
    let poses = &source.poses;
    let below = |height: f32, shortest: f32, while_carried: Option<bool>| {
        let is_low = |frame: usize| {
            !held[frame] && probe.heights[frame] < height && while_carried.is_none_or(|wanted| carried[frame] == wanted)
        };
        runs((0..poses.frames()).map(is_low))
            .into_iter()
            .filter(|run| run.len() >= poses.frames_in(shortest))
            .collect::<Vec<_>>()
    };
    let slides = match probe.part {
        Part::Seat | Part::Back => below(SKIDDING, SHORTEST_REST, None),
        _ => [below(SKIDDING, SHORTEST_REST, Some(false)), below(DRAGGING, SHORTEST_PERCH, Some(true))].concat(),
    };
    slides
        .into_iter()
        .map(|frames| Contact { part: probe.part, frames, height: 0.0, stuck: false, slope: None })
        .collect()
}

/// The stretches in which a part is still and may be resting.
fn stays(
    source: &SourceMotion,
    probe: &Probe,
    shortest: f32,
    may_rest: impl Fn(usize) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let poses = &source.poses;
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
    Contact { part: probe.part, frames, height, stuck: true, slope: None }
}

fn carried_frames<'a>(contacts: impl IntoIterator<Item = &'a Contact>, frames: usize) -> Vec<bool> {
    let mut carried = vec![false; frames];
    contacts.into_iter().for_each(|contact| carried[contact.frames.clone()].fill(true));
    carried
}

/// Whether a part above the floor must be resting on something: a foot on a box, or the seat on a chair or a bed.
fn is_perched(source: &SourceMotion, probe: &Probe, frame: usize, is_carried: bool) -> bool {
    let bone_map = &source.rig.bone_map;
    let pose = source.poses.frame(frame);
    match probe.part {
        Part::End(limb) if bone_map.is_foot(probe.part) => {
            !is_carried || is_level(source, limb, frame) && probe.motion[frame] < DEAD_STILL
        }
        Part::Seat => {
            let legs = || bone_map.limbs_of(LimbKind::Leg).map(|leg| leg.points_in(pose));
            let thighs_are_level = legs().all(|[socket, knee, _]| unit(knee - socket).y.abs() < LEVEL_THIGH);
            let behind =
                horizontal(centroid(legs().map(|[socket, _, ankle]| socket - ankle)) + bone_map.trunk_axis(pose) * 0.4);
            thighs_are_level && (behind.norm() > SITTING_BACK || !is_carried)
        }
        _ => false,
    }
}

/// Whether the sole of a leg faces down.
pub(super) fn is_level(source: &SourceMotion, limb: usize, frame: usize) -> bool {
    (source.poses.frame(frame)[source.rig.bone_map.limbs[limb].last()].rotation * UP).y > LEVEL_SOLE
}
