//! A tree of rigid joints, stored flat with parents first.

use crate::error::{Error, Result};
use crate::math::Rigid;

/// Named joints, their parents and their rest pose. A joint always comes after its parent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Skeleton {
    names: Vec<String>,
    parents: Vec<Option<usize>>,
    rest: Vec<Rigid>,
}

impl Skeleton {
    /// Adds a joint and returns its index. `rest` is relative to the parent, which must already be there.
    pub fn push(&mut self, name: impl Into<String>, parent: Option<usize>, rest: Rigid) -> Result<usize> {
        let name = name.into();
        if parent.is_some_and(|parent| parent >= self.len()) {
            return Err(Error::invalid(format!("the parent of joint \"{name}\" does not come before it")));
        }
        self.names.push(name);
        self.parents.push(parent);
        self.rest.push(rest);
        Ok(self.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Names may be empty, and may repeat.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn parents(&self) -> &[Option<usize>] {
        &self.parents
    }

    /// Each joint relative to its parent.
    pub fn rest(&self) -> &[Rigid] {
        &self.rest
    }

    pub(super) fn set_rest(&mut self, joint: usize, rest: Rigid) {
        self.rest[joint] = rest;
    }

    /// Each joint in the world, given each relative to its parent.
    pub fn to_world(&self, local: impl IntoIterator<Item = Rigid>) -> Vec<Rigid> {
        let mut pose: Vec<Rigid> = local.into_iter().collect();
        forward_kinematics(self.parents.iter().copied(), &mut pose);
        pose
    }

    /// The rest pose in the world.
    pub fn rest_world(&self) -> Vec<Rigid> {
        self.to_world(self.rest.iter().copied())
    }

    /// The joint itself, then its parent, and so on up to a root.
    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.parents[joint])
    }
}

/// Turns a local pose into a world pose, given the parent of each joint. Parents come first.
pub fn forward_kinematics(parents: impl Iterator<Item = Option<usize>>, pose: &mut [Rigid]) {
    for (joint, parent) in (0..pose.len()).zip(parents) {
        if let Some(parent) = parent {
            pose[joint] = pose[parent] * pose[joint];
        }
    }
}
