//! Adds a root bone to a document.

use retarget_core::error::Result;
use retarget_core::math::Affine;
use serde::Deserialize;
use serde_json::json;

use super::Document;
use super::accessor::{Accessors, FLOAT};
use super::json::{Object, raw};

#[derive(Deserialize)]
struct Node {
    #[serde(default)]
    children: Vec<usize>,
}

/// Appends a node at the origin of `parent`, and makes the `adopted` nodes its children. It also joins each skin that
/// has a joint below it. `world` is the parent's transform at rest.
pub(super) fn add(
    document: &mut Document,
    name: &str,
    parent: Option<usize>,
    adopted: &[usize],
    world: Affine,
) -> Result<()> {
    let json = &mut document.json;
    let nodes: Vec<Node> = json.all("nodes")?;
    let root = nodes.len();
    let adopt = |holder: &mut Object, key: &str| {
        let mut children: Vec<usize> = holder.get(key).unwrap_or_default();
        let Some(first) = children.iter().position(|child| adopted.contains(child)) else { return Ok(()) };
        children[first] = root;
        children.retain(|child| !adopted.contains(child));
        holder.set(key, children)
    };
    match parent {
        Some(parent) => json.edit("nodes", parent, |node| adopt(node, "children"))?,
        None => (0..json.list("scenes").len())
            .try_for_each(|index| json.edit("scenes", index, |scene| adopt(scene, "nodes")))?,
    }
    json.push("nodes", raw(&json!({ "name": name, "children": adopted }))?);

    let mut is_carried = vec![false; root];
    let mut pending = adopted.to_vec();
    while let Some(node) = pending.pop() {
        is_carried[node] = true;
        pending.extend(&nodes[node].children);
    }
    let carries = |node: &usize| is_carried.get(*node) == Some(&true);
    for (index, mut skin) in document.json.all::<Object>("skins")?.into_iter().enumerate() {
        let mut joints: Vec<usize> = skin.get("joints").unwrap_or_default();
        if !joints.iter().any(carries) {
            continue;
        }
        if let Some(mut binds) = read_binds(document, &skin, index)? {
            binds.truncate(joints.len());
            binds.push(columns(world.inverse().unwrap_or_else(Affine::identity)));
            skin.set("inverseBindMatrices", push_binds(document, &binds)?)?;
        }
        if skin.get("skeleton").as_ref().is_some_and(carries) {
            skin.set("skeleton", root)?;
        }
        joints.push(root);
        skin.set("joints", joints)?;
        document.json.replace("skins", index, raw(&skin)?);
    }
    Ok(())
}

fn columns(affine: Affine) -> [f32; 16] {
    let mut matrix = affine.linear.to_homogeneous();
    matrix.set_column(3, &affine.translation.push(1.0));
    std::array::from_fn(|index| matrix[index])
}

/// The inverse bind matrices of the skin with this index, if it has any.
pub(super) fn read_binds(document: &Document, skin: &Object, index: usize) -> Result<Option<Vec<[f32; 16]>>> {
    let mut accessors = Accessors::new(&document.json, &document.binary);
    let path = format!("/skins/{index}");
    skin.get("inverseBindMatrices").map(|accessor| accessors.floats(accessor, &path)).transpose()
}

/// Stores inverse bind matrices, and returns the index of their accessor.
pub(super) fn push_binds(Document { json, binary, .. }: &mut Document, binds: &[[f32; 16]]) -> Result<usize> {
    let view = json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": size_of_val(binds) });
    let view = json.push("bufferViews", raw(&view)?);
    binary.extend(binds.as_flattened().iter().flat_map(|value| value.to_le_bytes()));
    let accessor = json!({ "bufferView": view, "componentType": FLOAT, "count": binds.len(), "type": "MAT4" });
    Ok(json.push("accessors", raw(&accessor)?))
}
