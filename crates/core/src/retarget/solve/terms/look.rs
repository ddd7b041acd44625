//! An axis of a bone points at a place in the world. The bone may roll about it.

use super::at;
use crate::math::{FORWARD, LEFT, UP, Vec3, reject};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::FrameView;

/// A target nearer than this has no direction to speak of, in metres.
const NEAREST: f32 = 0.02;

#[derive(Debug, Clone)]
pub(crate) struct Look {
    pub bone: usize,
    /// A unit vector in the bone's frame, from its origin.
    pub axis: Vec3,
    /// The point to look at: one for all frames, or one for each.
    pub targets: Vec<Vec3>,
}

impl Look {
    /// The error is the difference of the two directions, which is the angle between them while that is small.
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let pose = view.poses.frame(view.frame);
        let axis = pose[self.bone].rotation * self.axis;
        let sight = at(&self.targets, view.index) - pose[self.bone].translation;
        let distance = sight.norm();
        for direction in [LEFT, UP, FORWARD].into_iter().filter(|_| distance > NEAREST) {
            let parallax = Pull::at(pose, self.bone, Vec3::zeros(), reject(direction, sight / distance) / distance);
            let pull = Pull { torque: parallax.torque + axis.cross(&direction), ..parallax };
            rows.push(Row::new((axis - sight / distance).dot(&direction), Bound::Zero), [pull]);
        }
    }
}
