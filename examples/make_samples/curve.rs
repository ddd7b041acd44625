//! Smooth functions of one number, from which the motion and the shapes are made.

use std::f64::consts::{PI, TAU};

/// A place on a curve and the value there.
pub type Key = (f64, f64);

/// 0 before `from`, 1 after `to`, and straight between.
pub fn ramp(from: f64, to: f64, at: f64) -> f64 {
    ((at - from) / (to - from)).clamp(0.0, 1.0)
}

/// A ramp that starts and ends at rest.
pub fn ease(from: f64, to: f64, at: f64) -> f64 {
    0.5 - 0.5 * (PI * ramp(from, to, at)).cos()
}

/// Eases from 0 up to 1 and back.
pub fn bump(from: f64, to: f64, at: f64) -> f64 {
    (PI * ramp(from, to, at)).sin().powi(2)
}

/// A cosine of period 1 that is highest at `peak`.
pub fn wave(peak: f64, at: f64) -> f64 {
    (TAU * (at - peak)).cos()
}

/// Comes to rest on every key, so it never overshoots and two equal keys are an exact hold.
pub fn eased(keys: &[Key], at: f64) -> f64 {
    keys[0].1 + keys.windows(2).map(|pair| (pair[1].1 - pair[0].1) * ease(pair[0].0, pair[1].0, at)).sum::<f64>()
}

/// The cubic spline through the keys with continuous acceleration and the given slopes at its two ends.
pub fn spline(keys: &[Key], end_slopes: [f64; 2], at: f64) -> f64 {
    let last = keys.len() - 1;
    let span = |i: usize| keys[i + 1].0 - keys[i].0;
    let chord = |i: usize| (keys[i + 1].1 - keys[i].1) / span(i);

    let mut slopes = vec![0.0; keys.len()];
    [slopes[0], slopes[last]] = end_slopes;
    // Each sweep at least halves the error, which spares a linear solver.
    for _ in 0..40 {
        for i in 1..last {
            let pull = span(i) * (3.0 * chord(i - 1) - slopes[i - 1]) + span(i - 1) * (3.0 * chord(i) - slopes[i + 1]);
            slopes[i] = pull / (2.0 * (span(i - 1) + span(i)));
        }
    }

    let i = keys.partition_point(|key| key.0 <= at).clamp(1, last) - 1;
    let t = ramp(keys[i].0, keys[i + 1].0, at);
    let bend = (1.0 - t) * (slopes[i] - chord(i)) - t * (slopes[i + 1] - chord(i));
    keys[i].1 + span(i) * t * (chord(i) + (1.0 - t) * bend)
}

/// A spline whose keys repeat with the given period.
pub fn cyclic(keys: &[Key], period: f64, at: f64) -> f64 {
    let laps = (-3..=3).flat_map(|lap| keys.iter().map(move |key| (key.0 + f64::from(lap) * period, key.1)));
    spline(&laps.collect::<Vec<_>>(), [0.0; 2], at.rem_euclid(period))
}
