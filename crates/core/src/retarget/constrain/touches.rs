//! Hands that meet, or rest on the body, do so on the character's own skin.

use super::freedoms::{BOTH_ARMS, limb_group};
use super::{Inputs, strength};
use crate::anatomy::{LimbKind, Part, standard};
use crate::math::signal::smoothstep;
use crate::math::solid::Solid;
use crate::math::{Rigid, Vec3, best_by, unit};
use crate::retarget::solve::{Constraint, Graze, Meet, Outside, Term};
use crate::source::contact::{Place, Region, Touch};

/// Palms that meet are drawn to this share of their distance in the take, and may press this far into each other, in
/// metres: thin hands then touch as surely as thick ones.
const PRESS: f32 = 0.8;
const PALM_OVERLAP: f32 = 0.012;
/// Hands whose gap in the take is below the first length are skin to skin, and above the second not, in metres.
const SKIN_TO_SKIN: (f32, f32) = (0.0, 0.025);

/// Hands near each other in many small steps, as their nearest points change.
const GRAZING_PRECISION: f32 = 6.0;

pub(super) fn add(inputs: &Inputs, constraints: &mut Vec<Constraint>) {
    let limbs = &inputs.body.rig.bone_map.limbs;
    let surface = &inputs.body.surface;
    for touch in &inputs.contacts.touches {
        let targets = touch.frames().zip(&touch.places).map(|(frame, place)| target(inputs, touch, frame, place));
        let Some(targets) = targets.collect() else { continue };
        let meet = Term::Meet(Meet { bone: limbs[touch.limb].last(), point: palm(inputs, touch.limb).0, targets });
        let owner = if matches!(touch.region, Region::Hand(_)) { BOTH_ARMS } else { limb_group(touch.limb) };
        let during_touch = |term, strength| Constraint::new(term, touch.frames(), strength, owner);
        let fade = touch.places.iter().map(|place| place.weight.powi(3)).collect();
        let Region::Hand(other) = touch.region else {
            constraints.push(Constraint { fade, is_shared: false, ..during_touch(meet, strength::HAND_ON_BODY) });
            continue;
        };
        constraints.push(Constraint { fade, precision: GRAZING_PRECISION, ..during_touch(meet, strength::HANDS_MEET) });
        let graze = Term::Graze(Graze { patches: [touch.limb, other].map(|limb| surface.of_part[&Part::End(limb)]) });
        let fade =
            touch.places.iter().map(|place| smoothstep(SKIN_TO_SKIN.1, SKIN_TO_SKIN.0, place.gap).powi(3)).collect();
        constraints.push(Constraint {
            fade,
            precision: GRAZING_PRECISION,
            ..during_touch(graze, strength::HANDS_GRAZE)
        });
        if let Some((&patch, solid)) =
            surface.palm_of_limb.get(&touch.limb).zip(limbs[other].end.and_then(|hand| surface.solid(hand)))
        {
            constraints.push(during_touch(
                Term::Outside(Outside { patch, solid, overlap: PALM_OVERLAP, escape: Vec3::zeros() }),
                strength::PALMS_APART,
            ));
        }
    }
}

/// The middle of a palm in its bone's frame, and how much larger than the standard one the hand is.
fn palm(inputs: &Inputs, limb: usize) -> (Vec3, f32) {
    let (rig, surface) = (&inputs.body.rig, &inputs.body.surface);
    let arm = &rig.bone_map.limbs[limb];
    let patch = &surface.patches[surface.of_part[&Part::End(limb)]];
    let length = 2.0 * (patch.centre - arm.tip).dot(&arm.along()).max(0.0);
    let size = if arm.end.is_some() { length / standard::HAND_LENGTH } else { patch.radius / standard::HAND_LENGTH };
    (patch.centre - arm.along() * (length / 2.0 - standard::PALM_LENGTH * size).min(length / 2.0), size)
}

/// Where the palm belongs: a bone, and a point in its frame.
fn target(inputs: &Inputs, touch: &Touch, frame: usize, place: &Place) -> Option<(usize, Vec3)> {
    let bone_map = &inputs.body.rig.bone_map;
    let surface = &inputs.body.surface;
    let pose = inputs.poses.frame(frame);
    let solid = |bone: usize| surface.solid(bone).map(|solid| &surface.solids[solid]);
    let (first, others, start): (usize, &[usize], Vec3) = match touch.region {
        Region::Hand(other) => {
            let bone = bone_map.limbs[other].last();
            let (middle, size) = palm(inputs, other);
            let reach = place.outwards.norm() - place.gap;
            return Some((
                bone,
                middle
                    + pose[bone].rotation.inverse()
                        * unit(place.outwards)
                        * (reach * size.min(1.0) * PRESS + place.gap),
            ));
        }
        Region::Head => {
            let head = solid(bone_map.head?)?;
            (head.bone, &[], pose[head.bone].point(head.centre))
        }
        Region::Thigh(leg) => {
            let [socket, knee, _] = bone_map.limbs[leg].points_in(pose);
            (bone_map.limbs[leg].upper, &[], socket.lerp(&knee, place.along.min(0.85)))
        }
        Region::Trunk => (
            bone_map.hips,
            &bone_map.spine,
            bone_map.between_sockets(LimbKind::Leg, pose) + bone_map.trunk_axis(pose) * place.along,
        ),
    };
    let outwards = unit(place.outwards);
    let depth = |solid: &Solid| {
        let bone_from_stage: Rigid = pose[solid.bone].inverse();
        let start = bone_from_stage.point(start);
        let outwards = bone_from_stage.rotation * outwards;
        let exit = solid.exit(start, outwards);
        if solid.distance(start + outwards * exit) < 0.005 { exit } else { 0.0 }
    };
    let solids = [&first].into_iter().chain(others).filter_map(|&bone| solid(bone));
    let (solid, depth) = best_by(solids.map(|solid| (solid, depth(solid))), |&(_, depth)| depth)?;
    let lift = standard::PALM_RADIUS + place.gap.max(0.0) * (1.0 - place.weight);
    Some((solid.bone, pose[solid.bone].inverse().point(start + outwards * (depth + lift))))
}
