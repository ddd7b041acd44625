//! A joint stays within its range: a hinge's bend, a ball joint's swing cone, or its twist.

use crate::math::rotation::twist;
use crate::math::{Quat, Rigid, Vec3, atan2, product, turned, unit};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::FrameView;

/// A bound is inactive while the joint is farther from it than this, in radians.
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
    /// The limited angle, given the bone's rotation on its parent.
    #[inline]
    fn measure(&self, local: Quat) -> f32 {
        match self.angle {
            Angle::Bend { along, hinge } => {
                let direction = turned(local, along);
                // Measured from a right angle, so that the seam is as far as can be from the range.
                atan2(-direction.dot(&along), direction.dot(&hinge.cross(&along))) + std::f32::consts::FRAC_PI_2
            }
            Angle::Swing { along, centre } => {
                // What is left of the turn from the centre without its twist, which takes no vector to be rotated.
                let turn = product(centre.inverse(), local);
                let axial = turn.imag().dot(&along);
                let imaginary = turn.imag();
                2.0 * atan2((imaginary - along * axial).norm(), (turn.w * turn.w + axial * axial).sqrt())
            }
            Angle::Twist { along, centre } => twist(product(centre.inverse(), local), along),
        }
    }

    /// The world axis about which turning the bone increases the angle, times the rate.
    fn gradient(&self, pose: &[Rigid]) -> Vec3 {
        let (parent, bone) = (pose[self.parent].rotation, pose[self.bone].rotation);
        match self.angle {
            Angle::Bend { hinge, .. } => parent * hinge,
            Angle::Swing { along, centre } => unit((parent * centre * along).cross(&(bone * along))),
            Angle::Twist { along, centre } => {
                let from = parent * centre * along;
                let to = bone * along;
                (from + to) / (1.0 + from.dot(&to)).max(0.1)
            }
        }
    }

    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let pose = view.poses.frame(view.frame);
        let [mut least, mut most] = self.bounds;
        let angle = self.measure(product(pose[self.parent].rotation.inverse(), pose[self.bone].rotation));
        if !(least + NEAR..most - NEAR).contains(&angle) {
            let original = self.measure(view.originals[self.bone]);
            (least, most) = (least.min(original), most.max(original));
        }
        let (room, sign) = if angle - least < most - angle { (angle - least, 1.0) } else { (most - angle, -1.0) };
        if room < NEAR {
            let axis = self.gradient(pose) * sign;
            rows.push(
                Row::new(room, Bound::NotNegative),
                [Pull::about(self.bone, axis), Pull::about(self.parent, -axis)],
            );
        }
        rows.slack = room - NEAR;
    }
}
