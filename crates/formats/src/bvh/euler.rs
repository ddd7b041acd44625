//! Euler angles to quaternions, a block at a time, in loops that the compiler vectorises.

use nalgebra::Quaternion;
use retarget_core::math::Quat;

use super::rows::{BLOCK_ROWS, Column};

/// Adding and then subtracting this rounds to a whole number. Baseline x86-64 has no vector instruction for that.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
/// The largest angle, in degrees, that `ROUNDER` can still reduce to one turn. Larger ones are clamped.
const MAX_DEGREES: f32 = 1e8;

/// Taylor series in x², highest power first. Within a quarter turn they are as exact as single precision.
const SINE_OVER_X: [f32; 6] = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5_040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
const COSINE: [f32; 7] =
    [1.0 / 479_001_600.0, -1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -1.0 / 2.0, 1.0];

/// A rotation for each row of a block, stored by component.
pub(super) struct Rotations {
    vector: [Column; 3],
    scalar: Column,
}

impl Rotations {
    pub fn identity() -> Self {
        Self { vector: [[0.0; BLOCK_ROWS]; 3], scalar: [1.0; BLOCK_ROWS] }
    }

    /// Turns each rotation further, about one of its own axes.
    #[inline(always)]
    pub fn turn(&mut self, axis: usize, degrees: &Column) {
        let [x, y, z] = &mut self.vector;
        let (along, next, last) = match axis {
            0 => (x, y, z),
            1 => (y, z, x),
            _ => (z, x, y),
        };
        for row in 0..BLOCK_ROWS {
            let (sin, cos) = half_sin_cos(degrees[row]);
            let w = self.scalar[row];
            let a = along[row];
            let b = next[row];
            let c = last[row];
            self.scalar[row] = w * cos - a * sin;
            along[row] = a * cos + w * sin;
            next[row] = b * cos + c * sin;
            last[row] = c * cos - b * sin;
        }
    }

    /// Negates quaternions so that each is in the same hemisphere as the one before it, starting from `previous`.
    #[inline(always)]
    pub fn follow(&mut self, previous: Quat) {
        let [x, y, z] = &mut self.vector;
        let components = [x, y, z, &mut self.scalar];
        let mut signs = [0.0; BLOCK_ROWS];
        for (component, before) in components.iter().zip(&previous.coords) {
            signs[0] += component[0] * before;
            (1..BLOCK_ROWS).for_each(|row| signs[row] += component[row] * component[row - 1]);
        }
        // So far these are dot products. A negative one flips its row and all that follow.
        let mut sign = 1.0;
        for dot in &mut signs {
            sign = if *dot < 0.0 { -sign } else { sign };
            *dot = sign;
        }
        for component in components {
            (0..BLOCK_ROWS).for_each(|row| component[row] *= signs[row]);
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> Quat {
        let [x, y, z] = &self.vector;
        Quat::new_unchecked(Quaternion::new(self.scalar[row], x[row], y[row], z[row]))
    }
}

/// The sine and cosine of half an angle, up to a shared sign, which makes no difference to a rotation.
#[inline(always)]
fn half_sin_cos(degrees: f32) -> (f32, f32) {
    let degrees = degrees.clamp(-MAX_DEGREES, MAX_DEGREES);
    let turns = (degrees * (1.0 / 360.0) + ROUNDER) - ROUNDER;
    let x = (degrees - 360.0 * turns) * 0.5f32.to_radians();
    let series = |terms: &[f32]| terms[1..].iter().fold(terms[0], |sum, term| sum * (x * x) + term);
    (x * series(&SINE_OVER_X), series(&COSINE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_are_as_exact_as_single_precision() {
        for degrees in (-200_000..200_000).map(|step| step as f32 * 0.013) {
            let (sin, cos) = half_sin_cos(degrees);
            let (true_sin, true_cos) = (f64::from(degrees) / 2.0).to_radians().sin_cos();
            let error = |sign: f64| (f64::from(sin) - sign * true_sin).hypot(f64::from(cos) - sign * true_cos);
            assert!(error(1.0).min(error(-1.0)) < 3e-7, "{degrees}");
        }
    }
}
