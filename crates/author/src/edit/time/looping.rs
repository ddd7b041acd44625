//! `loop`: cuts the best cycle from a clip, and closes its seam.

use std::ops::Range;

use retarget_core::data::clip::frames_for;
use retarget_core::error::{Error, Result};
use retarget_core::math::{Rigid, best_by};
use retarget_core::target::TargetBody;
use serde::Deserialize;

use crate::draft::likeness::{Features, jolts};
use crate::draft::looping::STRAIGHT;
use crate::draft::{Context, Draft, Time};
use crate::edit::{Apply, within};

/// The lengths of a cycle that are tried, unless the edit says, in seconds.
const SHORTEST: f32 = 0.5;
const LONGEST: f32 = 10.0;
/// Ends that are this near are as good as equal, in metres. Among such cycles the liveliest wins, and not a pause.
const NEAR: f32 = 0.03;
/// A cycle must be better by these shares for each second that it is longer, and for each radian that it turns.
const PER_SECOND: f32 = 0.1;
const PER_RADIAN: f32 = 2.0;
/// A seam at a hardest jolt costs this many times more.
const JOLT: f32 = 3.0;

/// Keeps the cycle whose ends are most alike, and makes them match in pose, velocity and contacts.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Loop {
    /// Where the search starts; the start, if none.
    pub from: Option<Time>,
    /// Where the search ends; the end, if none.
    pub to: Option<Time>,
    /// The least length of the cycle; 0.5 s if none. With 100% the whole span is closed.
    pub shortest: Option<Time>,
    /// The greatest length of the cycle; 10 s if none.
    pub longest: Option<Time>,
    /// How many rounds to play; one, if none.
    pub repeat: Option<u32>,
}

impl Loop {
    /// The frames of the cycle, with both of its ends.
    fn best(&self, draft: &Draft, body: &TargetBody) -> Result<Range<usize>> {
        let span = draft.span(self.from, self.to)?;
        if span.len() < 4 {
            let cause = format!("{} frames of the clip {:?} are too few for a cycle", span.len(), draft.name);
            return Err(Error::invalid(cause).with_help("a loop needs at least 4"));
        }
        // A length is no moment of the clip, so it may be more than the clip lasts.
        let length = |time: Option<Time>, usual: f32, key: &str| {
            let time = time.unwrap_or(Time::Seconds(usual));
            match draft.unbounded_moment(time) {
                frames if frames >= 0.0 => Ok(frames.round() as usize),
                _ => draft.frame_at(time).map_err(|error| error.at(key)),
            }
        };
        let (shortest, longest) =
            (length(self.shortest, SHORTEST, "shortest")?, length(self.longest, LONGEST, "longest")?);
        if self.shortest.and(self.longest).is_some() && longest < shortest {
            let help = format!("the nearest is {:.2}", shortest as f32 / draft.poses.rate);
            return Err(Error::invalid("the longest cycle is shorter than the shortest").at("longest").with_help(help));
        }
        let shortest = self.longest.map_or(shortest, |_| shortest.min(longest)).clamp(3, span.len() - 1);
        let longest = longest.clamp(shortest, span.len() - 1);

        let features = Features::of(draft, body);
        let jolts = jolts(draft, body);
        let facings = draft.facings(body);
        let mut motion = vec![0.0];
        (1..draft.frames()).for_each(|at| motion.push(motion[at - 1] + features.distance(at - 1, &features, at)));
        let cost = |&(first, last): &(usize, usize)| {
            let seconds = (last - first) as f32 / draft.poses.rate;
            // A seam that falls on a footstrike would be the roughest frame, however well it is closed.
            let calm = 1.0 + JOLT * jolts[first].max(jolts[last]).powi(4);
            let liveliness = (motion[last] - motion[first]) / seconds + NEAR;
            let turn = ((facings[last] - facings[first]).abs() - STRAIGHT / 2.0).max(0.0);
            let burden = (1.0 + PER_SECOND * seconds) * (1.0 + PER_RADIAN * turn);
            (features.distance(first, &features, last) + NEAR) * burden * calm / liveliness
        };
        let ends = |first: usize| (first + shortest..span.end.min(first + longest + 1)).map(move |last| (first, last));
        Ok(best_by(span.clone().flat_map(ends), |ends| -cost(ends))
            .map_or(span.clone(), |(first, last)| first..last + 1))
    }
}

impl Apply for Loop {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let rounds = self.repeat.unwrap_or(1);
        within("repeat", rounds as f32, (1.0, 10_000.0))?;
        let has_bounds = [self.from, self.to, self.shortest, self.longest].iter().any(Option::is_some);
        if has_bounds || !draft.source.is_loop {
            draft.pose_pins(body);
            let frames = self.best(draft, body)?;
            draft.choices.push(format!(
                "loop kept {} to {}",
                draft.describe(frames.start),
                draft.describe(frames.end - 1)
            ));
            let start = draft.place(body, 0);
            draft.close(body, Some(frames));
            // Ground that was given stays where it is.
            if draft.paths.is_empty() {
                draft.transform(body, Rigid::shift(start - draft.place(body, 0)));
            }
        }
        frames_for((draft.frames() - 1) as f32 * rounds as f32).map_err(|error| error.at("repeat"))?;
        draft.repeat(body, rounds as usize);
        Ok(())
    }
}
