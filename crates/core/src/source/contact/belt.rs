//! Recognises a cycle in place or a treadmill: what carries the body all slides one way, and the body stays.

use super::probe::Probe;
use crate::anatomy::Part;
use crate::math::signal::{median, percentile};
use crate::math::{Vec3, best_by, horizontal};
use crate::source::motion::{FloorLevel, SourceMotion};

/// A belt that is slower than this is capture noise, in m/s.
const SLOWEST_BELT: f32 = 0.12;
/// A part carries the body when it is within this of its lowest level, in metres.
const DOWN: f32 = 0.035;
/// This share of the carrying moments must move with the belt, to within this share of its speed.
const AGREEING: (f32, f32) = (0.55, 0.5);
/// A belt shows over at least this long, in seconds. Feet that are drawn up in a take-off are no belt.
const LASTING: f32 = 0.25;
/// Nothing that stays this far above a known floor is on a belt, in metres.
const ALOFT: f32 = 0.07;

/// The velocity of the floor under the performer.
pub(super) fn velocity(source: &SourceMotion, probes: &[Probe]) -> Vec3 {
    let poses = &source.poses;
    let limbs = || probes.iter().filter(|probe| matches!(probe.part, Part::End(_) | Part::Middle(_)));
    let lowest: Vec<(&Probe, usize)> = (0..poses.frames())
        .filter_map(|frame| Some((best_by(limbs(), |probe| -probe.heights[frame])?, frame)))
        .collect();
    let level = percentile(lowest.iter().map(|(probe, frame)| probe.heights[*frame]), 0.2).unwrap_or(0.0);
    let level = if source.floor == FloorLevel::Unknown { level } else { level.min(ALOFT - DOWN) };
    let carrying: Vec<_> = lowest.iter().filter(|(probe, frame)| probe.heights[*frame] < level + DOWN).collect();
    let lasting = carrying.first().zip(carrying.last()).map_or(0, |(first, last)| last.1 - first.1);
    let slips: Vec<Vec3> = carrying.iter().map(|(probe, frame)| horizontal(probe.velocity(*frame))).collect();
    let belt = Vec3::from_fn(|axis, _| median(slips.iter().map(|slip| slip[axis])).unwrap_or(0.0));

    let agreeing = slips.iter().filter(|&slip| (slip - belt).norm() < AGREEING.1 * belt.norm()).count();
    let hips = |frame: usize| horizontal(poses.frame(frame)[source.rig.bone_map.hips].translation);
    let pace = (hips(poses.frames() - 1) - hips(0)).norm() * poses.rate / poses.frames() as f32;
    let is_belt =
        belt.norm() > SLOWEST_BELT && agreeing as f32 > AGREEING.0 * slips.len() as f32 && pace < 0.3 * belt.norm();
    if is_belt && lasting >= poses.frames_in(LASTING) { belt } else { Vec3::zeros() }
}
