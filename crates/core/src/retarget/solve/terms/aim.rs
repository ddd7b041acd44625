//! A bone keeps an orientation in the world.

use super::at;
use crate::math::{FORWARD, LEFT, Quat, UP, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::FrameView;

#[derive(Debug, Clone)]
pub(crate) struct Aim {
    pub bone: usize,
    /// The wanted rotation in the world: one for all frames, or one for each.
    pub rotations: Vec<Quat>,
    /// How much turning about each of the world's axes matters: one for all frames, or one for each.
    pub weights: Vec<Vec3>,
}

impl Aim {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let rotation = view.poses.frame(view.frame)[self.bone].rotation;
        let weights = at(&self.weights, view.index);
        for ((error, axis), &weight) in misses(rotation, at(&self.rotations, view.index)).into_iter().zip(&weights) {
            rows.push(Row { error, bound: Bound::Zero, weight }, [Pull::about(self.bone, axis)]);
        }
    }
}

/// How far a rotation is past the wanted one about each axis, with the turn that makes that grow.
#[inline]
pub(super) fn misses(rotation: Quat, wanted: Quat) -> [(f32, Vec3); 3] {
    let miss = rotation * wanted.inverse();
    let real = miss.w.abs();
    let imaginary = miss.imag() * miss.w.signum();
    let about = |axis: usize, direction: Vec3| (2.0 * imaginary[axis], direction * real + imaginary.cross(&direction));
    [about(0, LEFT), about(1, UP), about(2, FORWARD)]
}
