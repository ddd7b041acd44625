//! Hands that meet, or rest on the body, do so on the character's own skin.

use super::freedoms::of_limb;
use super::{Inputs, strength};
use crate::anatomy::{LimbKind, Part, standard};
use crate::math::signal::{mean, smoothstep};
use crate::math::solid::Solid;
use crate::math::{Rigid, Vec3, best_by, centroid, unit};
use crate::retarget::solve::{Constraint, Graze, Meet, Obstacle, Outside};
use crate::source::contact::{Place, Region, Touch};
use crate::target::TargetBody;

/// Palms that meet are drawn to this share of their distance in the take, and may press this far into each other, in
/// metres: thin hands then touch as surely as thick ones.
const PRESS: f32 = 0.7;
const PALM_OVERLAP: f32 = 0.018;
/// Hands whose gap in the take is below the first length are skin to skin, and above the second not, in metres.
const SKIN_TO_SKIN: (f32, f32) = (0.0, 0.025);
/// Captured hands seem to slip this far on a thing that they hold firmly, in metres.
const SLIPPING: f32 = 0.02;

pub(super) fn add(&Inputs { body, contacts, poses }: &Inputs, constraints: &mut Vec<Constraint>) {
    let bone_map = &body.rig.bone_map;
    let surface = &body.surface;
    for touch in &contacts.touches {
        let targets = touch
            .frames()
            .zip(&touch.places)
            .map(|(frame, place)| target(body, poses.frame(frame), touch.region, place));
        let Some(targets) = targets.collect::<Option<Vec<_>>>() else { continue };
        let (strength, groups) = match touch.region {
            Region::Hand(other) => (strength::HANDS_MEET, of_limb(bone_map, touch.limb) | of_limb(bone_map, other)),
            _ => (strength::HAND_ON_BODY, of_limb(bone_map, touch.limb)),
        };
        let mut first = 0;
        for targets in targets.chunk_by(|a, b| a.0 == b.0) {
            let (bone, point) = (bone_map.limbs[touch.limb].last(), body.palm(touch.limb).0);
            let meet =
                Meet { bone, point, other: targets[0].0, targets: targets.iter().map(|target| target.1).collect() };
            let fade = touch.places[first..][..targets.len()].iter().map(|place| place.weight.powi(3)).collect();
            let start = touch.first_frame + first;
            constraints
                .push(Constraint { fade, ..Constraint::new(meet, start..start + targets.len(), strength, groups) });
            first += targets.len();
        }

        let Region::Hand(other) = touch.region else { continue };
        let graze = Graze { patches: [touch.limb, other].map(|limb| surface.of_part[&Part::End(limb)]) };
        let fade =
            touch.places.iter().map(|place| smoothstep(SKIN_TO_SKIN.1, SKIN_TO_SKIN.0, place.gap).powi(3)).collect();
        constraints.push(Constraint { fade, ..Constraint::new(graze, touch.frames(), strength::HANDS_GRAZE, groups) });
        let solid = bone_map.limbs[other].end.and_then(|hand| surface.solid(hand));
        if let Some((&palm, solid)) = surface.palm_of_limb.get(&touch.limb).zip(solid) {
            let obstacles = vec![Obstacle { solid, overlap: PALM_OVERLAP, escape: Vec3::zeros() }];
            let outside = Outside { patches: vec![palm], obstacles, give: vec![0.0] };
            constraints.push(Constraint::new(outside, touch.frames(), strength::PALMS_APART, groups));
        }
    }
}

/// Two hands on one thing. The thing has the size, and the place in the `other` hand, that some poses give it on average.
/// Around that the palm moves only as it does in the take.
pub(super) fn across(&Inputs { body, contacts, poses }: &Inputs, touch: &Touch, other: usize) -> Constraint {
    let bone_map = &body.rig.bone_map;
    let [(bone, point), (holder, palm)] = [touch.limb, other].map(|arm| (bone_map.limbs[arm].last(), body.palm(arm).0));
    let in_hand = |(frame, place): (usize, &Place)| {
        let pose = poses.frame(frame);
        (pose[holder].inverse().point(pose[bone].point(point)) - palm, pose[holder].rotation.inverse() * place.outwards)
    };
    let (own, performed): (Vec<Vec3>, Vec<Vec3>) = touch.frames().zip(&touch.places).map(in_hand).unzip();
    let [length, performed_length] = [&own, &performed].map(|offsets| mean(offsets.iter().map(Vec3::norm)));
    let scale = length / performed_length;
    let shift = centroid(own.iter().zip(&performed).map(|(own, performed)| own - performed * scale));
    let slipping = if contacts.are_finished() { 0.0 } else { SLIPPING };
    let target = |offset: &Vec3| {
        let noise = (offset.norm() - performed_length).clamp(-slipping, slipping);
        palm + unit(offset * scale + shift) * (offset.norm() - noise) * scale
    };
    let meet = Meet { bone, point, other: holder, targets: performed.iter().map(target).collect() };
    let groups = of_limb(bone_map, touch.limb) | of_limb(bone_map, other);
    let fade = touch.places.iter().map(|place| place.weight.powi(3)).collect();
    Constraint { fade, ..Constraint::new(meet, touch.frames(), strength::HANDS_MEET, groups) }
}

/// Where the palm belongs: a bone, and a point in its frame.
pub(super) fn target(body: &TargetBody, pose: &[Rigid], region: Region, place: &Place) -> Option<(usize, Vec3)> {
    let bone_map = &body.rig.bone_map;
    let surface = &body.surface;
    let solid = |bone: usize| surface.solid(bone).map(|solid| &surface.solids[solid]);
    let (first, others, start): (usize, &[usize], Vec3) = match region {
        Region::Hand(other) => {
            let bone = bone_map.limbs[other].last();
            let (middle, size) = body.palm(other);
            let reach = place.outwards.norm() - place.gap;
            return Some((
                bone,
                middle
                    + pose[bone].rotation.inverse()
                        * unit(place.outwards)
                        * (reach * size.min(1.0) * PRESS + place.gap),
            ));
        }
        Region::Across(_) => return None,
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
