//! A bone keeps an orientation in the world.

use super::at;
use crate::math::{Quat, Vec3};
use crate::solve::constraint::Moment;
use crate::solve::row::{Demand, Pull, Row, Rows};

#[derive(Debug, Clone)]
pub(crate) struct Aim {
    pub bone: usize,
    /// One, or one a frame.
    pub rotations: Vec<Quat>,
    /// How much turning about each of the world's axes matters: one, or one a frame.
    pub weights: Vec<Vec3>,
}

impl Aim {
    pub(in crate::solve) fn rows(&self, moment: &Moment, rows: &mut Rows) {
        let miss = moment.poses.frame(moment.frame)[self.bone].rotation * at(&self.rotations, moment.index).inverse();
        let (real, imaginary) = (miss.w.abs(), miss.imag() * miss.w.signum());
        for axis in 0..3 {
            let direction = Vec3::ith(axis, 1.0);
            let row = Row {
                error: 2.0 * imaginary[axis],
                demand: Demand::Zero,
                weight: at(&self.weights, moment.index)[axis],
            };
            rows.push(row, [Pull::about(self.bone, direction * real + imaginary.cross(&direction))]);
        }
    }
}
