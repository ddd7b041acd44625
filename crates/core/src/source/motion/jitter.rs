//! Smooths a noisy take, such as one estimated from video, only in the joints and moments that jitter.
//!
//! Jitter is told from fast motion by its spectrum: its fourth differences are far larger than its second.

use std::borrow::Cow;

use nalgebra::Vector4;

use crate::anatomy::Rig;
use crate::data::clip::{LocalClip, Track};
use crate::math::Quat;
use crate::math::rotation::{blend, normalized};
use crate::math::signal::{mean, smoothed, smoothstep};

/// Differences are taken over this long, and averaged over this long, in seconds.
const STEP: f64 = 1.0 / 30.0;
const WINDOW: f64 = 0.15;
/// Jitter is ignored below the first size and removed from the second, in radians.
const SIZE: (f32, f32) = (0.004, 0.012);
/// Jitter is ignored below the first ratio of the fourth difference to the second, and removed from the second ratio.
/// That is 3.4 for white noise, and under 2 for a performer.
const ROUGHNESS: (f32, f32) = (2.2, 2.8);
/// A take is noisy if its long bones jitter for this share of the time. Less is the odd impact, and is left alone.
const NOISY: f32 = 0.04;

/// Smooths the clip where it jitters, and returns whether the take was noisy.
pub(super) fn calm(clip: &mut LocalClip, rig: &Rig) -> bool {
    let step = (STEP * clip.rate).round().max(1.0) as usize;
    // Unfiltered, a faster tremor would alias into the differences, and a take be noisy only at high rates.
    let coarse = if step == 1 { Cow::Borrowed(&*clip) } else { Cow::Owned(clip.resampled(0, clip.rate / step as f64)) };
    let jitter = |joint: usize| jitter(&coarse.tracks[joint].rotations, (WINDOW * coarse.rate) as usize);
    let long_bones = rig.bone_map.limbs.iter().flat_map(|limb| [Some(limb.upper), limb.lower]).flatten();
    if mean(long_bones.map(|bone| mean(jitter(rig.bones[bone].joint)))) < NOISY {
        return false;
    }
    let amounts: Vec<Vec<f32>> = (0..clip.tracks.len()).map(jitter).collect();
    for (Track { rotations, .. }, amounts) in clip.tracks.iter_mut().zip(amounts) {
        let calm = smoothed(&rotations.iter().map(|rotation| rotation.coords).collect::<Vec<_>>(), 3 * step);
        for (frame, (rotation, calm)) in rotations.iter_mut().zip(calm).enumerate() {
            let [before, after] = [0, 1].map(|next| amounts[(frame / step + next).min(amounts.len() - 1)]);
            let amount = before + (after - before) * (frame % step) as f32 / step as f32;
            *rotation = blend(*rotation, normalized(calm), amount);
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
