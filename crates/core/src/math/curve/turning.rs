//! A curve through rotations, as a cumulative Bézier curve (Kim, Kim and Shin).
//!
//! It never leaves the unit quaternions, does not depend on the choice of axes, takes the short way from each key to
//! the next, and has no jump in its angular velocity.

use super::slopes::slopes;
use super::{Ends, Spline, are_in_order};
use crate::math::rotation::log;
use crate::math::{Quat, Vec3};

#[derive(Debug, Clone)]
pub struct Turning {
    spline: Spline,
    keys: Vec<(f32, Quat)>,
    /// The angular velocity at each key, in its own frame.
    spins: Vec<Vec3>,
}

impl Turning {
    /// A curve through each time and rotation. `None` unless there are keys, each later than the one before.
    pub fn new(spline: Spline, ends: Ends, keys: &[(f32, Quat)]) -> Option<Self> {
        // The axis from one key to the next is the same in the frames of both, so neighbouring turns can be mixed.
        let spins = || slopes(spline, ends, keys, |from, to| log(from.inverse() * to));
        are_in_order(keys).then(|| Self { spline, keys: keys.to_vec(), spins: spins() })
    }

    pub fn at(&self, time: f32) -> Quat {
        let next = self.keys.partition_point(|key| key.0 <= time);
        let (start, from) = self.keys[next.saturating_sub(1)];
        let Some(&(end, to)) = self.keys.get(next).filter(|_| next > 0) else { return from };
        let t = (time - start) / (end - start);
        let exp = Quat::from_scaled_axis;
        match self.spline {
            Spline::Step => from,
            Spline::Linear => from * exp(log(from.inverse() * to) * t),
            Spline::CatmullRom | Spline::Bezier | Spline::Cubic => {
                let [leaving, arriving] = [next - 1, next].map(|key| self.spins[key] * ((end - start) / 3.0));
                let middle = log((from * exp(leaving)).inverse() * to * exp(-arriving));
                let shares = [1.0 - (1.0 - t).powi(3), t * t * (3.0 - 2.0 * t), t.powi(3)];
                from * exp(leaving * shares[0]) * exp(middle * shares[1]) * exp(arriving * shares[2])
            }
        }
    }
}
