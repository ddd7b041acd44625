//! Gives each bone an anatomical frame: the axes that it would have in a T-pose facing +Z, palms down.
//!
//! Two skeletons are in the same pose when these frames point the same way, whatever their own axes and rest poses.
//! A limb's frame comes from its direction and its hinge. Trunk bones, clavicles and feet differ too much between
//! rigs for that, so theirs are the body's own axes in a neutral pose. A take's neutral pose is only a claim, which
//! `belief` checks against the motion, bone by bone.

mod belief;
mod hands;
mod limbs;
mod trunk;

use self::belief::{Axes, Sample};
use super::bone_map::BoneMap;
use super::evidence::Evidence;
use super::role::LimbKind;
use crate::math::rotation;
use crate::math::signal::mean;
use crate::math::{Quat, Rigid, Vec3, angle_between, nearest_axis, unit};

/// A pose in which the body stands straight, in the world, and which way is up in it.
pub struct Neutral {
    pub pose: Vec<Rigid>,
    pub up: Vec3,
}

impl Neutral {
    /// The pose as a neutral one, if it is symmetric and stands with straight legs under the trunk.
    pub fn of_standing(bone_map: &BoneMap, pose: Vec<Rigid>) -> Option<Self> {
        let legs = bone_map.leg_axis(&pose);
        let up = nearest_axis(legs + bone_map.trunk_axis(&pose));
        let is_straight = angle_between(legs, up) < 0.3 && angle_between(bone_map.trunk_axis(&pose), up) < 0.3;
        let is_square =
            angle_between(bone_map.across_sockets(LimbKind::Leg, &pose), bone_map.across_sockets(LimbKind::Arm, &pose))
                < 0.2;
        (is_straight
            && is_square
            && legs.norm() > 0.85 * bone_map.leg_length(&pose)
            && asymmetry(bone_map, &pose) < 0.08)
            .then_some(Self { pose, up })
    }
}

/// How far the limbs' joints are from mirroring each other, on average, in leg lengths.
pub(crate) fn asymmetry(bone_map: &BoneMap, pose: &[Rigid]) -> f32 {
    let middle = bone_map.between_sockets(LimbKind::Leg, pose);
    let left = unit(bone_map.across(pose));
    let mirrored = |point: Vec3| point - left * 2.0 * left.dot(&(point - middle));
    let gaps = bone_map.limbs.chunks_exact(2).flat_map(|pair| {
        let [a, b] = [&pair[0], &pair[1]].map(|limb| limb.points_in(pose));
        [0, 1, 2].map(|index| (mirrored(a[index]) - b[index]).norm())
    });
    mean(gaps) / bone_map.leg_length(pose)
}

/// The anatomical frame of every joint in its own space; the identity for joints with no role.
///
/// `motion` holds poses from all over a take, with Y up, and is empty for a character. At least one of it and
/// `neutral` is given.
pub fn frames(evidence: &Evidence, bone_map: &BoneMap, neutral: Option<&Neutral>, motion: &[Vec<Rigid>]) -> Vec<Quat> {
    let motion: Vec<Sample> = motion.iter().map(|pose| Sample::of_motion(bone_map, pose)).collect();
    let straight = belief::straightest(bone_map, &motion);
    let neutral = neutral.map(|neutral| Sample::of_neutral(bone_map, &neutral.pose, neutral.up));
    let mut framing = Framing {
        evidence,
        bone_map,
        neutral: neutral.as_ref(),
        motion: &motion,
        straight: &straight,
        axes: Axes::of(bone_map, &straight),
        frames: vec![Quat::identity(); evidence.skeleton.len()],
    };
    framing.trunk();
    for limb in &bone_map.limbs {
        let relaxed = framing.long_bones(limb);
        match limb.kind {
            LimbKind::Leg => framing.foot(limb),
            LimbKind::Arm => {
                framing.hand(limb, relaxed);
                framing.fingers(limb);
            }
        }
    }
    framing.frames
}

struct Framing<'a> {
    evidence: &'a Evidence<'a>,
    bone_map: &'a BoneMap,
    neutral: Option<&'a Sample<'a>>,
    motion: &'a [Sample<'a>],
    /// The poses of the motion in which the body is most stretched out, and so nearest to a neutral pose.
    straight: &'a [Sample<'a>],
    axes: Axes,
    frames: Vec<Quat>,
}

impl<'a> Framing<'a> {
    /// The poses that say most about the shape of the body: the neutral one, or else all.
    fn calm_poses(&self) -> impl Iterator<Item = &'a [Rigid]> + use<'a> {
        self.neutral.map_or(self.motion, std::slice::from_ref).iter().map(|sample| sample.pose)
    }

    /// The mean over the calm poses of an orientation in the world, in a joint's space.
    fn in_joint(&self, joint: usize, orientation: impl Fn(&[Rigid]) -> Quat) -> Quat {
        rotation::mean(self.calm_poses().map(|pose| pose[joint].rotation.inverse() * orientation(pose)))
    }

    /// The mean over the calm poses of a direction in the world, in a joint's space.
    fn direction_in_joint(&self, joint: usize, direction: impl Fn(&[Rigid]) -> Vec3) -> Vec3 {
        unit(self.calm_poses().map(|pose| pose[joint].rotation.inverse() * direction(pose)).sum())
    }

    fn anatomical(&self, joint: usize, pose: &[Rigid]) -> Quat {
        pose[joint].rotation * self.frames[joint]
    }
}
