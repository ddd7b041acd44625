//! What a user's edits ask of a motion, as constraints.

use std::ops::Range;

use super::{Inputs, strength};
use crate::anatomy::{LimbKind, Rig};
use crate::data::user_constraint::{Target, UserConstraint, UserConstraintKind};
use crate::error::{Warning, WarningKind, WarningUnit};
use crate::math::hull::outline;
use crate::math::signal::runs;
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, best_by, horizontal, unit};
use crate::retarget::solve::{Aim, Balance, Carry, Constraint, Groups, Locus, Look, Miss, Place, Solver, Term, Turn};
use crate::target::TargetBody;

/// The hips go about this far out of their way for a joint that reaches, in metres. A target beyond that is not
/// chased, which would drag the body to the limit of every joint.
const LUNGE: f32 = 0.15;
/// The points of a contact within this of its lowest bear weight, in metres.
const BEARING: f32 = 0.03;
/// The centre of mass stays this far inside its support, in metres.
const MARGIN: f32 = 0.03;
/// A user constraint that misses by more than this is unmet, in metres on the stage and in degrees.
const FAR: f32 = 0.005;
const ASKEW: f32 = 0.5;

/// The solver's constraints that user constraints ask for.
pub(super) struct UserTerms<'a> {
    /// Each with the user constraint that it comes from.
    asked: Vec<(&'a UserConstraint, Constraint)>,
    /// The same with each place brought within reach.
    pub chased: Vec<Constraint>,
}

impl<'a> UserTerms<'a> {
    pub fn new(inputs: &Inputs, user_constraints: &'a [UserConstraint]) -> Self {
        let of = |user_constraint: &'a UserConstraint| {
            let spans = runs(user_constraint.targets.iter().map(Target::holds));
            spans
                .into_iter()
                .filter_map(move |span| Some((user_constraint, constraint(inputs, user_constraint, span)?)))
        };
        let asked: Vec<_> = user_constraints.iter().flat_map(of).collect();
        Self { chased: asked.iter().map(|(_, constraint)| within_reach(inputs, constraint.clone())).collect(), asked }
    }

    /// Whether something is asked of a limb in any of some frames.
    pub fn steers(&self, rig: &Rig, limb: usize, frames: &Range<usize>) -> bool {
        self.asked.iter().any(|(asker, Constraint { frames: asked, .. })| {
            asked.start < frames.end && frames.start < asked.end && rig.limb_of(asker.bone) == Some(limb)
        })
    }

    /// One warning for each user constraint that the solver's motion misses, with its worst moment.
    pub fn unmet(&self, body: &TargetBody, solver: &mut Solver, shown: &Range<usize>, rate: f32) -> Vec<Warning> {
        if self.asked.is_empty() {
            return Vec::new();
        }
        let mut indices = solver.add(self.asked.iter().map(|(_, constraint)| constraint.clone()));
        solver.measure(|index, _| indices.contains(&index));
        let warning = |spans: &[(&UserConstraint, Constraint)]| {
            let UserConstraint { kind, bone, label, .. } = spans[0].0;
            let misses = indices.by_ref().take(spans.len()).filter_map(|index| solver.worst(index, shown));
            let Miss { frame, size, .. } = best_by(misses, |miss| miss.size)?;
            let length = |on_stage: f32| {
                let metres = on_stage / body.stage.scale;
                (on_stage > FAR).then(|| (metres, WarningUnit::Metres, format!("{:.1} cm", metres * 100.0)))
            };
            let (size, unit, gap) = match kind {
                UserConstraintKind::Key | UserConstraintKind::Orientation | UserConstraintKind::Look => {
                    let angle = 2.0 * (size / 2.0).min(1.0).asin().to_degrees();
                    let angle = if *kind == UserConstraintKind::Look { angle } else { angle.max(size.to_degrees()) };
                    (angle > ASKEW).then(|| (angle, WarningUnit::Degrees, format!("{angle:.1}°")))
                }
                UserConstraintKind::Balance => length(size - MARGIN),
                _ => length(size),
            }?;
            let time = (frame - shown.start) as f32 / rate;
            let message = format!("{label} cannot be met: it misses by {gap} at {time:.2} s");
            let warning = Warning { constraint: Some(label.clone()), ..Warning::new(WarningKind::Unmet, message) };
            Some(warning.with_bone(&body.rig.names[*bone]).with_time(time).with_size(size, unit))
        };
        self.asked.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).filter_map(warning).collect()
    }
}

fn within_reach(inputs: &Inputs, mut constraint: Constraint) -> Constraint {
    let rig = &inputs.body.rig;
    if let Term::Place(place) = &mut constraint.term
        && place.bone != rig.bone_map.hips
    {
        for (frame, position) in constraint.frames.clone().zip(&mut place.positions) {
            let pose = inputs.poses.frame(frame);
            let hips = pose[rig.bone_map.hips].translation;
            *position = hips + (*position - hips).cap_magnitude(range(rig, pose, place.bone) + place.point.norm());
        }
    }
    constraint
}

/// How far from the hips a bone can be brought. An arm has the whole trunk to lean with, and needs no lunge.
fn range(rig: &Rig, pose: &[Rigid], bone: usize) -> f32 {
    let lengths = |top: usize| -> f32 {
        rig.lineage(bone).take_while(|&other| other != top).map(|other| rig.bones[other].offset.norm()).sum()
    };
    match rig.bone_map.limbs_of(LimbKind::Arm).find(|arm| rig.lineage(bone).any(|other| other == arm.upper)) {
        Some(arm) => (pose[arm.upper].translation - pose[rig.bone_map.hips].translation).norm() + lengths(arm.upper),
        None => lengths(rig.bone_map.hips) + LUNGE,
    }
}

fn constraint(inputs: &Inputs, user_constraint: &UserConstraint, frames: Range<usize>) -> Option<Constraint> {
    let body = inputs.body;
    let &UserConstraint { bone, point, .. } = user_constraint;
    let rig = &body.rig;
    let targets = &user_constraint.targets[frames.clone()];
    let places = || targets.iter().map(|target| target.place);
    let positions = || places().map(|place| place.translation).collect();
    let poses = || frames.clone().map(|frame| inputs.poses.frame(frame));
    let aim = |rotations| Term::Aim(Aim { bone, rotations, weights: vec![Vec3::repeat(1.0)] });
    // The solver moves no finger, so it has nothing to keep there.
    if bone >= rig.main_bones() {
        return None;
    }
    let (term, strength) = match (user_constraint.kind, rig.bones[bone].parent) {
        (UserConstraintKind::Place | UserConstraintKind::Pin, _) => {
            (Term::Place(Place { bone, point, positions: positions(), weights: Vec3::repeat(1.0) }), strength::PIN)
        }
        (UserConstraintKind::Footprint, _) => {
            (Term::Place(Place { bone, point, positions: positions(), weights: LEFT + FORWARD }), strength::PIN)
        }
        (UserConstraintKind::Locus(shape), _) => {
            (Term::Locus(Locus { bone, point, shape, places: places().collect() }), strength::PIN)
        }
        (UserConstraintKind::Orientation, _) => (aim(places().map(|place| place.rotation).collect()), strength::LOOK),
        (UserConstraintKind::Look, _) => (Term::Look(Look { bone, axis: point, targets: positions() }), strength::LOOK),
        (UserConstraintKind::Key, parent) => {
            let rotations =
                poses().map(|pose| rig.local(pose, bone).rotation * Quat::from_scaled_axis(point)).collect();
            match parent {
                Some(parent) => (Term::Turn(Turn { bone, parent, rotations }), strength::KEY),
                None => (aim(rotations), strength::KEY),
            }
        }
        (UserConstraintKind::Mass, _) => {
            (Term::Carry(Carry { masses: body.masses().clone(), positions: positions() }), strength::FLIGHT)
        }
        (UserConstraintKind::Balance, _) => {
            let edges = frames.clone().map(|frame| support(inputs, frame)).collect();
            (Term::Balance(Balance { masses: body.masses().clone(), edges }), strength::BALANCE)
        }
        (UserConstraintKind::Extra(_) | UserConstraintKind::Event, _) => return None,
    };
    Some(Constraint::new(term, frames, strength, Groups::ALL))
}

/// The edges of the polygon around all that bears weight in a frame, each moved inwards by the margin.
fn support(inputs: &Inputs, frame: usize) -> Vec<(Vec3, Vec3)> {
    let pose = inputs.poses.frame(frame);
    let mut points = Vec::new();
    let contacts = inputs.contacts.supports.iter().filter(|contact| contact.frames.contains(&frame));
    for &patch in contacts.filter_map(|contact| inputs.body.surface.of_part.get(&contact.part)) {
        let patch = &inputs.body.surface.patches[patch];
        let lowest = patch.lowest(pose, UP);
        points.extend(patch.places(pose).into_iter().filter(|place| place.y < lowest + BEARING).map(horizontal));
    }
    let corners = outline(points);
    let edge = |(&from, &to): (&Vec3, &Vec3)| {
        let inwards = unit(UP.cross(&(to - from)));
        (from + inwards * MARGIN, inwards)
    };
    corners.iter().zip(corners.iter().cycle().skip(1)).map(edge).collect()
}
