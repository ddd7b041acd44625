//! What must hold, when, and how firmly.

use std::ops::Range;

use super::equations::REFERENCE_RATE;
use super::goals::{
    Aim, Angle, Balance, Carry, Floor, Graze, Limit, Locus, Look, Meet, Outside, Place, Rest, Stick, Turn,
};
use super::linkage::Group;
use super::row::Rows;
use super::watch::Miss;
use crate::data::poses::Poses;
use crate::math::patch::Patch;
use crate::math::solid::Solid;
use crate::math::{Quat, best_by};

/// The geometry that goals refer to by index.
pub(crate) struct Scene<'a> {
    pub patches: &'a [Patch],
    pub solids: &'a [Solid],
}

#[derive(Debug, Clone)]
pub(crate) struct Constraint {
    pub goal: Goal,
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
    pub patience: f32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Strength {
    /// Of the squared error.
    pub weight: f32,
    /// Beyond this error the pull grows no more, so the impossible gives way to whatever is stronger.
    pub give: f32,
}

#[derive(Debug, Clone)]
pub(crate) enum Goal {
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

/// One frame of a motion, as a goal sees it.
pub(super) struct Moment<'a> {
    pub scene: &'a Scene<'a>,
    pub poses: &'a Poses,
    pub frame: usize,
    /// Each bone's rotation on its parent in this frame, before any displacement.
    pub originals: &'a [Quat],
    /// The frame's number within the constraint.
    pub index: usize,
}

impl Moment<'_> {
    /// A factor on the weight of a contact: the push that stops a landing foot acts in one frame, however short.
    pub fn impact(&self) -> f32 {
        self.poses.rate / REFERENCE_RATE
    }
}

impl Goal {
    /// Whether it can sit out a frame's first step. A ball joint's range holds until then, and if the step is large
    /// enough to matter, another follows. A straight knee cannot wait.
    pub(super) fn waits(&self) -> bool {
        matches!(self, Self::Limit(Limit { angle: Angle::Swing { .. } | Angle::Twist { .. }, .. }))
    }
}

impl Constraint {
    /// A constraint at full strength throughout, which all moving groups help to meet.
    pub fn new(goal: Goal, frames: Range<usize>, strength: Strength, owner: Group) -> Self {
        Self { goal, frames, strength, fade: Vec::new(), owner, is_shared: true, stride: 1, patience: 1.0 }
    }

    pub(super) fn rows(&self, scene: &Scene, poses: &Poses, originals: &[Quat], frame: usize, rows: &mut Rows) {
        rows.clear();
        let moment = Moment { scene, poses, frame, originals, index: frame - self.frames.start };
        match &self.goal {
            Goal::Floor(goal) => goal.rows(&moment, rows),
            Goal::Rest(goal) => goal.rows(&moment, rows),
            Goal::Stick(goal) => goal.rows(&moment, rows),
            Goal::Aim(goal) => goal.rows(&moment, rows),
            Goal::Place(goal) => goal.rows(&moment, rows),
            Goal::Meet(goal) => goal.rows(&moment, rows),
            Goal::Graze(goal) => goal.rows(&moment, rows),
            Goal::Outside(goal) => goal.rows(&moment, rows),
            Goal::Limit(goal) => goal.rows(&moment, rows),
            Goal::Turn(goal) => goal.rows(&moment, rows),
            Goal::Look(goal) => goal.rows(&moment, rows),
            Goal::Locus(goal) => goal.rows(&moment, rows),
            Goal::Carry(goal) => goal.rows(&moment, rows),
            Goal::Balance(goal) => goal.rows(&moment, rows),
        }
    }

    /// How far a motion is from meeting it, wherever it has its full strength. Not for a [`Limit`].
    pub fn miss(&self, scene: &Scene, poses: &Poses) -> Miss {
        let mut rows = Rows::default();
        self.worst(self.frames.clone(), |frame| {
            self.rows(scene, poses, &[], frame, &mut rows);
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
