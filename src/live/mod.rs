//! Drives a character from a performer, a frame at a time. docs/live.md tells how it behaves.
//!
//! ```
//! use mocap_retarget::live::{self, Puppet};
//! use mocap_retarget::{Character, Take};
//!
//! let hero = Character::open("rigs/hero.gltf")?;
//! let mut puppet = Puppet::new(&hero)?;
//! for pose in live::replay(&Take::open("mocap/walk.bvh")?)? {
//!     puppet.follow(&pose)?;
//!     for (index, transform) in puppet.nodes() {
//!         // Give the transform to the glTF node with that index.
//!     }
//! }
//! # Ok::<(), mocap_retarget::Error>(())
//! ```
//!
//! [`Pose`]s come from a [`Receiver`] of the VMC protocol, from a take by [`replay`], or from the caller. A [`Puppet`]
//! follows them, a [`Recorder`] keeps them as a take, and a [`Monitor`] shows the puppet in the preview page. Nothing
//! here opens a socket or reads a clock.

mod monitor;
mod puppet;
mod recorder;
#[cfg(test)]
mod tests;

pub use self::monitor::Monitor;
pub use self::puppet::Puppet;
pub use self::recorder::Recorder;
use retarget_author::live as stream;
use retarget_core::error::{Error, Result};
use retarget_core::source::motion::SourceMotion;

use crate::Take;
use crate::motion::placement;
use crate::options::FRAME_RATES;
pub use retarget_author::live::{Counts, Pose, Receiver};

/// A take as a performer would send it: at its own rate, on its recognised bones, from the origin and facing +Z.
pub fn replay(take: &Take) -> Result<impl ExactSizeIterator<Item = Pose> + Clone + Send + use<>> {
    if take.calibration.recognised.bone_map.is_creature() {
        return Err(only_humanoids().in_file(&take.path));
    }
    let rate = take.raw.clip.rate.clamp(*FRAME_RATES.start(), *FRAME_RATES.end());
    let mut source = SourceMotion::new(&take.raw, &take.calibration, rate, &mut Vec::new())
        .map_err(|error| error.in_file(&take.path))?;
    source.poses.transform(placement::at_start(&source));
    Ok(stream::poses_of(source))
}

fn only_humanoids() -> Error {
    Error::unsupported("this is a creature, and a live performance has only a humanoid's bones")
}
