//! The ops that move a clip over the ground.

pub(crate) mod footprints;
pub(crate) mod mirror;
pub(crate) mod path;
mod route;
pub(crate) mod seat;
mod stairs;
pub(crate) mod stride;
pub(crate) mod terrain;
