//! `trim`: keeps a part of the clip.

use retarget_core::error::Result;
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Keeps the frames from one time to another, both included.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Trim {
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
}

impl Trim {
    /// Keeps the frames between two times.
    pub fn new(from: impl Into<Time>, to: impl Into<Time>) -> Self {
        Self { from: Some(from.into()), to: Some(to.into()) }
    }
}

impl Apply for Trim {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        draft.trim(context.body, &draft.span(self.from, self.to)?);
        Ok(())
    }
}
