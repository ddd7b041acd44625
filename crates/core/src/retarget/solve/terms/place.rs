//! A point of a bone is at a place in the world.

use super::at;
use crate::math::Vec3;
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::FrameView;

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

impl Place {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let pose = view.poses.frame(view.frame);
        let gap = pose[self.bone].point(self.point) - at(&self.positions, view.index);
        for axis in (0..3).filter(|&axis| self.weights[axis] > 0.0) {
            let row = Row { error: gap[axis], bound: Bound::Zero, weight: self.weights[axis] };
            rows.push(row, [Pull::at(pose, self.bone, self.point, Vec3::ith(axis, 1.0))]);
        }
    }
}
