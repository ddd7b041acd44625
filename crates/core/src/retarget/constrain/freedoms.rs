//! What the solver may move, and when.

use std::ops::Range;

use super::Inputs;
use crate::anatomy::{LimbKind, Part, Rig};
use crate::math::signal::{bridged, runs, widened};
use crate::math::{UP, Vec3};
use crate::retarget::solve::{Axes, Group, Linkage, Pass};
use crate::source::contact::Region;

/// The pull back to the take. The hips rise and sink freely, but hold their path; limbs yield before the trunk does.
const SHIFT_STIFFNESS: Vec3 = Vec3::new(0.3, 0.02, 0.3);
const HIPS_STIFFNESS: f32 = 0.25;
const SPINE_STIFFNESS: f32 = 0.3;
const NECK_STIFFNESS: f32 = 0.3;
const LIMB_STIFFNESS: f32 = 0.1;
/// In a retouch the hips hold their height too, and a limb does nearly all that it can before the trunk helps.
const RETOUCH_SHIFT_STIFFNESS: Vec3 = Vec3::new(0.8, 0.3, 0.8);
const RETOUCH_LIMB_STIFFNESS: f32 = 0.03;
/// A body finds its balance by shifting its hips, more than by leaning.
const BALANCING_SHIFT_STIFFNESS: Vec3 = Vec3::new(0.05, 0.3, 0.05);
/// A group starts to move this long before it is needed, in seconds.
const LEAD_IN: f32 = 0.35;

/// A flight starts this long after a contact and ends this long before one, in seconds: room for a larger foot's push.
const PUSH_OFF: f32 = 0.07;

/// The solve may bring a head this much nearer to the floor, in metres.
const HEAD_ROOM: f32 = 0.15;

/// The hips' turn and the spine.
pub(super) const TRUNK: Group = Group(1);
/// The neck and the head. They move only while the trunk does, and mostly have no reason to then.
pub(super) const NECK: Group = Group(2);

/// A group with no unknowns, which owns the constraints that only count while both arms move.
pub(super) const BOTH_ARMS: Group = Group(3);

/// The group of a limb. A creature's other chains are numbered on from its legs.
pub(super) fn limb_group(limb: usize) -> Group {
    Group(4 + limb)
}

/// The group that answers for a part's constraints.
pub(super) fn owner(part: Part) -> Group {
    match part {
        Part::End(limb) | Part::Middle(limb) => limb_group(limb),
        Part::Seat | Part::Back | Part::Head => Linkage::SHIFT,
    }
}

/// The group that turns a bone.
pub(super) fn group_of(rig: &Rig, bone: usize) -> Group {
    rig.limb_of(bone).map_or(TRUNK, limb_group)
}

pub(super) fn linkage(rig: &Rig) -> Linkage {
    stiff_linkage(rig, SHIFT_STIFFNESS, LIMB_STIFFNESS)
}

/// Every group at once, in some frames.
pub(super) fn whole_body(inputs: &Inputs, frames: Range<usize>, is_balancing: bool) -> (Linkage, Pass) {
    let rig = &inputs.body.rig;
    let chains = rig.bone_map.limbs.len().max(rig.bone_map.chains.len());
    let groups = [Linkage::SHIFT, TRUNK, NECK, BOTH_ARMS].into_iter().chain((0..chains).map(limb_group));
    let pass = Pass { moving: groups.map(|group| (group, frames.clone())).collect(), airborne: airborne(inputs) };
    let shift_stiffness = if is_balancing { BALANCING_SHIFT_STIFFNESS } else { RETOUCH_SHIFT_STIFFNESS };
    (stiff_linkage(rig, shift_stiffness, RETOUCH_LIMB_STIFFNESS), pass)
}

fn airborne(inputs: &Inputs) -> Vec<bool> {
    let (frames, push_off) = (inputs.poses.frames(), inputs.poses.frames_in(PUSH_OFF));
    let mut airborne = vec![true; frames];
    inputs
        .contacts
        .supports
        .iter()
        .for_each(|contact| airborne[widened(&contact.frames, push_off, frames)].fill(false));
    airborne
}

fn stiff_linkage(rig: &Rig, shift_stiffness: Vec3, limb_stiffness: f32) -> Linkage {
    let bone_map = &rig.bone_map;
    let mut linkage =
        Linkage::new(rig.bones[..rig.main_bones()].iter().map(|bone| (bone.parent, bone.offset)), shift_stiffness);
    linkage.free(&[bone_map.hips], Axes::Ball, TRUNK, HIPS_STIFFNESS);
    linkage.free(&bone_map.spine, Axes::Ball, TRUNK, SPINE_STIFFNESS);
    linkage.free(
        &bone_map.neck.iter().copied().chain(bone_map.head).collect::<Vec<_>>(),
        Axes::Ball,
        NECK,
        NECK_STIFFNESS,
    );
    for (index, limb) in bone_map.limbs.iter().enumerate() {
        linkage.free(&[limb.upper], Axes::Ball, limb_group(index), limb_stiffness);
        linkage.free(limb.lower.as_slice(), Axes::Hinge(limb.hinge()), limb_group(index), limb_stiffness);
        if bone_map.is_creature() {
            free_chain(rig, index, &mut linkage);
        }
        linkage.free(limb.end.as_slice(), Axes::Ball, limb_group(index), limb_stiffness);
        // Six unknowns can put a foot anywhere, and two such legs and the shift fit two vectors. Kneeling needs all seven.
        if let Some(foot) = limb.end.filter(|_| limb.kind == LimbKind::Leg && limb.lower.is_some()) {
            linkage.tie(foot, limb.along().iamax(), TRUNK);
        }
    }
    (bone_map.limbs.len()..bone_map.chains.len()).for_each(|chain| free_chain(rig, chain, &mut linkage));
    linkage
}

/// First whatever carries the body, all together; then each arm on the body as it now moves; then arms that meet.
/// The trunk also moves in the `constrained` frames.
pub(super) fn passes(inputs: &Inputs, constrained: Vec<Range<usize>>) -> Vec<Pass> {
    let bone_map = &inputs.body.rig.bone_map;
    let poses = inputs.poses;
    let supports = &inputs.contacts.supports;
    let all = 0..poses.frames();
    let lead_in = poses.frames_in(LEAD_IN);
    let during = |group: Group, mut spans: Vec<Range<usize>>| {
        spans.sort_by_key(|span| span.start);
        bridged(spans.iter().map(|span| widened(span, lead_in, poses.frames())), lead_in)
            .into_iter()
            .map(move |span| (group, span))
    };

    let mut on_the_floor: Vec<Range<usize>> = supports
        .iter()
        .filter(|contact| !bone_map.is_foot(contact.part))
        .map(|contact| contact.frames.clone())
        .collect();
    for patch in
        bone_map.trunk().skip(1).filter_map(|bone| Some(&inputs.patches[*inputs.body.surface.of_bone.get(&bone)?]))
    {
        let sinks = poses
            .iter()
            .enumerate()
            .map(|(frame, pose)| patch.centre_in(pose).y < patch.radius && patch.lowest(pose, frame, UP) < 0.0);
        on_the_floor.extend(runs(sinks));
    }
    // Legs at both ends of a trunk need it to pitch.
    let whole: Vec<Range<usize>> = constrained.into_iter().chain(bone_map.is_creature().then(|| all.clone())).collect();
    let neck = [head_on_the_floor(inputs, &on_the_floor), whole.clone()].concat();
    on_the_floor.extend(whole);
    let mut carriers = Pass {
        moving: [(Linkage::SHIFT, all.clone())]
            .into_iter()
            .chain(during(TRUNK, on_the_floor))
            .chain(during(NECK, neck))
            .collect(),
        airborne: airborne(inputs),
    };
    let mut joined = Pass::default();
    let mut alone = Vec::new();
    for (index, limb) in bone_map.limbs.iter().enumerate() {
        let group = limb_group(index);
        if limb.kind == LimbKind::Leg {
            carriers.moving.push((group, all.clone()));
            continue;
        }
        let carrying = supports.iter().filter(|contact| owner(contact.part) == group);
        carriers.moving.extend(during(group, carrying.map(|contact| contact.frames.clone()).collect()));
        let meetings = inputs
            .contacts
            .touches
            .iter()
            .filter(|touch| matches!(touch.region, Region::Hand(other) if other == index || touch.limb == index));
        joined.moving.extend(
            [group, BOTH_ARMS]
                .into_iter()
                .flat_map(|group| during(group, meetings.clone().map(|touch| touch.frames()).collect())),
        );
        alone.push(Pass { moving: vec![(group, all.clone())], ..Pass::default() });
    }
    [carriers].into_iter().chain(alone).chain(chain_passes(inputs)).chain([joined]).collect()
}

/// The frames of some spans in which the head rests on something, or may meet the floor.
fn head_on_the_floor(inputs: &Inputs, spans: &[Range<usize>]) -> Vec<Range<usize>> {
    let body = inputs.body;
    let mut is_down = vec![false; inputs.poses.frames()];
    spans.iter().for_each(|span| is_down[span.clone()].fill(true));
    let bones = body.rig.bone_map.neck.iter().chain(&body.rig.bone_map.head);
    let patches: Vec<_> = bones.filter_map(|bone| Some(&inputs.patches[*body.surface.of_bone.get(bone)?])).collect();
    let is_low = |pose| patches.iter().any(|patch| patch.centre_in(pose).y < patch.radius + HEAD_ROOM);
    let low = runs(is_down.into_iter().zip(inputs.poses.iter()).map(|(is_down, pose)| is_down && is_low(pose)));
    let resting = inputs.contacts.supports.iter().filter(|contact| contact.part == Part::Head);
    low.into_iter().chain(resting.map(|contact| contact.frames.clone())).collect()
}

/// Frees the joints within a creature's leg, or lets any other of its chains bend as a whole.
fn free_chain(rig: &Rig, chain: usize, linkage: &mut Linkage) {
    if chain >= rig.bone_map.limbs.len() {
        return linkage.free(&rig.bone_map.chains[chain].bones, Axes::Ball, limb_group(chain), LIMB_STIFFNESS);
    }
    for hinge in rig.bone_map.hinges(chain, &rig.rest) {
        linkage.free(&[hinge.bone], Axes::Hinge(hinge.axis), limb_group(chain), LIMB_STIFFNESS);
    }
}

/// A pass for each of a creature's other chains, which keeps a tail above the floor. One that carries legs is left out.
fn chain_passes<'a>(inputs: &'a Inputs) -> impl Iterator<Item = Pass> + 'a {
    let rig = &inputs.body.rig;
    let carries = |bone: &usize| rig.bone_map.limbs.iter().any(|leg| rig.bones[leg.upper].parent == Some(*bone));
    let free = (rig.bone_map.limbs.len()..rig.bone_map.chains.len())
        .filter(move |&chain| !rig.bone_map.chains[chain].bones.iter().any(carries));
    free.map(|chain| Pass { moving: vec![(limb_group(chain), 0..inputs.poses.frames())], ..Pass::default() })
}
