//! Puts motion-capture takes on glTF characters, with their contacts kept.
//!
//! ```
//! use mocap_retarget::{Character, Options, Take};
//!
//! let hero = Character::open("rigs/hero.gltf")?;
//! let walk = hero.retarget(&Take::open("mocap/walk.bvh")?, &Options::default())?;
//! hero.save(&[walk], std::env::temp_dir().join("walk.glb"))?;
//! # Ok::<(), mocap_retarget::Error>(())
//! ```
//!
//! A [`Character`] is analysed once, and then takes any number of [`Take`]s, from any number of threads. Each gives
//! a [`Motion`]. Nothing here prints or panics on bad input: failures are [`Error`]s, and repairs are [`Warning`]s.
//!
//! [`inspect`] tells how a skeleton was recognised, and a [`Map`] corrects that. A [`Batch`] converts whole folders
//! on all cores, with the choices in a [`Recipe`]. [`ik`] solves single poses of any tree of joints.
//! A [`Graph`] of clips runs as a [`Machine`], which is baked, stepped by a game, or copied into a [`Crowd`].
//! [`live`] drives a character from a performer, a frame at a time.

mod anatomy;
mod animation;
mod appearance;
mod clip;
mod compose;
mod constrain;
mod contact;
mod curve;
mod cycle;
mod demand;
pub mod edit;
mod error;
mod figure;
mod formats;
pub mod ik;
mod keys;
mod math;
mod model;
mod nearest;
mod performance;
mod physics;
mod pipeline;
mod poses;
mod preview;
mod quality;
mod skeleton;
mod skin;
mod solve;
mod spring_bones;
mod stream;
mod transfer;

pub use anatomy::Finding;
pub use error::{Error, ErrorKind, Result, Warning, WarningKind};
pub use formats::ReadOptions;
pub use formats::seal::check_replaceable;
pub use pipeline::SaveFormat;
#[cfg(fuzzing)]
pub use pipeline::fuzz;
pub use pipeline::live;
pub use pipeline::{
    Align, Assignment, Chain, Character, CharacterFacts, ContactSpan, FileKind, FrameRate, Inspection, Joint, Map,
    Motion, Options, SaveOptions, Take, TakeFacts, inspect, inspect_with, overwrite_map, write_map,
};
pub use pipeline::{AnimationInfo, Asset, PosedMesh, SkinOptions, Skinner};
pub use pipeline::{Batch, Choices, ClipOutcome, Converted, Fault, Flaw, Outcome, Progress, Recipe, Spot, Stage};
pub use pipeline::{Crowd, Graph, Machine, Transform};
pub use pipeline::{Interpolation, RootMotion};
pub use pipeline::{PreviewFormat, PreviewOptions, View, WatchUpdate, WatchedPreview};
pub use quality::{ByPart, ContactTotal, Coverage, Measure, Measures, Report};
pub use skin::SkinMethod;
