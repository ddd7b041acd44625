//! How far from a joint the skin that it moves can be: the lever of an error in its rotation.

use crate::data::clip::LocalClip;
use crate::data::model::Model;
use crate::data::skeleton::Skeleton;
use crate::math::Vec3;

/// Lighter weights are an exporter's noise, and move nothing visibly.
const LEAST_WEIGHT: f32 = 0.01;
/// Every joint counts as having skin this far out, in metres on the stage: a game may attach something to it.
const LEAST_RADIUS: f32 = 0.03;
/// The least radius in a file without a mesh, whose skin is unknown: about a head, in metres on the stage.
const BARE_RADIUS: f32 = 0.2;

/// For each joint, the distance to the farthest vertex that is weighted to it. `metre` is a metre on the stage, in the
/// file's units.
pub fn skin_radii(model: &Model, metre: f32) -> Vec<f32> {
    let least = metre * if model.meshes.is_empty() { BARE_RADIUS } else { LEAST_RADIUS };
    let mut squares = vec![least * least; model.nodes.len()];
    for mesh in &model.meshes {
        for (&position, influences) in mesh.positions.iter().zip(mesh.influences.chunks(mesh.influences_per_vertex)) {
            for influence in influences.iter().take_while(|influence| influence.weight >= LEAST_WEIGHT) {
                let bone = &mesh.bones[influence.bone as usize];
                let offset = model.nodes[bone.joint].stretch * bone.node_from_mesh.point(position);
                squares[bone.joint] = squares[bone.joint].max(offset.norm_squared());
            }
        }
    }
    squares.into_iter().map(f32::sqrt).collect()
}

/// For each joint, the farthest that its skin and all skin below it can be, however the joints are turned.
pub(super) fn reaches(clip: &LocalClip, skeleton: &Skeleton, radii: &[f32]) -> Vec<f32> {
    let mut reaches = radii.to_vec();
    for (joint, parent) in skeleton.parents().iter().enumerate().rev() {
        if let Some(parent) = *parent {
            let length = clip.tracks[joint].translations.iter().map(Vec3::norm_squared).fold(0.0, f32::max).sqrt();
            reaches[parent] = reaches[parent].max(length + reaches[joint]);
        }
    }
    reaches
}
