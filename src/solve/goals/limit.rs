//! A joint stays within its range: a hinge's bend, a ball joint's swing cone, or its twist.

use super::at;
use crate::math::rotation::twist;
use crate::math::{Quat, Rigid, Vec3, unit};
use crate::solve::constraint::Moment;
use crate::solve::row::{Demand, Pull, Row, Rows};

/// A bound has no say while the joint is farther from it than this, in radians.
const NEAR: f32 = 0.1;

#[derive(Debug, Clone)]
pub(crate) struct Limit {
    bone: usize,
    parent: usize,
    angle: Angle,
    /// The least and the most: one pair, or one a frame.
    bounds: Vec<[f32; 2]>,
}

/// Which angle is limited. `along` is the bone's direction in its own frame.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Angle {
    /// About an axis in the parent's frame, from straight.
    Bend { along: Vec3, hinge: Vec3 },
    /// Away from where the bone points when its rotation on its parent is `centre`.
    Swing { along: Vec3, centre: Quat },
    /// About the bone, from `centre`.
    Twist { along: Vec3, centre: Quat },
}

impl Limit {
    pub fn new(bone: usize, parent: usize, angle: Angle, bounds: [f32; 2]) -> Self {
        Self { bone, parent, angle, bounds: vec![bounds] }
    }

    /// The limit widened, frame by frame, to let in whatever a motion already does.
    pub fn sparing<'a>(self, poses: impl Iterator<Item = &'a [Rigid]>) -> Self {
        let [least, most] = self.bounds[0];
        let bounds: Vec<_> =
            poses.map(|pose| self.measure(pose)).map(|angle| [least.min(angle), most.max(angle)]).collect();
        if bounds.iter().all(|&bounds| bounds == [least, most]) { self } else { Self { bounds, ..self } }
    }

    fn measure(&self, pose: &[Rigid]) -> f32 {
        let local = pose[self.parent].rotation.inverse() * pose[self.bone].rotation;
        match self.angle {
            Angle::Bend { along, hinge } => {
                let direction = local * along;
                // Measured from a right angle, so that the seam is as far as can be from the range.
                (-direction.dot(&along)).atan2(direction.dot(&hinge.cross(&along))) + std::f32::consts::FRAC_PI_2
            }
            Angle::Swing { along, centre } => (local * along).dot(&(centre * along)).clamp(-1.0, 1.0).acos(),
            Angle::Twist { along, centre } => twist(centre.inverse() * local, along),
        }
    }

    /// The world axis about which turning the bone increases the angle, times the rate.
    fn gradient(&self, pose: &[Rigid]) -> Vec3 {
        let (parent, bone) = (pose[self.parent].rotation, pose[self.bone].rotation);
        match self.angle {
            Angle::Bend { hinge, .. } => parent * hinge,
            Angle::Swing { along, centre } => unit((parent * centre * along).cross(&(bone * along))),
            Angle::Twist { along, centre } => {
                let (from, to) = (parent * centre * along, bone * along);
                (from + to) / (1.0 + from.dot(&to)).max(0.1)
            }
        }
    }

    pub(in crate::solve) fn rows(&self, moment: &Moment, rows: &mut impl Rows) {
        let (pose, [least, most]) = (moment.poses.frame(moment.frame), at(&self.bounds, moment.index));
        let angle = self.measure(pose);
        let (room, sign) = if angle - least < most - angle { (angle - least, 1.0) } else { (most - angle, -1.0) };
        if room < NEAR {
            let axis = self.gradient(pose) * sign;
            rows.push(
                Row::new(room, Demand::NotNegative),
                [Pull::about(self.bone, axis), Pull::about(self.parent, -axis)].into_iter(),
            );
        }
    }
}
