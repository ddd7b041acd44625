//! Points that follow the nodes, as the vertices of a skinned mesh do.

use fearless_simd::prelude::*;

use crate::data::model::Model;
use crate::math::Vec3;
use crate::math::lanes::{Affines, Floats, Lanes, Vectors, vectorised};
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
        let terms = mesh.influences_of(index).iter().filter(|influence| influence.weight > 0.0).map(|influence| {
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
pub(super) fn blend<S: Simd>(simd: S, terms: &[Share], nodes: &[Affines]) -> Vectors<S> {
    let mut sum = Vectors::zero(simd);
    for term in terms {
        let node = &nodes[term.joint];
        let turned = node.vector(Vectors::splat(simd, term.offset.into()));
        sum = sum + Vectors::load(simd, &node.origin).mul_add(Floats::splat(simd, term.weight), turned);
    }
    sum
}

/// Replaces `places` with where the points are.
pub(super) fn place(cloud: &PointCloud, nodes: &[Affines], places: &mut Vec<[Lanes; 3]>) {
    places.clear();
    vectorised!(simd => for point in &cloud.points {
        places.push(blend(simd, &point.terms, nodes).stored());
    });
}

/// The height of the lowest point.
#[inline(always)]
pub(super) fn lowest<S: Simd>(simd: S, cloud: &PointCloud, nodes: &[Affines]) -> Floats<S> {
    let mut lowest = Floats::splat(simd, f32::MAX);
    for point in &cloud.points {
        lowest = blend(simd, &point.terms, nodes).y.min(lowest);
    }
    lowest
}
