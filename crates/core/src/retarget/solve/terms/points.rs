//! A point of a bone is at a place, at a point of another bone, or on a shape.

use fearless_simd::prelude::*;

use super::{AXES, Bound, Pull, Rows, View};
use crate::math::lanes::Rotations;
use crate::math::lanes::Vectors;
use crate::math::shape::Shape;
use crate::math::{FORWARD, LEFT, Rigid, UP, Vec3};

#[derive(Debug, Clone)]
pub(crate) struct Place {
    pub bone: usize,
    /// The point, in the bone's frame.
    pub point: Vec3,
    /// Where the point must be: one place for all frames, or one for each.
    pub positions: Vec<Vec3>,
    /// How much each of the world's axes matters. An axis with no weight is left free.
    pub weights: Vec3,
}

#[derive(Debug, Clone)]
pub(crate) struct Meet {
    pub bone: usize,
    /// The point, in the bone's frame.
    pub point: Vec3,
    pub other: usize,
    /// The point to meet, in the other bone's frame: one for all frames, or one for each.
    pub targets: Vec<Vec3>,
}

#[derive(Debug, Clone)]
pub(crate) struct Locus {
    pub bone: usize,
    /// The point, in the bone's frame.
    pub point: Vec3,
    pub shape: Shape,
    /// Where the shape is: one place for all frames, or one for each.
    pub places: Vec<Rigid>,
}

impl Place {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let place = view.bone(self.bone).point(self.point);
        for (axis, gap) in (place - view.places(&self.positions))
            .coordinates()
            .into_iter()
            .enumerate()
            .filter(|&(axis, _)| self.weights[axis] > 0.0)
        {
            rows.pull(Pull::at(self.bone, place, view.axis(AXES[axis])));
            rows.push(gap, Bound::Zero, self.weights[axis]);
        }
    }
}

impl Meet {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let place = view.bone(self.bone).point(self.point);
        let other = view.bone(self.other);
        let target = other.rotation.turn(view.vectors(&self.targets)) + other.translation;
        for (axis, gap) in AXES.into_iter().zip((place - target).coordinates()) {
            rows.pull(Pull::at(self.bone, place, view.axis(axis)));
            rows.pull(Pull::at(self.other, target, view.axis(-axis)));
            rows.push(gap, Bound::Zero, 1.0);
        }
    }
}

impl Locus {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let place = view.bone(self.bone).point(self.point);
        let centre = Vectors::from_fn(view.simd, |lane| view.item(&self.places, lane).translation);
        let turn = Rotations::from_fn(view.simd, |lane| view.item(&self.places, lane).rotation);
        let offset = place - (centre - view.block.origin);
        let (normals, radius): (&[Vectors<S>], f32) = match self.shape {
            Shape::Plane => (&[turn.direction(UP)], 0.0),
            Shape::Line => (&[turn.direction(LEFT), turn.direction(FORWARD)], 0.0),
            Shape::Sphere(radius) => (&[offset.unit()], radius),
        };
        for &normal in normals {
            rows.pull(Pull::at(self.bone, place, normal));
            rows.push(offset.dot(normal) - radius, Bound::Zero, 1.0);
        }
    }
}
