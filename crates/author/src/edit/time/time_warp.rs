//! `time-warp`: moves moments of the clip to other times, along a curve that never runs backwards.

use retarget_core::data::clip::frames_for;
use retarget_core::error::{Error, Result};
use retarget_core::math::curve::Monotone;
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Plays each of some moments at a new time. The clip starts as before, and has its own speed after the last key.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TimeWarp {
    /// The keys, in order. Two with the same `old` time hold that pose.
    pub keys: Vec<WarpKey>,
}

/// A key of a [`TimeWarp`].
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WarpKey {
    /// A moment of the clip.
    pub old: Time,
    /// When it is to happen. It may lie past the end; a percentage is of the old length.
    pub new: Time,
}

impl TimeWarp {
    /// A warp through pairs of an old time and a new one.
    pub fn new(keys: impl IntoIterator<Item = (Time, Time)>) -> Self {
        Self { keys: keys.into_iter().map(|(old, new)| WarpKey { old, new }).collect() }
    }

    /// Each key as its new frame and its old one, from the start of the clip.
    fn frames(&self, draft: &Draft) -> Result<Vec<(f32, f32)>> {
        let rate = draft.poses.rate;
        let mut keys = vec![(0.0, 0.0)];
        for (index, key) in self.keys.iter().enumerate() {
            let new = draft.unbounded_moment(key.new);
            let old = draft.moment(key.old)?;
            let (new_before, old_before) = keys[keys.len() - 1];
            let backwards = |which: &str, nearest: f32| {
                Error::invalid(format!("the warp runs backwards at key {}, in the clip {:?}", index + 1, draft.name))
                    .with_help(format!("the nearest {which} time is {:.2}", nearest / rate))
            };
            if index == 0 && new == 0.0 {
                keys.clear();
            } else if old < old_before {
                return Err(backwards("old", old_before));
            } else if new <= new_before || new.is_nan() {
                return Err(backwards("new", new_before + 1.0));
            }
            keys.push((new, old));
        }
        Ok(keys)
    }

    fn moments(&self, draft: &Draft) -> Result<Vec<f32>> {
        let mut keys = self.frames(draft)?;
        let last = (draft.frames() - 1) as f32;
        let (new, old) = keys[keys.len() - 1];
        let end = frames_for(new + last - old)? - 1;
        // The end lies on a frame. A key that is less than one before it stands for it.
        keys.retain(|&(new, _)| new <= end as f32 - 1.0);
        keys.push((end as f32, last));
        let curve = Monotone::new(&keys).ok_or_else(|| Error::invalid("the warp runs backwards"))?;
        // Rounding must not make a held pose step back.
        let rising = |latest: &mut f32, frame: usize| {
            *latest = curve.at(frame as f32).clamp(*latest, last);
            Some(*latest)
        };
        Ok((0..=end).scan(0.0, rising).collect())
    }
}

impl Apply for TimeWarp {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let moments = self.moments(draft).map_err(|error| error.at("keys"))?;
        draft.resample(context.body, &moments);
        Ok(())
    }
}
