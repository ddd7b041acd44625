//! Points that follow the nodes, as the vertices of a skinned mesh do.

use multiversion::multiversion;

use super::lanes::{Lanes, Transforms, Vectors};
use crate::data::model::Model;
use crate::math::Vec3;
use crate::target::Vertex;

/// One node's share of a point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Share {
    pub joint: usize,
    /// The point in the node's space, times the weight.
    pub offset: [f32; 3],
    pub weight: f32,
}

#[derive(Debug, Clone)]
pub(super) struct Point {
    /// Where the point is on the stage, in the rest pose.
    pub rest: Vec3,
    pub terms: Vec<Share>,
}

/// The points that stand for a part of the body.
#[derive(Debug, Clone)]
pub(super) struct PointCloud {
    /// The bone of the rig that the part is named after.
    pub bone: usize,
    pub points: Vec<Point>,
    /// False if the points are joints, which lie at an unknown depth in the body.
    pub is_surface: bool,
}

impl Point {
    /// A vertex of the skin, with all of its weights.
    pub fn of_vertex(model: &Model, vertex: &Vertex) -> Self {
        let mesh = &model.meshes[vertex.mesh as usize];
        let index = vertex.index as usize;
        let influences = &mesh.influences[index * mesh.influences_per_vertex..][..mesh.influences_per_vertex];
        let terms = influences.iter().filter(|influence| influence.weight > 0.0).map(|influence| {
            let bone = &mesh.bones[influence.bone as usize];
            let weight = influence.weight;
            Share {
                joint: bone.joint,
                offset: (bone.node_from_mesh.point(mesh.positions[index]) * weight).into(),
                weight,
            }
        });
        Self { rest: vertex.place, terms: terms.collect() }
    }
}

impl PointCloud {
    pub fn joints(&self) -> impl Iterator<Item = usize> + '_ {
        self.points.iter().flat_map(|point| &point.terms).map(|term| term.joint)
    }
}

#[inline(always)]
pub(super) fn blend(terms: &[Share], nodes: &[Transforms]) -> Vectors {
    let mut sum = Vectors::ZERO;
    for term in terms {
        let node = &nodes[term.joint];
        sum = sum + (node.vector(Vectors::all(term.offset)) + node.origin * Lanes::all(term.weight));
    }
    sum
}

/// Replaces `places` with where the points are.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn place(cloud: &PointCloud, nodes: &[Transforms], places: &mut Vec<Vectors>) {
    places.clear();
    for point in &cloud.points {
        places.push(blend(&point.terms, nodes));
    }
}

/// The height of the lowest point.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn lowest(cloud: &PointCloud, nodes: &[Transforms]) -> Lanes {
    let mut lowest = Lanes::all(f32::MAX);
    for point in &cloud.points {
        lowest = lowest.min(blend(&point.terms, nodes).y);
    }
    lowest
}
