//! Clips driven by a state machine. docs/compose.md is the reference.
//!
//! [`file`](mod@file) reads a graph as plain data. On one target body its clips become [`BoundClip`]s, and the two make
//! a [`BoundGraph`]. A [`Machine`] steps through that, and only decides on a playback: which clips play, at which frame
//! and with what weight. A game asks the playback for a pose. [`bake()`] turns a run of playbacks into one draft for the
//! solver, with its planted feet kept out of the steering. A crowd [`simulate`]s many machines.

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
