//! One pose as a game takes it: a transform for each node.

use retarget_core::data::animation::Animation;

use crate::Character;

/// A translation and a rotation, as glTF stores them for a node.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Transform {
    /// The translation, in the units of the parent node.
    pub translation: [f32; 3],
    /// The rotation, as a unit quaternion `[x, y, z, w]`.
    pub rotation: [f32; 4],
}

impl Character {
    /// The local transform at time zero of each node that a pose can move, with the node's index in the file. Parents
    /// come first, and the channels of `keys` must be in the same order.
    pub(crate) fn transforms(&self, keys: &Animation) -> impl Iterator<Item = (usize, Transform)> {
        let mut channels = keys.channels.iter().peekable();
        self.model.nodes.iter().zip(&self.layout.keyed).enumerate().filter_map(move |(joint, (node, keyed))| {
            let mut local = node.rest;
            while let Some(channel) = channels.next_if(|channel| channel.joint == joint) {
                channel.apply(0.0, &mut local);
            }
            let transform = Transform { translation: local.translation.into(), rotation: local.rotation.coords.into() };
            keyed.rotation.then_some((node.index, transform))
        })
    }
}
