//! Hands and forearms stay out of the trunk, the head and the thighs, and feet out of each other.

use super::freedoms::limb_group;
use super::{Setting, strength};
use crate::anatomy::{LimbKind, Part};
use crate::solve::{Constraint, Goal, Outside, Strength};

/// A forearm presses this far into the flesh of a body, and two shoes' hulls into each other, in metres.
const FOREARM_OVERLAP: f32 = 0.025;
const FEET_OVERLAP: f32 = 0.01;

pub(super) fn add(setting: &Setting, constraints: &mut Vec<Constraint>) {
    let (rig, surface) = (&setting.figure.rig, &setting.figure.surface);
    let mut keep_out = |limb: usize, patch: usize, solid: usize, overlap: f32, strength: Strength| {
        // Whatever overlap the character was modelled with is allowed.
        let at_rest =
            Outside::gap(&surface.patches[patch], &surface.solids[solid], &rig.rest, 0).map_or(0.0, |gap| -gap);
        let outside = Goal::Outside(Outside { patch, solid, overlap: overlap.max(at_rest) });
        constraints.push(Constraint {
            is_shared: false,
            ..Constraint::new(outside, 0..setting.poses.frames(), strength, limb_group(limb))
        });
    };
    let legs = || rig.body.limbs_of(LimbKind::Leg);
    for (index, limb) in rig.body.limbs.iter().enumerate() {
        let end = surface.of_part[&Part::End(index)];
        if limb.kind == LimbKind::Leg {
            let other_feet =
                legs().filter(|other| other.upper != limb.upper).filter_map(|other| surface.solid(other.end?));
            other_feet.for_each(|solid| keep_out(index, end, solid, FEET_OVERLAP, strength::FEET_APART));
            continue;
        }
        let forearm = limb.lower.and_then(|lower| surface.of_bone.get(&lower));
        for solid in rig.body.trunk().chain(legs().map(|leg| leg.upper)).filter_map(|bone| surface.solid(bone)) {
            keep_out(index, end, solid, 0.0, strength::OUTSIDE);
            forearm
                .into_iter()
                .for_each(|&forearm| keep_out(index, forearm, solid, FOREARM_OVERLAP, strength::OUTSIDE));
        }
    }
}
