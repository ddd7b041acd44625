//! How far a constraint is from holding.

use std::ops::Range;

use super::constraint::Constraint;
use crate::math::best_by;
use crate::math::lanes::{LANES, Lanes};

/// A constraint's miss in each frame, as it was last measured. Most constraints never miss, and then take no memory.
#[derive(Debug, Clone, Default)]
pub(super) struct Misses(Vec<Lanes>);

/// The frame in which a constraint is farthest from holding at its full strength, and by how much.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Miss {
    pub frame: usize,
    pub size: f32,
    /// For how many frames in all the miss is over half of that size.
    pub lasting: usize,
}

impl Misses {
    #[inline(always)]
    pub fn record(&mut self, constraint: &Constraint, block: usize, misses: Lanes) {
        let first = constraint.frames.start / LANES;
        if self.0.is_empty() && misses != Lanes::default() {
            self.0.resize(constraint.frames.end.div_ceil(LANES) - first, Lanes::default());
        }
        if let Some(slot) = self.0.get_mut(block - first) {
            *slot = misses;
        }
    }

    pub fn in_block(&self, constraint: &Constraint, block: usize) -> &[f32] {
        self.0.get(block - constraint.frames.start / LANES).map_or(&[], |misses| &misses.0)
    }

    /// Each frame that is missed, with its miss.
    pub fn iter(&self, constraint: &Constraint) -> impl Iterator<Item = (usize, f32)> + Clone {
        let first = constraint.frames.start / LANES * LANES;
        (first..).zip(self.0.iter().flat_map(|misses| misses.0)).filter(|&(_, size)| size > 0.0)
    }

    pub fn worst(&self, constraint: &Constraint, frames: &Range<usize>) -> Option<Miss> {
        /// A constraint has about its full strength above this fade.
        const FIRM: f32 = 0.9;
        let firm =
            self.iter(constraint).filter(|&(frame, _)| frames.contains(&frame) && constraint.fade_at(frame) > FIRM);
        let (frame, size) = best_by(firm.clone(), |(_, size)| *size)?;
        Some(Miss { frame, size, lasting: firm.filter(|miss| miss.1 > size / 2.0).count() })
    }
}
