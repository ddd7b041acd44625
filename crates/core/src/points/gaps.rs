//! Bridges the frames in which a landmark was hidden, or was taken for another.

use std::ops::Range;

use super::landmark::Landmark;
use super::paths::{Path, Paths};
use crate::data::poses::keep;
use crate::math::fairing::{ACCELERATION, Fairing, VELOCITY};
use crate::math::signal::{bridged, runs, widened};
use crate::math::{Vec3, best_by};

/// A landmark has strayed if its distances to most others on its bones are off by this much, in metres.
const STRAYED: f32 = 0.08;
/// A point keeps its speed into a gap for about this long, in seconds.
const MOMENTUM: f64 = 0.15;
/// A gap's shape comes from this long on each side, in seconds.
const CONTEXT: f64 = 0.1;
/// The body is missing once less than the first share of its landmarks is seen, and from when it was less than the
/// second: at the edge of what cameras see, markers are taken for each other.
const PRESENT: (f32, f32) = (0.5, 0.87);
/// That edge lasts at most this long, in seconds.
const EDGE: f64 = 0.4;
/// Points cannot bridge longer than this without most of the body, in seconds: they would not keep its shape.
const LONGEST_ABSENCE: f64 = 0.1;

impl Paths {
    /// Counts a landmark as hidden wherever it is not where the others on its bones say.
    pub fn drop_strays(&mut self) {
        let (landmarks, paths): (Vec<Landmark>, Vec<&Path>) = self.of.iter().unzip();
        // For each path and frame, the votes that it has strayed, less those that it has not.
        let mut votes = vec![vec![0i32; self.frames]; paths.len()];
        for (a, b) in (0..paths.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if landmarks[a].shares_bone_with(landmarks[b]) {
                let usual = paths[a].distance(paths[b]);
                for frame in (0..self.frames).filter(|&frame| paths[a].seen[frame] * paths[b].seen[frame] > 0.0) {
                    let is_off = ((paths[a].places[frame] - paths[b].places[frame]).norm() - usual).abs() > STRAYED;
                    [a, b].into_iter().for_each(|own| votes[own][frame] += if is_off { 1 } else { -1 });
                }
            }
        }
        for (path, votes) in self.of.values_mut().zip(votes) {
            path.seen.iter_mut().zip(votes).filter(|(_, votes)| *votes > 0).for_each(|(seen, _)| *seen = 0.0);
        }
    }

    /// The stretches in which most of the body is missing.
    fn absences(&self) -> Vec<Range<usize>> {
        let counts: Vec<f32> =
            (0..self.frames).map(|frame| self.of.values().map(|path| path.seen[frame]).sum()).collect();
        let most = counts.iter().copied().fold(0.0, f32::max);
        let ragged = runs(counts.iter().map(|&count| count < PRESENT.1 * most));
        // A limb that is out of sight for long is no such edge.
        let edge = (EDGE * self.rate) as usize;
        let absence = |ragged: Range<usize>| {
            let is_absent = |&frame: &usize| counts[frame] < PRESENT.0 * most;
            let inner = runs(ragged.clone().map(|frame| is_absent(&frame)));
            let edged = inner.into_iter().map(|run| widened(&run, edge, ragged.len()));
            bridged(edged, 0).into_iter().map(move |run| ragged.start + run.start..ragged.start + run.end)
        };
        ragged.into_iter().flat_map(absence).collect()
    }

    /// Those that are too long for points to bridge.
    pub fn long_absences(&self) -> Vec<Range<usize>> {
        let longest = (LONGEST_ABSENCE * self.rate) as usize;
        self.absences().into_iter().filter(|absence| absence.len() > longest).collect()
    }

    /// Leaves out the ends in which the body is missing, or is seen for less long than it then is missing. Returns the
    /// frames that are kept.
    pub fn trim(&mut self) -> Range<usize> {
        let absences = self.absences();
        let mut kept = 0..self.frames;
        let middle = self.frames / 2;
        for absence in absences.iter().filter(|absence| absence.start < middle) {
            if absence.start - kept.start < absence.len() && absence.end < kept.end {
                kept.start = absence.end;
            }
        }
        for absence in absences.iter().rev().filter(|absence| absence.start > kept.start) {
            if kept.end - absence.end < absence.len() {
                kept.end = absence.start;
            }
        }
        for Path { places, seen } in self.of.values_mut() {
            keep(places, &kept);
            keep(seen, &kept);
        }
        self.of.retain(|_, path| path.seen.contains(&1.0));
        self.frames = kept.len();
        kept
    }

    /// Gives every landmark a place in every frame. A hidden one goes on with its nearest neighbour, and not through the
    /// room.
    pub fn bridge(&mut self) {
        let mut paths: Vec<&mut Path> = self.of.values_mut().collect();
        paths.sort_by_cached_key(|path| path.seen.iter().filter(|&&seen| seen == 0.0).count());
        for index in 0..paths.len() {
            if let (whole, [path, ..]) = paths.split_at_mut(index)
                && path.seen.contains(&0.0)
            {
                let partner = best_by(whole.iter(), |other| -path.distance(other));
                path.bridge(partner.map(|partner| &**partner), self.rate);
            }
        }
    }
}

impl Path {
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
}
