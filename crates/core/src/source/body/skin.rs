//! Decides whether a take's skin covers its body. An animation may come with only a head, or with only a prop.

use super::reading::{self, Reading};
use crate::anatomy::RoleOverrides;
use crate::data::clip::RawTake;
use crate::data::model::Model;
use crate::math::Rigid;

/// A control that stands for a knee or an elbow is within this many limb lengths of the bone that moves the skin.
const NEAR: f32 = 0.2;
/// The legs of a whole skin are at least this share as long as any bare limb. Shorter ones are parts of a face.
const SHORTEST_LEGS: f32 = 0.5;

/// Whether the skin covers the body: every knee and elbow that the motion shows, or else a whole humanoid of its own.
///
/// Without a mesh, the joints that the file lists as bones stand for the skin.
pub fn covers_body(raw: &RawTake, performer: Option<&Model>, given: &RoleOverrides) -> bool {
    if performer.is_some_and(|model| !model.declared_roles.is_empty()) {
        return true;
    }
    let parents = raw.skeleton.parents();
    let mut is_covered = match performer.filter(|model| !model.meshes.is_empty()) {
        Some(model) => model.weighted_joints(),
        None => raw.is_tip.iter().map(|is_tip| !is_tip).collect(),
    };
    for (joint, parent) in parents.iter().enumerate().rev() {
        parent.iter().for_each(|&parent| is_covered[parent] |= is_covered[joint]);
    }
    // A bare knee turns, and has a foot below it. Most files have no such joint.
    let may_be_hinge = |&joint: &usize| !is_covered[joint] && raw.clip.tracks[joint].rotations.len() > 1;
    if !parents.iter().flatten().any(may_be_hinge) {
        return true;
    }

    let evidence = reading::evidence(&raw.skeleton, reading::poses(raw), &reading::bones(raw));
    let rest = raw.skeleton.rest_world();
    let has_skin_near = |&(hinge, length): &(usize, f32)| {
        let is_near =
            |pose: &[Rigid], joint: usize| (pose[joint].translation - pose[hinge].translation).norm() < NEAR * length;
        (0..rest.len()).any(|joint| is_covered[joint] && (is_near(&rest, joint) || is_near(&evidence.poses[0], joint)))
    };
    let hinges = Reading::of(&evidence, given).map(|body| body.hinges(&evidence.poses[0]));
    let bare = hinges.into_iter().flatten().filter(|hinge| !has_skin_near(hinge));
    let Some(longest) = bare.map(|(_, length)| length).reduce(f32::max) else { return true };
    // A chain of controls can look more like a limb than the real one does.
    let skinned = Reading::of(&reading::evidence(&raw.skeleton, evidence.poses.clone(), &is_covered), given);
    matches!(skinned, Some(Reading::Whole(body))
        if body.head.is_some() && body.leg_length(&evidence.poses[0]) > SHORTEST_LEGS * longest)
}

/// Makes a bone of every joint that acts as one, although the skin does not list it.
pub fn reveal_bones(raw: &mut RawTake) {
    raw.is_tip = reading::bones(raw).iter().map(|is_bone| !is_bone).collect();
}
