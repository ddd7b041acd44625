//! What a fit needs to know of translations and rotations.

use nalgebra::{Quaternion, Vector4};

use crate::data::animation::Values;
use crate::math::{Quat, Vec3, product};

/// The series below are exact to single precision up to this cosine of half a turn (35°).
const LEAST_COSINE: f32 = 0.954;

pub trait Value: Copy {
    fn values(entries: Vec<Self>) -> Values;

    /// The distance to another value, as a length or an angle.
    fn distance(self, other: Self) -> f32;

    /// The way to another value, in a space in which glTF's linear blends from this one are straight and even.
    /// None if it is too far to be blended to.
    fn way_to(self, other: Self) -> Option<Vec3>;

    fn moved(self, way: Vec3) -> Self;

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

    #[inline]
    fn way_to(self, other: Self) -> Option<Vec3> {
        Some(other - self)
    }

    #[inline]
    fn moved(self, way: Vec3) -> Self {
        self + way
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

    /// The rotation vector, by the series of the arc sine.
    #[inline(always)]
    fn way_to(self, other: Self) -> Option<Vec3> {
        let turn = product(self.inverse(), other);
        let axis = Vec3::new(turn.i, turn.j, turn.k);
        let square = turn.i * turn.i + turn.j * turn.j + turn.k * turn.k;
        let factor = 2.0 + square * (1.0 / 3.0 + square * (3.0 / 20.0 + square * (5.0 / 56.0 + square * 0.066)));
        (turn.w > LEAST_COSINE).then_some(axis * factor)
    }

    /// Applies a rotation vector, by the series of the sine and the cosine.
    #[inline(always)]
    fn moved(self, way: Vec3) -> Self {
        let square = way.norm_squared() / 4.0;
        let axis = way * (0.5 - square * (1.0 / 12.0 - square * (1.0 / 240.0)));
        let cosine = 1.0 - square * (0.5 - square * (1.0 / 24.0 - square * (1.0 / 720.0)));
        product(self, Quat::new_unchecked(Quaternion::new(cosine, axis.x, axis.y, axis.z)))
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
