//! Motion that arrives a frame at a time, and must be shown before the next is known.
//!
//! The [`receiver`] puts the messages of [`vmc`] together into [`pose`]s, and turns them [`upright`]. A [`performer`]
//! is the body that they imply. Once it is on a target body, [`lock`] says where each sole belongs, and [`stance`]
//! moves the pelvis and the knees to suit.

mod build;
mod lock;
mod performer;
mod pose;
mod receiver;
mod sole;
mod stance;
#[cfg(test)]
mod tests;
mod upright;
mod vmc;

pub use lock::Lock;
pub use performer::{Performer, poses_of};
pub use pose::Pose;
pub use receiver::{Counts, Receiver};
