//! Clips driven by a state machine. docs/compose.md is the reference.
//!
//! A [`graph`] is the file as plain data. On one figure its clips become [`piece`]s, and the two make a [`repertoire`].
//! A [`machine`] steps through that, and only decides which pieces play, where and how strongly. A game asks it for a
//! pose, and [`weave`] turns a run of its steps into one draft for the solver.

mod gait;
pub(crate) mod graph;
mod machine;
mod piece;
mod repertoire;
mod weave;

pub(crate) use machine::{Machine, Scene};
pub(crate) use piece::Piece;
pub(crate) use repertoire::Repertoire;
pub(crate) use weave::weave;
