//! Motion sampled at an even rate, one track a joint.

use std::ops::Range;

use super::skeleton::Skeleton;
use crate::error::{Error, Result};
use crate::math::{Quat, Rigid, Vec3, rotation};

/// The most frames of a result: four hours at 30 a second, or one at 120. Each takes about 8 kB while it is solved.
const MOST_FRAMES: usize = 432_001;

/// The number of frames in a clip with this many steps between them, unless that is too many.
///
/// Whatever sets or adds to the length of a result asks here, before it takes the memory.
pub fn frames_for(steps: impl Into<f64>) -> Result<usize> {
    let frames = steps.into().round() + 1.0;
    if frames <= MOST_FRAMES as f64 {
        return Ok(frames as usize);
    }
    let cause = format!("the clip would have {frames:.0} frames, and may have at most {MOST_FRAMES}");
    Err(Error::invalid(cause).with_help("make it shorter, or choose a lower frame rate"))
}

/// One joint through time. Each list holds a value for every frame, or a single value that never changes.
#[derive(Debug, Clone, PartialEq)]
pub struct Track {
    pub translations: Vec<Vec3>,
    /// Each rotation has the sign that is nearer to the one before, so that filters can treat them as vectors.
    pub rotations: Vec<Quat>,
}

impl Track {
    pub fn constant(pose: Rigid) -> Self {
        Self { translations: vec![pose.translation], rotations: vec![pose.rotation] }
    }

    #[inline]
    pub fn translation(&self, frame: usize) -> Vec3 {
        self.translations[frame.min(self.translations.len() - 1)]
    }

    #[inline]
    pub fn rotation(&self, frame: usize) -> Quat {
        self.rotations[frame.min(self.rotations.len() - 1)]
    }

    #[inline]
    pub fn at(&self, frame: usize) -> Rigid {
        Rigid::new(self.translation(frame), self.rotation(frame))
    }
}

/// Which properties of a joint get a channel even if they never change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Keyed {
    pub translation: bool,
    pub rotation: bool,
}

/// The motion of a skeleton: a track for each of its joints, relative to the joint's parent.
#[derive(Debug, Clone, PartialEq)]
pub struct LocalClip {
    /// Frames a second.
    pub rate: f64,
    /// The number of frames; at least one.
    pub frames: usize,
    pub tracks: Vec<Track>,
}

/// A skeleton and its motion as a file gave them: in that file's units, with any axis up.
#[derive(Debug, Clone)]
pub struct RawTake {
    pub skeleton: Skeleton,
    pub clip: LocalClip,
    /// For each joint, whether it only marks where its parent's bone ends, as a BVH `End Site` does.
    pub is_tip: Vec<bool>,
}

impl LocalClip {
    /// Every joint in the world.
    pub fn world(&self, skeleton: &Skeleton, frame: usize) -> Vec<Rigid> {
        skeleton.to_world(self.tracks.iter().map(|track| track.at(frame)))
    }

    /// Some of its frames, at least one.
    pub fn part(&self, frames: Range<usize>) -> Self {
        fn of<T: Clone>(values: &[T], frames: &Range<usize>) -> Vec<T> {
            if values.len() == 1 { values } else { &values[frames.clone()] }.to_vec()
        }
        let track = |all: &Track| Track {
            translations: of(&all.translations, &frames),
            rotations: of(&all.rotations, &frames),
        };
        Self { rate: self.rate, frames: frames.len(), tracks: self.tracks.iter().map(track).collect() }
    }

    /// The clip from frame `first` on at another rate, filtered so that what is too fast for that rate does not alias.
    pub fn resampled(&self, first: usize, rate: f64) -> Self {
        let last = self.frames - 1;
        let step = self.rate / rate;
        let frames = ((last - first) as f64 / step).round() as usize + 1;
        let taps: Vec<_> =
            (0..frames).map(|frame| taps(first as f64 + frame as f64 * step, step, first, last)).collect();
        let track = |track: &Track| Track {
            translations: match &track.translations[..] {
                [only] => vec![*only],
                all => taps
                    .iter()
                    .map(|(start, weights)| {
                        all[*start..].iter().zip(weights).map(|(value, &weight)| value * weight).sum()
                    })
                    .collect(),
            },
            rotations: match &track.rotations[..] {
                [only] => vec![*only],
                all => taps.iter().map(|(start, weights)| rotation::weighted_mean(&all[*start..], weights)).collect(),
            },
        };
        Self { rate, frames, tracks: self.tracks.iter().map(track).collect() }
    }
}

/// The first frame and the weights of a Catmull-Rom filter at `position`, as wide as `step` where there is room.
fn taps(position: f64, step: f64, first: usize, last: usize) -> (usize, Vec<f32>) {
    let position = position.min(last as f64);
    let room = (position - first as f64).min(last as f64 - position);
    let width = step.min(room / 2.0).max(1.0);
    let weight = |frame: usize| match ((frame as f64 - position) / width).abs() {
        gap if room < 1.0 => (1.0 - gap).max(0.0),
        gap if gap < 1.0 => (1.5 * gap - 2.5) * gap * gap + 1.0,
        gap => ((2.5 - 0.5 * gap) * gap - 4.0) * gap + 2.0,
    };
    if width == 1.0 && position.fract() == 0.0 {
        return (position as usize, vec![1.0]);
    }
    let frames = ((position - 2.0 * width).ceil() as usize).max(first)..=((position + 2.0 * width) as usize).min(last);
    let total: f64 = frames.clone().map(weight).sum();
    (*frames.start(), frames.map(|frame| (weight(frame) / total) as f32).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heights(rate: f64, new_rate: f64, height: impl Fn(f32) -> f32) -> Vec<f32> {
        let frames = rate as usize + 1;
        let translations = (0..frames).map(|frame| Vec3::y() * height(frame as f32 / rate as f32)).collect();
        let clip = LocalClip { rate, frames, tracks: vec![Track { translations, rotations: vec![Quat::identity()] }] };
        clip.resampled(0, new_rate).tracks[0].translations.iter().map(|place| place.y).collect()
    }

    #[test]
    fn steady_motion_keeps_its_speed_to_both_ends() {
        for rate in [18.0, 30.0, 100.0, 240.0] {
            let found = heights(rate, 30.0, |time| time);
            assert_eq!(found.len(), 31);
            assert!(
                found.iter().enumerate().all(|(frame, height)| (height - frame as f32 / 30.0).abs() < 2e-4),
                "{rate}"
            );
        }
    }

    #[test]
    fn a_tremor_too_fast_for_the_new_rate_is_removed() {
        let found = heights(120.0, 30.0, |time| (time * 29.0 * std::f32::consts::TAU).cos());
        assert!(found[3..28].iter().all(|height| height.abs() < 0.02));
    }
}
