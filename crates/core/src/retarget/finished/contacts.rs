//! Checks the contacts of finished animation against the performer's own skin.
//!
//! Contacts are found on a standard body, with the slack that a capture needs. Held as they are, they would mend what an
//! animator meant: a foot that hangs just above the floor or skates along it, or an arm that sinks into a round belly.
//! So the solve is asked only for what the performer itself nearly does, and mends what another body would break.

use std::ops::Range;

use super::Performer;
use crate::data::poses::WorldClip;
use crate::math::patch::{POINTS, Patch};
use crate::math::signal::{median, runs};
use crate::math::{FORWARD, LEFT, UP, Vec3, best_by};
use crate::retarget::constrain::misses;
use crate::source::contact::{Contact, Contacts};
use crate::source::motion::SourceMotion;

/// An animator who misses a place by less than this meant to be there, in metres on the stage.
const SLACK: f32 = 0.025;
/// A part has not yet landed, or has left, while it is farther than this from its height, in metres, or slips faster
/// than this, in m/s. Holding it then would throw the whole flight off its arc.
const LANDED: (f32, f32) = (0.01, 0.4);

impl Performer {
    /// Leaves of the contacts what the performer keeps, and allows the overlaps and the sinking that it has.
    pub fn review(&self, source: &SourceMotion, contacts: &mut Contacts) {
        let body = &self.body;
        let scale = body.stride_scale();
        let mut poses = source.poses.clone();
        poses.iter_mut().flatten().for_each(|bone| bone.translation *= scale);
        let patches = &body.surface.patches;

        for contact in std::mem::take(&mut contacts.supports) {
            let Some(&patch) = body.surface.of_part.get(&contact.part) else { continue };
            for kept in as_kept(&contact, &patches[patch], &poses, contacts.belt * scale) {
                let is_on_floor = body.rig.bone_map.is_foot(kept.part) && kept.height.abs() < SLACK;
                contacts.supports.push(Contact { height: if is_on_floor { 0.0 } else { kept.height / scale }, ..kept });
            }
        }
        contacts.touches.retain(|touch| misses::of_touch(body, &poses, touch) < SLACK);
        contacts.overlaps = Some(misses::overlaps(body, &poses));
        let on_floor = body.surface.of_part.values().chain(body.surface.of_bone.values());
        let heights = on_floor.flat_map(|&patch| poses.iter().map(move |pose| patches[patch].lowest(pose, 0, UP)));
        contacts.floor = heights.fold(0.0, f32::min) / scale;
    }
}

/// The stretches of a contact in which a patch keeps to one height, at that height, and stuck only if it stays.
fn as_kept(contact: &Contact, patch: &Patch, poses: &WorldClip, belt: Vec3) -> Vec<Contact> {
    let heights: Vec<f32> = contact.frames.clone().map(|frame| patch.lowest(poses.frame(frame), 0, UP)).collect();
    let level = median(heights.iter().copied()).unwrap_or(0.0);
    let slips: Vec<Vec3> = contact.frames.clone().skip(1).map(|frame| slip(patch, poses, frame, belt)).collect();
    let kept = |run: Range<usize>| {
        let has_landed = |index: usize, step: Option<usize>| {
            let slip = step.and_then(|step| slips.get(step)).filter(|_| contact.stuck);
            (heights[index] - level).abs() < LANDED.0 && slip.is_none_or(|slip| slip.norm() * poses.rate < LANDED.1)
        };
        let first = run.clone().find(|&index| has_landed(index, Some(index)))?;
        let last = (first..run.end).rfind(|&index| has_landed(index, index.checked_sub(1)))?;
        let mut place = Vec3::zeros();
        let stays = slips[first..last].iter().all(|slip| {
            place += slip;
            place.norm() < 2.0 * SLACK
        });
        Some(Contact {
            frames: contact.frames.start + first..contact.frames.start + last + 1,
            height: level,
            stuck: contact.stuck && stays,
            ..*contact
        })
    };
    runs(heights.iter().map(|height| (height - level).abs() < SLACK)).into_iter().filter_map(kept).collect()
}

/// How far the lowest point of a patch has slipped over the floor since the frame before.
fn slip(patch: &Patch, poses: &WorldClip, frame: usize, belt: Vec3) -> Vec3 {
    let along =
        |axis: Vec3| [frame - 1, frame].map(|frame| patch.heights(poses.frame(frame), 0, axis, Vec3::zeros()).0);
    let [before, after] = along(UP);
    let lowest = best_by(0..POINTS, |&point| -before[point] - after[point]).unwrap_or(0);
    let moved = |axis: Vec3| {
        let [before, after] = along(axis);
        axis * (after[lowest] - before[lowest])
    };
    moved(LEFT) + moved(FORWARD) - belt / poses.rate
}
