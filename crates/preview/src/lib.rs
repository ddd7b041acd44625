//! Pictures and a web page of finished motion. This crate draws, and works nothing out about the motion.
//!
//! A [`Preview`] is one character with its [`PreviewClip`]s, as plain data. A clip has its animation, and what is shown
//! around it: the take as a [`Source`] figure, a [`Mark`] for each contact, a [`Pin`] for each joint that an edit
//! holds, the [`Agent`]s of a crowd, and its [`Faults`], each at its worst [`Moment`]. [`Notes`] are the errors and
//! warnings.
//!
//! [`picture`] draws a preview on the CPU, as a contact sheet, a GIF or a still. [`page`] packs it with a WebGL player
//! into one HTML file.

mod data;
mod extent;
mod notes;
pub mod page;
pub mod picture;

pub use data::{Agent, Faults, Mark, Moment, Pin, Preview, PreviewClip, Source};
pub use extent::{Span, bodily_points};
pub use notes::Notes;
