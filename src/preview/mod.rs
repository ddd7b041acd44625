//! Pictures and the web page, drawn from finished data: a [`Show`].

mod extent;
pub(crate) mod page;
pub(crate) mod picture;
mod show;

pub(crate) use extent::{Span, bodily_points};
pub(crate) use show::{Act, Agent, Mark, Moment, Pin, Show, Source};
