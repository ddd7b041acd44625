//! Vectors, rotations and the little linear algebra that the solver needs.
//!
//! Everything is right-handed, with Y up.

/// A point or a direction.
pub type Vec3 = nalgebra::Vector3<f32>;
/// A rotation.
pub type Quat = nalgebra::UnitQuaternion<f32>;
pub(crate) type Mat3 = nalgebra::Matrix3<f32>;

mod transform;

pub(crate) use transform::{Affine, Rigid, Trs};
