//! From the nodes and skins of a file to a model.

use nalgebra::{Matrix4, Quaternion};
use retarget_core::data::deformation::Morph;
use retarget_core::data::model::{Bone, Model, NodeSpec};
use retarget_core::error::{Error, ErrorKind, Result};
use retarget_core::math::{Affine, Mat3, Quat, Trs, Vec3};
use serde::Deserialize;

use super::accessor::Accessors;
use super::instancing::Instancing;
use super::json::{Json, dangling};
use super::{malformed, mesh, morphs, vrm};

/// The most nodes in a file. The richest control rigs have a few thousand.
const MAX_NODES: usize = 100_000;
/// The longest chain of nodes. A fingertip is about twenty deep, and a rope a few hundred.
const MAX_DEPTH: usize = 1_000;
/// The shortest chain of nodes that counts as a skeleton without a skin: a root, a trunk and a limb.
const MIN_RIG_DEPTH: usize = 3;
/// Axes shorter than this have been scaled away, and give no direction.
const MIN_AXIS_LENGTH: f32 = 1e-15;

#[derive(Deserialize)]
struct Node {
    name: Option<String>,
    #[serde(default)]
    children: Vec<usize>,
    matrix: Option<[f32; 16]>,
    translation: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    scale: Option<[f32; 3]>,
    mesh: Option<usize>,
    skin: Option<usize>,
    weights: Option<Vec<f32>>,
    extensions: Option<NodeExtensions>,
}

#[derive(Deserialize)]
struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instancing: Option<Instancing>,
}

#[derive(Deserialize)]
struct Scene {
    #[serde(default)]
    nodes: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Skin {
    joints: Vec<usize>,
    inverse_bind_matrices: Option<usize>,
}

/// How the nodes of a file hang together.
struct Tree {
    parents: Vec<Option<usize>>,
    /// Every node, depth first.
    order: Vec<usize>,
}

pub(super) fn model(json: &Json, binary: &[u8]) -> Result<Model> {
    scenery(json, binary).and_then(rigged)
}

/// The nodes and meshes of a scene that need have no skeleton.
pub(super) fn scenery(json: &Json, binary: &[u8]) -> Result<Model> {
    read(json, Some(binary))
}

/// The model without its meshes.
pub(super) fn skeleton(json: &Json) -> Result<Model> {
    read(json, None).and_then(rigged)
}

fn read(json: &Json, binary: Option<&[u8]>) -> Result<Model> {
    if json.list("nodes").len() > MAX_NODES {
        return Err(too_large(format!("there are more than {MAX_NODES} nodes")).at("/nodes"));
    }
    let nodes: Vec<Node> = json.all("nodes")?;
    let skins: Vec<Skin> = json.all("skins")?;
    let tree = Tree::new(&nodes)?;
    let is_shown = shown(json, &tree)?;
    let is_bone = bones(&nodes, &skins, &is_shown)?;

    let mut is_kept: Vec<bool> = is_shown.iter().zip(&is_bone).map(|(shown, bone)| shown | bone).collect();
    for &index in tree.order.iter().rev() {
        if let Some(parent) = tree.parents[index] {
            is_kept[parent] |= is_kept[index];
        }
    }
    let mut joints = vec![None; nodes.len()];
    let mut specs = Vec::new();
    for &index in tree.order.iter().filter(|&&index| is_kept[index]) {
        joints[index] = Some(specs.len());
        specs.push(NodeSpec {
            name: nodes[index].name.clone().unwrap_or_default(),
            parent: tree.parents[index].and_then(|parent| joints[parent]),
            index,
            rest: nodes[index].rest(),
            is_bone: is_bone[index],
        });
    }

    let mut model = Model::new(specs, Vec::new(), vrm::roles(json, &joints))?;
    model.spring_bones = super::springs::read(json, &joints);
    check_finite(&model)?;
    let Some(binary) = binary else { return Ok(model) };
    let mut accessors = Accessors::new(json, binary);
    for (joint, index) in model.nodes.iter().map(|node| node.index).enumerate().filter(|&(_, index)| is_shown[index]) {
        let node = &nodes[index];
        let Some(mesh) = node.mesh else { continue };
        let skin = node.skin.map(|skin| skin_bones(&skins[skin], skin, &joints, &mut accessors)).transpose()?;
        // A skin places its mesh by the joints alone.
        let placements = match node.extensions.as_ref().and_then(|extensions| extensions.instancing.as_ref()) {
            Some(instancing) if skin.is_none() => instancing.placements(index, &mut accessors)?,
            _ => vec![Affine::identity()],
        };
        let morph_weights = node.weights.as_deref();
        let referrer = format!("/nodes/{index}/mesh");
        let morphs = morphs::read(json, (mesh, &referrer), (joint, &model.skeleton.names()[joint]), morph_weights)?;
        accessors.spend(morphs.len() * size_of::<Morph>(), "/meshes")?;
        model.morphs.extend(morphs);
        for node_from_mesh in placements {
            let instance =
                mesh::Instance { node: index, joint, node_from_mesh, mesh, skin: skin.as_deref(), morph_weights };
            model.meshes.extend(mesh::read(json, &mut accessors, &instance)?);
        }
    }
    Ok(model)
}

/// The transform of the node with this index.
pub(super) fn rest(json: &Json, index: usize) -> Result<Trs> {
    Ok(json.get::<Node>("nodes", index, "/nodes")?.rest())
}

impl Tree {
    fn new(nodes: &[Node]) -> Result<Self> {
        let mut parents = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            let path = || format!("/nodes/{index}/children");
            for &child in &node.children {
                let parent = parents.get_mut(child).ok_or_else(|| dangling(&path(), "nodes", child, nodes.len()))?;
                if let Some(other) = parent.replace(index) {
                    return Err(malformed(path(), format!("node {child} is already a child of node {other}")));
                }
            }
        }
        let mut order = Vec::with_capacity(nodes.len());
        let mut is_reached = vec![false; nodes.len()];
        let mut pending: Vec<_> = (0..nodes.len()).rev().filter(|&n| parents[n].is_none()).map(|n| (n, 1)).collect();
        while let Some((index, depth)) = pending.pop() {
            if depth > MAX_DEPTH {
                return Err(
                    too_large(format!("nodes are nested more than {MAX_DEPTH} deep")).at(format!("/nodes/{index}"))
                );
            }
            order.push(index);
            is_reached[index] = true;
            pending.extend(nodes[index].children.iter().rev().map(|&child| (child, depth + 1)));
        }
        match is_reached.iter().position(|reached| !reached) {
            Some(index) => Err(malformed(format!("/nodes/{index}"), "the node's ancestors form a cycle")),
            None => Ok(Self { parents, order }),
        }
    }
}

/// Which nodes are in the default scene, or else in the first that has any. Without one, all are.
fn shown(json: &Json, tree: &Tree) -> Result<Vec<bool>> {
    let scenes: Vec<Scene> = json.all("scenes")?;
    let mut candidates = json.member::<usize>("scene")?.into_iter().chain(0..scenes.len());
    let chosen = candidates.find(|&index| scenes.get(index).is_some_and(|scene| !scene.nodes.is_empty()));
    let count = tree.parents.len();
    let Some(chosen) = chosen else { return Ok(vec![true; count]) };

    let mut is_shown = vec![false; count];
    for &root in &scenes[chosen].nodes {
        *is_shown.get_mut(root).ok_or_else(|| dangling(&format!("/scenes/{chosen}/nodes"), "nodes", root, count))? =
            true;
    }
    for &index in &tree.order {
        is_shown[index] |= tree.parents[index].is_some_and(|parent| is_shown[parent]);
    }
    Ok(is_shown)
}

/// Which nodes are joints of the scene's skins. Checks every index that it meets.
fn bones(nodes: &[Node], skins: &[Skin], is_shown: &[bool]) -> Result<Vec<bool>> {
    let mut is_used = vec![false; skins.len()];
    for (index, skin) in nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.skin?))) {
        let beyond = || dangling(&format!("/nodes/{index}/skin"), "skins", skin, skins.len());
        *is_used.get_mut(skin).ok_or_else(beyond)? |= is_shown[index];
    }
    // A skeleton without a mesh has a skin that no node uses.
    let none_is_used = !is_used.contains(&true);
    let mut is_bone = vec![false; nodes.len()];
    for (index, skin) in skins.iter().enumerate() {
        for (slot, &node) in skin.joints.iter().enumerate() {
            let beyond = || dangling(&format!("/skins/{index}/joints/{slot}"), "nodes", node, nodes.len());
            *is_bone.get_mut(node).ok_or_else(beyond)? |= is_used[index] || none_is_used || is_shown[node];
        }
    }
    Ok(is_bone)
}

fn skin_bones(skin: &Skin, index: usize, joints: &[Option<usize>], accessors: &mut Accessors) -> Result<Vec<Bone>> {
    let path = format!("/skins/{index}/inverseBindMatrices");
    let binds = match skin.inverse_bind_matrices {
        Some(accessor) => accessors.floats(accessor, &path)?.iter().map(affine).collect(),
        None => vec![Affine::identity(); skin.joints.len()],
    };
    if binds.len() < skin.joints.len() {
        return Err(malformed(path, format!("there are {} matrices for {} joints", binds.len(), skin.joints.len())));
    }
    let joints = skin.joints.iter().filter_map(|&node| joints[node]);
    Ok(joints.zip(binds).map(|(joint, node_from_mesh)| Bone { joint, node_from_mesh }).collect())
}

impl Node {
    fn rest(&self) -> Trs {
        // Some exporters write an identity matrix beside the real transform.
        if let Some(matrix) = self.matrix.as_ref().map(affine).filter(|matrix| *matrix != Affine::identity()) {
            return decompose(&matrix);
        }
        let rotation = self.rotation.and_then(|xyzw| Quat::try_new(Quaternion::from(xyzw), MIN_AXIS_LENGTH));
        Trs {
            translation: self.translation.unwrap_or_default().into(),
            rotation: rotation.unwrap_or_else(Quat::identity),
            scale: self.scale.unwrap_or([1.0; 3]).into(),
        }
    }
}

fn affine(columns: &[f32; 16]) -> Affine {
    let matrix = Matrix4::from_column_slice(columns);
    Affine { linear: matrix.fixed_view::<3, 3>(0, 0).into(), translation: matrix.fixed_view::<3, 1>(0, 3).into() }
}

/// Splits a matrix that has no shear, as glTF requires. A mirror goes into the X scale.
fn decompose(matrix: &Affine) -> Trs {
    let columns = [0, 1, 2].map(|axis| Vec3::from(matrix.linear.column(axis)));
    let mut scale = Vec3::from(columns.map(|column| column.norm()));
    let mut axes = columns.map(|column| column.try_normalize(MIN_AXIS_LENGTH).unwrap_or_default());
    if axes[0].cross(&axes[1]).dot(&axes[2]) < 0.0 {
        (scale.x, axes[0]) = (-scale.x, -axes[0]);
    }
    for axis in 0..3 {
        if axes[axis] == Vec3::zeros() {
            axes[axis] = axes[(axis + 1) % 3].cross(&axes[(axis + 2) % 3]);
        }
    }
    let turn = if axes.contains(&Vec3::zeros()) { Mat3::identity() } else { Mat3::from_columns(&axes) };
    let rotation = Quat::from_rotation_matrix(&nalgebra::Rotation3::from_matrix_unchecked(turn));
    Trs { translation: matrix.translation, rotation: Quat::new_normalize(*rotation), scale }
}

fn check_finite(model: &Model) -> Result<()> {
    let is_finite = |world: &Affine| (world.linear.norm_squared() + world.translation.norm_squared()).is_finite();
    match model.rest_world().iter().position(|world| !is_finite(world)) {
        Some(joint) => Err(malformed(format!("/nodes/{}", model.nodes[joint].index), "the node's transform overflows")),
        None => Ok(()),
    }
}

/// Refuses a model that is not a rig. Without a skin, a deep enough chain of nodes still counts, unless all of its
/// meshes hang on one node.
fn rigged(model: Model) -> Result<Model> {
    let is_deep = (0..model.nodes.len()).any(|joint| model.skeleton.lineage(joint).nth(MIN_RIG_DEPTH - 1).is_some());
    let mut carriers = model.meshes.iter().flat_map(|mesh| &mesh.bones).map(|bone| bone.joint);
    let is_one_piece = carriers.next().is_some_and(|first| carriers.all(|joint| joint == first));
    if model.nodes.iter().any(|node| node.is_bone) || is_deep && !is_one_piece {
        return Ok(model);
    }
    let cause =
        if model.meshes.is_empty() { "the file has no skeleton" } else { "the file has a mesh but no skeleton" };
    Err(Error::new(ErrorKind::Unrecognised, cause)
        .at("/skins")
        .with_help("rig the character, and export it with its armature and skin weights"))
}

fn too_large(cause: String) -> Error {
    Error::unsupported(cause).with_help("export the character alone")
}
