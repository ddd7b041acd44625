//! A bone keeps a rotation on its parent.

use super::aim::misses;
use super::at;
use crate::math::{Quat, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::FrameView;

#[derive(Debug, Clone)]
pub(crate) struct Turn {
    pub bone: usize,
    pub parent: usize,
    /// The wanted rotation on the parent: one for all frames, or one for each.
    pub rotations: Vec<Quat>,
}

impl Turn {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let pose = view.poses.frame(view.frame);
        let parent = pose[self.parent].rotation;
        for (error, axis) in misses(parent.inverse() * pose[self.bone].rotation, at(&self.rotations, view.index)) {
            let axis: Vec3 = parent * axis;
            rows.push(Row::new(error, Bound::Zero), [Pull::about(self.bone, axis), Pull::about(self.parent, -axis)]);
        }
    }
}
