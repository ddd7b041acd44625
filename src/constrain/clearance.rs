//! Hands and forearms stay out of the trunk, the head and the thighs, and feet out of each other.

use super::freedoms::limb_group;
use super::{Setting, strength};
use crate::anatomy::{LimbKind, Part};
use crate::math::signal::{percentile, spread};
use crate::solve::{Constraint, Goal, Outside, Strength};

/// A hand and a forearm press this far into the flesh of a body, and two shoes' hulls into each other, in metres.
const HAND_OVERLAP: f32 = 0.003;
const FOREARM_OVERLAP: f32 = 0.02;
const FEET_OVERLAP: f32 = 0.01;

/// A body that the take's limbs reach deep into is a fat or a padded one, and holding them wholly out would splay
/// them. It yields by this share of the depth beyond the first length, up to the second, in metres.
const YIELD: f32 = 0.4;
const FIRM_DEPTH: f32 = 0.04;
const MOST_YIELD: f32 = 0.03;
/// That depth is judged from this many frames.
const SAMPLES: usize = 24;

pub(super) fn add(setting: &Setting, constraints: &mut Vec<Constraint>) {
    let (rig, surface) = (&setting.figure.rig, &setting.figure.surface);
    let mut keep_out = |limb: usize, patch: usize, solid: usize, overlap: f32, strength: Strength| {
        // Whatever overlap the character was modelled with is allowed.
        let at_rest =
            Outside::gap(&surface.patches[patch], &surface.solids[solid], &rig.rest, 0).map_or(0.0, |gap| -gap);
        let depth = |frame| {
            Outside::gap(&setting.patches[patch], &surface.solids[solid], setting.poses.frame(frame), frame)
                .map_or(0.0, |gap| -gap)
        };
        let deepest = percentile(spread(setting.poses.frames(), SAMPLES).map(depth), 0.9).unwrap_or(0.0);
        let yielded = (YIELD * (deepest - FIRM_DEPTH)).clamp(0.0, MOST_YIELD);
        let outside = Goal::Outside(Outside { patch, solid, overlap: (overlap + yielded).max(at_rest) });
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
        let forearm = surface.shaft_of_limb.get(&index);
        for solid in rig.body.trunk().chain(legs().map(|leg| leg.upper)).filter_map(|bone| surface.solid(bone)) {
            keep_out(index, end, solid, HAND_OVERLAP, strength::OUTSIDE);
            forearm
                .into_iter()
                .for_each(|&forearm| keep_out(index, forearm, solid, FOREARM_OVERLAP, strength::FOREARM_OUTSIDE));
        }
    }
}
