//! Joints without a role that must move all the same: twist bones, and helpers that hang outside the body's tree.

use super::skin::Skin;
use crate::anatomy::Rig;
use crate::data::model::Model;
use crate::math::{Rigid, best_by, nearest_on_segment};

/// A twist bone strays from its long bone by less than this share of the length.
const ON_THE_BONE: f32 = 0.06;
/// A helper sits on its joint to within this, in metres.
const ON_THE_JOINT: f32 = 0.015;
/// A detached skinned part lies within this of the body, in metres.
const ON_THE_BODY: f32 = 0.3;

/// A joint part-way along a long bone, which takes a share of that bone's twist.
#[derive(Debug, Clone, Copy)]
pub struct Twist {
    pub joint: usize,
    pub limb: usize,
    /// The long bone that it lies on.
    pub bone: usize,
    /// Where the joint lies, from 0 at the bone's start to 1 at its end.
    pub along: f32,
}

/// A joint that keeps its rest place on a bone that is not its ancestor.
#[derive(Debug, Clone, Copy)]
pub struct Follower {
    pub joint: usize,
    pub bone: usize,
}

/// Finds the twist joints of the limbs. `joints` is the rest pose on the stage.
pub(super) fn twists(model: &Model, rig: &Rig, joints: &[Rigid], carriers: &[Option<usize>]) -> Vec<Twist> {
    let mut twists = Vec::new();
    for (index, limb) in rig.bone_map.limbs.iter().enumerate() {
        let [socket, middle, tip] = limb.points_in(&rig.rest);
        let long_bones = [(Some(limb.upper), socket, middle), (limb.lower.filter(|_| limb.end.is_some()), middle, tip)];
        for (bone, start, end) in long_bones.into_iter().filter_map(|(bone, start, end)| Some((bone?, start, end))) {
            let riders = (0..joints.len()).filter(|&joint| {
                carriers[joint] == Some(bone) && joint != rig.bones[bone].joint && model.nodes[joint].is_bone
            });
            for joint in riders {
                let (nearest, along) = nearest_on_segment(joints[joint].translation, start, end);
                if (nearest - joints[joint].translation).norm() < ON_THE_BONE * (end - start).norm() && along < 0.97 {
                    twists.push(Twist { joint, limb: index, bone, along });
                }
            }
        }
    }
    twists
}

pub(super) fn followers(
    model: &Model,
    rig: &Rig,
    joints: &[Rigid],
    carriers: &[Option<usize>],
    skin: &Skin,
) -> Vec<Follower> {
    let skeleton = &model.skeleton;
    let mut carries_body = vec![false; joints.len()];
    rig.bones.iter().flat_map(|bone| skeleton.lineage(bone.joint)).for_each(|joint| carries_body[joint] = true);
    let mut followed: Vec<Option<usize>> = carriers.to_vec();
    let mut followers = Vec::new();
    for joint in (0..joints.len())
        .filter(|&joint| carriers[joint].is_none() && !carries_body[joint] && model.nodes[joint].is_bone)
    {
        let inherited = skeleton.parents()[joint].and_then(|parent| followed[parent]);
        let place = joints[joint].translation;
        let bone = if !skin.is_weighted(joint) {
            let mut on_limbs = rig.bone_map.limbs.iter().flat_map(|limb| [limb.end, limb.toes]).flatten();
            on_limbs.find(|&bone| (rig.rest[bone].translation - place).norm() < ON_THE_JOINT)
        } else if inherited.is_none() {
            let own = || {
                skin.vertices.iter().filter(|vertex| vertex.joint == joint).map(|vertex| vertex.place).chain([place])
            };
            let gap =
                |bone: usize| own().map(|point| (point - rig.rest[bone].translation).norm()).fold(f32::MAX, f32::min);
            best_by(0..rig.main_bones(), |&bone| -gap(bone)).filter(|&bone| gap(bone) < ON_THE_BODY)
        } else {
            None
        };
        followed[joint] = bone.or(inherited);
        followers.extend(bone.filter(|_| bone != inherited).map(|bone| Follower { joint, bone }));
    }
    followers
}
