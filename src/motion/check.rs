//! The check that every motion gets, and what its options excuse.

use retarget_author::edit::Op;
use retarget_core::error::Warning;
use retarget_core::math::rotation::distance;
use retarget_core::math::signal::spread;
use retarget_core::quality::{Check, MeasuredRig};

use super::Motion;
use crate::{Character, Options, Take};

/// A take counts as moving if a joint turns by more than this angle, in radians, in any of this many sampled frames.
const MOVING: (f32, usize) = (0.2, 16);

/// What is wrong with a motion that was just made from a take.
pub(super) fn warnings(character: &Character, motion: &Motion, take: &Take, options: &Options) -> Vec<Warning> {
    let is_posed = !options.edits.iter().all(|edit| keeps_poses(&edit.op));
    // Springs, and keys on joints without a role, pull at the skin on purpose.
    if is_posed && !motion.extras.is_empty() {
        return Vec::new();
    }
    let check = Check {
        model: &character.model,
        rig: character.measured_rig.get_or_init(|| MeasuredRig::new(&character.model, &character.body)),
        animation: &character.baker().played(&motion.baked),
        source: &motion.source,
        contacts: options.contacts.then_some(&motion.contacts),
        is_posed,
        should_move: options.edits.is_empty() && moves(take),
    };
    check.warnings()
}

/// Whether an op leaves the body in the poses of its takes.
fn keeps_poses(op: &Op) -> bool {
    matches!(
        op,
        Op::Trim(_)
            | Op::Speed(_)
            | Op::TimeWarp(_)
            | Op::Loop(_)
            | Op::Smooth(_)
            | Op::Still(_)
            | Op::Mirror(_)
            | Op::Append(_)
            | Op::Event(_)
    )
}

/// Whether any joint of a take turns, with or without a role.
fn moves(take: &Take) -> bool {
    let clip = &take.raw.clip;
    let first = take.calibration.lead_frames;
    let frames = spread(clip.frames - first, MOVING.1).map(|frame| first + frame);
    (clip.tracks.iter())
        .any(|track| frames.clone().any(|frame| distance(track.rotation(frame), track.rotation(first)) > MOVING.0))
}
