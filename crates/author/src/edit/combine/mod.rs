//! The ops that bring in a second take.

pub(crate) mod append;
pub(crate) mod blend;
pub(crate) mod layer;
pub(crate) mod other;
