//! Finds where two hands keep their distance, as they do on a rifle or a box.

use super::touch::{FADE, HANDS_GAP, HANGING, palm};
use super::{Place, Region, Touch};
use crate::anatomy::Limb;
use crate::math::signal::{runs, smoothed};
use crate::math::{Rigid, UP, Vec3, angle_between};
use crate::source::motion::SourceMotion;

/// Hands hold one thing if their distance varies by less than this, in metres, for this long, in seconds.
const STEADY: (f32, f32) = (0.04, 0.6);
/// Nothing that is carried is wider than this, in metres.
const WIDEST: f32 = 0.8;
/// Palms that are lower than this are on the floor, in metres.
const LOWEST: f32 = 0.15;

/// The spans in which the hands of two arms hold one thing.
pub(super) fn find(SourceMotion { rig, poses, .. }: &SourceMotion, [limb, other]: [usize; 2]) -> Vec<Touch> {
    let arms = [limb, other].map(|arm| &rig.bone_map.limbs[arm]);
    let offsets: Vec<Vec3> = poses.iter().map(|pose| palm(arms[0], pose) - palm(arms[1], pose)).collect();
    let distances: Vec<f32> = offsets.iter().map(Vec3::norm).collect();
    let may_hold = |arm: &Limb, pose: &[Rigid]| {
        let [shoulder, elbow, wrist] = arm.points_in(pose);
        let raised = angle_between(elbow - shoulder, wrist - elbow).max(angle_between(wrist - shoulder, -UP));
        wrist.y > LOWEST && raised > HANGING.0
    };

    let length = poses.frames_in(STEADY.1).max(2);
    let mut weights = vec![0.0; poses.frames()];
    for (first, window) in distances.windows(length).enumerate() {
        let is_near = |distance: &f32| (distance - window[length / 2]).abs() < STEADY.0 / 2.0;
        let middle = poses.frame(first + length / 2);
        if (HANDS_GAP.1..WIDEST).contains(&window[0])
            && window.iter().all(is_near)
            && arms.iter().any(|arm| may_hold(arm, middle))
        {
            weights[first..first + length].fill(1.0);
        }
    }
    let weights = smoothed(&weights, poses.frames_in(FADE));
    let place =
        |frame: usize| Place { along: 0.0, outwards: offsets[frame], gap: distances[frame], weight: weights[frame] };
    let touch = |frames: std::ops::Range<usize>| Touch {
        limb,
        region: Region::Across(other),
        first_frame: frames.start,
        places: frames.map(place).collect(),
    };
    runs(weights.iter().map(|&weight| weight > 0.01)).into_iter().map(touch).collect()
}
