//! A smooth function that never runs backwards, for warping time.

use super::{Curve, Ends, Spline};
use crate::math::Vec3;

#[derive(Debug, Clone)]
pub struct Monotone(Curve);

impl Monotone {
    /// A function through each input and output. `None` unless there are keys, the inputs rise, and the outputs never
    /// fall.
    pub fn new(keys: &[(f32, f32)]) -> Option<Self> {
        let points: Vec<(f32, Vec3)> = keys.iter().map(|&(input, output)| (input, Vec3::x() * output)).collect();
        let rises = keys.windows(2).all(|pair| pair[0].1 <= pair[1].1);
        Curve::new(Spline::Bezier, Ends::Moving, &points).filter(|_| rises).map(Self)
    }

    pub fn at(&self, input: f32) -> f32 {
        self.0.at(input).x
    }
}
