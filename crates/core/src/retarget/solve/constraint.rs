//! What must hold, when, and how firmly.

use std::ops::Range;

use super::linkage::Group;
use super::row::Rows;
use super::terms::{
    Aim, Angle, Balance, Carry, Floor, Graze, Limit, Locus, Look, Meet, Outside, Place, Rest, Stick, Turn,
};
use super::view::{FrameView, Shapes};
use crate::data::poses::WorldClip;
use crate::math::{Quat, best_by};

/// One term of the cost, with the frames in which it applies and how strongly.
#[derive(Debug, Clone)]
pub(crate) struct Constraint {
    pub term: Term,
    pub frames: Range<usize>,
    pub strength: Strength,
    /// A factor on the strength for each of the frames, or empty.
    pub fade: Vec<f32>,
    /// The constraint applies only in the frames in which this group moves.
    pub owner: Group,
    /// Whether every moving group helps to meet it, and not the owner alone.
    pub is_shared: bool,
    /// The constraint is evaluated in one of this many frames, with that many times the weight. The smoothness cost
    /// takes care of the frames between.
    pub stride: usize,
    /// How many times tighter than usual the solver's stopping test is, in the frames where this constraint is missed.
    /// At 1, a frame stops once its step is below [`SETTLED`](super::SETTLED); at 10, below a tenth of that.
    pub precision: f32,
}

/// The Huber loss of a constraint: its cost is quadratic in a small error, and linear in a large one.
///
/// The force on an error is therefore `weight * error`, but at most `weight * huber`. When constraints conflict,
/// the one with the greater `weight * huber` wins, and the other is left with nearly all of the error.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Strength {
    /// The weight of the squared error. It decides how closely a constraint that can be met is met.
    pub weight: f32,
    /// The error at which the loss turns from quadratic to linear, in metres or radians.
    pub huber: f32,
}

/// What a constraint measures. Each kind turns a frame into rows of errors and their derivatives.
#[derive(Debug, Clone)]
pub(crate) enum Term {
    Floor(Floor),
    Rest(Rest),
    Stick(Stick),
    Aim(Aim),
    Place(Place),
    Meet(Meet),
    Graze(Graze),
    Outside(Outside),
    Limit(Limit),
    Turn(Turn),
    Look(Look),
    Locus(Locus),
    Carry(Carry),
    Balance(Balance),
}

/// The frame in which a constraint is farthest from holding at its full strength, and by how much.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Miss {
    pub frame: usize,
    pub size: f32,
    /// For about how many frames in all the miss is over half of that size.
    pub lasting: usize,
}

impl Term {
    /// Whether the term is left out of a frame's first step. A ball joint's range holds until then, and if the step is
    /// large enough to matter, another follows. A straight knee needs its limit at once.
    pub(super) fn skips_first_step(&self) -> bool {
        matches!(self, Self::Limit(Limit { angle: Angle::Swing { .. } | Angle::Twist { .. }, .. }))
    }
}

impl Constraint {
    /// A constraint at full strength throughout, which all moving groups help to meet.
    pub fn new(term: Term, frames: Range<usize>, strength: Strength, owner: Group) -> Self {
        Self { term, frames, strength, fade: Vec::new(), owner, is_shared: true, stride: 1, precision: 1.0 }
    }

    pub(super) fn rows(&self, shapes: &Shapes, poses: &WorldClip, originals: &[Quat], frame: usize, rows: &mut Rows) {
        rows.clear();
        let view = FrameView { shapes, poses, frame, originals, index: frame - self.frames.start };
        match &self.term {
            Term::Floor(term) => term.rows(&view, rows),
            Term::Rest(term) => term.rows(&view, rows),
            Term::Stick(term) => term.rows(&view, rows),
            Term::Aim(term) => term.rows(&view, rows),
            Term::Place(term) => term.rows(&view, rows),
            Term::Meet(term) => term.rows(&view, rows),
            Term::Graze(term) => term.rows(&view, rows),
            Term::Outside(term) => term.rows(&view, rows),
            Term::Limit(term) => term.rows(&view, rows),
            Term::Turn(term) => term.rows(&view, rows),
            Term::Look(term) => term.rows(&view, rows),
            Term::Locus(term) => term.rows(&view, rows),
            Term::Carry(term) => term.rows(&view, rows),
            Term::Balance(term) => term.rows(&view, rows),
        }
    }

    /// How far a motion is from meeting the constraint, where that has its full strength. The term must not be a
    /// [`Limit`].
    pub fn miss(&self, shapes: &Shapes, poses: &WorldClip) -> Miss {
        let mut rows = Rows::default();
        self.worst(self.frames.clone(), |frame| {
            self.rows(shapes, poses, &[], frame, &mut rows);
            rows.miss()
        })
    }

    /// The largest miss in those of the `frames` in which the constraint has about its full strength.
    pub(super) fn worst(&self, frames: Range<usize>, mut size: impl FnMut(usize) -> f32) -> Miss {
        let firm = frames.filter(|&frame| self.fade_at(frame) > 0.9);
        let misses: Vec<(usize, f32)> =
            firm.map(|frame| (frame, size(frame))).filter(|&(_, size)| size > 0.0).collect();
        let &(frame, size) = best_by(&misses, |(_, size)| *size).unwrap_or(&(self.frames.start, 0.0));
        Miss { frame, size, lasting: misses.iter().filter(|miss| miss.1 > size / 2.0).count() * self.stride }
    }

    pub(super) fn fade_at(&self, frame: usize) -> f32 {
        self.fade.get(frame - self.frames.start).copied().unwrap_or(1.0)
    }
}
