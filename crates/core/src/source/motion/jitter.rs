//! Smooths a noisy take, such as one estimated from video, only in the joints and moments that jitter.
//!
//! Jitter is told from fast motion by its spectrum: its fourth differences are far larger than its second.

use nalgebra::Vector4;

use super::Calibration;
use crate::data::clip::{LocalClip, Track};
use crate::math::rotation::{blend, normalized};
use crate::math::signal::{mean, smoothed, smoothstep};
use crate::math::{Quat, Vec3};

/// A take is judged at this many frames a second, whatever the rate of its result.
const RATE: f64 = 30.0;
/// Differences are averaged this far each way, in seconds.
const WINDOW: f64 = 0.15;
/// A joint that jitters is averaged this far each way, in seconds.
const SMOOTHING: f64 = 0.09;
/// Jitter is ignored below the first size and removed from the second, in radians.
const SIZE: (f32, f32) = (0.004, 0.012);
/// Jitter is ignored below the first ratio of the fourth difference to the second, and removed from the second ratio.
/// That is 3.4 for white noise, and under 2 for a performer.
const ROUGHNESS: (f32, f32) = (2.2, 2.8);
/// A take is noisy if its long bones jitter for this share of the time. Less is the odd impact, and is left alone.
const NOISY: f32 = 0.04;

/// Smooths a resampled clip where its take jitters, and returns whether the take is noisy.
pub(super) fn calm(clip: &mut LocalClip, take: &LocalClip, calibration: &Calibration) -> bool {
    let rig = &calibration.rig;
    // At a higher rate a tremor would pass for noise, and at a lower one so would a stride.
    let jitter = |joint: usize| {
        let window = (WINDOW * RATE) as usize;
        if clip.rate == RATE {
            return jitter(&clip.tracks[joint].rotations, window);
        }
        let alone = Track { translations: vec![Vec3::zeros()], rotations: take.tracks[joint].rotations.clone() };
        let judged = LocalClip { tracks: vec![alone], ..*take }.resampled(calibration.lead_frames, RATE);
        jitter(&judged.tracks[0].rotations, window)
    };
    let long_bones = rig.bone_map.limbs.iter().flat_map(|limb| [Some(limb.upper), limb.lower]).flatten();
    if mean(long_bones.map(|bone| mean(jitter(rig.bones[bone].joint)))) < NOISY {
        return false;
    }
    let amounts: Vec<Vec<f32>> = (0..clip.tracks.len()).map(jitter).collect();
    let radius = (SMOOTHING * clip.rate).round() as usize;
    let step = RATE / clip.rate;
    for (Track { rotations, .. }, amounts) in clip.tracks.iter_mut().zip(amounts) {
        let calm = smoothed(&rotations.iter().map(|rotation| rotation.coords).collect::<Vec<_>>(), radius);
        for (frame, (rotation, calm)) in rotations.iter_mut().zip(calm).enumerate() {
            let moment = frame as f64 * step;
            let [before, after] = [0, 1].map(|next| amounts[(moment as usize + next).min(amounts.len() - 1)]);
            *rotation = blend(*rotation, normalized(calm), before + (after - before) * moment.fract() as f32);
        }
    }
    true
}

/// How surely a track jitters in each frame, from 0 to 1.
fn jitter(rotations: &[Quat], window: usize) -> Vec<f32> {
    let bend = |values: &[Vector4<f32>]| -> Vec<Vector4<f32>> {
        let at = |frame: usize| Some(values[frame.checked_sub(1)?] + values.get(frame + 1)? - values[frame] * 2.0);
        (0..values.len()).map(|frame| at(frame).unwrap_or_default()).collect()
    };
    let second = bend(&rotations.iter().map(|rotation| rotation.coords * 2.0).collect::<Vec<_>>());
    let sizes: Vec<_> = second
        .iter()
        .zip(bend(&second))
        .map(|(second, fourth)| nalgebra::Vector2::new(second.norm(), fourth.norm()))
        .collect();
    let amount = |sizes: nalgebra::Vector2<f32>| {
        smoothstep(SIZE.0, SIZE.1, sizes.y / 16.0) * smoothstep(ROUGHNESS.0, ROUGHNESS.1, sizes.y / sizes.x.max(1e-9))
    };
    smoothed(&sizes, window).into_iter().map(amount).collect()
}
