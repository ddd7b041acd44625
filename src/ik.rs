//! Inverse kinematics: one pose of any tree of joints, solved now.
//!
//! A [`Skeleton`] of [`Joint`]s has a [`Pose`]. A [`Solver`] moves that pose towards some [`Goal`]s, and its
//! [`Outcome`] says how near it came.
//!
//! ```
//! use mocap_retarget::ik::{Goal, Joint, Pose, Skeleton, Solver};
//!
//! let mut arm = Skeleton::new();
//! let shoulder = arm.add("shoulder", None, Joint::ball())?;
//! let elbow = arm.add("elbow", Some(shoulder), Joint::revolute([0.0, 0.0, 1.0], 0.0..=2.6).at([0.3, 0.0, 0.0]))?;
//! let hand = arm.add("hand", Some(elbow), Joint::fixed().at([0.25, 0.0, 0.0]))?;
//!
//! let mut pose = Pose::new(arm);
//! let outcome = Solver::default().solve(&mut pose, &[Goal::position(hand, [0.2, 0.3, 0.1])])?;
//! assert!(outcome.reached && (pose.position(hand)[1] - 0.3).abs() < 1e-3);
//! # Ok::<(), mocap_retarget::Error>(())
//! ```
//!
//! Vectors are `[x, y, z]` and rotations are quaternions `[x, y, z, w]`, as in glTF, so no maths library's version is
//! part of this API. Angles are in radians. Lengths are in any one unit.

pub use retarget_core::ik::*;
