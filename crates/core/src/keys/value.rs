//! What a fit needs to know of translations and rotations.

use fearless_simd::prelude::*;
use nalgebra::{Quaternion, Vector4};

use crate::data::animation::Values;
use crate::math::lanes::{Mask, Packed, Rotations, Vectors, polynomial};
use crate::math::{Quat, Vec3};

/// The series below are exact to single precision up to this cosine of half a turn (35°).
const LEAST_COSINE: f32 = 0.954;

pub trait Value: Packed {
    fn values(entries: Vec<Self>) -> Values;

    /// The distance to another value, as a length or an angle.
    fn distance(self, other: Self) -> f32;

    /// The ways between values, in a space in which glTF's linear blends are straight and even, and the lanes in which
    /// they are near enough to be blended.
    fn ways<S: Simd>(from: Self::Block<S>, to: Self::Block<S>) -> (Vectors<S>, Mask<S>);

    fn moved<S: Simd>(from: Self::Block<S>, ways: Vectors<S>) -> Self::Block<S>;

    /// The numbers that glTF's splines blend.
    fn coordinates(self) -> Vector4<f32>;

    fn from_coordinates(coordinates: Vector4<f32>) -> Self;

    /// What a player makes of a blend of coordinates.
    fn normalized(self) -> Self;
}

impl Value for Vec3 {
    fn values(entries: Vec<Self>) -> Values {
        Values::Translations(entries)
    }

    #[inline]
    fn distance(self, other: Self) -> f32 {
        (self - other).norm()
    }

    #[inline(always)]
    fn ways<S: Simd>(from: Vectors<S>, to: Vectors<S>) -> (Vectors<S>, Mask<S>) {
        (to - from, Mask::splat(from.x.simd, true))
    }

    #[inline(always)]
    fn moved<S: Simd>(from: Vectors<S>, ways: Vectors<S>) -> Vectors<S> {
        from + ways
    }

    #[inline]
    fn coordinates(self) -> Vector4<f32> {
        self.push(0.0)
    }

    #[inline]
    fn from_coordinates(coordinates: Vector4<f32>) -> Self {
        coordinates.xyz()
    }

    #[inline]
    fn normalized(self) -> Self {
        self
    }
}

/// Rotations that are neighbours in time must have the same sign.
impl Value for Quat {
    fn values(entries: Vec<Self>) -> Values {
        Values::Rotations(entries)
    }

    #[inline]
    fn distance(self, other: Self) -> f32 {
        2.0 * (self.coords - other.coords).norm()
    }

    /// The rotation vectors, by the series of the arc sine.
    #[inline(always)]
    fn ways<S: Simd>(from: Rotations<S>, to: Rotations<S>) -> (Vectors<S>, Mask<S>) {
        let Rotations { imaginary, real } = from.inverse() * to;
        let factor = polynomial([0.066, 5.0 / 56.0, 3.0 / 20.0, 1.0 / 3.0, 2.0], imaginary.dot(imaginary));
        (imaginary * factor, real.simd_gt(LEAST_COSINE))
    }

    /// Applies rotation vectors, by the series of the sine and the cosine.
    #[inline(always)]
    fn moved<S: Simd>(from: Rotations<S>, ways: Vectors<S>) -> Rotations<S> {
        let square = ways.dot(ways) * 0.25;
        let imaginary = ways * polynomial([1.0 / 240.0, -1.0 / 12.0, 0.5], square);
        from * Rotations { imaginary, real: polynomial([-1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0], square) }
    }

    #[inline]
    fn coordinates(self) -> Vector4<f32> {
        self.coords
    }

    #[inline]
    fn from_coordinates(coordinates: Vector4<f32>) -> Self {
        Quat::new_unchecked(Quaternion::from(coordinates))
    }

    #[inline]
    fn normalized(self) -> Self {
        Quat::new_normalize(*self)
    }
}
