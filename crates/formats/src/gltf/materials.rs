//! Base colours and their images. No pose depends on them, so a fault here is a warning and a plain colour.

use std::collections::HashMap;

use retarget_core::data::appearance::Image;
use retarget_core::error::{Error, Result, Warning, WarningKind};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::accessor::View;
use super::embed::image_type;
use super::json::{Json, dangling, parse};
use super::malformed;

/// glTF's default alpha cutoff for a masked material. Blended ones get it too, since nothing here sorts by depth.
const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;
/// The extensions that give a texture another source, each with its format. The most widely decoded come first.
pub(super) const SOURCE_EXTENSIONS: [(&str, &str); 4] = [
    ("EXT_texture_webp", "image/webp"),
    ("EXT_texture_avif", "image/avif"),
    ("KHR_texture_basisu", "image/ktx2"),
    ("MSFT_texture_dds", "image/vnd-ms.dds"),
];

/// What a material does to the base colour.
#[derive(Clone, Copy)]
pub(super) struct Paint {
    pub base_color: [f32; 4],
    pub texture: Option<TextureUse>,
    pub alpha_cutoff: f32,
}

/// What else a new file keeps of a material.
pub(crate) struct Finish {
    pub name: Option<String>,
    pub roughness: f32,
    pub normal_image: Option<usize>,
}

const PLAIN: Paint = Paint { base_color: [1.0; 4], texture: None, alpha_cutoff: 0.0 };

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Material {
    name: Option<String>,
    pbr_metallic_roughness: Base,
    normal_texture: Option<TextureUse>,
    alpha_mode: String,
    alpha_cutoff: Option<f32>,
    extensions: MaterialExtensions,
}

#[derive(Default, Deserialize)]
struct MaterialExtensions {
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    specular_glossiness: Option<Base>,
}

#[derive(Default, Deserialize)]
struct Base {
    #[serde(rename = "baseColorFactor", alias = "diffuseFactor")]
    factor: Option<[f32; 4]>,
    #[serde(rename = "baseColorTexture", alias = "diffuseTexture")]
    texture: Option<TextureUse>,
    #[serde(rename = "roughnessFactor")]
    roughness: Option<f32>,
}

/// A texture, and how it lies on a mesh.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TextureUse {
    pub index: usize,
    #[serde(default)]
    tex_coord: usize,
    #[serde(default)]
    extensions: TextureUseExtensions,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct TextureUseExtensions {
    #[serde(default, rename = "KHR_texture_transform")]
    transform: UvTransform,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UvTransform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<usize>,
}

#[derive(Deserialize)]
struct Texture {
    source: Option<usize>,
    #[serde(default)]
    extensions: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    name: Option<String>,
    buffer_view: Option<usize>,
}

impl TextureUse {
    pub fn uv_set(&self) -> usize {
        self.extensions.transform.tex_coord.unwrap_or(self.tex_coord)
    }

    /// Applies the texture's UV transform to a vertex's coordinates.
    pub fn place(&self, [u, v]: [f32; 2]) -> [f32; 2] {
        let UvTransform { offset, rotation, scale, .. } = self.extensions.transform;
        let [width, height] = scale.unwrap_or([1.0; 2]);
        let (sine, cosine) = rotation.sin_cos();
        let u = u * width;
        let v = v * height;
        [offset[0] + cosine * u + sine * v, offset[1] - sine * u + cosine * v]
    }
}

/// Reads materials as meshes ask for them, and gathers each image once.
pub(super) struct Materials<'a> {
    json: &'a Json,
    binary: &'a [u8],
    warnings: &'a mut Vec<Warning>,
    materials: Vec<Box<RawValue>>,
    textures: Vec<Box<RawValue>>,
    images: Vec<Image>,
    /// Where each image of the file is among `images`.
    places: HashMap<usize, usize>,
    /// The bytes left for copies of images. Images may share bytes, so a small file could otherwise fill the memory.
    bytes_left: usize,
}

impl<'a> Materials<'a> {
    pub fn new(json: &'a Json, binary: &'a [u8], warnings: &'a mut Vec<Warning>) -> Result<Self> {
        let materials = json.member("materials")?.unwrap_or_default();
        let textures = json.member("textures")?.unwrap_or_default();
        let images = Vec::new();
        let places = HashMap::new();
        let bytes_left = binary.len();
        Ok(Self { json, binary, warnings, materials, textures, images, places, bytes_left })
    }

    /// The paint of a primitive's material. Some exporters write -1 for none.
    pub fn paint(&mut self, material: Option<isize>) -> Paint {
        let Some(index) = material.and_then(|index| usize::try_from(index).ok()) else { return PLAIN };
        let material = element::<Material>(&self.materials, "materials", index);
        let Ok(material) = material.inspect_err(|error| self.warn(error)) else { return PLAIN };
        let base = material.extensions.specular_glossiness.unwrap_or(material.pbr_metallic_roughness);
        let base_color = base.factor.unwrap_or(PLAIN.base_color).map(|value| value.clamp(0.0, 1.0));
        let alpha_cutoff = match material.alpha_mode.as_str() {
            "MASK" => material.alpha_cutoff.unwrap_or(DEFAULT_ALPHA_CUTOFF).clamp(0.0, f32::MAX),
            "BLEND" => DEFAULT_ALPHA_CUTOFF,
            _ => 0.0,
        };
        Paint { base_color, texture: base.texture, alpha_cutoff }
    }

    pub fn finish(&mut self, material: Option<usize>) -> Finish {
        let material = material.and_then(|index| element::<Material>(&self.materials, "materials", index).ok());
        let Material { name, pbr_metallic_roughness, normal_texture, .. } = material.unwrap_or_default();
        Finish {
            name: name.filter(|name| !name.is_empty()),
            roughness: pbr_metallic_roughness.roughness.unwrap_or(1.0).clamp(0.0, 1.0),
            normal_image: normal_texture.and_then(|texture| self.image(texture.index)),
        }
    }

    /// The index of a texture's image among those gathered; none, with a warning, if it cannot be read.
    pub fn image(&mut self, texture: usize) -> Option<usize> {
        self.gather(texture).inspect_err(|error| self.warn(error)).ok()
    }

    pub fn into_images(self) -> Vec<Image> {
        self.images
    }

    fn gather(&mut self, texture: usize) -> Result<usize> {
        let referrer = format!("/textures/{texture}");
        let Texture { source, extensions } = element(&self.textures, "textures", texture)?;
        let extended = |(name, _): &(&str, &str)| super::json::whole(&extensions[name]["source"]);
        let index = source.or_else(|| SOURCE_EXTENSIONS.iter().find_map(extended));
        let index = index.ok_or_else(|| malformed(&referrer, "the texture has no image"))?;
        if let Some(&place) = self.places.get(&index) {
            return Ok(place);
        }

        let path = format!("/images/{index}");
        let source: Source = self.json.get("images", index, &referrer)?;
        let view = source.buffer_view.ok_or_else(|| malformed(&path, "the texture is missing"))?;
        let bytes = &self.binary[self.json.get::<View>("bufferViews", view, &path)?.range(self.binary.len(), &path)?];
        let mime_type = image_type(bytes).ok_or_else(|| malformed(&path, "the texture is in no known format"))?;
        let overlap = || malformed(&path, "the texture shares its bytes with others");
        self.bytes_left = self.bytes_left.checked_sub(bytes.len()).ok_or_else(overlap)?;
        let name = source.name.filter(|name| !name.is_empty()).unwrap_or(path);
        self.places.insert(index, self.images.len());
        self.images.push(Image { name, mime_type, bytes: bytes.to_vec() });
        Ok(self.images.len() - 1)
    }

    fn warn(&mut self, error: &Error) {
        let message = format!("{}: {}; a plain colour is used", error.place().unwrap_or_default(), error.cause());
        let warning = Warning::new(WarningKind::File, message);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

fn element<T: DeserializeOwned>(elements: &[Box<RawValue>], list: &str, index: usize) -> Result<T> {
    let text = elements.get(index).ok_or_else(|| dangling("a mesh's material", list, index, elements.len()))?;
    parse(text, || format!("/{list}/{index}"))
}
