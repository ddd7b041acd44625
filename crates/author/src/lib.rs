//! What changes a motion or makes a new one: edits, physics, state machines and live input.
//!
//! A [`draft`] is a take on a character while it is being worked on. Each [`edit`] is one op that changes a draft, and
//! the ops that simulate use `physics`. A [`graph`] plays drafts by the rules of a state machine, and bakes them into
//! a new one. [`live`] has no draft: it holds the feet of one pose at a time.

pub mod draft;
pub mod edit;
pub mod graph;
pub mod live;
mod physics;

pub use self::edit::combine::other::{share_performer, supply_maps};
pub use self::edit::run::apply;
pub use self::edit::simulate::simulate;
