//! The hero with more nodes, more skin or another size.

use std::f32::consts::TAU;
use std::fs;

use base64::Engine;
use mocap_retarget::Character;
use serde_json::{Value, json};

use super::Vector;

/// The number of the skirt's chains.
pub const PANELS: usize = 8;

pub struct Dressing(pub Value);

impl Dressing {
    pub fn hero() -> Self {
        Self(serde_json::from_slice(&fs::read("rigs/hero.gltf").unwrap()).unwrap())
    }

    pub fn node(&self, name: &str) -> usize {
        self.0["nodes"].as_array().unwrap().iter().position(|node| node["name"] == name).unwrap()
    }

    /// Hangs the nodes `name.0`, `name.1` and so on from a parent, each at an offset from the one before.
    pub fn chain(&mut self, parent: &str, name: &str, offsets: &[[f32; 3]]) -> Vec<usize> {
        let mut above = self.node(parent);
        let add = |(number, offset): (usize, &[f32; 3])| {
            let node = self.push("nodes", json!({ "name": format!("{name}.{number}"), "translation": offset }));
            let parent = &mut self.0["nodes"][std::mem::replace(&mut above, node)];
            parent["children"] =
                parent["children"].as_array().into_iter().flatten().cloned().chain([node.into()]).collect();
            node
        };
        offsets.iter().enumerate().map(add).collect()
    }

    /// The chains `skirt0` and so on, of three bones and an end, under one piece of skin.
    pub fn skirt(&mut self) {
        let mut joints = Vec::new();
        let mut places = Vec::new();
        let mut owners = Vec::new();
        for panel in 0..PANELS {
            let (sin, cos) = (TAU * panel as f32 / PANELS as f32).sin_cos();
            let bone = [0.03 * sin, -0.12, 0.03 * cos];
            let nodes =
                self.chain("pelvis", &format!("skirt{panel}"), &[[0.17 * sin, 0.02, 0.14 * cos], bone, bone, bone]);
            places.extend([[0.0; 3], bone, bone, bone]);
            owners.extend([0, 0, 1, 2].map(|level| joints.len() + level));
            joints.extend(&nodes[..3]);
        }
        let quad = |panel: usize, level: usize| {
            let a = 4 * panel + level;
            let b = 4 * ((panel + 1) % PANELS) + level;
            [a, a + 1, b, b, a + 1, b + 1]
        };
        let corners: Vec<usize> = (0..3 * PANELS).flat_map(|at| quad(at / 3, at % 3)).collect();
        self.skin(&joints, &corners.iter().map(|&at| (owners[at], places[at])).collect::<Vec<_>>());
    }

    /// Gives each of some nodes a small closed piece of skin, at an offset from it.
    pub fn flesh(&mut self, joints: &[usize], offset: [f32; 3]) {
        let corner =
            |at: usize| Vector::from(offset) + Vector::from_fn(|axis, _| if axis == at { 0.015 } else { -0.005 });
        let piece = |owner: usize| [0, 1, 2, 0, 3, 1, 1, 3, 2, 2, 3, 0].map(|at| (owner, corner(at).into()));
        self.skin(joints, &(0..joints.len()).flat_map(piece).collect::<Vec<_>>());
    }

    /// Adds triangles. Each corner is on one of the joints, and is given in that joint's space.
    fn skin(&mut self, joints: &[usize], corners: &[(usize, [f32; 3])]) {
        let floats = |values: Vec<f32>| values.into_iter().flat_map(f32::to_le_bytes).collect();
        let mut accessor = |bytes: Vec<u8>, component: u32, kind: &str| {
            let uri =
                format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
            let buffer = self.push("buffers", json!({ "uri": uri, "byteLength": bytes.len() }));
            let view = self.push("bufferViews", json!({ "buffer": buffer, "byteLength": bytes.len() }));
            let mut accessor =
                json!({ "bufferView": view, "componentType": component, "type": kind, "count": corners.len() });
            if kind == "VEC3" {
                (accessor["min"], accessor["max"]) = (json!([-1, -1, -1]), json!([1, 1, 1]));
            }
            self.push("accessors", accessor)
        };
        let attributes = json!({
            "POSITION": accessor(floats(corners.iter().flat_map(|corner| corner.1).collect()), 5126, "VEC3"),
            "JOINTS_0": accessor(corners.iter().flat_map(|corner| [corner.0 as u8, 0, 0, 0]).collect(), 5121, "VEC4"),
            "WEIGHTS_0": accessor(floats([1.0, 0.0, 0.0, 0.0].repeat(corners.len())), 5126, "VEC4"),
        });
        let mesh = self.push("meshes", json!({ "primitives": [{ "attributes": attributes }] }));
        let skin = self.push("skins", json!({ "joints": joints }));
        let node = self.push("nodes", json!({ "mesh": mesh, "skin": skin }));
        self.0["scenes"][0]["nodes"].as_array_mut().unwrap().push(node.into());
    }

    /// Puts the skeleton under a scaled node.
    pub fn scale(&mut self, factor: f32) {
        let root = self.node("root");
        let mesh = self.0["scenes"][0]["nodes"][1].clone();
        let holder = self.push("nodes", json!({ "scale": ([factor; 3]), "children": [root] }));
        self.0["scenes"][0]["nodes"] = json!([holder, mesh]);
    }

    fn push(&mut self, list: &str, element: Value) -> usize {
        let list = self.0[list].as_array_mut().unwrap();
        list.push(element);
        list.len() - 1
    }

    pub fn character(&self) -> Character {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("dressed.gltf");
        fs::write(&path, self.0.to_string()).unwrap();
        Character::open(path).unwrap()
    }
}
