//! Makes the paths of landmarks whole and calm, on a body of the standard size.
//!
//! Bones keep their lengths, so what those seem to do from frame to frame is noise, however fast the motion is. That
//! says how much to smooth, and exact points are left as they are.

use std::collections::BTreeMap;
use std::ops::Range;

use super::landmark::{Kind, Landmark, Landmarks};
use crate::anatomy::{LimbKind, Role, Segment, Side};
use crate::data::clip::{LocalClip, Track};
use crate::data::gaps::Sample;
use crate::data::points::Points;
use crate::math::fairing::{ACCELERATION, Fairing, JERK, VALUE, VELOCITY};
use crate::math::signal::{mean, median, runs, smoothed, spread, widened};
use crate::math::{Quat, Vec3, best_by};

/// Faster captures are fitted at a whole fraction of their rate, which is at most this.
const HIGHEST_RATE: f64 = 65.0;
/// A point keeps its speed into a gap for about this long, in seconds.
const MOMENTUM: f64 = 0.15;
/// A gap's shape comes from this long on each side, in seconds.
const CONTEXT: f64 = 0.1;
/// Less noise than this is not calmed, in metres.
const QUIET: f32 = 3e-4;
/// The jerk of a point in lively motion, and the least that any is allowed, in m/s³.
const JERKS: (f32, f32) = (300.0, 15.0);
/// How lively a point is, is averaged this far each way, in seconds.
const LIVELY: f64 = 0.15;
/// Smoothing hides some of the jerk, so what is left counts this many times.
const HIDDEN: f32 = 2.0;
/// The median of the size of a normal variable, in standard deviations.
const MEDIAN_SIZE: f32 = 0.6745;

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
    /// The paths of the landmarks that were ever seen, with their gaps bridged, and the frames of `points` that they
    /// cover. Those at either end in which most of the body is missing are left out.
    pub fn bridged(points: &Points, landmarks: &Landmarks) -> Option<(Self, Range<usize>)> {
        let used = landmarks.iter().map(|(&landmark, &point)| (landmark, &points.paths[point]));
        let used: Vec<_> = used.filter(|(_, path)| !path.iter().all(Vec3::is_lost)).collect();
        let counts: Vec<usize> =
            (0..points.frames()).map(|frame| used.iter().filter(|(_, path)| !path[frame].is_lost()).count()).collect();
        let most = *counts.iter().max().filter(|&&most| most > 0)?;
        let has_body = |&count: &usize| 2 * count > most;
        let frames = counts.iter().position(has_body)?..counts.iter().rposition(has_body)? + 1;

        let cut = |(landmark, path): (Landmark, &Vec<Vec3>)| {
            let places = path[frames.clone()].to_vec();
            (landmark, Path { seen: places.iter().map(|place| f32::from(!place.is_lost())).collect(), places })
        };
        let mut paths: Vec<(Landmark, Path)> =
            used.into_iter().map(cut).filter(|(_, path)| path.seen.contains(&1.0)).collect();
        paths.sort_by_key(|(_, path)| path.seen.iter().filter(|&&seen| seen == 0.0).count());
        for index in 0..paths.len() {
            let (whole, [(_, path), ..]) = paths.split_at_mut(index) else { break };
            // A hidden point goes on with its nearest neighbour, and not through the room.
            let partner = best_by(whole.iter().map(|(_, other)| other), |other| -path.distance(other));
            path.bridge(partner, points.rate);
        }
        let paths = Self { of: paths.into_iter().collect(), rate: points.rate, frames: frames.len() };
        Some((paths.slowed(), frames))
    }

    fn slowed(mut self) -> Self {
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
        self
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

    /// The standard deviation of the noise on each coordinate.
    pub fn noise(&self) -> f32 {
        let flutter = |(_, [from, to]): (Role, [&Path; 2])| {
            let length = |frame: usize| (to.places[frame] - from.places[frame]).norm();
            let is_seen = |&frame: &usize| [from, to].iter().all(|end| !end.seen[frame..frame + 3].contains(&0.0));
            let frames = (0..self.frames.saturating_sub(2)).filter(is_seen);
            median(frames.map(|frame| (length(frame) - 2.0 * length(frame + 1) + length(frame + 2)).abs()))
        };
        // A second difference has six times the variance, and a length has two ends.
        median(self.bones().filter_map(flutter)).unwrap_or(0.0) / MEDIAN_SIZE / 12f32.sqrt()
    }

    /// Smooths each path as far as it is still beside the `noise`.
    pub fn calm(&mut self, noise: f32) {
        if noise > QUIET && self.frames > JERK.len() {
            let rate = self.rate;
            self.of.values_mut().for_each(|path| path.calm(noise, rate));
        }
    }
}

impl Path {
    /// The usual distance between two paths.
    pub fn distance(&self, other: &Self) -> f32 {
        let seen: Vec<usize> =
            (0..self.seen.len()).filter(|&frame| self.seen[frame] * other.seen[frame] > 0.0).collect();
        let frames = spread(seen.len(), 256).map(|index| seen[index]);
        median(frames.map(|frame| (self.places[frame] - other.places[frame]).norm())).unwrap_or(f32::MAX)
    }

    fn bridge(&mut self, partner: Option<&Self>, rate: f64) {
        let frames = self.places.len();
        let base = |frame: usize| partner.map_or(Vec3::zeros(), |partner| partner.places[frame]);
        for gap in runs(self.seen.iter().map(|&seen| seen == 0.0)) {
            let around = widened(&gap, (CONTEXT * rate).ceil() as usize + 1, frames);
            for axis in 0..3 {
                let known =
                    |frame: usize| (self.seen[frame] > 0.0).then(|| self.places[frame][axis] - base(frame)[axis]);
                let known: Vec<Option<f32>> = around.clone().map(known).collect();
                let mut fairing = Fairing::new(&known);
                fairing.calm(ACCELERATION, (MOMENTUM * rate).powi(2));
                fairing.calm(VELOCITY, 1.0);
                let filled = fairing.solve();
                gap.clone()
                    .for_each(|frame| self.places[frame][axis] = filled[frame - around.start] + base(frame)[axis]);
            }
        }
    }

    /// The likeliest path, if its jerk is as random as its noise. A first pass tells how lively it is at each moment.
    fn calm(&mut self, noise: f32, rate: f64) {
        let per_frame = rate.powi(-3) as f32;
        let (lively, least) = (JERKS.0 * per_frame, JERKS.1 * per_frame);
        let rough = self.faired(&vec![lively.powi(2); self.places.len()], noise);
        let jerks =
            rough.windows(JERK.len()).map(|near| (near[3] - near[0] - (near[2] - near[1]) * 3.0).norm_squared() / 3.0);
        let jerks = smoothed(&jerks.collect::<Vec<_>>(), (LIVELY * rate).ceil() as usize);
        let variances: Vec<f32> = jerks.into_iter().map(|jerk| HIDDEN * jerk + least.powi(2)).collect();
        self.places = self.faired(&variances, noise);
    }

    fn faired(&self, jerk_variances: &[f32], noise: f32) -> Vec<Vec3> {
        /// What was bridged still holds a long gap in place.
        const BRIDGED: f32 = 0.02;
        let unknown = vec![None; self.places.len()];
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let mut fairing = Fairing::new(&unknown);
            for (frame, (place, seen)) in self.places.iter().zip(&self.seen).enumerate() {
                fairing.wish(frame, VALUE, place[axis], seen.max(BRIDGED).into());
            }
            for (first, variance) in jerk_variances.iter().enumerate().take(unknown.len() + 1 - JERK.len()) {
                fairing.wish(first, JERK, 0.0, (noise * noise / variance).into());
            }
            fairing.solve()
        });
        (0..unknown.len()).map(|frame| Vec3::new(x[frame], y[frame], z[frame])).collect()
    }
}
