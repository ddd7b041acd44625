//! What a machine plays at one time.

use retarget_core::math::Rigid;
use retarget_core::math::signal::smoothstep;

use super::BoundGraph;
use super::bound_clip::Advance;

/// A damped value covers 95% of a change in its ease, which is this many time constants of a critically damped spring.
const SETTLED: f32 = 4.74;
/// Times that differ by less than this are the same, in seconds.
pub(super) const ROUNDING: f32 = 1e-4;

/// One frame of a bake.
#[derive(Debug, Clone)]
pub struct Frame {
    pub playback: Playback,
    /// The root on the stage.
    pub root: Rigid,
    /// How the clips alone would have moved the root since the frame before.
    pub own: Advance,
}

/// All that makes the pose of one frame.
#[derive(Debug, Clone)]
pub struct Playback {
    /// The active states, each fading in over those before it. The first is whole, and the last is the present one.
    pub(super) plays: Vec<Play>,
    /// The count of strides, which all gaits share so that they step together.
    pub(super) phase: f64,
}

/// One visit to a state.
#[derive(Debug, Clone, Copy)]
pub(super) struct Play {
    /// How many visits to any state came before this one.
    pub number: usize,
    pub state: usize,
    /// The time since it began, and the length of its fade, in seconds.
    pub age: f32,
    pub fade: f32,
    /// The frame that a bound clip without a gait has reached.
    pub moment: f64,
    /// Its speed in m/s on the stage, and its turn in radians a second.
    pub speed: Damped,
    pub turn: Damped,
}

/// A moment of one bound clip, with its weight in a blend.
#[derive(Debug, Clone, Copy)]
pub(super) struct ClipSample {
    pub clip: usize,
    pub moment: f64,
    /// Its weight within its play.
    pub share: f32,
}

/// A value that follows a parameter smoothly.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Damped {
    pub value: f32,
    pub velocity: f32,
}

impl Damped {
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

    pub(super) fn samples(&self, bound: &BoundGraph, play: &Play) -> [ClipSample; 2] {
        let sample = |(clip, share)| ClipSample { clip, moment: self.moment(bound, play, clip), share };
        bound.mix(play.state, play.speed.value).clips.map(sample)
    }

    /// Where the present state is, in the unit of its exits.
    pub(super) fn progress(&self, bound: &BoundGraph) -> f64 {
        if bound.lead(self.state()).gait.is_some() { self.phase } else { self.present().moment }
    }
}
