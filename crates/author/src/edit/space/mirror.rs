//! `mirror`: left for right.
//!
//! Anatomical frames are symmetric, so a bone takes the reflected rotation of its twin, whatever the file's axes are.

use std::f32::consts::FRAC_1_SQRT_2;

use retarget_core::anatomy::{BoneMap, LimbKind, Part, Rig};
use retarget_core::data::deformation::Quantity;
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::normalized;
use retarget_core::math::{Rigid, Vec3, best_by};
use retarget_core::source::contact::Region;
use serde::Deserialize;

use crate::draft::context::Named;
use crate::draft::{Context, Draft};
use crate::edit::Apply;

/// Joints without a role are twins if each rests this near the other's reflection, in metres on the stage.
const SAME_PLACE: f32 = 0.02;

/// Swaps left and right, about the plane through the middle of the character at rest.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Mirror {}

impl Apply for Mirror {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let rig = &context.body.rig;
        if rig.bone_map.is_creature() {
            return Err(
                Error::unsupported("a creature cannot be mirrored").with_help("only a humanoid's sides are known")
            );
        }
        let limbs = twin_limbs(&rig.bone_map);
        let bones = twin_bones(rig);
        reflect_poses(&draft.source.rig, &mut draft.source.poses);
        draft.source.fingers.reverse();
        reflect_poses(rig, &mut draft.poses);
        let stretches = draft.poses.stretches;
        for pose in draft.poses.iter_mut() {
            // The two sides of a character may differ in length.
            let middle = rig.bone_map.between_sockets(LimbKind::Leg, pose);
            if stretches {
                restore_lengths(rig, &bones, pose);
            } else {
                rig.connect(pose);
            }
            let shift = middle - rig.bone_map.between_sockets(LimbKind::Leg, pose);
            pose.iter_mut().for_each(|bone| bone.translation += shift);
        }

        let contacts = &mut draft.contacts;
        for contact in &mut contacts.supports {
            if let Part::End(limb) | Part::Middle(limb) = &mut contact.part {
                *limb = limbs[*limb];
            }
            if let Some(slope) = &mut contact.slope {
                (slope.at, slope.gradient) = (reflected(slope.at), reflected(slope.gradient));
            }
        }
        contacts.supports.sort_by_key(|contact| (contact.part, contact.frames.start));
        for touch in &mut contacts.touches {
            touch.limb = limbs[touch.limb];
            if let Region::Thigh(limb) | Region::Hand(limb) | Region::Across(limb) = &mut touch.region {
                *limb = limbs[*limb];
            }
            touch.places.iter_mut().for_each(|place| place.outwards = reflected(place.outwards));
        }
        contacts.belt = reflected(contacts.belt);

        for user_constraint in &mut draft.user_constraints {
            user_constraint.bone = bones[user_constraint.bone].unwrap_or(user_constraint.bone);
            // A key's point is the axis of a turn, whose sense a mirror reverses.
            let sense = if user_constraint.kind == UserConstraintKind::Key { -1.0 } else { 1.0 };
            user_constraint.point = reflected(user_constraint.point) * sense;
            user_constraint.targets.iter_mut().for_each(|target| target.place = reflection(target.place));
            if let UserConstraintKind::Extra(joint) = &mut user_constraint.kind {
                *joint = twin_joint(context, *joint);
            }
        }
        for extra in &mut draft.extras {
            let twin = twin_joint(context, extra.joint);
            let [from, to] = [extra.joint, twin].map(|joint| context.rest(Named::Extra(joint)));
            let axes = Rigid::new(Vec3::zeros(), to.rotation.inverse() * reflection(from).rotation);
            extra.changes.iter_mut().for_each(|change| *change = axes * reflection(*change) * axes.inverse());
            extra.joint = twin;
        }
        for curve in &mut draft.curves {
            if let Quantity::Scale { joint, axis } = &mut curve.quantity {
                let twin = twin_joint(context, *joint);
                let [from, to] = [*joint, twin].map(|joint| context.rest(Named::Extra(joint)).rotation);
                // Two axes must not become one, so all keep their numbers unless each has a counterpart.
                let counterpart = |axis: usize| to.inverse() * reflected(from * Vec3::ith(axis, 1.0));
                if (0..3).all(|axis| counterpart(axis).amax() > FRAC_1_SQRT_2) {
                    *axis = counterpart(*axis).iamax();
                }
                *joint = twin;
            }
        }
        draft.paths.iter_mut().flatten().for_each(|point| *point = reflected(*point));
        Ok(())
    }
}

fn reflected(vector: Vec3) -> Vec3 {
    Vec3::new(-vector.x, vector.y, vector.z)
}

fn reflection(place: Rigid) -> Rigid {
    Rigid::new(reflected(place.translation), normalized((-reflected(place.rotation.imag())).push(place.rotation.w)))
}

fn reflect_poses(rig: &Rig, poses: &mut WorldClip) {
    let twins = twin_bones(rig);
    for pose in poses.iter_mut() {
        let before = pose.to_vec();
        for (bone, (twin, parent)) in twins.iter().zip(rig.bones.iter().map(|bone| bone.parent)).enumerate() {
            pose[bone] = match (twin, parent) {
                // What only one side has keeps its place on its parent.
                (None, Some(parent)) => pose[parent] * before[parent].inverse() * before[bone],
                _ => reflection(before[twin.unwrap_or(bone)]),
            };
        }
    }
}

/// Gives each bone of a reflected pose its own place on its parent, with the stretch that its twin had.
fn restore_lengths(rig: &Rig, twins: &[Option<usize>], pose: &mut [Rigid]) {
    rig.to_local(pose);
    for ((local, bone), twin) in pose.iter_mut().zip(&rig.bones).zip(twins) {
        local.translation += twin.map_or(Vec3::zeros(), |twin| bone.offset - reflected(rig.bones[twin].offset));
    }
    rig.to_world(pose);
}

/// For each limb, the one of its kind and rank on the other side, or itself.
fn twin_limbs(bone_map: &BoneMap) -> Vec<usize> {
    let twin = |index: usize| {
        let limb = &bone_map.limbs[index];
        let on = |same: bool| {
            (0..bone_map.limbs.len()).filter(move |&other| {
                bone_map.limbs[other].kind == limb.kind && (bone_map.limbs[other].side == limb.side) == same
            })
        };
        on(true).zip(on(false)).find(|&(own, _)| own == index).map_or(index, |(_, twin)| twin)
    };
    (0..bone_map.limbs.len()).map(twin).collect()
}

/// A bone of the trunk is its own twin.
fn twin_bones(rig: &Rig) -> Vec<Option<usize>> {
    let bone_map = &rig.bone_map;
    let mut twins = vec![None; rig.bones.len()];
    bone_map.trunk().for_each(|bone| twins[bone] = Some(bone));
    for (limb, twin) in bone_map.limbs.iter().zip(twin_limbs(bone_map).into_iter().map(|twin| &bone_map.limbs[twin])) {
        for (segment, bone) in limb.segments() {
            twins[bone] = twin.segments().find(|&(other, _)| other == segment).map(|(_, bone)| bone);
        }
        for finger in &limb.fingers {
            let others = twin.fingers.iter().filter(|other| other.digit == finger.digit).flat_map(|other| &other.bones);
            finger.bones.iter().zip(others).for_each(|(&bone, &other)| twins[bone] = Some(other));
        }
    }
    twins
}

/// The joint that rests at this one's reflection, equally deep in the tree and in the rig if this one is; or itself.
fn twin_joint(context: &Context, joint: usize) -> usize {
    let skeleton = &context.model.skeleton;
    let place = |joint| context.rest(Named::Extra(joint)).translation;
    let gap = |other: usize| (place(other) - reflected(place(joint))).norm();
    let is_bone = |joint: usize| context.body.rig.bones.iter().any(|bone| bone.joint == joint);
    let is_alike = |&other: &usize| {
        skeleton.lineage(other).count() == skeleton.lineage(joint).count()
            && is_bone(other) == is_bone(joint)
            && gap(other) < SAME_PLACE
    };
    best_by([joint].into_iter().chain(0..skeleton.len()).filter(is_alike), |&other| -gap(other)).unwrap_or(joint)
}
