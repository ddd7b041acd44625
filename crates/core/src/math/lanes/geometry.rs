//! Vectors, rotations and rigid transforms in eight frames at once, stored coordinate by coordinate.

use std::ops::{Add, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use nalgebra::Quaternion;

use super::{Floats, LANES, Lanes, Mask, atan2, columns, kernel};
use crate::math::{Quat, Rigid, Vec3};

#[derive(Debug, Clone, Copy)]
pub struct Vectors<S: Simd> {
    pub x: Floats<S>,
    pub y: Floats<S>,
    pub z: Floats<S>,
}

/// Unit quaternions.
#[derive(Debug, Clone, Copy)]
pub struct Rotations<S: Simd> {
    pub imaginary: Vectors<S>,
    pub real: Floats<S>,
}

#[derive(Debug, Clone, Copy)]
pub struct Rigids<S: Simd> {
    pub translation: Vectors<S>,
    pub rotation: Rotations<S>,
}

/// A vector for each lane, in memory.
#[inline(always)]
pub fn vector_lanes(vector: impl Fn(usize) -> Vec3) -> [Lanes; 3] {
    let mut lanes = [Lanes::default(); 3];
    for lane in 0..LANES {
        [lanes[0].0[lane], lanes[1].0[lane], lanes[2].0[lane]] = vector(lane).into();
    }
    lanes
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn new(x: Floats<S>, y: Floats<S>, z: Floats<S>) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3) -> Self {
        Self::new(Floats::splat(simd, vector.x), Floats::splat(simd, vector.y), Floats::splat(simd, vector.z))
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, Vec3::new(0.0, 0.0, 0.0))
    }

    #[inline(always)]
    pub fn from_fn(simd: S, vector: impl Fn(usize) -> Vec3) -> Self {
        let mut rows = [[0.0; 4]; LANES];
        for (lane, row) in rows.iter_mut().enumerate() {
            let [x, y, z] = vector(lane).data.0[0];
            *row = [x, y, z, 0.0];
        }
        let [x, y, z, _] = columns(simd, &rows);
        Self::new(x, y, z)
    }

    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[Lanes; 3]) -> Self {
        Self::new(x.load(simd), y.load(simd), z.load(simd))
    }

    #[inline(always)]
    pub fn stored(self) -> [Lanes; 3] {
        [Lanes(self.x.to_array()), Lanes(self.y.to_array()), Lanes(self.z.to_array())]
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    #[inline(always)]
    pub fn coordinates(self) -> [Floats<S>; 3] {
        [self.x, self.y, self.z]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        self.z.mul_add(other.z, self.y.mul_add(other.y, self.x * other.x))
    }

    /// The dot products with one vector.
    #[inline(always)]
    pub fn along(self, axis: Vec3) -> Floats<S> {
        self.dot(Self::splat(self.x.simd, axis))
    }

    /// The angles to other vectors of any length; zero where either has none.
    pub fn angle_to(self, other: Self) -> Floats<S> {
        kernel!(self.x.simd, atan2(self.cross(other).norm(), self.dot(other)))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y.mul_sub(other.z, self.z * other.y),
            self.z.mul_sub(other.x, self.x * other.z),
            self.x.mul_sub(other.y, self.y * other.x),
        )
    }

    /// `self * factor + other`.
    #[inline(always)]
    pub fn mul_add(self, factor: Floats<S>, other: Self) -> Self {
        Self::new(self.x.mul_add(factor, other.x), self.y.mul_add(factor, other.y), self.z.mul_add(factor, other.z))
    }

    #[inline(always)]
    pub fn norm(self) -> Floats<S> {
        self.dot(self).sqrt()
    }

    /// The vectors scaled to unit length. A zero vector stays zero.
    #[inline(always)]
    pub fn unit(self) -> Self {
        self * self.norm().max(1e-20).recip()
    }

    /// The vectors one frame earlier, given those of the eight frames `before`.
    #[inline(always)]
    pub fn earlier(self, before: Self) -> Self {
        Self::new(before.x.slide::<7>(self.x), before.y.slide::<7>(self.y), before.z.slide::<7>(self.z))
    }

    /// These in the lanes of the mask, and the `others` in the rest.
    #[inline(always)]
    pub fn or_else(self, mask: Mask<S>, others: Self) -> Self {
        Self::new(mask.select(self.x, others.x), mask.select(self.y, others.y), mask.select(self.z, others.z))
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<S: Simd> Neg for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl<S: Simd, T: SimdInto<Floats<S>, S>> Mul<T> for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        let factor = factor.simd_into(self.x.simd);
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl<S: Simd> Rotations<S> {
    #[inline(always)]
    pub fn identity(simd: S) -> Self {
        Self { imaginary: Vectors::zero(simd), real: Floats::splat(simd, 1.0) }
    }

    #[inline(always)]
    pub fn splat(simd: S, rotation: Quat) -> Self {
        let [x, y, z, w] = rotation.coords.data.0[0];
        Self { imaginary: Vectors::splat(simd, Vec3::new(x, y, z)), real: Floats::splat(simd, w) }
    }

    #[inline(always)]
    pub fn from_fn(simd: S, rotation: impl Fn(usize) -> Quat) -> Self {
        let mut rows = [[0.0; 4]; LANES];
        for (lane, row) in rows.iter_mut().enumerate() {
            *row = rotation(lane).coords.data.0[0];
        }
        let [x, y, z, real] = columns(simd, &rows);
        Self { imaginary: Vectors::new(x, y, z), real }
    }

    #[inline(always)]
    pub fn load(simd: S, [x, y, z, w]: &[Lanes; 4]) -> Self {
        Self { imaginary: Vectors::new(x.load(simd), y.load(simd), z.load(simd)), real: w.load(simd) }
    }

    #[inline(always)]
    pub fn stored(self) -> [Lanes; 4] {
        let [x, y, z] = self.imaginary.stored();
        [x, y, z, Lanes(self.real.to_array())]
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Quat {
        let Vectors { x, y, z } = &self.imaginary;
        Quat::new_unchecked(Quaternion::new(self.real[lane], x[lane], y[lane], z[lane]))
    }

    #[inline(always)]
    pub fn inverse(self) -> Self {
        Self { imaginary: -self.imaginary, real: self.real }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        self.real.mul_add(other.real, self.imaginary.dot(other.imaginary))
    }

    #[inline(always)]
    pub fn scaled(self, factor: Floats<S>) -> Self {
        Self { imaginary: self.imaginary * factor, real: self.real * factor }
    }

    #[inline(always)]
    pub fn normalized(self) -> Self {
        self.scaled(self.dot(self).sqrt().recip())
    }

    /// The same rotations with the signs that make their real parts positive.
    #[inline(always)]
    pub fn shortest(self) -> Self {
        self.scaled(Floats::splat(self.real.simd, 1.0).copysign(self.real))
    }

    /// The rotations halfway to some others.
    #[inline(always)]
    pub fn halfway(self, to: Self) -> Self {
        let to = to.scaled(Floats::splat(self.real.simd, 1.0).copysign(self.dot(to)));
        Self { imaginary: self.imaginary + to.imaginary, real: self.real + to.real }.normalized()
    }

    #[inline(always)]
    pub fn turn(self, vector: Vectors<S>) -> Vectors<S> {
        let sideways = self.imaginary.cross(vector + vector);
        sideways.mul_add(self.real, vector + self.imaginary.cross(sideways))
    }

    /// One vector, turned by each rotation.
    #[inline(always)]
    pub fn direction(self, vector: Vec3) -> Vectors<S> {
        self.turn(Vectors::splat(self.real.simd, vector))
    }

    /// The lanes in which two rotations have the very same coordinates.
    #[inline(always)]
    pub fn equals(self, other: Self) -> Mask<S> {
        let [a, b] = [self.imaginary, other.imaginary];
        a.x.simd_eq(b.x) & a.y.simd_eq(b.y) & a.z.simd_eq(b.z) & self.real.simd_eq(other.real)
    }

    /// These in the lanes of the mask, and the `others` in the rest.
    #[inline(always)]
    pub fn or_else(self, mask: Mask<S>, others: Self) -> Self {
        Self { imaginary: self.imaginary.or_else(mask, others.imaginary), real: mask.select(self.real, others.real) }
    }

    /// The rotations one frame earlier, given those of the eight frames `before`.
    #[inline(always)]
    pub fn earlier(self, before: Self) -> Self {
        Self { imaginary: self.imaginary.earlier(before.imaginary), real: before.real.slide::<7>(self.real) }
    }
}

impl<S: Simd> Mul for Rotations<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, inner: Self) -> Self {
        let across = self.imaginary.cross(inner.imaginary);
        Self {
            imaginary: inner.imaginary.mul_add(self.real, self.imaginary.mul_add(inner.real, across)),
            real: self.real.mul_sub(inner.real, self.imaginary.dot(inner.imaginary)),
        }
    }
}

impl<S: Simd> Rigids<S> {
    #[inline(always)]
    pub fn identity(simd: S) -> Self {
        Self { translation: Vectors::zero(simd), rotation: Rotations::identity(simd) }
    }

    #[inline(always)]
    pub fn splat(simd: S, rigid: Rigid) -> Self {
        Self { translation: Vectors::splat(simd, rigid.translation), rotation: Rotations::splat(simd, rigid.rotation) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Rigid {
        Rigid::new(self.translation.lane(lane), self.rotation.lane(lane))
    }

    /// Where each transform takes one point.
    #[inline(always)]
    pub fn point(&self, point: Vec3) -> Vectors<S> {
        self.rotation.direction(point) + self.translation
    }

    /// Applies the inverse transforms.
    #[inline(always)]
    pub fn back(&self, points: Vectors<S>) -> Vectors<S> {
        self.rotation.inverse().turn(points - self.translation)
    }
}

impl<S: Simd> Mul for Rigids<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, inner: Self) -> Self {
        let translation = self.rotation.turn(inner.translation) + self.translation;
        Self { translation, rotation: self.rotation * inner.rotation }
    }
}
