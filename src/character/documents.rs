//! The character's document in the forms that outputs need, each of which is made once.

use std::collections::HashSet;
use std::sync::OnceLock;

use retarget_core::data::model::Model;
use retarget_core::error::Result;
use retarget_formats::fbx;
use retarget_formats::gltf::Document;

use crate::bake::Layout;

/// Variants of a character. The first index is what is [`Kept`](retarget_formats::Kept), and the second is whether a root
/// bone is added.
type Editions<T> = [[OnceLock<Result<T>>; 2]; 3];

#[derive(Default)]
pub(crate) struct SavedDocuments {
    pub gltf: Editions<Document>,
    pub fbx: Editions<fbx::Writer>,
}

/// The nodes that a clip may move or be bound through: the bones, and then all that is above or below one.
pub(crate) fn skeleton_nodes(model: &Model, layout: &Layout) -> Vec<usize> {
    let (bones, others): (Vec<usize>, Vec<usize>) =
        (0..model.nodes.len()).partition(|&joint| is_bone(model, layout, joint));
    let above: HashSet<usize> = bones.iter().flat_map(|&bone| model.skeleton.lineage(bone)).collect();
    let is_related = |&joint: &usize| {
        above.contains(&joint) || model.skeleton.lineage(joint).any(|over| is_bone(model, layout, over))
    };
    bones.into_iter().chain(others.into_iter().filter(is_related)).map(|joint| model.nodes[joint].index).collect()
}

/// Whether a joint counts as a bone: a skin lists it, or every clip keys its rotation.
pub(crate) fn is_bone(model: &Model, layout: &Layout, joint: usize) -> bool {
    model.nodes[joint].is_bone || layout.keyed[joint].rotation
}
