//! `still`: one pose of the take, held, as the start of a new clip.

use retarget_core::error::Result;
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Replaces the clip with one of its poses, held for a time. Keys on it then author a new clip.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Still {
    /// The time of the pose; the start, if none.
    pub at: Option<Time>,
    /// How long the pose is held, in seconds.
    pub duration: f32,
}

impl Still {
    /// Holds the first pose.
    pub fn new(duration: f32) -> Self {
        Self { at: None, duration }
    }
}

impl Apply for Still {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let frame = draft.frame_at(self.at.unwrap_or(Time::START)).map_err(|error| error.at("at"))?;
        draft.freeze(context.body, frame, self.duration).map_err(|error| error.at("duration"))
    }
}
