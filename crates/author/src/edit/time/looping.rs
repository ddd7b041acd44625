//! `loop`: cuts the best cycle from a clip, and closes its seam.

use std::ops::Range;

use retarget_core::anatomy::Rig;
use retarget_core::data::clip::frames_for;
use retarget_core::data::cycle::{self, Cycle};
use retarget_core::data::poses::WorldClip;
use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::log;
use retarget_core::math::{Quat, Rigid, Vec3, best_by, horizontal};
use retarget_core::target::TargetBody;
use serde::Deserialize;

use crate::draft::likeness::{Features, jolts};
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
/// A cycle that turns less than this goes straight, in radians; one that travels less than this stays, in metres.
const STRAIGHT: f32 = 0.35;
const ON_THE_SPOT: f32 = 0.15;
/// The two velocities at the seam are brought together over this long each way, in seconds.
const EASE: f32 = 0.25;

/// Keeps the cycle whose ends are most alike, and makes them match in pose, velocity and contacts.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Loop {
    /// Where the search starts; the start, if none.
    pub from: Option<Time>,
    /// Where it ends; the end, if none.
    pub to: Option<Time>,
    /// The least length of the cycle; 0.5 s if none. With 100% the whole span is closed.
    pub shortest: Option<Time>,
    /// Its greatest length; 10 s if none.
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
            let frames = self.best(draft, body)?;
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

impl Draft {
    /// Makes a loop of some frames, or of all.
    pub(crate) fn close(&mut self, body: &TargetBody, frames: Option<Range<usize>>) {
        let frames = frames.unwrap_or(0..self.frames());
        let [first, last] = [frames.start, frames.end - 1].map(|frame| self.poses.frame(frame)[0]);
        let mut step = cycle::step(first, last);
        let shift = horizontal(last.translation - first.translation);
        let is_rooted = self.contacts.belt == Vec3::zeros()
            && (self.contacts.supports.iter()).any(|contact| {
                contact.stuck && contact.frames.start <= frames.start && contact.frames.end >= frames.end
            });
        if step.rotation.angle() < STRAIGHT {
            step = Rigid::shift(if is_rooted || shift.norm() < ON_THE_SPOT { Vec3::zeros() } else { shift });
        }
        let in_source = Rigid::new(step.translation / body.stride_scale(), step.rotation);
        let poses = closed(&body.rig, &self.poses, &frames, step);
        let performed = closed(&self.source.rig, &self.source.poses, &frames, in_source);
        self.cut(&frames);
        self.poses = poses;
        self.source.poses = performed;
        self.source.is_loop = true;
        // The last frame has the contacts of the first.
        let cycle = Cycle::of(&self.source.poses);
        self.contacts = self.contacts.unrolled(&cycle).cut(&cycle.middle());
        for changes in self.extras.iter_mut().map(|extra| &mut extra.changes) {
            let gap = changes[changes.len() - 1].inverse() * changes[0];
            let period = changes.len() - 1;
            for (frame, change) in changes.iter_mut().enumerate() {
                *change = *change * Rigid::identity().blend(gap, frame as f32 / period as f32);
            }
        }
    }

    /// Plays a loop several times.
    pub(crate) fn repeat(&mut self, body: &TargetBody, rounds: usize) {
        let step = Cycle::of(&self.poses).step;
        let mut round = self.clone();
        for _ in 1..rounds {
            round.transform(body, step);
            self.join(round.clone());
        }
    }
}

/// Some frames, changed as smoothly as can be so that the last is the first after a `step`, and moves as that does.
fn closed(rig: &Rig, poses: &WorldClip, frames: &Range<usize>, step: Rigid) -> WorldClip {
    let local = |frame: usize, moved: Rigid| {
        let mut pose = poses.frame(frame).to_vec();
        rig.to_local(&mut pose);
        pose[0] = moved * pose[0];
        pose
    };
    // A change of each bone on its parent, as a shift and a turn.
    let changes = |from: &[Rigid], to: &[Rigid], share: f32| -> Vec<[Vec3; 2]> {
        let change = |(from, to): (&Rigid, &Rigid)| {
            [to.translation - from.translation, log(from.rotation.inverse() * to.rotation)]
        };
        from.iter().zip(to).map(|pair| change(pair).map(|part| part * share)).collect()
    };
    let velocities = |frame: usize, moved: Rigid| {
        let before = frame.saturating_sub(1);
        let after = (frame + 1).min(poses.frames() - 1);
        changes(&local(before, moved), &local(after, moved), 1.0 / (after - before) as f32)
    };
    let first = frames.start;
    let last = frames.end - 1;
    let stay = Rigid::identity();
    let gaps = changes(&local(last, stay), &local(first, step), 1.0);
    let (leaving, arriving) = (velocities(first, step), velocities(last, stay));

    let period = (last - first) as f32;
    let ease = (EASE * poses.rate).min(period / 2.0).max(2.0);
    // It is zero at the seam and after `ease`, and grows by one in the first frame.
    let bump = |frames: f32| frames * ((1.0 - frames / ease).max(0.0) / (1.0 - 1.0 / ease)).powi(2);
    WorldClip::from_fn(poses.rate, frames.len(), rig.bones.len(), |frame, pose| {
        let share = frame as f32 / period;
        let bumps = (bump(frame as f32) + bump(period - frame as f32)) / 2.0;
        pose.copy_from_slice(&local(first + frame, stay));
        for (index, bone) in pose.iter_mut().enumerate() {
            let [shift, turn] =
                [0, 1].map(|part| gaps[index][part] * share + (arriving[index][part] - leaving[index][part]) * bumps);
            // The root's velocities were compared after the step, so the start turns its part back.
            let back = if index == 0 && share < 0.5 { step.rotation.inverse() } else { Quat::identity() };
            bone.translation += gaps[index][0] * share + back * (shift - gaps[index][0] * share);
            bone.rotation *= Quat::from_scaled_axis(turn);
        }
        rig.to_world(pose);
    })
}
