//! All that is known about what a humanoid is.
//!
//! [`recognise`] turns the [`Evidence`] about a skeleton into a [`Body`]. [`frames`] gives that body's joints their
//! anatomical frames, and a [`Rig`] is the body in those frames. The rest of the library works on rigs: a trunk and
//! any number of limbs.

mod body;
mod chains;
mod digits;
mod evidence;
mod frames;
pub(crate) mod limits;
mod names;
mod recognise;
mod rig;
mod role;
mod search;
pub(crate) mod standard;
mod trunk;

pub(crate) use body::{Body, Finger, Limb, Part};
pub(crate) use evidence::{Evidence, Flesh};
pub(crate) use frames::{Neutral, asymmetry, frames};
pub use recognise::Finding;
pub(crate) use recognise::{Given, Recognised, recognise};
pub(crate) use rig::Rig;
pub(crate) use role::{Digit, LimbKind, Role, Segment, Side};
