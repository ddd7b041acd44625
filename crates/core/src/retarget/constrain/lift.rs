//! The transfer scales the hips' height by the legs, which is wrong while the body is on its hands. Left to the solver,
//! so large a correction would cost less as a tilt of the whole body, and a cartwheel would topple.

use crate::anatomy::Part;
use crate::data::poses::WorldClip;
use crate::math::UP;
use crate::math::signal::{interpolated, smoothed};
use crate::source::contact::Contacts;
use crate::target::TargetBody;

/// The lift is eased over this long, in seconds.
const EASE: f32 = 0.15;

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
