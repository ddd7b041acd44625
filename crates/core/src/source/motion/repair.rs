//! Finds what is plainly a fault of the capture or of its export, and no part of the performance.

use super::Calibration;
use crate::data::clip::{LocalClip, RawTake};
use crate::error::{Warning, WarningKind};
use crate::math::rotation;

/// A glitch leaves and returns by more than this, in radians or leg lengths, plus what a joint can cover in a frame.
const GLITCH_SIZE: f32 = 0.15;
const FASTEST_REVERSAL_PER_S: f32 = 5.0;
/// The frames around a glitch differ by less than this share of its size.
const GLITCH_CALM: f32 = 0.45;

/// The clip with its single-frame spikes bridged, and a warning that names the first; `None` if there were none.
pub(super) fn without_glitches(raw: &RawTake, calibration: &Calibration) -> Option<(LocalClip, Warning)> {
    let clip = &raw.clip;
    let size = GLITCH_SIZE + FASTEST_REVERSAL_PER_S / clip.rate as f32;
    let mut repaired = None;
    // For each frame, the first joint that has a spike in it.
    let mut glitches = vec![None; clip.frames];
    for (joint, track) in clip.tracks.iter().enumerate() {
        for frame in spikes(&track.rotations, calibration.lead_frames, size, |a, b| {
            4.0 * (a.coords - b.coords * a.dot(b).signum()).norm_squared()
        }) {
            let rotations = &mut repaired.get_or_insert_with(|| clip.clone()).tracks[joint].rotations;
            rotations[frame] = rotation::blend(rotations[frame - 1], rotations[frame + 1], 0.5);
            glitches[frame].get_or_insert(joint);
        }
        for frame in
            spikes(&track.translations, calibration.lead_frames, 0.5 * size * calibration.leg_length, |a, b| {
                (a - b).norm_squared()
            })
        {
            let translations = &mut repaired.get_or_insert_with(|| clip.clone()).tracks[joint].translations;
            translations[frame] = (translations[frame - 1] + translations[frame + 1]) / 2.0;
            glitches[frame].get_or_insert(joint);
        }
    }
    let repaired = repaired?;
    let (frame, joint) = glitches.iter().enumerate().find_map(|(frame, joint)| Some((frame, (*joint)?)))?;
    let time = (frame - calibration.lead_frames) as f64 / clip.rate;
    let count = glitches.iter().flatten().count();
    let message = format!("smoothed over {count} glitch frames, the first at {time:.2} s");
    let bone = calibration.rig.bones.iter().position(|bone| bone.joint == joint);
    let name = bone.map_or(&raw.skeleton.names()[joint], |bone| &calibration.rig.names[bone]);
    Some((repaired, Warning::new(WarningKind::Capture, message).with_bone(name).with_time(time as f32)))
}

fn spikes<T>(values: &[T], first: usize, size: f32, squared_distance: impl Fn(&T, &T) -> f32) -> Vec<usize> {
    let gap = |a: usize, b: usize| squared_distance(&values[a], &values[b]).sqrt();
    let is_spike = |&frame: &usize| {
        squared_distance(&values[frame - 1], &values[frame]) > size * size && {
            let jump = gap(frame - 1, frame).min(gap(frame, frame + 1));
            let around = [(frame - 2, frame - 1), (frame - 1, frame + 1), (frame + 1, frame + 2)];
            jump > size && around.iter().all(|&(a, b)| gap(a, b) < GLITCH_CALM * jump)
        }
    };
    (first + 2..values.len().saturating_sub(2)).filter(is_spike).collect()
}
