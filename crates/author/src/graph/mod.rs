//! Clips driven by a state machine. docs/compose.md is the reference.
//!
//! A [`graph`] is the file as plain data. On one figure its clips become [`piece`]s, and the two make a [`repertoire`].
//! A [`machine`] steps through that, and only decides on a [`scene`]: which pieces play, where and how strongly. A game
//! asks that for a pose, and [`weave`] turns a run of them into one draft for the solver, on a firm [`footing`].
//! A [`crowd`] steers many machines.

mod crowd;
pub mod file;
mod footing;
mod gait;
mod machine;
mod piece;
mod repertoire;
mod scene;
mod weave;

pub use crowd::{Outing, simulate};
pub use machine::Machine;
pub use piece::Piece;
pub use repertoire::Repertoire;
pub use scene::Frame;
pub use weave::weave;
