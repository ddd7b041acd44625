//! The transfer scales the hips' height by the legs, which is wrong while the body is on its hands, or stoops on arms
//! that are long for its legs. Left to the solver, so large a correction would cost less as a tilt of the whole body: a
//! cartwheel would topple, and an ape would pitch onto its head.

use crate::anatomy::{Limb, LimbKind, Part};
use crate::data::poses::WorldClip;
use crate::math::signal::{interpolated, smoothed, widened};
use crate::math::{Quat, Rigid, UP, Vec3, horizontal};
use crate::source::contact::Contacts;
use crate::target::TargetBody;

/// The lift is eased over this long, in seconds.
const EASE: f32 = 0.15;
/// An elbow takes up this share of an arm's length, and the trunk rises for the rest.
const FOLDING: f32 = 0.2;

/// Raises or lowers the body, wherever only its hands or its head carry it, until it just rests on the floor.
pub(super) fn onto_hands(body: &TargetBody, contacts: &Contacts, poses: &mut WorldClip) {
    let bone_map = &body.rig.bone_map;
    let surface = &body.surface;
    let is_upper = |part: Part| matches!(part, Part::End(_) | Part::Head) && !bone_map.is_foot(part);
    let mut lifts: Vec<Option<f32>> = vec![None; poses.frames()];
    for contact in contacts.supports.iter().filter(|contact| is_upper(contact.part)) {
        let bearing = bone_map
            .head
            .and_then(|head| surface.of_bone.get(&head))
            .into_iter()
            .chain(surface.of_part.get(&contact.part));
        let ground = contact.height * body.stride_scale();
        for frame in contact.frames.clone() {
            let depths = bearing.clone().map(|&patch| ground - surface.patches[patch].lowest(poses.frame(frame), UP));
            lifts[frame] = depths.chain(lifts[frame]).reduce(f32::max);
        }
    }
    contacts
        .supports
        .iter()
        .filter(|contact| !is_upper(contact.part))
        .for_each(|contact| lifts[contact.frames.clone()].fill(Some(0.0)));
    let lifts = smoothed(&interpolated(&lifts), poses.frames_in(EASE));
    for (pose, lift) in poses.iter_mut().zip(lifts).filter(|(_, lift)| *lift != 0.0) {
        pose.iter_mut().for_each(|bone| bone.translation.y += lift);
    }
}

/// Raises the trunk of a stooping body whose arms are too long for their elbows to keep them out of the floor.
pub(super) fn over_long_arms(body: &TargetBody, contacts: &Contacts, poses: &mut WorldClip) {
    let rig = &body.rig;
    let bone_map = &rig.bone_map;
    let lowest = |arm: &Limb| contacts.floor * body.stride_scale() - FOLDING * arm.length_in(&rig.rest);
    let arms: Vec<(&Limb, f32)> = bone_map.limbs_of(LimbKind::Arm).map(|arm| (arm, lowest(arm))).collect();
    let depth = |pose: &[Rigid]| arms.iter().map(|(arm, lowest)| lowest - arm.tip_in(pose).y).fold(0.0, f32::max);
    let depths: Vec<f32> = poses.iter().map(depth).collect();
    let ease = poses.frames_in(2.0 * EASE);
    let turn = |(frame, pose): (usize, &[Rigid])| {
        // Only a stoop that lasts is raised. In a cartwheel or a fall there is no time to.
        let around = widened(&(frame..frame + 1), ease, depths.len());
        let rise = depths[around].iter().copied().fold(f32::MAX, f32::min);
        if rise == 0.0 {
            return Vec3::zeros();
        }
        let trunk = bone_map.trunk_axis(pose);
        let pitch = |height: f32| (height / trunk.norm()).clamp(-1.0, 1.0).asin();
        horizontal(trunk).cross(&UP) / trunk.norm() * (pitch(trunk.y + rise) - pitch(trunk.y))
    };
    let turns = smoothed(&poses.iter().enumerate().map(turn).collect::<Vec<_>>(), ease);
    for (pose, turn) in poses.iter_mut().zip(turns).filter(|(_, turn)| *turn != Vec3::zeros()) {
        let turn = Quat::from_scaled_axis(turn);
        rig.turn(pose, bone_map.hips, turn);
        bone_map.limbs.iter().for_each(|limb| rig.turn(pose, limb.upper, turn.inverse()));
    }
}
