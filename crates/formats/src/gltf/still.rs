//! Writes posed meshes as a GLB of their own, with no skeleton.

use retarget_core::data::appearance::{Image, Look};
use retarget_core::error::Result;
use serde_json::{Value, json};

use super::accessor::{FLOAT, UNSIGNED_INT, type_name};
use super::container::{self, ALIGNMENT};
use super::materials::SOURCE_EXTENSIONS;
use crate::{Part, seal};

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

/// A GLB with one node for each part that has triangles, of which there must be at least one. Positions must be finite.
pub fn encode(parts: &[Part], images: &[Image]) -> Result<Vec<u8>> {
    let mut buffer = Buffer::default();
    let mut nodes = Vec::new();
    let mut meshes = Vec::new();
    let mut materials = Vec::new();
    for (index, part) in parts.iter().filter(|part| !part.triangles.is_empty()).enumerate() {
        let attributes = attributes(part, &mut buffer);
        let indices = buffer.indices(part.triangles);
        nodes.push(json!({ "name": part.name, "mesh": index }));
        meshes.push(json!({ "primitives": [{ "attributes": attributes, "indices": indices, "material": index }] }));
        materials.push(material(part.look));
    }

    let mut sources = Vec::new();
    let mut textures = Vec::new();
    let mut extensions = Vec::new();
    for (index, image) in images.iter().enumerate() {
        let view = buffer.view(image.bytes.iter().copied(), None);
        sources.push(json!({ "name": image.name, "mimeType": image.mime_type, "bufferView": view }));
        let source = json!({ "source": index });
        let needed = extension_for(image);
        textures.push(needed.map_or(source.clone(), |name| json!({ "extensions": { name: source } })));
        extensions.extend(needed.map(Value::from).filter(|name| !extensions.contains(name)));
    }

    let mut root = json!({
        "asset": {
            "version": "2.0",
            "generator": concat!("retarget ", env!("CARGO_PKG_VERSION")),
            "extras": { "seal": seal::BLANK },
        },
        "scene": 0,
        "scenes": [{ "nodes": (0..nodes.len()).collect::<Vec<_>>() }],
        "buffers": [{ "byteLength": buffer.bytes.len() }],
    });
    let lists = [
        ("extensionsUsed", extensions.clone()),
        ("extensionsRequired", extensions),
        ("nodes", nodes),
        ("meshes", meshes),
        ("materials", materials),
        ("textures", textures),
        ("images", sources),
        ("accessors", buffer.accessors),
        ("bufferViews", buffer.views),
    ];
    // glTF forbids empty arrays.
    lists.into_iter().filter(|(_, list)| !list.is_empty()).for_each(|(key, list)| root[key] = list.into());
    Ok(seal::fill(container::glb(vec![root.to_string().into_bytes().into()], vec![buffer.bytes.into()])?.concat()))
}

fn extension_for(image: &Image) -> Option<&'static str> {
    SOURCE_EXTENSIONS.iter().find(|(_, mime_type)| *mime_type == image.mime_type).map(|(name, _)| *name)
}

fn attributes(part: &Part, buffer: &mut Buffer) -> Value {
    let positions = buffer.floats(part.positions);
    for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
        let bound = |axis: usize| part.positions.iter().map(|position| position[axis]).reduce(pick);
        buffer.accessors[positions][key] = json!([0, 1, 2].map(bound));
    }
    let mut attributes = json!({ "POSITION": positions });
    if !part.normals.is_empty() {
        attributes["NORMAL"] = buffer.floats(part.normals).into();
    }
    if !part.look.uvs.is_empty() {
        attributes["TEXCOORD_0"] = buffer.floats(&part.look.uvs).into();
    }
    if !part.look.colors.is_empty() {
        attributes["COLOR_0"] = buffer.floats(&part.look.colors).into();
    }
    attributes
}

/// A material that is matt and two-sided, since a look says nothing of either.
fn material(look: &Look) -> Value {
    let mut base = json!({ "baseColorFactor": look.base_color, "metallicFactor": 0 });
    if let Some(image) = look.image {
        base["baseColorTexture"] = json!({ "index": image });
    }
    let mut material = json!({ "pbrMetallicRoughness": base, "doubleSided": true });
    if look.alpha_cutoff > 0.0 {
        material["alphaMode"] = "MASK".into();
        material["alphaCutoff"] = look.alpha_cutoff.into();
    }
    material
}

impl Buffer {
    fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        let view = self.view(elements.as_flattened().iter().flat_map(|value| value.to_le_bytes()), Some(ARRAY_BUFFER));
        self.accessor(view, FLOAT, N, elements.len())
    }

    fn indices(&mut self, triangles: &[[u32; 3]]) -> usize {
        let corners = triangles.as_flattened();
        let view = self.view(corners.iter().flat_map(|corner| corner.to_le_bytes()), Some(ELEMENT_ARRAY_BUFFER));
        self.accessor(view, UNSIGNED_INT, 1, corners.len())
    }

    fn accessor(&mut self, view: usize, component_type: u32, components: usize, count: usize) -> usize {
        let kind = type_name(components);
        self.accessors
            .push(json!({ "bufferView": view, "componentType": component_type, "type": kind, "count": count }));
        self.accessors.len() - 1
    }

    fn view(&mut self, bytes: impl Iterator<Item = u8>, target: Option<u32>) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(bytes);
        let mut view = json!({ "buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT), 0);
        self.views.push(view);
        self.views.len() - 1
    }
}
