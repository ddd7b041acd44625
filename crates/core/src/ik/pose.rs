//! A skeleton in one pose.

use std::sync::Arc;

use super::freedom::State;
use super::{Skeleton, check_finite, rotation};
use crate::error::Result;
use crate::math::Rigid;

/// How far each joint of a [`Skeleton`] has moved. It is always within the limits. Clones share the skeleton.
///
/// # Panics
///
/// As with a slice, reading a joint that is not there panics. Setting one is an error.
#[derive(Debug, PartialEq)]
pub struct Pose {
    pub(super) skeleton: Arc<Skeleton>,
    pub(super) states: Vec<State>,
}

impl Clone for Pose {
    fn clone(&self) -> Self {
        Self { skeleton: self.skeleton.clone(), states: self.states.clone() }
    }

    /// Allocates nothing between poses of one skeleton.
    fn clone_from(&mut self, source: &Self) {
        self.skeleton.clone_from(&source.skeleton);
        self.states.clone_from(&source.states);
    }
}

impl Pose {
    /// The rest pose, or the nearest to it that the limits allow.
    pub fn new(skeleton: Skeleton) -> Self {
        let states = skeleton.links.iter().map(|link| link.freedom.state([0.0; 3])).collect();
        Self { skeleton: Arc::new(skeleton), states }
    }

    /// What it is a pose of.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Where a joint is in the world.
    pub fn position(&self, joint: usize) -> [f32; 3] {
        self.world(joint).translation.into()
    }

    /// How a joint is turned in the world.
    pub fn rotation(&self, joint: usize) -> [f32; 4] {
        self.world(joint).rotation.coords.into()
    }

    /// Where a joint is in its parent's frame: a glTF node's translation.
    pub fn local_position(&self, joint: usize) -> [f32; 3] {
        self.local(joint).translation.into()
    }

    /// How a joint is turned in its parent's frame: a glTF node's rotation.
    pub fn local_rotation(&self, joint: usize) -> [f32; 4] {
        self.local(joint).rotation.coords.into()
    }

    /// A joint's motion from its rest, padded with zeros: a revolute joint's angle, a prismatic one's distance, a
    /// universal one's two angles, or a spherical one's axis times its angle.
    pub fn coordinates(&self, joint: usize) -> [f32; 3] {
        self.skeleton.links[joint].freedom.coordinates(&self.states[joint])
    }

    /// Moves a joint as near to these [`coordinates`](Self::coordinates) as its limits allow.
    pub fn set_coordinates(&mut self, joint: usize, coordinates: [f32; 3]) -> Result<()> {
        self.skeleton.check_joint(joint)?;
        check_finite("a coordinate", &coordinates)?;
        self.states[joint] = self.skeleton.links[joint].freedom.state(coordinates);
        Ok(())
    }

    /// Turns a joint as near to this [`local_rotation`](Self::local_rotation) as its kind and its limits allow.
    pub fn set_local_rotation(&mut self, joint: usize, quaternion: impl Into<[f32; 4]>) -> Result<()> {
        self.skeleton.check_joint(joint)?;
        let turn = self.skeleton.tree.rest()[joint].rotation.inverse() * rotation(quaternion);
        check_finite("the rotation has no length, or", turn.coords.as_slice())?;
        self.states[joint] = self.skeleton.links[joint].freedom.nearest(turn, &self.states[joint]);
        Ok(())
    }

    fn local(&self, joint: usize) -> Rigid {
        self.skeleton.links[joint].freedom.moved(self.skeleton.tree.rest()[joint], &self.states[joint])
    }

    fn world(&self, joint: usize) -> Rigid {
        self.skeleton.tree.lineage(joint).fold(Rigid::identity(), |below, joint| self.local(joint) * below)
    }
}
