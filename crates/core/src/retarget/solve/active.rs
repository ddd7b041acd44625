//! The active set: the frames in which a constraint adds equations to the next step.
//!
//! An inequality, such as a joint limit or the floor, is *active* only at its bound or near it. Elsewhere it has some
//! *slack*, and it is not evaluated again until the frame's bones have moved that far.

use std::ops::Range;

use super::constraint::{Constraint, Miss};
use super::row::Rows;
use super::state::State;
use super::view::Shapes;

/// A miss larger than this is measured again after the last step, in metres or radians.
const LARGE_MISS: f32 = 0.02;

/// Where one constraint is active, as it was last evaluated in each of its frames.
pub(super) struct ActiveSet {
    frames: Vec<FrameStatus>,
    /// Whether the constraint was ever active. Most never are.
    was_active: bool,
}

/// Below zero, the negative of a miss. Otherwise the frame's [`travel`](State::travel) up to which the constraint stays
/// inactive. It is one number, because a long take has tens of millions of them.
type FrameStatus = f32;

impl ActiveSet {
    pub fn new(constraint: &Constraint) -> Self {
        Self { frames: vec![0.0; constraint.frames.len()], was_active: false }
    }

    /// Whether the constraint is active in this frame. If so, `rows` holds its equations.
    #[inline]
    pub fn evaluate(
        &mut self,
        constraint: &Constraint,
        shapes: &Shapes,
        state: &State,
        frame: usize,
        rows: &mut Rows,
    ) -> bool {
        let status = &mut self.frames[frame - constraint.frames.start];
        let travel = state.travel(frame);
        if travel < *status || constraint.fade_at(frame) == 0.0 || travel == 0.0 && constraint.term.skips_first_step() {
            return false;
        }
        constraint.rows(shapes, state.poses, state.originals(frame), frame, rows);
        self.was_active |= !rows.is_empty();
        *status = if rows.is_empty() { travel + rows.slack } else { -rows.miss() };
        !rows.is_empty()
    }

    /// The miss in a frame when it was last evaluated, which is before the last and smallest step.
    pub fn miss(&self, constraint: &Constraint, frame: usize) -> f32 {
        (-self.frames[frame - constraint.frames.start]).max(0.0)
    }

    /// Takes the constraint to be inactive in some frames until they move.
    pub fn assume_clear(&mut self, constraint: &Constraint, state: &State, frames: Range<usize>) {
        frames.for_each(|frame| self.frames[frame - constraint.frames.start] = state.travel(frame).next_up());
    }

    /// Evaluates the large misses again, since the last step may have mended them.
    pub fn confirm(&mut self, constraint: &Constraint, shapes: &Shapes, state: &State) {
        let mut rows = Rows::default();
        for frame in self.frames_with_misses(constraint) {
            if self.miss(constraint, frame) > LARGE_MISS {
                self.evaluate(constraint, shapes, state, frame, &mut rows);
            }
        }
    }

    /// How far the bones can still move before the constraint becomes active.
    pub fn slack(&self, constraint: &Constraint, state: &State, frame: usize) -> f32 {
        (self.frames[frame - constraint.frames.start] - state.travel(frame)).max(0.0)
    }

    pub fn worst(&self, constraint: &Constraint) -> Miss {
        constraint.worst(self.frames_with_misses(constraint), |frame| self.miss(constraint, frame))
    }

    /// The frames that may hold a miss.
    pub fn frames_with_misses(&self, constraint: &Constraint) -> Range<usize> {
        if self.was_active { constraint.frames.clone() } else { 0..0 }
    }
}
