//! How far the keys so far have moved a joint from where the clip has it.

use crate::math::{Quat, Vec3, product, turned};

/// The joint as it is played, in the space of the joint as it should be.
///
/// A parent's drift becomes its child's in two steps: to the child's place, and then into its axes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Drift {
    turn: Quat,
    shift: Vec3,
}

impl Drift {
    pub fn none() -> Self {
        Self { turn: Quat::identity(), shift: Vec3::zeros() }
    }

    #[inline]
    pub fn angle(&self) -> f32 {
        self.axis().norm()
    }

    #[inline]
    pub fn distance(&self) -> f32 {
        self.shift.norm()
    }

    /// The rotation vector. A drift is so small that its square is negligible.
    #[inline]
    fn axis(&self) -> Vec3 {
        Vec3::new(self.turn.i, self.turn.j, self.turn.k) * 2.0
    }

    /// Carries the drift on to a child that is fixed at `place`.
    #[inline]
    pub fn move_to(&mut self, place: Vec3) {
        self.shift += self.axis().cross(&place);
    }

    /// The translation that cancels the drift, for a child that should be at `place`.
    #[inline]
    pub fn aim_place(&self, place: Vec3) -> Vec3 {
        self.turn.inverse() * (place - self.shift)
    }

    /// Carries the drift on to a child whose translation misses its aim.
    #[inline]
    pub fn miss_place(&mut self, aim: Vec3, played: Vec3) {
        self.shift = played - aim;
    }

    /// The rotation that cancels the drift, for a child that should have `turn`.
    #[inline]
    pub fn aim_turn(&self, turn: Quat) -> Quat {
        product(self.turn.inverse(), turn)
    }

    /// Carries the drift into the axes of a child that should have `turn`, and whose rotation misses its aim.
    #[inline]
    pub fn miss_turn(&mut self, turn: Quat, aim: Quat, played: Quat) {
        let mut missed = Quat::identity();
        if played.coords != aim.coords {
            missed = product(aim.inverse(), played);
            // Aims are made from this, so an error in its length would double with each joint.
            missed.renormalize_fast();
        }
        *self = Self { turn: missed, shift: turned(turn.inverse(), self.shift) };
    }
}
