//! Finds which way is up for a sender's hips.
//!
//! An avatar may have a turned node between its root and its hips, as one that was modelled with Z up does. The
//! protocol sends the hips on that node, and never the node. So the turn is taken from how the body first stands.

use retarget_core::math::rotation::arc;
use retarget_core::math::{Rigid, UP, Vec3, angle_between, nearest_axis};

use super::build::SenderSkeleton;
use super::pose::Pose;

/// From the feet to the head, someone who stands or sits on a chair leans by less than this, in radians.
const LEAN: f32 = 0.5;
/// The lowest joint of someone on the floor is within this many leg lengths of it.
const ON_FLOOR: f32 = 0.15;

#[derive(Debug, Clone, Default)]
pub(super) struct Upright {
    /// The skeleton of the avatar that is being watched.
    skeleton: Option<SenderSkeleton>,
    /// The sender's up axis; none until the body has stood, and Y is assumed meanwhile.
    up: Option<Vec3>,
    is_certain: bool,
}

impl Upright {
    /// The turn that was left out above the hips, given the next pose with its hips as they were sent.
    pub fn turn(&mut self, pose: &Pose) -> Rigid {
        if !self.skeleton.as_ref().is_some_and(|skeleton| skeleton.fits(pose)) {
            *self = Self { skeleton: Some(SenderSkeleton::of(pose)), ..Self::default() };
        }
        if !self.is_certain {
            self.watch(pose);
        }
        Rigid::new(Vec3::zeros(), arc(self.up.unwrap_or(UP), UP))
    }

    /// Standing on another axis looks just like lying on the usual floor with the feet at the origin. So that axis is
    /// certain only once a joint has been where Y would put it underground, and it gives way if the body stands on Y.
    fn watch(&mut self, pose: &Pose) {
        let Some(skeleton) = &self.skeleton else { return };
        let (joints, feet_to_head) = skeleton.outline(pose);
        let lowest = |axis: Vec3| joints.iter().map(|joint| joint.dot(&axis)).fold(f32::MAX, f32::min);
        let axis = nearest_axis(feet_to_head);
        let is_upright = angle_between(feet_to_head, axis) < LEAN;
        let is_on_floor = lowest(axis).abs() < ON_FLOOR;
        let stands = match self.up {
            // Y needs no proof, so the usual floor may be at any height.
            None => is_upright && (is_on_floor || axis == UP),
            Some(_) => is_upright && is_on_floor && axis == UP,
        };
        if stands {
            self.up = Some(axis);
        }
        self.is_certain = self.up.is_some_and(|up| up == UP || lowest(UP) < -ON_FLOOR);
    }
}
