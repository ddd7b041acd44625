//! What a caller can choose about a retargeting.

use retarget_author::edit::Edit;

/// How a take is put on a character.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The rate of the result's keys.
    pub frame_rate: FrameRate,
    /// Where the result starts, and which way it faces.
    pub align: Align,
    /// Whether to keep the contacts. Without, the result is a plain transfer of rotations, for comparison.
    pub contacts: bool,
    /// What carries the body over the floor.
    pub root_motion: RootMotion,
    /// How far leaving out keys may move the skin, in millimetres on a character 175 cm tall. Zero keeps every frame.
    pub tolerance: f32,
    /// How the result moves between its keys.
    pub interpolation: Interpolation,
    /// Changes to the motion, in the order in which they apply.
    pub edits: Vec<Edit>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            frame_rate: FrameRate::Auto,
            align: Align::Start,
            contacts: true,
            root_motion: RootMotion::Hips,
            tolerance: 1.0,
            interpolation: Interpolation::Linear,
            edits: Vec::new(),
        }
    }
}

/// The rate of a result's keys.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum FrameRate {
    /// 30 frames a second, or 60 for a take that runs. A state machine always has 30.
    Auto,
    /// This many frames a second.
    Fixed(f64),
    /// The take's own.
    Source,
}

impl FrameRate {
    /// In frames a second, for a take at the rate `source` that does not run.
    pub(crate) fn resolve(self, source: f64) -> f64 {
        match self {
            Self::Auto => 30.0,
            Self::Fixed(rate) => rate,
            Self::Source => source,
        }
    }
}

/// Where a result starts, and which way it faces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Align {
    /// It starts where the character stands, facing its way.
    Start,
    /// It starts there, and its path leads the way that the character faces.
    Travel,
    /// It keeps the origin and the heading of the capture.
    None,
}

/// What carries the body over the floor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootMotion {
    /// The hips, as in the capture.
    Hips,
    /// A root bone, which travels and turns on the floor beneath the hips. A character without one gets one.
    Root,
    /// Nothing: the travel and the turn are taken out, and left to the game.
    InPlace,
}

/// How a result moves between its keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// In straight lines, which every importer reads alike.
    Linear,
    /// Along glTF's cubic splines, whose tangents some importers drop.
    Cubic,
}
