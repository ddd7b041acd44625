//! Hands and forearms stay out of the trunk, the head and the thighs, and feet out of each other.

use std::ops::Range;

use super::{Inputs, freedoms, strength};
use crate::anatomy::{Part, Side};
use crate::math::Vec3;
use crate::retarget::solve::{Constraint, Obstacle, Outside, Solver, Term};
use crate::source::contact::Overlaps;
use crate::target::{Clearance, TargetBody};

/// How far a part may always press into what it meets, in metres.
const HAND_OVERLAP: f32 = 0.002;
const FEET_OVERLAP: f32 = 0.01;
/// A part is moved out of the body by up to this much for nothing, in metres. Where it needs more, flesh gives way first.
const SLIGHT: f32 = 0.022;
/// Flesh gives way by this many metres, plus this share of the part's radius.
const GIVE: (f32, f32) = (0.02, 0.25);

/// A foot, and a hand at its own thigh, get out towards their own side. Elsewhere hands get out in front, where they
/// can still meet.
const SIDEWAYS: Vec3 = Vec3::new(1.2, 0.0, 0.2);
const FORWARDS: Vec3 = Vec3::new(0.2, 0.0, 0.4);

/// Whatever overlap the character was modelled with is allowed, and so is what was animated.
pub(super) fn add(&Inputs { body, contacts, poses }: &Inputs, constraints: &mut Vec<Constraint>) {
    let bone_map = &body.rig.bone_map;
    let Overlaps { arms, legs, .. } = contacts.overlaps.unwrap_or_default();
    for &Clearance { part, ref solids } in &body.surface.clearances {
        let (Part::End(limb) | Part::Middle(limb)) = part else { continue };
        let (overlap, strength) = match part {
            _ if bone_map.is_foot(part) => (FEET_OVERLAP.max(legs), strength::FEET_APART),
            Part::End(_) => (HAND_OVERLAP.max(arms), strength::OUTSIDE),
            _ => (arms, strength::FOREARM_OUTSIDE),
        };
        let obstacle =
            |&(solid, modelled): &(usize, f32)| obstacle(body, bone_map.limbs[limb].side, solid, overlap.max(modelled));
        let obstacles = solids.iter().map(obstacle).collect();
        let outside = Outside { patches: body.surface.pieces[&part].clone(), obstacles, give: vec![0.0] };
        constraints.push(Constraint::new(outside, 0..poses.frames(), strength, freedoms::of_part(bone_map, part)));
    }
}

/// A solid as an obstacle to a limb on one side.
pub(super) fn obstacle(body: &TargetBody, side: Side, solid: usize, overlap: f32) -> Obstacle {
    let bone = body.surface.solids[solid].bone;
    let limbs = &body.rig.bone_map.limbs;
    let is_beside = limbs.iter().any(|leg| leg.end == Some(bone) || leg.side == side && leg.upper == bone);
    let escape = if is_beside { SIDEWAYS } else { FORWARDS };
    Obstacle { solid, overlap, escape: escape.component_mul(&Vec3::new(side.sign(), 1.0, 1.0)) }
}

/// Lets flesh give way wherever the base motion is deep in it. The `indices` are of what [`add`] has made.
pub(super) fn let_flesh_give(solver: &mut Solver, indices: Range<usize>, body: &TargetBody) {
    solver.measure(|index, _| indices.contains(&index));
    for index in indices {
        let mut depths = vec![0.0; solver.constraints()[index].frames.end];
        solver.misses(index).for_each(|(frame, depth)| depths[frame] = depth);
        if let Term::Outside(Outside { patches, give, .. }) = solver.term_mut(index) {
            let radius = patches.first().map_or(0.0, |&patch| body.surface.patches[patch].margin);
            *give = depths.iter().map(|depth| (depth - SLIGHT).clamp(0.0, GIVE.0 + GIVE.1 * radius)).collect();
        }
    }
}
