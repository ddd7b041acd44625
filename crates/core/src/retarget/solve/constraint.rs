//! What must hold, when, and how firmly.

use std::ops::Range;

use super::linkage::Group;
use super::row::Rows;
use super::terms::{
    Aim, Angle, Balance, Carry, Floor, Graze, Limit, Locus, Look, Meet, Outside, Place, Rest, Stick, Turn,
};
use super::view::{Moment, Shapes};
use crate::data::poses::WorldClip;
use crate::math::{Quat, best_by};

#[derive(Debug, Clone)]
pub(crate) struct Constraint {
    pub term: Term,
    pub frames: Range<usize>,
    pub strength: Strength,
    /// A factor on the strength for each of the frames, or empty.
    pub fade: Vec<f32>,
    /// The constraint counts wherever this group moves.
    pub owner: Group,
    /// Whether every moving group helps to meet it, and not the owner alone.
    pub is_shared: bool,
    /// It is held in one of this many frames, and that much more firmly. Smoothness sees to those between.
    pub stride: usize,
    /// Where it is missed, a frame takes steps until those are this many times smaller than usual.
    pub precision: f32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Strength {
    /// Of the squared error.
    pub weight: f32,
    /// Beyond this error the pull grows no more, so the impossible gives way to whatever is stronger.
    pub huber: f32,
}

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
}

impl Term {
    /// Whether it can sit out a frame's first step. A ball joint's range holds until then, and if the step is large
    /// enough to matter, another follows. A straight knee cannot wait.
    pub(super) fn waits(&self) -> bool {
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
        let moment = Moment { shapes, poses, frame, originals, index: frame - self.frames.start };
        match &self.term {
            Term::Floor(term) => term.rows(&moment, rows),
            Term::Rest(term) => term.rows(&moment, rows),
            Term::Stick(term) => term.rows(&moment, rows),
            Term::Aim(term) => term.rows(&moment, rows),
            Term::Place(term) => term.rows(&moment, rows),
            Term::Meet(term) => term.rows(&moment, rows),
            Term::Graze(term) => term.rows(&moment, rows),
            Term::Outside(term) => term.rows(&moment, rows),
            Term::Limit(term) => term.rows(&moment, rows),
            Term::Turn(term) => term.rows(&moment, rows),
            Term::Look(term) => term.rows(&moment, rows),
            Term::Locus(term) => term.rows(&moment, rows),
            Term::Carry(term) => term.rows(&moment, rows),
            Term::Balance(term) => term.rows(&moment, rows),
        }
    }

    /// How far a motion is from meeting it, wherever it has its full strength. Not for a [`Limit`].
    pub fn miss(&self, shapes: &Shapes, poses: &WorldClip) -> Miss {
        let mut rows = Rows::default();
        self.worst(self.frames.clone(), |frame| {
            self.rows(shapes, poses, &[], frame, &mut rows);
            rows.miss()
        })
    }

    /// The largest of the misses in some of those frames.
    pub(super) fn worst(&self, frames: Range<usize>, mut size: impl FnMut(usize) -> f32) -> Miss {
        let firm = frames.filter(|&frame| self.fade_at(frame) > 0.9);
        let misses = firm.map(|frame| Miss { frame, size: size(frame) }).filter(|miss| miss.size > 0.0);
        best_by(misses, |miss| miss.size).unwrap_or(Miss { frame: self.frames.start, size: 0.0 })
    }

    pub(super) fn fade_at(&self, frame: usize) -> f32 {
        self.fade.get(frame - self.frames.start).copied().unwrap_or(1.0)
    }
}
