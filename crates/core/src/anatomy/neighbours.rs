//! Tells from the skin alone which bone hangs from which: a bone turns about its joint, so its parent's skin is there.
//!
//! Costs are sums of votes on a logarithmic scale. Their weights were fitted to the trees of twenty public characters.

use super::evidence::{Evidence, Link};
use super::flesh::Flesh;
use super::names;
use crate::math::signal::smoothstep;
use crate::math::{Vec3, best_by, sort_by_score, unit};

/// The cost of the joint's distance from the parent's skin.
const REMOTE: f32 = 2.9;
/// The cost of the parent's size. Large pieces of skin enclose many joints that are not theirs.
const LARGE: f32 = 2.6;
/// The bonus for the share of the bone's skin that runs into the parent's, and the share that counts as none.
const SEAM: f32 = 0.7;
const NO_SEAM: f32 = 1e-3;
/// The bonus for a bone that points away from its parent's joint.
const ONWARD: f32 = 1.4;
/// The bonus for a joint that its parent points at.
const AHEAD: f32 = 1.3;
/// The cost of a joint that is beside a limb's bone of its own size, as two fingers are, and not at its end.
const BESIDE: f32 = 4.0;
/// The cost of hanging from a bone that is off the middle, for one that is not on its side.
const ACROSS: f32 = 5.0;
/// The bonus for names that agree, as those of a finger's bones do.
const NAME: f32 = 2.5;

/// The middle plane is looked for between this many of the largest bones, in pairs whose areas are within this ratio.
const LARGEST: usize = 16;
const ALIKE: f32 = 1.35;
/// Each bone is offered this many parents.
const CHOICES: usize = 8;

/// Hangs each of the `loose` bones from another in the tree, the likeliest first, until one is left over as the root.
///
/// A bone that is a `gap` away from all other skin stays loose too.
pub(super) fn hang(evidence: &Evidence, links: &mut [Link], loose: &[usize], gap: f32) {
    let is_bone = |&joint: &usize| evidence.area(joint) > 0.0 && !matches!(links[joint], Link::Control(_));
    let bones: Vec<usize> = evidence.live_joints().filter(is_bone).collect();
    let sides = sides(evidence, &bones);
    let mut all = Vec::new();
    for &joint in loose {
        let is_near = |&&parent: &&usize| {
            let flesh = &evidence.flesh[parent];
            parent != joint && (evidence.place(joint) - flesh.centre).norm() < gap + 2.0 * flesh.radius()
        };
        let offer = |&parent: &usize| (cost(evidence, joint, parent, &sides), joint, parent);
        let mut offers: Vec<_> = bones.iter().filter(is_near).map(offer).collect();
        sort_by_score(&mut offers, |offer| offer.0);
        let named = |(cost, joint, parent)| {
            (cost - NAME * names::kinship(evidence.name(joint), evidence.name(parent)), joint, parent)
        };
        all.extend(offers.into_iter().take(CHOICES).map(named));
    }
    sort_by_score(&mut all, |offer| offer.0);
    let mut children = vec![Vec::new(); links.len()];
    for (_, joint, parent) in all {
        if links[joint] == Link::Top && !Link::leads_to(links, parent, joint) {
            links[joint] = Link::Guessed(parent);
            children[parent].push(joint);
        }
    }

    // A finger may seem to hang from the next, and a thumb from the forearm. But they all fan out from the hand.
    for hand in bones.into_iter().filter(|&bone| sides[bone] != 0 && children[bone].len() >= 3) {
        let Some(forearm) = links[hand].parent().filter(|&forearm| sides[forearm] == sides[hand]) else { continue };
        let wrist = evidence.place(hand);
        let is_beyond_wrist = |&&other: &&usize| {
            other != hand && (evidence.flesh[other].centre - wrist).dot(&(wrist - evidence.place(forearm))) > 0.0
        };
        let on_fingers = children[hand].iter().flat_map(|&finger| children[finger].iter().skip(1));
        for &finger in on_fingers.chain(children[forearm].iter().filter(is_beyond_wrist)) {
            if !Link::leads_to(links, hand, finger) {
                links[finger] = Link::Guessed(hand);
            }
        }
    }
}

fn cost(evidence: &Evidence, joint: usize, parent: usize, sides: &[i8]) -> f32 {
    let [own, theirs] = [joint, parent].map(|bone| &evidence.flesh[bone]);
    // A short link, or skin that is centred on its joint, has little direction.
    let softened = |vector: Vec3, length: f32| vector / vector.norm().hypot(length).max(f32::MIN_POSITIVE);
    let link = softened(evidence.place(joint) - evidence.place(parent), 0.003 * evidence.size);
    let along = |bone: usize, flesh: &Flesh| softened(flesh.centre - evidence.place(bone), 0.3 * flesh.radius());
    let shared = if own.area > 0.0 { own.seam(parent) / own.area } else { 0.0 };
    let ahead = link.dot(&along(parent, theirs));
    let mut cost = REMOTE * theirs.remoteness(evidence.place(joint)).ln_1p()
        + LARGE * (theirs.radius() / evidence.size).max(1e-4).ln()
        - SEAM * (shared + NO_SEAM).ln()
        - ONWARD * link.dot(&along(joint, own))
        - AHEAD * ahead;
    if sides[parent] != 0 {
        let likeness = (own.radius() / theirs.radius()).powi(2).min(1.0);
        cost += BESIDE * smoothstep(1.0, 0.5, ahead) * likeness;
        cost += ACROSS * f32::from(sides[joint] != sides[parent]);
    }
    cost
}

/// For each joint, the side of the body's middle plane that its skin is on: 1, -1, or 0 if it lies across it.
fn sides(evidence: &Evidence, bones: &[usize]) -> Vec<i8> {
    let mut largest: Vec<&Flesh> = bones.iter().map(|&bone| &evidence.flesh[bone]).collect();
    sort_by_score(&mut largest, |flesh| -flesh.area);
    largest.truncate(2 * LARGEST);
    let tried = &largest[..LARGEST.min(largest.len())];
    let pairs =
        tried.iter().enumerate().flat_map(|(index, small)| tried[..index].iter().map(move |large| (large, small)));
    let planes = (pairs.filter(|(large, small)| large.area < ALIKE * small.area))
        .map(|(large, small)| (unit(large.centre - small.centre), (large.centre + small.centre) / 2.0));
    let asymmetry = |&(normal, origin): &(Vec3, Vec3)| {
        let gap = |flesh: &&Flesh| {
            let image = flesh.centre - normal * 2.0 * normal.dot(&(flesh.centre - origin));
            flesh.area * largest.iter().map(|other| (other.centre - image).norm()).fold(f32::MAX, f32::min)
        };
        largest.iter().map(gap).sum::<f32>()
    };
    let (normal, origin) = best_by(planes, |plane| -asymmetry(plane)).unwrap_or_default();
    evidence.flesh.iter().map(|flesh| flesh.side(normal, origin)).collect()
}
