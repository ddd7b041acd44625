//! Clips driven by a state machine. docs/compose.md is the reference.
//!
//! A [`graph`] is the file as plain data. On one figure its clips become [`piece`]s, and the two make a [`repertoire`].
//! A [`machine`] steps through that, and only decides on a [`scene`]: which pieces play, where and how strongly. A game
//! asks that for a pose, and [`weave`] turns a run of them into one draft for the solver, on a firm [`footing`].
//! A [`crowd`] steers many machines.

mod crowd;
mod footing;
mod gait;
pub(crate) mod graph;
mod machine;
mod piece;
mod repertoire;
mod scene;
mod weave;

pub(crate) use crowd::{Outing, simulate};
pub(crate) use machine::Machine;
pub(crate) use piece::Piece;
pub(crate) use repertoire::Repertoire;
pub(crate) use scene::Frame;
pub(crate) use weave::weave;
