//! Solves some frames of a solved motion again, after an edit has changed them. No other frame moves at all.
//!
//! The whole body moves in one pass here, so that the trunk can lean for a hand that reaches.

use std::collections::BTreeMap;
use std::ops::Range;

use super::freedoms::{self, limb_group};
use super::user_constraints::UserTerms;
use super::{Inputs, clearance, hands, limits, shortfall, strength, supports, touches};
use crate::anatomy::{LimbKind, Part, Role, limits as ranges};
use crate::data::cycle::Cycle;
use crate::data::poses::WorldClip;
use crate::data::user_constraint::{Target, UserConstraint};
use crate::error::Warning;
use crate::math::signal::widened;
use crate::math::{Rigid, Vec3};
use crate::retarget::solve::{Constraint, Place, Shapes, Term, solve};
use crate::source::contact::Contacts;
use crate::target::TargetBody;

/// The frames on each side that the smoothness of the moving ones depends on.
const NEIGHBOURS: usize = 2;

/// A second solve of some frames.
pub struct Retouch<'a> {
    pub body: &'a TargetBody,
    pub ranges: &'a BTreeMap<Role, ranges::Range>,
    /// The contacts to hold; none if contacts are not held at all.
    pub contacts: Option<&'a Contacts>,
    pub user_constraints: &'a [UserConstraint],
    /// The frames that may move.
    pub frames: Range<usize>,
    /// The motion whose footprints are kept, and a limb whose own may move.
    pub footprints: &'a WorldClip,
    pub loose: Option<usize>,
    /// Whether the ends match, and must go on matching.
    pub is_loop: bool,
}

impl Retouch<'_> {
    /// Solves the frames, and returns what could not be met.
    pub fn solve(&self, poses: &mut WorldClip) -> Vec<Warning> {
        let count = poses.frames();
        if self.is_loop && self.frames.len() == count {
            let cycle = Cycle::of(poses);
            let sources = cycle.sources();
            let contacts = self.contacts.map(|contacts| contacts.unrolled(&cycle));
            let (solved, warnings) = self.solve_excerpt(poses, &sources, contacts, 0..sources.len());
            *poses = solved.cut(&cycle.middle());
            cycle.close(poses);
            if !poses.stretches {
                poses.iter_mut().for_each(|pose| self.body.rig.connect(pose));
            }
            return warnings;
        }
        let seam = usize::from(self.is_loop);
        let moving = self.frames.start.max(seam)..self.frames.end.min(count - seam);
        if moving.is_empty() {
            return Vec::new();
        }
        let seen = widened(&moving, NEIGHBOURS, count);
        let sources: Vec<_> = seen.clone().map(|frame| (frame, Rigid::identity())).collect();
        let contacts = self.contacts.map(|contacts| contacts.cut(&seen));
        let within = moving.start - seen.start;
        let (solved, warnings) = self.solve_excerpt(poses, &sources, contacts, within..within + moving.len());
        moving.for_each(|frame| poses.frame_mut(frame).copy_from_slice(solved.frame(frame - seen.start)));
        warnings
    }

    /// Solves a clip of which each frame is one of `whole`, moved.
    fn solve_excerpt(
        &self,
        whole: &WorldClip,
        sources: &[(usize, Rigid)],
        contacts: Option<Contacts>,
        moving: Range<usize>,
    ) -> (WorldClip, Vec<Warning>) {
        let body = self.body;
        let mut poses = whole.excerpt(sources);
        let user_constraints: Vec<UserConstraint> =
            self.user_constraints.iter().map(|user_constraint| excerpt(user_constraint, sources)).collect();
        let fingers = hands::Fingers::of(&body.rig, &poses);
        let patches = fingers.fold_into(&body.surface.patches);
        let contacts = contacts.unwrap_or_default();
        let mut constraints = Vec::new();
        let inputs = Inputs { body, contacts: &contacts, patches: &patches, poses: &poses, is_loop: self.is_loop };
        if self.contacts.is_some() {
            supports::add(&inputs, &mut constraints);
            touches::add(&inputs, &mut constraints);
            clearance::add(&inputs, &mut constraints);
            self.keep_footprints(&contacts, &self.footprints.excerpt(sources), &mut constraints);
        }
        limits::add(&inputs, self.ranges, &mut constraints);
        let user_terms = UserTerms::new(&inputs, &user_constraints);
        user_terms.add(&inputs, &mut constraints);

        let shapes = Shapes { patches: &patches, solids: &body.surface.solids };
        let (linkage, pass) = freedoms::whole_body(&inputs, moving, user_terms.has_balance());
        let misses = solve(&linkage, &shapes, &constraints, &[pass], &mut poses);
        fingers.restore(&mut poses);
        let time_of = |frame: usize| sources[frame].0 as f32 / whole.rate;
        let mut warnings =
            shortfall::warnings(body, constraints.into_iter().zip(misses).collect(), whole.rate, time_of);
        warnings.extend(user_terms.unmet(body, &poses, time_of));
        (poses, warnings)
    }

    /// Sticking only keeps a foot from slipping. Under a lasting pull, the whole footprint would move instead.
    fn keep_footprints(&self, contacts: &Contacts, footprints: &WorldClip, constraints: &mut Vec<Constraint>) {
        for contact in &contacts.supports {
            let Part::End(index) = contact.part else { continue };
            let limb = &self.body.rig.bone_map.limbs[index];
            let point = if limb.kind == LimbKind::Leg { self.body.ball(index) } else { limb.tip };
            let bone = limb.last();
            let positions = contact.frames.clone().map(|frame| footprints.frame(frame)[bone].point(point)).collect();
            let place = Term::Place(Place { bone, point, positions, weights: Vec3::new(1.0, 0.0, 1.0) });
            if self.loose != Some(index) {
                constraints.push(Constraint::new(
                    place,
                    contact.frames.clone(),
                    strength::FOOTPRINT,
                    limb_group(index),
                ));
            }
        }
    }
}

/// A user constraint for a clip of which each frame is one of the old clip's, moved.
pub(super) fn excerpt(user_constraint: &UserConstraint, sources: &[(usize, Rigid)]) -> UserConstraint {
    let target = |&(frame, moved): &(usize, Rigid)| {
        let Target { place, weight } = user_constraint.targets[frame];
        Target { place: moved * place, weight }
    };
    UserConstraint {
        targets: sources.iter().map(target).collect(),
        label: user_constraint.label.clone(),
        ..*user_constraint
    }
}
