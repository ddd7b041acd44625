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

#![warn(missing_docs)]

// The command names the library as any other program does.
#[cfg(feature = "cli")]
extern crate self as mocap_retarget;

mod asset;
mod bake;
mod character;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compose;
mod disk;
mod doubts;
pub mod edit;
mod fault;
#[cfg(fuzzing)]
pub mod fuzz;
pub mod ik;
mod inspect;
mod joint;
mod library;
pub mod live;
mod map;
mod motion;
mod options;
mod preview;
mod save;
mod take;

pub use retarget_core::anatomy::Finding;
pub use retarget_core::error::{Error, ErrorKind, Result, Warning, WarningKind, WarningUnit};
pub use retarget_core::quality::{ByPart, ContactTotal, Coverage, Measure, Measures, Report};
pub use retarget_core::skin::SkinMethod;
pub use retarget_core::source::activity::Action;
pub use retarget_formats::files::{Files, MemoryFiles, Stamp};

pub use self::asset::posed::{MeshFormat, PosedMesh, SkinOptions, Skinner};
pub use self::asset::{AnimationInfo, Asset};
pub use self::character::Character;
pub use self::character::nodes::Transform;
pub use self::compose::crowd::Crowd;
pub use self::compose::{Graph, Machine};
pub use self::disk::ReadOptions;
pub use self::disk::write::check_replaceable;
pub use self::fault::{Fault, Flaw, Spot};
pub use self::inspect::activities::{Activity, write_recipe};
pub use self::inspect::facts::{CharacterFacts, TakeFacts};
pub use self::inspect::template::{map_text, overwrite_map, write_map};
pub use self::inspect::{Assignment, Chain, FileKind, Inspection, inspect, inspect_with};
pub use self::joint::Joint;
pub use self::library::batch::{Batch, Progress, Stage, WatchUpdate, WatchedPreview};
pub use self::library::outcome::{ClipOutcome, Converted, Outcome};
pub use self::library::recipe::{Choices, Recipe};
pub use self::map::Map;
pub use self::motion::poses::PoseArrays;
pub use self::motion::{ContactSpan, Motion};
pub use self::options::{Align, Flag, FrameRate, Interpolation, Options, RootMotion, Setting};
pub use self::preview::{PreviewFormat, PreviewOptions, View};
pub use self::save::SaveOptions;
pub use self::save::export::SaveFormat;
pub use self::take::Take;
pub use self::take::actors::Actor;
pub use self::take::arrays::{PointArrays, SmplArrays, TakeArrays};
