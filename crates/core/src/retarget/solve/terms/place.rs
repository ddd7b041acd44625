//! A point of a bone is at a place in the world.

use super::at;
use crate::math::Vec3;
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::Moment;

#[derive(Debug, Clone)]
pub(crate) struct Place {
    pub bone: usize,
    /// In the bone's frame.
    pub point: Vec3,
    /// One, or one a frame.
    pub positions: Vec<Vec3>,
    /// How much each of the world's axes matters. One of zero is left free.
    pub weights: Vec3,
}

impl Place {
    pub(in crate::retarget::solve) fn rows(&self, moment: &Moment, rows: &mut Rows) {
        let pose = moment.poses.frame(moment.frame);
        let gap = pose[self.bone].point(self.point) - at(&self.positions, moment.index);
        for axis in (0..3).filter(|&axis| self.weights[axis] > 0.0) {
            let row = Row { error: gap[axis], bound: Bound::Zero, weight: self.weights[axis] };
            rows.push(row, [Pull::at(pose, self.bone, self.point, Vec3::ith(axis, 1.0))]);
        }
    }
}
