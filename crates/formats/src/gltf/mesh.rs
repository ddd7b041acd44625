//! The primitives of a mesh: positions, triangles and skin weights.

use std::collections::HashMap;

use retarget_core::data::model::{Bone, Influence, Mesh};
use retarget_core::error::Result;
use retarget_core::math::{Affine, Vec3};
use serde::Deserialize;

use super::accessor::Accessors;
use super::json::Json;
use super::{draco, malformed};

const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// How many influences one pair of `JOINTS_n` and `WEIGHTS_n` gives a vertex.
const SET_SIZE: usize = 4;
/// What a primitive costs the budget before any data, in numbers: an upper bound on its bookkeeping.
const PRIMITIVE_COST: usize = 256;

/// A mesh as one node shows it.
pub(super) struct Instance<'a> {
    /// The node's index in the file.
    pub node: usize,
    /// The node's index in the model.
    pub joint: usize,
    /// The transform of an unskinned mesh relative to its node.
    pub node_from_mesh: Affine,
    pub mesh: usize,
    pub skin: Option<&'a [Bone]>,
    /// The node's morph weights, which override the mesh's own.
    pub morph_weights: Option<&'a [f32]>,
}

#[derive(Deserialize)]
pub(super) struct Primitives {
    pub primitives: Vec<Primitive>,
    #[serde(default)]
    pub weights: Vec<f32>,
}

#[derive(Deserialize)]
pub(super) struct Primitive {
    pub attributes: HashMap<String, usize>,
    pub material: Option<isize>,
    indices: Option<usize>,
    mode: Option<u32>,
    /// The morph targets. Early VRM exporters put extras among the accessors, and -1 for none.
    #[serde(default)]
    targets: Vec<HashMap<String, serde_json::Value>>,
    #[serde(default)]
    extensions: Extensions,
}

#[derive(Default, Deserialize)]
struct Extensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    draco: Option<draco::Extension>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    buffer_view: Option<usize>,
}

impl Primitive {
    /// Decodes the primitive's accessors if the file has them only as Draco data, and says whether it did.
    pub fn unpack(&self, json: &Json, accessors: &mut Accessors, path: &str) -> Result<bool> {
        let Some((draco, &positions)) = self.extensions.draco.as_ref().zip(self.attributes.get("POSITION")) else {
            return Ok(false);
        };
        if json.get::<Stored>("accessors", positions, path)?.buffer_view.is_some() {
            return Ok(false);
        }
        accessors.unpack(draco, &self.attributes, self.indices, path).map(|()| true)
    }

    /// The offsets of the positions in each morph target; none where it has only normals.
    pub fn shapes(&self, accessors: &mut Accessors, path: &str) -> Result<Vec<Vec<Vec3>>> {
        let mut shapes = Vec::new();
        for (index, target) in self.targets.iter().enumerate() {
            let accessor = target.get("POSITION").and_then(super::json::whole);
            let offsets = accessor.map(|accessor| accessors.floats::<3>(accessor, &format!("{path}/targets/{index}")));
            shapes.push(offsets.transpose()?.into_iter().flatten().map(Vec3::from).collect());
        }
        Ok(shapes)
    }
}

/// One mesh for each primitive that has positions.
pub(super) fn read(json: &Json, accessors: &mut Accessors, instance: &Instance) -> Result<Vec<Mesh>> {
    let mesh: Primitives = json.get("meshes", instance.mesh, &format!("/nodes/{}/mesh", instance.node))?;
    let morph_weights = instance.morph_weights.unwrap_or(&mesh.weights);
    let bone_cost = instance.skin.map_or(0, size_of_val) / size_of::<f32>();
    let mut meshes = Vec::new();
    for (index, primitive) in mesh.primitives.iter().enumerate() {
        let path = format!("/meshes/{}/primitives/{index}", instance.mesh);
        accessors.spend(PRIMITIVE_COST + bone_cost, &path)?;
        // Draco gives a list of triangles, even of a strip.
        let mode = if primitive.unpack(json, accessors, &path)? { None } else { primitive.mode };
        let positions = morphed("POSITION", primitive, morph_weights, accessors, &path)?;
        if positions.is_empty() {
            continue;
        }
        let triangles = triangles(primitive.indices, mode, positions.len(), accessors, &path)?;
        let skin = instance.skin.filter(|_| primitive.attributes.contains_key("JOINTS_0"));
        let (bones, influences) = match skin {
            Some(bones) => (bones.to_vec(), influences(primitive, positions.len(), bones.len(), accessors, &path)?),
            None => (
                vec![Bone { joint: instance.joint, node_from_mesh: instance.node_from_mesh }],
                vec![Influence { bone: 0, weight: 1.0 }; positions.len()],
            ),
        };
        let influences_per_vertex = influences.len() / positions.len();
        meshes.push(Mesh {
            positions,
            triangles,
            bones,
            influences_per_vertex,
            influences,
            is_skinned: skin.is_some(),
            node: instance.node,
            primitive: index,
        });
    }
    Ok(meshes)
}

/// The positions or the normals, with the weighted morph targets added; empty if the primitive lacks the attribute.
pub(super) fn morphed(
    attribute: &str,
    primitive: &Primitive,
    morph_weights: &[f32],
    accessors: &mut Accessors,
    path: &str,
) -> Result<Vec<Vec3>> {
    let Some(&accessor) = primitive.attributes.get(attribute) else { return Ok(Vec::new()) };
    let vectors = accessors.floats::<3>(accessor, &format!("{path}/attributes/{attribute}"))?;
    let mut vectors: Vec<Vec3> = vectors.into_iter().map(Vec3::from).collect();
    for (index, (target, &weight)) in primitive.targets.iter().zip(morph_weights).enumerate() {
        let accessor = target.get(attribute).and_then(super::json::whole);
        let Some(accessor) = accessor.filter(|_| weight != 0.0) else { continue };
        let path = format!("{path}/targets/{index}/{attribute}");
        let shifts = accessors.floats::<3>(accessor, &path)?;
        check_count(shifts.len(), vectors.len(), &path)?;
        vectors.iter_mut().zip(shifts).for_each(|(vector, shift)| *vector += weight * Vec3::from(shift));
        if !vectors.iter().flatten().all(|value| value.is_finite()) {
            return Err(malformed(path, "the morph target overflows at its default weight"));
        }
    }
    Ok(vectors)
}

/// The triangles of a primitive. Points and lines have none.
fn triangles(
    indices: Option<usize>,
    mode: Option<u32>,
    vertices: usize,
    accessors: &mut Accessors,
    path: &str,
) -> Result<Vec<[u32; 3]>> {
    let path = format!("{path}/indices");
    let corners: Vec<u32> = match indices {
        Some(accessor) => accessors.read::<u32, 1>(accessor, &path)?.into_flattened(),
        None => (0..vertices as u32).collect(),
    };
    if let Some(corner) = corners.iter().copied().max().filter(|&corner| corner as usize >= vertices) {
        return Err(malformed(path, format!("it refers to vertex {corner}, but there are only {vertices}")));
    }
    let each_new_corner = 0..corners.len().saturating_sub(2);
    Ok(match mode.unwrap_or(TRIANGLES) {
        TRIANGLES => corners.as_chunks().0.to_vec(),
        TRIANGLE_STRIP => each_new_corner.map(|n| [n, n + 1 + n % 2, n + 2 - n % 2].map(|at| corners[at])).collect(),
        TRIANGLE_FAN => each_new_corner.map(|n| [n + 1, n + 2, 0].map(|at| corners[at])).collect(),
        _ => Vec::new(),
    })
}

/// The influences of all vertices, of which each has [`SET_SIZE`] for each set.
fn influences(
    primitive: &Primitive,
    vertices: usize,
    bones: usize,
    accessors: &mut Accessors,
    path: &str,
) -> Result<Vec<Influence>> {
    let mut sets = Vec::new();
    while let Some(&joints) = primitive.attributes.get(&format!("JOINTS_{}", sets.len())) {
        let [joints_path, weights_path] =
            ["JOINTS", "WEIGHTS"].map(|name| format!("{path}/attributes/{name}_{}", sets.len()));
        let weights = primitive.attributes.get(&format!("WEIGHTS_{}", sets.len()));
        let weights = *weights.ok_or_else(|| malformed(&weights_path, "the joints have no weights"))?;
        let joints = accessors.read::<u32, SET_SIZE>(joints, &joints_path)?;
        let weights = accessors.floats::<SET_SIZE>(weights, &weights_path)?;
        check_count(joints.len(), vertices, &joints_path)?;
        check_count(weights.len(), vertices, &weights_path)?;
        sets.push((joints, weights));
    }

    let mut influences = Vec::with_capacity(vertices * sets.len() * SET_SIZE);
    for vertex in 0..vertices {
        let start = influences.len();
        for (joints, weights) in &sets {
            let pairs = joints[vertex].into_iter().zip(weights[vertex]);
            influences.extend(pairs.map(|(bone, weight)| Influence { bone, weight: weight.max(0.0) }));
        }
        normalise(&mut influences[start..]);
    }
    for influence in influences.iter_mut().filter(|influence| influence.bone as usize >= bones) {
        // Exporters leave anything in the slots that have no weight.
        if influence.weight > 0.0 {
            let cause = format!("a vertex is bound to joint {}, but the skin has only {bones}", influence.bone);
            return Err(malformed(format!("{path}/attributes"), cause));
        }
        influence.bone = 0;
    }
    Ok(influences)
}

/// Sorts a vertex's influences heaviest first, and makes the weights sum to one. A vertex without weight follows its
/// first joint.
fn normalise(influences: &mut [Influence]) {
    influences.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let total: f32 = influences.iter().map(|influence| influence.weight).sum();
    if total.is_normal() {
        influences.iter_mut().for_each(|influence| influence.weight /= total);
    } else {
        influences.iter_mut().for_each(|influence| influence.weight = 0.0);
        influences[0].weight = 1.0;
    }
}

pub(super) fn check_count(count: usize, vertices: usize, path: &str) -> Result<()> {
    if count == vertices {
        Ok(())
    } else {
        Err(malformed(path, format!("it has {count} values for {vertices} vertices")))
    }
}
