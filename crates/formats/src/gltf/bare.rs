//! New documents that hold a skeleton and nothing else.

use std::path::Path;

use retarget_core::data::model::NodeSpec;
use retarget_core::error::Result;
use serde_json::{Value, json};

use super::{Document, vrm};
use crate::files::MemoryFiles;

impl Document {
    /// A character without a mesh, made from the file at `source`.
    pub fn of_skeleton(specs: &[NodeSpec], source: &Path) -> Result<Self> {
        let joints: Vec<usize> = specs.iter().filter(|spec| spec.is_bone).map(|spec| spec.index).collect();
        let mut root = scene(specs);
        root["skins"] = json!([{ "joints": joints }]);
        Self::without_images(root.to_string().into_bytes(), source, &MemoryFiles::default())
    }

    /// A VRM animation that has no keys yet. Each node is named after its role, and they rest in the VRM T-pose.
    pub fn of_humanoid(specs: &[NodeSpec]) -> Result<Self> {
        let bones: Value = specs.iter().map(|spec| (spec.name.as_str(), json!({ "node": spec.index }))).collect();
        let mut root = scene(specs);
        root["extensionsUsed"] = json!([vrm::ANIMATION]);
        root["extensions"] = json!({ vrm::ANIMATION: { "specVersion": "1.0", "humanoid": { "humanBones": bones } } });
        Self::parse(root.to_string().into_bytes(), &mut Vec::new())
    }
}

/// A document with one scene of these nodes. Their indices must be those from zero up, in any order.
fn scene(specs: &[NodeSpec]) -> Value {
    let mut nodes = vec![Value::Null; specs.len()];
    let mut roots = Vec::new();
    let mut children = vec![Vec::new(); specs.len()];
    specs.iter().for_each(|spec| spec.parent.map_or(&mut roots, |parent| &mut children[parent]).push(spec.index));
    for (NodeSpec { name, index, rest, .. }, children) in specs.iter().zip(children) {
        nodes[*index] = json!({
            "name": name,
            "translation": rest.translation.as_slice(),
            "rotation": rest.rotation.coords.as_slice(),
            "scale": rest.scale.as_slice(),
        });
        if !children.is_empty() {
            nodes[*index]["children"] = children.into();
        }
    }
    json!({
        "asset": { "version": "2.0", "generator": "mocap-retarget" },
        "scene": 0,
        "scenes": [{ "nodes": roots }],
        "nodes": nodes,
    })
}
