//! A curve through points.

use splines::{Interpolation, Key};

use super::slopes::slopes;
use super::{Ends, Spline, are_in_order};
use crate::math::Vec3;

#[derive(Debug, Clone)]
pub struct Curve {
    keys: splines::Spline<f32, Point>,
    /// The times of the first and the last key that were given.
    span: [f32; 2],
}

impl Curve {
    /// A curve through each time and point. `None` unless there are keys, each later than the one before.
    pub fn new(spline: Spline, ends: Ends, keys: &[(f32, Vec3)]) -> Option<Self> {
        Self::with_handles(spline, ends, keys, &[])
    }

    /// A curve whose Bézier keys may have their own handles: the one before and the one after, as offsets from the key.
    pub fn with_handles(
        spline: Spline,
        ends: Ends,
        keys: &[(f32, Vec3)],
        handles: &[[Option<Vec3>; 2]],
    ) -> Option<Self> {
        if !are_in_order(keys) {
            return None;
        }
        let last = keys.len() - 1;
        let slopes = slopes(spline, ends, keys, |from, to| to - from);
        let key = |(index, &(time, point)): (usize, &(f32, Vec3))| {
            let handle = |side: usize, neighbour: usize| {
                let given = handles.get(index).and_then(|handles| handles[side]);
                Point(point + given.unwrap_or(slopes[index] * (keys[neighbour].0 - time) / 3.0))
            };
            let interpolation = match spline {
                Spline::Step => Interpolation::Step(1.0),
                Spline::Linear => Interpolation::Linear,
                Spline::CatmullRom => Interpolation::CatmullRom,
                Spline::Bezier | Spline::Cubic => {
                    Interpolation::StrokeBezier(handle(0, index.saturating_sub(1)), handle(1, last.min(index + 1)))
                }
            };
            Key::new(time, Point(point), interpolation)
        };
        let mut all: Vec<_> = keys.iter().enumerate().map(key).collect();
        if spline == Spline::CatmullRom && last > 0 {
            // Catmull-Rom needs a key beyond each end, which sets the slope there.
            for (end, inner) in [(0, 1), (last, last - 1)] {
                let outwards = keys[end].0 - keys[inner].0;
                let point = keys[inner].1 + slopes[end] * (2.0 * outwards);
                all.push(Key::new(keys[end].0 + outwards, Point(point), Interpolation::Linear));
            }
            all[last].interpolation = Interpolation::Linear;
        }
        Some(Self { keys: splines::Spline::from_vec(all), span: [keys[0].0, keys[last].0] })
    }

    pub fn at(&self, time: f32) -> Vec3 {
        // Unlike `clamp`, this also turns NaN into a time.
        let time = time.max(self.span[0]).min(self.span[1]);
        self.keys.clamped_sample(time).map_or(Vec3::zeros(), |point| point.0)
    }
}

/// `splines` knows only an older nalgebra, so its trait is implemented on a wrapper.
#[derive(Debug, Clone, Copy)]
struct Point(Vec3);

impl splines::Interpolate<f32> for Point {
    fn step(t: f32, threshold: f32, a: Self, b: Self) -> Self {
        each(|axis| f32::step(t, threshold, a.0[axis], b.0[axis]))
    }

    fn lerp(t: f32, a: Self, b: Self) -> Self {
        each(|axis| f32::lerp(t, a.0[axis], b.0[axis]))
    }

    fn cosine(t: f32, a: Self, b: Self) -> Self {
        each(|axis| f32::cosine(t, a.0[axis], b.0[axis]))
    }

    fn cubic_hermite(t: f32, x: (f32, Self), a: (f32, Self), b: (f32, Self), y: (f32, Self)) -> Self {
        each(|axis| {
            let [x, a, b, y] = [x, a, b, y].map(|(time, point)| (time, point.0[axis]));
            f32::cubic_hermite(t, x, a, b, y)
        })
    }

    fn quadratic_bezier(t: f32, a: Self, u: Self, b: Self) -> Self {
        each(|axis| f32::quadratic_bezier(t, a.0[axis], u.0[axis], b.0[axis]))
    }

    fn cubic_bezier(t: f32, a: Self, u: Self, v: Self, b: Self) -> Self {
        each(|axis| f32::cubic_bezier(t, a.0[axis], u.0[axis], v.0[axis], b.0[axis]))
    }

    fn cubic_bezier_mirrored(t: f32, a: Self, u: Self, v: Self, b: Self) -> Self {
        each(|axis| f32::cubic_bezier_mirrored(t, a.0[axis], u.0[axis], v.0[axis], b.0[axis]))
    }
}

fn each(coordinate: impl Fn(usize) -> f32) -> Point {
    Point(Vec3::from_fn(|axis, _| coordinate(axis)))
}
