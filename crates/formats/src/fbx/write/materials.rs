//! Materials, with their textures embedded.

use std::collections::HashMap;

use nalgebra::Vector3;
use retarget_core::data::appearance::Image;

use super::objects::Objects;
use crate::fbx::record::{Record, Value};
use crate::gltf::Surface;
use crate::names::Names;

/// The longest stem of a texture's file name, in letters.
const LONGEST_NAME: usize = 60;

/// Adds the material of each surface once, and returns their ids by their glTF index.
pub(super) fn add(surfaces: &[Surface], images: Vec<Image>, objects: &mut Objects) -> HashMap<Option<usize>, i64> {
    let mut names = Names::new(std::iter::empty());
    let textures: Vec<i64> = images.into_iter().map(|image| add_texture(image, &mut names, objects)).collect();
    let mut materials = HashMap::new();
    for surface in surfaces {
        materials.entry(surface.material).or_insert_with(|| add_material(surface, &textures, objects));
    }
    materials
}

fn add_material(Surface { look, finish, material, .. }: &Surface, textures: &[i64], objects: &mut Objects) -> i64 {
    let [red, green, blue, alpha] = look.base_color.map(f64::from);
    let opacity = if look.alpha_cutoff > 0.0 { alpha } else { 1.0 };
    let color = |name: &str, value| Record::vector(name, ["Color", ""], "A", value);
    let number = |name: &str, value: f64| Record::property(name, ["Number", ""], "A", [value.into()]);
    let properties = [
        color("DiffuseColor", Vector3::new(red, green, blue)),
        number("DiffuseFactor", 1.0),
        color("TransparentColor", Vector3::repeat(1.0)),
        number("TransparencyFactor", 1.0 - opacity),
        Record::number("Opacity", opacity),
        // Importers take the roughness to be one less a tenth of this number's root.
        number("ShininessExponent", (10.0 * f64::from(1.0 - finish.roughness)).powi(2)),
        number("ReflectionFactor", 0.0),
    ];
    let records = [
        Record::leaf("Version", 102),
        Record::leaf("ShadingModel", "phong"),
        Record::leaf("MultiLayer", 0),
        Record::group("Properties70", properties),
    ];
    let name =
        finish.name.clone().unwrap_or_else(|| material.map_or("default".into(), |index| format!("material{index}")));
    let id = objects.add(["Material", "Material", ""], &name, records);
    let masking = look.image.filter(|_| look.alpha_cutoff > 0.0);
    for (property, image) in
        [("DiffuseColor", look.image), ("TransparentColor", masking), ("NormalMap", finish.normal_image)]
    {
        image.iter().for_each(|&image| objects.connect_to_property(textures[image], id, property));
    }
    id
}

/// Importers unpack an image under its name, so that is made a plain and unique name of a file.
fn add_texture(Image { name, mime_type, bytes }: Image, names: &mut Names, objects: &mut Objects) -> i64 {
    let stem =
        name.rsplit_once('.').map_or(&*name, |(stem, _)| stem).trim_matches(|letter: char| !letter.is_alphanumeric());
    let plain = |letter: char| if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { '_' };
    let stem: String = stem.chars().map(plain).take(LONGEST_NAME).collect();
    let stem = names.claim(if stem.is_empty() { "texture" } else { &stem });
    let file = format!("{stem}.{}", mime_type.rsplit(['/', '.']).next().unwrap_or_default().replace("jpeg", "jpg"));
    let paths = |key| [Record::leaf(key, &*file), Record::leaf("RelativeFilename", &*file)];
    let path = Record::property("Path", ["KString", "XRefUrl"], "", [file.as_str().into()]);
    let head = [Record::leaf("Type", "Clip"), Record::group("Properties70", [path]), Record::leaf("UseMipMap", 0)];
    let records = head.into_iter().chain(paths("Filename")).chain([Record::leaf("Content", Value::Binary(bytes))]);
    let video = objects.add(["Video", "Video", "Clip"], &stem, records);
    let head =
        [Record::leaf("Type", "TextureVideoClip"), Record::leaf("Version", 202), Record::group("Properties70", [])];
    let texture = objects.add(["Texture", "Texture", ""], &stem, head.into_iter().chain(paths("FileName")));
    objects.connect(video, texture);
    texture
}
