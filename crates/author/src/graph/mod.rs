//! Clips driven by a state machine. docs/compose.md is the reference.
//!
//! A [`graph`] is the file as plain data. On one target body its clips become [`bound_clip`]s, and the two make a [`bound`].
//! A [`machine`] steps through that, and only decides on a [`playback`]: which bound clips play, where and how strongly. A game
//! asks that for a pose, and [`bake`] turns a run of them into one draft for the solver, on a firm [`footing`].
//! A [`crowd`] steers many machines.

mod bake;
mod bound;
mod bound_clip;
mod crowd;
pub mod file;
mod footing;
mod gait;
mod machine;
mod playback;

pub use bake::bake;
pub use bound::BoundGraph;
pub use bound_clip::BoundClip;
pub use crowd::{CrowdPaths, simulate};
pub use machine::Machine;
pub use playback::Frame;
