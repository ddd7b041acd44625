//! The three kinds of transform: rigid for motion, TRS as glTF stores it, and affine for skinning.

use std::ops::Mul;

use super::rotation::slerp;
use super::{Mat3, Quat, Vec3, product, turned};

/// A rotation followed by a translation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rigid {
    /// Where the origin goes.
    pub translation: Vec3,
    /// How the axes turn.
    pub rotation: Quat,
}

impl Rigid {
    pub fn new(translation: Vec3, rotation: Quat) -> Self {
        Self { translation, rotation }
    }

    pub fn shift(translation: Vec3) -> Self {
        Self::new(translation, Quat::identity())
    }

    pub fn identity() -> Self {
        Self::new(Vec3::zeros(), Quat::identity())
    }

    #[inline]
    pub fn inverse(&self) -> Self {
        let rotation = self.rotation.inverse();
        Self::new(turned(rotation, -self.translation), rotation)
    }

    #[inline]
    pub fn point(&self, point: Vec3) -> Vec3 {
        turned(self.rotation, point) + self.translation
    }

    /// The transform that is this share of the way to another, in both its translation and its angle.
    pub fn blend(&self, to: Self, amount: f32) -> Self {
        Self::new(self.translation.lerp(&to.translation, amount), slerp(self.rotation, to.rotation, amount))
    }
}

impl Mul for Rigid {
    type Output = Self;

    #[inline]
    fn mul(self, inner: Self) -> Self {
        Self::new(self.point(inner.translation), product(self.rotation, inner.rotation))
    }
}

/// A scale, then a rotation, then a translation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trs {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Trs {
    pub fn identity() -> Self {
        Self { translation: Vec3::zeros(), rotation: Quat::identity(), scale: Vec3::repeat(1.0) }
    }
}

/// A linear map followed by a translation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Affine {
    pub linear: Mat3,
    pub translation: Vec3,
}

impl Affine {
    pub fn identity() -> Self {
        Self { linear: Mat3::identity(), translation: Vec3::zeros() }
    }

    pub fn inverse(&self) -> Option<Self> {
        let linear = self.linear.try_inverse()?;
        Some(Self { linear, translation: linear * -self.translation })
    }

    #[inline]
    pub fn point(&self, point: Vec3) -> Vec3 {
        self.linear * point + self.translation
    }
}

impl Mul for Affine {
    type Output = Self;

    #[inline]
    fn mul(self, inner: Self) -> Self {
        Self { linear: self.linear * inner.linear, translation: self.point(inner.translation) }
    }
}

impl From<Rigid> for Affine {
    #[inline]
    fn from(rigid: Rigid) -> Self {
        Self { linear: rigid.rotation.to_rotation_matrix().into_inner(), translation: rigid.translation }
    }
}

impl From<Trs> for Affine {
    #[inline]
    fn from(trs: Trs) -> Self {
        let turn = trs.rotation.to_rotation_matrix().into_inner();
        let linear = Mat3::from_columns(&[0, 1, 2].map(|axis| turn.column(axis) * trs.scale[axis]));
        Self { linear, translation: trs.translation }
    }
}
