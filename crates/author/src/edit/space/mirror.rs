//! `mirror`: left for right.
//!
//! Anatomical frames are symmetric, so a bone takes the reflected rotation of its twin, whatever the file's axes are.

use retarget_core::anatomy::{Body, LimbKind, Part, Rig};
use retarget_core::data::demand::DemandKind;
use retarget_core::data::poses::Poses;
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
        let rig = &context.figure.rig;
        if rig.body.is_creature() {
            return Err(
                Error::unsupported("a creature cannot be mirrored").with_help("only a humanoid's sides are known")
            );
        }
        let (limbs, bones) = (twin_limbs(&rig.body), twin_bones(rig));
        reflect_poses(&draft.performance.rig, &mut draft.performance.poses);
        reflect_poses(rig, &mut draft.poses);
        for pose in draft.poses.iter_mut() {
            // The two sides of a character may differ in length.
            let middle = rig.body.between_sockets(LimbKind::Leg, pose);
            rig.connect(pose);
            let shift = middle - rig.body.between_sockets(LimbKind::Leg, pose);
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
            if let Region::Thigh(limb) | Region::Hand(limb) = &mut touch.region {
                *limb = limbs[*limb];
            }
            touch.places.iter_mut().for_each(|place| place.outwards = reflected(place.outwards));
        }
        contacts.belt = reflected(contacts.belt);

        for demand in &mut draft.demands {
            (demand.bone, demand.point) = (bones[demand.bone].unwrap_or(demand.bone), reflected(demand.point));
            demand.targets.iter_mut().for_each(|target| target.place = reflection(target.place));
            if let DemandKind::Extra(joint) = &mut demand.kind {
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

fn reflect_poses(rig: &Rig, poses: &mut Poses) {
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

/// For each limb, the one of its kind and rank on the other side, or itself.
fn twin_limbs(body: &Body) -> Vec<usize> {
    let twin = |index: usize| {
        let limb = &body.limbs[index];
        let on = |same: bool| {
            (0..body.limbs.len()).filter(move |&other| {
                body.limbs[other].kind == limb.kind && (body.limbs[other].side == limb.side) == same
            })
        };
        on(true).zip(on(false)).find(|&(own, _)| own == index).map_or(index, |(_, twin)| twin)
    };
    (0..body.limbs.len()).map(twin).collect()
}

/// A bone of the trunk is its own twin.
fn twin_bones(rig: &Rig) -> Vec<Option<usize>> {
    let (body, mut twins) = (&rig.body, vec![None; rig.bones.len()]);
    body.trunk().for_each(|bone| twins[bone] = Some(bone));
    for (limb, twin) in body.limbs.iter().zip(twin_limbs(body).into_iter().map(|twin| &body.limbs[twin])) {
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

/// The joint without a role that rests at this one's reflection, equally deep in the tree; or itself.
fn twin_joint(context: &Context, joint: usize) -> usize {
    let (skeleton, place) = (&context.model.skeleton, |joint| context.rest(Named::Extra(joint)).translation);
    let gap = |other: usize| (place(other) - reflected(place(joint))).norm();
    let is_alike = |&other: &usize| {
        skeleton.lineage(other).count() == skeleton.lineage(joint).count()
            && context.figure.rig.bones.iter().all(|bone| bone.joint != other)
            && gap(other) < SAME_PLACE
    };
    best_by([joint].into_iter().chain(0..skeleton.len()).filter(is_alike), |&other| -gap(other)).unwrap_or(joint)
}
