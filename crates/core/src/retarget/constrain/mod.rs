//! Turns the contacts of a source motion into constraints on a target body, and has them solved.
//!
//! When not everything can hold, the strengths in [`strength`] decide: the floor, then staying outside the body,
//! then touch, then likeness.

mod anchors;
mod clearance;
mod freedoms;
mod lift;
mod limits;
pub(crate) mod misses;
mod passes;
mod shortfall;
mod soles;
mod strength;
mod supports;
mod swivel;
mod touches;
mod user_constraints;

use std::collections::BTreeMap;
use std::ops::Range;

use self::anchors::Anchor;
pub use self::anchors::End;
pub use self::soles::{SOLE_TILT, excess_tilt, laid_toes};
pub use self::swivel::{MOST_SWIVEL, PIVOT};
use self::user_constraints::UserTerms;
use super::solve::{Shapes, Solver};
use super::transfer::open_hands;
use crate::anatomy::{Role, limits as ranges};
use crate::data::cycle::Cycle;
use crate::data::poses::WorldClip;
use crate::data::user_constraint::UserConstraint;
use crate::error::Warning;
use crate::math::Rigid;
use crate::source::contact::{Contact, Contacts};
use crate::source::motion::SourceMotion;
use crate::target::TargetBody;

/// What the makers of constraints read.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    body: &'a TargetBody,
    contacts: &'a Contacts,
    /// The base motion.
    poses: &'a WorldClip,
}

/// All that is asked of a base motion.
#[derive(Clone, Copy)]
pub struct Demands<'a> {
    pub body: &'a TargetBody,
    /// The ranges of the joints that differ from the usual.
    pub ranges: &'a BTreeMap<Role, ranges::Range>,
    pub source: &'a SourceMotion,
    /// The contacts to hold; none for a plain transfer, which only has to meet the user constraints.
    pub contacts: Option<&'a Contacts>,
    pub user_constraints: &'a [UserConstraint],
    pub ends: &'a [End],
}

impl Demands<'_> {
    /// Changes a base motion as little as it can, so that it keeps the contacts and meets the user constraints.
    /// Returns what could not be kept in the frames that will be `shown`, with times from the first of those.
    pub fn solve(&self, poses: &mut WorldClip, shown: Range<usize>) -> Vec<Warning> {
        if self.contacts.is_none() && self.user_constraints.is_empty() {
            return Vec::new();
        }
        let anchors = self.anchors(poses);
        let warnings = if self.source.is_loop {
            self.solve_cycle(poses, &anchors)
        } else {
            self.solve_open(poses, shown, &anchors)
        };
        let is_free = |frame: usize| self.user_constraints.iter().all(|asked| !asked.applies_in(frame));
        anchors.iter().filter(|anchor| is_free(anchor.frame)).for_each(|anchor| anchor.meet(&self.body.rig, poses));
        warnings
    }

    /// The first and the last frame as they come out by themselves, if the clip joins others.
    fn anchors(&self, poses: &WorldClip) -> Vec<Anchor> {
        let last = poses.frames() - 1;
        let Some(contacts) = self.contacts.filter(|_| self.source.joins && last > 0) else { return Vec::new() };
        let anchor = |frame: usize| {
            let mut alone = poses.cut(&(frame..frame + 1));
            let end = self.ends.iter().find(|end| end.is(alone.frame(0)));
            let contacts = end.map_or_else(|| contacts.cut(&(frame..frame + 1)), |end| end.contacts.clone());
            Demands { contacts: Some(&contacts), user_constraints: &[], ..*self }.solve_open(&mut alone, 0..1, &[]);
            Anchor { frame, pose: alone.frame(0).to_vec() }
        };
        let first = anchor(0);
        let last = match self.source.is_loop {
            true => Anchor { frame: last, pose: moved(&first.pose, Cycle::of(poses).step) },
            false => anchor(last),
        };
        vec![first, last]
    }

    fn solve_cycle(&self, poses: &mut WorldClip, anchors: &[Anchor]) -> Vec<Warning> {
        let cycle = Cycle::of(poses);
        let mut unrolled = cycle.unroll(poses);
        let sources = cycle.sources();
        let contacts = self.contacts.map(|contacts| contacts.unrolled(&cycle));
        let user_constraints: Vec<_> = self.user_constraints.iter().map(|one| one.excerpt(&sources)).collect();
        let repeat = |(frame, &(source, by)): (usize, &(usize, Rigid))| {
            Some(Anchor { frame, pose: moved(&anchors.iter().find(|anchor| anchor.frame == source)?.pose, by) })
        };
        let anchors: Vec<Anchor> = sources.iter().enumerate().filter_map(repeat).collect();
        let demands = Demands { contacts: contacts.as_ref(), user_constraints: &user_constraints, ..*self };
        let warnings = demands.solve_open(&mut unrolled, cycle.middle(), &anchors);
        *poses = unrolled.cut(&cycle.middle());
        cycle.close(poses);
        if !poses.stretches {
            poses.iter_mut().for_each(|pose| self.body.rig.connect(pose));
        }
        warnings
    }

    /// Solves a clip that does not repeat.
    fn solve_open(&self, poses: &mut WorldClip, shown: Range<usize>, anchors: &[Anchor]) -> Vec<Warning> {
        let body = self.body;
        let [mut constraints, mut clearances] = [Vec::new(), Vec::new()];
        let no_contacts = Contacts::default();
        let contacts = self.contacts.unwrap_or(&no_contacts);
        if self.contacts.is_some() {
            anchors.iter().for_each(|anchor| anchor.hold(&body.rig.bone_map, &mut constraints));
            soles::level(body, self.source, &soles::doubtful(body, self.source, contacts), poses);
            lift::onto_hands(body, contacts, poses);
            lift::over_long_arms(body, contacts, poses);
            let inputs = Inputs { body, contacts, poses };
            supports::add(&inputs, &mut constraints);
            touches::add(&inputs, &mut constraints);
            clearance::add(&inputs, &mut clearances);
        }
        let inputs = Inputs { body, contacts, poses };
        limits::add(&inputs, self.ranges, &mut constraints);
        let user_terms = UserTerms::new(&inputs, self.user_constraints);
        let carriers = passes::moving(poses, self.contacts.map_or(Vec::new(), |_| passes::carriers(&inputs)));

        let linkage = freedoms::linkage(body);
        let mut solver = Solver::new(&linkage, shapes(body), poses, freedoms::airborne(contacts, poses));
        let clearances = solver.add(clearances);
        clearance::let_flesh_give(&mut solver, clearances, body);
        let held = 0..solver.add(constraints).end;
        let carried = solver.settle(&carriers);
        let reached = passes::arms(&mut solver, held.clone(), &carriers, poses);
        let outcome = carried.and(reached).and(passes::whole_body(&mut solver, &user_terms, body, contacts, poses));

        solver.write(poses);
        let time_of = |frame: usize| frame.saturating_sub(shown.start) as f32 / poses.rate;
        let mut warnings = shortfall::warnings(body, &mut solver, held, &shown, poses.rate);
        warnings.extend(outcome.err().map(|frame| shortfall::unsettled(time_of(frame.min(shown.end - 1)))));
        warnings.extend(user_terms.unmet(body, &mut solver, &shown, poses.rate));
        warnings
    }
}

fn moved(pose: &[Rigid], by: Rigid) -> Vec<Rigid> {
    pose.iter().map(|&bone| by * bone).collect()
}

fn shapes(body: &TargetBody) -> Shapes<'_> {
    Shapes { patches: &body.surface.patches, solids: &body.surface.solids }
}

/// Lays a sole or a palm flat for a contact that is added to a motion.
pub fn lay_flat(body: &TargetBody, source: &SourceMotion, contact: &Contact, poses: &mut WorldClip) {
    // Taking out a stuck foot's creep would turn it in the rest of the clip too.
    let contacts = Contacts { supports: vec![Contact { stuck: false, ..contact.clone() }], ..Contacts::default() };
    open_hands(source, &contacts, body, poses);
    soles::level(body, source, &contacts, poses);
}
