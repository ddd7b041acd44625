//! A point of one bone is at a point of another.

use super::at;
use crate::math::{FORWARD, LEFT, UP, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::Moment;

#[derive(Debug, Clone)]
pub(crate) struct Meet {
    pub bone: usize,
    /// In the bone's frame.
    pub point: Vec3,
    /// The other bone and the point in its frame: one, or one a frame.
    pub targets: Vec<(usize, Vec3)>,
}

impl Meet {
    pub(in crate::retarget::solve) fn rows(&self, moment: &Moment, rows: &mut Rows) {
        let pose = moment.poses.frame(moment.frame);
        let (other, target) = at(&self.targets, moment.index);
        let gap = pose[self.bone].point(self.point) - pose[other].point(target);
        for direction in [LEFT, UP, FORWARD] {
            let pulls = [Pull::at(pose, self.bone, self.point, direction), Pull::at(pose, other, target, -direction)];
            rows.push(Row::new(gap.dot(&direction), Bound::Zero), pulls);
        }
    }
}
