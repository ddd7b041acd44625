//! `still`: one pose of the take, held, as the start of a new clip.

use retarget_core::data::clip::frames_for;
use retarget_core::error::{Error, Result};
use retarget_core::math::{Rigid, Vec3};
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// The longest still, in seconds.
const LONGEST: f32 = 600.0;

/// Replaces the clip with one of its poses, held for a time. Keys on it then author a new clip.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Still {
    /// The time of the pose; the start, if none.
    pub at: Option<Time>,
    /// In seconds.
    pub duration: f32,
}

impl Still {
    /// Holds the first pose.
    pub fn new(duration: f32) -> Self {
        Self { at: None, duration }
    }
}

impl Apply for Still {
    fn apply(&self, draft: &mut Draft, _: &Context) -> Result<()> {
        let frame = draft.frame_at(self.at.unwrap_or(Time::START)).map_err(|error| error.at("at"))?;
        draft.freeze(frame, self.duration).map_err(|error| error.at("duration"))
    }
}

impl Draft {
    /// Makes the clip one of its frames, for some seconds.
    pub(crate) fn freeze(&mut self, frame: usize, duration: f32) -> Result<()> {
        if !(0.0..=LONGEST).contains(&duration) {
            let help = format!("choose from 0 to {LONGEST} seconds");
            return Err(Error::invalid(format!("a still cannot last {duration} s")).with_help(help));
        }
        let frames = frames_for(duration * self.poses.rate)?;
        self.cut(&(frame..frame + 1));
        let sources = vec![(0, Rigid::identity()); frames];
        (self.poses, self.source.poses) = (self.poses.excerpt(&sources), self.source.poses.excerpt(&sources));
        for contact in &mut self.contacts.supports {
            contact.frames = 0..frames;
            contact.stuck = true;
        }
        self.contacts.touches.iter_mut().for_each(|touch| touch.places = touch.places.repeat(frames));
        self.extras.iter_mut().for_each(|extra| extra.changes = extra.changes.repeat(frames));
        self.user_constraints.clear();
        self.contacts.belt = Vec3::zeros();
        self.solved = None;
        Ok(())
    }
}
