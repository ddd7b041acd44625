//! Finds a reference pose that was pasted before a take.

use crate::anatomy::BoneMap;
use crate::data::clip::{LocalClip, RawTake, Track};
use crate::math::Vec3;
use crate::math::rotation::distance;
use crate::math::signal::{mean, median};

/// A pasted pose is one frame, but an exporter's filter smears it over a few more.
pub(super) const MOST_LEAD_FRAMES: usize = 4;
/// A pasted pose is this many leg lengths from the next, and this many times farther than the take usually moves.
const PASTED_GAP: f32 = 0.05;
const PASTED_RATIO: f32 = 4.0;
/// A joint that is pasted turns by at least this on to the next frame, in radians.
const PASTED_TURN: f32 = 0.02;
/// A joint that turns by less than this in a frame is only rounded, in radians.
const UNTURNED: f32 = 1e-4;

/// Whether most of the joints that move leap after the first frame, as they do after a pasted pose. A glitch is in few.
pub(super) fn starts_with_a_cut(clip: &LocalClip) -> bool {
    let vote = |track: &Track| {
        let steps = || track.rotations.windows(2).take(3 * MOST_LEAD_FRAMES).map(|pair| distance(pair[0], pair[1]));
        let usual = median(steps().skip(1))?;
        let leaps = steps().next()? > PASTED_TURN.max(PASTED_RATIO * usual);
        (leaps || usual > UNTURNED).then_some(f32::from(leaps))
    };
    mean(clip.tracks.iter().filter_map(vote)) > 0.5
}

/// How many frames at the start are a pasted reference pose.
pub(super) fn lead_frames(raw: &RawTake, bone_map: &BoneMap, leg_length: f32) -> usize {
    let points = |frame| {
        let pose = raw.clip.world(&raw.skeleton, frame);
        bone_map.limbs.iter().flat_map(|limb| limb.points_in(&pose)).collect::<Vec<Vec3>>()
    };
    let poses: Vec<_> = (0..raw.clip.frames.min(3 * MOST_LEAD_FRAMES)).map(points).collect();
    let steps: Vec<f32> = poses
        .windows(2)
        .map(|pair| mean(pair[0].iter().zip(&pair[1]).map(|(a, b)| (a - b).norm() / leg_length)))
        .collect();
    let Some(usual) = median(steps.iter().skip(1).copied()) else { return 0 };
    if steps[0] < PASTED_GAP.max(PASTED_RATIO * usual) {
        return 0;
    }
    let is_jump = |step: &f32| *step > (0.1 * PASTED_GAP).max(PASTED_RATIO / 2.0 * usual);
    steps[..MOST_LEAD_FRAMES.min(steps.len() - 1)].iter().rposition(is_jump).map_or(1, |last| last + 1)
}
