//! From columns of channels to a track for each joint.

use retarget_core::data::clip::Track;
use retarget_core::math::lanes::{LANES, Packed, Rotations, append, vectorised};
use retarget_core::math::{Quat, Vec3};

use super::euler;
use super::hierarchy::{Channel, Joint, Property};
use super::rows::{BLOCK_ROWS, Block};

/// Positions shorter than this share of the bone cannot be the bone itself, so they are displacements from it.
const DISPLACEMENT_SHARE: f32 = 0.2;

/// Tracks that grow a block at a time. A joint's translations or rotations stay a single value until they first change.
pub(super) struct Tracks<'a> {
    joints: &'a [Joint],
    tracks: Vec<Track>,
    first_row: Vec<f32>,
    frames: usize,
    expected_frames: usize,
}

impl<'a> Tracks<'a> {
    pub fn new(joints: &'a [Joint], expected_frames: usize) -> Self {
        let tracks = vec![Track { translations: Vec::new(), rotations: Vec::new() }; joints.len()];
        Self { joints, tracks, first_row: Vec::new(), frames: 0, expected_frames }
    }

    pub fn frames(&self) -> usize {
        self.frames
    }

    pub fn extend(&mut self, block: &Block) {
        if self.frames == 0 {
            self.first_row = block.columns.iter().map(|column| column[0]).collect();
        }
        let changes = |channel: &Channel| {
            let first = self.first_row[channel.column];
            block.columns[channel.column][..block.rows].iter().fold(false, |changes, &value| changes | (value != first))
        };
        let (frames, expected) = (self.frames, self.expected_frames);
        for (joint, track) in self.joints.iter().zip(&mut self.tracks) {
            let moves = channels(joint, Property::Position).any(changes);
            let rows = make_room(&mut track.translations, moves, block.rows, frames, expected);
            push_translations(&mut track.translations, joint, block, rows);

            let turns = channels(joint, Property::Rotation).any(changes);
            let rows = make_room(&mut track.rotations, turns, block.rows, frames, expected);
            push_rotations(&mut track.rotations, joint, block, rows);
        }
        self.frames += block.rows;
    }

    pub fn finish(mut self) -> Vec<Track> {
        for (joint, track) in self.joints.iter().zip(&mut self.tracks) {
            if joint.parent.is_some() {
                add_offset_to_displacements(&mut track.translations, joint);
            }
            track.translations.shrink_to_fit();
            track.rotations.shrink_to_fit();
        }
        self.tracks
    }
}

fn channels(joint: &Joint, property: Property) -> impl Iterator<Item = &Channel> {
    joint.channels.iter().filter(move |channel| channel.property == property)
}

/// Prepares a joint's translations or rotations for a new block, and returns how many of its `rows` to append. A
/// constant list keeps a single value. When it first `changes`, that value is repeated for the `frames` so far.
fn make_room<T: Copy>(values: &mut Vec<T>, changes: bool, rows: usize, frames: usize, expected: usize) -> usize {
    if values.len() <= 1 {
        if !changes {
            return 1 - values.len();
        }
        values.reserve_exact(expected);
        if let Some(&constant) = values.first() {
            values.resize(frames, constant);
        }
    }
    rows
}

fn push_translations(translations: &mut Vec<Vec3>, joint: &Joint, block: &Block, rows: usize) {
    let start = translations.len();
    translations.resize(start + rows, joint.offset);
    for channel in channels(joint, Property::Position) {
        for (translation, &value) in translations[start..].iter_mut().zip(&block.columns[channel.column]) {
            translation[channel.axis] = value;
        }
    }
}

fn push_rotations(rotations: &mut Vec<Quat>, joint: &Joint, block: &Block, rows: usize) {
    if rows == 0 {
        return;
    }
    let frames = rotations.len() + rows;
    vectorised!(simd => {
        let mut all = [Rotations::identity(simd); BLOCK_ROWS / LANES];
        for channel in channels(joint, Property::Rotation) {
            for (turned, degrees) in all.iter_mut().zip(block.columns[channel.column].as_chunks().0) {
                euler::turn(turned, channel.axis, f32::pack(simd, degrees));
            }
        }
        for turned in &all[..rows.div_ceil(LANES)] {
            let previous = rotations.last().copied().unwrap_or_else(Quat::identity);
            append(rotations, turned.following(previous), frames);
        }
    });
}

/// Adds a joint's `OFFSET` to its translations if they look like displacements from it. Most exporters write the whole
/// position, but some do not.
fn add_offset_to_displacements(translations: &mut [Vec3], joint: &Joint) {
    let mut driven = Vec3::zeros();
    channels(joint, Property::Position).for_each(|channel| driven[channel.axis] = 1.0);
    let reach = DISPLACEMENT_SHARE * joint.offset.norm();
    let lengths = || translations.iter().map(|position| position.component_mul(&driven).norm());
    if lengths().filter(|&length| length < reach).count() > lengths().filter(|&length| length >= reach).count() {
        let offset = joint.offset.component_mul(&driven);
        translations.iter_mut().for_each(|position| *position += offset);
    }
}
