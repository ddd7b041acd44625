//! Turns the contacts of a source motion into constraints on a target body, and has them solved.
//!
//! When not everything can hold, the strengths in [`strength`] decide: the floor, then staying outside the body,
//! then touch, then likeness.

mod anchors;
mod clearance;
mod freedoms;
mod hands;
mod lift;
mod limits;
pub(crate) mod misses;
mod retouch;
mod shortfall;
mod soles;
mod strength;
mod supports;
mod swivel;
mod touches;
mod user_constraints;

use std::collections::BTreeMap;

pub use self::retouch::Retouch;
pub use self::soles::{SOLE_TILT, excess_tilt, laid_toes};
pub use self::swivel::{MOST_SWIVEL, PIVOT};
use self::user_constraints::UserTerms;
use super::solve::{Shapes, solve};
use super::transfer::open_hands;
use crate::anatomy::Role;
use crate::anatomy::limits::Range;
use crate::data::cycle::Cycle;
use crate::data::poses::WorldClip;
use crate::data::user_constraint::UserConstraint;
use crate::error::Warning;
use crate::math::patch::Patch;
use crate::source::contact::{Contact, Contacts};
use crate::source::motion::SourceMotion;
use crate::target::TargetBody;

/// What the makers of constraints read.
struct Inputs<'a> {
    body: &'a TargetBody,
    contacts: &'a Contacts,
    /// The target body's patches of skin, with this clip's fingers.
    patches: &'a [Patch],
    /// The motion so far.
    poses: &'a WorldClip,
    /// Whether the poses are a cycle, unrolled.
    is_loop: bool,
}

impl Inputs<'_> {
    /// The stride of constraints that need not hold to the millimetre.
    fn loose_stride(&self) -> usize {
        /// The time between held frames, in seconds. The displacement is too smooth to stray far in it.
        const SPACING: f32 = 0.06;
        // Every round of a cycle must be held in the same frames.
        if self.is_loop { 1 } else { self.poses.frames_in(SPACING).max(1) }
    }
}

/// Changes a transferred motion as little as it can, so that it keeps the source motion's contacts and meets the
/// user constraints. Returns what could not be kept.
pub fn hold(
    body: &TargetBody,
    source: &SourceMotion,
    contacts: &Contacts,
    user_constraints: &[UserConstraint],
    ranges: &BTreeMap<Role, Range>,
    poses: &mut WorldClip,
) -> Vec<Warning> {
    let solver = ClipSolver { body, source, ranges };
    let rate = poses.rate;
    let last = poses.frames() - 1;
    let ends = Some([0, last]).filter(|_| source.has_reference && last > 0).into_iter().flatten();
    if !source.is_loop {
        return solver.hold(contacts, user_constraints, &ends.collect::<Vec<_>>(), poses, &|frame| frame as f32 / rate);
    }
    let cycle = Cycle::of(poses);
    let mut unrolled = cycle.unroll(poses);
    let seams: Vec<usize> = ends.map(|frame| cycle.margin + frame).collect();
    let user_constraints: Vec<UserConstraint> =
        user_constraints.iter().map(|user_constraint| retouch::excerpt(user_constraint, &cycle.sources())).collect();
    let time_of = |frame| cycle.source(frame).0 as f32 / rate;
    let warnings = solver.hold(&contacts.unrolled(&cycle), &user_constraints, &seams, &mut unrolled, &time_of);
    *poses = unrolled.cut(&cycle.middle());
    cycle.close(poses);
    if !poses.stretches {
        poses.iter_mut().for_each(|pose| body.rig.connect(pose));
    }
    warnings
}

/// Lays a sole or a palm flat for a contact that is added to a solved motion.
pub fn lay_flat(body: &TargetBody, source: &SourceMotion, contact: &Contact, poses: &mut WorldClip) {
    // Taking out a stuck foot's creep would turn it in the rest of the clip too.
    let supports = vec![Contact { stuck: false, ..contact.clone() }];
    let contacts = Contacts { supports, ..Contacts::default() };
    open_hands(source, &contacts, body, poses);
    soles::level(body, source, &contacts, poses);
}

/// What stays the same for every solve of one clip.
struct ClipSolver<'a> {
    body: &'a TargetBody,
    source: &'a SourceMotion,
    ranges: &'a BTreeMap<Role, Range>,
}

impl ClipSolver<'_> {
    /// Solves a clip that does not repeat. The `anchored` frames come out as they would by themselves.
    fn hold(
        &self,
        contacts: &Contacts,
        user_constraints: &[UserConstraint],
        anchored: &[usize],
        poses: &mut WorldClip,
        time_of: &dyn Fn(usize) -> f32,
    ) -> Vec<Warning> {
        let body = self.body;
        let mut constraints = Vec::new();
        for &frame in anchored {
            let mut alone = poses.cut(&(frame..frame + 1));
            self.hold(&contacts.cut(&(frame..frame + 1)), &[], &[], &mut alone, time_of);
            anchors::add(&body.rig.bone_map, frame, alone.frame(0), &mut constraints);
        }
        // Keys are kept as the poses have them now.
        let is_loop = self.source.is_loop;
        let user_terms = UserTerms::new(
            &Inputs { body, contacts, patches: &body.surface.patches, poses, is_loop },
            user_constraints,
        );
        let fingers = hands::Fingers::of(&body.rig, poses);
        soles::level(body, self.source, &soles::doubtful(body, self.source, contacts), poses);
        let patches = fingers.fold_into(&body.surface.patches);
        lift::onto_hands(body, &patches, contacts, poses);

        let inputs = Inputs { body, contacts, patches: &patches, poses, is_loop };
        supports::add(&inputs, &mut constraints);
        touches::add(&inputs, &mut constraints);
        clearance::add(&inputs, &mut constraints);
        limits::add(&inputs, self.ranges, &mut constraints);
        user_terms.add(&inputs, &mut constraints);
        let passes = freedoms::passes(&inputs, user_terms.of_trunk());

        let shapes = Shapes { patches: &patches, solids: &body.surface.solids };
        let misses = solve(&freedoms::linkage(&body.rig), &shapes, &constraints, &passes, poses);
        fingers.restore(poses);
        let mut warnings =
            shortfall::warnings(body, constraints.into_iter().zip(misses).collect(), poses.rate, time_of);
        warnings.extend(user_terms.unmet(body, poses, time_of));
        warnings
    }
}
