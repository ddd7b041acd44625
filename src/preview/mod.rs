//! Pictures and the web page, drawn from finished data: a [`Show`].

mod show;

pub(crate) use show::{Act, Mark, Moment, Show, Source};
