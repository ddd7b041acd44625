//! What must hold, when, and how firmly.

use std::ops::Range;

use fearless_simd::Simd;

use super::linkage::Groups;
use super::row::Rows;
use super::terms::{
    Aim, Balance, Between, Carry, Floor, Graze, Limit, Locus, Look, Meet, Outside, Place, Rest, Stick, Turn,
};
use super::view::View;
use crate::math::lanes::kernel;

/// One term of the cost, with the frames in which it applies and how strongly.
#[derive(Debug, Clone)]
pub(crate) struct Constraint {
    pub term: Term,
    pub frames: Range<usize>,
    pub strength: Strength,
    /// A factor on the strength: one for all frames, or one for each.
    pub fade: Vec<f32>,
    /// The constraint applies only where all of these move. Whatever else moves there helps to meet it.
    pub groups: Groups,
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

macro_rules! terms {
    ($($kind:ident),*) => {
        /// What a constraint measures. Each kind turns a block of frames into rows of errors and their derivatives.
        #[derive(Debug, Clone)]
        pub(crate) enum Term {
            $($kind($kind),)*
        }

        $(impl From<$kind> for Term {
            fn from(term: $kind) -> Self {
                Self::$kind(term)
            }
        })*

        impl Term {
            pub(super) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
                match self {
                    $(Self::$kind(term) => kernel!(view.simd, term.rows(view, rows)),)*
                }
            }
        }
    };
}
terms!(Floor, Between, Rest, Stick, Aim, Place, Meet, Graze, Outside, Limit, Turn, Look, Locus, Carry, Balance);

impl Constraint {
    /// A constraint at full strength throughout.
    pub fn new(term: impl Into<Term>, frames: Range<usize>, strength: Strength, groups: Groups) -> Self {
        Self { term: term.into(), frames, strength, fade: vec![1.0], groups }
    }

    pub fn fade_at(&self, frame: usize) -> f32 {
        self.fade[(frame - self.frames.start).min(self.fade.len() - 1)]
    }
}
