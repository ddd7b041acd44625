//! Pictures and the web page, drawn from finished data: a [`Preview`].

mod extent;
mod notes;
pub mod page;
pub mod picture;
mod show;

pub use extent::{Span, bodily_points};
pub use notes::Notes;
pub use show::{Agent, Faults, Mark, Moment, Pin, Preview, PreviewClip, Source};
