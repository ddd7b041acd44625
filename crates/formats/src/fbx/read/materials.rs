//! The materials of an FBX character as glTF, with their textures.

use std::collections::HashMap;
use std::io::Cursor;

use image::ImageFormat;
use retarget_core::error::{Error, ErrorKind, Result, Warning, WarningKind};
use retarget_core::wording::quote;
use serde_json::{Value, json};
use ufbx::{Material, MaterialMap, Texture};

use crate::gltf::builder::Builder;
use crate::gltf::embed::image_type;
use crate::gltf::uri::SideFiles;

/// The lists `materials`, `textures` and `images`. A texture that cannot be had is left out, with a warning.
pub(super) fn of(
    scene: &ufbx::Scene,
    side_files: &SideFiles,
    builder: &mut Builder,
    warnings: &mut Vec<Warning>,
) -> Result<[(&'static str, Vec<Value>); 3]> {
    let (mut images, mut known) = (Vec::new(), HashMap::new());
    let mut texture = |map: &MaterialMap| {
        let Some(file) =
            map.texture.as_ref().and_then(|texture| texture.file_textures.first()).filter(|file| file.has_file)
        else {
            return Ok(None);
        };
        if let Some(&index) = known.get(&file.file_index) {
            return Ok(index);
        }
        let index = match image(file, side_files, builder) {
            Ok(image) => {
                images.push(image);
                Some(images.len() - 1)
            }
            Err(error) if error.kind() == ErrorKind::Unsupported => return Err(error),
            Err(error) => {
                warnings.push(Warning::new(WarningKind::File, format!("a texture is left out: {}", error.cause())));
                None
            }
        };
        known.insert(file.file_index, index);
        Ok(index)
    };
    let materials = scene.materials.iter().map(|own| material(own, &mut texture)).collect::<Result<_>>()?;
    let textures = (0..images.len()).map(|index| json!({ "source": index })).collect();
    Ok([("materials", materials), ("textures", textures), ("images", images)])
}

fn material(material: &Material, texture: &mut impl FnMut(&MaterialMap) -> Result<Option<usize>>) -> Result<Value> {
    let value = |map: &MaterialMap, usual: f64| if map.has_value { share(map.value_vec4.x) } else { usual };
    let pbr = &material.pbr;
    let mut base =
        json!({ "metallicFactor": value(&pbr.metalness, 0.0), "roughnessFactor": value(&pbr.roughness, 1.0) });
    // In FBX a texture replaces its colour.
    if let Some(index) = texture(&pbr.base_color)? {
        base["baseColorTexture"] = json!({ "index": index });
    } else if pbr.base_color.has_value {
        let ufbx::Vec4 { x, y, z, .. } = pbr.base_color.value_vec4;
        base["baseColorFactor"] = json!([share(x), share(y), share(z), 1.0]);
    }
    let name: &str = &material.element.name;
    let mut written = json!({ "name": name, "pbrMetallicRoughness": base });
    if pbr.opacity.texture.is_some() || material.fbx.transparency_color.texture.is_some() {
        written["alphaMode"] = "MASK".into();
    }
    if let Some(index) = texture(&pbr.normal_map)? {
        written["normalTexture"] = json!({ "index": index });
    }
    Ok(written)
}

pub(super) fn share(value: f64) -> f64 {
    if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) }
}

/// Whether a texture's file is one that its material keeps.
pub(super) fn is_read(texture: &Texture, material: &Material) -> bool {
    let mut read = [&material.pbr.base_color, &material.pbr.normal_map].into_iter().flat_map(|map| &map.texture);
    read.any(|own| own.file_index == texture.file_index)
}

/// A texture's image. Its path is often that of the artist's machine, so it is first looked for by its name alone.
fn image(texture: &Texture, side_files: &SideFiles, builder: &mut Builder) -> Result<Value> {
    let path =
        if texture.relative_filename.is_empty() { &texture.absolute_filename } else { &texture.relative_filename };
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let mut bytes = texture.content.to_vec();
    if bytes.is_empty() {
        let stem = side_files.owner.file_stem().unwrap_or_default().to_string_lossy();
        let places = [format!("./{name}"), format!("./{stem}.fbm/{name}"), path.to_string()];
        let mut found = places.iter().map(|place| side_files.load(place, builder.len()));
        let found = found.find(|found| !found.as_ref().is_err_and(|error| error.kind() == ErrorKind::Io));
        bytes = found.ok_or_else(|| Error::new(ErrorKind::Io, format!("{} is missing", quote(name))))??;
    }
    let (kind, bytes) = match image_type(&bytes).filter(|kind| ["image/png", "image/jpeg"].contains(kind)) {
        Some(kind) => (kind, bytes),
        None => {
            let unread =
                |error| Error::malformed(format!("{} is no PNG, JPEG, TGA or BMP image: {error}", quote(name)));
            ("image/png", as_png(&bytes, name).map_err(unread)?)
        }
    };
    Ok(json!({ "name": name, "mimeType": kind, "bufferView": builder.image(&bytes) }))
}

/// glTF has only PNG and JPEG. The name tells an image's format, since TGA has no signature.
fn as_png(bytes: &[u8], name: &str) -> image::ImageResult<Vec<u8>> {
    let mut png = Cursor::new(Vec::new());
    image::load_from_memory_with_format(bytes, ImageFormat::from_path(name)?)?.write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}
