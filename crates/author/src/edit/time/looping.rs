//! `loop`: cuts the best cycle from a clip, and closes its seam.

use std::ops::Range;

use retarget_core::anatomy::{LimbKind, Part, Side};
use retarget_core::data::clip::frames_for;
use retarget_core::error::{Error, Result};
use retarget_core::math::{Rigid, best_by};
use retarget_core::retarget::transfer::RootTakes;
use retarget_core::target::TargetBody;
use serde::Deserialize;

use crate::draft::likeness::{Features, jolts};
use crate::draft::looping::STRAIGHT;
use crate::draft::moves::SWING;
use crate::draft::{Context, Draft, Time};
use crate::edit::{Apply, Stride, within};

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
/// A cycle's steps can be made this many times as long, at least and at most.
const STRIDES: (f32, f32) = (0.25, 2.0);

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
    /// The foot on whose landing the cycle starts. The cycle is then one stride, unless its length is bounded.
    pub foot: Option<Foot>,
    /// The speed over the floor, in metres a second. The steps and their pace share the change, unless `duration` sets
    /// the pace.
    pub speed: Option<f32>,
    /// The length of a round, in seconds. It is rounded to whole frames.
    pub duration: Option<f32>,
}

/// One of the feet. Of a creature's, it is the first on that side.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Foot {
    /// The left foot.
    Left,
    /// The right foot.
    Right,
}

impl Foot {
    /// The frames in which it lands. It is an error if there are none.
    fn landings(self, draft: &Draft) -> Result<Vec<usize>> {
        let side = if self == Self::Left { Side::Left } else { Side::Right };
        let limbs = &draft.source.rig.bone_map.limbs;
        let leg = limbs.iter().position(|limb| limb.kind == LimbKind::Leg && limb.side == side);
        let stances = leg.map_or(Vec::new(), |leg| draft.stances_of(Part::End(leg)));
        let landings: Vec<usize> = stances.iter().map(|stance| stance.start).filter(|&start| start > 0).collect();
        if landings.is_empty() {
            let cause = format!("the {} foot does not land in the cycle of {:?}", side.name(), draft.name);
            return Err(Error::invalid(cause).at("foot").with_help("leave the foot out, or choose a span with steps"));
        }
        Ok(landings)
    }
}

impl Loop {
    /// The frames of the cycle, with both of its ends. They are chosen on the performer, and so alike for all characters.
    fn best(&self, draft: &Draft, landings: Option<&[usize]>) -> Result<Range<usize>> {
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

        let (bone_map, performed) = (&draft.source.rig.bone_map, &draft.source.poses);
        let features = Features::new(bone_map, performed, &draft.contacts);
        let jolts = jolts(bone_map, performed);
        let facings = bone_map.facings(performed, SWING);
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
        let is_stride = |&(first, last): &(usize, usize)| {
            let landed = |frame: usize, landings: &[usize]| landings.partition_point(|&landing| landing <= frame);
            landings.is_none_or(|landings| landed(last, landings) - landed(first, landings) == 1)
        };
        let best = best_by(span.clone().flat_map(ends).filter(is_stride), |ends| -cost(ends));
        Ok(best.map_or(span.clone(), |(first, last)| first..last + 1))
    }

    /// Keeps the best cycle of a clip, unless it is one already.
    fn cut(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let is_bounded = self.shortest.or(self.longest).is_some();
        let landings = self.foot.filter(|_| !is_bounded).map(|foot| foot.landings(draft)).transpose()?;
        let is_cycle = draft.source.is_loop && landings.as_ref().is_none_or(|landings| landings.len() == 1);
        if is_cycle && !is_bounded && self.from.or(self.to).is_none() {
            return Ok(());
        }
        draft.pose_pins(body);
        let frames = self.best(draft, landings.as_deref())?;
        draft.choices.push(format!("loop kept {} to {}", draft.describe(frames.start), draft.describe(frames.end - 1)));
        let start = draft.place(body, 0);
        draft.close(body, Some(frames));
        // Ground that was given stays where it is.
        if draft.paths.is_empty() {
            draft.transform(body, Rigid::shift(start - draft.place(body, 0)));
            (context.align_cycle)(draft);
        }
        Ok(())
    }

    /// Gives a cycle its speed and its duration.
    fn pace(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let (body, rate) = (context.body, draft.poses.rate);
        let wanted = self.speed.map(|speed| within("speed", speed, (0.001, 1000.0))).transpose()?;
        let wanted = wanted.map(|speed| context.length(speed));
        let own = (draft.frames() - 1) as f32 / rate;
        let duration = match (self.duration, wanted) {
            (Some(duration), _) => within("duration", duration, (3.0 / rate, 600.0))?,
            (None, Some(wanted)) => own * (speed(draft, body) / wanted).sqrt(),
            (None, None) => own,
        };
        let period = frames_for((duration * rate).round().max(3.0))? - 1;
        let factor = wanted.map(|wanted| wanted * period as f32 / rate / (speed(draft, body) * own));
        if factor.is_some_and(|factor| !(STRIDES.0..=STRIDES.1).contains(&factor)) {
            let has = speed(draft, body) / context.length(1.0);
            let cause = format!("the cycle of {:?} goes at {has:.2} m/s on this character", draft.name);
            return Err(Error::invalid(format!("{cause}, and its steps cannot be changed so much"))
                .at("speed")
                .with_help("choose a speed nearer to that, or another cycle"));
        }
        if period != draft.frames() - 1 {
            draft.retime_round(body, period);
        }
        factor.map_or(Ok(()), |factor| Stride::new(factor).apply(draft, context))
    }
}

/// The mean speed of a loop's root over the floor, on the stage.
fn speed(draft: &Draft, body: &TargetBody) -> f32 {
    let belt = draft.contacts.belt * body.stride_scale();
    draft.traveller(body).travel(RootTakes::default()).speed(belt, draft.poses.rate)
}

impl Apply for Loop {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let rounds = self.repeat.unwrap_or(1);
        within("repeat", rounds as f32, (1.0, 10_000.0))?;
        self.cut(draft, context)?;
        self.pace(draft, context)?;
        if let Some(foot) = self.foot {
            foot.landings(draft)?;
            // Only between two other rounds does a stance that spans the seam show whole.
            let period = draft.frames() - 1;
            draft.amid_rounds(body, |draft| {
                foot.landings(draft).into_iter().flatten().find(|&landing| landing >= period).unwrap_or(period)
            });
            if draft.paths.is_empty() {
                (context.align_cycle)(draft);
            }
        }
        frames_for((draft.frames() - 1) as f32 * rounds as f32).map_err(|error| error.at("repeat"))?;
        draft.repeat(body, rounds as usize);
        Ok(())
    }
}
