//! Finds the mirrored pairs of chains that could be limbs: two long bones with a hinge between them.
//!
//! Scores are sums of votes on a logarithmic scale, on which a difference of one is decisive.

use super::evidence::Evidence;
use super::names;
use super::role::{LimbKind, Segment};
use crate::math::{Rigid, Vec3, best_by, centroid, nearest_on_segment};

/// No bone of a limb is shorter than this share of the body's size.
const SHORTEST_BONE: f32 = 0.03;
/// A bone of a limb is never split into more joints than this.
const MOST_JOINTS_IN_A_BONE: usize = 5;
/// A twist joint strays from its bone's line by less than this share of the bone's length.
const IN_LINE: f32 = 0.02;
/// Only this many of the best chains are paired, which bounds the work on huge skeletons.
const MOST_CHAINS: usize = 96;
const CHAINS_PER_SOCKET: usize = 4;

/// The vote for each doubling of length is this times ln 2: limbs are the longest chains of a body.
const LONG: f32 = 2.0;
/// Against the squared logarithm of the ratio of a limb's two bones, which are about equal in any body.
const UNEVEN: f32 = 1.5;
/// Against the logarithm of the ratio of lengths on the two sides.
const LOPSIDED: f32 = 6.0;
/// Against each joint inside a bone: little for a twist joint, much for any other.
const SKIPPED_TWIST: f32 = 0.12;
const SKIPPED_JOINT: f32 = 0.8;
/// Against a limb without a foot or hand, and against one without a knee or elbow.
const NO_END: f32 = 0.45;
const NO_HINGE: f32 = 1.6;
/// For an end that fans out into fingers.
const FINGERS: f32 = 0.6;
/// For each joint whose name agrees. Three of them do not outvote a clear shape.
const NAME: f32 = 0.25;

/// A possible limb.
#[derive(Debug, Clone, Copy)]
pub(super) struct Chain {
    pub upper: usize,
    pub lower: Option<usize>,
    pub end: Option<usize>,
    /// Where the limb ends, in the space of its last joint.
    pub tip: Vec3,
    /// Of the upper and the lower bone.
    pub lengths: [f32; 2],
    score: f32,
}

impl Chain {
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
    pub chains: [Chain; 2],
    /// The joint from which they branch.
    pub fork: Option<usize>,
    pub score: f32,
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
        let vote = |joint: Option<usize>, segment| match joint.and_then(|joint| names::limb_part(evidence.name(joint)))
        {
            Some(part) if part == (kind, segment) => NAME,
            Some(_) => -NAME,
            None => 0.0,
        };
        let votes = |chain: &Chain| {
            vote(Some(chain.upper), Segment::Upper) + vote(chain.lower, Segment::Lower) + vote(chain.end, Segment::End)
        };
        self.chains.iter().map(votes).sum::<f32>() / 2.0
    }
}

/// Every plausible pair of limbs.
pub(super) fn pairs(evidence: &Evidence) -> Vec<Pair> {
    let mut chains: Vec<Chain> = evidence.live_joints().flat_map(|upper| chains_from(evidence, upper)).collect();
    keep_best(&mut chains, MOST_CHAINS);
    let all = chains.iter().enumerate().flat_map(|(index, a)| chains[..index].iter().map(move |b| (a, b)));
    all.filter_map(|(a, b)| paired(evidence, a, b)).collect()
}

fn keep_best(chains: &mut Vec<Chain>, most: usize) {
    chains.sort_by(|a, b| b.score.total_cmp(&a.score));
    chains.truncate(most);
}

fn paired(evidence: &Evidence, a: &Chain, b: &Chain) -> Option<Pair> {
    let mismatch = |a: f32, b: f32| (a / b).ln().abs();
    let lopsided = mismatch(a.lengths[0], b.lengths[0]) + mismatch(a.lengths[1], b.lengths[1]);
    let related = || evidence.is_under(a.upper, b.upper) || evidence.is_under(b.upper, a.upper);
    if lopsided > 0.7 || a.lower.is_some() != b.lower.is_some() || a.last() == b.last() || related() {
        return None;
    }
    let (fork, length) = (evidence.fork(a.upper, b.upper), (a.length() + b.length()) / 2.0);
    let off_centre =
        fork.map_or(0.0, |fork| (evidence.distance(fork, a.upper) - evidence.distance(fork, b.upper)).abs());
    let uneven_depth = evidence.between(fork, a.upper).len() != evidence.between(fork, b.upper).len();
    let score = (a.score + b.score) / 2.0
        - LOPSIDED * (lopsided / 2.0 + off_centre / length)
        - if uneven_depth { SKIPPED_JOINT } else { 0.0 };
    (evidence.distance(a.upper, b.upper) > 0.02 * length).then_some(Pair { chains: [*a, *b], fork, score })
}

/// The best few chains that have their socket at a joint.
fn chains_from(evidence: &Evidence, upper: usize) -> Vec<Chain> {
    let shortest = SHORTEST_BONE * evidence.size;
    let mut chains = Vec::new();
    let mut add = |lower: Option<usize>, Ending { end, tip, score }: Ending, first: f32| {
        let mut chain = Chain { upper, lower, end, tip, lengths: [first; 2], score };
        let second = evidence.over_poses(|pose| (chain.tip_in(pose) - pose[lower.unwrap_or(upper)].translation).norm());
        chain.lengths = if lower.is_some() { [first, second] } else { [second / 2.0; 2] };
        chain.score +=
            LONG * (chain.length() / evidence.size).ln() - UNEVEN * (chain.lengths[0] / chain.lengths[1]).ln().powi(2);
        if second > shortest && chain.score.is_finite() {
            chains.push(chain);
        }
    };
    for (lower, first, skipped) in bones_from(evidence, upper).filter(|&(lower, ..)| evidence.live[lower]) {
        for ending in endings(evidence, lower, upper) {
            add(Some(lower), Ending { score: ending.score - skipped, ..ending }, first);
        }
    }
    if evidence.stands {
        for ending in endings(evidence, upper, upper) {
            add(None, Ending { score: ending.score - NO_HINGE, ..ending }, 0.0);
        }
    }
    keep_best(&mut chains, CHAINS_PER_SOCKET);
    chains
}

/// Each joint that could end a bone starting at `start`: the joint, the length, and the votes against.
fn bones_from<'a>(evidence: &'a Evidence, start: usize) -> impl Iterator<Item = (usize, f32, f32)> + 'a {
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

/// The votes against the joints that lie inside a bone.
fn skipped(evidence: &Evidence, start: usize, end: usize) -> f32 {
    let inner = evidence.between(Some(start), end);
    let mut total = 0.0;
    for (index, &joint) in inner.iter().enumerate() {
        let locate = |pose: &[Rigid]| {
            let [start, joint, end] = [start, joint, end].map(|joint| pose[joint].translation);
            let (nearest, along) = nearest_on_segment(joint, start, end);
            ((joint - nearest).norm() / (end - start).norm().max(1e-20), along)
        };
        let (stray, along) = (evidence.over_poses(|pose| locate(pose).0), locate(&evidence.poses[0]).1);
        let evenly_spaced = (along - (index + 1) as f32 / (inner.len() + 1) as f32).abs() < 0.08;
        let is_twist = stray < IN_LINE && (evenly_spaced || !(0.01..0.99).contains(&along));
        total +=
            if is_twist || names::is_twist(evidence.name(joint)) { SKIPPED_TWIST } else { SKIPPED_JOINT } + 4.0 * stray;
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
}

/// The ways in which a limb whose last long bone starts at `bone` can end.
fn endings(evidence: &Evidence, bone: usize, socket: usize) -> Vec<Ending> {
    let at_joint = |end, score| Ending { end: Some(end), tip: Vec3::zeros(), score };
    let at_tip = |tip, score| Ending { end: None, tip, score: score - NO_END };
    if let Some(wrist) = bare_wrist(evidence, bone) {
        return vec![at_tip(wrist, NO_END + FINGERS)];
    }
    let mut endings: Vec<Ending> = bones_from(evidence, bone)
        .filter(|&(end, ..)| evidence.live[end] || evidence.flesh.is_empty() || evidence.parent(end) == Some(bone))
        .map(|(end, _, skipped)| match evidence.live[end] {
            true => at_joint(end, if fans_out(evidence, end) { FINGERS } else { 0.0 } - skipped),
            false => at_tip(evidence.seen_from(bone, end), -skipped),
        })
        .collect();
    let ends_here = evidence.live_children(bone).all(|child| evidence.live_children(child).next().is_none());
    if let Some(tip) = ends_here.then(|| evidence.far_end(bone)).flatten() {
        endings.push(at_tip(tip, -SKIPPED_JOINT * evidence.live_children(bone).count().min(1) as f32));
        endings.extend(detached_end(evidence, bone, socket, tip).map(|end| at_joint(end, -SKIPPED_TWIST)));
    }
    endings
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
    let is_long = wrist.norm() > 0.15 * evidence.size;
    (is_long && bases().all(|base| (base - wrist).norm() < 0.25 * wrist.norm()) && are_fingers()).then_some(wrist)
}

/// A skinned foot or hand that hangs elsewhere in the tree, but sits where this bone's skin ends.
fn detached_end(evidence: &Evidence, bone: usize, socket: usize, tip: Vec3) -> Option<usize> {
    let place = evidence.poses[0][bone].point(tip);
    let is_loose = |joint: usize| {
        let has_skinned_parent = evidence.parent(joint).is_some_and(|parent| evidence.area(parent) > 0.0);
        evidence.area(joint) > 0.0
            && !has_skinned_parent
            && !evidence.is_under(joint, socket)
            && !evidence.is_under(socket, joint)
    };
    let gap = |joint: usize| (evidence.place(joint) - place).norm();
    best_by(evidence.live_joints().filter(|&joint| gap(joint) < 0.6 * tip.norm() && is_loose(joint)), |&joint| {
        -gap(joint)
    })
}
