//! Curves through authored keys: of points ([`Curve`]), of rotations ([`Turning`]), and of time ([`Monotone`]).
//!
//! Every curve passes through its keys, which may be unevenly spaced, and holds its first and last value beyond them.
//! The cubic kinds differ only in the velocity that they choose at each key, which is the job of [`slopes`].

mod monotone;
mod points;
mod slopes;
#[cfg(test)]
mod tests;
mod turning;

use serde::{Deserialize, Serialize};

pub use monotone::Monotone;
pub use points::Curve;
pub use turning::Turning;

/// How a curve goes from one key to the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Spline {
    /// Each key holds until the next.
    Step,
    /// The value moves from key to key at a steady speed.
    Linear,
    /// Each key is passed in the direction from the key before it to the key after it.
    CatmullRom,
    /// Handles shape the curve. Those that are not given are chosen so that it never overshoots a key.
    #[default]
    Bezier,
    /// The curve that bends least, with no jump in its acceleration (C2). Each key affects all of it.
    Cubic,
}

/// How a cubic curve leaves its first key and reaches its last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ends {
    /// The curve has no speed at its ends, so that it joins the held values smoothly.
    AtRest,
    /// The curve has the speed that the other keys suggest, as a path should.
    Moving,
}

/// Whether there are keys, and each is later than the one before.
fn are_in_order<T>(keys: &[(f32, T)]) -> bool {
    !keys.is_empty() && keys.iter().all(|key| key.0.is_finite()) && keys.windows(2).all(|pair| pair[0].0 < pair[1].0)
}
