//! A joint stays within its range: a hinge's bend, a ball joint's swing cone, or its twist.

use fearless_simd::prelude::*;

use super::{Bound, Pull, Rows, View};
use crate::math::lanes::{Floats, Rotations, Vectors, atan2};
use crate::math::{Quat, Vec3};

/// A bound counts for nothing while the joint is farther from it than this, in radians.
const NEAR: f32 = 0.1;

/// A joint limit. It never fights the motion itself: where that is out of bounds, the joint only goes no farther out.
#[derive(Debug, Clone)]
pub(crate) struct Limit {
    pub bone: usize,
    pub parent: usize,
    pub angle: Angle,
    /// The least and the greatest angle, in radians.
    pub bounds: [f32; 2],
}

/// Which angle is limited. `along` is the bone's direction in its own frame.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Angle {
    /// The bend from straight, about an axis in the parent's frame.
    Bend { along: Vec3, hinge: Vec3 },
    /// The swing away from where the bone points when its rotation on its parent is `centre`.
    Swing { along: Vec3, centre: Quat },
    /// The twist about the bone, from `centre`.
    Twist { along: Vec3, centre: Quat },
}

impl Limit {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let (parent, bone) = (view.bone(self.parent).rotation, view.bone(self.bone).rotation);
        let [least, most] = self.bounds;
        let angle = self.measure(view, parent.inverse() * bone);
        if (angle.simd_gt(least + NEAR) & angle.simd_lt(most - NEAR)).all_true() {
            return;
        }
        let base = self.measure(view, view.motion.base_rotation(view.simd, view.block.index, self.bone));
        let (above, below) = (angle - base.min(least), base.max(most) - angle);
        let axis = self.gradient(view, parent, bone) * view.all(1.0).copysign(below - above);
        rows.pull(Pull::about(self.bone, axis));
        rows.pull(Pull::about(self.parent, -axis));
        rows.push(above.min(below), Bound::NotNegative { near: NEAR }, 1.0);
    }

    /// The limited angle, given the bone's rotation on its parent.
    #[inline(always)]
    fn measure<S: Simd>(&self, view: &View<S>, local: Rotations<S>) -> Floats<S> {
        let (sine, cosine, factor, start) = match self.angle {
            Angle::Bend { along, hinge } => {
                // Measured from a right angle, so that the seam is as far as can be from the range.
                let direction = local.direction(along);
                (
                    direction.dot(view.axis(-along)),
                    direction.dot(view.axis(hinge.cross(&along))),
                    1.0,
                    std::f32::consts::FRAC_PI_2,
                )
            }
            Angle::Swing { along, centre } | Angle::Twist { along, centre } => {
                let Rotations { imaginary, real } = (Rotations::splat(view.simd, centre.inverse()) * local).shortest();
                let axial = imaginary.dot(view.axis(along));
                if matches!(self.angle, Angle::Twist { .. }) {
                    (axial, real, 2.0, 0.0)
                } else {
                    ((imaginary - view.axis(along) * axial).norm(), real.mul_add(real, axial * axial).sqrt(), 2.0, 0.0)
                }
            }
        };
        atan2(sine, cosine).mul_add(factor, start)
    }

    /// The world axis about which turning the bone increases the angle, times the rate.
    #[inline(always)]
    fn gradient<S: Simd>(&self, view: &View<S>, parent: Rotations<S>, bone: Rotations<S>) -> Vectors<S> {
        match self.angle {
            Angle::Bend { hinge, .. } => parent.direction(hinge),
            Angle::Swing { along, centre } => parent.direction(centre * along).cross(bone.direction(along)).unit(),
            Angle::Twist { along, centre } => {
                let (from, to) = (parent.direction(centre * along), bone.direction(along));
                (from + to) * (view.all(1.0) + from.dot(to)).max(0.1).recip()
            }
        }
    }
}
