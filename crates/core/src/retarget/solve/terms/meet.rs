//! A point of one bone is at a point of another.

use super::at;
use crate::math::{FORWARD, LEFT, UP, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::FrameView;

#[derive(Debug, Clone)]
pub(crate) struct Meet {
    pub bone: usize,
    /// The point, in the bone's frame.
    pub point: Vec3,
    /// The other bone and the point in its frame: one for all frames, or one for each.
    pub targets: Vec<(usize, Vec3)>,
}

impl Meet {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let pose = view.poses.frame(view.frame);
        let (other, target) = at(&self.targets, view.index);
        let gap = pose[self.bone].point(self.point) - pose[other].point(target);
        for direction in [LEFT, UP, FORWARD] {
            let pulls = [Pull::at(pose, self.bone, self.point, direction), Pull::at(pose, other, target, -direction)];
            rows.push(Row::new(gap.dot(&direction), Bound::Zero), pulls);
        }
    }
}
