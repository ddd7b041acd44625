//! A graph with its clips on one target body: all that machines read and never change.

use retarget_core::data::clip::frames_for;
use retarget_core::error::{Result, Warning, WarningKind, WarningUnit};
use retarget_core::target::Stage;
use retarget_core::wording::quote;

use super::BoundClip;
use super::file::{Graph, State, Transition};
use crate::draft::Time;

/// Beyond the speeds of its clips, a state plays the nearest between these many times as fast.
const PACES: (f32, f32) = (0.5, 1.5);
/// A gait that is slower than this cannot be paced by a speed, in m/s on the stage.
const SLOWEST_GAIT: f32 = 0.01;

pub struct BoundGraph {
    /// The graph, with the clips of each state in the order of their speeds.
    pub graph: Graph,
    /// The graph's clips on the target body, in the graph's order.
    pub bound_clips: Vec<BoundClip>,
    /// The frames a second that all bound clips share.
    pub rate: f32,
    /// The number of frames in a bake.
    pub frames: usize,
    pub stage: Stage,
    /// For each state, the transitions that leave it.
    pub(super) outgoing: Vec<Vec<Outgoing>>,
}

/// A transition from one of its states.
pub(super) struct Outgoing {
    pub transition: usize,
    /// When it may begin: at these phases of a gait, or else at these frames.
    pub exits: Vec<f64>,
}

/// What a state plays at one speed.
#[derive(Debug, Clone, Copy)]
pub(super) struct SpeedBlend {
    /// Two clips with their shares. They may be the same.
    pub clips: [(usize, f32); 2],
    /// The factor on the playback rate.
    pub pace: f32,
}

impl BoundGraph {
    pub fn new(mut graph: Graph, bound_clips: Vec<BoundClip>, stage: Stage) -> Result<Self> {
        for state in &mut graph.states {
            state.clips.sort_by(|&a, &b| bound_clips[a].speed.total_cmp(&bound_clips[b].speed).then(a.cmp(&b)));
            state.clips.dedup();
        }
        for state in graph.states.iter().filter(|state| state.speed.or(state.turn).is_some()) {
            if let Some(&clip) = state.clips.iter().find(|&&clip| bound_clips[clip].gait.is_none()) {
                let cause = format!(
                    "the clip {} is no loop of steps, so it cannot follow a speed or a turn",
                    quote(&graph.clips[clip].name)
                );
                return Err(graph.error(&state.line, cause, "give it a state of its own, and fade to that"));
            }
        }
        let mut outgoing: Vec<Vec<Outgoing>> = graph.states.iter().map(|_| Vec::new()).collect();
        for (index, transition) in graph.transitions.iter().enumerate() {
            for &from in &transition.from {
                let exits = exits(&graph, transition, &graph.states[from], &bound_clips)?;
                outgoing[from].push(Outgoing { transition: index, exits });
            }
        }
        let rate = bound_clips[0].draft.poses.rate;
        let frames = frames_for(graph.duration * rate).map_err(|error| error.at("duration").in_file(&graph.path))?;
        Ok(Self { rate, frames, graph, bound_clips, stage, outgoing })
    }

    /// The slowest bound clip of a state. If that has a gait, all have.
    pub(super) fn lead(&self, state: usize) -> &BoundClip {
        &self.bound_clips[self.graph.states[state].clips[0]]
    }

    /// The greatest speed of a state that follows one, on the stage.
    pub(super) fn fastest(&self, state: &State) -> f32 {
        self.bound_clips[state.clips[state.clips.len() - 1]].speed * PACES.1
    }

    pub(super) fn mix(&self, state: usize, speed: f32) -> SpeedBlend {
        let State { clips, speed: parameter, .. } = &self.graph.states[state];
        let faster = clips.partition_point(|&clip| self.bound_clips[clip].speed <= speed);
        let [from, to] = [faster.saturating_sub(1), faster.min(clips.len() - 1)].map(|index| clips[index]);
        if from == to {
            let own = self.bound_clips[from].speed;
            let pace =
                if parameter.is_some() && own > SLOWEST_GAIT { (speed / own).clamp(PACES.0, PACES.1) } else { 1.0 };
            return SpeedBlend { clips: [(from, 1.0), (to, 0.0)], pace };
        }
        // The length and the time of a stride are mixed, so each clip misses the speed by a length for each stride.
        let [short, long] = [from, to].map(|clip| {
            let BoundClip { gait, speed: own, .. } = &self.bound_clips[clip];
            (own - speed).abs() * gait.as_ref().map_or(1.0, |gait| gait.mean_stride())
        });
        SpeedBlend { clips: [(from, long / (short + long)), (to, short / (short + long))], pace: 1.0 }
    }

    /// The greatest speed that a parameter can bring about, on the stage; zero if no state follows it.
    pub(super) fn top_speed(&self, parameter: usize) -> f32 {
        let followers = self.graph.states.iter().filter(|state| state.speed == Some(parameter));
        followers.map(|state| self.fastest(state)).fold(0.0, f32::max)
    }

    /// Where the clips cannot do what the graph asks of them on this target body.
    pub fn warnings(&self) -> Vec<Warning> {
        self.bent_gaits().chain(self.high_speeds().map(|message| Warning::new(WarningKind::Unmet, message))).collect()
    }

    /// The best cycle of a long take may well have a corner in it, which a speed or a turn then plays in every round.
    fn bent_gaits(&self) -> impl Iterator<Item = Warning> {
        self.graph.clips.iter().zip(&self.bound_clips).enumerate().filter_map(|(index, (clip, bound_clip))| {
            let steers = |state: &State| state.speed.or(state.turn).is_some() && state.clips.contains(&index);
            let bend = bound_clip.bend.filter(|_| self.graph.states.iter().any(steers))?.to_degrees();
            let message = format!(
                "{}: the cycle of {} turns {bend:.0} degrees by itself; trim the take to a straight stretch",
                clip.line,
                quote(&clip.name)
            );
            Some(Warning::new(WarningKind::Unmet, message).with_size(bend, WarningUnit::Degrees))
        })
    }

    /// A message for each speed of the script or the crowd that no state which follows it can reach.
    fn high_speeds(&self) -> impl Iterator<Item = String> {
        let cues = self.graph.script.iter().map(|cue| (&cue.line, cue.parameter, cue.value));
        let groups = self
            .graph
            .crowd
            .iter()
            .flat_map(|crowd| crowd.groups.iter().map(|group| (&group.line, crowd.speed, group.speed)));
        cues.chain(groups).filter_map(|(line, parameter, speed)| {
            let most = self.top_speed(parameter) / self.stage.scale;
            (0.0 < most && most < speed)
                .then(|| format!("{line}: the clips reach {most:.2} m/s on this character, and not {speed}"))
        })
    }
}

fn exits(graph: &Graph, transition: &Transition, from: &State, bound_clips: &[BoundClip]) -> Result<Vec<f64>> {
    let bound_clip = &bound_clips[from.clips[0]];
    if transition.exits.is_empty() && transition.when.is_empty() {
        return Ok(vec![bound_clip.last() - f64::from(transition.fade * bound_clip.draft.poses.rate)]);
    }
    let exit = |&time: &Time| match (time, &bound_clip.gait) {
        (Time::Percent(share @ 0.0..=100.0), Some(_)) => Ok(f64::from(share) / 100.0),
        (_, Some(_)) => {
            let cause = format!("the state {} takes steps, so {time} is no exit from it", quote(&from.name));
            Err(graph.error(&transition.line, cause, "give a share of its stride, from \"0%\" to \"100%\""))
        }
        (_, None) => bound_clip
            .draft
            .moment(time)
            .map(f64::from)
            .map_err(|error| error.at(&transition.line).in_file(&graph.path)),
    };
    transition.exits.iter().map(exit).collect()
}
