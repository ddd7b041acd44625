//! Writes posed meshes as a GLB of their own, with no skeleton.

use retarget_core::data::appearance::{Image, Look};
use retarget_core::error::Result;
use serde_json::{Value, json};

use super::builder::Builder;
use super::materials::SOURCE_EXTENSIONS;
use crate::{Part, seal};

/// A GLB with one node for each part that has triangles, of which there must be at least one. Positions must be finite.
pub fn encode(parts: &[Part], images: &[Image]) -> Result<Vec<u8>> {
    let mut buffer = Builder::default();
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
        let view = buffer.image(&image.bytes);
        sources.push(json!({ "name": image.name, "mimeType": image.mime_type, "bufferView": view }));
        let source = json!({ "source": index });
        let needed = extension_for(image);
        textures.push(needed.map_or(source.clone(), |name| json!({ "extensions": { name: source } })));
        extensions.extend(needed.map(Value::from).filter(|name| !extensions.contains(name)));
    }

    let root = json!({
        "asset": {
            "version": "2.0",
            "generator": concat!("retarget ", env!("CARGO_PKG_VERSION")),
            "extras": { "seal": seal::BLANK },
        },
        "scene": 0,
        "scenes": [{ "nodes": (0..nodes.len()).collect::<Vec<_>>() }],
    });
    let lists = [
        ("extensionsUsed", extensions.clone()),
        ("extensionsRequired", extensions),
        ("nodes", nodes),
        ("meshes", meshes),
        ("materials", materials),
        ("textures", textures),
        ("images", sources),
    ];
    Ok(seal::fill(buffer.into_glb(root, lists)?))
}

fn extension_for(image: &Image) -> Option<&'static str> {
    SOURCE_EXTENSIONS.iter().find(|(_, mime_type)| *mime_type == image.mime_type).map(|(name, _)| *name)
}

fn attributes(part: &Part, buffer: &mut Builder) -> Value {
    let mut attributes = json!({ "POSITION": buffer.positions(part.positions) });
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
