//! A document whose scene holds a character many times. The copies share its meshes, materials and bind matrices.

use retarget_core::data::model::Model;
use retarget_core::error::Result;
use retarget_core::math::Rigid;
use serde_json::json;

use super::json::{Object, raw};
use super::{Document, trim};

/// The members of a node that copies after the first keep. A camera or a light is wanted only once, and an extension
/// may name other nodes.
const NODE_MEMBERS: [&str; 9] =
    ["name", "children", "matrix", "translation", "rotation", "scale", "mesh", "skin", "weights"];

/// Puts a copy of the `model`'s scene at each place, under a node of that name. Each copy's nodes come after those of
/// the one before, in the same order, and the first are the document's own. Its animations go.
pub(super) fn placed(whole: &Document, model: &Model, places: &[(String, Rigid)]) -> Result<Document> {
    let mut document = trim::without_animations(whole)?;
    let json = &mut document.json;
    let (nodes, skins) = (json.list("nodes").len(), json.list("skins").len());
    for copy in 1..places.len() {
        for index in 0..nodes {
            let mut node: Object = json.get("nodes", index, "")?;
            node.keep(&NODE_MEMBERS);
            shift(&mut node, "children", copy * nodes)?;
            shift(&mut node, "skin", copy * skins)?;
            json.push("nodes", raw(&node)?);
        }
        for index in 0..skins {
            let mut skin: Object = json.get("skins", index, "")?;
            shift(&mut skin, "joints", copy * nodes)?;
            shift(&mut skin, "skeleton", copy * nodes)?;
            json.push("skins", raw(&skin)?);
        }
    }
    let tops = model.nodes.iter().zip(model.skeleton.parents()).filter(|(_, parent)| parent.is_none());
    let mut holders = Vec::new();
    for (copy, (name, Rigid { translation, rotation })) in places.iter().enumerate() {
        let children: Vec<usize> = tops.clone().map(|(top, _)| top.index + copy * nodes).collect();
        let (translation, rotation) = (translation.as_slice(), rotation.coords.as_slice());
        let holder = json!({ "name": name, "translation": translation, "rotation": rotation, "children": children });
        holders.push(json.push("nodes", raw(&holder)?));
    }
    json.set_list("scenes", vec![raw(&json!({ "nodes": holders }))?]);
    json.set_member("scene", raw(&0)?);
    Ok(document)
}

/// Adds `by` to the index, or to each of the indices, under a key.
fn shift(element: &mut Object, key: &str, by: usize) -> Result<()> {
    match (element.get::<usize>(key), element.get::<Vec<usize>>(key)) {
        (Some(index), _) => element.set(key, index.saturating_add(by)),
        (_, Some(indices)) => {
            element.set(key, indices.iter().map(|index| index.saturating_add(by)).collect::<Vec<_>>())
        }
        _ => Ok(()),
    }
}
