//! What a bone carries beyond its own shape: the things that a hand holds, and ears, tails and hair.

use std::collections::BTreeMap;

use super::TargetBody;
use super::skin::Vertex;
use super::surface::flesh_by_bone;
use crate::data::model::Model;
use crate::math::hull::{directions, extremes, farthest_first, greatest};
use crate::math::patch::{POINTS, Patch};
use crate::math::{Rigid, Vec3};

/// The outermost points are those in this many directions.
const DIRECTIONS: usize = 128;
/// A held thing is cut into up to this many pieces of this many points, which are kept out of the body.
const PIECES: (usize, usize) = (12, 10);
/// A blade has vertices only at its ends, so its edges get a point about this often, in metres.
const SPACING: f32 = 0.08;

/// Skin that is stiff on a bone. It is posed as one more bone, which starts at its pivot with its carrier's axes.
#[derive(Debug, Clone)]
pub struct Attachment {
    /// The bone of the rig that carries it.
    pub bone: usize,
    /// The arm that holds it; none if it hangs on the trunk or the head.
    pub arm: Option<usize>,
    /// The point that it turns about, in the bone's frame.
    pub pivot: Vec3,
    /// The joints that turn it, each with its rest place seen from the pivot. With none, only the wrist can.
    pub sockets: Vec<(usize, Rigid)>,
    /// Its outermost points, seen from the pivot.
    pub outline: Vec<Vec3>,
    /// If it is held, the outermost points of each of its pieces.
    pub pieces: Vec<Vec<Vec3>>,
}

impl Attachment {
    /// Where it is in a pose of the rig, if no socket has moved.
    pub fn in_pose(&self, pose: &[Rigid]) -> Rigid {
        pose[self.bone] * Rigid::shift(self.pivot)
    }

    /// The outline and then the pieces, as patches on a bone with this index.
    pub fn patches(&self, bone: usize) -> impl Iterator<Item = Patch> {
        [&self.outline].into_iter().chain(&self.pieces).map(move |points| Patch::rigid(bone, points, 0.0))
    }
}

/// What each hand holds, and then what hangs.
pub(super) fn find(model: &Model, body: &TargetBody) -> Vec<Attachment> {
    let rig = &body.rig;
    let mut attachments: Vec<_> = (0..rig.bone_map.limbs.len()).filter_map(|arm| held(model, body, arm)).collect();
    let rest = model.skeleton.rest_world();
    for (socket, (bone, places)) in hanging(model, body) {
        let pivot = body.stage.point(rest[socket].translation);
        attachments.push(new(model, body, (bone, pivot), &[socket], &places));
    }
    attachments
}

fn new(
    model: &Model,
    body: &TargetBody,
    (bone, pivot): (usize, Vec3),
    sockets: &[usize],
    places: &[Vec3],
) -> Attachment {
    let carrier = body.rig.rest[bone];
    let from_stage = Rigid::new(pivot, carrier.rotation).inverse();
    let rest = model.skeleton.rest_world();
    let points: Vec<Vec3> = places.iter().map(|&place| from_stage.point(place)).collect();
    Attachment {
        bone,
        arm: None,
        pivot: carrier.inverse().point(pivot),
        sockets: sockets.iter().map(|&joint| (joint, from_stage * body.stage.joint(rest[joint]))).collect(),
        outline: outermost(&points, POINTS),
        pieces: Vec::new(),
    }
}

/// All that a hand holds turns as one, about the palm: a sword may be several meshes.
fn held(model: &Model, body: &TargetBody, arm: usize) -> Option<Attachment> {
    let vertices: Vec<&Vertex> = body.skin.vertices.iter().filter(|vertex| body.holder(vertex) == Some(arm)).collect();
    let hand = body.rig.bone_map.limbs[arm].last();
    let socket = |vertex: &&Vertex| {
        let mesh = &model.meshes[vertex.mesh as usize];
        let joint = if mesh.is_skinned { vertex.joint } else { mesh.bones[0].joint };
        riders(model, body, joint).last()
    };
    // A socket may be on a finger, or on a hand's second joint.
    let carrier = |vertex: &&Vertex| body.carriers[vertex.joint];
    let first = carrier(vertices.first()?);
    let bone = first.filter(|_| vertices.iter().all(|vertex| carrier(vertex) == first)).unwrap_or(hand);
    let mut sockets = vertices.iter().map(socket).collect::<Option<Vec<usize>>>().unwrap_or_default();
    sockets.sort_unstable();
    sockets.dedup();
    // A small mesh that sits right on the hand may be a gauntlet.
    if vertices.iter().all(|vertex| vertex.bone.is_some()) && sockets.iter().any(|&joint| !model.nodes[joint].is_bone) {
        sockets.clear();
    }
    let places = with_edges(model, &vertices);
    let palm = body.rig.rest[hand].point(body.palm(arm).0);
    let mut held = Attachment { arm: Some(arm), ..new(model, body, (bone, palm), &sockets, &places) };

    let from_stage = held.in_pose(&body.rig.rest).inverse();
    let points: Vec<Vec3> = places.iter().map(|&place| from_stage.point(place)).collect();
    let seeds = farthest_first(&points, (0..points.len()).collect(), PIECES.0);
    let mut pieces = vec![Vec::new(); seeds.len()];
    for &point in &points {
        pieces[greatest(seeds.iter().map(|&seed| -(points[seed] - point).norm()))?].push(point);
    }
    held.pieces = pieces.iter().filter(|piece| !piece.is_empty()).map(|piece| outermost(piece, PIECES.1)).collect();
    Some(held)
}

/// The skin that reaches out of the trunk's shapes, by the topmost joint that has any of it: a joint above that may
/// carry a scalp or a waistband. Each comes with its bone.
fn hanging(model: &Model, body: &TargetBody) -> BTreeMap<usize, (usize, Vec<Vec3>)> {
    let mut outer: BTreeMap<usize, (usize, Vec<Vec3>)> = BTreeMap::new();
    let flesh = flesh_by_bone(&body.rig, &body.skin);
    for bone in body.rig.bone_map.trunk() {
        // The flesh is in the order of the skin.
        let mut flesh = flesh[bone].iter().filter(|vertex| vertex.is_body).peekable();
        for vertex in body.skin.of_bone(bone) {
            if flesh.next_if(|own| std::ptr::eq(**own, vertex)).is_none() {
                outer.entry(vertex.joint).or_insert((bone, Vec::new())).1.push(vertex.place);
            }
        }
    }
    let mut hanging: BTreeMap<usize, (usize, Vec<Vec3>)> = BTreeMap::new();
    for (&joint, (bone, places)) in &outer {
        if let Some(top) = riders(model, body, joint).filter(|above| outer.contains_key(above)).last() {
            hanging.entry(top).or_insert((*bone, Vec::new())).1.extend(places);
        }
    }
    hanging
}

/// A joint and those above it, as far as they only ride on the body: they carry none of its bones.
fn riders<'a>(model: &'a Model, body: &'a TargetBody, joint: usize) -> impl Iterator<Item = usize> + 'a {
    let carries =
        |joint: usize| body.rig.bones.iter().any(|bone| model.skeleton.lineage(bone.joint).any(|at| at == joint));
    model
        .skeleton
        .lineage(joint)
        .take_while(move |&above| body.carriers[above] == body.carriers[joint] && !carries(above))
}

/// The places of some vertices, and more along the edges between them.
fn with_edges(model: &Model, vertices: &[&Vertex]) -> Vec<Vec3> {
    let mut places: Vec<Vec3> = vertices.iter().map(|vertex| vertex.place).collect();
    for own in vertices.chunk_by(|a, b| a.mesh == b.mesh) {
        let place = |index: u32| own.binary_search_by_key(&index, |vertex| vertex.index).ok().map(|at| own[at].place);
        let edges = model.meshes[own[0].mesh as usize].triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        for (from, to) in edges.filter_map(|[from, to]| place(from).zip(place(to))) {
            let steps = ((to - from).norm() / SPACING).min(POINTS as f32) as usize;
            places.extend((1..steps).map(|step| from.lerp(&to, step as f32 / steps as f32)));
        }
    }
    places
}

fn outermost(points: &[Vec3], most: usize) -> Vec<Vec3> {
    farthest_first(points, extremes(points, directions(DIRECTIONS)), most).into_iter().map(|at| points[at]).collect()
}
