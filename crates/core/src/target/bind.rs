//! The pose in which a character's skin was bound. It is measured in that, if its rest pose is a frame of some action.

use super::{Skin, TargetBody};
use crate::anatomy::{BoneMap, LimbKind, Part, asymmetry};
use crate::data::model::Model;
use crate::math::rotation::aligning;
use crate::math::signal::mean;
use crate::math::{Affine, LEFT, Rigid, UP, Vec3, angle_between, best_by, nearest_axis};

/// The bind pose must be this much tidier than the rest pose to be preferred; see [`disorder`].
const TIDIER: f32 = 0.015;
/// Bent knees count for this much, beside asymmetry. Many characters are made to rest with them.
const SLACK: f32 = 0.075;
/// A sole that tilts by less than this stands on the floor, in radians.
const FLAT: f32 = 0.1;

/// Each weighted joint as it was bound, in the space of the mesh and at the rest pose's scale.
///
/// A joint without weights shows nothing: some exporters write the identity for its inverse bind matrix.
pub(super) fn joints(model: &Model, skin: &Skin) -> Option<Vec<Option<Rigid>>> {
    let skinned = model.meshes.iter().filter(|mesh| mesh.is_skinned);
    let mesh = skinned.max_by_key(|mesh| (mesh.bones.len(), mesh.positions.len()))?;
    let mut bound: Vec<Option<Affine>> = vec![None; model.nodes.len()];
    for bone in mesh.bones.iter().filter(|bone| skin.is_bound_to(bone.joint)) {
        let unstretch = Affine { linear: model.nodes[bone.joint].stretch.try_inverse()?, translation: Vec3::zeros() };
        bound[bone.joint] = Some(bone.node_from_mesh.inverse()? * unstretch);
    }
    let scale = bound.iter().flatten().next()?.linear.determinant().cbrt();
    let rigid = |bound: Affine| {
        let linear = bound.linear * scale.signum();
        Rigid::new(bound.translation / scale, aligning((UP, LEFT), (linear * UP, linear * LEFT)))
    };
    scale.is_normal().then(|| bound.into_iter().map(|bound| bound.map(rigid)).collect())
}

/// Where the joints belong in the world, if the bind pose is tidier than the rest pose in which `body` was measured.
///
/// Only the body is posed. A sword that was bound somewhere else stays in its hand.
pub(super) fn tidier_pose(model: &Model, body: &TargetBody) -> Option<Vec<Option<Rigid>>> {
    let TargetBody { rig, stage, .. } = body;
    let bone_map = &rig.bone_map;
    let rest = model.skeleton.rest_world();
    let bound = joints(model, &body.skin)?;
    let turn = |joint: usize| Some(bound[joint]?.rotation * (stage.turn * rest[joint].rotation).inverse());
    let mut pose = rig.rest.clone();
    let mut turns = Vec::new();
    for (index, bone) in rig.bones.iter().enumerate() {
        // A bone without weights turns as its twist bones do, or else as a bone next to it.
        let carried = (0..rest.len()).filter(|&joint| body.carriers[joint] == Some(index));
        let children = rig.bones.iter().filter(|child| child.parent == Some(index)).map(|child| child.joint);
        let own = [bone.joint].into_iter().chain(carried).find_map(turn);
        turns.push(own.or(bone.parent.map(|parent| turns[parent])).or_else(|| children.into_iter().find_map(turn))?);
        pose[index].rotation = turns[index] * pose[index].rotation;
    }
    rig.connect(&mut pose);
    if disorder(bone_map, &pose) + TIDIER >= disorder(bone_map, &rig.rest) {
        return None;
    }

    let up = nearest_axis(bone_map.leg_axis(&pose) + bone_map.trunk_axis(&pose));
    let upright = aligning((up, bone_map.across_sockets(LimbKind::Leg, &pose)), (UP, LEFT));
    rig.turn(&mut pose, bone_map.hips, upright);
    let lift = Rigid::shift(-UP * depth_in_floor(body, &pose));
    let placed = |(joint, carrier): (&Rigid, &Option<usize>)| {
        let bone = (*carrier)?;
        Some(stage.in_world(lift * pose[bone] * rig.rest[bone].inverse() * stage.joint(*joint)))
    };
    Some(rest.iter().zip(&body.carriers).map(placed).collect())
}

/// How far a pose is from neutral: zero if it is symmetric, with straight legs.
fn disorder(bone_map: &BoneMap, pose: &[Rigid]) -> f32 {
    let slack = bone_map
        .limbs_of(LimbKind::Leg)
        .map(|leg| 1.0 - (leg.tip_in(pose) - pose[leg.upper].translation).norm() / leg.length_in(pose));
    asymmetry(bone_map, pose) + SLACK * mean(slack)
}

/// The height of the `standing` pose's soles over the floor of the rest pose, with the hips where they rest.
///
/// Only a flat sole shows a floor. Without one the legs were posed under the hips, which are at their standing height.
fn depth_in_floor(TargetBody { rig, surface, .. }: &TargetBody, standing: &[Rigid]) -> f32 {
    let legs = || (0..rig.bone_map.limbs.len()).filter(|&limb| rig.bone_map.is_foot(Part::End(limb)));
    let sole = |leg: usize, pose: &[Rigid]| surface.patches[surface.of_part[&Part::End(leg)]].lowest(pose, UP);
    let is_flat = |leg: &usize| {
        let foot = rig.bone_map.limbs[*leg].last();
        angle_between(rig.rest[foot].rotation * standing[foot].rotation.inverse() * UP, UP) < FLAT
    };
    let lowest = best_by(legs(), |&leg| -sole(leg, &rig.rest)).filter(is_flat);
    lowest.map_or(0.0, |_| legs().map(|leg| sole(leg, standing)).fold(f32::MAX, f32::min))
}
