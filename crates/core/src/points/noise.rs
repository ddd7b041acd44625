//! Calms the noise in the paths of landmarks.
//!
//! Bones keep their lengths, so what those seem to do from frame to frame is noise, however fast the motion is. That
//! says how much to smooth, and exact points are left as they are.

use super::paths::{Path, Paths};
use crate::anatomy::Role;
use crate::math::Vec3;
use crate::math::fairing::{Fairing, JERK, VALUE};
use crate::math::signal::{median, smoothed};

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

impl Paths {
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
