//! `event`: names a moment for the game.

use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::{Error, Result};
use retarget_core::math::{Rigid, Vec3};
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Adds an event to the clip's extras. Later edits move it with its frame.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Event {
    /// What the game calls it.
    pub name: String,
    /// When it happens.
    pub at: Time,
}

impl Event {
    /// An event at a time.
    pub fn new(name: impl Into<String>, at: impl Into<Time>) -> Self {
        Self { name: name.into(), at: at.into() }
    }
}

impl Apply for Event {
    fn apply(&self, draft: &mut Draft, _: &Context) -> Result<()> {
        if self.name.trim().is_empty() {
            return Err(Error::invalid("an event needs a name").at("name").with_help("write one such as \"hit\""));
        }
        let at = draft.frame_at(self.at).map_err(|error| error.at("at"))?;
        let place = |frame: usize| (frame == at).then(Rigid::identity);
        draft.user_constraint(UserConstraintKind::Event, (0, Vec3::zeros()), self.name.clone(), place);
        Ok(())
    }
}
