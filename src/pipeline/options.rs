//! What a caller can choose about a retargeting.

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
}

impl Default for Options {
    fn default() -> Self {
        Self { frame_rate: FrameRate::Fixed(30.0), align: Align::Start, contacts: true }
    }
}

/// The rate of a result's keys.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum FrameRate {
    /// This many frames a second.
    Fixed(f64),
    /// The take's own.
    Source,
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
