//! One linearised equation: an error, and how it changes when bones move.

use crate::math::{Rigid, Vec3};

/// The gradient of an error with respect to one bone, as a wrench: the error grows at `force` dotted with the bone's
/// velocity, plus `torque` dotted with its angular velocity.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pull {
    pub bone: usize,
    /// Whether this acts on the bone in the frame before.
    pub earlier: bool,
    pub force: Vec3,
    /// The torque about the root bone's origin.
    pub torque: Vec3,
}

impl Pull {
    /// The gradient of the distance along `direction` of a point that is fixed in the bone's frame.
    #[inline]
    pub fn at(pose: &[Rigid], bone: usize, point: Vec3, direction: Vec3) -> Self {
        let arm = pose[bone].rotation * point + (pose[bone].translation - pose[0].translation);
        Self { bone, earlier: false, force: direction, torque: arm.cross(&direction) }
    }

    /// The gradient of an angle about `axis`.
    #[inline]
    pub fn about(bone: usize, axis: Vec3) -> Self {
        Self { bone, earlier: false, force: Vec3::zeros(), torque: axis }
    }
}

/// What an error must be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Bound {
    Zero,
    NotNegative,
    /// The error is free, and the row only damps its change in one step.
    Steady,
}

/// An error in metres or radians. Its derivative is the sum of the pulls that come with it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub error: f32,
    pub bound: Bound,
    /// A factor on the constraint's own weight.
    pub weight: f32,
}

impl Row {
    pub fn new(error: f32, bound: Bound) -> Self {
        Self { error, bound, weight: 1.0 }
    }
}

/// The rows of one constraint in one frame.
#[derive(Default)]
pub(super) struct Rows {
    /// The rows, each with the index at which its pulls end.
    rows: Vec<(Row, usize)>,
    pulls: Vec<Pull>,
    /// If there are no rows, how far the bones can move before there are any, in metres or radians.
    pub slack: f32,
    /// A solid, and the plane of it that last faced a patch, as a normal and an offset. It outlasts [`clear`](Self::clear).
    pub last_plane: Option<(usize, Vec3, f32)>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.pulls.clear();
        self.slack = 0.0;
    }

    /// Adds a row. Any pulls in the frame before must come first.
    #[inline]
    pub fn push(&mut self, row: Row, pulls: impl IntoIterator<Item = Pull>) {
        self.pulls.extend(pulls);
        self.rows.push((row, self.pulls.len()));
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Row, &[Pull])> {
        self.rows.iter().scan(0, |start, &(row, end)| Some((row, &self.pulls[std::mem::replace(start, end)..end])))
    }

    /// How far the rows are from holding.
    pub fn miss(&self) -> f32 {
        let miss = |(row, _): &(Row, usize)| match row.bound {
            Bound::Zero => row.error.powi(2),
            Bound::NotNegative => row.error.min(0.0).powi(2),
            Bound::Steady => 0.0,
        };
        self.rows.iter().map(miss).sum::<f32>().sqrt()
    }
}
