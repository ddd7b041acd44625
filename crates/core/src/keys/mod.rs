//! Leaves out the keys that the skin does not need.
//!
//! Joints are fitted from the root outwards. Each sees the [`drift`] that its parents' keys have caused, aims to undo
//! it, and may stray from that aim as far as keeps all the skin that it carries within the tolerance. That makes the
//! fit of one channel a plain problem, a curve through a ball in each frame, which [`linear`] and [`cubic`] solve in
//! linear time. The first and last frames are always exact, so a loop stays closed.

mod cubic;
mod curves;
mod drift;
mod linear;
mod reach;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::ops::Range;

pub use curves::{of_curves, undo_scales};
pub use reach::skin_radii;

use self::drift::{Aims, Drift};
use self::value::Value;
use crate::data::animation::{Channel, Values};
use crate::data::clip::{Keyed, LocalClip, Track};
use crate::data::skeleton::Skeleton;
use crate::math::rotation::distance;

/// About what a channel's own list of times adds to a file's JSON, in bytes.
const TIMES_OVERHEAD: usize = 110;

/// What the keys must keep of a clip. Lengths are in the skeleton's units.
pub struct Tolerances<'a> {
    /// How far the skin may move. Zero keeps every frame.
    pub tolerance: f32,
    pub is_cubic: bool,
    /// For each joint, how far its own skin lies from it.
    pub radii: &'a [f32],
    pub strict: &'a [Strict],
}

/// A joint that is this near to its rest is there, in radians or as a share of its distance from its parent.
const AT_REST: f32 = 1e-4;

/// Frames in which a joint, and all that it carries, has only a share of the tolerance. A share of zero keeps them.
#[derive(Debug, Clone)]
pub struct Strict {
    pub joint: usize,
    pub frames: Range<usize>,
    pub share: f32,
}

/// The channels of a clip, in the space of the skeleton's joints: one for all that is off its rest or is `keyed`.
pub fn reduce(clip: &LocalClip, skeleton: &Skeleton, keyed: &[Keyed], wanted: &Tolerances) -> Vec<Channel> {
    let parents = skeleton.parents();
    let reaches = reach::reaches(clip, skeleton, wanted.radii);
    let mut carries_motion = vec![false; skeleton.len()];
    for (joint, parent) in parents.iter().enumerate().rev() {
        if let Some(parent) = *parent {
            carries_motion[parent] |= carries_motion[joint] || moves(&clip.tracks[joint]);
        }
    }

    let mut channels = Vec::new();
    let fitter = Fitter { rate: clip.rate, is_cubic: wanted.is_cubic };
    // Only the drifts of joints with children still to come are held. An empty one is no drift.
    let mut drifts = vec![Drift::default(); skeleton.len()];
    let mut last_child = vec![0; skeleton.len()];
    parents.iter().enumerate().for_each(|(joint, parent)| parent.iter().for_each(|&parent| last_child[parent] = joint));
    for (joint, track) in clip.tracks.iter().enumerate() {
        let is_needed = moves(track) || carries_motion[joint];
        let mut drift = match parents[joint] {
            Some(parent) if last_child[parent] == joint => std::mem::take(&mut drifts[parent]),
            Some(parent) if is_needed => drifts[parent].clone(),
            _ => Drift::default(),
        };
        let mut tolerances = Vec::new();
        if moves(track) {
            drift.cover(clip.frames);
            tolerances = wanted.tolerances(skeleton, joint, clip.frames);
        }
        let (reach, rest) = (reaches[joint], skeleton.rest()[joint]);

        if let [place] = track.translations[..] {
            channels.extend(
                (keyed[joint].translation || (place - rest.translation).norm() > AT_REST * rest.translation.norm())
                    .then(|| constant(joint, place)),
            );
            drift.move_to(place);
        } else {
            let Aims { values, rooms } = drift.aim_places(&track.translations, &tolerances, reach);
            let (channel, played) = fitter.fit(joint, &values, &rooms);
            drift.miss_places(&values, &played);
            channels.push(channel);
        }

        if let [turn] = track.rotations[..] {
            channels.extend(
                (keyed[joint].rotation || distance(turn, rest.rotation) > AT_REST).then(|| constant(joint, turn)),
            );
            drift.turn_to(turn);
        } else {
            let Aims { values, rooms } = drift.aim_turns(&track.rotations, &tolerances, reach);
            let (channel, played) = fitter.fit(joint, &values, &rooms);
            if carries_motion[joint] {
                drift.miss_turns(&track.rotations, &values, &played);
            }
            channels.push(channel);
        }
        if carries_motion[joint] {
            drifts[joint] = drift;
        }
    }
    channels
}

/// A channel with a key on every frame, or a single key if nothing changes.
pub fn every_frame<T: Value>(joint: usize, values: &[T], rate: f64, is_cubic: bool) -> Channel {
    Fitter { rate, is_cubic }.fit(joint, values, &vec![0.0; values.len()]).0
}

fn moves(track: &Track) -> bool {
    track.translations.len() > 1 || track.rotations.len() > 1
}

fn constant<T: Value>(joint: usize, value: T) -> Channel {
    Channel { joint, times: vec![0.0], values: T::values(vec![value]) }
}

impl Tolerances<'_> {
    /// The tolerance of a joint in each frame. It is strict for what moves a strict joint, and what that one moves.
    fn tolerances(&self, skeleton: &Skeleton, joint: usize, frames: usize) -> Vec<f32> {
        let mut is_related = vec![false; skeleton.len()];
        is_related[joint] = true;
        for (other, parent) in skeleton.parents().iter().enumerate().skip(joint + 1) {
            is_related[other] = parent.is_some_and(|parent| is_related[parent]);
        }
        skeleton.lineage(joint).for_each(|above| is_related[above] = true);
        let mut tolerances = vec![self.tolerance; frames];
        for strict in self.strict.iter().filter(|strict| is_related[strict.joint]) {
            let most = self.tolerance * strict.share;
            tolerances[strict.frames.clone()].iter_mut().for_each(|tolerance| *tolerance = tolerance.min(most));
        }
        tolerances
    }
}

/// Makes a channel of values that are a frame apart.
struct Fitter {
    rate: f64,
    is_cubic: bool,
}

impl Fitter {
    /// A channel whose error at each aim is within that frame's room, and the value that it plays in each frame.
    fn fit<'a, T: Value>(&self, joint: usize, aims: &'a [T], rooms: &[f32]) -> (Channel, Cow<'a, [T]>) {
        if aims.iter().zip(rooms).all(|(&aim, room)| aim.distance(aims[0]) <= room.max(0.0)) {
            return (constant(joint, aims[0]), vec![aims[0]; aims.len()].into());
        }
        let mut played = Cow::Borrowed(aims);
        let (frames, values) = if self.is_cubic {
            let (frames, entries) = cubic::fit(aims, rooms, self.rate as f32, played.to_mut());
            (frames, Values::Cubic(Box::new(T::values(entries))))
        } else {
            let mut frames = linear::keys(aims, rooms);
            // Channels with every frame share their times, so leaving out only a few keys would make a larger file.
            if frames.len() * size_of::<(f32, T)>() + TIMES_OVERHEAD >= size_of_val(aims) {
                frames = (0..aims.len()).collect();
            } else {
                played = linear::play(&frames, aims).into();
            }
            let values = T::values(frames.iter().map(|&frame| aims[frame]).collect());
            (frames, values)
        };
        let times = frames.iter().map(|&frame| (frame as f64 / self.rate) as f32).collect();
        (Channel { joint, times, values }, played)
    }
}
