//! Checks the contacts of finished animation against the performer's own skin.
//!
//! Contacts are found on a standard body, with the slack that a capture needs. Held as they are, they would mend what
//! an animator meant: a foot that hangs just above the floor or skates along it, or an arm that sinks into a belly.
//! So the solve is asked only for what the performer itself nearly does, and mends what another body would break.

use std::ops::Range;

use super::Performer;
use crate::data::cycle::Cycle;
use crate::data::poses::WorldClip;
use crate::math::patch::Patch;
use crate::math::signal::{median, runs};
use crate::math::{UP, Vec3, best_by, horizontal};
use crate::retarget::constrain::misses;
use crate::source::contact::{Contact, Contacts};
use crate::source::motion::SourceMotion;

/// An animator who misses a place by less than this meant to be there, in metres on the stage.
const SLACK: f32 = 0.025;
/// A part has not yet landed, or has left, while it is farther than this from its height, in metres. Holding it then
/// would throw the whole flight off its arc.
const LANDED: f32 = 0.01;
/// No landing takes longer than this, in seconds.
const LANDING: f32 = 0.1;
/// A part that slips faster than this is not planted, in m/s.
const SKATING: f32 = 0.5;
/// A part that has crept too far from its footprint slides to a new one for this long, in seconds.
const CATCHING_UP: f32 = 0.2;

impl Performer {
    /// Leaves of the contacts what the performer keeps, and allows the overlaps and the sinking that it has.
    pub fn review(&self, source: &SourceMotion, contacts: &mut Contacts) {
        let body = &self.body;
        let scale = body.stride_scale();
        let mut poses = source.poses.clone();
        poses.iter_mut().flatten().for_each(|bone| bone.translation *= scale);
        let patches = &body.surface.patches;

        contacts.supports = if source.is_loop {
            let cycle = Cycle::of(&poses);
            let supports = self.supports(&contacts.unrolled(&cycle), &cycle.unroll(&poses));
            Contacts { supports, ..Contacts::default() }.cut(&cycle.middle()).supports
        } else {
            self.supports(contacts, &poses)
        };
        contacts.touches.retain(|touch| misses::of_touch(body, &poses, touch) < SLACK);
        contacts.overlaps = Some(misses::overlaps(body, &poses));
        let on_floor = body.surface.of_part.values().chain(body.surface.of_bone.values());
        let heights = on_floor.flat_map(|&patch| poses.iter().map(move |pose| patches[patch].lowest(pose, UP)));
        contacts.floor = heights.fold(0.0, f32::min) / scale;
    }

    /// The supports as the performer keeps them in these poses, which are on its stage.
    fn supports(&self, contacts: &Contacts, poses: &WorldClip) -> Vec<Contact> {
        let body = &self.body;
        let scale = body.stride_scale();
        let mut supports = Vec::new();
        for contact in &contacts.supports {
            let Some(patch) = body.surface.of_part.get(&contact.part).map(|&patch| &body.surface.patches[patch]) else {
                continue;
            };
            let is_free = |frame: usize| {
                let is_held =
                    contacts.supports.iter().any(|other| other.part == contact.part && other.frames.contains(&frame));
                frame < poses.frames() && !is_held
            };
            let (level, spans) = level_spans(patch, poses, contact.frames.clone(), &is_free);
            let is_foot = body.rig.bone_map.is_foot(contact.part);
            // The standard body's knee may be on the floor where the performer's is not.
            if !is_foot && contact.height == 0.0 && level > 2.0 * SLACK {
                continue;
            }
            // A pose alone cannot show that a foot just above the floor is meant to be on it.
            let slack = if poses.frames() > 1 { SLACK } else { LANDED };
            let height = if is_foot && level.abs() < slack { 0.0 } else { level / scale };
            for span in spans {
                let mut is_stuck = vec![false; span.len()];
                if contact.stuck {
                    let slips = span.clone().skip(1).map(|frame| slip(patch, poses, frame, contacts.belt * scale));
                    plants(&slips.collect::<Vec<_>>(), poses).into_iter().for_each(|plant| is_stuck[plant].fill(true));
                }
                let mut start = span.start;
                for alike in is_stuck.chunk_by(bool::eq) {
                    let frames = start..start + alike.len();
                    start = frames.end;
                    supports.push(Contact { frames, height, stuck: alike[0], ..*contact });
                }
            }
        }
        supports
    }
}

/// The usual height of a patch in some frames, and the spans in which it keeps to that. `is_free` tells the frames
/// beside them in which it is in the air.
fn level_spans(
    patch: &Patch,
    poses: &WorldClip,
    frames: Range<usize>,
    is_free: &dyn Fn(usize) -> bool,
) -> (f32, Vec<Range<usize>>) {
    let height = |frame: usize| patch.lowest(poses.frame(frame), UP);
    let level = median(frames.clone().map(height)).unwrap_or(0.0);
    let is_near = |frame: usize, distance: f32| (height(frame) - level).abs() < distance;
    let landed = |run: Range<usize>| {
        let span = frames.start + run.start..frames.start + run.end;
        let is_edge = |beside: usize| frames.contains(&beside) || is_free(beside);
        let [lands, leaves] = [span.start.checked_sub(1).is_some_and(is_edge), is_edge(span.end)];
        let (is_off, most) = (|frame: &usize| !is_near(*frame, LANDED), poses.frames_in(LANDING));
        let start = span.start + span.clone().take(if lands { most } else { 0 }).take_while(is_off).count();
        let end = span.end - (start..span.end).rev().take(if leaves { most } else { 0 }).take_while(is_off).count();
        (start < end).then_some(start..end)
    };
    (level, runs(frames.clone().map(|frame| is_near(frame, 2.0 * SLACK))).into_iter().filter_map(landed).collect())
}

/// The frames in which a part stays within the slack of one footprint, given its slip from each frame to the next.
fn plants(slips: &[Vec3], poses: &WorldClip) -> Vec<Range<usize>> {
    let mut plants = Vec::from_iter(slips.is_empty().then_some(0..1));
    let is_slow = |slip: &Vec3| slip.norm() * poses.rate < SKATING;
    let mut next = 0;
    while let Some(first) = (next..slips.len()).find(|&frame| is_slow(&slips[frame])) {
        let [mut place, mut low, mut high] = [Vec3::zeros(); 3];
        let stays = |slip: &&Vec3| {
            place += *slip;
            (low, high) = (low.inf(&place), high.sup(&place));
            (high - low).norm() < 2.0 * SLACK
        };
        let within = slips[first..].iter().take_while(stays).count();
        let steps = slips[first..first + within].iter().rposition(is_slow).map_or(0, |last| last + 1);
        plants.push(first..first + steps + 1);
        next = first + steps + 1 + poses.frames_in(CATCHING_UP);
    }
    plants
}

/// How far the lowest point of a patch has slipped over the floor since the frame before.
fn slip(patch: &Patch, poses: &WorldClip, frame: usize, belt: Vec3) -> Vec3 {
    let [before, after] = [frame - 1, frame].map(|frame| patch.places(poses.frame(frame)));
    let lowest = best_by(0..patch.points, |&point| -before[point].y - after[point].y).unwrap_or(0);
    horizontal(after[lowest] - before[lowest]) - belt / poses.rate
}
