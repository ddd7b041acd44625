//! Finds the mirrored pairs of chains that could be limbs: two long bones with a hinge between them.
//!
//! Scores are sums of votes on a logarithmic scale, on which a difference of one is decisive.

use super::evidence::Evidence;
use super::names;
use super::role::{LimbKind, Segment};
use crate::math::{Rigid, Vec3, centroid, nearest_on_segment, sort_by_score, unit};

/// No bone of a limb is shorter than this share of the body's size.
const SHORTEST_BONE: f32 = 0.03;
/// A bone of a limb is never split into more joints than this.
const MOST_JOINTS_IN_A_BONE: usize = 5;
/// A twist joint strays from its bone's line by less than this share of the bone's length.
const IN_LINE: f32 = 0.02;
/// Twist joints usually divide their bone evenly, to within this share of its length.
const EVENLY: f32 = 0.08;
/// A limb has at least this share of the skin. A chain with less is more likely a strand of hair or a strap.
const LEAST_SKIN: f32 = 0.015;
/// A spur, such as a heel, lies within this many bone lengths of a longer sibling.
const SPUR_GAP: f32 = 0.3;
/// The sibling of a spur reaches at least this many times as far as the spur.
const SPUR_RATIO: f32 = 2.0;
/// The two sides differ by no more than this, summed over the logarithms of the ratios of their bones.
const MOST_LOPSIDED: f32 = 0.7;
/// Only this many of the best chains are paired, which bounds the work on huge skeletons.
const MOST_CHAINS: usize = 96;
const CHAINS_PER_SOCKET: usize = 4;

/// The vote for each doubling of length is this times ln 2: limbs are the longest chains of a body.
const LONG: f32 = 2.0;
/// The penalty on the squared logarithm of the ratio of a limb's two bones, which are about equal in any body.
const UNEVEN: f32 = 1.5;
/// The penalty on the logarithm of the ratio of the lengths on the two sides.
const LOPSIDED: f32 = 6.0;
/// The penalties for each joint inside a bone: small for a twist joint, large for any other.
const SKIPPED_TWIST: f32 = 0.12;
const SKIPPED_JOINT: f32 = 0.8;
/// The penalties for a joint that is in line with its bone, but at an odd place. In a rest pose it may be a straight
/// shoulder; in a take a shoulder would bend.
const IN_LINE_AT_REST: f32 = 0.5;
const IN_LINE_IN_MOTION: f32 = 0.25;
/// The penalty on the distance of a joint inside a bone from that bone's line, in bone lengths.
const STRAY: f32 = 4.0;
/// The penalty on how far a bone's end moves in the space of its first joint, in bone lengths.
const WANDER: f32 = 1.0;
/// The penalty for a limb without a foot or hand.
const NO_END: f32 = 0.45;
/// The penalty for a limb without a knee or elbow.
const NO_HINGE: f32 = 1.6;
/// The bonus for a limb whose end fans out into fingers.
const FINGERS: f32 = 0.6;
/// The bonus for each joint whose name agrees. Three of them do not outvote a clear shape.
const NAME: f32 = 0.25;

/// A chain of joints that could be a limb.
#[derive(Debug, Clone, Copy)]
pub(super) struct LimbChain {
    pub upper: usize,
    pub lower: Option<usize>,
    pub end: Option<usize>,
    /// Where the limb ends, in the space of its last joint.
    pub tip: Vec3,
    /// The lengths of the upper and the lower bone.
    pub lengths: [f32; 2],
    score: f32,
}

impl LimbChain {
    pub fn last(&self) -> usize {
        self.end.or(self.lower).unwrap_or(self.upper)
    }

    pub fn tip_in(&self, pose: &[Rigid]) -> Vec3 {
        pose[self.last()].point(self.tip)
    }

    pub fn length(&self) -> f32 {
        self.lengths[0] + self.lengths[1]
    }
}

/// Two chains that mirror each other, in no particular order.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pair {
    pub chains: [LimbChain; 2],
    /// The joint from which they branch.
    pub fork: Option<usize>,
    pub score: f32,
    /// By how many votes it beats the next reading of the same two limbs.
    pub lead: f32,
}

impl Pair {
    pub fn length(&self) -> f32 {
        (self.chains[0].length() + self.chains[1].length()) / 2.0
    }

    pub fn middle(&self, pose: &[Rigid]) -> Vec3 {
        centroid(self.chains.map(|chain| pose[chain.upper].translation))
    }

    /// How much the names of the joints speak for this kind of limb.
    pub fn named_as(&self, evidence: &Evidence, kind: LimbKind) -> f32 {
        let vote = |joint: Option<usize>, segment| match joint.and_then(|joint| evidence.named_part(joint)) {
            Some(part) if part == (kind, segment) => NAME,
            Some(_) => -NAME,
            None => 0.0,
        };
        let votes = |chain: &LimbChain| {
            vote(Some(chain.upper), Segment::Upper) + vote(chain.lower, Segment::Lower) + vote(chain.end, Segment::End)
        };
        self.chains.iter().map(votes).sum::<f32>() / 2.0
    }
}

/// One way for a bone to end: its last joint, its length, and the penalty for the joints inside it.
type BoneCandidate = (usize, f32, f32);

/// Every plausible pair of limbs.
pub(super) fn pairs(evidence: &Evidence) -> Vec<Pair> {
    let least_skin = LEAST_SKIN * evidence.total_area();
    let from = |joint: usize| if evidence.live[joint] { bones_from(evidence, joint).collect() } else { Vec::new() };
    let bones: Vec<Vec<BoneCandidate>> = (0..evidence.skeleton.len()).map(from).collect();
    let mut chains = Vec::new();
    for upper in evidence.live_joints() {
        let thin = if least_skin > 0.0 { (least_skin / evidence.area_below(upper)).ln().max(0.0) } else { 0.0 };
        let found = chains_from(evidence, &bones, upper);
        chains.extend(found.into_iter().map(|chain| LimbChain { score: chain.score - thin, ..chain }));
    }
    keep_best(&mut chains, MOST_CHAINS);
    let all = chains.iter().enumerate().flat_map(|(index, a)| chains[..index].iter().map(move |b| (a, b)));
    all.filter_map(|(a, b)| paired(evidence, a, b)).collect()
}

fn keep_best(chains: &mut Vec<LimbChain>, most: usize) {
    sort_by_score(chains, |chain| -chain.score);
    chains.truncate(most);
}

fn paired(evidence: &Evidence, a: &LimbChain, b: &LimbChain) -> Option<Pair> {
    let mismatch = |a: f32, b: f32| (a / b).ln().abs();
    let lopsided = mismatch(a.lengths[0], b.lengths[0]) + mismatch(a.lengths[1], b.lengths[1]);
    let are_alike = lopsided <= MOST_LOPSIDED && a.lower.is_some() == b.lower.is_some();
    if !are_alike || a.last() == b.last() || evidence.are_related(a.upper, b.upper) {
        return None;
    }
    let fork = evidence.fork(a.upper, b.upper);
    let length = (a.length() + b.length()) / 2.0;
    let off_centre =
        fork.map_or(0.0, |fork| (evidence.distance(fork, a.upper) - evidence.distance(fork, b.upper)).abs());
    let uneven_depth = evidence.between(fork, a.upper).len() != evidence.between(fork, b.upper).len();
    let score = (a.score + b.score) / 2.0
        - LOPSIDED * (lopsided / 2.0 + off_centre / length)
        - if uneven_depth { SKIPPED_JOINT } else { 0.0 };
    (evidence.distance(a.upper, b.upper) > 0.02 * length).then_some(Pair {
        chains: [*a, *b],
        fork,
        score,
        lead: f32::INFINITY,
    })
}

/// The best few chains that have their socket at a joint. `bones` holds those that start at each joint.
fn chains_from(evidence: &Evidence, bones: &[Vec<BoneCandidate>], upper: usize) -> Vec<LimbChain> {
    let shortest = SHORTEST_BONE * evidence.size;
    let mut chains = Vec::new();
    let mut add = |lower: Option<usize>, Ending { end, tip, score, .. }: Ending, first: f32| {
        let mut chain = LimbChain { upper, lower, end, tip, lengths: [first; 2], score };
        let second = evidence.over_poses(|pose| (chain.tip_in(pose) - pose[lower.unwrap_or(upper)].translation).norm());
        chain.lengths = if lower.is_some() { [first, second] } else { [second / 2.0; 2] };
        chain.score +=
            LONG * (chain.length() / evidence.size).ln() - UNEVEN * (chain.lengths[0] / chain.lengths[1]).ln().powi(2);
        if second > shortest && chain.score.is_finite() {
            chains.push(chain);
        }
    };
    for &(lower, first, skipped) in bones[upper].iter().filter(|&&(lower, ..)| evidence.live[lower]) {
        let upper_wander = wander(evidence, upper, lower);
        for ending in endings(evidence, &bones[lower], lower) {
            // Twist joints come in sets, so those of one bone make those of the other likely.
            let worse = skipped.max(ending.skipped);
            let against = if worse < SKIPPED_JOINT { worse } else { skipped + ending.skipped };
            let wanders = upper_wander + ending.end.map_or(0.0, |end| wander(evidence, lower, end));
            add(Some(lower), Ending { score: ending.score - against - WANDER * wanders, ..ending }, first);
        }
    }
    if evidence.stands {
        for ending in endings(evidence, &bones[upper], upper) {
            add(None, Ending { score: ending.score - ending.skipped - NO_HINGE, ..ending }, 0.0);
        }
    }
    keep_best(&mut chains, CHAINS_PER_SOCKET);
    chains
}

/// Each bone that could start at a joint.
fn bones_from<'a>(evidence: &'a Evidence, start: usize) -> impl Iterator<Item = BoneCandidate> + 'a {
    let mut level = vec![start];
    let levels = std::iter::repeat_with(move || {
        level = level
            .iter()
            .flat_map(|&joint| evidence.children(joint))
            .copied()
            .filter(|&joint| evidence.marks[joint])
            .collect();
        level.clone()
    });
    levels.take(MOST_JOINTS_IN_A_BONE).flatten().filter_map(move |end| {
        let length = (evidence.place(start) - evidence.place(end)).norm();
        let against = || Some(skipped(evidence, start, end)).filter(|&against| against < 2.0 * SKIPPED_JOINT);
        (length > SHORTEST_BONE * evidence.size)
            .then(against)?
            .map(|against| (end, evidence.distance(start, end), against))
    })
}

/// How far a bone's end moves in the space of its first joint, in bone lengths. Of two joints at one place, this tells
/// the one that swings the bone from the one that only carries it.
fn wander(evidence: &Evidence, start: usize, end: usize) -> f32 {
    if evidence.parent(end) == Some(start) {
        return 0.0;
    }
    let direction = |pose: &[Rigid]| unit(pose[start].inverse().point(pose[end].translation));
    let first = direction(&evidence.poses[0]);
    evidence.over_poses(|pose| (direction(pose) - first).norm())
}

/// The penalty for the joints that lie inside a bone.
fn skipped(evidence: &Evidence, start: usize, end: usize) -> f32 {
    let inner = evidence.between(Some(start), end);
    let in_line = if evidence.poses.len() > 1 { IN_LINE_IN_MOTION } else { IN_LINE_AT_REST };
    let mut total = 0.0;
    for (index, &joint) in inner.iter().enumerate() {
        let locate = |pose: &[Rigid]| {
            let [start, joint, end] = [start, joint, end].map(|joint| pose[joint].translation);
            let (nearest, along) = nearest_on_segment(joint, start, end);
            ((joint - nearest).norm() / (end - start).norm().max(1e-20), along)
        };
        let stray = evidence.over_poses(|pose| locate(pose).0);
        let along = locate(&evidence.poses[0]).1;
        let evenly_spaced = (along - (index + 1) as f32 / (inner.len() + 1) as f32).abs() < EVENLY;
        let against = match stray < IN_LINE {
            _ if names::is_twist(evidence.name(joint)) => SKIPPED_TWIST,
            true if evenly_spaced || !(0.01..0.99).contains(&along) => SKIPPED_TWIST,
            // What is in line before a mere tip is a straight wrist.
            true if evidence.reach(end) > SHORTEST_BONE * evidence.size => in_line,
            _ => SKIPPED_JOINT,
        };
        total += against + STRAY * stray;
        if total > 2.0 * SKIPPED_JOINT {
            break;
        }
    }
    total
}

/// One way for a limb to end.
#[derive(Clone, Copy)]
struct Ending {
    end: Option<usize>,
    tip: Vec3,
    score: f32,
    /// The penalty for the joints inside the last bone, which `score` leaves out.
    skipped: f32,
}

/// The ways in which a limb whose last long bone starts at `bone` can end, given the `candidates` for that bone.
fn endings(evidence: &Evidence, candidates: &[BoneCandidate], bone: usize) -> Vec<Ending> {
    let at_joint = |end, score| Ending { end: Some(end), tip: Vec3::zeros(), score, skipped: 0.0 };
    let at_tip = |tip, score| Ending { end: None, tip, score: score - NO_END, skipped: 0.0 };
    if let Some(wrist) = bare_wrist(evidence, bone) {
        return vec![at_tip(wrist, NO_END + FINGERS)];
    }
    let mut endings: Vec<Ending> = candidates
        .iter()
        .copied()
        .filter(|&(end, ..)| evidence.live[end] || evidence.flesh.is_empty() || evidence.parent(end) == Some(bone))
        .filter(|&(end, length, _)| !is_spur(evidence, end, length))
        .map(|(end, _, skipped)| match evidence.live[end] {
            true => Ending { skipped, ..at_joint(end, if fans_out(evidence, end) { FINGERS } else { 0.0 }) },
            false => Ending { skipped, ..at_tip(evidence.seen_from(bone, end), 0.0) },
        })
        .collect();
    let ends_here = evidence.live_children(bone).all(|child| evidence.live_children(child).next().is_none());
    if let Some(tip) = ends_here.then(|| evidence.far_end(bone)).flatten() {
        endings.push(at_tip(tip, -SKIPPED_JOINT * evidence.live_children(bone).count().min(1) as f32));
    }
    endings
}

/// Whether a joint at the end of a bone of this length only sits beside the foot or hand.
fn is_spur(evidence: &Evidence, joint: usize, length: f32) -> bool {
    let siblings = evidence.parent(joint).into_iter().flat_map(|parent| evidence.live_children(parent));
    siblings
        .filter(|&other| other != joint && evidence.distance(joint, other) < SPUR_GAP * length)
        .any(|other| evidence.reach(other) > SPUR_RATIO * evidence.reach(joint))
}

/// Whether three or more chains start around a joint.
fn fans_out(evidence: &Evidence, joint: usize) -> bool {
    evidence.live_children(joint).filter(|&child| !evidence.coincide(joint, child)).count() >= 3
}

/// Where the wrist is on a forearm that carries the fingers itself.
pub(super) fn bare_wrist(evidence: &Evidence, bone: usize) -> Option<Vec3> {
    let bases = || evidence.live_children(bone).map(|child| evidence.seen_from(bone, child));
    let wrist = (evidence.live_children(bone).count() >= 3).then(|| centroid(bases()))?;
    let reach =
        |child| evidence.subtree(child).into_iter().map(|joint| evidence.distance(child, joint)).fold(0.0, f32::max);
    // A hand also has a fan of children, but they start apart, and reach about as far again as it does.
    let are_fingers = || {
        evidence.live_children(bone).all(|child| reach(child) < 0.55 * wrist.norm())
            || bases().all(|base| (base - wrist).norm() < 0.02 * wrist.norm())
    };
    let is_long = wrist.norm() > 0.12 * evidence.size;
    (is_long && bases().all(|base| (base - wrist).norm() < 0.25 * wrist.norm()) && are_fingers()).then_some(wrist)
}
