//! Keeps what an animator did to the bones that have a role. A capture's knee that leaves its hinge is a fault, and so
//! is a bone that changes its length; in finished animation both are meant.

use super::Pairing;
use crate::anatomy::{Limb, LimbKind};
use crate::data::poses::WorldClip;
use crate::math::rotation::arc;
use crate::math::{Rigid, Vec3};
use crate::target::TargetBody;

/// A bone that stays this near its place on its parent does not stretch, in metres on the standard body.
const LEAST_STRETCH: f32 = 0.005;

impl Pairing<'_> {
    /// Gives transferred poses the performer's own turns of the limbs, and its stretch.
    pub fn keep_limbs(&self, poses: &mut WorldClip) {
        let Some(performer) = self.performer else { return };
        let rig = &self.body.rig;
        let stretches: Vec<Vec<Vec3>> = (0..rig.bones.len()).map(|bone| self.stretch(bone)).collect();
        poses.stretches = stretches.iter().any(|stretch| !stretch.is_empty());
        let limbs = self.source.rig.bone_map.limbs.iter().zip(&rig.bone_map.limbs);
        let alike: Vec<_> = limbs.filter(|(from, to)| build(&performer.body, from) == build(self.body, to)).collect();
        let fingers = (rig.main_bones()..rig.bones.len()).filter_map(|bone| Some((bone, self.namesake_bone(bone)?)));
        let fingers: Vec<(usize, usize)> = fingers.collect();

        for (frame, pose) in poses.iter_mut().enumerate() {
            let source = self.source.poses.frame(frame);
            let sockets = rig.bone_map.between_sockets(LimbKind::Leg, pose);
            for (from, to) in &alike {
                let Some((lower, source_lower)) = to.lower.zip(from.lower) else { continue };
                let [socket, middle, tip] = from.points_in(source);
                let long_bones =
                    [(to.upper, from.upper, to.lower, middle - socket), (lower, source_lower, to.end, tip - middle)];
                for (bone, paired, next, direction) in long_bones {
                    // Unless the next joint moves as the performer's does, the bone must point at it.
                    let own = source[paired].rotation;
                    let is_stretched = next.is_some_and(|next| !stretches[next].is_empty());
                    pose[bone].rotation = if is_stretched { own } else { arc(own * to.along(), direction) * own };
                }
            }
            fingers.iter().for_each(|&(bone, paired)| pose[bone].rotation = source[paired].rotation);
            for (index, bone) in rig.bones.iter().enumerate() {
                let Some(parent) = bone.parent else { continue };
                let stretch = stretches[index].get(frame).copied().unwrap_or_default();
                pose[index].translation = pose[parent].point(bone.offset + stretch);
            }
            let shift = sockets - rig.bone_map.between_sockets(LimbKind::Leg, pose);
            pose.iter_mut().for_each(|bone| bone.translation += shift);
        }
    }

    fn namesake_bone(&self, bone: usize) -> Option<usize> {
        self.namesake(self.body.rig.bones[bone].joint).and(self.bones[bone])
    }

    /// How far a bone is from its place on its parent in each frame; empty if it stays there.
    ///
    /// Only rigs of one family, as their names show, share this. A shoulder that shrugs by sliding on one rig would be
    /// dislocated on another.
    fn stretch(&self, bone: usize) -> Vec<Vec3> {
        let parent = self.body.rig.bones[bone].parent.and_then(|parent| self.namesake_bone(parent));
        let Some((paired, parent)) = self.namesake_bone(bone).zip(parent) else { return Vec::new() };
        let rest = self.source.rig.bones[paired];
        let stretch = |pose: &[Rigid]| pose[parent].inverse().point(pose[paired].translation) - rest.offset;
        let stretches = self.source.poses.iter().map(stretch);
        if rest.parent != Some(parent) || stretches.clone().all(|stretch| stretch.norm() < LEAST_STRETCH) {
            return Vec::new();
        }
        stretches.map(|stretch| stretch * self.body.stride_scale()).collect()
    }
}

/// Which bones a limb has, and which of them have twist joints. Limbs that differ in this must share out their roll in
/// different ways, which is left to the transfer.
fn build(body: &TargetBody, limb: &Limb) -> [Option<bool>; 3] {
    let has_twists = |bone: usize| body.twists.iter().any(|twist| twist.bone == bone);
    [Some(limb.upper), limb.lower, limb.end].map(|bone| bone.map(has_twists))
}
