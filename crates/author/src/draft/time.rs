//! Moments and spans of a clip, written so that one recipe fits many.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;
use serde::de::{self, Deserialize, Deserializer, Unexpected};

use super::Draft;

/// A time may lie this far outside its clip, in seconds, as a length that was rounded or counted in frames does.
const SLACK: f32 = 0.05;
const FORMS: &str =
    "seconds such as 1.5, seconds from the end such as -0.5, a percentage such as \"50%\", or a frame such as \"45f\"";

/// A moment of a clip, as earlier edits left it. A recipe writes `1.5`, `-0.5`, `"50%"` or `"45f"`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Time {
    /// This long after the start.
    Seconds(f32),
    /// This many seconds before the end.
    BeforeEnd(f32),
    /// This share of the clip, from 0 to 100.
    Percent(f32),
    /// This frame of the result, from 0. A negative one is that many frames before the last.
    Frame(i32),
}

impl Time {
    /// The first frame.
    pub const START: Self = Self::Seconds(0.0);
    /// The last frame.
    pub const END: Self = Self::BeforeEnd(0.0);
}

/// Seconds, counted back from the end if they are negative.
impl From<f32> for Time {
    fn from(seconds: f32) -> Self {
        if seconds.is_sign_negative() { Self::BeforeEnd(-seconds) } else { Self::Seconds(seconds) }
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |digits: &str| digits.trim().parse::<f32>().ok().filter(|number| number.is_finite());
        let time = match (text.trim().strip_suffix('%'), text.trim().strip_suffix('f')) {
            (Some(digits), _) => number(digits).map(Self::Percent),
            (_, Some(digits)) => digits.trim().parse().ok().map(Self::Frame),
            _ => number(text).map(Self::from),
        };
        time.ok_or_else(|| Error::invalid(format!("{} is not a time", quote(text))).with_help(format!("write {FORMS}")))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seconds(seconds) => write!(f, "{seconds} s"),
            Self::BeforeEnd(seconds) => write!(f, "{seconds} s before the end"),
            Self::Percent(share) => write!(f, "{share}%"),
            Self::Frame(frame @ 0..) => write!(f, "frame {frame}"),
            Self::Frame(frames) => write!(f, "{} frames before the end", frames.unsigned_abs()),
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TimeVisitor)
    }
}

struct TimeVisitor;

impl de::Visitor<'_> for TimeVisitor {
    type Value = Time;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(FORMS)
    }

    fn visit_f64<E: de::Error>(self, seconds: f64) -> Result<Time, E> {
        Ok((seconds as f32).into())
    }

    fn visit_i64<E: de::Error>(self, seconds: i64) -> Result<Time, E> {
        self.visit_f64(seconds as f64)
    }

    fn visit_u64<E: de::Error>(self, seconds: u64) -> Result<Time, E> {
        self.visit_f64(seconds as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Time, E> {
        text.parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}

impl Draft {
    /// Where a time lies, in frames and their fractions. One outside the clip is refused.
    pub fn moment(&self, time: Time) -> Result<f32> {
        let rate = self.poses.rate;
        let last = (self.frames() - 1) as f32;
        let moment = self.unbounded_moment(time);
        if (-SLACK * rate..=last + SLACK * rate).contains(&moment) {
            return Ok(moment.clamp(0.0, last));
        }
        let nearest = if moment < 0.0 { "0".to_owned() } else { format!("{:.2}, or \"100%\"", last / rate) };
        Err(Error::invalid(format!(
            "{time} is outside the clip {:?}, which lasts {:.2} s here",
            self.name,
            last / rate
        ))
        .with_help(format!("the nearest time is {nearest}")))
    }

    /// Where a time lies, in frames and their fractions, even if that is outside the clip.
    pub(crate) fn unbounded_moment(&self, time: Time) -> f32 {
        let rate = self.poses.rate;
        let last = (self.frames() - 1) as f32;
        match time {
            Time::Seconds(seconds) => seconds * rate,
            Time::BeforeEnd(seconds) => last - seconds * rate,
            Time::Percent(share) => last * share / 100.0,
            Time::Frame(frame @ 0..) => frame as f32,
            Time::Frame(frames) => last + frames as f32,
        }
    }

    /// A frame in words, for the summary.
    pub(crate) fn describe(&self, frame: usize) -> String {
        format!("{:.2} s (frame {frame})", frame as f32 / self.poses.rate)
    }

    /// The frame nearest to a time.
    pub fn frame_at(&self, time: Time) -> Result<usize> {
        Ok(self.moment(time)?.round() as usize)
    }

    /// The frames from an op's `from` to its `to`, both included. Either may be left to the clip's end.
    pub fn span(&self, from: Option<Time>, to: Option<Time>) -> Result<Range<usize>> {
        let (from, to) = (from.unwrap_or(Time::START), to.unwrap_or(Time::END));
        let first = self.frame_at(from).map_err(|error| error.at("from"))?;
        let last = self.frame_at(to).map_err(|error| error.at("to"))?;
        if last < first {
            let cause = format!("the span from {from} to {to} runs backwards in the clip {:?}", self.name);
            let help = format!("the nearest time is {:.2}", first as f32 / self.poses.rate);
            return Err(Error::invalid(cause).at("to").with_help(help));
        }
        Ok(first..last + 1)
    }
}
