//! Inverse kinematics: one pose of any tree of joints, solved now.
//!
//! A [`Skeleton`] of [`Joint`]s has a [`Pose`]. A [`Solver`] moves that pose towards some [`Goal`]s, and its
//! [`Outcome`] says how near it came.
//!
//! Vectors are `[x, y, z]` and rotations are quaternions `[x, y, z, w]`, as in glTF, so no maths library's version is
//! part of this API. Angles are in radians. Lengths are in any one unit.

#![warn(missing_docs)]

mod ccd;
mod fabrik;
mod fit;
mod freedom;
mod goal;
mod jacobian;
mod locus;
mod measure;
mod method;
mod pose;
mod problem;
mod search;
mod skeleton;
mod solver;
#[cfg(test)]
mod tests;
mod two_bone;

pub use goal::Goal;
pub use method::Method;
pub use pose::Pose;
pub use skeleton::{Joint, Skeleton};
pub use solver::{Outcome, Solver};
pub use two_bone::{TwoBone, two_bone};

use crate::error::{Error, Result};
use crate::math::rotation::normalized;
use crate::math::{Quat, Vec3};

/// No number may be larger than this, so that its square is finite too.
const LARGEST: f32 = 1e12;

#[inline]
fn check_finite(what: &str, numbers: &[f32]) -> Result<()> {
    if numbers.iter().all(|number| number.abs() <= LARGEST) { Ok(()) } else { Err(not_finite(what)) }
}

#[cold]
fn not_finite(what: &str) -> Error {
    Error::invalid(format!("{what} is not finite, or is beyond {LARGEST:e}"))
}

/// A direction from a caller, at unit length. One that has none becomes NaN, which the checks then refuse.
fn direction(vector: impl Into<[f32; 3]>) -> Vec3 {
    let vector = Vec3::from(vector.into());
    (vector / vector.amax()).normalize()
}

/// A rotation from a caller, at unit length. One that has none stays invalid, for the checks to refuse.
fn rotation(quaternion: impl Into<[f32; 4]>) -> Quat {
    let coords = nalgebra::Vector4::from(quaternion.into());
    let scaled = coords / coords.amax();
    if scaled.sum().is_finite() { normalized(scaled) } else { Quat::new_unchecked(scaled.into()) }
}
