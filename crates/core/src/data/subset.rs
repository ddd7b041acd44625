//! Takes and models with only some of their joints. The `joints` to keep are always listed in order.

use super::clip::{LocalClip, RawTake};
use super::deformation::Deformation;
use super::model::{Mesh, Model};
use super::spring_bones::SpringBones;

impl RawTake {
    /// The take of some joints, which include all their ancestors.
    pub fn only(&self, joints: &[usize]) -> Self {
        let tracks = joints.iter().map(|&joint| self.clip.tracks[joint].clone()).collect();
        let is_tip = joints.iter().map(|&joint| self.is_tip[joint]).collect();
        Self { skeleton: self.skeleton.only(joints), clip: LocalClip { tracks, ..self.clip }, is_tip }
    }
}

impl Deformation {
    /// The scales of some joints, and all the morph targets.
    pub fn only(mut self, joints: &[usize]) -> Self {
        self.scales.retain_mut(|(joint, _)| joints.binary_search(joint).map(|new| *joint = new).is_ok());
        self
    }
}

impl Model {
    /// For each joint, whether it moves any vertex.
    pub fn weighted_joints(&self) -> Vec<bool> {
        let mut is_weighted = vec![false; self.nodes.len()];
        self.meshes.iter().flat_map(weighted).for_each(|joint| is_weighted[joint] = true);
        is_weighted
    }

    /// The model of some joints, which include all their ancestors. It has the meshes that no other joint moves, and
    /// no spring bones.
    pub fn only(mut self, joints: &[usize]) -> Self {
        let new = |joint: usize| joints.binary_search(&joint).ok();
        self.meshes.retain(|mesh| weighted(mesh).all(|joint| new(joint).is_some()));
        for mesh in &mut self.meshes {
            let kept: Vec<usize> =
                (0..mesh.bones.len()).filter(|&bone| new(mesh.bones[bone].joint).is_some()).collect();
            for influence in &mut mesh.influences {
                influence.bone = kept.binary_search(&(influence.bone as usize)).unwrap_or(0) as u32;
            }
            mesh.bones.retain_mut(|bone| new(bone.joint).map(|joint| bone.joint = joint).is_some());
        }
        self.morphs.retain_mut(|morph| new(morph.joint).map(|new| morph.joint = new).is_some());
        self.declared_roles.retain_mut(|(_, joint)| new(*joint).map(|new| *joint = new).is_some());
        self.skeleton = self.skeleton.only(joints);
        self.nodes = joints.iter().map(|&joint| self.nodes[joint].clone()).collect();
        Self { spring_bones: SpringBones::default(), ..self }
    }
}

/// The joint of each influence that has any weight.
fn weighted(mesh: &Mesh) -> impl Iterator<Item = usize> {
    let influences = mesh.influences.iter().filter(|influence| influence.weight > 0.0);
    influences.map(|influence| mesh.bones[influence.bone as usize].joint)
}
