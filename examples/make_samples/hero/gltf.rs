//! The armature and the parts as one glTF file, with one primitive a material.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Material;
use super::bones::BONES;
use super::mesh::{Part, Weights};
use crate::space::Vector;

// The specification's codes for component types and buffer targets.
const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_SHORT: u32 = 5123;
const FLOAT: u32 = 5126;
const VERTICES: Option<u32> = Some(34962);
const INDICES: Option<u32> = Some(34963);

pub fn write(materials: &[Material], parts: &[Part]) -> String {
    let mut buffer = Buffer::default();
    let mut primitives = Vec::new();
    for (index, material) in materials.iter().enumerate() {
        let parts = parts.iter().filter(|part| part.material == material.name);
        primitives.push(primitive(&mut buffer, parts, index));
    }
    let binds: Vec<_> = BONES.iter().map(|bone| bone.world_from_bone().inverse().to_homogeneous()).collect();
    let binds = buffer.add(floats(binds.iter().flatten()), binds.len(), FLOAT, "MAT4", None);

    let mut nodes: Vec<_> = (0..BONES.len()).map(node).collect();
    nodes.push(json!({ "name": "hero", "mesh": 0, "skin": 0 }));
    let joints = Vec::from_iter(0..BONES.len());
    let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&buffer.bytes));
    let document = json!({
        "asset": { "version": "2.0", "generator": "retarget make_samples" },
        "scene": 0,
        "scenes": [{ "name": "hero", "nodes": [0, BONES.len()] }],
        "nodes": nodes,
        "skins": [{ "name": "hero", "skeleton": 0, "joints": joints, "inverseBindMatrices": binds }],
        "meshes": [{ "name": "hero", "primitives": primitives }],
        "materials": Vec::from_iter(materials.iter().map(material)),
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{ "byteLength": buffer.bytes.len(), "uri": uri }],
    });
    format!("{document:#}\n")
}

fn node(index: usize) -> Value {
    let bone = &BONES[index];
    let world = bone.world_from_bone();
    let local = bone.parent.map_or(world, |parent| BONES[parent].world_from_bone().inverse() * world);
    let mut node = json!({
        "name": bone.name,
        "translation": Vec::from_iter(local.translation.vector.iter().map(rounded)),
        "rotation": Vec::from_iter(local.rotation.coords.iter().map(rounded)),
    });
    let children: Vec<_> = (0..BONES.len()).filter(|&child| BONES[child].parent == Some(index)).collect();
    if !children.is_empty() {
        node["children"] = json!(children);
    }
    node
}

fn material(material: &Material) -> Value {
    let linear = |srgb: u8| rounded(&((f64::from(srgb) / 255.0 + 0.055) / 1.055).powf(2.4));
    let [red, green, blue] = material.srgb.map(linear);
    json!({
        "name": material.name,
        "pbrMetallicRoughness": {
            "baseColorFactor": [red, green, blue, 1.0],
            "metallicFactor": 0.0,
            "roughnessFactor": material.roughness,
        },
    })
}

fn primitive<'a>(buffer: &mut Buffer, parts: impl Iterator<Item = &'a Part>, material: usize) -> Value {
    let mut points = Vec::new();
    let mut normals = Vec::new();
    let mut influences = Vec::new();
    let mut corners = Vec::new();
    for part in parts {
        corners.extend(part.shape.triangles.as_flattened().iter().map(|corner| (points.len() + corner) as u16));
        points.extend_from_slice(&part.shape.points);
        normals.extend(part.shape.normals());
        influences.extend(part.weights.iter().flat_map(strongest_four));
    }
    let (joints, weights): (Vec<u8>, Vec<f64>) = influences.into_iter().unzip();
    let indices = corners.iter().flat_map(|corner| corner.to_le_bytes()).collect();

    let count = points.len();
    let positions = buffer.add(floats(points.iter().flatten()), count, FLOAT, "VEC3", VERTICES);
    for (name, bound) in [("min", Vector::inf as fn(&Vector, &Vector) -> Vector), ("max", Vector::sup)] {
        let corner = points.iter().fold(points[0], |corner, point| bound(&corner, point));
        buffer.accessors[positions][name] = corner.iter().map(|value| rounded(value) as f32).collect();
    }
    json!({
        "attributes": {
            "POSITION": positions,
            "NORMAL": buffer.add(floats(normals.iter().flatten()), count, FLOAT, "VEC3", VERTICES),
            "JOINTS_0": buffer.add(joints, count, UNSIGNED_BYTE, "VEC4", VERTICES),
            "WEIGHTS_0": buffer.add(floats(&weights), count, FLOAT, "VEC4", VERTICES),
        },
        "indices": buffer.add(indices, corners.len(), UNSIGNED_SHORT, "SCALAR", INDICES),
        "material": material,
    })
}

/// Normalised, with unused slots on joint 0 as the specification asks.
fn strongest_four(weights: &Weights) -> Vec<(u8, f64)> {
    const NEGLIGIBLE: f64 = 0.005;
    let mut kept: Vec<_> = weights.iter().copied().filter(|&(_, weight)| weight > NEGLIGIBLE).collect();
    kept.sort_by(|a, b| rounded(&b.1).total_cmp(&rounded(&a.1)));
    kept.resize(4, (0, 0.0));
    let total: f64 = kept.iter().map(|(_, weight)| weight).sum();
    kept.iter().map(|&(bone, weight)| (bone as u8, weight / total)).collect()
}

/// Drops the last digits, which depend on the platform's sines and cosines, and the sign of zero.
fn rounded(value: &f64) -> f64 {
    (value * 1e8).round() / 1e8 + 0.0
}

fn floats<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<u8> {
    values.into_iter().flat_map(|value| (rounded(value) as f32).to_le_bytes()).collect()
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    /// Returns the index of the new accessor.
    fn add(&mut self, bytes: Vec<u8>, count: usize, component: u32, kind: &str, target: Option<u32>) -> usize {
        let index = self.accessors.len();
        let mut view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        if let Some(target) = target {
            view["target"] = json!(target);
        }
        self.views.push(view);
        self.accessors.push(json!({ "bufferView": index, "componentType": component, "count": count, "type": kind }));
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        index
    }
}
