//! Finds the hips, the spine, the neck and the head, once the limbs are known.

use super::bone_map::Limb;
use super::chains::Pair;
use super::evidence::Evidence;
use super::flesh::Flesh;
use super::names;
use super::role::LimbKind;
use crate::math::{Rigid, Vec3, best_by, centroid, nearest_on_segment, rotation, sort_by_score, unit};

/// The hips' joint lies within this many leg lengths of the point between the sockets.
const HIPS_REACH: f32 = 0.5;
/// A head has at least this share of the skin.
const SMALLEST_HEAD: f32 = 0.01;
/// A joint that turns less than this on its parent through a take only marks a place, in radians.
const STILL: f32 = 0.002;
/// A branch in which nothing turns counts for this share of its height: it is more likely a prop than the neck.
const STILL_BRANCH: f32 = 0.1;
/// A joint more than this many trunk lengths below the shoulders is in the spine, and not in the neck.
const LOWEST_NECK: f32 = -0.3;
/// A neck usually starts more than this many trunk lengths above the shoulders.
const LOW_NECK: f32 = 0.03;
/// The middle of a head's skin is within this many shoulder widths of the body's middle plane.
const HEAD_ASIDE: f32 = 0.25;
/// The skull has this share of the skin that the neck carries, and this of what a second neck bone carries.
const SKULL_SHARES: [f32; 2] = [0.45, 0.8];

/// The sockets of the four limbs: all that the trunk's search needs of them.
pub(super) struct Sockets {
    legs: Vec<usize>,
    arms: Vec<usize>,
    leg_length: f32,
}

impl Sockets {
    pub fn of(evidence: &Evidence, limbs: &[Limb]) -> Self {
        let of_kind = |kind| limbs.iter().filter(|limb| limb.kind == kind).map(|limb| limb.upper).collect();
        let leg_length = limbs.first().map_or(0.0, |leg| leg.length_in(&evidence.poses[0]));
        Self { legs: of_kind(LimbKind::Leg), arms: of_kind(LimbKind::Arm), leg_length }
    }

    /// The points between the legs and between the arms.
    fn ends(&self, pose: &[Rigid]) -> [Vec3; 2] {
        [&self.legs, &self.arms].map(|sockets| centroid(sockets.iter().map(|&socket| pose[socket].translation)))
    }

    /// How far a joint is above the shoulders, and how far to the side of the trunk, in trunk lengths.
    fn locate(&self, evidence: &Evidence, joint: usize) -> (f32, f32) {
        let measure = |along: bool| {
            evidence.over_poses(|pose| {
                let [hips, shoulders] = self.ends(pose);
                let across = unit(pose[self.arms[0]].translation - shoulders);
                let offset = (pose[joint].translation - shoulders) / (shoulders - hips).norm().max(1e-20);
                if along { offset.dot(&unit(shoulders - hips)) } else { offset.dot(&across).abs() }
            })
        };
        (measure(true), measure(false))
    }

    /// Whether a joint moves skin that lies across the body's middle plane.
    fn has_central_skin(&self, evidence: &Evidence, joint: usize) -> bool {
        let across = unit(evidence.place(self.legs[0]) - evidence.place(self.legs[1]));
        let [hips, shoulders] = self.ends(&evidence.poses[0]);
        let middle = |flesh: &Flesh| nearest_on_segment(flesh.centre, hips, shoulders).0;
        evidence.flesh.get(joint).is_some_and(|flesh| flesh.area > 0.0 && flesh.side(across, middle(flesh)) == 0)
    }

    /// Whether a joint is in a limb or carries one.
    fn touches(&self, evidence: &Evidence, joint: usize) -> bool {
        self.legs.iter().chain(&self.arms).any(|&socket| evidence.are_related(joint, socket))
    }

    fn neck_base(&self, evidence: &Evidence) -> Option<usize> {
        let starts_branch = |joint: usize| {
            evidence.parent(joint).is_none_or(|parent| {
                self.legs.iter().chain(&self.arms).any(|&socket| socket != parent && evidence.is_under(socket, parent))
            }) && !self.touches(evidence, joint)
        };
        let shoulders = self.ends(&evidence.poses[0])[1];
        let prominence = |base: usize| {
            let (above, aside) = self.locate(evidence, base);
            if evidence.flesh.is_empty() {
                let top = evidence
                    .subtree(base)
                    .into_iter()
                    .map(|joint| self.locate(evidence, joint).0)
                    .fold(above, f32::max);
                let moves = evidence.subtree(base).into_iter().any(|joint| turns(evidence, joint));
                let top = if moves { top } else { STILL_BRANCH * top };
                return if aside < 0.25 { top } else { 0.0 };
            }
            let middle = centroid(evidence.points_below(base)) - shoulders;
            let across = evidence.place(self.arms[0]) - evidence.place(self.arms[1]);
            let is_central = middle.dot(&across).abs() < HEAD_ASIDE * across.norm_squared();
            let high = evidence.subtree(base).into_iter().filter(|&joint| self.locate(evidence, joint).0 > LOWEST_NECK);
            // Long hair can pull the middle of a head below the shoulders.
            let rises = middle.y > 0.0 || !(LOWEST_NECK..=0.0).contains(&above);
            if aside < 0.4 && is_central && rises { high.map(|joint| evidence.area(joint)).sum() } else { 0.0 }
        };
        let bases = evidence.live_joints().filter(|&joint| starts_branch(joint)).map(|base| (base, prominence(base)));
        best_by(bases, |&(_, prominence)| prominence)
            .filter(|&(_, prominence)| prominence > SMALLEST_HEAD * evidence.total_area())
            .map(|(base, _)| base)
    }

    /// The joint that turns the skull.
    pub fn head(&self, evidence: &Evidence) -> Option<usize> {
        let mut chain = vec![self.neck_base(evidence)?];
        while let Some(next) = chain.last().and_then(|&joint| self.next_upwards(evidence, joint)) {
            chain.push(next);
        }
        // Where the arms hang elsewhere, the branch starts with the spine.
        let is_low = |&joint: &usize| self.locate(evidence, joint).0 < LOWEST_NECK;
        let chain = &chain[chain.iter().take_while(|joint| is_low(joint)).count().min(chain.len() - 1)..];
        let by_shape = if evidence.flesh.is_empty() {
            chain.iter().rposition(|&joint| turns(evidence, joint)).unwrap_or(1.min(chain.len() - 1))
        } else {
            let share = |index: usize| evidence.area_below(chain[index]) / evidence.area_below(chain[index - 1]);
            (1..chain.len())
                .take_while(|&index| share(index) > SKULL_SHARES[usize::from(index > 1)])
                .last()
                .unwrap_or(0)
        };
        let by_name = chain.iter().position(|&joint| names::is_head(evidence.name(joint)));
        let named =
            by_name.filter(|&index| index.abs_diff(by_shape) <= 1 && !evidence.coincide(chain[index], chain[by_shape]));
        Some(chain[named.unwrap_or(by_shape)])
    }

    /// The child that carries the middle line on towards the top of the head.
    fn next_upwards(&self, evidence: &Evidence, joint: usize) -> Option<usize> {
        let height = self.locate(evidence, joint).0;
        let rises = |&child: &usize| {
            let (above, aside) = self.locate(evidence, child);
            above > height - 0.02 && aside < 0.3
        };
        let apart =
            evidence.live_children(joint).filter(|&child| evidence.distance(joint, child) > 0.02 * evidence.size);
        let has_face = evidence.flesh.is_empty() && height > 0.1 && apart.count() > 1;
        let bulk = |&child: &usize| evidence.area_below(child) + self.locate(evidence, child).0 * f32::EPSILON;
        best_by(evidence.live_children(joint).filter(rises), bulk).filter(|_| !has_face)
    }

    /// The joint that moves the whole body.
    pub fn hips(&self, evidence: &Evidence, head: Option<usize>) -> Option<usize> {
        let gap = |joint: usize| evidence.over_poses(|pose| (pose[joint].translation - self.ends(pose)[0]).norm());
        let is_near = |&joint: &usize| gap(joint) < HIPS_REACH * self.leg_length;
        let top = head.unwrap_or(self.arms[0]);
        let fork = self.legs.iter().try_fold(top, |fork, &leg| evidence.fork(fork, leg));
        let fork = fork.filter(|_| self.legs.iter().all(|&leg| !evidence.is_guessed(leg)));
        match fork.filter(|fork| !evidence.stands || is_near(fork) || evidence.area(*fork) > 0.0) {
            // Thighs may hang from the spine, above a pelvis that has skin of its own.
            Some(fork) => {
                let is_pelvis = |joint: &usize| *joint == fork || is_near(joint) && evidence.area(*joint) > 0.0;
                evidence.lineage(fork).take_while(is_pelvis).last()
            }
            None => {
                let in_limb =
                    |joint: usize| self.legs.iter().chain(&self.arms).any(|&socket| evidence.is_under(joint, socket));
                let carries = |joint: usize| evidence.skeleton.lineage(top).any(|above| above == joint);
                let candidates = evidence
                    .live_joints()
                    .filter(|&joint| !in_limb(joint) && (self.has_central_skin(evidence, joint) || carries(joint)));
                let skin_gap = |joint: usize| match evidence.flesh.get(joint).filter(|flesh| flesh.area > 0.0) {
                    Some(flesh) => (flesh.centre - self.ends(&evidence.poses[0])[0]).norm(),
                    None => gap(joint),
                };
                let is_topmost =
                    |joint: usize| carries(joint) && !evidence.parent(joint).is_some_and(|above| is_near(&above));
                let vote = |joint: usize| if is_topmost(joint) { 0.2 * self.leg_length } else { 0.0 };
                best_by(candidates, |&joint| vote(joint) - (2.0 * gap(joint) + skin_gap(joint)) / 3.0)
            }
        }
    }

    /// The joints between the hips and the head, split into the spine and the neck.
    pub fn spine_and_neck(&self, evidence: &Evidence, hips: usize, head: Option<usize>) -> (Vec<usize>, Vec<usize>) {
        // The skin shows which chains there are, but seldom from which of several close bones they hang.
        let is_given = |&joint: &usize| !evidence.is_guessed(joint);
        let arms_fork = evidence.fork(self.arms[0], self.arms[1]).filter(|_| self.arms.iter().all(is_given));
        let mut column = match head.or(arms_fork).filter(is_given) {
            Some(top) if evidence.is_under(top, hips) => {
                let mut path = evidence.between(Some(hips), top);
                path.extend(arms_fork.filter(|&fork| head.is_none() && fork != hips));
                path
            }
            _ => self.column_by_place(evidence, hips, head),
        };
        column.retain(|&joint| !self.legs.iter().any(|leg| is_given(leg) && evidence.is_under(*leg, joint)));
        let is_above_shoulders = |&joint: &usize| self.locate(evidence, joint).0 > LOW_NECK;
        let is_mostly_above_shoulders = |&joint: &usize| {
            let [hips, shoulders] = self.ends(&evidence.poses[0]);
            let skin = evidence.flesh.get(joint).filter(|flesh| flesh.area > 0.0).map(|flesh| flesh.centre);
            let height = |point: Vec3| (point - shoulders).dot(&(shoulders - hips)) / (shoulders - hips).norm_squared();
            skin.map_or(is_above_shoulders(&joint), |skin| height(skin.lerp(&evidence.place(joint), 0.5)) > LOW_NECK)
        };
        let is_named_neck = |&joint: &usize| names::is_neck(evidence.name(joint));
        let neck_start = match column.iter().position(|&joint| Some(joint) == arms_fork) {
            // Some rigs hang the clavicles from the neck.
            Some(fork)
                if fork > 0 && fork + 1 == column.len() && head.is_some() && is_above_shoulders(&column[fork]) =>
            {
                fork
            }
            Some(fork) => fork + 1,
            None if arms_fork == Some(hips) => 0,
            None => (column.iter().position(is_named_neck))
                .or_else(|| column.iter().position(is_mostly_above_shoulders))
                .unwrap_or(column.len()),
        };
        let neck = column.split_off(neck_start);
        (column, neck)
    }

    /// The skinned joints on the line from the hips to the head, for a rig whose tree does not join the two.
    fn column_by_place(&self, evidence: &Evidence, hips: usize, head: Option<usize>) -> Vec<usize> {
        let start = evidence.place(hips);
        let end = head.map_or(self.ends(&evidence.poses[0])[1], |head| evidence.place(head));
        let along = |joint: usize| nearest_on_segment(evidence.place(joint), start, end);
        let is_above_hips = |joint: usize| evidence.skeleton.lineage(hips).any(|above| above == joint);
        let on_line = |&joint: &usize| {
            let (nearest, along) = along(joint);
            let is_centred = self.locate(evidence, joint).1 < 0.02
                && (nearest - evidence.place(joint)).norm() < 0.15 * (end - start).norm();
            let carries_head = head.is_some_and(|head| evidence.is_under(head, joint));
            let is_between = (0.01..0.99).contains(&along) && !is_above_hips(joint);
            is_between && (carries_head || is_centred) && self.has_central_skin(evidence, joint)
        };
        let mut column: Vec<usize> = evidence.live_joints().filter(on_line).collect();
        sort_by_score(&mut column, |&joint| along(joint).1);
        column
    }

    /// The clavicle of the arm with this socket: the joint off the trunk from which the shoulder is carried.
    pub fn clavicle(&self, evidence: &Evidence, socket: usize) -> Option<usize> {
        let is_own = |&joint: &usize| {
            self.legs.iter().chain(&self.arms).all(|&other| other == socket || !evidence.is_under(other, joint))
        };
        let width = evidence.distance(self.arms[0], self.arms[1]);
        let mut carriers = evidence.lineage(socket).skip(1).take_while(is_own);
        let apart = |&joint: &usize| !evidence.coincide(joint, socket);
        carriers.find(apart).filter(|&joint| evidence.distance(joint, socket) < width)
    }
}

/// The head that a body with these limbs would have.
pub(super) fn head(evidence: &Evidence, legs: &Pair, arms: &Pair) -> Option<usize> {
    let sockets = |pair: &Pair| pair.chains.iter().map(|chain| chain.upper).collect();
    Sockets { legs: sockets(legs), arms: sockets(arms), leg_length: legs.length() }.head(evidence)
}

/// Whether a joint turns on its parent from one pose to another.
pub(super) fn turns(evidence: &Evidence, joint: usize) -> bool {
    let Some(parent) = evidence.parent(joint) else { return true };
    let local = |pose: &[Rigid]| pose[parent].rotation.inverse() * pose[joint].rotation;
    evidence.poses.iter().any(|pose| rotation::distance(local(pose), local(&evidence.poses[0])) > STILL)
}
