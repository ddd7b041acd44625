//! The choice of a method, and when it stops.

use super::problem::{Miss, Problem};

/// A goal is met within this share of the skeleton's length, or this many radians, unless the caller says otherwise.
const TOLERANCE: f32 = 1e-3;

/// A way to solve. All keep the limits, and all but [`TwoBone`](Self::TwoBone) take any goals on any skeleton.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// Exact, in one step, for one position. It bends the revolute or spherical joint above the goal's, and turns the
    /// one above that. A pole picks between the two solutions; without one it takes the nearer that the limits allow.
    /// The goal's joint may be given an orientation too.
    TwoBone,
    /// Cyclic coordinate descent. The joints nearest to a goal move most, so a chain curls.
    Ccd,
    /// Forward and backward reaching. A chain follows its tip like a rope. Where limits lock it, it takes a step of CCD.
    Fabrik,
    /// Steepest descent. Each step is cheap, and it takes many.
    JacobianTranspose,
    /// The least joint motion that meets the goals to first order. See also [`Solver::preferring`](super::Solver::preferring).
    PseudoInverse,
    /// The pseudo-inverse with adaptive damping, which keeps it calm near singular poses and out of reach.
    DampedLeastSquares,
    /// Non-linear optimisation with the limits as constraints, after Zhao and Badler. Each step is the best within the
    /// limits, so other joints make up for one that stops.
    Constrained,
}

impl Method {
    /// Whether it moves one joint at a time, and needs no derivative.
    pub(super) fn sweeps(self) -> bool {
        matches!(self, Self::Ccd | Self::Fabrik)
    }

    /// Whether it solves no system of equations, and so takes many steps.
    pub(super) fn is_first_order(self) -> bool {
        self.sweeps() || self == Self::JacobianTranspose
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Settings {
    pub method: Method,
    pub iterations: usize,
    pub restarts: usize,
    pub distance: Option<f32>,
    pub angle: f32,
}

impl Settings {
    pub fn new(method: Method) -> Self {
        let iterations = if method.is_first_order() { 500 } else { 100 };
        Self { method, iterations, restarts: 0, distance: None, angle: TOLERANCE }
    }

    #[inline]
    pub fn accepts(&self, problem: &Problem, miss: Miss) -> bool {
        miss.distance <= self.distance.unwrap_or(TOLERANCE * problem.skeleton.length()) && miss.angle <= self.angle
    }
}
