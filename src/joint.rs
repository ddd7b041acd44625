//! Joints as a user knows them: by their file's names and numbers.

use std::fmt;

use retarget_core::data::model::Model;
use retarget_core::data::skeleton::Skeleton;
use retarget_formats::StoredTake;
use serde::Serialize;

/// A joint of a take, or a node of a character.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Joint {
    /// A glTF node's index, or a BVH joint's position in its file, from 0 and with the End Sites counted.
    pub index: usize,
    /// It may be empty, and may repeat.
    pub name: String,
    /// The `index` of its parent.
    pub parent: Option<usize>,
    /// False for an End Site, and for a node that no skin lists.
    #[serde(skip)]
    pub(crate) is_bone: bool,
}

impl fmt::Display for Joint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_empty() { write!(f, "[{}]", self.index) } else { write!(f, "{} [{}]", self.name, self.index) }
    }
}

/// In the order of the skeleton.
pub(crate) fn of_take(StoredTake { raw, performer, .. }: &StoredTake) -> Vec<Joint> {
    let index = |joint: usize| performer.as_ref().map_or(joint, |model| model.nodes[joint].index);
    list(&raw.skeleton, index, |joint| !raw.is_tip[joint])
}

/// In the order of the skeleton, which is not that of the file.
pub(crate) fn of_model(model: &Model) -> Vec<Joint> {
    list(&model.skeleton, |joint| model.nodes[joint].index, |joint| model.nodes[joint].is_bone)
}

fn list(skeleton: &Skeleton, index: impl Fn(usize) -> usize, is_bone: impl Fn(usize) -> bool) -> Vec<Joint> {
    let joint = |joint| Joint {
        index: index(joint),
        name: skeleton.names()[joint].clone(),
        parent: skeleton.parents()[joint].map(&index),
        is_bone: is_bone(joint),
    };
    (0..skeleton.len()).map(joint).collect()
}

/// The positions in `joints` that a name can mean. A mesh often shares its bone's name, so bones hide the others.
pub(crate) fn named(joints: &[Joint], name: &str) -> Vec<usize> {
    let namesakes = (0..joints.len()).filter(|&joint| !name.is_empty() && joints[joint].name == name);
    let (bones, others): (Vec<_>, Vec<_>) = namesakes.partition(|&joint| joints[joint].is_bone);
    if bones.is_empty() { others } else { bones }
}
