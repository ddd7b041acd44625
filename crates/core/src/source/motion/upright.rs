//! Finds which axis of a take points up.

use crate::anatomy::BoneMap;
use crate::math::signal::{mean, percentile, smoothstep};
use crate::math::{FORWARD, Rigid, UP, Vec3, axes, best_by, centroid, reject, unit};

/// A joint within this many leg lengths of the lowest level may be carrying the body.
const NEAR_FLOOR: f32 = 0.2;
/// The body is balanced if its middle lies within this many leg lengths of what carries it.
const BALANCED: f32 = 0.35;
/// The votes for a body that is upright, and for one that is carried, all the time.
const UPRIGHT: f32 = 0.7;
const CARRIED: f32 = 0.7;
/// Nothing goes through a floor. This vote against one grows as joints dip below it by these many leg lengths.
const PIERCED: f32 = 0.3;
const DIP: (f32, f32) = (0.02, 0.08);
/// The votes of the habits.
const Y_UP: f32 = 0.5;
const Z_UP: f32 = 0.2;
const ZERO_POSE_AGREES: f32 = 0.25;
const FLOOR_AT_ZERO: f32 = 0.25;

/// The axis along which the body is most often upright and carried by a level floor.
///
/// Someone who lies still looks like someone standing along another axis, so habits break the tie: Y or Z is up,
/// the zero pose agrees, and the floor is at zero.
pub(super) fn up_axis(bone_map: &BoneMap, motion: &[Vec<Rigid>], leg_length: f32, zero_pose_up: Option<Vec3>) -> Vec3 {
    let points = |pose: &Vec<Rigid>| -> Vec<Vec3> {
        let limbs = bone_map.limbs.iter().flat_map(|limb| limb.points_in(pose));
        limbs.chain(bone_map.head.map(|head| pose[head].translation)).map(|point| point / leg_length).collect()
    };
    let clouds: Vec<Vec<Vec3>> = motion.iter().map(points).collect();
    let body_axes: Vec<Vec3> =
        motion.iter().map(|pose| unit(bone_map.leg_axis(pose) + bone_map.trunk_axis(pose))).collect();
    let score = |&up: &Vec3| {
        let lowest = |cloud: &Vec<Vec3>| cloud.iter().map(|point| point.dot(&up)).fold(f32::MAX, f32::min);
        let floor = percentile(clouds.iter().map(lowest), 0.25).unwrap_or(0.0);
        let dip = floor - percentile(clouds.iter().map(lowest), 0.05).unwrap_or(0.0);
        let is_carried = |cloud: &Vec<Vec3>| {
            let low = || cloud.iter().copied().filter(|point| (point.dot(&up) - floor).abs() < NEAR_FLOOR);
            low().next().is_some() && reject(centroid(low()) - centroid(cloud.iter().copied()), up).norm() < BALANCED
        };
        let upright = || body_axes.iter().map(|axis| axis.dot(&up));
        let habits = [
            (up == UP, Y_UP),
            (up == FORWARD, Z_UP),
            (Some(up) == zero_pose_up, ZERO_POSE_AGREES),
            (floor.abs() < NEAR_FLOOR, FLOOR_AT_ZERO),
        ];
        (mean(upright()) + percentile(upright(), 0.9).unwrap_or(0.0)) / 2.0 * UPRIGHT
            + mean(clouds.iter().map(|cloud| f32::from(is_carried(cloud)))) * CARRIED
            - smoothstep(DIP.0, DIP.1, dip) * PIERCED
            + habits.iter().map(|&(holds, vote)| f32::from(holds) * vote).sum::<f32>()
    };
    best_by(axes(), score).unwrap_or(UP)
}
