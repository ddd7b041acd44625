//! The rig on which a character is written: its original one, or else one that is made for it.

use std::collections::HashSet;

use retarget_core::data::model::Model;
use retarget_core::math::{Trs, Vec3};

use crate::fbx::rig::{Kind, Node, Rig, Space};
use crate::names::Names;

/// A scale whose axes differ by less than this share is even: exporters leave that much rounding.
const EVEN: f32 = 5e-5;

/// The `original`, with the root bone that `model` has gained, if any.
pub(super) fn original(original: &Rig, model: &Model) -> Rig {
    let mut rig = original.clone();
    let known: HashSet<usize> = rig.nodes.iter().flat_map(|node| &node.sources).copied().collect();
    let parents = model.skeleton.parents();
    let is_added = |&joint: &usize| !known.contains(&model.nodes[joint].index);
    let Some(root) = (0..parents.len()).find(is_added) else { return rig };
    let children = (0..parents.len()).filter(|&joint| parents[joint] == Some(root));
    let children: HashSet<usize> = children.map(|joint| model.nodes[joint].index).collect();
    let is_adopted = |node: &Node| node.sources.first().is_some_and(|source| children.contains(source));
    let Some(at) = rig.nodes.iter().position(is_adopted) else { return rig };

    let Node { parent, rank, .. } = rig.nodes[at];
    let added = Node::new(&model.skeleton.names()[root], Kind::LIMB, parent, Trs::identity(), &rig.nodes);
    for node in &mut rig.nodes {
        let moved = node.parent.map(|parent| parent + usize::from(parent >= at));
        node.parent = if is_adopted(node) { Some(at) } else { moved };
    }
    rig.nodes.insert(at, Node { rank, sources: vec![model.nodes[root].index], ..added });
    rig
}

/// A rig in centimetres for a glTF character, as engines want it. Its bones have one root, into which the nodes above
/// are folded, and every even scale is folded into the lengths. `bones` are nodes of the file.
pub(super) fn made(model: &Model, bones: &[usize], with_meshes: bool) -> Rig {
    let skeleton = &model.skeleton;
    let bones: HashSet<usize> = bones.iter().copied().collect();
    let mut carried: Vec<usize> = model.nodes.iter().map(|node| usize::from(bones.contains(&node.index))).collect();
    let total: usize = carried.iter().sum();
    for (joint, parent) in skeleton.parents().iter().enumerate().rev() {
        parent.iter().for_each(|&parent| carried[parent] += carried[joint]);
    }
    // An uneven scale cannot be folded into a node that turns below it.
    let common: Vec<usize> = (0..carried.len()).filter(|&joint| carried[joint] == total).collect();
    let root = common.iter().find(|&&joint| !is_even(model.nodes[joint].rest.scale)).or(common.last()).copied();

    let mut names = Names::new(skeleton.names().iter().cloned());
    let mut nodes = Vec::new();
    if root.is_none() {
        nodes.push(Node::new(&names.claim("root"), Kind::LIMB, None, Trs::identity(), &[]));
    }
    // For each joint of the skeleton, its node, and the centimetres in its unit.
    let mut places: Vec<Option<(usize, f32)>> = vec![None; carried.len()];
    let shown: HashSet<usize> = model.meshes.iter().map(|mesh| mesh.node).collect();
    let skinned: HashSet<usize> = model.meshes.iter().filter(|mesh| mesh.is_skinned).map(|mesh| mesh.node).collect();
    let parents: HashSet<usize> = skeleton.parents().iter().flatten().copied().collect();
    for (joint, name) in skeleton.names().iter().enumerate() {
        let index = model.nodes[joint].index;
        let is_bone = carried[joint] > 0;
        let above = skeleton.parents()[joint].and_then(|parent| places[parent]);
        let is_top = above.is_none() && root.map_or(is_bone, |root| root == joint);
        let is_in_skeleton =
            is_top || above.is_some() && (is_bone || parents.contains(&joint) || !skinned.contains(&index));
        let is_shown = with_meshes && shown.contains(&index);
        let is_rigid = is_shown && !skinned.contains(&index);
        if is_in_skeleton || is_rigid {
            let mut chain: Vec<usize> =
                skeleton.lineage(joint).take(if above.is_some() { 1 } else { usize::MAX }).collect();
            chain.reverse();
            let outer = above.map_or(Space::USUAL.metre(), |(_, unit)| unit);
            let (local, unit) = unscaled(chained(chain.iter().map(|&joint| model.nodes[joint].rest)), outer);
            let parent = above.map(|(parent, _)| parent).or((is_top && root.is_none()).then_some(0));
            let kind = if is_bone && is_in_skeleton { Kind::LIMB } else { Kind::NULL };
            let sources = chain.iter().map(|&joint| model.nodes[joint].index).collect();
            let mesh = (is_rigid && kind == Kind::NULL).then_some(index);
            places[joint] = is_in_skeleton.then_some((nodes.len(), unit));
            nodes.push(Node { sources, mesh, ..Node::new(name, kind, parent, local, &nodes) });
        }
        // A skin places its mesh, and a node is either a bone or a mesh.
        if is_shown && (!is_rigid || is_bone && is_in_skeleton) {
            let is_free = !is_in_skeleton && !name.is_empty();
            let name = if is_free { name.clone() } else { names.claim(format!("{name}_mesh").trim_start_matches('_')) };
            let parent = places[joint].map(|(place, _)| place).filter(|_| is_rigid);
            nodes.push(Node { mesh: Some(index), ..Node::new(&name, Kind::NULL, parent, Trs::identity(), &nodes) });
        }
    }
    Rig { space: Space::USUAL, nodes, lost: Vec::new(), lost_of_meshes: Vec::new() }
}

/// Nested transforms as one, the outermost first. It is exact unless one turns below an uneven scale.
pub(super) fn chained(chain: impl Iterator<Item = Trs>) -> Trs {
    let nest = |outer: Trs, inner: Trs| Trs {
        translation: outer.translation + outer.rotation * outer.scale.component_mul(&inner.translation),
        rotation: outer.rotation * inner.rotation,
        scale: outer.scale.component_mul(&inner.scale),
    };
    chain.reduce(nest).unwrap_or_else(Trs::identity)
}

/// A transform in centimetres without the even part of its scale, and the centimetres in a unit below it. `outer` is
/// that number for its parent.
fn unscaled(Trs { translation, rotation, scale }: Trs, outer: f32) -> (Trs, f32) {
    let even = Some(scale.product().cbrt()).filter(|even| even.is_normal());
    let (scale, even) = match even {
        Some(even) if is_even(scale) => (Vec3::repeat(1.0), even),
        Some(even) => (scale / even.abs(), even.abs()),
        None => (scale, 1.0),
    };
    (Trs { translation: translation * outer, rotation, scale }, outer * even)
}

fn is_even(scale: Vec3) -> bool {
    scale.max() - scale.min() <= EVEN * scale.amax()
}
