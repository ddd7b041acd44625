//! The plain data that the stages hand to each other.
//!
//! Motion has three forms. A [`clip`] has even samples of each joint on its parent, [`poses`] are even samples in the
//! world, and an [`animation`] has keys as glTF stores them. A [`model`] is a [`skeleton`] with its meshes.

pub mod animation;
pub mod appearance;
pub mod clip;
pub mod cycle;
pub mod deformation;
pub mod extra;
pub mod gaps;
pub mod model;
pub mod points;
pub mod poses;
pub mod skeleton;
pub mod spring_bones;
mod subset;
pub mod user_constraint;
