//! Goes through a motion block by block: poses each, and evaluates the constraints that reach into it.

use std::ops::{BitOr, Range};

use fearless_simd::prelude::*;

use super::Solver;
use super::constraint::Constraint;
use super::equations::Equations;
use super::linkage::{Groups, Linkage};
use super::motion::{Block, Motion};
use super::row::Rows;
use super::view::{Shapes, View};
use crate::math::lanes::{LANES, Lanes, Real, kernel};

pub(super) struct Sweep<S: Simd> {
    simd: S,
    /// The block that was posed last, and the one before it.
    blocks: [Block<S>; 2],
    rows: Rows<S>,
}

impl<S: Simd> Sweep<S> {
    pub fn new(simd: S, linkage: &Linkage) -> Self {
        Self { simd, blocks: [(); 2].map(|()| Block::new(simd, linkage)), rows: Rows::new() }
    }

    /// Makes the equations of a window, given the groups that move in each frame of the clip and how much that is damped.
    pub fn gather<T: Real>(
        &mut self,
        solver: &mut Solver,
        equations: &mut Equations<S, T>,
        window: Range<usize>,
        moving: &[Groups],
        dampings: &[f32],
    ) {
        let Solver { motion, shapes, airborne, constraints, misses, by_block } = solver;
        equations.lay_out(motion.linkage, window.clone(), moving);
        let at = |frame: usize| if window.contains(&frame) { moving[frame] } else { Groups::NONE };
        let mut posed = None;
        let blocks = window.start / LANES..window.end.div_ceil(LANES);
        for (block, indices) in blocks.clone().zip(&by_block[blocks]) {
            // A row may reach back one frame, so the frame after a moving one still counts.
            let counts =
                |frame: usize| if frame < window.end { at(frame) | at(frame.wrapping_sub(1)) } else { Groups::NONE };
            let counted: [Groups; LANES] = std::array::from_fn(|lane| counts(block * LANES + lane));
            let groups = counted.into_iter().fold(Groups::NONE, Groups::bitor);
            self.advance(motion, block, groups, groups, &mut posed);
            equations.add_smoothness(motion, airborne, dampings, block);
            for index in indices.iter().map(|&index| index as usize) {
                let constraint = &constraints[index];
                if !groups.contains(constraint.groups) {
                    continue;
                }
                let view = view(self.simd, motion, *shapes, &self.blocks, constraint);
                let (mut fade, missed) = evaluate(&view, constraint, &mut self.rows);
                misses[index].record(constraint, block, missed);
                if self.rows.len() > 0 {
                    for (fade, groups) in fade.0.iter_mut().zip(counted) {
                        *fade = if groups.contains(constraint.groups) { *fade } else { 0.0 };
                    }
                    equations.add(&view, &self.rows, constraint.strength, fade);
                }
            }
        }
    }

    /// Records the misses of each constraint in each block that is `chosen` by the constraint's index and the misses
    /// that it had there.
    pub fn measure(&mut self, solver: &mut Solver, chosen: &dyn Fn(usize, &[f32]) -> bool) {
        let Solver { motion, shapes, constraints, misses, by_block, .. } = solver;
        let mut posed = None;
        for (block, indices) in by_block.iter().enumerate() {
            for index in indices.iter().map(|&index| index as usize) {
                let constraint = &constraints[index];
                if chosen(index, misses[index].in_block(constraint, block)) {
                    if posed != Some((block, Groups::ALL)) {
                        self.advance(motion, block, Groups::ALL, Groups::NONE, &mut posed);
                    }
                    let view = view(self.simd, motion, *shapes, &self.blocks, constraint);
                    misses[index].record(constraint, block, evaluate(&view, constraint, &mut self.rows).1);
                }
            }
        }
    }

    /// Poses a block, and the one before it unless that was `posed` last, and for the same groups.
    fn advance(
        &mut self,
        motion: &Motion,
        block: usize,
        read: Groups,
        moving: Groups,
        posed: &mut Option<(usize, Groups)>,
    ) {
        self.blocks.swap(0, 1);
        if *posed != Some((block.wrapping_sub(1), read)) {
            motion.pose(self.simd, block.saturating_sub(1), read, moving, &mut self.blocks[1]);
        }
        motion.pose(self.simd, block, read, moving, &mut self.blocks[0]);
        *posed = Some((block, read));
    }
}

fn view<'a, S: Simd>(
    simd: S,
    motion: &'a Motion,
    shapes: Shapes<'a>,
    [block, before]: &'a [Block<S>; 2],
    constraint: &Constraint,
) -> View<'a, S> {
    let first = (block.index * LANES) as isize - constraint.frames.start as isize;
    View { simd, shapes, motion, block, before, first }
}

/// Makes a constraint's rows. Returns its fade and its miss in each lane, which are zero outside its frames.
#[inline]
fn evaluate<S: Simd>(view: &View<S>, constraint: &Constraint, rows: &mut Rows<S>) -> (Lanes, Lanes) {
    rows.clear();
    if (0..LANES).any(|lane| *view.item(&constraint.fade, lane) > 0.0) {
        constraint.term.rows(view, rows);
    }
    if rows.len() == 0 {
        return Default::default();
    }
    kernel!(view.simd, {
        let index = view.indices();
        let is_within = index.simd_ge(0.0) & index.simd_lt(constraint.frames.len() as f32);
        let fade = is_within.select(view.numbers(&constraint.fade), view.all(0.0));
        let miss = fade.simd_gt(0.0).select(rows.miss(view.simd), fade);
        (Lanes(fade.to_array()), Lanes(miss.to_array()))
    })
}
