//! Steps through a graph. It decides what plays and moves the root, and touches no pose.

use std::sync::Arc;

use retarget_core::math::rotation::about;
use retarget_core::math::{Rigid, UP, best_by};

use super::BoundGraph;
use super::bound::Outgoing;
use super::bound_clip::Advance;
use super::file::{Kind, Transition};
use super::playback::{Damped, Frame, Play, Playback, ROUNDING};

/// The phases that are tried for the start of a gait, in each of its strides.
const ENTRIES: usize = 32;
/// No state turns faster than this, in degrees a second.
const FASTEST_TURN: f32 = 720.0;

#[derive(Clone)]
pub struct Machine {
    pub bound: Arc<BoundGraph>,
    /// The value of each parameter.
    pub values: Vec<f32>,
    pub playback: Playback,
    /// The root's speed in the last step, on the stage.
    speed: f32,
    /// The cues of the script that have been given.
    cues: usize,
}

impl Machine {
    /// In the graph's first state, of which a loop has played the share `head_start`.
    pub fn new(bound: Arc<BoundGraph>, head_start: f64) -> Self {
        let graph = &bound.graph;
        let lead = bound.lead(bound.graph.start);
        let values: Vec<f32> = graph.parameters.iter().map(|parameter| parameter.initial).collect();
        let [speed, turn] = wanted(&bound, graph.start, &values).map(|value| Damped { value, velocity: 0.0 });
        let moment = if lead.is_loop() { head_start * lead.last() } else { 0.0 };
        let play = Play { number: 0, state: graph.start, age: 0.0, fade: 0.0, moment, speed, turn };
        Self { playback: Playback { plays: vec![play], phase: head_start }, bound, values, speed: speed.value, cues: 0 }
    }

    /// Gives the cues of the script up to a time.
    pub fn follow_script(&mut self, time: f32) {
        for cue in self.bound.graph.script[self.cues..].iter().take_while(|cue| cue.time <= time + ROUNDING) {
            self.values[cue.parameter] = cue.value;
            self.cues += 1;
        }
    }

    /// Plays the graph's script for its whole duration, and returns each frame.
    pub fn run(mut self) -> Vec<Frame> {
        let mut frames = vec![self.still(Rigid::identity())];
        for frame in 1..self.bound.frames {
            self.follow_script(frame as f32 / self.bound.rate);
            frames.push(self.next(frames[frame - 1].root));
        }
        frames
    }

    pub(super) fn still(&self, root: Rigid) -> Frame {
        Frame { playback: self.playback.clone(), root, own: Advance::default() }
    }

    /// Plays on for one frame, from where the root is.
    pub(super) fn next(&mut self, root: Rigid) -> Frame {
        let (own, steered) = self.step(1.0 / self.bound.rate);
        Frame { own, ..self.still(steered.taken_from(root)) }
    }

    /// Plays on for a short time, and then begins the first transition that is due. Returns the root's motion:
    /// that of the clips alone, and that with the turn of the parameters.
    pub fn step(&mut self, seconds: f32) -> (Advance, Advance) {
        // A play is kept for the first frame in which it is hidden, so that its draft overlaps the next.
        let whole = self.playback.plays.iter().rposition(|play| play.amount() == 1.0).unwrap_or(0);
        self.playback.plays.drain(..whole);
        let bound = &*self.bound;
        let before = self.playback.clone();
        let is_leaving = bound.outgoing[before.state()].iter().any(|outgoing| self.is_wanted(outgoing));
        for play in &mut self.playback.plays {
            let [mut speed, turn] = wanted(bound, play.state, &self.values);
            // A state that waits for its exit or fades out would else take its last step in slow motion.
            if is_leaving || play.number != before.present().number {
                speed = speed.max(play.speed.value.min(bound.lead(play.state).speed));
            }
            let ease = bound.graph.states[play.state].ease;
            play.speed.follow(speed, ease, seconds);
            play.turn.follow(turn, ease, seconds);
            play.age += seconds;
            play.moment += f64::from(seconds * bound.rate);
        }
        self.playback.phase += f64::from(seconds * bound.rate) / self.stride();

        let mut advance = Advance::default();
        let mut turn = 0.0;
        for ((play, share), earlier) in self.playback.shares().zip(before.plays.iter().rev()) {
            for sample in self.playback.samples(bound, play) {
                let own =
                    bound.bound_clips[sample.clip].advance(before.moment(bound, earlier, sample.clip), sample.moment);
                advance.shift += own.shift * (share * sample.share);
                advance.turn += own.turn * (share * sample.share);
            }
            turn += play.turn.value * seconds * share;
        }
        self.speed = advance.shift.norm() / seconds.max(f32::MIN_POSITIVE);

        let played = (before.progress(bound), self.playback.progress(bound));
        if let Some(outgoing) =
            bound.outgoing[self.playback.state()].iter().find(|outgoing| self.is_due(outgoing, played))
        {
            self.begin(outgoing.transition);
        }
        (advance, Advance { shift: about(UP, turn / 2.0) * advance.shift, turn: advance.turn + turn })
    }

    /// The frames that a stride of all playing gaits lasts; endless if there are none.
    fn stride(&self) -> f64 {
        let bound = &self.bound;
        let mut frames = 0.0;
        let mut total = 0.0;
        for (play, share) in self.playback.shares() {
            let mix = bound.mix(play.state, play.speed.value);
            for (clip, own) in mix.clips {
                let Some(gait) = &bound.bound_clips[clip].gait else { continue };
                let share = f64::from(share * own);
                frames += share * gait.stride(self.playback.phase) / f64::from(mix.pace);
                total += share;
            }
        }
        if total > 0.0 { frames / total } else { f64::INFINITY }
    }

    /// `played` is the state's progress before and after this step.
    fn is_due(&self, outgoing: &Outgoing, (from, to): (f64, f64)) -> bool {
        let bound_clip = self.bound.lead(self.playback.state());
        let round = if bound_clip.gait.is_some() { 1.0 } else { bound_clip.last() };
        let is_passed = |&exit: &f64| match bound_clip.is_loop() {
            true => (to - exit).div_euclid(round) > (from - exit).div_euclid(round),
            false => to + f64::from(ROUNDING) >= exit,
        };
        self.is_wanted(outgoing) && (outgoing.exits.is_empty() || outgoing.exits.iter().any(is_passed))
    }

    fn is_wanted(&self, outgoing: &Outgoing) -> bool {
        self.bound.graph.transitions[outgoing.transition].when.iter().all(|condition| condition.holds(&self.values))
    }

    fn begin(&mut self, transition: usize) {
        let bound = &*self.bound;
        let &Transition { to: state, fade, ref when, .. } = &bound.graph.transitions[transition];
        for parameter in when.iter().map(|condition| condition.parameter) {
            if bound.graph.parameters[parameter].kind == Kind::Trigger {
                self.values[parameter] = 0.0;
            }
        }
        // It sets out from the way that the body moves now.
        let speed = Damped { value: self.speed, velocity: 0.0 };
        let present = self.playback.present();
        let play = Play { number: present.number + 1, state, age: 0.0, fade, moment: 0.0, speed, turn: present.turn };
        if self.playback.plays.iter().all(|play| bound.lead(play.state).gait.is_none()) {
            self.playback.phase = self.entry(&play).unwrap_or(0.0);
        }
        self.playback.plays.push(play);
    }

    /// The phase from which a new gait is most like the present state, half way through its fade.
    fn entry(&self, play: &Play) -> Option<f64> {
        let bound = &self.bound;
        let present = self.playback.present();
        let mix = bound.mix(play.state, play.speed.value);
        let ours = bound.lead(present.state);
        let theirs = &bound.bound_clips[mix.clips[0].0];
        let gait = theirs.gait.as_ref()?;
        let ahead = f64::from(play.fade * bound.rate) / 2.0;
        let own = ours.frame(present.moment + ahead).round() as usize;
        let phases = (0..ENTRIES * gait.strides()).map(|entry| entry as f64 / ENTRIES as f64);
        best_by(phases, |&phase| {
            let frame = theirs.frame(gait.moment(phase) + ahead * f64::from(mix.pace)).round() as usize;
            -ours.features.distance(own, &theirs.features, frame)
        })
    }
}

/// The speed on the stage and the turn in radians a second that the parameters ask of a state.
fn wanted(bound: &BoundGraph, state: usize, values: &[f32]) -> [f32; 2] {
    let state = &bound.graph.states[state];
    let [speed, turn] = [state.speed, state.turn].map(|parameter| parameter.map_or(0.0, |index| values[index]));
    [(speed * bound.stage.scale).clamp(0.0, bound.fastest(state)), turn.clamp(-FASTEST_TURN, FASTEST_TURN).to_radians()]
}
