//! Reads and writes FBX.
//!
//! A character is read as glTF, so that there is one kind of character. Beside that, a [`Rig`] remembers how its file
//! spelt the nodes. A [`Writer`] puts meshes and clips back on that rig, or on one that it makes for a glTF character.

mod placement;
#[cfg(feature = "fbx")]
pub(crate) mod read;
mod record;
mod rig;
mod write;

pub use self::rig::Rig;
pub use self::write::{Clip, Event, Writer};

/// The program that an output names as its creator.
const CREATOR: &str = "retarget";
