//! Remembers how each constraint stood, so that one that is far from mattering is not looked at in every step.

use std::ops::Range;

use super::constraint::{Constraint, Miss};
use super::row::Rows;
use super::state::State;
use super::view::Shapes;

/// In metres or radians.
const LARGE_MISS: f32 = 0.02;

/// For each frame of one constraint, what was last seen there.
pub(super) struct ActiveSet {
    frames: Vec<Seen>,
    /// Whether the constraint ever had a say. Most never do.
    has_spoken: bool,
}

/// Below zero, the negative of a miss. Otherwise the frame's [`travel`](State::travel) up to which nothing can matter.
/// One number, because a long take has tens of millions of them.
type Seen = f32;

impl ActiveSet {
    pub fn new(constraint: &Constraint) -> Self {
        Self { frames: vec![0.0; constraint.frames.len()], has_spoken: false }
    }

    /// Whether the constraint has a say in this frame. If so, `rows` holds it.
    #[inline]
    pub fn look(
        &mut self,
        constraint: &Constraint,
        shapes: &Shapes,
        state: &State,
        frame: usize,
        rows: &mut Rows,
    ) -> bool {
        let seen = &mut self.frames[frame - constraint.frames.start];
        let travel = state.travel(frame);
        if travel < *seen || constraint.fade_at(frame) == 0.0 || travel == 0.0 && constraint.term.waits() {
            return false;
        }
        constraint.rows(shapes, state.poses, state.originals(frame), frame, rows);
        self.has_spoken |= !rows.is_empty();
        *seen = if rows.is_empty() { travel + rows.slack } else { -rows.miss() };
        !rows.is_empty()
    }

    /// As it was last seen, which is before the last and smallest step.
    pub fn miss(&self, constraint: &Constraint, frame: usize) -> f32 {
        (-self.frames[frame - constraint.frames.start]).max(0.0)
    }

    /// Takes it to have no say in some frames until they move.
    pub fn assume_clear(&mut self, constraint: &Constraint, state: &State, frames: Range<usize>) {
        frames.for_each(|frame| self.frames[frame - constraint.frames.start] = state.travel(frame).next_up());
    }

    /// Looks again at the large misses, which the last step may have mended.
    pub fn confirm(&mut self, constraint: &Constraint, shapes: &Shapes, state: &State) {
        let mut rows = Rows::default();
        for frame in self.spoken(constraint) {
            if self.miss(constraint, frame) > LARGE_MISS {
                self.look(constraint, shapes, state, frame, &mut rows);
            }
        }
    }

    /// How far the bones can still move before the constraint has a say.
    pub fn slack(&self, constraint: &Constraint, state: &State, frame: usize) -> f32 {
        (self.frames[frame - constraint.frames.start] - state.travel(frame)).max(0.0)
    }

    pub fn worst(&self, constraint: &Constraint) -> Miss {
        constraint.worst(self.spoken(constraint), |frame| self.miss(constraint, frame))
    }

    /// The frames that may hold a miss.
    pub fn spoken(&self, constraint: &Constraint) -> Range<usize> {
        if self.has_spoken { constraint.frames.clone() } else { 0..0 }
    }
}
