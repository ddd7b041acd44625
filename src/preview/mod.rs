//! Pictures and the web page, drawn from finished data: a [`Show`].

mod extent;
mod notes;
pub(crate) mod page;
pub(crate) mod picture;
mod show;

pub(crate) use extent::{Span, bodily_points};
pub(crate) use notes::Notes;
pub(crate) use show::{Act, Agent, Faults, Mark, Moment, Pin, Show, Source};
