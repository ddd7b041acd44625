//! Building and splitting rotations as [`math::rotation`](crate::math::rotation) does, in each lane.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;

use super::{Floats, Mask, Rotations, Vectors, atan2, kernel};
use crate::math::{LEFT, Quat, UP, Vec3};

/// Taylor series in x², highest power first. Within a quarter turn they are as exact as single precision.
const SINE_OVER_X: [f32; 6] = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5_040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
const COSINE: [f32; 7] =
    [1.0 / 479_001_600.0, -1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -1.0 / 2.0, 1.0];

/// A polynomial, given its factors from the highest power down.
#[inline(always)]
pub fn polynomial<S: Simd, const TERMS: usize>(factors: [f32; TERMS], x: Floats<S>) -> Floats<S> {
    let mut sum = Floats::splat(x.simd, factors[0]);
    for &factor in &factors[1..] {
        sum = sum.mul_add(x, factor);
    }
    sum
}

/// Angles, moved by whole turns to lie within half a `turn` of zero.
#[inline(always)]
pub fn wrapped<S: Simd>(angle: Floats<S>, turn: f32) -> Floats<S> {
    (angle * turn.recip()).round_ties_even().mul_add(-turn, angle)
}

/// The sine and the cosine of half of an angle from -π to π.
#[inline(always)]
pub fn half_sin_cos<S: Simd>(angle: Floats<S>) -> (Floats<S>, Floats<S>) {
    let half = angle * 0.5;
    (half * polynomial(SINE_OVER_X, half * half), polynomial(COSINE, half * half))
}

impl<S: Simd> Rotations<S> {
    /// The rotations nearest to some coordinates; the identity where they are all zero.
    #[inline(always)]
    fn nearest(imaginary: Vectors<S>, real: Floats<S>) -> Self {
        let any = Self { imaginary, real };
        any.normalized().or_else(any.dot(any).simd_gt(1e-24), Self::identity(real.simd))
    }

    /// Turns about a unit axis.
    pub fn about(axis: Vec3, angle: Floats<S>) -> Self {
        kernel!(angle.simd, {
            let (sin, real) = half_sin_cos(wrapped(angle, TAU));
            Self { imaginary: Vectors::splat(angle.simd, axis) * sin, real }
        })
    }

    /// Turns about a unit axis by the angle of the direction `(x, y)`, without trigonometry.
    pub fn about_towards(axis: Vec3, y: Floats<S>, x: Floats<S>) -> Self {
        kernel!(x.simd, {
            // Both forms halve the angle, and each is exact where the other cancels.
            let sum = x.mul_add(x, y * y).sqrt() + x.abs();
            let is_ahead = x.simd_ge(0.0);
            Self::nearest(
                Vectors::splat(x.simd, axis) * is_ahead.select(y, sum.copysign(y)),
                is_ahead.select(sum, y.abs()),
            )
        })
    }

    /// The shortest turns from some directions to others.
    pub fn arc(from: Vectors<S>, to: Vectors<S>) -> Self {
        let simd = from.x.simd;
        kernel!(simd, {
            let lengths = (from.dot(from) * to.dot(to)).sqrt();
            let real = lengths + from.dot(to);
            let mut turn = Self { imaginary: from.cross(to), real }.scaled(lengths.max(1e-30).recip());
            let is_opposite = real.simd_lt(lengths * 1e-6);
            if is_opposite.any_true() {
                let other =
                    Vectors::splat(simd, LEFT).or_else(from.x.abs().simd_lt(from.y.abs()), Vectors::splat(simd, UP));
                turn = Self { imaginary: from.cross(other), real: Floats::splat(simd, 0.0) }.or_else(is_opposite, turn);
            }
            Self::nearest(turn.imaginary, turn.real)
        })
    }

    /// How far each rotation turns about a unit axis, once its swing away from that axis is taken out: -π to π.
    pub fn twist(self, axis: Vec3) -> Floats<S> {
        kernel!(self.real.simd, {
            let Self { imaginary, real } = self.shortest();
            atan2(imaginary.along(axis), real) * 2.0
        })
    }

    /// The angles of the rotations, from 0 to π.
    #[inline(always)]
    pub fn angle(self) -> Floats<S> {
        atan2(self.imaginary.norm(), self.real.abs()) * 2.0
    }

    /// Normalised linear interpolation, the short way round.
    #[inline(always)]
    pub fn blend(self, to: Self, amount: f32) -> Self {
        let to = to.scaled(Floats::splat(self.real.simd, amount).copysign(self.dot(to)));
        Self::nearest(self.imaginary * (1.0 - amount) + to.imaginary, self.real * (1.0 - amount) + to.real)
    }

    /// Frames in a row, each with the sign that is nearer to the frame before, starting from `previous`.
    #[inline(always)]
    pub fn following(self, previous: Quat) -> Self {
        let simd = self.real.simd;
        let mut flips = self.dot(self.earlier(Self::splat(simd, previous))).simd_lt(0.0).to_bitmask();
        // A flip also turns over all the frames after it.
        for lanes in [1, 2, 4] {
            flips ^= flips << lanes;
        }
        Self { imaginary: -self.imaginary, real: -self.real }.or_else(Mask::from_bitmask(simd, flips), self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::lanes::{LANES, Packed, vectorised};
    use crate::math::rotation;

    #[test]
    fn the_lanes_agree_with_single_rotations() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let mut vectors = || [(); LANES].map(|()| Vec3::from_fn(|_, _| 6.0 * random.f32() - 3.0));
            let [from, mut to] = [vectors(), vectors()];
            to[0] = -from[0];
            to[1] = Vec3::zeros();
            let (found, twists) = vectorised!(simd => {
                let [from, to] = [Vec3::pack(simd, &from), Vec3::pack(simd, &to)];
                let arc = Rotations::arc(from, to);
                let about = Rotations::about(UP, from.x * 2.0);
                let towards = Rotations::about_towards(UP, to.y, to.x);
                let all = [arc, about, towards, about.blend(towards, 0.3)];
                (all.map(Quat::unpack), arc.twist(UP).to_array())
            });
            for lane in 0..LANES {
                let [arc, about, towards, _] = found.map(|found| found[lane]);
                let wanted = [
                    rotation::arc(from[lane], to[lane]),
                    rotation::about(UP, from[lane].x * 2.0),
                    rotation::about(UP, to[lane].y.atan2(to[lane].x)),
                    rotation::blend(about, towards, 0.3),
                ];
                assert!(found.iter().zip(wanted).all(|(found, wanted)| rotation::distance(found[lane], wanted) < 1e-4));
                assert!((twists[lane] - rotation::twist(arc, UP)).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn signs_follow_on_from_frame_to_frame() {
        let wanted: [Quat; LANES] = std::array::from_fn(|frame| rotation::about(UP, frame as f32));
        let mut flipped = wanted;
        [0, 3, 4, 6].into_iter().for_each(|frame| flipped[frame] = Quat::new_unchecked(-*wanted[frame]));
        let found = vectorised!(simd => Quat::unpack(Quat::pack(simd, &flipped).following(Quat::identity())));
        assert_eq!(found.map(|found| found.coords), wanted.map(|wanted| wanted.coords));
    }
}
