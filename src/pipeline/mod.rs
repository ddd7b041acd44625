//! The public face of the library: files in, a motion on a character, a file out.
//!
//! A [`Take`] and a [`Character`] make a [`Motion`]. Each of the two describes itself as an [`Inspection`], and is
//! corrected by a [`Map`]; both speak of [`Joint`]s as the file numbers and names them.
//!
//! A [`Batch`] does that for a library, by a [`Recipe`], and [`triage`] reports on it.

mod asset;
mod bake;
mod batch;
mod character;
mod compose;
mod crowd;
mod doubts;
mod export;
mod extras;
mod facts;
#[cfg(fuzzing)]
pub mod fuzz;
mod glob;
mod inspect;
mod joint;
pub mod live;
mod map;
mod motion;
mod nodes;
mod options;
mod posed;
mod preview;
mod recipe;
mod report;
mod save;
mod show;
mod skeleton;
mod take;
mod template;
mod triage;

pub use asset::{AnimationInfo, Asset};
pub use batch::{Batch, ClipOutcome, Converted, Outcome, Progress, Stage, WatchUpdate, WatchedPreview};
pub use character::{Character, SaveOptions};
pub use compose::{Graph, Machine};
pub use crowd::Crowd;
pub use export::SaveFormat;
pub use facts::{CharacterFacts, TakeFacts};
pub use inspect::{Assignment, Chain, FileKind, Inspection, inspect, inspect_with};
pub use joint::Joint;
pub use map::Map;
pub use motion::{ContactSpan, Motion};
pub use nodes::Transform;
pub use options::{Align, FrameRate, Interpolation, Options, RootMotion};
pub use posed::{PosedMesh, SkinOptions, Skinner};
pub use preview::{PreviewFormat, PreviewOptions, View};
pub use recipe::{Choices, Recipe};
pub use take::Take;
pub use template::{overwrite_map, write_map};
pub use triage::{Fault, Flaw, Spot};
