//! `speed`: plays the clip, or a part of it, faster or slower.

use retarget_core::data::clip::frames_for;
use retarget_core::error::Result;
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::{Apply, within};

/// The least and the greatest factor.
const FACTORS: (f32, f32) = (0.01, 100.0);

/// Plays a span this many times as fast. Its new length is rounded to whole frames, so the other frames stay exact.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Speed {
    /// The factor on the speed. Above 1 the clip plays faster.
    pub factor: f32,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long the speed takes to change before the span and after it, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Speed {
    /// Changes the speed of the whole clip.
    pub fn new(factor: f32) -> Self {
        Self { factor, from: None, to: None, ease: None }
    }
}

impl Apply for Speed {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        within("factor", self.factor, FACTORS)?;
        let span = draft.eased(self.from, self.to, self.ease)?;
        let first = span.frames.start;
        let last = span.frames.end - 1;
        // When each old frame of the span is now reached, in frames from its first.
        let mut arrivals = vec![0.0f64];
        for frame in first..last {
            let amount = (span.amount(frame) + span.amount(frame + 1)) / 2.0;
            arrivals.push(arrivals[frame - first] + f64::from(self.factor.powf(-amount)));
        }
        let length = arrivals[last - first];
        let outside = draft.frames() - (last - first);
        let frames = frames_for(length + (outside - 1) as f64).map_err(|error| error.at("factor"))?;
        let steps = (frames - outside).max(1);
        if first == last {
            return Ok(());
        }
        let moment = |step: usize| {
            let time = length * step as f64 / steps as f64;
            let before = (arrivals.partition_point(|&arrival| arrival <= time) - 1).min(last - first - 1);
            ((first + before) as f64 + (time - arrivals[before]) / (arrivals[before + 1] - arrivals[before])) as f32
        };
        let unchanged = |frames: std::ops::Range<usize>| frames.map(|frame| frame as f32);
        let moments = unchanged(0..first).chain((0..steps).map(moment)).chain(unchanged(last..draft.frames()));
        draft.resample(context.body, &moments.collect::<Vec<_>>());
        Ok(())
    }
}
