//! Weighs what a take claims about a bone's frame against what its motion shows.
//!
//! The joints' positions give an estimate of every frame, whatever the joints' own axes. But that estimate takes a
//! posture that is held all through a take, such as a bowed head, for the neutral one. The zero pose knows better, and
//! so may the joint's own axes. Each is believed as far as the posture that it implies is one that a body can hold.

use super::Framing;
use crate::anatomy::bone_map::{BoneMap, Limb};
use crate::anatomy::role::{LimbKind, Side};
use crate::math::rotation::{self, aligning, blend, log};
use crate::math::signal::{percentile, smoothstep};
use crate::math::{LEFT, Quat, Rigid, UP, Vec3, angle_between, nearest_axis};

/// This share of a take's poses, the most stretched out, are those by which its frames are judged.
const STRAIGHT_SHARE: f32 = 0.3;
/// An arm is judged by one in this many of all the poses.
const FREE_STRIDE: usize = 3;
/// A claim holds if this share of the poses bear it out. In the others the performer may be doing anything.
pub(super) const WITNESSES: f32 = 0.25;
/// Belief fades out between a posture's limit and this many times that limit, so that like takes get like frames.
const DISBELIEF: f32 = 1.35;
/// Some set of a joint's own axes is near any frame, so belief in it fades out over these angles, in radians.
const AXES_AGREE: (f32, f32) = (0.65, 0.78);
/// A rigger lays an axis this close to the line through the hips, and to the other lines of a body, in radians.
const LAID_AXIS: [f32; 2] = [0.1, 0.35];

/// A pose, with what its joints' positions say about the body.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub pose: &'a [Rigid],
    /// The body's axes at the hips.
    pub hips: Quat,
    /// The body's axes at the shoulders.
    pub shoulders: Quat,
    /// How far the trunk is from standing upright on the legs, in radians.
    stoop: f32,
}

impl<'a> Sample<'a> {
    pub fn of_neutral(bone_map: &BoneMap, pose: &'a [Rigid], up: Vec3) -> Self {
        let axes = aligning((UP, LEFT), (up, bone_map.across_sockets(LimbKind::Leg, pose)));
        Self { pose, hips: axes, shoulders: axes, stoop: 0.0 }
    }

    pub fn of_motion(bone_map: &BoneMap, pose: &'a [Rigid]) -> Self {
        let [hips, shoulders] = [LimbKind::Leg, LimbKind::Arm].map(|kind| bone_map.axes_at(kind, pose));
        let trunk = hips * UP;
        Self {
            pose,
            hips,
            shoulders,
            stoop: angle_between(trunk, UP).max(angle_between(trunk, bone_map.leg_axis(pose))),
        }
    }
}

/// How a skeleton's joints got their own axes, from the way that says least about anatomy to the one that says most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Axes {
    Arbitrary,
    /// One axis runs along each bone. So the axes of the trunk follow the curve in which the rigger drew its joints.
    AlongBones,
    /// They were the world's axes in a neutral pose, in some order.
    Square,
}

impl Axes {
    pub fn of(bone_map: &BoneMap, poses: &[Sample]) -> Self {
        let in_joint = |joint: usize, direction: &dyn Fn(&[Rigid]) -> Vec3| -> Vec3 {
            poses.iter().map(|sample| sample.pose[joint].rotation.inverse() * direction(sample.pose)).sum()
        };
        let has_axis = |joint: usize, most: f32, direction: &dyn Fn(&[Rigid]) -> Vec3| {
            let line = in_joint(joint, direction);
            angle_between(line, nearest_axis(line)) < most
        };
        // Chance seldom lays axes across the pelvis and the chest, and down both thighs.
        let is_laid = has_axis(bone_map.hips, LAID_AXIS[0], &|pose| bone_map.across_sockets(LimbKind::Leg, pose))
            && has_axis(bone_map.chest(), LAID_AXIS[1], &|pose| bone_map.across_sockets(LimbKind::Arm, pose))
            && bone_map.limbs_of(LimbKind::Leg).all(|leg| {
                has_axis(leg.upper, LAID_AXIS[1], &|pose| leg.points_in(pose)[1] - pose[leg.upper].translation)
            });
        if !is_laid {
            return Self::Arbitrary;
        }
        let axis_to = |joint: usize, end: &dyn Fn(&[Rigid]) -> Vec3| {
            nearest_axis(in_joint(joint, &|pose| end(pose) - pose[joint].translation)).abs()
        };
        let chest = nearest_axis(in_joint(bone_map.chest(), &|pose| bone_map.trunk_axis(pose))).abs();
        let is_alike = |limb: &Limb| {
            axis_to(limb.upper, &|pose| limb.points_in(pose)[1]) == chest
                && limb.lower.is_none_or(|lower| axis_to(lower, &|pose| limb.tip_in(pose)) == chest)
        };
        if bone_map.limbs.iter().all(is_alike) { Self::AlongBones } else { Self::Square }
    }
}

/// How far from neutral a body can hold a bone all through a take, and what may be believed about its frame.
#[derive(Clone, Copy)]
pub(super) struct Posture {
    /// The least and the greatest turn about each axis of the anatomical frame, in degrees.
    least: [f32; 3],
    most: [f32; 3],
    /// The share of the body's stoop by which those turns may be greater.
    stooping: f32,
    /// Whether the bone takes no part in standing, so that a stretched body says no more about it than any other.
    is_free: bool,
    /// From which way of laying them the joint's own axes are its anatomical ones, if from any.
    telling: Option<Axes>,
}

impl Posture {
    pub const fn between(least: [f32; 3], most: [f32; 3]) -> Self {
        Self { least, most, stooping: 0.0, is_free: false, telling: None }
    }

    pub const fn within(most: [f32; 3]) -> Self {
        Self::between([-most[0], -most[1], -most[2]], most)
    }

    /// For a bone that bends farther while the body stoops, sits or lies.
    pub const fn plus_stoop(self) -> Self {
        Self { stooping: 1.0, ..self }
    }

    /// For a bone of an arm, which is judged by poses from all over the take.
    pub const fn free(self) -> Self {
        Self { is_free: true, ..self }
    }

    /// For a bone whose own axes stand in for a zero pose that is missing, if they say at `least` so much.
    pub const fn or_own_axes(self, least: Axes) -> Self {
        Self { telling: Some(least), ..self }
    }

    /// The posture on either side, given that of the left.
    pub fn on(self, side: Side) -> Self {
        let mirrored = |own: [f32; 3], other: [f32; 3]| [own[0], -other[1], -other[2]];
        match side {
            Side::Left => self,
            Side::Right => {
                Self { least: mirrored(self.least, self.most), most: mirrored(self.most, self.least), ..self }
            }
        }
    }

    /// How much of this range a turn takes up: 1 at its limit. Stooping bends a bone, and does not twist it.
    fn strain(&self, turn: Vec3, stoop: f32) -> f32 {
        let slack = Vec3::new(1.0, 0.0, 1.0) * stoop * self.stooping;
        let about = |axis: usize| {
            let limit = if turn[axis] < 0.0 { -self.least[axis] } else { self.most[axis] };
            turn[axis].abs() / (limit.to_radians() + slack[axis])
        };
        about(0).max(about(1)).max(about(2))
    }
}

impl Framing<'_> {
    /// A joint's frame in its own space. In the world it is `claimed` in the neutral pose, and in a pose of the motion
    /// it would be as `expected` if the performer held that bone in a neutral way.
    pub(super) fn believed(
        &self,
        joint: usize,
        claimed: Option<Quat>,
        expected: &dyn Fn(&Sample) -> Quat,
        posture: &Posture,
    ) -> Quat {
        let in_joint = |sample: &Sample, frame: Quat| sample.pose[joint].rotation.inverse() * frame;
        let samples =
            if posture.is_free { self.motion.iter().step_by(FREE_STRIDE) } else { self.straight.iter().step_by(1) };
        let shown: Vec<Quat> = samples.clone().map(|sample| in_joint(sample, expected(sample))).collect();
        let belief = |claim: Quat| {
            let strain = |(shown, sample): (&Quat, &Sample)| posture.strain(log(shown.inverse() * claim), sample.stoop);
            let strain = percentile(shown.iter().zip(samples.clone()).map(strain), WITNESSES);
            smoothstep(DISBELIEF, 1.0, strain.unwrap_or(0.0))
        };
        let claim = self.neutral.zip(claimed).map(|(neutral, claimed)| in_joint(neutral, claimed));
        let (claim, in_claim) = claim.map_or((Quat::identity(), 0.0), |claim| (claim, belief(claim)));
        if in_claim == 1.0 {
            return claim;
        }
        let mut estimate = rotation::mean(shown.iter().copied());
        if self.neutral.is_none() && posture.telling.is_some_and(|least| self.axes >= least) {
            let axes = aligning((UP, LEFT), (nearest_axis(estimate * UP), nearest_axis(estimate * LEFT)));
            let nearness = smoothstep(AXES_AGREE.1, AXES_AGREE.0, rotation::distance(axes, estimate));
            estimate = blend(estimate, axes, nearness * belief(axes));
        }
        blend(estimate, claim, in_claim)
    }
}

/// The poses in which the body is most stretched out.
pub(super) fn straightest<'a>(bone_map: &BoneMap, motion: &[Sample<'a>]) -> Vec<Sample<'a>> {
    let stretch = |sample: &Sample| (bone_map.leg_axis(sample.pose) + bone_map.trunk_axis(sample.pose)).norm();
    let least = percentile(motion.iter().map(stretch), 1.0 - STRAIGHT_SHARE).unwrap_or(0.0);
    motion.iter().filter(|sample| stretch(sample) >= least).copied().collect()
}
