//! What a user's edits ask of a motion, as constraints.

use std::ops::Range;

use super::freedoms::{TRUNK, group_of};
use super::{Setting, strength};
use crate::anatomy::{LimbKind, Rig};
use crate::data::demand::{Demand, DemandKind};
use crate::data::poses::Poses;
use crate::error::{Warning, WarningKind};
use crate::math::hull::outline;
use crate::math::patch::POINTS;
use crate::math::signal::runs;
use crate::math::{FORWARD, LEFT, Rigid, UP, Vec3, unit};
use crate::retarget::solve::{Aim, Balance, Carry, Constraint, Goal, Linkage, Locus, Look, Miss, Place, Scene, Turn};

/// The hips go about this far out of their way for a joint that reaches, in metres. A target beyond that is not
/// chased, which would drag the body to the limit of every joint.
const LUNGE: f32 = 0.15;
/// The points of a contact within this of its lowest bear weight, in metres.
const BEARING: f32 = 0.03;
/// The centre of mass stays this far inside its support, in metres.
const MARGIN: f32 = 0.03;
/// A demand that misses by more than this is unmet, in metres on the stage and in degrees.
const FAR: f32 = 0.005;
const ASKEW: f32 = 0.5;

/// The constraints as they were asked for, each with its demand.
pub(super) struct Asked<'a>(Vec<(&'a Demand, Constraint)>);

impl<'a> Asked<'a> {
    pub fn new(setting: &Setting, demands: &'a [Demand]) -> Self {
        let of = |demand: &'a Demand| {
            let spans = runs(demand.targets.iter().map(|target| target.weight > 0.0));
            spans.into_iter().filter_map(move |span| Some((demand, constraint(setting, demand, span)?)))
        };
        Self(demands.iter().flat_map(of).collect())
    }

    /// Adds them, with each place brought within reach.
    pub fn add(&self, setting: &Setting, constraints: &mut Vec<Constraint>) {
        let rig = &setting.figure.rig;
        for (demand, constraint) in &self.0 {
            let mut constraint = constraint.clone();
            if let Goal::Place(place) = &mut constraint.goal
                && place.bone != rig.body.hips
            {
                for (frame, position) in constraint.frames.clone().zip(&mut place.positions) {
                    let pose = setting.poses.frame(frame);
                    let (hips, range) = (pose[rig.body.hips].translation, range(rig, pose, demand.bone));
                    *position = hips + (*position - hips).cap_magnitude(range + demand.point.norm());
                }
            }
            constraints.push(constraint);
        }
    }

    pub fn has_balance(&self) -> bool {
        self.0.iter().any(|(demand, _)| demand.kind == DemandKind::Balance)
    }

    /// The frames in which something is asked of the trunk.
    pub fn of_trunk(&self) -> Vec<Range<usize>> {
        self.0.iter().filter(|(_, asked)| asked.owner == TRUNK).map(|(_, asked)| asked.frames.clone()).collect()
    }

    /// One warning for each demand that the poses miss, with its worst moment. `scale` is the stage's.
    pub fn unmet(&self, poses: &Poses, scale: f32, time_of: impl Fn(usize) -> f32) -> Vec<Warning> {
        let warning = |spans: &[(&Demand, Constraint)]| {
            let misses = spans.iter().map(|(_, asked)| asked.miss(&Scene { patches: &[], solids: &[] }, poses));
            let Miss { frame, size } = crate::math::best_by(misses, |miss| miss.size)?;
            let length = |size: f32| (size > FAR).then(|| format!("{:.1} cm", size / scale * 100.0));
            let gap = match spans[0].0.kind {
                DemandKind::Key | DemandKind::Orientation | DemandKind::Look => {
                    let angle = 2.0 * (size / 2.0).min(1.0).asin().to_degrees();
                    let angle = if spans[0].0.kind == DemandKind::Look { angle } else { angle.max(size.to_degrees()) };
                    (angle > ASKEW).then(|| format!("{angle:.1}°"))
                }
                DemandKind::Balance => length(size - MARGIN),
                _ => length(size),
            }?;
            let message = format!("{} cannot be met: it misses by {gap} at {:.2} s", spans[0].0.label, time_of(frame));
            Some(Warning::new(WarningKind::Unmet, message))
        };
        self.0.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).filter_map(warning).collect()
    }
}

/// How far from the hips a bone can be brought. An arm has the whole trunk to lean with, and needs no lunge.
fn range(rig: &Rig, pose: &[Rigid], bone: usize) -> f32 {
    let lengths = |top: usize| -> f32 {
        rig.lineage(bone).take_while(|&other| other != top).map(|other| rig.bones[other].offset.norm()).sum()
    };
    match rig.body.limbs_of(LimbKind::Arm).find(|arm| rig.lineage(bone).any(|other| other == arm.upper)) {
        Some(arm) => (pose[arm.upper].translation - pose[rig.body.hips].translation).norm() + lengths(arm.upper),
        None => lengths(rig.body.hips) + LUNGE,
    }
}

fn constraint(setting: &Setting, demand: &Demand, frames: Range<usize>) -> Option<Constraint> {
    let (figure, &Demand { bone, point, .. }) = (setting.figure, demand);
    let (rig, targets) = (&figure.rig, &demand.targets[frames.clone()]);
    let places = || targets.iter().map(|target| target.place);
    let positions = || places().map(|place| place.translation).collect();
    let poses = || frames.clone().map(|frame| setting.poses.frame(frame));
    let aim = |rotations| Goal::Aim(Aim { bone, rotations, weights: vec![Vec3::repeat(1.0)] });
    // The solver moves no finger, so it has nothing to keep there.
    if bone >= rig.main_bones() {
        return None;
    }
    let (goal, strength) = match (demand.kind, rig.bones[bone].parent) {
        (DemandKind::Place, _) => {
            (Goal::Place(Place { bone, point, positions: positions(), weights: Vec3::repeat(1.0) }), strength::PIN)
        }
        (DemandKind::Footprint, _) => {
            (Goal::Place(Place { bone, point, positions: positions(), weights: LEFT + FORWARD }), strength::PIN)
        }
        (DemandKind::Locus(shape), _) => {
            (Goal::Locus(Locus { bone, point, shape, places: places().collect() }), strength::PIN)
        }
        (DemandKind::Orientation, _) => (aim(places().map(|place| place.rotation).collect()), strength::LOOK),
        (DemandKind::Look, _) => (Goal::Look(Look { bone, axis: point, targets: positions() }), strength::LOOK),
        (DemandKind::Key, None) => (aim(poses().map(|pose| pose[bone].rotation).collect()), strength::KEY),
        (DemandKind::Key, Some(parent)) => {
            let rotations = poses().map(|pose| pose[parent].rotation.inverse() * pose[bone].rotation).collect();
            (Goal::Turn(Turn { bone, parent, rotations }), strength::KEY)
        }
        (DemandKind::Mass, _) => {
            (Goal::Carry(Carry { masses: figure.masses().clone(), positions: positions() }), strength::FLIGHT)
        }
        (DemandKind::Balance, _) => {
            let edges = frames.clone().map(|frame| support(setting, frame)).collect();
            (Goal::Balance(Balance { masses: figure.masses().clone(), edges }), strength::BALANCE)
        }
        (DemandKind::Extra(_), _) => return None,
    };
    let is_whole_body = bone == rig.body.hips && matches!(goal, Goal::Place(_) | Goal::Carry(_) | Goal::Balance(_));
    let owner = if is_whole_body { Linkage::SHIFT } else { group_of(rig, bone) };
    let fade = targets.iter().map(|target| target.weight).collect();
    Some(Constraint { fade, ..Constraint::new(goal, frames, strength, owner) })
}

/// The edges of the polygon around all that bears weight in a frame, each moved inwards by the margin.
fn support(setting: &Setting, frame: usize) -> Vec<(Vec3, Vec3)> {
    let (pose, mut points) = (setting.poses.frame(frame), Vec::new());
    let contacts = setting.contacts.supports.iter().filter(|contact| contact.frames.contains(&frame));
    for &patch in contacts.filter_map(|contact| setting.figure.surface.of_part.get(&contact.part)) {
        let [x, y, z] =
            [LEFT, UP, FORWARD].map(|axis| setting.patches[patch].heights(pose, frame, axis, Vec3::zeros()));
        let lowest = setting.patches[patch].lowest(pose, frame, UP);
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
