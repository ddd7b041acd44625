//! Steps a scene as often as a VRM player does, whatever the clip's frame rate.
//!
//! A player takes a share of each bone's speed in every frame, so the length of its step changes the swing.

use retarget_core::data::poses::sampled;
use retarget_core::error::Result;
use retarget_core::math::Vec3;

use super::parameters::VRM_RATE;
use super::{SpringScene, Swings, simulate_at};

/// The scene is put on frames that last a whole number of a player's, and its swings are put back on its own.
pub(crate) fn simulate(mut scene: SpringScene, ground: &mut dyn FnMut(Vec3) -> f32) -> Result<Swings> {
    let frames = scene.mounts.frames();
    let own_rate = scene.mounts.rate;
    let steps = (VRM_RATE / own_rate).floor().max(1.0);
    let new_frames = ((frames - 1) as f32 * VRM_RATE / steps / own_rate).round() as usize + 1;

    let new_moments = moments(frames, new_frames);
    scene.mounts = sampled(&scene.mounts, &new_moments);
    scene.mounts.rate = VRM_RATE / steps;
    for bone in scene.chains.iter_mut().flat_map(|chain| &mut chain.bones).filter(|bone| bone.guides.len() > 1) {
        bone.guides = at(&bone.guides, &new_moments);
    }
    let mut swings = simulate_at(&scene, VRM_RATE, ground)?;
    let own_moments = moments(new_frames, frames);
    swings.iter_mut().flatten().for_each(|track| *track = at(track, &own_moments));
    Ok(swings)
}

/// So many moments, spread evenly from the first of some frames to the last.
fn moments(frames: usize, count: usize) -> Vec<f32> {
    (0..count).map(|index| ((index * (frames - 1)) as f64 / (count - 1).max(1) as f64) as f32).collect()
}

fn at(vectors: &[Vec3], moments: &[f32]) -> Vec<Vec3> {
    let between = |moment: &f32| vectors[*moment as usize].lerp(&vectors[moment.ceil() as usize], moment.fract());
    moments.iter().map(between).collect()
}
