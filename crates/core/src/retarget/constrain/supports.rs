//! What carries the body stays down and in place, and nothing goes through the floor.

use std::ops::Range;

use super::anchors::Anchor;
use super::freedoms::{LEGS, TRUNK, of_limb, of_part};
use super::{Inputs, strength};
use crate::anatomy::{LimbKind, Part};
use crate::data::poses::WorldClip;
use crate::math::signal::{bridged, runs, smoothstep, widened};
use crate::math::{FORWARD, LEFT, Quat, UP, Vec3, centroid, unit};
use crate::retarget::solve::{Aim, Between, Constraint, Floor, Place, Rest, Stick};
use crate::source::contact::Contact;
use crate::target::TargetBody;

/// A sole or a palm counts as flat between these two cosines of its tilt.
const FLAT: (f32, f32) = (0.99, 0.9995);
/// A swinging foot clears the ground by this, in metres.
const SWING_CLEARANCE: f32 = 0.003;
/// In this many frames after it lands and before it leaves, a foot rolls so fast that it is held between them too.
const ROLLING: usize = 9;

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
        let group = of_part(bone_map, part);
        let may_rock = !matches!(part, Part::End(limb) if bone_map.is_foot(part) && bone_map.limbs[limb].end.is_some());
        for contact in &contacts {
            let (up, height) = contact.plane();
            let rest = Rest { patch, up, height: height * scale, may_rock };
            constraints.push(Constraint::new(rest, contact.frames.clone(), down, group));
            for span in rolling(&contact.frames).into_iter().filter(|_| bone_map.is_foot(part)) {
                let between = Between { patch, up, height: height * scale, rests: true };
                constraints.push(Constraint::new(between, span, down, group));
            }
            let stick = Stick { patch, up, velocity: inputs.contacts.belt * scale };
            constraints.extend(contact.stuck.then(|| Constraint::new(stick, contact.frames.clone(), stuck, group)));
        }
        if let Part::End(limb) = part {
            let mut is_down = vec![false; frames];
            contacts.iter().for_each(|contact| is_down[contact.frames.clone()].fill(true));
            keep_orientation(inputs, limb, &is_down, constraints);
            // A planted foot is held at its height firmly enough without the floor.
            for span in runs(is_down.iter().map(|&is_down| !(is_down && bone_map.is_foot(part)))) {
                let is_beside =
                    |contact: &&Contact| contact.frames.end == span.start || contact.frames.start == span.end;
                let beside: Vec<&Contact> = contacts.iter().copied().filter(is_beside).collect();
                let (up, height) = if let [before, after] = beside[..] {
                    before.ground_towards(after)
                } else {
                    (UP, inputs.contacts.floor)
                };
                let height = height * scale;
                // Between two steps on the floor, an animator's foot may dip below it.
                let height = if height == 0.0 && inputs.contacts.are_finished() { lowest } else { height };
                let swings = bone_map.is_foot(part) && !inputs.contacts.are_finished();
                let height = if swings { height + SWING_CLEARANCE } else { height };
                if swings {
                    let between = Between { patch, up, height, rests: false };
                    constraints.push(Constraint::new(between, widened(&span, 1, frames), strength::FLOOR, group));
                }
                constraints.push(Constraint::new(Floor { patch, up, height }, span, strength::FLOOR, group));
            }
        }
    }
    stay_inverted(inputs, constraints);
    for (&bone, &patch) in &body.surface.of_bone {
        let limb = bone_map.limbs.iter().position(|limb| limb.upper == bone || limb.lower == Some(bone));
        let limb = limb.or_else(|| bone_map.chains.iter().position(|chain| chain.bones.contains(&bone)));
        let group = limb.map_or(LEGS, |limb| of_limb(bone_map, limb));
        constraints.push(Constraint::new(Floor { patch, up: UP, height: lowest }, 0..frames, strength::FLOOR, group));
    }
}

/// The start and the end of a stance.
fn rolling(&Range { start, end }: &Range<usize>) -> Vec<Range<usize>> {
    bridged([start..end.min(start + ROLLING), start.max(end.saturating_sub(ROLLING))..end], 0)
}

/// A footprint stays near the middle of where the take's foot slid. Left free, it would pass any change on to all the
/// frames of its contact, and from step to step. Only a body that also rests on something else must be free to move it.
/// One that an anchor places is left to that.
pub(super) fn keep_footprints(
    &Inputs { body, contacts, poses }: &Inputs,
    anchors: &[Anchor],
    constraints: &mut Vec<Constraint>,
) {
    let is_foot = |contact: &&Contact| body.rig.bone_map.is_foot(contact.part);
    let mut is_upright = vec![true; poses.frames()];
    contacts
        .supports
        .iter()
        .filter(|contact| !is_foot(contact))
        .for_each(|contact| is_upright[contact.frames.clone()].fill(false));
    for Contact { part, frames, .. } in contacts.supports.iter().filter(is_foot).filter(|contact| contact.stuck) {
        let (&Part::End(limb), false) = (part, is_upright[frames.clone()].contains(&false)) else { continue };
        if anchors.iter().any(|anchor| frames.contains(&anchor.frame)) {
            continue;
        }
        let mut place = footprint(body, limb, poses, frames);
        let carried = |index: usize| contacts.belt * body.stride_scale() * index as f32 / poses.rate;
        let middle = centroid(
            place.positions.iter().enumerate().map(|(index, position)| position - place.positions[0] - carried(index)),
        );
        place.positions = (0..frames.len()).map(|index| place.positions[0] + middle + carried(index)).collect();
        constraints.push(Constraint::new(place, frames.clone(), strength::NEAR_FOOTPRINT, LEGS));
    }
}

/// Holds a foot or a hand over where some poses have it in some frames.
pub(super) fn footprint(body: &TargetBody, limb: usize, poses: &WorldClip, frames: &Range<usize>) -> Place {
    let own = &body.rig.bone_map.limbs[limb];
    let (bone, point) = (own.last(), if own.kind == LimbKind::Leg { body.ball(limb) } else { own.tip });
    let positions = frames.clone().map(|frame| poses.frame(frame)[bone].point(point)).collect();
    Place { bone, point, positions, weights: LEFT + FORWARD }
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
        let aim = Aim { bone, rotations, weights: vec![Vec3::repeat(1.0)] };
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
        let group = of_limb(&inputs.body.rig.bone_map, limb);
        constraints.push(Constraint::new(Aim { bone, rotations, weights }, span, strength::ORIENTATION, group));
    }
}
