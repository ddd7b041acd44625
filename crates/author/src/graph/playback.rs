//! What a machine plays at one time.

use retarget_core::math::Rigid;
use retarget_core::math::signal::smoothstep;

use super::BoundGraph;
use super::bound_clip::Advance;

/// An eased value covers 95% of a change in its ease, which is this many time constants of a critically damped spring.
const SETTLED: f32 = 4.74;
/// Times that differ by less than this are the same, in seconds.
pub(super) const ROUNDING: f32 = 1e-4;

/// One frame of a bake.
#[derive(Debug, Clone)]
pub struct Frame {
    pub playback: Playback,
    /// On the stage.
    pub root: Rigid,
    /// How the clips alone would have moved the root since the frame before.
    pub own: Advance,
}

/// All that makes the pose of one frame.
#[derive(Debug, Clone)]
pub struct Playback {
    /// Each fades in over those before it. The first is whole, and the last is the present state.
    pub(super) plays: Vec<Play>,
    /// All gaits share it, so they step together.
    pub(super) phase: f64,
}

/// One visit to a state.
#[derive(Debug, Clone, Copy)]
pub(super) struct Play {
    /// It counts the visits.
    pub number: usize,
    pub state: usize,
    /// In seconds.
    pub age: f32,
    pub fade: f32,
    /// Of a bound clip without a gait.
    pub moment: f64,
    /// On the stage in m/s, and in radians a second.
    pub speed: Eased,
    pub turn: Eased,
}

/// One bound clip of a play.
#[derive(Debug, Clone, Copy)]
pub(super) struct Voice {
    pub clip: usize,
    pub moment: f64,
    /// Within its play.
    pub share: f32,
}

/// A value that follows a parameter smoothly.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Eased {
    pub value: f32,
    pub velocity: f32,
}

impl Eased {
    pub fn follow(&mut self, target: f32, ease: f32, seconds: f32) {
        let stiffness = SETTLED / ease.max(ROUNDING);
        let gap = self.value - target;
        let decay = (-stiffness * seconds).exp();
        let drift = (self.velocity + stiffness * gap) * seconds;
        self.value = target + (gap + drift) * decay;
        self.velocity = (self.velocity - stiffness * drift) * decay;
    }
}

impl Play {
    /// How far it has faded in.
    pub fn amount(&self) -> f32 {
        if self.age + ROUNDING < self.fade { smoothstep(0.0, self.fade, self.age) } else { 1.0 }
    }
}

impl Playback {
    pub fn state(&self) -> usize {
        self.present().state
    }

    pub(super) fn present(&self) -> &Play {
        &self.plays[self.plays.len() - 1]
    }

    pub(super) fn play(&self, number: usize) -> Option<&Play> {
        self.plays.get(number.checked_sub(self.plays[0].number)?)
    }

    /// Each play with its share of the whole pose, from the last to the first.
    pub(super) fn shares(&self) -> impl Iterator<Item = (&Play, f32)> {
        self.plays.iter().rev().scan(1.0, |left, play| {
            let share = *left * play.amount();
            *left -= share;
            Some((play, share))
        })
    }

    pub(super) fn moment(&self, bound: &BoundGraph, play: &Play, clip: usize) -> f64 {
        bound.bound_clips[clip].gait.as_ref().map_or(play.moment, |gait| gait.moment(self.phase))
    }

    pub(super) fn voices(&self, bound: &BoundGraph, play: &Play) -> [Voice; 2] {
        let voice = |(clip, share)| Voice { clip, moment: self.moment(bound, play, clip), share };
        bound.mix(play.state, play.speed.value).clips.map(voice)
    }

    /// Where the present state is, in the unit of its exits.
    pub(super) fn progress(&self, bound: &BoundGraph) -> f64 {
        if bound.lead(self.state()).gait.is_some() { self.phase } else { self.present().moment }
    }
}
