//! One pose as a game takes it: a transform for each node.

use retarget_core::data::animation::Animation;

use crate::Character;

/// A place and a turn, as glTF writes those of a node.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Transform {
    /// In the units of the parent.
    pub translation: [f32; 3],
    /// A unit quaternion, as `[x, y, z, w]`.
    pub rotation: [f32; 4],
}

impl Character {
    /// Each node that a pose can move, parents first, by its index in the file. The channels of `keys` are in that order.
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
