//! All that is known about what a humanoid or a creature is.
//!
//! [`recognise`] turns the [`Evidence`] about a skeleton into a [`BoneMap`]. [`frames`] gives its joints their
//! anatomical frames, and a [`Rig`] is the body in those frames. The rest of the library works on rigs: a trunk and any
//! number of limbs. A creature's bone map comes from its [`CreatureChains`], which a map gives and [`propose`] guesses.

pub(crate) mod body_tree;
mod bone_map;
mod chains;
mod creature;
mod digits;
mod evidence;
mod flesh;
mod frames;
mod hand_shape;
mod humanoid;
pub mod limits;
mod names;
mod neighbours;
mod proposal;
mod recognise;
mod rig;
mod role;
mod search;
pub mod standard;
pub mod template;
mod trunk;
mod upper_body;

pub use body_tree::Trust;
pub use bone_map::{BoneMap, Finger, Limb, Part};
pub use creature::{CreatureChains, NECK, SPINE, TAIL};
pub(crate) use evidence::Evidence;
pub(crate) use flesh::Flesh;
pub(crate) use frames::asymmetry;
pub use frames::{Neutral, frames};
pub use hand_shape::{DigitShape, HandShape};
pub(crate) use names::looseness;
pub use proposal::propose;
pub use recognise::Finding;
pub(crate) use recognise::recognise;
pub use recognise::{Recognised, RoleOverrides};
pub use rig::{Bone, Rig};
pub use role::{Digit, LimbKind, Role, Segment, Side};
pub(crate) use upper_body::{SHOULDER_WIDTH, UpperBody};
