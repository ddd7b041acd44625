//! Finds the fingers of a hand and the toes of a foot.

use super::bone_map::{Finger, Limb};
use super::evidence::Evidence;
use super::names;
use super::role::Digit;
use crate::math::{Vec3, angle_between, best_by, centroid, horizontal, reject, sort_by_rank, sort_by_score, unit};

/// No finger reaches farther from the wrist than this share of the arm's length; what does is a prop.
const LONGEST_HAND: f32 = 0.9;
/// A lone chain that leaves the hand at more than this angle is a thumb, in radians.
const THUMB_ANGLE: f32 = 0.55;
/// Seen from above, a joint at more than this angle to the foot's skin is a heel, in radians.
const HEEL_ANGLE: f32 = 2.1;

/// The joint at the ball of the foot: the child that reaches farthest, so not a heel.
pub(super) fn toes(evidence: &Evidence, foot: usize) -> Option<usize> {
    let reach = |&child: &usize| {
        let farthest = evidence
            .subtree(child)
            .into_iter()
            .filter(|&joint| evidence.live[joint])
            .map(|joint| evidence.distance(foot, joint));
        farthest.fold(0.0, f32::max)
    };
    let ahead = evidence.far_end(foot).map(|end| horizontal(evidence.poses[0][foot].rotation * end));
    let is_heel = |child: usize| {
        let offset = horizontal(evidence.place(child) - evidence.place(foot));
        !evidence.coincide(foot, child) && ahead.is_some_and(|ahead| angle_between(offset, ahead) > HEEL_ANGLE)
    };
    let child = best_by(evidence.live_children(foot).filter(|&child| !is_heel(child)), reach)?;
    if evidence.coincide(foot, child) {
        evidence.live_children(child).find(|&next| !evidence.coincide(foot, next))
    } else {
        Some(child)
    }
}

/// The fingers of an arm, from the thumb across.
pub(super) fn fingers(evidence: &Evidence, arm: &Limb) -> Vec<Finger> {
    let hand = Hand { evidence, joint: arm.last(), wrist: arm.tip };
    let reach = LONGEST_HAND * arm.length_in(&evidence.poses[0]);
    let mut chains = hand.branches();
    chains.retain(|chain| !names::is_prop(evidence.name(chain[0])) && hand.seen(chain[0]).norm() < reach);
    if arm.end.is_none() {
        chains.retain(|chain| hand.seen(chain[0]).norm() < 0.5 * arm.tip.norm());
    }
    // Beside real fingers, a chain of one joint is a helper or a place for a prop.
    if chains.iter().filter(|chain| chain.len() > 1).count() > 2 {
        chains.retain(|chain| chain.len() > 1);
    }
    let starts: Vec<usize> = chains.iter().map(|chain| chain[0]).collect();
    for chain in &mut chains {
        let shares_start = starts.iter().any(|&other| other != chain[0] && evidence.coincide(other, chain[0]));
        chain.drain(..usize::from(shares_start && chain.len() > 3));
    }
    let mut fingers = Vec::new();
    fingers.extend(hand.thumb(&chains).map(|thumb| Finger { digit: Digit::Thumb, bones: chains.remove(thumb) }));
    chains.iter_mut().for_each(|chain| hand.drop_metacarpal(chain));
    let named = |chain: &Vec<usize>| names::digit(evidence.name(chain[0]));
    match fingers.first() {
        Some(thumb) if chains.len() > 1 => {
            let knuckles = || chains.iter().map(|chain| hand.seen(chain[0]));
            let along = unit(centroid(knuckles()));
            let outermost = best_by(knuckles(), |knuckle| reject(*knuckle, along).norm()).unwrap_or_default();
            let row = reject(outermost, along);
            let from_thumb = row * -row.dot(&hand.seen(thumb.bones[thumb.bones.len() / 2])).signum();
            sort_by_score(&mut chains, |chain| hand.seen(chain[0]).dot(&from_thumb));
        }
        _ => sort_by_rank(&mut chains, |chain| named(chain).map_or(0, |digit| 1 + digit as usize)),
    }
    fingers.extend(chains.into_iter().zip(&Digit::ALL[1..]).map(|(bones, &digit)| Finger { digit, bones }));
    fingers.iter_mut().for_each(|finger| finger.bones.truncate(3));
    fingers
}

struct Hand<'a> {
    evidence: &'a Evidence<'a>,
    joint: usize,
    /// Where the wrist is, in the joint's space.
    wrist: Vec3,
}

impl Hand<'_> {
    /// The offset from the wrist to a joint, in the hand's space.
    fn seen(&self, joint: usize) -> Vec3 {
        self.evidence.seen_from(self.joint, joint) - self.wrist
    }

    /// The unbranched chain that ends at each last joint, listed from the hand outwards.
    fn branches(&self) -> Vec<Vec<usize>> {
        let evidence = self.evidence;
        let children = |joint| evidence.live_children(joint).count();
        let ends = evidence
            .subtree(self.joint)
            .into_iter()
            .skip(1)
            .filter(|&joint| evidence.live[joint] && children(joint) == 0);
        let chain = |end| {
            let mut chain: Vec<usize> =
                evidence.lineage(end).take_while(|&joint| joint != self.joint && children(joint) < 2).collect();
            chain.reverse();
            // A last bone that moves no skin still counts, so that the others keep their places in the finger.
            let is_inner = |&&joint: &&usize| evidence.marks[joint] && !evidence.children(joint).is_empty();
            chain.extend(evidence.children(end).iter().find(is_inner).filter(|_| chain.len() == 2));
            chain
        };
        ends.map(chain).collect()
    }

    /// Which way a chain lies from the wrist.
    fn direction(&self, chain: &[usize]) -> Vec3 {
        let joint = chain[1.min(chain.len() - 1)];
        let tip = || self.evidence.bone_end(joint).map(|end| self.evidence.poses[0][joint].point(end));
        match tip().filter(|_| chain.len() == 1) {
            Some(tip) => self.evidence.poses[0][self.joint].inverse().point(tip) - self.wrist,
            None => self.seen(joint),
        }
    }

    /// The chain that stands most apart from the rest, if any does.
    fn thumb(&self, chains: &[Vec<usize>]) -> Option<usize> {
        let forearm = self
            .evidence
            .parent(self.joint)
            .map_or(self.wrist, |parent| self.wrist - self.evidence.seen_from(self.joint, parent));
        let apart = |index: usize| {
            let others = (0..chains.len()).filter(|&other| other != index).map(|other| self.direction(&chains[other]));
            let from = if chains.len() > 2 { centroid(others) } else { forearm };
            let name = match chains[index].iter().find_map(|&joint| names::digit(self.evidence.name(joint))) {
                Some(Digit::Thumb) => 0.6,
                Some(_) => -0.3,
                None => 0.0,
            };
            angle_between(self.direction(&chains[index]), from) + name
        };
        best_by(0..chains.len(), |&index| apart(index)).filter(|&index| chains.len() > 4 || apart(index) > THUMB_ANGLE)
    }

    /// Drops a first bone that lies inside the palm: it starts nearer to the wrist than it is long.
    fn drop_metacarpal(&self, chain: &mut Vec<usize>) {
        if chain.len() > 2 && self.seen(chain[0]).norm() < self.evidence.distance(chain[0], chain[1]) {
            chain.remove(0);
        }
    }
}
