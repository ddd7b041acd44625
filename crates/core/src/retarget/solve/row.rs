//! Linearised equations, for a block of frames at once: an error, and how it changes when bones move.

use fearless_simd::prelude::*;

use crate::math::lanes::{Floats, Vectors};

/// The gradient of an error with respect to one bone, as a wrench: the error grows at `force` dotted with the bone's
/// velocity, plus `torque` dotted with its angular velocity.
#[derive(Clone, Copy)]
pub(super) struct Pull<S: Simd> {
    pub bone: usize,
    /// Whether this acts on the bone in the frame before.
    pub earlier: bool,
    pub force: Vectors<S>,
    /// The torque about the block's origin.
    pub torque: Vectors<S>,
}

impl<S: Simd> Pull<S> {
    /// The gradient of the distance along `direction` of the bone's point that is now at `place`.
    #[inline(always)]
    pub fn at(bone: usize, place: Vectors<S>, direction: Vectors<S>) -> Self {
        Self { bone, earlier: false, force: direction, torque: place.cross(direction) }
    }

    /// The gradient of an angle about `axis`.
    #[inline(always)]
    pub fn about(bone: usize, axis: Vectors<S>) -> Self {
        Self { bone, earlier: false, force: Vectors::zero(axis.x.simd), torque: axis }
    }
}

/// What an error must be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Bound {
    Zero,
    /// The error must not be negative. It counts for nothing from this value up.
    NotNegative {
        near: f32,
    },
    /// The error is free, and the row only damps its change in one step.
    Steady,
}

/// An error in metres or radians. Its derivative is the sum of its pulls.
#[derive(Clone, Copy)]
pub(super) struct Row<S: Simd> {
    pub error: Floats<S>,
    pub bound: Bound,
    /// A factor on the constraint's own weight.
    pub weight: Floats<S>,
    /// The index at which the row's pulls end.
    end: usize,
}

/// The rows of one constraint in one block.
pub(super) struct Rows<S: Simd> {
    rows: Vec<Row<S>>,
    pulls: Vec<Pull<S>>,
}

impl<S: Simd> Rows<S> {
    pub fn new() -> Self {
        Self { rows: Vec::new(), pulls: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.pulls.clear();
    }

    /// Adds a pull to the row that is pushed next.
    #[inline(always)]
    pub fn pull(&mut self, pull: Pull<S>) {
        self.pulls.push(pull);
    }

    #[inline(always)]
    pub fn push(&mut self, error: Floats<S>, bound: Bound, weight: impl SimdInto<Floats<S>, S>) {
        self.rows.push(Row { error, bound, weight: weight.simd_into(error.simd), end: self.pulls.len() });
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> (&Row<S>, &[Pull<S>]) {
        let start = if index == 0 { 0 } else { self.rows[index - 1].end };
        (&self.rows[index], &self.pulls[start..self.rows[index].end])
    }

    /// How far the rows are from holding: the length of the equalities' errors, or the worst inequality's.
    #[inline(always)]
    pub fn miss(&self, simd: S) -> Floats<S> {
        let zero = Floats::splat(simd, 0.0);
        let (mut squares, mut deepest) = (zero, zero);
        for row in &self.rows {
            let error = row.weight.simd_gt(0.0).select(row.error, zero);
            match row.bound {
                Bound::Zero => squares = error.mul_add(error, squares),
                Bound::NotNegative { .. } => deepest = deepest.max(-error),
                Bound::Steady => {}
            }
        }
        squares.sqrt().max(deepest)
    }
}
