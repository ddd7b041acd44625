//! The surface of each mesh: normals, texture coordinates and vertex colours.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use retarget_core::data::appearance::{Appearance, Image, Look};
use retarget_core::data::model::{Mesh, Model};
use retarget_core::error::{Result, Warning};
use retarget_core::math::{UP, Vec3, unit};
use serde::Deserialize;

use super::accessor::{Accessors, type_name};
use super::json::Json;
use super::materials::{Finish, Materials, Paint};
use super::mesh::{Primitive, Primitives, check_count, morphed};

#[derive(Deserialize)]
struct Node {
    mesh: usize,
    weights: Option<Vec<f32>>,
}

#[derive(Deserialize)]
struct Typed {
    r#type: String,
}

/// All that a new file needs to know of a mesh, beyond its model.
pub(crate) struct Surface {
    /// It has texture coordinates even without a texture.
    pub look: Look,
    pub material: Option<usize>,
    pub finish: Finish,
    /// The offsets of each morph target; none if it moves no vertex.
    pub shapes: Vec<Vec<Vec3>>,
}

/// A primitive as its node shows it.
struct Shown<'a> {
    mesh: &'a Mesh,
    primitive: &'a Primitive,
    morph_weights: &'a [f32],
    path: String,
}

pub(super) fn read(json: &Json, binary: &[u8], model: &Model, warnings: &mut Vec<Warning>) -> Result<Appearance> {
    let mut materials = Materials::new(json, binary, warnings)?;
    let looks = each(json, binary, model, |shown, accessors| {
        let look = look(shown, json, accessors, &mut materials)?;
        Ok(if look.image.is_some() { look } else { Look { uvs: Vec::new(), ..look } })
    })?;
    Ok(Appearance { looks, images: materials.into_images() })
}

/// A surface for each mesh, and the images that they use.
pub(super) fn surfaces(json: &Json, binary: &[u8], model: &Model) -> Result<(Vec<Surface>, Vec<Image>)> {
    // Reading the character has warned of its textures.
    let mut warnings = Vec::new();
    let mut materials = Materials::new(json, binary, &mut warnings)?;
    let surfaces = each(json, binary, model, |shown, accessors| {
        let material = shown.primitive.material.and_then(|index| usize::try_from(index).ok());
        Ok(Surface {
            look: look(shown, json, accessors, &mut materials)?,
            material,
            finish: materials.finish(material),
            shapes: shown.primitive.shapes(accessors, &shown.path)?,
        })
    })?;
    Ok((surfaces, materials.into_images()))
}

fn each<T>(
    json: &Json,
    binary: &[u8],
    model: &Model,
    mut read: impl FnMut(&Shown, &mut Accessors) -> Result<T>,
) -> Result<Vec<T>> {
    let mut accessors = Accessors::new(json, binary);
    let mut parsed: HashMap<usize, Primitives> = HashMap::new();
    let mut all = Vec::with_capacity(model.meshes.len());
    for meshes in model.meshes.chunk_by(|a, b| a.node == b.node) {
        let node: Node = json.get("nodes", meshes[0].node, "")?;
        let source = match parsed.entry(node.mesh) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(json.get("meshes", node.mesh, "")?),
        };
        let morph_weights = node.weights.as_ref().unwrap_or(&source.weights);
        for mesh in meshes {
            let primitive = &source.primitives[mesh.primitive];
            let path = format!("/meshes/{}/primitives/{}", node.mesh, mesh.primitive);
            primitive.unpack(json, &mut accessors, &path)?;
            all.push(read(&Shown { mesh, primitive, morph_weights, path }, &mut accessors)?);
        }
    }
    Ok(all)
}

fn look(shown: &Shown, json: &Json, accessors: &mut Accessors, materials: &mut Materials) -> Result<Look> {
    let Shown { mesh, primitive, morph_weights, path } = shown;
    let paint = materials.paint(primitive.material);
    let normals = morphed("NORMAL", primitive, morph_weights, accessors, path)?;
    let uvs = uvs(primitive, &paint, accessors, path)?;
    let colors = colors(primitive, json, accessors, path)?;
    for count in [normals.len(), uvs.len(), colors.len()].into_iter().filter(|&count| count > 0) {
        check_count(count, mesh.positions.len(), &format!("{path}/attributes"))?;
    }
    let image = paint.texture.filter(|_| !uvs.is_empty()).and_then(|texture| materials.image(texture.index));
    let Paint { base_color, alpha_cutoff, .. } = paint;
    Ok(Look { normals: completed(normals, mesh), uvs, colors, base_color, image, alpha_cutoff })
}

fn uvs(primitive: &Primitive, paint: &Paint, accessors: &mut Accessors, path: &str) -> Result<Vec<[f32; 2]>> {
    let texture = paint.texture.unwrap_or_default();
    let attribute = format!("TEXCOORD_{}", texture.uv_set());
    let Some(&accessor) = primitive.attributes.get(&attribute) else { return Ok(Vec::new()) };
    let uvs = accessors.read::<f32, 2>(accessor, &format!("{path}/attributes/{attribute}"))?;
    // Exporters leave NaN on vertices that were never unwrapped.
    Ok(uvs.into_iter().map(|uv| texture.place(uv).map(|value| if value.is_finite() { value } else { 0.0 })).collect())
}

fn colors(primitive: &Primitive, json: &Json, accessors: &mut Accessors, path: &str) -> Result<Vec<[f32; 4]>> {
    let Some(&accessor) = primitive.attributes.get("COLOR_0") else { return Ok(Vec::new()) };
    let path = format!("{path}/attributes/COLOR_0");
    let colors = if json.get::<Typed>("accessors", accessor, &path)?.r#type == type_name(3) {
        accessors.floats(accessor, &path)?.into_iter().map(|[red, green, blue]| [red, green, blue, 1.0]).collect()
    } else {
        accessors.floats::<4>(accessor, &path)?
    };
    Ok(colors.into_iter().map(|color| color.map(|value| value.clamp(0.0, 1.0))).collect())
}

/// A unit normal for each vertex. Where the file gives none, it is the mean of the vertex's triangles, by area.
fn completed(mut normals: Vec<Vec3>, mesh: &Mesh) -> Vec<Vec3> {
    normals.resize(mesh.positions.len(), Vec3::zeros());
    normals.iter_mut().for_each(|normal| *normal = unit(*normal));
    if normals.contains(&Vec3::zeros()) {
        let mut sums = vec![Vec3::zeros(); normals.len()];
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
            triangle.iter().for_each(|&corner| sums[corner as usize] += (b - a).cross(&(c - a)));
        }
        for (normal, sum) in normals.iter_mut().zip(sums).filter(|(normal, _)| **normal == Vec3::zeros()) {
            *normal = Some(unit(sum)).filter(|normal| normal.norm() > 0.0).unwrap_or(UP);
        }
    }
    normals
}
