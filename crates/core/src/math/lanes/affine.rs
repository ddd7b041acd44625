//! Affine transforms in eight frames at once. They fill too many registers to be held there, so they stay in memory.

use fearless_simd::prelude::*;

use super::{Lanes, Rotations, Vectors, vector_lanes};
use crate::math::Affine;

/// Affine transforms, by where they take the axes and the origin.
#[derive(Debug, Clone, Copy)]
pub struct Affines {
    pub axes: [[Lanes; 3]; 3],
    pub origin: [Lanes; 3],
}

impl Affines {
    pub fn splat(affine: Affine) -> Self {
        let axes = [0, 1, 2].map(|axis| vector_lanes(|_| affine.linear.column(axis).into()));
        Self { axes, origin: vector_lanes(|_| affine.translation) }
    }

    /// A scale, a rotation by quaternions of any length, then a translation.
    #[inline(always)]
    pub fn new<S: Simd>(translation: Vectors<S>, rotation: Rotations<S>, scale: Vectors<S>) -> Self {
        let Rotations { imaginary: Vectors { x, y, z }, real: w } = rotation;
        let Vectors { x: dx, y: dy, z: dz } = rotation.imaginary * (rotation.dot(rotation) * 0.5).recip();
        let axes = [
            (Vectors::new(-(y * dy + z * dz) + 1.0, x * dy + w * dz, x * dz - w * dy) * scale.x).stored(),
            (Vectors::new(x * dy - w * dz, -(x * dx + z * dz) + 1.0, y * dz + w * dx) * scale.y).stored(),
            (Vectors::new(x * dz + w * dy, y * dz - w * dx, -(x * dx + y * dy) + 1.0) * scale.z).stored(),
        ];
        Self { axes, origin: translation.stored() }
    }

    #[inline(always)]
    pub fn vector<S: Simd>(&self, Vectors { x, y, z }: Vectors<S>) -> Vectors<S> {
        let [across, up, along] = self.load_axes(x.simd);
        along.mul_add(z, up.mul_add(y, across * x))
    }

    #[inline(always)]
    pub fn point<S: Simd>(&self, point: Vectors<S>) -> Vectors<S> {
        self.vector(point) + Vectors::load(point.x.simd, &self.origin)
    }

    /// Applies the inverse to points. The transforms must have no scale.
    #[inline(always)]
    pub fn back<S: Simd>(&self, point: Vectors<S>) -> Vectors<S> {
        let offset = point - Vectors::load(point.x.simd, &self.origin);
        let [across, up, along] = self.load_axes(point.x.simd);
        Vectors::new(across.dot(offset), up.dot(offset), along.dot(offset))
    }

    /// The transforms that apply `inner`, and then these.
    #[inline(always)]
    pub fn after<S: Simd>(&self, simd: S, inner: &Self) -> Self {
        let [across, up, along] = inner.load_axes(simd);
        let axes = [self.vector(across).stored(), self.vector(up).stored(), self.vector(along).stored()];
        Self { axes, origin: self.point(Vectors::load(simd, &inner.origin)).stored() }
    }

    #[inline(always)]
    fn load_axes<S: Simd>(&self, simd: S) -> [Vectors<S>; 3] {
        let [across, up, along] = &self.axes;
        [Vectors::load(simd, across), Vectors::load(simd, up), Vectors::load(simd, along)]
    }
}
