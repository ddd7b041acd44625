//! Follows each part of the body through a source motion: how high it is, and whether it is still.

use fearless_simd::prelude::*;

use crate::anatomy::{Limb, LimbKind, Part, standard};
use crate::data::poses::velocities;
use crate::math::lanes::{Floats, LANES, Vectors, append, read, vectorised};
use crate::math::signal::{percentile, smoothed};
use crate::math::{FORWARD, UP, Vec3, best_by, horizontal};
use crate::source::motion::SourceMotion;

/// A part is still below this speed in m/s, plus this share of the hips' speed: a sprinter's plant slips more.
pub(super) const STILL_SPEED: f32 = 0.14;
pub(super) const STILL_SHARE_OF_PACE: f32 = 0.14;
/// A keyed cycle in place has no true belt, and its feet stray from their mean speed by this share of it.
const UNEVEN_BELT: f32 = 0.25;
/// In a noisy take even the carrying foot moves; the threshold rises with that, up to this, in m/s.
pub(super) const MOST_NOISE: f32 = 0.4;
/// A point of a part counts for its stillness while it is within this of the part's lowest, in metres.
pub(super) const CARRYING: f32 = 0.075;
/// Velocities are averaged this far each way, in seconds, so that their noise is alike at any frame rate.
const VELOCITY_WINDOW: f32 = 0.015;

/// One part through time.
pub(super) struct Probe {
    pub part: Part,
    /// The height of the part's lowest skin in each frame.
    pub heights: Vec<f32>,
    /// The part's speed over the floor in each frame, as a share of the most that counts as still.
    pub motion: Vec<f32>,
    points: Vec<Point>,
}

struct Point {
    path: Vec<Vec3>,
    velocities: Vec<Vec3>,
    /// How far the skin is below the point.
    radius: f32,
}

impl Probe {
    /// In each frame, the speed over the floor of the slowest of the points that may carry the part.
    fn speeds(&self, belt: Vec3) -> Vec<f32> {
        let frames = self.heights.len();
        let mut speeds = Vec::with_capacity(frames);
        vectorised!(simd => for first in (0..frames).step_by(LANES) {
            let highest = read(simd, &self.heights, first) + CARRYING;
            let mut least = Floats::splat(simd, f32::MAX);
            for Point { path, velocities, radius } in &self.points {
                let speed = (read(simd, velocities, first) - Vectors::splat(simd, belt)).norm();
                least = (read(simd, path, first).y - *radius).simd_lt(highest).select(speed.min(least), least);
            }
            append(&mut speeds, least, frames);
        });
        speeds
    }

    pub fn place(&self, frame: usize) -> Vec3 {
        horizontal(self.points[0].path[frame])
    }

    pub fn velocity(&self, frame: usize) -> Vec3 {
        best_by(&self.points, |point| point.radius - point.path[frame].y)
            .map_or(Vec3::zeros(), |point| point.velocities[frame])
    }

    pub fn is_still(&self, frame: usize) -> bool {
        self.motion[frame] < 1.0
    }
}

pub(super) fn probes(source: &SourceMotion) -> Vec<Probe> {
    let poses = &source.poses;
    let probe = |part| {
        let point = |(bone, place, radius)| {
            let path = poses.path(bone, place);
            Point {
                velocities: smoothed(&velocities(&path, poses.rate), poses.frames_in(VELOCITY_WINDOW)),
                path,
                radius,
            }
        };
        let points: Vec<Point> = spheres(source, part).into_iter().map(point).collect();
        let mut heights = vec![f32::MAX; poses.frames()];
        for Point { path, radius, .. } in &points {
            heights.iter_mut().zip(path).for_each(|(height, place)| *height = height.min(place.y - radius));
        }
        (!points.is_empty()).then(|| Probe { part, heights, motion: Vec::new(), points })
    };
    source.rig.bone_map.parts().filter_map(probe).collect()
}

/// Fills in each probe's `motion`, now that the floor's own velocity is known.
pub(super) fn mark_still(source: &SourceMotion, probes: &mut [Probe], belt: Vec3) {
    let bone_map = &source.rig.bone_map;
    let poses = &source.poses;
    let hips: Vec<Vec3> = poses.iter().map(|pose| bone_map.between_sockets(LimbKind::Leg, pose)).collect();
    let mut slowest_foot = vec![f32::MAX; poses.frames()];
    for probe in probes.iter_mut() {
        probe.motion = probe.speeds(belt);
        if bone_map.is_foot(probe.part) {
            slowest_foot.iter_mut().zip(&probe.motion).for_each(|(slowest, &speed)| *slowest = slowest.min(speed));
        }
    }
    let noise = (2.0 * percentile(slowest_foot, 0.3).unwrap_or(0.0)).min(MOST_NOISE);
    let limit =
        |pace: &Vec3| (STILL_SPEED + STILL_SHARE_OF_PACE * (pace - belt).norm() + UNEVEN_BELT * belt.norm()).max(noise);
    let limits: Vec<f32> = velocities(&hips, poses.rate).iter().map(limit).collect();
    for probe in probes {
        probe.motion.iter_mut().zip(&limits).for_each(|(speed, limit)| *speed /= limit);
    }
}

/// The standard body's stand-in for a part's skin: spheres, each with its bone, its place there and its radius.
pub(super) fn spheres(source: &SourceMotion, part: Part) -> Vec<(usize, Vec3, f32)> {
    let (rig, bone_map) = (&source.rig, &source.rig.bone_map);
    let in_bone = |bone: usize, point: Vec3| rig.rest[bone].inverse().point(point);
    match part {
        Part::End(limb) if bone_map.is_foot(part) => sole(source, &bone_map.limbs[limb]),
        Part::End(limb) => {
            let arm = &bone_map.limbs[limb];
            [0.0, standard::PALM_LENGTH]
                .map(|reach| (arm.last(), arm.tip + arm.along() * reach, standard::PALM_RADIUS))
                .to_vec()
        }
        Part::Middle(limb) => {
            let radius =
                if bone_map.limbs[limb].kind == LimbKind::Leg { standard::KNEE_RADIUS } else { standard::ELBOW_RADIUS };
            bone_map.limbs[limb].lower.map(|lower| (lower, Vec3::zeros(), radius)).into_iter().collect()
        }
        Part::Seat => {
            bone_map.limbs_of(LimbKind::Leg).map(|leg| (leg.upper, Vec3::zeros(), standard::THIGH_RADIUS)).collect()
        }
        Part::Back => {
            let middle = in_bone(bone_map.chest(), bone_map.between_sockets(LimbKind::Arm, &rig.rest))
                - UP * standard::TRUNK_RADII[1];
            let shoulders =
                bone_map.limbs_of(LimbKind::Arm).map(|arm| (arm.upper, Vec3::zeros(), standard::ELBOW_RADIUS));
            [(bone_map.chest(), middle, standard::TRUNK_RADII[1])].into_iter().chain(shoulders).collect()
        }
        Part::Head => {
            bone_map.head.map(|head| (head, UP * standard::HEAD_CENTRE, standard::HEAD_RADIUS)).into_iter().collect()
        }
    }
}

/// The ankle, the heel and the ball, and the toes' joint and tip where the take has them.
fn sole(source: &SourceMotion, leg: &Limb) -> Vec<(usize, Vec3, f32)> {
    let foot = leg.last();
    let depth = source.ankle_height;
    let mut spheres = vec![(foot, leg.tip, depth)];
    if source.has_feet {
        let toes_at =
            leg.toes.map_or(FORWARD * standard::BALL_LENGTH - UP * depth, |toes| source.rig.bones[toes].offset);
        spheres.push((foot, -UP * depth - FORWARD * standard::HEEL_LENGTH, 0.0));
        spheres.push((foot, horizontal(toes_at) - UP * depth, 0.0));
        spheres.push((foot, toes_at, (depth + toes_at.y).clamp(0.0, standard::PALM_RADIUS)));
        spheres.extend(leg.toes.map(|toes| (toes, FORWARD * standard::TOE_LENGTH, 0.0)));
    }
    spheres
}
