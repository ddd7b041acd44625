//! Libraries of takes: a [`recipe`] chooses for each clip, a [`batch`] converts them, and a [`report`] ranks them.

pub(crate) mod batch;
mod glob;
pub(crate) mod outcome;
pub(crate) mod recipe;
pub(crate) mod report;
mod threads;
