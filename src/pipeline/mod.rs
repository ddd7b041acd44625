//! The public face of the library: files in, a motion on a character, a file out.

mod character;
mod motion;
mod options;
mod take;

pub use character::Character;
pub use motion::Motion;
pub use options::{Align, FrameRate, Options};
pub use take::Take;
