//! What is measured of a character's joints. It is quick to make, so every conversion can afford it.

use std::sync::Arc;

use super::cloud::{Point, PointCloud};
use super::posture::Posture;
use super::seams::Seams;
use crate::anatomy::{BoneMap, Limb, Role};
use crate::data::model::Model;
use crate::math::hull::{directions, extremes};
use crate::math::signal::spread;
use crate::math::{Affine, Vec3};
use crate::target::TargetBody;

/// The outline of a foot or a hand is its farthest vertices in this many directions, out of this many.
const OUTLINE: (usize, usize) = (16, 200);

/// A character's bones and seams, worked out once. Bones are those of its rig.
#[derive(Debug, Clone)]
pub struct MeasuredRig {
    pub(super) bone_map: BoneMap,
    /// The transform from the character's world to the stage.
    pub(super) stage: Affine,
    pub(super) stride_scale: f32,
    /// The name of each bone's role. A bone without a role has its parent's, and a creature's has its joint's name.
    pub(super) roles: Vec<String>,
    /// What a warning calls each bone.
    names: Arc<[String]>,
    /// For each bone, its node and the change from its anatomical frame to that node's space.
    pub(super) mounts: Vec<(usize, Affine)>,
    /// The bones that leave their roll to twist joints.
    pub(super) twisted: Vec<usize>,
    /// A rough outline of each limb's foot or hand; none if it has no skin.
    pub(super) outlines: Vec<Option<PointCloud>>,
    pub(super) seams: Seams,
    pub(super) posture: Posture,
}

impl MeasuredRig {
    pub fn new(model: &Model, body: &TargetBody) -> Self {
        let rig = &body.rig;
        let (stage, rest) = on_stage(model, body);
        let mount = |bone: usize| {
            let joint = rig.bones[bone].joint;
            (joint, rest[joint].inverse().unwrap_or(Affine::identity()) * rig.rest[bone].into())
        };
        let mounts: Vec<_> = (0..rig.bones.len()).map(mount).collect();
        Self {
            bone_map: rig.bone_map.clone(),
            stage,
            stride_scale: body.stride_scale(),
            roles: roles(model, body),
            names: rig.names.clone(),
            twisted: body.twists.iter().map(|twist| twist.bone).collect(),
            outlines: rig.bone_map.limbs.iter().map(|limb| outline(model, body, limb)).collect(),
            seams: Seams::new(model, rig, &rest),
            posture: Posture::new(body, &mounts),
            mounts,
        }
    }

    /// Every node that is read, with repeats.
    pub(super) fn joints(&self) -> impl Iterator<Item = usize> + '_ {
        let outlines = self.outlines.iter().flatten().flat_map(PointCloud::joints);
        self.mounts.iter().map(|&(joint, _)| joint).chain(self.seams.joints()).chain(outlines)
    }

    /// What the two joints of a seam are called: by their roles, their names or their nodes' indices.
    pub(super) fn sides(&self, model: &Model, seam: usize) -> [String; 2] {
        self.seams.sides(seam).map(|joint| {
            let bone = self.mounts.iter().position(|&(other, _)| other == joint);
            let name = bone.map_or(&model.skeleton.names()[joint], |bone| &self.names[bone]);
            if name.is_empty() { format!("[{}]", model.nodes[joint].index) } else { name.clone() }
        })
    }
}

/// The transform from a character's world to the stage, and each of its nodes there in the rest pose.
pub(super) fn on_stage(model: &Model, body: &TargetBody) -> (Affine, Vec<Affine>) {
    let linear = body.stage.turn.to_rotation_matrix().into_inner() * body.stage.scale;
    let stage = Affine { linear, translation: body.stage.point(Vec3::zeros()) };
    (stage, model.rest_world().into_iter().map(|node| stage * node).collect())
}

fn roles(model: &Model, body: &TargetBody) -> Vec<String> {
    if body.rig.bone_map.is_creature() {
        return body.rig.bones.iter().map(|bone| model.skeleton.names()[bone.joint].clone()).collect();
    }
    let named = body.rig.bone_map.roles();
    let mut roles = Vec::new();
    for (index, bone) in body.rig.bones.iter().enumerate() {
        let own = named.iter().find(|&&(_, other)| other == index).map(|&(role, _)| role);
        roles.push(own.or(bone.parent.map(|parent| roles[parent])).unwrap_or(Role::Hips));
    }
    roles.iter().map(Role::to_string).collect()
}

fn outline(model: &Model, body: &TargetBody, limb: &Limb) -> Option<PointCloud> {
    let all = body.skin.of_end(&body.rig, limb);
    let some: Vec<_> = spread(all.len(), OUTLINE.1).map(|index| all[index]).collect();
    let places: Vec<Vec3> = some.iter().map(|vertex| vertex.place).collect();
    let outer = extremes(&places, directions(OUTLINE.0));
    let points: Vec<Point> = outer.into_iter().map(|index| Point::of_vertex(model, some[index])).collect();
    (!points.is_empty()).then_some(PointCloud { bone: limb.last(), points, is_surface: true })
}
