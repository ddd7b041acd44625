//! The primitives of one glTF node as one FBX mesh, with its skin and its blend shapes.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use retarget_core::data::deformation::Morph;
use retarget_core::data::model::Mesh;
use retarget_core::math::{Affine, Mat3, Vec3, unit};

use super::objects::{Objects, node_id};
use super::skins::{self, Binder, Cluster};
use super::stacks::PERCENT;
use crate::fbx::record::Record;
use crate::fbx::rig::Rig;
use crate::gltf::Surface;

/// A primitive, and where it was in the file's world when it was bound.
pub(super) struct Primitive<'a> {
    pub mesh: &'a Mesh,
    pub surface: &'a Surface,
    pub bound: Affine,
}

/// glTF splits a point wherever its corners look different. Vertices that agree in all of this are one point again.
#[derive(PartialEq, Eq, Hash)]
struct Point {
    position: [u32; 3],
    /// Nodes of the rig, with their weights.
    weights: Vec<(usize, u32)>,
    /// The blend shapes that move it, with their offsets.
    offsets: Vec<(usize, [u32; 3])>,
}

#[derive(Default)]
pub(super) struct Geometry {
    points: IndexSet<Point>,
    /// The transform of the mesh in each node of its skin.
    links: IndexMap<usize, Affine>,
    /// Three points for each face, with the bits of the last one flipped.
    corners: Vec<i32>,
    normals: Vec<f64>,
    /// For each corner, its place among the texture coordinates and the colours.
    corner_vertices: Vec<i32>,
    uvs: Vec<f64>,
    colors: Vec<f64>,
    /// The glTF materials, and each face's place among them.
    pub materials: IndexSet<Option<usize>>,
    face_materials: Vec<i32>,
}

impl Geometry {
    /// Adds a primitive to the mesh of the node `holder`, which has these `morphs`.
    pub fn push(&mut self, primitive: &Primitive, holder: usize, morphs: &[&Morph], rig: &Rig, binder: &Binder) {
        let &Primitive { mesh, surface, bound } = primitive;
        let placed = rig.nodes[holder].inwards() * bound;
        let unplaced = placed.inverse().unwrap_or_else(Affine::identity);
        let mut link = |bone| {
            // What has no weight stays on the mesh's own node.
            let (node, in_node) = binder.link(bone, rig).filter(|&(node, _)| mesh.is_skinned && node != holder)?;
            self.links.entry(node).or_insert(in_node * unplaced);
            Some(node)
        };
        let nodes: Vec<Option<usize>> = mesh.bones.iter().map(&mut link).collect();
        let bits = |vector: Vec3| <[f32; 3]>::from(vector).map(f32::to_bits);
        let point = |vertex: usize| {
            let offsets =
                surface.shapes.iter().take(morphs.len()).map(|shape| shape.get(vertex).copied().unwrap_or_default());
            let shown: Vec3 = offsets.clone().zip(morphs).map(|(offset, morph)| offset * morph.weight).sum();
            let offsets = offsets.enumerate().filter(|(_, offset)| *offset != Vec3::zeros());
            let weights = mesh.influences_of(vertex).iter().filter(|own| own.weight > 0.0);
            Point {
                position: bits(placed.point(mesh.positions[vertex] - shown)),
                weights: weights.filter_map(|own| Some((nodes[own.bone as usize]?, own.weight.to_bits()))).collect(),
                offsets: offsets.map(|(shape, offset)| (shape, bits(placed.linear * offset))).collect(),
            }
        };

        let look = &surface.look;
        let for_normals: Mat3 = unplaced.linear.transpose();
        let is_mirrored = placed.linear.determinant() < 0.0;
        let material = self.materials.insert_full(surface.material).0 as i32;
        // The point of each vertex that a face uses, and its place among the texture coordinates.
        let mut known: Vec<Option<[i32; 2]>> = vec![None; mesh.positions.len()];
        for &[a, b, c] in &mesh.triangles {
            let vertices = if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|vertex| vertex as usize);
            let corners = vertices.map(|vertex| {
                *known[vertex].get_or_insert_with(|| {
                    // FBX counts from the bottom of an image.
                    let [u, v] = look.uvs.get(vertex).copied().unwrap_or_default();
                    self.uvs.extend([u, 1.0 - v].map(f64::from));
                    self.colors.extend(look.colors.get(vertex).unwrap_or(&[1.0; 4]).map(f64::from));
                    [self.points.insert_full(point(vertex)).0 as i32, self.uvs.len() as i32 / 2 - 1]
                })
            });
            let [a, b, c] = corners.map(|[point, _]| point);
            if a != b && b != c && c != a {
                self.corners.extend([a, b, !c]);
                self.corner_vertices.extend(corners.map(|[_, vertex]| vertex));
                let normals = vertices.map(|vertex| <[f32; 3]>::from(unit(for_normals * look.normals[vertex])));
                self.normals.extend(normals.as_flattened().iter().map(|&part| f64::from(part)));
                self.face_materials.push(material);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.corners.is_empty()
    }

    /// Adds the mesh, and returns the id of each morph's channel.
    pub fn add(self, holder: usize, morphs: &[&Morph], rig: &Rig, objects: &mut Objects) -> Vec<i64> {
        let name = &rig.nodes[holder].name;
        let mut layers = vec![
            ("LayerElementNormal", ["", "ByPolygonVertex", "Direct"], vec![Record::leaf("Normals", self.normals)]),
            (
                "LayerElementUV",
                ["UVMap", "ByPolygonVertex", "IndexToDirect"],
                vec![Record::leaf("UV", self.uvs), Record::leaf("UVIndex", self.corner_vertices.clone())],
            ),
            (
                "LayerElementMaterial",
                ["", "ByPolygon", "IndexToDirect"],
                vec![Record::leaf("Materials", self.face_materials)],
            ),
        ];
        if self.colors.iter().any(|&part| part != 1.0) {
            let lists = vec![Record::leaf("Colors", self.colors), Record::leaf("ColorIndex", self.corner_vertices)];
            layers.push(("LayerElementColor", ["Color", "ByPolygonVertex", "IndexToDirect"], lists));
        }
        let listed = layers.iter().map(|&(kind, ..)| {
            Record::group("LayerElement", [Record::leaf("Type", kind), Record::leaf("TypedIndex", 0)])
        });
        let layer = Record::leaf("Layer", 0).with([Record::leaf("Version", 100)]).with(listed);
        let layers = layers.into_iter().map(|(kind, values, lists)| {
            let head = ["Name", "MappingInformationType", "ReferenceInformationType"].into_iter().zip(values);
            let head = head.map(|(key, value)| Record::leaf(key, value));
            Record::leaf(kind, 0).with([Record::leaf("Version", 101)]).with(head).with(lists)
        });
        let positions: Vec<f64> = self.points.iter().flat_map(|point| point.position.map(number)).collect();
        let faces = [
            Record::leaf("Vertices", positions),
            Record::leaf("PolygonVertexIndex", self.corners),
            Record::leaf("GeometryVersion", 124),
        ];
        let geometry =
            objects.add(["Geometry", "Geometry", "Mesh"], name, faces.into_iter().chain(layers).chain([layer]));
        objects.connect(geometry, node_id(holder));

        if !self.links.is_empty() {
            let skin = skins::add(clusters(&self.points, &self.links).into_iter(), holder, rig, objects);
            objects.connect(skin, geometry);
        }
        if morphs.is_empty() {
            return Vec::new();
        }
        let deformer = objects.add(["Deformer", "Deformer", "BlendShape"], name, [Record::leaf("Version", 100)]);
        objects.connect(deformer, geometry);
        let mut shapes: HashMap<usize, Offsets> = HashMap::new();
        for (index, point) in self.points.iter().enumerate() {
            for &(shape, offset) in &point.offsets {
                let shape = shapes.entry(shape).or_default();
                shape.points.push(index as i32);
                shape.offsets.extend(offset.map(number));
            }
        }
        // Importers drop a shape that lists no point.
        let still = || Offsets { points: vec![0], offsets: vec![0.0; 3] };
        let add = |(index, morph): (usize, &&Morph)| {
            shapes.remove(&index).unwrap_or_else(still).add(morph, deformer, objects)
        };
        morphs.iter().enumerate().map(add).collect()
    }
}

fn number(bits: u32) -> f64 {
    f32::from_bits(bits).into()
}

fn clusters(points: &IndexSet<Point>, links: &IndexMap<usize, Affine>) -> IndexMap<usize, Cluster> {
    let empty = |(&node, &bone_from_mesh)| (node, Cluster { bone_from_mesh, points: Vec::new(), weights: Vec::new() });
    let mut clusters: IndexMap<usize, Cluster> = links.iter().map(empty).collect();
    for (index, point) in (0..).zip(points) {
        for &(node, weight) in &point.weights {
            let Cluster { points, weights, .. } = &mut clusters[&node];
            // A vertex may name one bone twice.
            let earlier = points.pop_if(|last| *last == index).and_then(|_| weights.pop());
            points.push(index);
            weights.push(earlier.unwrap_or_default() + number(weight));
        }
    }
    clusters
}

/// The points that a blend shape moves.
#[derive(Default)]
struct Offsets {
    points: Vec<i32>,
    offsets: Vec<f64>,
}

impl Offsets {
    /// Adds the shape to a deformer, and returns the id of its channel.
    fn add(self, morph: &Morph, deformer: i64, objects: &mut Objects) -> i64 {
        let normals = Record::leaf("Normals", vec![0.0f64; self.offsets.len()]);
        let lists = [
            Record::leaf("Version", 100),
            Record::leaf("Indexes", self.points),
            Record::leaf("Vertices", self.offsets),
            normals,
        ];
        let shape = objects.add(["Geometry", "Geometry", "Shape"], &morph.name, lists);
        let weight = f64::from(morph.weight) * PERCENT;
        let settings = [
            Record::leaf("Version", 100),
            Record::group("Properties70", [Record::property("DeformPercent", ["Number", ""], "A+", [weight.into()])]),
            Record::leaf("DeformPercent", weight),
            Record::leaf("FullWeights", vec![PERCENT]),
        ];
        let channel = objects.add(["Deformer", "SubDeformer", "BlendShapeChannel"], &morph.name, settings);
        objects.connect(channel, deformer);
        objects.connect(shape, channel);
        channel
    }
}
