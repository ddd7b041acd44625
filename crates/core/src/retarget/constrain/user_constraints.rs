//! What a user's edits ask of a motion, as constraints.

use std::ops::Range;

use super::freedoms::{TRUNK, group_of};
use super::{Inputs, strength};
use crate::anatomy::{LimbKind, Rig};
use crate::data::poses::WorldClip;
use crate::data::user_constraint::{UserConstraint, UserConstraintKind};
use crate::error::{Warning, WarningKind, WarningUnit};
use crate::math::hull::outline;
use crate::math::patch::POINTS;
use crate::math::signal::runs;
use crate::math::{FORWARD, LEFT, Rigid, UP, Vec3, unit};
use crate::retarget::solve::{Aim, Balance, Carry, Constraint, Linkage, Locus, Look, Miss, Place, Shapes, Term, Turn};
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

/// The solver's constraints that user constraints ask for, each with the one that it comes from.
pub(super) struct UserTerms<'a>(Vec<(&'a UserConstraint, Constraint)>);

impl<'a> UserTerms<'a> {
    pub fn new(inputs: &Inputs, user_constraints: &'a [UserConstraint]) -> Self {
        let of = |user_constraint: &'a UserConstraint| {
            let spans = runs(user_constraint.targets.iter().map(|target| target.weight > 0.0));
            spans
                .into_iter()
                .filter_map(move |span| Some((user_constraint, constraint(inputs, user_constraint, span)?)))
        };
        Self(user_constraints.iter().flat_map(of).collect())
    }

    /// Adds the constraints, with each place brought within reach.
    pub fn add(&self, inputs: &Inputs, constraints: &mut Vec<Constraint>) {
        let rig = &inputs.body.rig;
        for (user_constraint, constraint) in &self.0 {
            let mut constraint = constraint.clone();
            if let Term::Place(place) = &mut constraint.term
                && place.bone != rig.bone_map.hips
            {
                for (frame, position) in constraint.frames.clone().zip(&mut place.positions) {
                    let pose = inputs.poses.frame(frame);
                    let hips = pose[rig.bone_map.hips].translation;
                    let range = range(rig, pose, user_constraint.bone);
                    *position = hips + (*position - hips).cap_magnitude(range + user_constraint.point.norm());
                }
            }
            constraints.push(constraint);
        }
    }

    pub fn has_balance(&self) -> bool {
        self.0.iter().any(|(user_constraint, _)| user_constraint.kind == UserConstraintKind::Balance)
    }

    /// The frames in which something is asked of the trunk.
    pub fn of_trunk(&self) -> Vec<Range<usize>> {
        self.0
            .iter()
            .filter(|(_, constraint)| constraint.owner == TRUNK)
            .map(|(_, constraint)| constraint.frames.clone())
            .collect()
    }

    /// One warning for each user constraint that the poses miss, with its worst moment.
    pub fn unmet(&self, body: &TargetBody, poses: &WorldClip, time_of: impl Fn(usize) -> f32) -> Vec<Warning> {
        let warning = |spans: &[(&UserConstraint, Constraint)]| {
            let UserConstraint { kind, bone, label, .. } = spans[0].0;
            let misses =
                spans.iter().map(|(_, constraint)| constraint.miss(&Shapes { patches: &[], solids: &[] }, poses));
            let Miss { frame, size, .. } = crate::math::best_by(misses, |miss| miss.size)?;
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
            let time = time_of(frame);
            let message = format!("{label} cannot be met: it misses by {gap} at {time:.2} s");
            let warning = Warning { constraint: Some(label.clone()), ..Warning::new(WarningKind::Unmet, message) };
            Some(warning.with_bone(&body.rig.names[*bone]).with_time(time).with_size(size, unit))
        };
        self.0.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).filter_map(warning).collect()
    }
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
        (UserConstraintKind::Place, _) => {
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
        (UserConstraintKind::Key, None) => (aim(poses().map(|pose| pose[bone].rotation).collect()), strength::KEY),
        (UserConstraintKind::Key, Some(parent)) => {
            let rotations = poses().map(|pose| pose[parent].rotation.inverse() * pose[bone].rotation).collect();
            (Term::Turn(Turn { bone, parent, rotations }), strength::KEY)
        }
        (UserConstraintKind::Mass, _) => {
            (Term::Carry(Carry { masses: body.masses().clone(), positions: positions() }), strength::FLIGHT)
        }
        (UserConstraintKind::Balance, _) => {
            let edges = frames.clone().map(|frame| support(inputs, frame)).collect();
            (Term::Balance(Balance { masses: body.masses().clone(), edges }), strength::BALANCE)
        }
        (UserConstraintKind::Extra(_), _) => return None,
    };
    let is_whole_body = bone == rig.bone_map.hips && matches!(term, Term::Place(_) | Term::Carry(_) | Term::Balance(_));
    let owner = if is_whole_body { Linkage::SHIFT } else { group_of(rig, bone) };
    let fade = targets.iter().map(|target| target.weight).collect();
    Some(Constraint { fade, ..Constraint::new(term, frames, strength, owner) })
}

/// The edges of the polygon around all that bears weight in a frame, each moved inwards by the margin.
fn support(inputs: &Inputs, frame: usize) -> Vec<(Vec3, Vec3)> {
    let pose = inputs.poses.frame(frame);
    let mut points = Vec::new();
    let contacts = inputs.contacts.supports.iter().filter(|contact| contact.frames.contains(&frame));
    for &patch in contacts.filter_map(|contact| inputs.body.surface.of_part.get(&contact.part)) {
        let [x, y, z] = [LEFT, UP, FORWARD].map(|axis| inputs.patches[patch].heights(pose, frame, axis, Vec3::zeros()));
        let lowest = inputs.patches[patch].lowest(pose, frame, UP);
        let bearing = (0..POINTS).filter(|&point| y.0[point] < lowest + BEARING);
        points.extend(bearing.map(|point| Vec3::new(x.0[point], 0.0, z.0[point])));
    }
    let corners = outline(points);
    let edge = |(&from, &to): (&Vec3, &Vec3)| {
        let inwards = unit(UP.cross(&(to - from)));
        (from + inwards * MARGIN, inwards)
    };
    corners.iter().zip(corners.iter().cycle().skip(1)).map(edge).collect()
}
