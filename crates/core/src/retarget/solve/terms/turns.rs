//! A bone has a rotation in the world or on its parent, or points at a place.

use fearless_simd::prelude::*;

use super::{AXES, Bound, NEAR, Pull, Rows, View};
use crate::math::lanes::{Floats, Rotations, Vectors};
use crate::math::{Quat, Vec3};

#[derive(Debug, Clone)]
pub(crate) struct Aim {
    pub bone: usize,
    /// The wanted rotation in the world: one for all frames, or one for each.
    pub rotations: Vec<Quat>,
    /// How much turning about each of the world's axes matters: one for all frames, or one for each.
    pub weights: Vec<Vec3>,
}

#[derive(Debug, Clone)]
pub(crate) struct Turn {
    pub bone: usize,
    pub parent: usize,
    /// The wanted rotation on the parent: one for all frames, or one for each.
    pub rotations: Vec<Quat>,
}

/// An axis of a bone points at a place in the world. The bone may roll about it.
#[derive(Debug, Clone)]
pub(crate) struct Look {
    pub bone: usize,
    /// A unit vector in the bone's frame, from its origin.
    pub axis: Vec3,
    /// The point to look at: one for all frames, or one for each.
    pub targets: Vec<Vec3>,
}

impl Aim {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let miss = (view.bone(self.bone).rotation * view.rotations(&self.rotations).inverse()).shortest();
        for (axis, weight) in AXES.into_iter().zip(view.vectors(&self.weights).coordinates()) {
            let (error, gradient) = about(miss, view.axis(axis));
            rows.pull(Pull::about(self.bone, gradient));
            rows.push(error, Bound::Zero, weight);
        }
    }
}

impl Turn {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let parent = view.bone(self.parent).rotation;
        let miss =
            (parent.inverse() * view.bone(self.bone).rotation * view.rotations(&self.rotations).inverse()).shortest();
        for axis in AXES {
            let (error, gradient) = about(miss, view.axis(axis));
            let gradient = parent.turn(gradient);
            rows.pull(Pull::about(self.bone, gradient));
            rows.pull(Pull::about(self.parent, -gradient));
            rows.push(error, Bound::Zero, 1.0);
        }
    }
}

/// How far a rotation turns about an axis, and the turn that makes that grow.
#[inline(always)]
fn about<S: Simd>(rotation: Rotations<S>, axis: Vectors<S>) -> (Floats<S>, Vectors<S>) {
    (rotation.imaginary.dot(axis) * 2.0, axis.mul_add(rotation.real, rotation.imaginary.cross(axis)))
}

impl Look {
    /// The error is the difference of the two directions, which is the angle between them while that is small.
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let bone = view.bone(self.bone);
        let gaze = bone.rotation.direction(self.axis);
        let sight = view.places(&self.targets) - bone.translation;
        // A target that is very near has no direction to speak of.
        let weight = sight.norm().simd_gt(NEAR).select(view.all(1.0), view.all(0.0));
        let nearness = sight.norm().max(NEAR).recip();
        let sight = sight * nearness;
        for axis in AXES {
            let axis = view.axis(axis);
            let parallax = Pull::at(self.bone, bone.translation, (axis - sight * sight.dot(axis)) * nearness);
            rows.pull(Pull { torque: parallax.torque + gaze.cross(axis), ..parallax });
            rows.push((gaze - sight).dot(axis), Bound::Zero, weight);
        }
    }
}
