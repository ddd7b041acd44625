//! What the solver may move, in which groups.

use crate::anatomy::{BoneMap, LimbKind, Part};
use crate::data::poses::WorldClip;
use crate::math::signal::widened;
use crate::math::{FORWARD, LEFT, UP, Vec3};
use crate::retarget::solve::{Groups, Link, Linkage};
use crate::source::contact::Contacts;
use crate::target::TargetBody;

/// The pull back to the take. The hips rise and sink freely, but hold their path; limbs yield before the trunk does.
const SHIFT_STIFFNESS: Vec3 = Vec3::new(0.2, 0.02, 0.2);
const TRUNK_STIFFNESS: f32 = 0.3;
const LIMB_STIFFNESS: f32 = 0.1;
/// The spine bends for the arms' sake only as a last resort.
const HELPING_STIFFNESS: f32 = 1.0;
/// These joints turn by this much for a unit of their unknowns. A shoulder turns the whole arm away from the take, so it
/// yields after the elbow and the clavicle.
const CLAVICLE_GEAR: f32 = 1.5;
const SHOULDER_GEAR: f32 = 0.7;
/// A flight starts this long after a contact and ends this long before one, in seconds: room for a larger foot's push.
const PUSH_OFF: f32 = 0.07;

/// The legs, and the shift of the whole body.
pub(super) const LEGS: Groups = Groups(1);
/// The hips' turn and the spine. An ankle's twist is here too: a foot that stands is turned by its thigh.
pub(super) const TRUNK: Groups = Groups(2);
/// The neck and the head, and the wrists' twist. The spine bends with these too, so it can help the arms without the legs.
pub(super) const UPPER: Groups = Groups(4);
/// Each arm with its clavicle. The first also holds a creature's tail and its other chains.
pub(super) const ARMS: [Groups; 2] = [Groups(8), Groups(16)];

/// The group of a limb. A creature's other chains are numbered on from its legs.
pub(super) fn of_limb(bone_map: &BoneMap, limb: usize) -> Groups {
    match bone_map.limbs.get(limb) {
        Some(leg) if leg.kind == LimbKind::Leg => LEGS,
        Some(arm) => ARMS[arm.side as usize],
        None => ARMS[0],
    }
}

/// The group that answers for a part's constraints.
pub(super) fn of_part(bone_map: &BoneMap, part: Part) -> Groups {
    match part {
        Part::End(limb) | Part::Middle(limb) => of_limb(bone_map, limb),
        Part::Seat | Part::Back | Part::Head => LEGS,
    }
}

pub(super) fn linkage(TargetBody { rig, surface, .. }: &TargetBody) -> Linkage {
    let bone_map = &rig.bone_map;
    let mut links: Vec<Link> = rig
        .bones
        .iter()
        .map(|bone| Link { parent: bone.parent, offset: bone.offset, read_with: Groups::NONE })
        .collect();
    for (index, limb) in bone_map.limbs.iter().enumerate() {
        // Hands are kept out of the thighs, so those are read with the arms too.
        let own = limb.segments().map(|(_, bone)| bone).filter(|&bone| limb.kind == LimbKind::Arm || bone > limb.upper);
        let fingers = limb.fingers.iter().flat_map(|finger| finger.bones.iter().copied());
        own.chain(fingers)
            .filter(|_| !bone_map.is_creature())
            .for_each(|bone| links[bone].read_with = of_limb(bone_map, index));
    }
    // So is any bone that the skin of another group is weighted to.
    let owners: Vec<Groups> = links.iter().map(|link| link.read_with).collect();
    for patch in &surface.patches {
        let foreign = patch.layers.iter().filter(|layer| owners[layer.bone] != owners[patch.bone]);
        foreign.flat_map(|layer| rig.lineage(layer.bone)).for_each(|bone| links[bone].read_with = Groups::NONE);
    }
    let mut linkage = Linkage::new(links);
    let ball = [LEFT, UP, FORWARD];
    let first_leg = bone_map.limbs.iter().position(|limb| limb.kind == LimbKind::Leg).unwrap_or(0);
    for (index, limb) in bone_map.limbs.iter().enumerate() {
        let group = of_limb(bone_map, index);
        // A clavicle moves the shoulder, and leaves the arm pointing as it was.
        if let Some(clavicle) = limb.clavicle {
            linkage.gear(
                &[(clavicle, CLAVICLE_GEAR), (limb.upper, -CLAVICLE_GEAR)],
                &[UP, FORWARD],
                group,
                LIMB_STIFFNESS,
            );
        }
        let gear = if limb.kind == LimbKind::Arm { SHOULDER_GEAR } else { 1.0 };
        linkage.gear(&[(limb.upper, gear)], &ball, group, LIMB_STIFFNESS);
        linkage.turn(limb.lower.as_slice(), &[limb.hinge()], group, LIMB_STIFFNESS);
        if bone_map.is_creature() {
            bone_map
                .hinges(index, &rig.rest)
                .into_iter()
                .for_each(|hinge| linkage.turn(&[hinge.bone], &[hinge.axis], group, LIMB_STIFFNESS));
        }
        let twisting = match limb.kind {
            _ if limb.lower.is_none() => group,
            LimbKind::Leg => TRUNK,
            LimbKind::Arm => UPPER,
        };
        linkage.turn(limb.end.as_slice(), &[limb.hinge(), limb.hinge().cross(&limb.along())], group, LIMB_STIFFNESS);
        linkage.turn(limb.end.as_slice(), &[limb.along()], twisting, LIMB_STIFFNESS);
        // Between two legs, the shift leaves each of them a panel of its own.
        if index == first_leg {
            linkage.slide(bone_map.hips, LEGS, SHIFT_STIFFNESS);
        }
    }
    linkage.turn(&[bone_map.hips], &ball, TRUNK, TRUNK_STIFFNESS);
    linkage.turn(&bone_map.spine, &ball, TRUNK, TRUNK_STIFFNESS);
    linkage.turn(&bone_map.spine, &ball, UPPER, HELPING_STIFFNESS);
    linkage.turn(&[&bone_map.neck, bone_map.head.as_slice()].concat(), &ball, UPPER, TRUNK_STIFFNESS);
    let carries_legs = |bone: &usize| bone_map.limbs.iter().any(|leg| rig.bones[leg.upper].parent == Some(*bone));
    for chain in bone_map.chains.iter().skip(bone_map.limbs.len()).filter(|chain| !chain.bones.iter().any(carries_legs))
    {
        linkage.turn(&chain.bones, &ball, ARMS[0], LIMB_STIFFNESS);
    }
    linkage
}

/// Whether nothing carries the body, in each frame.
pub(super) fn airborne(contacts: &Contacts, poses: &WorldClip) -> Vec<bool> {
    let mut airborne = vec![true; poses.frames()];
    for contact in &contacts.supports {
        airborne[widened(&contact.frames, poses.frames_in(PUSH_OFF), poses.frames())].fill(false);
    }
    airborne
}
