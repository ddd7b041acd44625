//! Hands and forearms stay out of the trunk, the head and the thighs, and feet out of each other.

use super::{Inputs, freedoms, strength};
use crate::anatomy::{LimbKind, Part};
use crate::data::poses::WorldClip;
use crate::math::Vec3;
use crate::retarget::solve::{Constraint, Groups, Obstacle, Outside, Solver, Term};
use crate::source::contact::Overlaps;
use crate::target::TargetBody;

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

/// Each part that must stay out of some solids, with those solids.
pub(super) fn pairs(body: &TargetBody) -> Vec<(Part, Vec<usize>)> {
    let bone_map = &body.rig.bone_map;
    let legs = || bone_map.limbs_of(LimbKind::Leg);
    let solids = |bones: &mut dyn Iterator<Item = usize>| bones.filter_map(|bone| body.surface.solid(bone)).collect();
    let of = |&part: &Part| match part {
        Part::End(limb) if bone_map.is_foot(part) => (
            part,
            solids(&mut legs().filter(|other| other.upper != bone_map.limbs[limb].upper).filter_map(|other| other.end)),
        ),
        _ => (part, solids(&mut bone_map.trunk().chain(legs().map(|leg| leg.upper)))),
    };
    body.surface.pieces.keys().map(of).collect()
}

/// How deep each of the [`pairs`] goes into each of its solids in some poses, at most.
pub(super) fn depths(body: &TargetBody, poses: &WorldClip) -> Vec<Vec<f32>> {
    let pairs = pairs(body);
    let linkage = freedoms::linkage(body);
    let mut solver = Solver::new(&linkage, super::shapes(body), poses, Vec::new());
    let mut add = |(part, solids): &(Part, Vec<usize>)| {
        solver.add(solids.iter().map(|&solid| {
            let obstacles = vec![Obstacle { solid, overlap: 0.0, escape: Vec3::zeros() }];
            let outside = Outside { patches: body.surface.pieces[part].clone(), obstacles, give: vec![0.0] };
            Constraint::new(outside, 0..poses.frames(), strength::OUTSIDE, Groups::NONE)
        }))
    };
    let indices: Vec<_> = pairs.iter().map(&mut add).collect();
    solver.measure(|_, _| true);
    indices
        .into_iter()
        .map(|indices| {
            indices.map(|index| solver.worst(index, &(0..poses.frames())).map_or(0.0, |miss| miss.size)).collect()
        })
        .collect()
}

pub(super) fn add(&Inputs { body, contacts, poses }: &Inputs, constraints: &mut Vec<Constraint>) {
    let bone_map = &body.rig.bone_map;
    // Whatever overlap the character was modelled with is allowed, and so is what was animated.
    let modelled = depths(
        body,
        &WorldClip::from_fn(poses.rate, 1, body.rig.rest.len(), |_, pose| pose.copy_from_slice(&body.rig.rest)),
    );
    let Overlaps { arms, legs } = contacts.overlaps.unwrap_or_default();
    let linkage = freedoms::linkage(body);
    let mut probe = Solver::new(&linkage, super::shapes(body), poses, Vec::new());
    for ((part, solids), modelled) in pairs(body).into_iter().zip(modelled) {
        let (Part::End(limb) | Part::Middle(limb)) = part else { continue };
        let side = bone_map.limbs[limb].side;
        let (overlap, strength) = match part {
            _ if bone_map.is_foot(part) => (FEET_OVERLAP.max(legs), strength::FEET_APART),
            Part::End(_) => (HAND_OVERLAP.max(arms), strength::OUTSIDE),
            _ => (arms, strength::FOREARM_OUTSIDE),
        };
        let obstacle = |(solid, modelled): (usize, f32)| {
            let is_own_thigh =
                bone_map.limbs.iter().any(|leg| leg.side == side && leg.upper == body.surface.solids[solid].bone);
            let escape = if is_own_thigh || bone_map.is_foot(part) { SIDEWAYS } else { FORWARDS };
            Obstacle {
                solid,
                overlap: overlap.max(modelled),
                escape: escape.component_mul(&Vec3::new(side.sign(), 1.0, 1.0)),
            }
        };
        let obstacles = solids.into_iter().zip(modelled).map(obstacle).collect();
        let outside = Outside { patches: body.surface.pieces[&part].clone(), obstacles, give: vec![0.0] };
        probe.add([Constraint::new(outside, 0..poses.frames(), strength, freedoms::of_part(bone_map, part))]);
    }
    probe.measure(|_, _| true);
    for (index, mut constraint) in probe.constraints().iter().cloned().enumerate() {
        if let Term::Outside(Outside { patches, give, .. }) = &mut constraint.term {
            let radius = patches.first().map_or(0.0, |&patch| body.surface.patches[patch].margin);
            *give = vec![0.0; poses.frames()];
            for (frame, depth) in probe.misses(index) {
                give[frame] = (depth - SLIGHT).clamp(0.0, GIVE.0 + GIVE.1 * radius);
            }
        }
        constraints.push(constraint);
    }
}
