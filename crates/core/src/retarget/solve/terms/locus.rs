//! A point of a bone is anywhere on a plane, a line or a sphere.

use super::at;
use crate::math::shape::Shape;
use crate::math::{Rigid, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::Moment;

#[derive(Debug, Clone)]
pub(crate) struct Locus {
    pub bone: usize,
    /// In the bone's frame.
    pub point: Vec3,
    pub shape: Shape,
    /// Of the shape: one, or one a frame.
    pub places: Vec<Rigid>,
}

impl Locus {
    pub(in crate::retarget::solve) fn rows(&self, moment: &Moment, rows: &mut Rows) {
        let pose = moment.poses.frame(moment.frame);
        for (error, normal) in self.shape.gaps(at(&self.places, moment.index), pose[self.bone].point(self.point)) {
            rows.push(Row::new(error, Bound::Zero), [Pull::at(pose, self.bone, self.point, normal)]);
        }
    }
}
