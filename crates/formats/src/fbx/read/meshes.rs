//! The meshes of an FBX character as glTF, with their skins and blend shapes.

use indexmap::IndexSet;
use retarget_core::data::model;
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::math::{Affine, Mat3, UP, Vec3};
use retarget_core::wording::quote;
use serde_json::{Value, json};
use ufbx::{BlendChannel, Mesh, MeshPart, Node};

use super::{gltf_node, materials, skin, vector};
use crate::gltf::builder::Builder;

/// FBX has a look for each corner of a face, and glTF for each vertex. These are its bits.
#[derive(PartialEq, Eq, Hash)]
struct Vertex {
    point: u32,
    normal: [u32; 3],
    uv: [u32; 2],
    color: [u32; 4],
}

/// A mesh on its way to glTF.
struct Source<'a> {
    mesh: &'a Mesh,
    /// From the geometry to the glTF mesh. A skin has this in its bind matrices.
    placed: Affine,
    skin: Option<model::Mesh>,
    shapes: Vec<&'a BlendChannel>,
    has_colors: bool,
}

/// The mesh that a node shows, if it has faces, and its skin.
pub(super) fn of(
    node: &Node,
    builder: &mut Builder,
    warnings: &mut Vec<Warning>,
) -> Result<Option<(Value, Option<Value>)>> {
    let Some(mesh) = node.mesh.as_ref().filter(|mesh| mesh.num_triangles > 0) else { return Ok(None) };
    let mut skin = skin::mesh(node);
    if let Some(count @ 1..) = skin.as_mut().map(|skin| skin::adopt_strays(skin, node)) {
        let name = quote(&node.element.name);
        let message =
            format!("the mesh {name} has vertices without weights, {count} in all, so each follows the nearest bone");
        warnings.push(Warning::new(WarningKind::Skeleton, message));
    }
    if skin.as_ref().map_or(!mesh.skin_deformers.is_empty(), |skin| skin.bones.len() > usize::from(u16::MAX)) {
        return Err(damaged("skin"));
    }
    let placed = skin::affine(&if skin.is_some() { ufbx::Matrix::identity() } else { node.geometry_to_node });
    let source = Source { mesh, placed, skin, shapes: shapes(node), has_colors: shows_colors(node) };

    let mut primitives = Vec::new();
    for part in mesh.material_parts.iter().filter(|part| part.num_triangles > 0) {
        let mut primitive = source.primitive(part, builder)?;
        if let Some(material) = node.materials.get(part.index as usize) {
            primitive["material"] = material.element.typed_id.into();
        }
        primitives.push(primitive);
    }
    let name: &str = &node.element.name;
    let mut written = json!({ "name": name, "primitives": primitives });
    if !source.shapes.is_empty() {
        let weight = |shape: &&BlendChannel| if shape.weight.is_finite() { shape.weight } else { 0.0 };
        written["weights"] = source.shapes.iter().map(weight).collect();
        written["extras"]["targetNames"] = source.shapes.iter().map(|shape| &*shape.element.name).collect();
    }
    Ok(Some((written, source.skin.map(|skin| skin_of(&skin, builder)).transpose()?)))
}

pub(super) fn shapes(node: &Node) -> Vec<&BlendChannel> {
    let deformers = node.mesh.iter().flat_map(|mesh| mesh.blend_deformers.iter());
    deformers.flat_map(|deformer| deformer.channels.iter()).map(|channel| &**channel).collect()
}

/// Whether a mesh is painted by its vertex colours. Under a texture they are masks for a shader, and glTF would tint it.
pub(super) fn shows_colors(node: &Node) -> bool {
    node.mesh.as_ref().is_some_and(|mesh| mesh.vertex_color.exists)
        && node.materials.iter().all(|own| own.textures.is_empty())
}

fn damaged(what: &str) -> Error {
    Error::malformed(format!("the mesh has a damaged {what}")).with_help("export the character again")
}

fn skin_of(skin: &model::Mesh, builder: &mut Builder) -> Result<Value> {
    let matrix = |bone: &model::Bone| {
        let mut matrix = bone.node_from_mesh.linear.to_homogeneous();
        matrix.fixed_view_mut::<3, 1>(0, 3).copy_from(&bone.node_from_mesh.translation);
        std::array::from_fn(|index| matrix[index])
    };
    let matrices: Vec<[f32; 16]> = skin.bones.iter().map(matrix).collect();
    if !matrices.as_flattened().iter().all(|value| value.is_finite()) {
        return Err(damaged("bind pose"));
    }
    let joints: Option<Vec<usize>> = skin.bones.iter().map(|bone| gltf_node(bone.joint as u32)).collect();
    let joints = joints.ok_or_else(|| damaged("skin"))?;
    Ok(json!({ "joints": joints, "inverseBindMatrices": builder.values(&matrices) }))
}

impl Source<'_> {
    fn primitive(&self, part: &MeshPart, builder: &mut Builder) -> Result<Value> {
        let (vertices, triangles) = self.triangles(part).ok_or_else(|| damaged("face"))?;
        builder.make_room(vertices.len().saturating_mul(size_of::<[f32; 3]>() * self.shapes.len()))?;
        let of_points = |place: &dyn Fn(usize) -> Vec3| {
            let places: Vec<[f32; 3]> = vertices.iter().map(|vertex| place(vertex.point as usize).into()).collect();
            places
                .as_flattened()
                .iter()
                .all(|value| value.is_finite())
                .then_some(places)
                .ok_or_else(|| damaged("vertex"))
        };
        let positions = of_points(&|point| self.placed.point(vector(self.mesh.vertices[point])))?;
        let normals: Vec<_> = vertices.iter().map(|vertex| vertex.normal.map(f32::from_bits)).collect();
        let uvs: Vec<_> = vertices.iter().map(|vertex| vertex.uv.map(f32::from_bits)).collect();
        let mut attributes = json!({
            "POSITION": builder.positions(&positions),
            "NORMAL": builder.floats(&normals),
            "TEXCOORD_0": builder.floats(&uvs),
        });
        if self.has_colors {
            let colors: Vec<_> = vertices.iter().map(|vertex| vertex.color.map(f32::from_bits)).collect();
            attributes["COLOR_0"] = builder.floats(&colors).into();
        }
        for (skin, set) in
            self.skin.iter().flat_map(|skin| (0..skin.influences_per_vertex / 4).map(move |set| (skin, set)))
        {
            let four = |vertex: &Vertex| {
                let own = &skin.influences_of(vertex.point as usize)[4 * set..];
                (std::array::from_fn(|at| own[at].bone as u16), std::array::from_fn(|at| own[at].weight))
            };
            let (joints, weights): (Vec<[u16; 4]>, Vec<[f32; 4]>) = vertices.iter().map(four).unzip();
            attributes[format!("JOINTS_{set}")] = builder.joints(&joints).into();
            attributes[format!("WEIGHTS_{set}")] = builder.floats(&weights).into();
        }
        let mut primitive = json!({ "attributes": attributes, "indices": builder.indices(&triangles) });
        if !self.shapes.is_empty() {
            let target = |channel: &&BlendChannel| {
                let offset = |point: usize| {
                    let offset = channel.target_shape.as_ref().map(|shape| shape.get_vertex_offset(point));
                    self.placed.linear * offset.map_or(Vec3::zeros(), vector)
                };
                Ok(json!({ "POSITION": builder.positions(&of_points(&offset)?) }))
            };
            primitive["targets"] = self.shapes.iter().map(target).collect::<Result<_>>()?;
        }
        Ok(primitive)
    }

    /// The distinct vertices of a part's faces, and their triangles. None if an index is out of range.
    fn triangles(&self, part: &MeshPart) -> Option<(IndexSet<Vertex>, Vec<[u32; 3]>)> {
        let mesh = self.mesh;
        let for_normals = self.placed.linear.try_inverse().unwrap_or_else(Mat3::identity).transpose();
        let mut vertices = IndexSet::new();
        let mut vertex = |corner: u32| {
            let at = corner as usize;
            let point = *mesh.vertex_indices.get(at).filter(|&&point| (point as usize) < mesh.vertices.len())?;
            let normal = mesh.vertex_normal.indices.get(at).and_then(|&at| mesh.vertex_normal.values.get(at as usize));
            let normal = normal.and_then(|&normal| (for_normals * vector(normal)).try_normalize(1e-12));
            let normal = normal.filter(|normal| normal.sum().is_finite()).unwrap_or(UP);
            let uv = mesh.vertex_uv.indices.get(at).and_then(|&at| mesh.vertex_uv.values.get(at as usize));
            // glTF counts from the top of an image.
            let uv = uv.map(|uv| [uv.x as f32, 1.0 - uv.y as f32]).filter(|[u, v]| (u + v).is_finite());
            let (normal, uv) = (<[f32; 3]>::from(normal).map(f32::to_bits), uv.unwrap_or_default().map(f32::to_bits));
            let color = mesh.vertex_color.indices.get(at).and_then(|&at| mesh.vertex_color.values.get(at as usize));
            let color =
                color.filter(|_| self.has_colors).map_or([1.0; 4], |color| [color.x, color.y, color.z, color.w]);
            let color = color.map(|part| (materials::share(part) as f32).to_bits());
            Some(vertices.insert_full(Vertex { point, normal, uv, color }).0 as u32)
        };
        let is_mirrored = self.placed.linear.determinant() < 0.0;
        let (mut triangles, mut corners) = (Vec::new(), vec![0; 3 * mesh.max_face_triangles]);
        for &face in part.face_indices.iter() {
            let count = mesh.triangulate_face(&mut corners, *mesh.faces.get(face as usize)?) as usize;
            for corners in corners.chunks_exact(3).take(count) {
                let [a, b, c] = [vertex(corners[0])?, vertex(corners[1])?, vertex(corners[2])?];
                triangles.push(if is_mirrored { [a, c, b] } else { [a, b, c] });
            }
        }
        (!triangles.is_empty()).then_some((vertices, triangles))
    }
}
