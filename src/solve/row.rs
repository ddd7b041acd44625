//! One linearised equation: an error, and how it changes when bones move.

use crate::math::{Rigid, Vec3};

/// How an error grows as one bone moves and turns: the dot products with its velocity and its angular velocity.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pull {
    pub bone: usize,
    /// Whether it is the bone in the frame before.
    pub earlier: bool,
    pub force: Vec3,
    /// About the bone's origin.
    pub torque: Vec3,
}

impl Pull {
    /// For an error that is the distance along `direction` of a point fixed in the bone's frame.
    #[inline]
    pub fn at(pose: &[Rigid], bone: usize, point: Vec3, direction: Vec3) -> Self {
        Self { bone, earlier: false, force: direction, torque: (pose[bone].rotation * point).cross(&direction) }
    }

    /// For an error that is an angle about `axis`.
    #[inline]
    pub fn about(bone: usize, axis: Vec3) -> Self {
        Self { bone, earlier: false, force: Vec3::zeros(), torque: axis }
    }
}

/// What an error must be.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Demand {
    Zero,
    NotNegative,
    /// Nothing: the row only keeps one step from changing it much.
    Steady,
}

/// An error in metres or radians. Its derivative is the sum of the pulls that come with it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub error: f32,
    pub demand: Demand,
    /// Multiplies the constraint's own weight.
    pub weight: f32,
}

impl Row {
    pub fn new(error: f32, demand: Demand) -> Self {
        Self { error, demand, weight: 1.0 }
    }
}

/// Takes a goal's rows.
pub(super) trait Rows {
    fn push(&mut self, row: Row, pulls: impl Iterator<Item = Pull>);
}
