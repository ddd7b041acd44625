//! Chooses the legs and the arms among the pairs of chains, and tells left from right.

use super::chains::{self, LimbChain, Pair};
use super::evidence::Evidence;
use super::role::{LimbKind, Side};
use super::{names, trunk};
use crate::math::signal::smoothstep;
use crate::math::{FORWARD, Rigid, UP, Vec3, best_by, centroid, nearest_on_segment, reject, sort_by_score, unit};

/// Only this many different pairs are tried as the legs, and as the arms.
const FINALISTS: usize = 8;
/// The penalty for arms that have no head above them: they are more likely ears or plaits.
const HEADLESS: f32 = 1.5;
/// The penalty for arms that start off the line from the hips to the head, as wings do.
const WINGS: f32 = 1.5;
/// The distances from the trunk over which the penalty for wings grows, in shoulder widths.
const OFF_THE_TRUNK: (f32, f32) = (0.25, 0.7);
/// The penalty for arms that reach the floor: they are more likely the legs, under a skirt.
const GROUNDED_ARMS: f32 = 1.5;
/// The penalty for legs that end in the air.
const DANGLING: f32 = 4.0;
/// The penalty for legs whose knees are on the floor.
const KNEELING: f32 = 2.0;
/// The penalty for legs that start far below the joint that they share, where the knees are.
const LOW_SOCKETS: f32 = 1.0;
/// The penalty for arms that start well inside the chest, where the clavicles do.
const INSIDE: f32 = 1.0;
/// The penalty for a pair whose sockets are not level.
const TILTED: f32 = 4.0;
/// Joints that are this many limb lengths apart bend a limb visibly differently.
const ELSEWHERE: f32 = 0.12;
/// No trunk is shorter than this many leg lengths.
const SHORTEST_TRUNK: f32 = 0.15;
/// The bonus for arms that branch later in the tree than the legs.
const BRANCH_LATER: f32 = 0.4;
/// The bonus for arms that are above the legs.
const UPRIGHT: f32 = 2.0;

/// The four limbs, each pair with its left chain first.
pub(super) struct Limbs {
    pub legs: Pair,
    pub arms: Pair,
    /// By how many votes the legs, and the arms, beat the next best.
    pub margins: [f32; 2],
    /// The votes for left and right as they were chosen.
    pub side_votes: SideVotes,
}

/// The votes of the shape and of the names, positive if the first chain of a pair is the left one.
#[derive(Clone, Copy)]
pub(super) struct SideVotes {
    pub shape: f32,
    pub names: f32,
}

pub(super) fn find_limbs(evidence: &Evidence) -> Option<Limbs> {
    let pairs = chains::pairs(evidence);
    let floor = evidence.floor();
    let [legs, arms] = [LimbKind::Leg, LimbKind::Arm].map(|kind| finalists(evidence, &pairs, kind, floor));
    let bodies = legs.iter().flat_map(|legs| arms.iter().map(move |arms| (legs, arms)));
    let mut bodies: Vec<(f32, [Pair; 2])> = bodies
        .filter_map(|(legs, arms)| Some((legs.score + arms.score + together(evidence, legs, arms)?, [*legs, *arms])))
        .collect();
    sort_by_score(&mut bodies, |(score, _)| -score);
    let (best, [mut legs, mut arms]) = *bodies.first()?;
    let margin = |which: usize| {
        let rival = bodies.iter().find(|(_, other)| !overlap(evidence, &other[which], &bodies[0].1[which]));
        rival.map_or(f32::INFINITY, |(score, _)| best - score).min(bodies[0].1[which].lead)
    };
    let margins = [margin(0), margin(1)];

    if evidence.over_poses(|pose| across(&legs, pose).dot(&across(&arms, pose))) < 0.0 {
        arms.chains.swap(0, 1);
    }
    let mut side_votes = side_votes(evidence, &legs, &arms);
    if side_votes.shape + side_votes.names < 0.0 {
        legs.chains.swap(0, 1);
        arms.chains.swap(0, 1);
        side_votes = SideVotes { shape: -side_votes.shape, names: -side_votes.names };
    }
    Some(Limbs { legs, arms, margins, side_votes })
}

fn across(pair: &Pair, pose: &[Rigid]) -> Vec3 {
    unit(pose[pair.chains[0].upper].translation - pose[pair.chains[1].upper].translation)
}

/// Whether a limb of one pair hangs from a limb of the other.
fn overlap(evidence: &Evidence, a: &Pair, b: &Pair) -> bool {
    a.chains.iter().any(|a| b.chains.iter().any(|b| evidence.are_related(a.upper, b.upper)))
}

/// The best few pairs as one kind of limb, each in its best reading.
fn finalists(evidence: &Evidence, pairs: &[Pair], kind: LimbKind, floor: f32) -> Vec<Pair> {
    let mut ranked: Vec<Pair> =
        pairs.iter().map(|pair| Pair { score: pair.score + as_kind(evidence, pair, kind, floor), ..*pair }).collect();
    sort_by_score(&mut ranked, |pair| -pair.score);
    ranked.truncate(16 * FINALISTS);
    ranked.iter_mut().for_each(|pair| pair.score += pair.named_as(evidence, kind));
    sort_by_score(&mut ranked, |pair| -pair.score);
    let mut kept: Vec<Pair> = Vec::new();
    for pair in ranked {
        // The chains of a skirt pair up in many ways, which would crowd out the limbs.
        let is_taken = |chain: &LimbChain| {
            kept.iter().flat_map(|pair| &pair.chains).any(|other| evidence.are_related(chain.upper, other.upper))
        };
        if kept.len() < FINALISTS && !pair.chains.iter().all(is_taken) {
            kept.push(pair);
        } else if let Some(better) = kept.iter_mut().find(|better| bends_elsewhere(evidence, better, &pair)) {
            better.lead = better.lead.min(better.score - pair.score);
        }
    }
    kept
}

/// Whether two readings of one pair of limbs have their sockets or their hinges at different places.
fn bends_elsewhere(evidence: &Evidence, one: &Pair, other: &Pair) -> bool {
    let differs = |a: &LimbChain, b: &LimbChain| {
        let joints = [Some((a.upper, b.upper)), a.lower.zip(b.lower)];
        evidence.are_related(a.upper, b.upper)
            && joints.into_iter().flatten().any(|(a, b)| evidence.distance(a, b) > ELSEWHERE * one.length())
    };
    one.chains.iter().all(|a| other.chains.iter().any(|b| differs(a, b)))
}

/// The votes of a pair's proportions, and of its place on a standing body, for one kind of limb.
fn as_kind(evidence: &Evidence, pair: &Pair, kind: LimbKind, floor: f32) -> f32 {
    let [a, b] = pair.chains;
    let width = evidence.distance(a.upper, b.upper) / pair.length();
    // Clavicles start near the middle, and shoulders do not.
    let narrow = if kind == LimbKind::Arm { smoothstep(0.3, 0.08, width) } else { 0.0 };
    let wide = smoothstep(1.2, 3.0, width);
    if !evidence.stands {
        return -narrow - wide;
    }
    let pose = &evidence.poses[0];
    let height = |point: Vec3| (point.y - floor) / (pair.middle(pose).y - floor).max(1e-3 * evidence.size);
    let tips = (height(a.tip_in(pose)) + height(b.tip_in(pose))) / 2.0;
    let tilted = (height(evidence.place(a.upper)) - height(evidence.place(b.upper))).abs();
    let fork = pair.fork.filter(|&fork| evidence.area(fork) > 0.0);
    let placed = match kind {
        LimbKind::Leg => {
            let knee_on_floor = a.lower.map_or(0.0, |knee| smoothstep(0.3, 0.12, height(evidence.place(knee))));
            let drop = fork.map_or(0.0, |fork| (evidence.place(fork).y - pair.middle(pose).y) / pair.length());
            -DANGLING * smoothstep(0.25, 0.9, tips)
                - KNEELING * knee_on_floor
                - LOW_SOCKETS * smoothstep(0.25, 0.5, drop)
        }
        LimbKind::Arm => {
            let breadth = |fork: usize| 2.0 * evidence.flesh[fork].spread(across(pair, pose));
            let inside = fork.map_or(0.0, |fork| smoothstep(1.3, 0.8, width * pair.length() / breadth(fork)));
            -GROUNDED_ARMS * smoothstep(0.25, 0.12, tips) - INSIDE * inside
        }
    };
    placed - narrow - wide - TILTED * tilted.min(1.0)
}

/// The votes for two pairs being the legs and the arms of one body, or `None` if they cannot be.
fn together(evidence: &Evidence, legs: &Pair, arms: &Pair) -> Option<f32> {
    let trunk_length = evidence.over_poses(|pose| (arms.middle(pose) - legs.middle(pose)).norm());
    if overlap(evidence, legs, arms) || trunk_length < SHORTEST_TRUNK * legs.length() {
        return None;
    }
    let depth = |pair: &Pair| pair.fork.map_or(0, |fork| evidence.lineage(fork).count()) as f32;
    let arms_branch_later = BRANCH_LATER * (depth(arms) - depth(legs)).clamp(-1.0, 1.0);
    let head = trunk::head(evidence, legs, arms).map_or(-HEADLESS, |head| {
        let off_the_trunk = evidence.over_poses(|pose| {
            let (nearest, _) = nearest_on_segment(arms.middle(pose), legs.middle(pose), pose[head].translation);
            (nearest - arms.middle(pose)).norm()
        });
        let width = evidence.distance(arms.chains[0].upper, arms.chains[1].upper).min(trunk_length);
        -WINGS * smoothstep(OFF_THE_TRUNK.0, OFF_THE_TRUNK.1, off_the_trunk / width)
    });
    let posture = if evidence.stands {
        UPRIGHT * unit(arms.middle(&evidence.poses[0]) - legs.middle(&evidence.poses[0])).y
    } else {
        // A performer's legs are longer than the arms.
        (legs.length() / arms.length()).ln().clamp(-0.5, 0.5)
    };
    Some(arms_branch_later + head + posture)
}

/// Tells left from right by the front of the body: knees fold backwards and feet point forwards.
fn side_votes(evidence: &Evidence, legs: &Pair, arms: &Pair) -> SideVotes {
    let mut shape = 0.0;
    for leg in &legs.chains {
        let foot = leg.end.and_then(|foot| Some((foot, foot_direction(evidence, foot)?)));
        shape += evidence.over_poses(|pose| {
            let socket = pose[leg.upper].translation;
            let ankle = leg.tip_in(pose);
            let left = across(legs, pose);
            let knee = leg.lower.map_or((socket + ankle) / 2.0, |knee| pose[knee].translation);
            let thigh = unit(knee - socket);
            let shin = unit(ankle - knee);
            let toes = foot.map_or(0.0, |(foot, direction)| (pose[foot].rotation * direction).cross(&shin).dot(&left));
            // A character's legs may be an animal's, which fold the other way, so its feet count for more.
            (thigh.cross(&shin).dot(&left) * 2.0).clamp(-1.0, 1.0) * if evidence.stands { 0.3 } else { 1.0 } + toes
        });
    }
    if evidence.stands {
        // glTF asks characters to face +Z, and most do.
        shape += 0.1 * across(legs, &evidence.poses[0]).cross(&UP).dot(&FORWARD);
    }
    let named = |chain: &LimbChain| names::side(evidence.name(chain.upper)).map_or(0.0, Side::sign);
    let names = [legs, arms].iter().map(|pair| 0.06 * (named(&pair.chains[0]) - named(&pair.chains[1]))).sum();
    SideVotes { shape, names }
}

/// Which way a foot points in its own space. Shorter than a unit vector if that is unclear.
fn foot_direction(evidence: &Evidence, foot: usize) -> Option<Vec3> {
    let offsets = || evidence.points_below(foot).map(|point| reject(point - evidence.place(foot), UP));
    match best_by(offsets(), Vec3::norm) {
        Some(farthest) => Some(
            evidence.poses[0][foot].rotation.inverse() * (centroid(offsets()) + farthest)
                / (1.5 * farthest.norm()).max(1e-20),
        ),
        None => evidence.bone_end(foot).map(unit),
    }
}
