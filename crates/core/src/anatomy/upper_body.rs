//! Recognises a take of a trunk with two arms and a neck, but no legs.

use super::chains::{self, LimbChain, Pair};
use super::evidence::Evidence;
use super::recognise::{Finding, RoleOverrides};
use super::role::{LimbKind, Role, Segment, Side};
use super::{names, trunk};
use crate::math::signal::mean;
use crate::math::{Rigid, Vec3, best_by, unit};

/// Shoulders are this many arm lengths apart. A person's hips are narrower, in leg lengths.
pub(crate) const SHOULDER_WIDTH: std::ops::Range<f32> = 0.35..1.4;
/// The lowest joint of a trunk is this many arm lengths below the shoulders: from the chest down to the pelvis.
const TRUNK_LENGTH: std::ops::Range<f32> = 0.15..1.5;
/// A bone of the trunk keeps its length to within this many arm lengths. The link to a root on the floor does not.
const RIGID: f32 = 0.1;
/// No other branch reaches farther than this share of what an arm does. Of a hand's fingers, three are about alike.
const LONGEST_RIVAL: f32 = 0.75;
/// On average, the cosine of the angle between the upper arms and the trunk is below this. Fingers point onwards.
const RAISED: f32 = 0.5;
/// The neck is within this many shoulder widths of the middle.
const NECK_ASIDE: f32 = 0.25;
/// The vote of each arm's name for its side. Hands that are held in front outvote both.
const NAME: f32 = 0.1;

/// A body from the waist up.
pub(crate) struct UpperBody {
    /// The lowest joint that turns the trunk.
    pub base: usize,
    /// The lowest joint of the trunk, which may be a still one below the base.
    bottom: usize,
    /// The left arm, and then the right one.
    arms: Pair,
    /// How left was told from right.
    pub sides: Finding,
}

impl UpperBody {
    /// The upper body that a skeleton is. A map that gives the arms and says that there are no legs is believed.
    pub fn find(evidence: &Evidence, given: &RoleOverrides) -> Option<Self> {
        let sockets = |kind| Side::BOTH.map(|side| given.get(&Role::Limb(kind, side, Segment::Upper)).copied());
        let legs = sockets(LimbKind::Leg);
        let given_arms = sockets(LimbKind::Arm).map(Option::flatten);
        if legs.iter().flatten().any(Option::is_some) {
            return None;
        }
        let is_declared = legs.iter().all(Option::is_some) && given_arms.iter().all(Option::is_some);
        let could_be_arms = |pair: &Pair| {
            let [a, b] = pair.chains.map(|chain| chain.upper);
            given_arms.iter().flatten().all(|socket| [a, b].contains(socket))
                && (is_declared || SHOULDER_WIDTH.contains(&(evidence.distance(a, b) / pair.length())))
        };
        let pairs = chains::pairs(evidence).into_iter().filter(could_be_arms);
        let mut arms = best_by(pairs, |pair| pair.score + pair.named_as(evidence, LimbKind::Arm))?;

        let trunk = trunk_below(evidence, &arms)?;
        let bottom = *trunk.last()?;
        let turns = |&joint: &usize| match evidence.parent(joint) {
            Some(_) => trunk::turns(evidence, joint),
            None => evidence.poses.iter().any(|pose| pose[joint].rotation != evidence.poses[0][joint].rotation),
        };
        let base = given.get(&Role::Hips).copied().flatten().or_else(|| trunk.into_iter().rfind(turns));

        let [first, second] = arms.chains.map(|chain| Some(chain.upper));
        let votes = match given_arms {
            [None, None] => left_votes(evidence, &arms, bottom),
            [left, right] if left == first || right == second => f32::INFINITY,
            _ => f32::NEG_INFINITY,
        };
        if votes < 0.0 {
            arms.chains.swap(0, 1);
        }
        let names = if named_left(evidence, &arms) < 0.0 { "; the names have left and right swapped" } else { "" };
        let sides = Finding::new("sides", format!("the elbows and hands show the front{names}"), votes.abs());
        let body = Self { base: base.unwrap_or(bottom), bottom, arms, sides };
        (is_declared || body.is_plausible(evidence)).then_some(body)
    }

    /// The length from the shoulder to the wrist.
    pub fn arm_length(&self) -> f32 {
        self.arms.length()
    }

    /// The sockets of the left arm and of the right one.
    pub fn sockets(&self) -> [usize; 2] {
        self.arms.chains.map(|chain| chain.upper)
    }

    /// The joints of both elbows.
    pub fn elbows(&self) -> impl Iterator<Item = usize> {
        self.arms.chains.into_iter().filter_map(|chain| chain.lower)
    }

    /// The point between the shoulders.
    pub fn shoulders(&self, pose: &[Rigid]) -> Vec3 {
        self.arms.middle(pose)
    }

    /// The vector from the right shoulder to the left one.
    pub fn across(&self, pose: &[Rigid]) -> Vec3 {
        across(&self.arms, pose)
    }

    /// The vector from the lowest joint of the trunk to between the shoulders.
    pub fn trunk_axis(&self, pose: &[Rigid]) -> Vec3 {
        self.shoulders(pose) - pose[self.bottom].translation
    }

    /// Whether the arms hang beside a trunk, with a neck between them and no other limb anywhere.
    fn is_plausible(&self, evidence: &Evidence) -> bool {
        let sockets = self.sockets();
        let up = |pose: &[Rigid]| unit(self.trunk_axis(pose));
        let raised = mean(self.elbows().zip(sockets).map(|(elbow, socket)| {
            evidence.over_poses(|pose| unit(pose[elbow].translation - pose[socket].translation).dot(&up(pose)))
        }));
        let others =
            || evidence.live_joints().filter(|&joint| sockets.iter().all(|&s| !evidence.are_related(joint, s)));
        let is_neck = |joint: usize| {
            let offset = |pose: &[Rigid]| pose[joint].translation - self.shoulders(pose);
            let aside = |pose: &[Rigid]| offset(pose).dot(&self.across(pose)) / self.across(pose).norm_squared();
            evidence.over_poses(|pose| offset(pose).dot(&up(pose))) > 0.0
                && evidence.over_poses(aside).abs() < NECK_ASIDE
        };
        let reaches = reaches(evidence);
        let longest = LONGEST_RIVAL * reaches[sockets[0]].min(reaches[sockets[1]]);
        evidence.over_poses(|pose| self.trunk_axis(pose).norm()) > TRUNK_LENGTH.start * self.arm_length()
            && raised < RAISED
            && others().any(is_neck)
            && others().all(|joint| reaches[joint] < longest)
    }
}

fn across(arms: &Pair, pose: &[Rigid]) -> Vec3 {
    pose[arms.chains[0].upper].translation - pose[arms.chains[1].upper].translation
}

/// The joints of the trunk, from the one that carries both arms downwards.
fn trunk_below(evidence: &Evidence, arms: &Pair) -> Option<Vec<usize>> {
    let gap = |pose: &[Rigid], joint: usize| (pose[joint].translation - arms.middle(pose)).norm();
    let mut trunk = vec![arms.fork?];
    while let Some(&last) = trunk.last()
        && let Some(parent) = evidence.parent(last)
    {
        let offset = evidence.seen_from(parent, last);
        let is_joined = |pose: &Vec<Rigid>| {
            gap(pose, parent) < TRUNK_LENGTH.end * arms.length()
                && (pose[parent].point(offset) - pose[last].translation).norm() < RIGID * arms.length()
        };
        if !evidence.poses.iter().all(is_joined) {
            break;
        }
        trunk.push(parent);
    }
    Some(trunk)
}

/// The votes for the first arm being the left one: elbows fold forwards, and hands work in front of the body.
fn left_votes(evidence: &Evidence, arms: &Pair, bottom: usize) -> f32 {
    let vote = |arm: &LimbChain| {
        evidence.over_poses(|pose| {
            let forward = unit(across(arms, pose).cross(&(arms.middle(pose) - pose[bottom].translation)));
            let elbow = pose[arm.lower.unwrap_or(arm.upper)].translation;
            unit(arm.tip_in(pose) - elbow).dot(&forward)
        })
    };
    arms.chains.iter().map(vote).sum::<f32>() + NAME * named_left(evidence, arms)
}

/// How many names say that the first arm is the left one, less those that say otherwise.
fn named_left(evidence: &Evidence, arms: &Pair) -> f32 {
    let [first, second] = arms.chains.map(|arm| names::side(evidence.name(arm.upper)).map_or(0.0, Side::sign));
    first - second
}

/// For each joint, the farthest that any joint below it gets from it.
fn reaches(evidence: &Evidence) -> Vec<f32> {
    let mut reaches = vec![0.0f32; evidence.skeleton.len()];
    for joint in 0..reaches.len() {
        for above in evidence.lineage(joint) {
            let gaps = evidence.poses.iter().map(|pose| (pose[joint].translation - pose[above].translation).norm());
            reaches[above] = gaps.fold(reaches[above], f32::max);
        }
    }
    reaches
}
