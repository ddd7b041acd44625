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
    /// The joint's name in the file. It may be empty, or the same as another's.
    pub name: String,
    /// The `index` of the joint's parent; none for a root.
    pub parent: Option<usize>,
    /// Whether the joint is a bone. An End Site is not, nor is a node that no skin lists.
    #[serde(skip)]
    pub(crate) is_bone: bool,
}

impl fmt::Display for Joint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_empty() { write!(f, "[{}]", self.index) } else { write!(f, "{} [{}]", self.name, self.index) }
    }
}

/// The joints of a take, in the order of its skeleton.
pub(crate) fn of_take(StoredTake { raw, performer, .. }: &StoredTake) -> Vec<Joint> {
    let index = |joint: usize| performer.as_ref().map_or(joint, |model| model.nodes[joint].index);
    list(&raw.skeleton, index, |joint| !raw.is_tip[joint])
}

/// The joints of a model, in the order of its skeleton, which may differ from that of the file.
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

/// The positions in `joints` of those with a name. A mesh often shares its bone's name, so if any match is a bone, only
/// bones are returned.
pub(crate) fn named(joints: &[Joint], name: &str) -> Vec<usize> {
    let namesakes = (0..joints.len()).filter(|&joint| !name.is_empty() && joints[joint].name == name);
    let (bones, others): (Vec<_>, Vec<_>) = namesakes.partition(|&joint| joints[joint].is_bone);
    if bones.is_empty() { others } else { bones }
}
