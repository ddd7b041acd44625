//! The smoothest displacement of a frame depends on the whole clip. Where clips must join, it may depend on the pose
//! alone: that frame is solved by itself first, and the clip is then held to the result.

use super::freedoms::{TRUNK, of_limb};
use super::strength;
use crate::anatomy::BoneMap;
use crate::math::{Rigid, Vec3};
use crate::retarget::solve::{Aim, Constraint, Groups};

/// Holds the bones in one frame to the orientations that they have in `pose`.
pub(super) fn add(bone_map: &BoneMap, frame: usize, pose: &[Rigid], constraints: &mut Vec<Constraint>) {
    let mut hold = |bone: usize, group: Groups| {
        let aim = Aim { bone, rotations: vec![pose[bone].rotation], weights: vec![Vec3::repeat(1.0)] };
        constraints.push(Constraint::new(aim, frame..frame + 1, strength::ANCHOR, group));
    };
    bone_map.trunk().for_each(|bone| hold(bone, TRUNK));
    for (index, limb) in bone_map.limbs.iter().enumerate() {
        let is_solved = |bone: &usize| limb.toes != Some(*bone);
        bone_map.bones_of(index).into_iter().filter(is_solved).for_each(|bone| hold(bone, of_limb(bone_map, index)));
    }
}
