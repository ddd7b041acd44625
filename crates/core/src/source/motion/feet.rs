//! Finds how a take's feet lie when they are flat. No rest pose can be trusted for that, but the floor can.

use crate::anatomy::{Limb, LimbKind, Rig, standard};
use crate::data::poses::{WorldClip, velocities};
use crate::math::rotation::{self, arc};
use crate::math::signal::{mean, median, percentile, widened};
use crate::math::{Quat, UP, Vec3, unit};

/// The shin of someone who stands on a flat foot is steeper than this sine.
const STANDING_SHIN: f32 = 0.85;
/// A planted foot moves less than this in m/s, plus this share of the hips' speed.
const PLANTED_SPEED: (f32, f32) = (0.1, 0.1);
/// A foot on a treadmill rises, and its ball moves against its ankle, more slowly than this, in m/s.
const LEVEL_SPEED: f32 = 0.2;
/// Ankles within this of their lowest level have the heel down, in metres.
const HEEL_DOWN: f32 = 0.02;
/// A foot that points down this far by its first estimate was never flat, in radians: the take is all on tiptoe.
/// Nobody spends a take on their heels, so any other tilt is an error of the estimate.
const TIPTOE: f32 = 0.6;

/// Turns the frames of feet and toes to be level when they stand flat, and returns the ankle's height then.
pub(super) fn calibrate(rig: &mut Rig, poses: &mut WorldClip) -> f32 {
    // A creature's soles are found with its standing pose.
    if rig.bone_map.is_creature() {
        return 0.0;
    }
    let mut drops = Vec::new();
    for leg in rig.bone_map.limbs_of(LimbKind::Leg).cloned().collect::<Vec<_>>() {
        let Some(foot) = leg.end else { continue };
        let flat = flat_frames(&leg, foot, poses);
        let ups: Vec<Vec3> = flat.iter().map(|&frame| poses.frame(frame)[foot].rotation.inverse() * UP).collect();
        let up = unit(Vec3::from_fn(|axis, _| median(ups.iter().map(|up| up[axis])).unwrap_or(0.0)));
        if !flat.is_empty() && (-up.z).atan2(up.y) < TIPTOE {
            rig.reframe(foot, arc(UP, up), poses);
            if let Some(toes) = leg.toes {
                let level =
                    |&frame: &usize| poses.frame(frame)[toes].rotation.inverse() * poses.frame(frame)[foot].rotation;
                let level: Quat = rotation::mean(flat.iter().map(level));
                rig.reframe(toes, level, poses);
            }
        }
        drops.extend(leg.toes.map(|toes| -rig.bones[toes].offset.y));
    }
    mean(drops).max(standard::ANKLE_HEIGHT)
}

/// The frames in which a foot carries the body with its heel down.
fn flat_frames(leg: &Limb, foot: usize, poses: &WorldClip) -> Vec<usize> {
    let (ankle, socket) = (poses.path(foot, Vec3::zeros()), poses.path(leg.upper, Vec3::zeros()));
    let ball = poses.path(foot, Vec3::z() * standard::BALL_LENGTH);
    let [ankle_speed, ball_speed, pace] = [&ankle, &ball, &socket].map(|path| velocities(path, poses.rate));
    let stands = |&frame: &usize| {
        let [socket, knee, ankle] = leg.points_in(poses.frame(frame));
        unit(knee - ankle).y > STANDING_SHIN && socket.y > knee.y - 0.1
    };
    let standing: Vec<usize> = (0..poses.frames()).filter(stands).collect();
    let is_planted = |&frame: &usize| {
        ankle_speed[frame].norm().max(ball_speed[frame].norm()) < PLANTED_SPEED.0 + PLANTED_SPEED.1 * pace[frame].norm()
    };
    let mut planted: Vec<usize> = standing.iter().copied().filter(is_planted).collect();
    if planted.len() < 2 {
        // On a treadmill nothing is ever still, but a planted foot still does not turn or rise.
        let turning = |frame: usize| (ankle_speed[frame] - ball_speed[frame]).norm();
        let is_level = |&frame: &usize| turning(frame).max(ankle_speed[frame].y.abs()) < LEVEL_SPEED;
        planted = standing.into_iter().filter(is_level).collect();
        // A foot also stops turning for an instant as its heel strikes, so what lasts longer is the better witness.
        let is_lasting = |&frame: &usize| {
            widened(&(frame..frame + 1), 1, poses.frames()).all(|near| turning(near) < 2.0 * LEVEL_SPEED)
        };
        if planted.iter().any(is_lasting) {
            planted.retain(is_lasting);
        }
    }
    let lowest = percentile(planted.iter().map(|&frame| ankle[frame].y), 0.15).unwrap_or(0.0);
    planted.retain(|&frame| ankle[frame].y < lowest + HEEL_DOWN);
    planted
}
