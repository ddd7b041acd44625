//! Contact sheets and GIFs, drawn on the CPU.
//!
//! The [`renderer`] poses one subject at one time, and a [`camera`] frames the whole clip, or a [`close_up`] one
//! joint. The subject goes on a [`canvas`], over the [`ground`], which makes a panel. [`sheet`], [`movie`] and [`still`]
//! lay panels out and encode them.
//!
//! Lengths are in heights of the character, with the floor at zero. Colours are sRGB from 0 to 1 throughout: tints and
//! light only multiply, which a power law leaves as it is.

mod bitmap;
mod camera;
mod canvas;
mod close_up;
mod font;
mod ground;
mod movie;
mod palette;
mod parallel;
mod renderer;
mod sheet;
mod still;
mod texture;

use std::ops::RangeInclusive;

pub use movie::gif;
pub use sheet::png;
pub use still::{Still, Studio};

use retarget_core::error::{Error, Result};

type Color = nalgebra::Vector3<f32>;
type Vec2 = nalgebra::Vector2<f32>;

/// The widths and heights that can be asked for, in pixels.
const SIDES: RangeInclusive<u32> = 64..=8192;

/// How a picture is taken.
pub struct Shot {
    pub width: Option<u32>,
    pub height: Option<u32>,
    /// The angle round from the character's front, by way of its right, in radians.
    pub azimuth: f32,
    /// The angle up from the level, in radians.
    pub elevation: f32,
    /// Whether the plain transfer is shown too.
    pub compare: bool,
    /// The joints to show close up, one after another, in place of the whole body.
    pub focus: Vec<Focus>,
}

/// A joint that a close-up follows.
pub struct Focus {
    /// What the picture calls the joint.
    pub name: String,
    pub joint: usize,
}

impl Shot {
    fn check(&self) -> Result<()> {
        if let Some(side) = self.width.into_iter().chain(self.height).find(|side| !SIDES.contains(side)) {
            let help = format!("choose from {} to {}", SIDES.start(), SIDES.end());
            return Err(Error::invalid(format!("{side} pixels is no usable size")).with_help(help));
        }
        if !self.azimuth.is_finite() {
            return Err(Error::invalid("the angle of the view is not a finite number"));
        }
        Ok(())
    }
}

fn unencodable(error: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("the picture cannot be encoded: {error}"))
}
