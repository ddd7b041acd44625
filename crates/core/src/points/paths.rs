//! The paths of a take's landmarks.

use std::collections::BTreeMap;

use super::landmark::{Kind, Landmark, Landmarks};
use crate::anatomy::{LimbKind, Role, Segment, Side};
use crate::data::clip::{LocalClip, Track};
use crate::data::gaps::Sample;
use crate::data::points::Points;
use crate::math::signal::{mean, median, spread, widened};
use crate::math::{Quat, Vec3};

/// Faster captures are fitted at a whole fraction of their rate, which is at most this.
const HIGHEST_RATE: f64 = 65.0;
/// Distances are judged by this many frames.
const FRAMES: usize = 128;

/// A landmark through time.
#[derive(Clone)]
pub(super) struct Path {
    pub places: Vec<Vec3>,
    /// In each frame, the share of it that was seen and not bridged.
    pub seen: Vec<f32>,
}

pub(super) struct Paths {
    pub of: BTreeMap<Landmark, Path>,
    pub rate: f64,
    pub frames: usize,
}

impl Paths {
    /// The paths of the landmarks that were ever seen.
    pub fn new(points: &Points, landmarks: &Landmarks) -> Self {
        let path = |places: &Vec<Vec3>| Path {
            places: places.clone(),
            seen: places.iter().map(|place| f32::from(!place.is_lost())).collect(),
        };
        let all = landmarks.iter().map(|(&landmark, &point)| (landmark, path(&points.paths[point])));
        Self {
            of: all.filter(|(_, path)| path.seen.contains(&1.0)).collect(),
            rate: points.rate,
            frames: points.frames(),
        }
    }

    /// Lowers the rate of a fast capture.
    pub fn slow_down(&mut self) {
        let step = (self.rate / HIGHEST_RATE).ceil();
        if step > 1.0 {
            let (rate, frames) = (self.rate, self.frames);
            for Path { places, seen } in self.of.values_mut() {
                let tracks = vec![Track { translations: std::mem::take(places), rotations: vec![Quat::identity()] }];
                *places = LocalClip { rate, frames, tracks }.resampled(0, rate / step).tracks.remove(0).translations;
                let near = |frame: usize| {
                    let frame = (frame * step as usize).min(frames - 1);
                    mean(seen[widened(&(frame..frame + 1), step as usize / 2, frames)].iter().copied())
                };
                *seen = (0..places.len()).map(near).collect();
                self.frames = places.len();
            }
            self.rate /= step;
        }
    }

    /// The best path that there is of a joint: its centre, or else a marker beside it.
    pub fn near(&self, joint: Role) -> Option<&Path> {
        let is_near =
            |landmark: &Landmark| landmark.bone() == joint && matches!(landmark.kind(), Kind::Centre | Kind::Beside);
        self.of.iter().find(|(landmark, _)| is_near(landmark)).map(|(_, path)| path)
    }

    /// The long bones of which both ends are known, each by the joint at its far end.
    pub fn bones(&self) -> impl Iterator<Item = (Role, [&Path; 2])> {
        let limbs = [LimbKind::Leg, LimbKind::Arm].into_iter().flat_map(|kind| Side::BOTH.map(|side| (kind, side)));
        let ends = limbs.flat_map(|(kind, side)| [Segment::Lower, Segment::End].map(|end| Role::Limb(kind, side, end)));
        ends.filter_map(|end| Some((end, [self.near(end.above()?)?, self.near(end)?])))
    }

    pub fn transform(&mut self, change: impl Fn(Vec3) -> Vec3) {
        self.of.values_mut().flat_map(|path| &mut path.places).for_each(|place| *place = change(*place));
    }
}

impl Path {
    /// The distances between two paths in some of the frames in which both were seen.
    pub fn distances(&self, other: &Self) -> Vec<f32> {
        let is_seen = |&frame: &usize| self.seen[frame] * other.seen[frame] > 0.0;
        let frames = self.seen.len();
        let some =
            spread(frames, FRAMES).filter_map(|frame| (frame..frames.min(frame + frames / FRAMES + 1)).find(is_seen));
        some.map(|frame| (self.places[frame] - other.places[frame]).norm()).collect()
    }

    /// The usual distance between two paths; infinite if they were never seen together.
    pub fn distance(&self, other: &Self) -> f32 {
        median(self.distances(other)).unwrap_or(f32::INFINITY)
    }
}
