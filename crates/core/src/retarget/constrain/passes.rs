//! Which groups are settled together, where, and in what order.
//!
//! First comes whatever carries the body, then the arms on the body as it now moves, and last the whole body for what
//! the user asks. A group that misses nothing is left alone, so a constraint that is already met changes nothing.

use std::ops::Range;

use super::freedoms::{ARMS, LEGS, TRUNK, UPPER, of_limb, of_part};
use super::user_constraints::UserTerms;
use super::{Inputs, strength, supports, touches};
use crate::anatomy::Part;
use crate::data::poses::WorldClip;
use crate::math::UP;
use crate::math::signal::{bridged, runs, widened};
use crate::retarget::solve::{Constraint, Groups, Solver, Term};
use crate::source::contact::{Contact, Contacts, Region, Touch};
use crate::target::TargetBody;

/// A group starts to move this long before it is needed, in seconds.
const LEAD_IN: f32 = 0.5;
/// The solve may bring a head this much nearer to the floor, in metres.
const HEAD_ROOM: f32 = 0.15;
/// The trunk helps a hand that misses its place on the body by more than this, in metres.
const OUT_OF_REACH: f32 = 0.08;
/// A hand that strays by less than this from what it holds needs no work, in metres.
const HELD: f32 = 0.008;
/// A user constraint that misses by less than this needs no work, in metres or radians.
const MET: f32 = 1e-3;

/// The groups that move in each frame, given the spans in which they are needed.
pub(super) fn moving(poses: &WorldClip, needs: impl IntoIterator<Item = (Groups, Range<usize>)>) -> Vec<Groups> {
    let mut moving = vec![Groups::NONE; poses.frames()];
    for (groups, span) in needs {
        let span = widened(&span, poses.frames_in(LEAD_IN), poses.frames());
        moving[span].iter_mut().for_each(|moving| *moving = *moving | groups);
    }
    moving
}

/// The groups that carry the body, each with a span in which it does.
pub(super) fn carriers(&Inputs { body, contacts, poses }: &Inputs) -> Vec<(Groups, Range<usize>)> {
    let bone_map = &body.rig.bone_map;
    // Legs at both ends of a trunk need it to pitch.
    let mut carriers = vec![(if bone_map.is_creature() { LEGS | TRUNK | UPPER } else { LEGS }, 0..poses.frames())];
    for contact in contacts.supports.iter().filter(|contact| !bone_map.is_foot(contact.part)) {
        let head = if contact.part == Part::Head { UPPER } else { Groups::NONE };
        carriers.push((TRUNK | head | of_part(bone_map, contact.part), contact.frames.clone()));
    }
    for (bone, patch) in bone_map
        .trunk()
        .skip(1)
        .filter_map(|bone| Some((bone, &body.surface.patches[*body.surface.of_bone.get(&bone)?])))
    {
        let (groups, room) = if bone_map.spine.contains(&bone) { (TRUNK, 0.0) } else { (TRUNK | UPPER, HEAD_ROOM) };
        let is_low = |pose| patch.centre_in(pose).y < patch.radius + room && patch.lowest(pose, UP) < room;
        carriers.extend(runs(poses.iter().map(is_low)).into_iter().map(|span| (groups, span)));
    }
    carriers
}

/// Settles each arm, then both, and then those with the spine, wherever they miss one of some constraints that the
/// `carriers` have not dealt with.
pub(super) fn arms(
    solver: &mut Solver,
    indices: Range<usize>,
    carriers: &[Groups],
    poses: &WorldClip,
) -> Result<(), usize> {
    let arms = [ARMS[0], ARMS[1], ARMS[0] | ARMS[1]];
    // A limit is never missed until something else displaces its joint.
    solver.measure(|_, constraint| arms.contains(&constraint.groups) && !matches!(constraint.term, Term::Limit(_)));
    let mut settle = |counts: &dyn Fn(&Constraint) -> bool, least: f32, helpers: Groups| {
        let mut needs = Vec::new();
        for index in indices.clone().filter(|&index| counts(&solver.constraints()[index])) {
            let groups = solver.constraints()[index].groups;
            let spans = missed(solver, index, least, |frame| !carriers[frame].contains(groups));
            needs.extend(spans.into_iter().map(|span| (groups | helpers, span)));
        }
        let mut moving = moving(poses, needs);
        // A trunk that lies on the floor, or near it, is not free to help.
        for (moving, _) in moving.iter_mut().zip(carriers).filter(|(_, carriers)| carriers.contains(TRUNK)) {
            moving.0 &= !UPPER.0;
        }
        solver.settle(&moving)
    };
    let alone = arms.map(|groups| settle(&|constraint| constraint.groups == groups, 0.0, Groups::NONE));
    let helped = settle(&|constraint| matches!(constraint.term, Term::Meet(_)), OUT_OF_REACH, UPPER | arms[2]);
    alone.into_iter().fold(helped, Result::and)
}

/// Settles both arms wherever the hands hold one thing, and stray from it. Its size is that of the arms as they now are,
/// out of the body. The `poses` are overwritten.
pub(super) fn grips(
    solver: &mut Solver,
    user_terms: &UserTerms,
    body: &TargetBody,
    contacts: &Contacts,
    poses: &mut WorldClip,
) -> Result<(), usize> {
    let other = |touch: &Touch| if let Region::Across(other) = touch.region { Some(other) } else { None };
    // An edit that poses an arm means to part the hands.
    let is_left_alone = |touch: &&Touch| {
        (0..body.rig.bone_map.limbs.len())
            .all(|arm| !user_terms.steers(&body.rig, arm, &touch.frames()) || of_limb(&body.rig.bone_map, arm) == LEGS)
    };
    let grips: Vec<(&Touch, usize)> =
        contacts.touches.iter().filter(is_left_alone).filter_map(|touch| Some((touch, other(touch)?))).collect();
    if grips.is_empty() {
        return Ok(());
    }
    solver.write(poses);
    let indices = solver
        .add(grips.into_iter().map(|(touch, other)| touches::across(&Inputs { body, contacts, poses }, touch, other)));
    solver.measure(|index, _| indices.contains(&index));
    let needs = indices.flat_map(|index| missed(solver, index, HELD, |_| true));
    solver.settle(&moving(poses, needs.map(|span| (ARMS[0] | ARMS[1], span))))
}

/// Adds the user's constraints, and settles the whole body wherever it misses one. The `poses` are overwritten.
pub(super) fn whole_body(
    solver: &mut Solver,
    user_terms: &UserTerms,
    body: &TargetBody,
    contacts: &Contacts,
    poses: &mut WorldClip,
) -> Result<(), usize> {
    let indices = solver.add(user_terms.chased.iter().cloned());
    if indices.is_empty() {
        return Ok(());
    }
    solver.measure(|index, _| indices.contains(&index));
    let needs = indices.flat_map(|index| missed(solver, index, MET, |_| true));
    let moving = moving(poses, needs.map(|span| (Groups::ALL, span)));

    // Under a lasting pull, a footprint would move with the body.
    solver.write(poses);
    for Contact { part, frames, .. } in &contacts.supports {
        if let &Part::End(limb) = part
            && !user_terms.steers(&body.rig, limb, frames)
        {
            let footprint = supports::footprint(body, limb, poses, frames);
            solver.add([Constraint::new(footprint, frames.clone(), strength::FOOTPRINT, Groups::ALL)]);
        }
    }
    solver.settle(&moving)
}

/// The spans of those frames that `count` in which a constraint, as far as it has faded in, misses by more than `least`.
pub(super) fn missed(solver: &Solver, index: usize, least: f32, counts: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let constraint = &solver.constraints()[index];
    let misses =
        solver.misses(index).filter(|&(frame, size)| size * constraint.fade_at(frame) > least && counts(frame));
    bridged(misses.map(|(frame, _)| frame..frame + 1), 0)
}
