//! Tells a humanoid from other things in which the search finds two pairs of limbs, such as a hand, a crab or a dog.
//!
//! A humanoid is a trunk between two girdles that lie across it, with legs that carry it from one end. All of this is
//! judged in the body's own axes, so it does not matter which way is up.

use super::bone_map::{BoneMap, Limb};
use super::evidence::Evidence;
use super::role::LimbKind;
use crate::math::signal::mean;
use crate::math::{Rigid, Vec3, angle_between, best_by, centroid, unit};

/// The cosine of the angle between a girdle and the trunk is below this, even in someone who lies on one elbow.
const ACROSS: f32 = 0.65;
/// It is below this in a trunk that has no spine to bend.
const RIGIDLY_ACROSS: f32 = 0.2;
/// A limb that is in line with a trunk is within this angle of it, in radians.
const IN_LINE: f32 = 0.7;
/// Feet that carry a level trunk are at least this many leg lengths from it, and from the level of their knees.
const CLEARANCE: f32 = 0.15;
/// On average, limbs that carry a level trunk end within this share of their span of the places below their sockets.
const UNDER_SOCKETS: f32 = 0.4;
/// A person's trunk and arms are shorter than these many leg lengths. An animal's trunk or its forelegs are not.
const LONG_TRUNK: f32 = 0.75;
const LONG_ARMS: f32 = 0.85;
/// In a take, an animal is carried so for more than this share of the time.
const MOSTLY: f32 = 0.6;

/// Why a body is not a humanoid's, or `None` if it is.
pub(super) fn objection(evidence: &Evidence, bone_map: &BoneMap) -> Option<&'static str> {
    let is_ever = |holds: &dyn Fn(&[Rigid]) -> bool| evidence.poses.iter().any(|pose| holds(pose));
    if !is_ever(&|pose| skew(bone_map, pose) < ACROSS && has_hips(bone_map, pose)) {
        return Some("its limbs do not mirror each other on the two sides of a trunk");
    }
    let branches = branches(evidence, bone_map);
    if evidence.over_poses(|pose| f32::from(is_carried_level(evidence, bone_map, &branches, pose))) > MOSTLY {
        return Some("it stands on four legs or more, with a level trunk");
    }
    // A palm or a shell has no spine. A doll may have none either, but its legs are under it.
    let [legs, arms] = [0, 2].map(|left| evidence.fork(bone_map.limbs[left].upper, bone_map.limbs[left + 1].upper));
    let has_spine = !bone_map.spine.is_empty() || legs != arms;
    let is_doll = || is_ever(&|pose| skew(bone_map, pose) < RIGIDLY_ACROSS && stands_on_legs(bone_map, pose));
    if !has_spine && !is_doll() || !has_pelvis(evidence, bone_map) {
        return Some("its limbs fan out from one piece, as a crab's legs or a hand's fingers do");
    }
    None
}

/// How far the girdles are from lying across the trunk: the cosine of the smaller angle.
fn skew(bone_map: &BoneMap, pose: &[Rigid]) -> f32 {
    let cosine = |kind| unit(bone_map.across_sockets(kind, pose)).dot(&unit(bone_map.trunk_axis(pose))).abs();
    cosine(LimbKind::Leg).max(cosine(LimbKind::Arm))
}

/// Whether the legs start closer together than the body is long, and do not just run back along the trunk.
fn has_hips(bone_map: &BoneMap, pose: &[Rigid]) -> bool {
    let trunk = bone_map.trunk_axis(pose);
    let backtracking = |leg: &Limb| {
        let [socket, knee, _] = leg.points_in(pose);
        unit(knee - socket).dot(&unit(trunk))
    };
    bone_map.across_sockets(LimbKind::Leg, pose).norm() < trunk.norm() + bone_map.leg_length(pose)
        && mean(bone_map.limbs_of(LimbKind::Leg).map(backtracking)) < IN_LINE.cos()
}

/// Whether the legs are joined at their own end of the trunk. Fingers each have a bone that leads back to the wrist.
fn has_pelvis(evidence: &Evidence, bone_map: &BoneMap) -> bool {
    let legs = [0, 1].map(|leg| bone_map.limbs[leg].upper);
    let fork = evidence.fork(legs[0], legs[1]);
    let hips = bone_map.between_sockets(LimbKind::Leg, &evidence.poses[0]);
    let trunk = bone_map.trunk_axis(&evidence.poses[0]);
    let is_by_shoulders = |&joint: &usize| (evidence.place(joint) - hips).dot(&trunk) > trunk.norm_squared() / 2.0;
    !legs.iter().all(|&leg| evidence.between(fork, leg).iter().any(is_by_shoulders))
}

/// Whether the legs carry on the line of the trunk, and the arms do not. A star of limbs is alike at both ends.
fn stands_on_legs(bone_map: &BoneMap, pose: &[Rigid]) -> bool {
    let trunk = bone_map.trunk_axis(pose);
    bone_map.limbs.iter().all(|limb| {
        let [socket, middle, tip] = limb.points_in(pose);
        match limb.kind {
            LimbKind::Leg => [middle, tip].iter().all(|point| angle_between(socket - point, trunk) < IN_LINE),
            LimbKind::Arm => angle_between(middle - socket, trunk) > IN_LINE,
        }
    })
}

/// Whether the trunk is carried along its length, as an animal's is, by four or more limbs that stand under it.
///
/// The search may have taken any two pairs of an animal's limbs, so all `branches` count alike. Someone who sits has
/// the feet at one end. Someone who crawls is on the knees, or else has a person's proportions.
fn is_carried_level(evidence: &Evidence, bone_map: &BoneMap, branches: &[Branch], pose: &[Rigid]) -> bool {
    let [hips, shoulders] = [LimbKind::Leg, LimbKind::Arm].map(|kind| {
        let of_kind = branches.iter().filter(|branch| branch.limb.is_some_and(|limb| limb.kind == kind));
        centroid(of_kind.map(|branch| pose[branch.start].translation))
    });
    let trunk = (shoulders - hips).norm();
    let along = unit(shoulders - hips);
    let normal = unit(bone_map.across(pose).cross(&along));
    let leg = bone_map.leg_length(pose);
    let arm = mean(bone_map.limbs_of(LimbKind::Arm).map(|arm| arm.length_in(pose)));
    let may_crawl = !evidence.stands && bone_map.trunk_axis(pose).norm() < LONG_TRUNK * leg && arm < LONG_ARMS * leg;

    [normal, -normal].iter().any(|down| {
        let is_strut = |branch: &&Branch| {
            let [start, tip] = branch.ends_in(pose);
            let is_exempt = branch.limb.is_some_and(|limb| match (limb.kind, limb.lower) {
                (LimbKind::Arm, _) => may_crawl,
                (_, knee) => knee.is_some_and(|knee| (tip - pose[knee].translation).dot(down) < CLEARANCE * leg),
            });
            let is_aslant = unit(tip - start).dot(&along).abs() < IN_LINE.cos();
            (tip - hips).dot(down) > CLEARANCE * leg && is_aslant && !is_exempt
        };
        let struts: Vec<&Branch> = branches.iter().filter(is_strut).collect();
        let places = || struts.iter().map(|strut| strut.ends_in(pose).map(|end| end.dot(&along)));
        let mut starts: Vec<f32> = places().map(|[start, _]| start).collect();
        starts.sort_by(f32::total_cmp);
        // One pair stands at each end of the span. A skirt hangs from one place, and a tail is no pair.
        let [_, rear, .., front, _] = starts[..] else { return false };
        struts.iter().filter(|strut| strut.limb.is_some()).count() >= 2
            && front - rear > trunk / 2.0
            && mean(places().map(|[start, tip]| tip - start)).abs() < UNDER_SOCKETS * (front - rear)
    })
}

/// A limb, or any other jointed chain that leaves the trunk.
struct Branch<'a> {
    limb: Option<&'a Limb>,
    /// Its first joint, which may come before a limb's socket.
    start: usize,
    /// The joint that is farthest from that.
    last: usize,
}

impl<'a> Branch<'a> {
    fn new(evidence: &Evidence, start: usize, limb: Option<&'a Limb>) -> Self {
        let below = evidence.subtree(limb.map_or(start, |limb| limb.upper)).into_iter();
        let gap = |&joint: &usize| (evidence.place(joint) - evidence.place(start)).norm();
        Self { limb, start, last: best_by(below.filter(|&joint| evidence.marks[joint]), gap).unwrap_or(start) }
    }

    /// Where it starts and ends. A limb's last bone may reach past its last joint.
    fn ends_in(&self, pose: &[Rigid]) -> [Vec3; 2] {
        let start = pose[self.start].translation;
        let tips = [pose[self.last].translation].into_iter().chain(self.limb.map(|limb| limb.tip_in(pose)));
        [start, best_by(tips, |tip| (tip - start).norm_squared()).unwrap_or(start)]
    }
}

/// The branches that leave the joints which join the limbs, apart from the neck.
fn branches<'a>(evidence: &Evidence, bone_map: &'a BoneMap) -> Vec<Branch<'a>> {
    let limbs_below = |joint: usize| bone_map.limbs.iter().filter(move |limb| evidence.is_under(limb.upper, joint));
    let of_limb = |limb: &'a Limb| {
        let own = evidence.lineage(limb.upper).take_while(|&joint| limbs_below(joint).count() == 1);
        Branch::new(evidence, own.last().unwrap_or(limb.upper), Some(limb))
    };
    let mut branches: Vec<Branch> = bone_map.limbs.iter().map(of_limb).collect();
    let mut trunk: Vec<usize> = branches.iter().flat_map(|branch| evidence.lineage(branch.start).skip(1)).collect();
    trunk.sort_unstable();
    trunk.dedup();
    for start in trunk.into_iter().flat_map(|joint| evidence.live_children(joint)) {
        if limbs_below(start).next().is_some() || bone_map.head.is_some_and(|head| evidence.is_under(head, start)) {
            continue;
        }
        let is_jointed = |branch: &Branch| branch.last != start && evidence.parent(branch.last) != Some(start);
        branches.extend(Some(Branch::new(evidence, start, None)).filter(is_jointed));
    }
    branches
}
