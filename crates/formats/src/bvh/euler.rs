//! Euler angles to quaternions, with a row in each lane.

use fearless_simd::prelude::*;
use retarget_core::math::lanes::{Floats, Rotations, half_sin_cos, wrapped};

/// The largest angle, in degrees, that single precision can still reduce to one turn. Larger ones are clamped.
const MAX_DEGREES: f32 = 1e8;

/// Turns each rotation further, about one of its own axes.
#[inline(always)]
pub(super) fn turn<S: Simd>(Rotations { imaginary, real }: &mut Rotations<S>, axis: usize, degrees: Floats<S>) {
    // A gap is NaN, and must stay so.
    let most = Floats::splat(degrees.simd, MAX_DEGREES);
    let degrees = degrees.abs().simd_gt(most).select(most.copysign(degrees), degrees);
    let (sin, cos) = half_sin_cos(wrapped(degrees, 360.0) * 1f32.to_radians());
    match axis {
        0 => spin([real, &mut imaginary.x, &mut imaginary.y, &mut imaginary.z], sin, cos),
        1 => spin([real, &mut imaginary.y, &mut imaginary.z, &mut imaginary.x], sin, cos),
        _ => spin([real, &mut imaginary.z, &mut imaginary.x, &mut imaginary.y], sin, cos),
    }
}

/// The product of quaternions with a turn about their first imaginary axis.
#[inline(always)]
fn spin<S: Simd>([real, along, next, last]: [&mut Floats<S>; 4], sin: Floats<S>, cos: Floats<S>) {
    (*real, *along) = (*real * cos - *along * sin, *along * cos + *real * sin);
    (*next, *last) = (*next * cos + *last * sin, *last * cos - *next * sin);
}

#[cfg(test)]
mod tests {
    use retarget_core::math::lanes::vectorised;

    use super::*;

    #[test]
    fn the_series_are_as_exact_as_single_precision() {
        for degrees in (-200_000..200_000).map(|step| step as f32 * 0.013) {
            let (sin, cos) = vectorised!(simd => {
                let mut rotations = Rotations::identity(simd);
                turn(&mut rotations, 1, Floats::splat(simd, degrees));
                (rotations.imaginary.y[0], rotations.real[0])
            });
            let (true_sin, true_cos) = (f64::from(degrees) / 2.0).to_radians().sin_cos();
            let error = |sign: f64| (f64::from(sin) - sign * true_sin).hypot(f64::from(cos) - sign * true_cos);
            assert!(error(1.0).min(error(-1.0)) < 3e-7, "{degrees}");
        }
    }
}
