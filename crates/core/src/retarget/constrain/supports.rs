//! What carries the body stays down and in place, and nothing goes through the floor.

use std::ops::Range;

use super::freedoms::{TRUNK, limb_group, owner};
use super::{Inputs, strength};
use crate::anatomy::{LimbKind, Part};
use crate::math::rotation::blend;
use crate::math::signal::{runs, smoothstep, widened};
use crate::math::{Quat, Rigid, UP, Vec3, unit};
use crate::retarget::solve::{Aim, Constraint, Floor, Linkage, Rest, Stick, Term};
use crate::source::contact::Contact;

/// A sole or a palm counts as flat between these two cosines of its tilt.
const FLAT: (f32, f32) = (0.99, 0.9995);

/// A swinging foot clears the ground by at least this at each key, in metres; higher up, its dips do not matter.
const SWING_CLEARANCE: (f32, f32) = (0.003, 0.05);

/// A hand on the floor yields early, so it comes to rest in more and smaller steps than a foot.
const HAND_PRECISION: f32 = 3.0;

pub(super) fn add(inputs: &Inputs, constraints: &mut Vec<Constraint>) {
    let body = inputs.body;
    let frames = inputs.poses.frames();
    let bone_map = &body.rig.bone_map;
    let scale = body.stride_scale();
    let lowest = inputs.contacts.floor * scale;
    for (&part, &patch) in &body.surface.of_part {
        let contacts: Vec<&Contact> = inputs.contacts.supports.iter().filter(|contact| contact.part == part).collect();
        let (down, stuck) = match part {
            _ if bone_map.is_foot(part) => (strength::FOOT_DOWN, strength::FOOT_STUCK),
            Part::End(_) => (strength::HAND_DOWN, strength::HAND_STUCK),
            _ => (strength::BODY_DOWN, strength::BODY_STUCK),
        };
        let may_rock = !matches!(part, Part::End(limb) if bone_map.is_foot(part) && bone_map.limbs[limb].end.is_some());
        for contact in &contacts {
            let (up, height) = contact.plane();
            let rest = Rest { patch, up, height: height * scale, may_rock };
            constraints.push(Constraint::new(Term::Rest(rest), contact.frames.clone(), down, owner(part)));
            let stick = Stick { patch, up, velocity: inputs.contacts.belt * scale };
            let stick = Constraint::new(Term::Stick(stick), contact.frames.clone(), stuck, owner(part));
            let is_hand = matches!(part, Part::End(_)) && !bone_map.is_foot(part);
            let precision = if is_hand { HAND_PRECISION } else { 1.0 };
            constraints.extend(contact.stuck.then_some(Constraint { precision, ..stick }));
        }
        if let Part::End(limb) = part {
            let mut is_down = vec![false; frames];
            contacts.iter().for_each(|contact| is_down[contact.frames.clone()].fill(true));
            keep_orientation(inputs, limb, &is_down, constraints);
            // A planted foot is held at its height firmly enough without the floor.
            for span in runs(is_down.iter().map(|&is_down| !(is_down && bone_map.is_foot(part)))) {
                // Between two stairs the ground is at least as high as the lower.
                let beside = contacts
                    .iter()
                    .filter(|contact| contact.frames.end == span.start || contact.frames.start == span.end);
                let heights: Vec<f32> = beside.map(|contact| contact.lowest() * scale).collect();
                let height = if let [before, after] = heights[..] { before.min(after) } else { lowest };
                // Between two steps on the floor, an animator's foot may dip below it.
                let height = if height == 0.0 && inputs.contacts.are_finished() { lowest } else { height };
                let mut heights = if bone_map.is_foot(part) && !inputs.contacts.are_finished() {
                    swing_clearances(inputs, limb, patch, span.clone())
                } else {
                    vec![0.0]
                };
                heights.iter_mut().for_each(|clearance| *clearance += height);
                constraints.push(Constraint::new(
                    Term::Floor(Floor { patch, heights }),
                    span,
                    strength::FLOOR,
                    owner(part),
                ));
            }
        }
    }
    stay_inverted(inputs, constraints);
    for (&bone, &patch) in &body.surface.of_bone {
        let limb = bone_map.limbs.iter().position(|limb| limb.upper == bone || limb.lower == Some(bone));
        let limb = limb.or_else(|| bone_map.chains.iter().position(|chain| chain.bones.contains(&bone)));
        let floor = Term::Floor(Floor { patch, heights: vec![lowest] });
        constraints.push(Constraint::new(floor, 0..frames, strength::FLOOR, limb.map_or(Linkage::SHIFT, limb_group)));
    }
}

/// A foot that turns fast dips between its keys, so a key near the ground must be higher by as much.
fn swing_clearances(inputs: &Inputs, limb: usize, patch: usize, frames: Range<usize>) -> Vec<f32> {
    let rig = &inputs.body.rig;
    let poses = inputs.poses;
    let patch = &inputs.patches[patch];
    let bones = rig.bone_map.bones_of(limb);
    let mut between = Vec::new();
    let lowest: Vec<f32> =
        widened(&frames, 1, poses.frames()).map(|frame| patch.lowest(poses.frame(frame), frame, UP)).collect();
    let first = frames.start.saturating_sub(1);
    let mut clearances = vec![SWING_CLEARANCE.0; lowest.len()];
    for (step, ends) in lowest.windows(2).enumerate().filter(|(_, ends)| ends[0].min(ends[1]) <= SWING_CLEARANCE.1) {
        let (here, there) = (poses.frame(first + step), poses.frame(first + step + 1));
        here[..rig.main_bones()].clone_into(&mut between);
        for (index, &bone) in bones.iter().enumerate() {
            let on_parent = rig.bones[bone]
                .parent
                .filter(|_| index > 0)
                .map(|parent| between[parent].point(rig.bones[bone].offset));
            let place = on_parent.unwrap_or(here[bone].translation.lerp(&there[bone].translation, 0.5));
            between[bone] = Rigid::new(place, blend(here[bone].rotation, there[bone].rotation, 0.5));
        }
        let dip = ends[0] + ends[1] - 2.0 * patch.lowest(&between, first + step, UP);
        for end in (step..step + 2).filter(|&end| lowest[end] <= SWING_CLEARANCE.1) {
            clearances[end] = clearances[end].max(dip);
        }
    }
    clearances[frames.start - first..][..frames.len()].to_vec()
}

/// A body that is upside down stays so. Tipping over would be the cheapest way to get a large head off the floor.
fn stay_inverted(inputs: &Inputs, constraints: &mut Vec<Constraint>) {
    let bone_map = &inputs.body.rig.bone_map;
    let poses = inputs.poses;
    let inverted: Vec<f32> =
        poses.iter().map(|pose| smoothstep(0.0, -1.0, unit(bone_map.trunk_axis(pose)).y)).collect();
    for (span, bone) in runs(inverted.iter().map(|&inverted| inverted > 0.0))
        .into_iter()
        .flat_map(|span| [bone_map.hips, bone_map.chest()].map(|bone| (span.clone(), bone)))
    {
        let rotations = span.clone().map(|frame| poses.frame(frame)[bone].rotation).collect();
        let aim = Term::Aim(Aim { bone, rotations, weights: vec![Vec3::repeat(1.0)] });
        let fade = inverted[span.clone()].to_vec();
        constraints.push(Constraint { fade, ..Constraint::new(aim, span, strength::INVERTED, TRUNK) });
    }
}

/// A foot keeps the orientation that it has in the take, however its leg is moved; a hand does while it is down.
fn keep_orientation(inputs: &Inputs, limb: usize, is_down: &[bool], constraints: &mut Vec<Constraint>) {
    let poses = inputs.poses;
    let kind = inputs.body.rig.bone_map.limbs[limb].kind;
    let Some(bone) = inputs.body.rig.bone_map.limbs[limb].end else { return };
    for span in runs(is_down.iter().map(|&is_down| is_down || kind == LimbKind::Leg)) {
        let rotations: Vec<_> = span.clone().map(|frame| poses.frame(frame)[bone].rotation).collect();
        let firmness = |(rotation, &is_down): (&Quat, &bool)| {
            let tilt = 1.0 + f32::from(is_down) * strength::FLAT * smoothstep(FLAT.0, FLAT.1, (rotation * UP).y);
            Vec3::new(tilt, 1.0 + f32::from(is_down) * strength::HEADING, tilt)
        };
        let weights = rotations.iter().zip(&is_down[span.clone()]).map(firmness).collect();
        let aim = Term::Aim(Aim { bone, rotations, weights });
        let stride = inputs.loose_stride();
        constraints.push(Constraint { stride, ..Constraint::new(aim, span, strength::ORIENTATION, limb_group(limb)) });
    }
}
