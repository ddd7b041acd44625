//! Puts motion-capture takes on glTF characters.

mod animation;
mod clip;
mod error;
mod formats;
mod math;
mod model;
mod skeleton;

pub use error::{Error, ErrorKind, Result, Warning, WarningKind};
