//! Joints without a role that must move all the same: twist bones, and helpers that hang outside the body's tree.

use super::skin::Skin;
use crate::anatomy::{Evidence, Rig};
use crate::data::model::Model;
use crate::math::{Rigid, best_by, nearest_on_segment};

/// A twist bone strays from its long bone by less than this share of the length.
const ON_THE_BONE: f32 = 0.06;
/// A helper sits on its joint to within this share of the body's size.
const ON_THE_JOINT: f32 = 0.01;
/// A detached skinned part lies within this share of the body's size of its other skin.
const ON_THE_BODY: f32 = 0.2;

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
pub(super) fn twists(
    model: &Model,
    rig: &Rig,
    joints: &[Rigid],
    carriers: &[Option<usize>],
    skin: &Skin,
) -> Vec<Twist> {
    // One that moves no skin cannot spare the wrist. A skeleton without any skin may yet be given one.
    let is_useful = |joint: usize| model.nodes[joint].is_bone && (skin.vertices.is_empty() || skin.is_weighted(joint));
    let mut twists = Vec::new();
    for (index, limb) in rig.bone_map.limbs.iter().enumerate() {
        let [socket, middle, tip] = limb.points_in(&rig.rest);
        let long_bones = [(Some(limb.upper), socket, middle), (limb.lower.filter(|_| limb.end.is_some()), middle, tip)];
        for (bone, start, end) in long_bones.into_iter().filter_map(|(bone, start, end)| Some((bone?, start, end))) {
            let riders = (0..joints.len())
                .filter(|&joint| carriers[joint] == Some(bone) && joint != rig.bones[bone].joint && is_useful(joint));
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

/// Finds the bone that each joint moves with, and the joints that must be keyed to stay on theirs.
///
/// Every weighted joint goes with the flesh around it, a control with the bone that it copies, and an IK target with
/// its foot or hand.
pub(super) fn carriers(
    model: &Model,
    evidence: &Evidence,
    rig: &Rig,
    skin: &Skin,
) -> (Vec<Option<usize>>, Vec<Follower>) {
    let skeleton = &model.skeleton;
    let mut own = vec![None; skeleton.len()];
    rig.bones.iter().enumerate().for_each(|(index, bone)| own[bone.joint] = Some(index));
    let mut carries_body = vec![false; skeleton.len()];
    rig.bones.iter().flat_map(|bone| skeleton.lineage(bone.joint)).for_each(|joint| carries_body[joint] = true);
    let in_body = |joint: usize| evidence.lineage(joint).find_map(|above| own[above]);
    let in_file = |joint: usize| skeleton.lineage(joint).find_map(|above| own[above]);
    let by_flesh = |joint: usize| {
        let flesh = evidence.flesh.get(joint)?;
        let sewn = flesh.seams.iter().filter(|seam| in_body(seam.0).is_some());
        let gap =
            |other: &usize| (evidence.flesh[*other].centre - flesh.centre).norm() - evidence.flesh[*other].radius();
        let others = evidence.live_joints().filter(|&other| skin.is_weighted(other) && in_body(other).is_some());
        let nearest = || {
            best_by(others, |other| -gap(other))
                .filter(|other| gap(other) < ON_THE_BODY * evidence.size + flesh.radius())
        };
        in_body(best_by(sewn, |seam| seam.1).map(|seam| seam.0).or_else(nearest)?)
    };
    let on_limb = |joint: usize| {
        let mut ends = rig.bone_map.limbs.iter().flat_map(|limb| [limb.end, limb.toes]).flatten();
        ends.find(|&bone| evidence.distance(joint, rig.bones[bone].joint) < ON_THE_JOINT * evidence.size)
    };

    let mut carriers = own.clone();
    let mut followers = Vec::new();
    for joint in (0..skeleton.len()).filter(|&joint| own[joint].is_none()) {
        let inherited = skeleton.parents()[joint].and_then(|parent| carriers[parent]);
        let bone = if skin.is_moved_by(joint) {
            in_body(joint).or_else(|| in_file(joint)).or_else(|| by_flesh(joint))
        } else if let Some(original) = evidence.original(joint) {
            in_body(original)
        } else if model.nodes[joint].is_bone && !carries_body[joint] && in_file(joint).is_none() {
            on_limb(joint)
        } else {
            None
        };
        carriers[joint] = bone.or(inherited);
        followers.extend(bone.filter(|_| bone != inherited).map(|bone| Follower { joint, bone }));
    }
    (carriers, followers)
}
