//! The body against what a body can do: joints that are wrung, and a trunk that has collapsed.
//!
//! Both are measured from the character's own neutral pose, so they show a wrong reading of the take too.

use fearless_simd::prelude::*;

use super::cloud::{Share, blend};
use super::player::Block;
use super::tally::{Peak, Tally};
use crate::anatomy::LimbKind;
use crate::math::lanes::{Floats, Lanes, Vectors, atan2, vectorised};
use crate::math::rotation::perpendicular;
use crate::math::{Affine, UP, Vec3};
use crate::target::TargetBody;

/// How far each joint of a supple body twists either way from the neutral pose, in degrees.
const WAIST_TWIST: f32 = 80.0;
const NECK_TWIST: f32 = 90.0;
const HIP_TWIST: f32 = 90.0;
const ANKLE_TWIST: f32 = 60.0;
const SHOULDER_TWIST: f32 = 115.0;
const WRIST_TWIST: f32 = 130.0;
/// Twist has no meaning for a bone that has swung round to point backwards, so it counts only above this cosine.
const MOST_SWING: f32 = -0.3;

/// The joints and spans of a humanoid that are watched. A creature has none.
#[derive(Debug, Clone, Default)]
pub(super) struct Posture {
    twists: Vec<Twist>,
    spans: Vec<Span>,
}

/// A bone's twist on one that carries it.
#[derive(Debug, Clone)]
struct Twist {
    bone: usize,
    /// The bone's own axis and two across it, as the carrier holds them in the neutral pose and as the bone does.
    axes: [[Share; 3]; 2],
    /// In radians.
    range: f32,
}

/// A measure of the trunk, as a weighted sum of joints.
#[derive(Debug, Clone)]
struct Span {
    bone: usize,
    terms: Vec<Share>,
    rest_length: f32,
}

impl Posture {
    /// `mounts` has each bone's node, and the change from its anatomical frame to that node's space.
    pub fn new(body: &TargetBody, mounts: &[(usize, Affine)]) -> Self {
        let bone_map = &body.rig.bone_map;
        if bone_map.is_creature() {
            return Self::default();
        }
        let share = |bone: usize, offset: Vec3, weight: f32| {
            let (joint, mount) = mounts[bone];
            Share { joint, offset: (mount.linear * offset).into(), weight }
        };
        let twist = |carrier: usize, bone: usize, along: Vec3, degrees: f32| {
            let across = perpendicular(along);
            let axes = [along, across, along.cross(&across)];
            let neutral = body.neutral[carrier].rotation.inverse() * body.neutral[bone].rotation;
            let axes = [axes.map(|axis| share(carrier, neutral * axis, 0.0)), axes.map(|axis| share(bone, axis, 0.0))];
            Twist { bone, axes, range: degrees.to_radians() }
        };
        let hips = bone_map.hips;
        let chest = bone_map.chest();
        let mut twists = vec![twist(hips, chest, UP, WAIST_TWIST)];
        twists.extend(bone_map.head.map(|head| twist(chest, head, UP, NECK_TWIST)));
        for limb in &bone_map.limbs {
            let (trunk, at_socket, at_end) = match limb.kind {
                LimbKind::Leg => (hips, HIP_TWIST, ANKLE_TWIST),
                LimbKind::Arm => (chest, SHOULDER_TWIST, WRIST_TWIST),
            };
            twists.push(twist(trunk, limb.upper, limb.along(), at_socket));
            twists.extend(limb.lower.zip(limb.end).map(|(lower, end)| twist(lower, end, limb.along(), at_end)));
        }

        let span = |sockets: Vec<(usize, f32)>| Span {
            bone: chest,
            terms: sockets.iter().map(|&(bone, sign)| share(bone, Vec3::zeros(), sign)).collect(),
            rest_length: sockets
                .iter()
                .map(|&(bone, sign)| body.rig.rest[bone].translation * sign)
                .sum::<Vec3>()
                .norm(),
        };
        let upwards =
            bone_map.limbs.iter().map(|limb| (limb.upper, if limb.kind == LimbKind::Arm { 1.0 } else { -1.0 }));
        let shoulders = bone_map.limbs_of(LimbKind::Arm).map(|arm| (arm.upper, arm.side.sign()));
        Self { twists, spans: vec![span(upwards.collect()), span(shoulders.collect())] }
    }

    /// Adds the worst twist of each moment beyond its joint's range to a tally, in radians.
    pub fn read_wringing(&self, block: &Block, wringing: &mut Tally) {
        let mut peak = Peak::ZERO;
        vectorised!(simd => for Twist { bone, axes, range } in &self.twists {
            let mut directions = [[Vectors::zero(simd); 3]; 2];
            for (direction, &axis) in directions.as_flattened_mut().iter_mut().zip(axes.as_flattened()) {
                *direction = blend(simd, &[axis], block.nodes).unit();
            }
            let [from, to] = directions;
            // These are the twist's sine and cosine, both times one plus the cosine of the swing.
            let sine = to[1].dot(from[2]) - to[2].dot(from[1]);
            let cosine = to[1].dot(from[1]) + to[2].dot(from[2]);
            let excess = atan2(sine, cosine).abs() - *range;
            let excess = to[0].dot(from[0]).simd_lt(MOST_SWING).select(Floats::splat(simd, 0.0), excess);
            peak.raise(block.lanes.clone(), Lanes::of(excess), *bone);
        });
        if !self.twists.is_empty() {
            wringing.add_peak(block, &peak);
        }
    }

    /// Adds the greatest share of its length or its width that the trunk has lost in each moment to a tally.
    pub fn read_collapse(&self, block: &Block, collapse: &mut Tally) {
        let mut peak = Peak::ZERO;
        vectorised!(simd => for Span { bone, terms, rest_length } in &self.spans {
            let share = blend(simd, terms, block.nodes).norm() / *rest_length;
            peak.raise(block.lanes.clone(), Lanes::of(-share + 1.0), *bone);
        });
        if !self.spans.is_empty() {
            collapse.add_peak(block, &peak);
        }
    }
}
