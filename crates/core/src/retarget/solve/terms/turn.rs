//! A bone keeps a rotation on its parent.

use super::aim::misses;
use super::at;
use crate::math::{Quat, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::Moment;

#[derive(Debug, Clone)]
pub(crate) struct Turn {
    pub bone: usize,
    pub parent: usize,
    /// One, or one a frame.
    pub rotations: Vec<Quat>,
}

impl Turn {
    pub(in crate::retarget::solve) fn rows(&self, moment: &Moment, rows: &mut Rows) {
        let pose = moment.poses.frame(moment.frame);
        let parent = pose[self.parent].rotation;
        for (error, axis) in misses(parent.inverse() * pose[self.bone].rotation, at(&self.rotations, moment.index)) {
            let axis: Vec3 = parent * axis;
            rows.push(Row::new(error, Bound::Zero), [Pull::about(self.bone, axis), Pull::about(self.parent, -axis)]);
        }
    }
}
