//! Turns the contacts of a source motion into constraints on a target body, and has them solved.
//!
//! When not everything can hold, the strengths in [`strength`] decide: the floor, then staying outside the body,
//! then touch, then likeness.

mod anchors;
mod attachments;
mod clearance;
mod freedoms;
mod lift;
mod limits;
pub(crate) mod misses;
mod passes;
mod repeatable;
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
use crate::data::extra::Extra;
use crate::data::poses::WorldClip;
use crate::data::user_constraint::UserConstraint;
use crate::error::Warning;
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
    pub fn solve(&self, poses: &mut WorldClip, extras: &mut Vec<Extra>, shown: Range<usize>) -> Vec<Warning> {
        if self.contacts.is_none() && self.user_constraints.is_empty() {
            return Vec::new();
        }
        let solve = |demands: &Demands, poses: &mut _, shown, anchors: &_| demands.solve_open(poses, shown, anchors);
        let mut warnings = self.repeatably(&self.body.rig, poses, shown.clone(), &solve);
        warnings.extend(self.clear_attachments(poses, extras, shown));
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
            supports::keep_footprints(&inputs, anchors, &mut constraints);
            touches::add(&inputs, &mut constraints);
            clearance::add(&inputs, &mut clearances);
        }
        let inputs = Inputs { body, contacts, poses };
        limits::add(&inputs, self.ranges, &mut constraints);
        let user_terms = UserTerms::new(&inputs, self.user_constraints);
        let mut needs = self.contacts.map_or(Vec::new(), |_| passes::carriers(&inputs));
        needs.extend(anchors.iter().filter_map(|anchor| anchor.trunk_need(&body.rig.bone_map, poses)));
        let carriers = passes::moving(poses, needs);

        let linkage = freedoms::linkage(body);
        let mut solver = Solver::new(&linkage, shapes(body), poses, freedoms::airborne(contacts, poses));
        let clearances = solver.add(clearances);
        clearance::let_flesh_give(&mut solver, clearances, body);
        let held = 0..solver.add(constraints).end;
        let carried = solver.settle(&carriers);
        let reached = passes::arms(&mut solver, held.clone(), &carriers, poses);
        let gripped = passes::grips(&mut solver, &user_terms, body, contacts, poses);
        let outcome =
            carried.and(reached).and(gripped).and(passes::whole_body(&mut solver, &user_terms, body, contacts, poses));

        solver.write(poses);
        let time_of = |frame: usize| frame.saturating_sub(shown.start) as f32 / poses.rate;
        let mut warnings = shortfall::warnings(body, &mut solver, held, &shown, poses.rate);
        warnings.extend(outcome.err().map(|frame| shortfall::unsettled(time_of(frame.min(shown.end - 1)))));
        warnings.extend(user_terms.unmet(body, &mut solver, &shown, poses.rate));
        warnings
    }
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
