//! Chooses the pose by which a character is measured: its rest pose, unless that is a frame of some animation.

use crate::anatomy::{BoneMap, LimbKind, Neutral, asymmetry};
use crate::data::model::Model;
use crate::math::rotation::aligning;
use crate::math::signal::mean;
use crate::math::{Affine, LEFT, Rigid, UP, Vec3, angle_between, nearest_axis, unit};

/// The bind pose must be this much tidier than the rest pose to be preferred; see [`disorder`].
const TIDIER: f32 = 0.06;
/// A body whose legs and trunk both tilt by more than this leans as a whole, in radians.
const LEANING: f32 = 0.14;

/// The neutral pose, and whether it is the bind pose.
pub(super) fn find(model: &Model, bone_map: &BoneMap) -> (Neutral, bool) {
    let rest = model.skeleton.rest_world();
    match bind_pose(model, bone_map) {
        Some(bind) if disorder(bone_map, &bind.pose) + TIDIER < disorder(bone_map, &rest) => (bind, true),
        _ => (Neutral { up: own_up(bone_map, &rest), pose: rest }, false),
    }
}

/// How far a pose is from neutral: zero if it is symmetric, with straight legs.
fn disorder(bone_map: &BoneMap, pose: &[Rigid]) -> f32 {
    let slack = bone_map
        .limbs_of(LimbKind::Leg)
        .map(|leg| 1.0 - (leg.tip_in(pose) - pose[leg.upper].translation).norm() / leg.length_in(pose));
    asymmetry(bone_map, pose) + 0.3 * mean(slack)
}

fn own_up(bone_map: &BoneMap, pose: &[Rigid]) -> Vec3 {
    let (legs, trunk) = (bone_map.leg_axis(pose), bone_map.trunk_axis(pose));
    let tilt = angle_between(legs, UP).min(angle_between(trunk, UP));
    if tilt > LEANING && angle_between(legs, trunk) < tilt { unit(legs + trunk) } else { UP }
}

/// The pose in which the skin was bound, in the space of its mesh, at the rest pose's scale.
fn bind_pose(model: &Model, bone_map: &BoneMap) -> Option<Neutral> {
    let skinned = model.meshes.iter().filter(|mesh| mesh.is_skinned);
    let mesh = skinned.max_by_key(|mesh| (mesh.bones.len(), mesh.positions.len()))?;
    let mut bound: Vec<Option<Affine>> = vec![None; model.nodes.len()];
    for bone in &mesh.bones {
        let unstretch = Affine { linear: model.nodes[bone.joint].stretch.try_inverse()?, translation: Vec3::zeros() };
        bound[bone.joint] = Some(bone.node_from_mesh.inverse()? * unstretch);
    }
    let scale = bound[bone_map.hips]?.linear.determinant().cbrt();
    let rigid = |bound: Affine| {
        let linear = bound.linear * scale.signum();
        Rigid::new(bound.translation / scale, aligning((UP, LEFT), (linear * UP, linear * LEFT)))
    };
    let mut pose: Vec<Rigid> = Vec::new();
    for ((bound, rest), parent) in bound.iter().zip(model.skeleton.rest()).zip(model.skeleton.parents()) {
        pose.push(bound.map_or_else(|| parent.map_or(*rest, |parent| pose[parent] * *rest), rigid));
    }
    let is_whole = bone_map.limbs.iter().all(|limb| bound[limb.upper].is_some()) && scale.is_normal();
    is_whole.then(|| Neutral { up: nearest_axis(bone_map.leg_axis(&pose) + bone_map.trunk_axis(&pose)), pose })
}
