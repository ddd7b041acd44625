//! The morph targets of a file's meshes, by name.

use retarget_core::data::deformation::Morph;
use retarget_core::error::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::json::Json;

#[derive(Deserialize)]
struct Mesh {
    primitives: Vec<Primitive>,
    #[serde(default)]
    weights: Vec<f32>,
    #[serde(default)]
    extras: Value,
}

#[derive(Deserialize)]
struct Primitive {
    #[serde(default)]
    targets: Vec<IgnoredAny>,
    #[serde(default)]
    extras: Value,
}

/// Reads the morph targets of a mesh on a node, given by its joint and name. The node's `weights` override the mesh's.
/// `referrer` is the JSON path that names the mesh.
pub(super) fn read(
    json: &Json,
    (mesh, referrer): (usize, &str),
    (joint, node): (usize, &str),
    weights: Option<&[f32]>,
) -> Result<Vec<Morph>> {
    let mesh: Mesh = json.get("meshes", mesh, referrer)?;
    let Some(first) = mesh.primitives.first() else { return Ok(Vec::new()) };
    let count = first.targets.len();
    let morph = |index: usize| {
        // The specification has no names. Exporters agree on this member, but early VRM has it on the primitives.
        let name = [&mesh.extras, &first.extras].iter().find_map(|extras| extras["targetNames"][index].as_str());
        // A mere number means the same only on the same mesh.
        let name = name.filter(|name| !name.bytes().all(|byte| byte.is_ascii_digit()));
        Morph {
            joint,
            name: name.map_or_else(|| format!("target {index} of {count} on {node}"), str::to_owned),
            weight: weights.unwrap_or(&mesh.weights).get(index).copied().unwrap_or(0.0),
        }
    };
    Ok((0..count).map(morph).collect())
}
