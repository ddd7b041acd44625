//! Recognises a take whose ends already match.

use super::Calibration;
use crate::data::clip::RawTake;
use crate::data::cycle;
use crate::math::rotation::{self, arc};
use crate::math::{Rigid, UP};

/// In a loop no bone ends farther than this from how it began, in leg lengths and in radians. A performer who returns
/// to a pose misses it by several times as much.
const SAME_PLACE: f32 = 0.012;
const SAME_TURN: f32 = 0.035;
/// Fewer frames than this are a pose, and no cycle.
const FEWEST_FRAMES: usize = 4;

/// Whether the last frame is the first again, wherever on the floor.
pub(super) fn do_match(raw: &RawTake, calibration: &Calibration) -> bool {
    let clip = &raw.clip;
    let turn = arc(calibration.up, UP);
    let [first, last] = [calibration.lead_frames, clip.frames - 1].map(|frame| {
        let joints = clip.world(&raw.skeleton, frame);
        let upright = |bone: Rigid| Rigid::new(turn * bone.translation / calibration.leg_length, turn * bone.rotation);
        calibration.rig.bones.iter().map(|bone| upright(bone.in_world(&joints))).collect::<Vec<_>>()
    });
    let step = cycle::step(first[0], last[0]);
    let is_back = |(first, last): (&Rigid, &Rigid)| {
        let moved = step * *first;
        (moved.translation - last.translation).norm() < SAME_PLACE
            && rotation::distance(moved.rotation, last.rotation) < SAME_TURN
    };
    clip.frames - calibration.lead_frames >= FEWEST_FRAMES && first.iter().zip(&last).all(is_back)
}
