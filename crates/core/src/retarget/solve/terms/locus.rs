//! A point of a bone is anywhere on a plane, a line or a sphere.

use super::at;
use crate::math::shape::Shape;
use crate::math::{Rigid, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::FrameView;

#[derive(Debug, Clone)]
pub(crate) struct Locus {
    pub bone: usize,
    /// The point, in the bone's frame.
    pub point: Vec3,
    pub shape: Shape,
    /// Where the shape is: one place for all frames, or one for each.
    pub places: Vec<Rigid>,
}

impl Locus {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let pose = view.poses.frame(view.frame);
        for (error, normal) in self.shape.gaps(at(&self.places, view.index), pose[self.bone].point(self.point)) {
            rows.push(Row::new(error, Bound::Zero), [Pull::at(pose, self.bone, self.point, normal)]);
        }
    }
}
