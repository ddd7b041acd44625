//! A recognised skeleton reduced to the bones that have a role, each in its anatomical frame.
//!
//! A pose has a transform for each bone. It is in the world, except between [`Rig::to_local`] and [`Rig::to_world`].

use std::sync::Arc;

use super::bone_map::{BoneMap, Limb};
use super::role::LimbKind;
use crate::data::poses::WorldClip;
use crate::data::skeleton::{Skeleton, forward_kinematics};
use crate::math::{Quat, Rigid, Vec3, product, turned};

/// The bones of a body, parents first and fingers last, joined as a body is, however the file's tree joins them.
#[derive(Debug, Clone)]
pub struct Rig {
    pub bones: Vec<Bone>,
    /// The role of each bone, by its index in `bones`.
    pub bone_map: BoneMap,
    /// The bones in the world, in the skeleton's rest pose.
    pub rest: Vec<Rigid>,
    /// What a warning calls each bone: its role by the VRM name, or without a role the name of its joint.
    pub names: Arc<[String]>,
    /// For each bone, itself and all the bones below it.
    carried: Arc<[Vec<usize>]>,
}

#[derive(Debug, Clone, Copy)]
pub struct Bone {
    pub joint: usize,
    pub parent: Option<usize>,
    /// The anatomical frame in the joint's space.
    pub frame: Quat,
    /// Where the bone starts, in its parent's anatomical frame.
    pub offset: Vec3,
}

impl Rig {
    /// Reduces a skeleton to a rig. `frames` and `rest` have an entry for each joint, and `rest` is in the world.
    pub fn new(skeleton: &Skeleton, bone_map: &BoneMap, frames: &[Quat], rest: &[Rigid]) -> Self {
        let mut bones: Vec<Bone> = Vec::new();
        let mut bone_of = vec![None; skeleton.len()];
        for (joint, parent) in links(skeleton, bone_map) {
            let in_parent =
                |parent: usize| frames[parent].inverse() * rest[parent].inverse().point(rest[joint].translation);
            let offset = parent.map_or(Vec3::zeros(), in_parent);
            bone_of[joint] = Some(bones.len());
            bones.push(Bone { joint, parent: parent.and_then(|parent| bone_of[parent]), frame: frames[joint], offset });
        }
        let mut bone_map = bone_map.renumbered(|joint| bone_of[joint].unwrap_or(0));
        bone_map.limbs.iter_mut().for_each(|limb| limb.tip = bones[limb.last()].frame.inverse() * limb.tip);
        let rest = bones.iter().map(|bone| bone.in_world(rest)).collect();
        let mut names: Vec<String> = bones.iter().map(|bone| skeleton.names()[bone.joint].clone()).collect();
        bone_map.roles().into_iter().for_each(|(role, bone)| names[bone] = role.to_string());
        let mut carried = vec![Vec::new(); bones.len()];
        for bone in 0..bones.len() {
            std::iter::successors(Some(bone), |&bone| bones[bone].parent).for_each(|above| carried[above].push(bone));
        }
        Self { bones, bone_map, rest, names: names.into(), carried: carried.into() }
    }

    /// How many of the first bones are not fingers.
    pub fn main_bones(&self) -> usize {
        self.bones.len()
            - self.bone_map.limbs.iter().flat_map(|limb| &limb.fingers).map(|finger| finger.bones.len()).sum::<usize>()
    }

    /// The bone itself, then its parent, and so on up to the hips.
    pub fn lineage(&self, bone: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(bone), |&bone| self.bones[bone].parent)
    }

    /// The bone itself and all the bones below it, parents first.
    pub fn carried(&self, bone: usize) -> &[usize] {
        &self.carried[bone]
    }

    /// The bone itself, or its hand if it is a finger's.
    pub fn main_bone(&self, bone: usize) -> usize {
        let main = self.main_bones();
        self.lineage(bone).find(|&bone| bone < main).unwrap_or(bone)
    }

    /// The index of the limb that a bone is a part of.
    pub fn limb_of(&self, bone: usize) -> Option<usize> {
        let bone = self.main_bone(bone);
        (0..self.bone_map.limbs.len()).find(|&limb| self.bone_map.bones_of(limb).contains(&bone))
    }

    pub fn leg_length(&self) -> f32 {
        self.bone_map.leg_length(&self.rest)
    }

    pub fn rescale(&mut self, scale: f32) {
        self.bones.iter_mut().for_each(|bone| bone.offset *= scale);
        self.rest.iter_mut().for_each(|bone| bone.translation *= scale);
        self.bone_map.limbs.iter_mut().for_each(|limb| limb.tip *= scale);
    }

    /// Turns a bone's anatomical frame within the bone, here and in a motion. Nothing moves.
    pub fn reframe(&mut self, bone: usize, turn: Quat, poses: &mut WorldClip) {
        self.bones[bone].frame *= turn;
        self.rest[bone].rotation *= turn;
        self.bones
            .iter_mut()
            .filter(|child| child.parent == Some(bone))
            .for_each(|child| child.offset = turn.inverse() * child.offset);
        poses.iter_mut().for_each(|pose| pose[bone].rotation *= turn);
    }

    /// Moves each bone to where its parent's rotation puts it.
    pub fn connect(&self, pose: &mut [Rigid]) {
        for (index, bone) in self.bones.iter().enumerate() {
            if let Some(parent) = bone.parent {
                pose[index].translation = pose[parent].point(bone.offset);
            }
        }
    }

    /// Sets a pose from every joint of the skeleton in the world, and scales it about the origin.
    #[inline]
    pub fn pose_from_joints(&self, joints: &[Rigid], scale: f32, pose: &mut [Rigid]) {
        for (placed, bone) in pose.iter_mut().zip(&self.bones) {
            *placed = bone.in_world(joints);
            placed.translation *= scale;
        }
    }

    /// A bone relative to its parent.
    pub fn local(&self, pose: &[Rigid], bone: usize) -> Rigid {
        let mut local = self.bones[bone].parent.map_or(pose[bone], |parent| pose[parent].inverse() * pose[bone]);
        // Each round trip through the world would otherwise multiply the rounding in a quaternion's length.
        local.rotation.renormalize_fast();
        local
    }

    /// Turns a world pose into a local one.
    pub fn to_local(&self, pose: &mut [Rigid]) {
        (0..pose.len()).rev().for_each(|bone| pose[bone] = self.local(pose, bone));
    }

    /// Turns a local pose into a world one.
    pub fn to_world(&self, pose: &mut [Rigid]) {
        forward_kinematics(self.bones.iter().map(|bone| bone.parent), pose);
    }

    /// Takes each bone its own `amount` of the way to another pose. The blend is local, so limbs move in arcs.
    pub fn blend(&self, pose: &mut [Rigid], other: &[Rigid], amount: &dyn Fn(usize) -> f32) {
        self.to_local(pose);
        for (bone, local) in pose.iter_mut().enumerate() {
            *local = local.blend(self.local(other, bone), amount(bone));
        }
        self.to_world(pose);
    }

    /// Turns a bone about its origin, in the world's axes, with all that it carries.
    pub fn turn(&self, pose: &mut [Rigid], bone: usize, by: Quat) {
        let pivot = pose[bone].translation;
        for &index in self.carried(bone) {
            if let Some(placed) = pose.get_mut(index) {
                *placed = Rigid::new(pivot + turned(by, placed.translation - pivot), product(by, placed.rotation));
            }
        }
    }

    /// Gives a bone a rotation in the world, and takes along all that it carries.
    pub fn orient(&self, pose: &mut [Rigid], bone: usize, rotation: Quat) {
        self.turn(pose, bone, Quat::new_normalize(*(rotation * pose[bone].rotation.inverse())));
    }

    /// Two-bone IK: flexes a knee or an elbow by `bend`, and swings the limb until its tip lies in a `direction` from
    /// its socket. The bend for a distance comes from [`Limb::chain_in`].
    pub fn reach(&self, pose: &mut [Rigid], limb: &Limb, bend: f32, direction: Vec3) {
        let [middle, root] = limb.chain_in(pose).corrections(bend, direction);
        if let Some(lower) = limb.lower {
            self.turn(pose, lower, middle);
        }
        self.turn(pose, limb.upper, root);
    }
}

impl Bone {
    /// The bone in the world, given every joint in the world.
    #[inline]
    pub fn in_world(&self, joints: &[Rigid]) -> Rigid {
        Rigid::new(joints[self.joint].translation, joints[self.joint].rotation * self.frame)
    }
}

/// Each joint of the body with the one that it hangs from.
fn links(skeleton: &Skeleton, bone_map: &BoneMap) -> Vec<(usize, Option<usize>)> {
    let mut links = Vec::new();
    let mut chain = |mut parent: Option<usize>, joints: &mut dyn Iterator<Item = usize>| {
        links.extend(joints.map(|joint| (joint, parent.replace(joint))));
    };
    chain(None, &mut bone_map.trunk());
    if bone_map.is_creature() {
        let mut hung: Vec<usize> = bone_map.trunk().collect();
        let mut chains: Vec<&[usize]> = bone_map.chains.iter().map(|chain| &chain.bones[..]).collect();
        chains.sort();
        chains.dedup();
        for joints in chains {
            let parent = skeleton.lineage(joints[0]).find(|above| hung.contains(above)).unwrap_or(bone_map.hips);
            chain(Some(parent), &mut joints.iter().copied());
            hung.extend(joints);
        }
        return links;
    }
    for limb in &bone_map.limbs {
        let first = limb.clavicle.unwrap_or(limb.upper);
        let in_file = skeleton.lineage(first).find(|&above| bone_map.trunk().any(|joint| joint == above));
        let usual = if limb.kind == LimbKind::Leg { bone_map.hips } else { bone_map.chest() };
        chain(
            Some(in_file.filter(|joint| bone_map.neck.contains(joint)).unwrap_or(usual)),
            &mut limb.segments().map(|(_, joint)| joint),
        );
    }
    for limb in &bone_map.limbs {
        limb.fingers.iter().for_each(|finger| chain(Some(limb.last()), &mut finger.bones.iter().copied()));
    }
    links
}
