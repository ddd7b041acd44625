//! One linearised equation: an error, and how it changes when bones move.

use crate::math::{Rigid, Vec3};

/// How an error grows as one bone moves and turns: the dot products with its velocity and its angular velocity.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pull {
    pub bone: usize,
    /// Whether it is the bone in the frame before.
    pub earlier: bool,
    pub force: Vec3,
    /// About the root bone's origin.
    pub torque: Vec3,
}

impl Pull {
    /// For an error that is the distance along `direction` of a point fixed in the bone's frame.
    #[inline]
    pub fn at(pose: &[Rigid], bone: usize, point: Vec3, direction: Vec3) -> Self {
        let arm = pose[bone].rotation * point + (pose[bone].translation - pose[0].translation);
        Self { bone, earlier: false, force: direction, torque: arm.cross(&direction) }
    }

    /// For an error that is an angle about `axis`.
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
    /// Nothing: the row only keeps one step from changing it much.
    Steady,
}

/// An error in metres or radians. Its derivative is the sum of the pulls that come with it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub error: f32,
    pub bound: Bound,
    /// Multiplies the constraint's own weight.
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
    /// Each with the end of its pulls.
    rows: Vec<(Row, usize)>,
    pulls: Vec<Pull>,
    /// Where there are no rows: how far the bones can move before there are any, in metres or radians.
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

    /// Pulls in the frame before come first.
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
