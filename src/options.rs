//! What a caller can choose about a retargeting.
//!
//! An option is one entry in `option_table!`. Its field in [`Options`] and in [`Choices`](crate::Choices), its key in a
//! recipe and its flag on the command line all follow from that entry.

use std::ops::RangeInclusive;

use retarget_author::edit::Edit;
use retarget_core::error::Result;
use retarget_formats::toml::{Item, Value};
use serde::Deserialize;

/// The rates that a result may have, in frames a second.
pub(crate) const FRAME_RATES: RangeInclusive<f64> = 1.0..=1000.0;

/// Hands all options to a macro. Each is a field with its default, the function that reads it, and its [`Setting`].
macro_rules! option_table {
    ($declare:ident) => {
        $declare! {
            /// The rate of the result's keys.
            frame_rate: FrameRate = FrameRate::Auto, frame_rate, {
                key: "fps",
                flag: Flag::Value("N|source|auto"),
                help: "Keys a second, or the take's own rate [default: auto, which is usually 30, and more for a run]",
                in_graphs: true,
            }
            /// Where the result starts, and which way it faces.
            align: Align = Align::Auto, Item::read, {
                key: "align",
                flag: Flag::Value("auto|start|travel|none"),
                help: "Face the character's way at the start, travel that way, or stay as captured [default: auto, which keeps a game clip's heading]",
                in_graphs: false,
            }
            /// Whether to keep the contacts. Without, the result is a plain transfer of rotations, for comparison.
            contacts: bool = true, Item::read, {
                key: "contacts",
                flag: Flag::Off("no-contacts"),
                help: "Transfer the rotations only, for comparison",
                in_graphs: false,
            }
            /// What carries the body over the floor.
            root_motion: RootMotion = RootMotion::Hips, Item::read, {
                key: "root-motion",
                flag: Flag::Value("hips|root|in-place"),
                help: "What carries the body over the floor [default: hips]",
                in_graphs: true,
            }
            /// Whether the root turns with the body. If not, the turn stays in the hips.
            root_turn: bool = true, Item::read, {
                key: "root-turn",
                flag: Flag::Off("no-root-turn"),
                help: "Leave the turn in the hips",
                in_graphs: false,
            }
            /// Whether the root travels sideways with the body. If not, it only goes the way that it faces.
            root_sideways: bool = true, Item::read, {
                key: "root-sideways",
                flag: Flag::Off("no-root-sideways"),
                help: "Leave the sideways travel in the hips",
                in_graphs: false,
            }
            /// Whether the root rises and sinks with the ground under the feet.
            root_height: bool = false, Item::read, {
                key: "root-height",
                flag: Flag::On,
                help: "Let the root rise with the ground, for stairs and climbs",
                in_graphs: false,
            }
            /// Whether a take that ends as it began is a loop.
            cycle: bool = true, Item::read, {
                key: "cycle",
                flag: Flag::Off("no-cycle"),
                help: "Treat a take as no loop even if it ends as it began, as an attack does",
                in_graphs: false,
            }
            /// How far leaving out keys may move the skin, in millimetres on a character 175 cm tall. Zero keeps every
            /// frame.
            tolerance: f32 = 1.0, |item| amount(item, "mm"), {
                key: "tolerance",
                flag: Flag::Value("MM"),
                help: "How far leaving out keys may move the skin; 0 keeps every frame [default: 1]",
                in_graphs: true,
            }
            /// How the result moves between its keys.
            interpolation: Interpolation = Interpolation::Linear, Item::read, {
                key: "interpolation",
                flag: Flag::Value("linear|cubic"),
                help: "How to move between keys; some importers drop cubic tangents [default: linear]",
                in_graphs: false,
            }
        }
    };
}
pub(crate) use option_table;

macro_rules! options {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:expr, $read:expr, $setting:tt)*) => {
        /// How a take is put on a character.
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        pub struct Options {
            $($(#[$doc])* pub $field: $type,)*
            /// Changes to the motion, in the order in which they apply.
            pub edits: Vec<Edit>,
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($field: $default,)* edits: Vec::new() }
            }
        }

        impl Setting {
            /// The settings of all [`Options`] but the edits.
            pub const OPTIONS: &[Self] = &[$(Self $setting,)*];
        }
    };
}

option_table!(options);

/// How a user names an option or a [limit](crate::Fault::limit), which [`Choices::set`](crate::Choices::set) then sets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// The setting's key in a recipe.
    pub key: &'static str,
    /// The setting's form on a command line.
    pub flag: Flag,
    /// The flag's line in the help.
    pub help: &'static str,
    /// Whether `retarget compose` has the flag too.
    pub in_graphs: bool,
}

/// The form of a [`Setting`] on a command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    /// `--KEY VALUE`, with this placeholder. `|` separates its alternatives, and those in lower case are literal words.
    Value(&'static str),
    /// `--KEY`, which makes the setting true.
    On,
    /// A flag with this name, which makes the setting false.
    Off(&'static str),
}

pub(crate) fn frame_rate(item: &Item) -> Result<FrameRate> {
    match &item.value {
        Value::Text(word) if word.eq_ignore_ascii_case("auto") => Ok(FrameRate::Auto),
        Value::Text(word) if word.eq_ignore_ascii_case("source") => Ok(FrameRate::Source),
        _ => item.number(FRAME_RATES, "\"auto\", \"source\" or a number from 1 to 1000").map(FrameRate::Fixed),
    }
}

pub(crate) fn amount(item: &Item, unit: &str) -> Result<f32> {
    Ok(item.number(0.0..=f32::MAX.into(), &format!("a number of {unit}, from 0"))? as f32)
}

/// The rate of a result's keys.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum FrameRate {
    /// 30 frames a second, or 60 for a take that runs. Finished animation keeps its own rate from 24 to 60, doubled
    /// for a run if that stays within 60, and again for a sprint. A state machine always has 30.
    Auto,
    /// This many frames a second.
    Fixed(f64),
    /// The take's own rate.
    Source,
}

impl FrameRate {
    /// The rate in frames a second, for a take at the rate `source` that does not run.
    pub(crate) fn resolve(self, source: f64) -> f64 {
        match self {
            Self::Auto => 30.0,
            Self::Fixed(rate) => rate,
            Self::Source => source,
        }
    }
}

/// Where a result starts, and which way it faces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Align {
    /// Finished animation keeps its heading and its origin. A cycle starts where the character stands, with its root
    /// facing the same way. Any other capture is aligned by its [`Start`](Self::Start).
    Auto,
    /// The clip starts where the character stands, facing the same way.
    Start,
    /// The clip starts where the character stands, and travels the way that the character faces.
    Travel,
    /// The clip keeps the origin and the heading of the capture.
    None,
}

/// What carries the body over the floor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RootMotion {
    /// The hips carry the travel, as in the capture.
    Hips,
    /// A root bone travels and turns on the floor beneath the hips. A character without one gets one.
    Root,
    /// The travel and the turn are taken out, and left to the game.
    InPlace,
}

/// How a result moves between its keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Interpolation {
    /// Linear interpolation, which every importer reads alike.
    Linear,
    /// glTF's cubic splines, whose tangents some importers drop.
    Cubic,
}
