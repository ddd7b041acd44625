//! A small character, built to order, and the tests that bend and break it.

mod animations;
mod compressed;
mod read;
mod side_files;
mod spelling;
mod trim;
mod write;

use retarget_core::data::animation::{Channel, Values};
use retarget_core::error::ErrorKind;
use retarget_core::math::{Quat, Vec3};
use serde_json::{Value, json};

use super::*;

const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];

struct Fixture {
    json: Value,
    binary: Vec<u8>,
}

impl Fixture {
    /// A triangle skinned to two bones. The child comes first in the file, so nodes and joints differ.
    fn new() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scene": 0,
            "scenes": [{ "nodes": [1, 2] }],
            "nodes": [
                { "name": "spine", "translation": [0, 1, 0] },
                { "name": "hips", "children": [0] },
                { "name": "body", "mesh": 0, "skin": 0 },
            ],
            "skins": [{ "joints": [1, 0], "inverseBindMatrices": 3 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2 } }] }],
            "accessors": [],
            "bufferViews": [],
            "buffers": [{}],
        });
        let mut fixture = Self { json, binary: Vec::new() };
        fixture.floats(&CORNERS);
        fixture.json["accessors"][0]["min"] = json!([0, 0, 0]);
        fixture.json["accessors"][0]["max"] = json!([1, 2, 0]);
        fixture.accessor(&[0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0], 5121, "VEC4", 3);
        fixture.floats(&[[1.0, 0.0, 0.0, 0.0], [0.25, 0.75, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0]]);
        let bind = |y: f32| [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, y, 0.0, 1.0];
        fixture.floats(&[bind(0.0), bind(-1.0)]);
        fixture
    }

    /// Sets the value at a JSON path whose parent exists.
    fn with(mut self, path: &str, value: Value) -> Self {
        let (parent, key) = path.rsplit_once('/').unwrap();
        match self.json.pointer_mut(parent).unwrap() {
            Value::Array(elements) if key == "-" => elements.push(value),
            Value::Array(elements) => elements[key.parse::<usize>().unwrap()] = value,
            object => object[key] = value,
        }
        self
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let views = self.json["bufferViews"].as_array_mut().unwrap();
        views.push(json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() }));
        let index = views.len() - 1;
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.binary.len().into();
        index
    }

    fn accessor(&mut self, bytes: &[u8], component_type: u32, kind: &str, count: usize) -> usize {
        let view = self.view(bytes);
        let accessors = self.json["accessors"].as_array_mut().unwrap();
        accessors.push(json!({ "bufferView": view, "componentType": component_type, "type": kind, "count": count }));
        accessors.len() - 1
    }

    fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        let bytes: Vec<u8> = elements.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
        self.accessor(&bytes, accessor::FLOAT, accessor::type_name(N), elements.len())
    }

    fn glb(&self) -> Vec<u8> {
        container::glb(vec![self.json.to_string().into_bytes().into()], vec![(&self.binary).into()]).unwrap().concat()
    }

    fn model(&self) -> Result<Model> {
        parse(self.glb())?.model()
    }
}

fn parse(bytes: Vec<u8>) -> Result<Document> {
    Document::parse(bytes, &mut Vec::new())
}

/// The JSON and the binary chunk of a GLB, as an independent reader sees them.
fn split(glb: &[u8]) -> (Value, Vec<u8>) {
    let glb = ::gltf::Glb::from_slice(glb).unwrap();
    (serde_json::from_slice(&glb.json).unwrap(), glb.bin.unwrap().into_owned())
}

/// Raises the hips and bends the spine.
fn wave(name: &str) -> Animation {
    let channel = |joint, values| Channel { joint, times: vec![0.0, 0.1], values };
    let channels = vec![
        channel(0, Values::Translations(vec![Vec3::zeros(), Vec3::y()])),
        channel(1, Values::Rotations(vec![Quat::identity(), Quat::from_scaled_axis(Vec3::z() * 90f32.to_radians())])),
    ];
    Animation { name: name.to_owned(), channels }
}

fn encode(document: &Document, names: &[&str], container: Container, replace: bool) -> Vec<u8> {
    let animations: Vec<_> = names.iter().copied().map(wave).collect();
    encode_all(document, &animations, container, replace).unwrap()
}

fn encode_all(document: &Document, animations: &[Animation], container: Container, replace: bool) -> Result<Vec<u8>> {
    let nodes: Vec<_> = document.model()?.nodes.iter().map(|node| node.index).collect();
    let addition = |animation| Addition { animation: std::borrow::Cow::Borrowed(animation), extras: None::<()> };
    Ok(document.encode(&nodes, &animations.iter().map(addition).collect::<Vec<_>>(), container, replace)?.concat())
}
