//! Pictures and the web page, drawn from finished data: a [`Show`].

mod extent;
mod notes;
pub mod page;
pub mod picture;
mod show;

pub use extent::{Span, bodily_points};
pub use notes::Notes;
pub use show::{Act, Agent, Faults, Mark, Moment, Pin, Show, Source};
