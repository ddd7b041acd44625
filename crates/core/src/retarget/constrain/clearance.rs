//! Hands and forearms stay out of the trunk, the head and the thighs, and feet out of each other.

use super::freedoms::limb_group;
use super::{Inputs, strength};
use crate::anatomy::{Limb, LimbKind, Part};
use crate::data::poses::velocities;
use crate::math::Vec3;
use crate::math::signal::{percentile, smoothstep, spread};
use crate::retarget::solve::{Constraint, Outside, Shapes, Strength, Term};
use crate::source::contact::Overlaps;

/// How far a part may press into what it meets, in metres: always, and at most. A body that the take's limbs reach
/// deep into is a fat or a padded one, and holding them wholly out of it would splay them.
const HAND_OVERLAP: (f32, f32) = (0.003, 0.036);
const FOREARM_OVERLAP: (f32, f32) = (0.005, 0.06);
const FEET_OVERLAP: (f32, f32) = (0.01, 0.04);
/// The most is allowed once the plain transfer goes as deep as the second of these, in metres.
const YIELDING: (f32, f32) = (0.025, 0.13);
/// The depth of the plain transfer is judged from this many frames.
const SAMPLES: usize = 24;
/// A hand that is deep in a body leaves it in many small steps.
const HAND_PRECISION: f32 = 2.5;
/// A hand that passes the hips faster than this, in m/s, could be in and out of the body between two strides.
const FAST_HAND: f32 = 0.9;

/// A foot, and a hand at its own thigh, get out towards their own side. Elsewhere hands get out in front, where they
/// can still meet.
const SIDEWAYS: Vec3 = Vec3::new(1.2, 0.0, 0.2);
const FORWARDS: Vec3 = Vec3::new(0.2, 0.0, 0.4);

pub(super) fn add(inputs: &Inputs, constraints: &mut Vec<Constraint>) {
    let rig = &inputs.body.rig;
    let surface = &inputs.body.surface;
    let poses = inputs.poses;
    let (modelled, moving) = (
        Shapes { patches: &surface.patches, solids: &surface.solids },
        Shapes { patches: inputs.patches, solids: &surface.solids },
    );
    let mut keep_out =
        |limb: usize, patch: usize, solid: usize, (least, most): (f32, f32), strength: Strength, fade: &[f32]| {
            let nearest = Outside { patch, solid, overlap: 0.0, escape: Vec3::zeros() };
            let depth = |shapes, pose, frame| nearest.gap(shapes, pose, frame).map_or(0.0, |gap| -gap);
            let depths = spread(poses.frames(), SAMPLES).map(|frame| depth(&moving, poses.frame(frame), frame));
            let yielded = (most - least) * smoothstep(YIELDING.0, YIELDING.1, percentile(depths, 0.9).unwrap_or(0.0));
            // Whatever overlap the character was modelled with is allowed, and so is what was animated.
            let Overlaps { arms, legs } = inputs.contacts.overlaps.unwrap_or_default();
            let animated = if rig.bone_map.limbs[limb].kind == LimbKind::Leg { legs } else { arms };
            let overlap = (least + yielded).max(depth(&modelled, &rig.rest, 0)).max(animated);

            let side = rig.bone_map.limbs[limb].side;
            let is_own_thigh =
                rig.bone_map.limbs.iter().any(|leg| leg.side == side && leg.upper == surface.solids[solid].bone);
            let escape =
                if is_own_thigh || rig.bone_map.limbs[limb].kind == LimbKind::Leg { SIDEWAYS } else { FORWARDS };
            let escape = escape.component_mul(&Vec3::new(side.sign(), 1.0, 1.0));
            let outside = Term::Outside(Outside { patch, solid, overlap, escape });
            constraints.push(Constraint {
                is_shared: false,
                precision: if rig.bone_map.limbs[limb].kind == LimbKind::Arm { HAND_PRECISION } else { 1.0 },
                stride: if fade.is_empty() { inputs.loose_stride() } else { 1 },
                fade: fade.to_vec(),
                ..Constraint::new(outside, 0..poses.frames(), strength, limb_group(limb))
            });
        };
    let legs = || rig.bone_map.limbs_of(LimbKind::Leg);
    for (index, limb) in rig.bone_map.limbs.iter().enumerate() {
        let end = surface.of_part[&Part::End(index)];
        if limb.kind == LimbKind::Leg {
            let other_feet =
                legs().filter(|other| other.upper != limb.upper).filter_map(|other| surface.solid(other.end?));
            other_feet.for_each(|solid| keep_out(index, end, solid, FEET_OVERLAP, strength::FEET_APART, &[]));
            continue;
        }
        let watched = hand_frames(inputs, limb);
        for solid in rig.bone_map.trunk().chain(legs().map(|leg| leg.upper)).filter_map(|bone| surface.solid(bone)) {
            keep_out(index, end, solid, HAND_OVERLAP, strength::OUTSIDE, &watched);
            if let Some(&forearm) = surface.shaft_of_limb.get(&index) {
                keep_out(index, forearm, solid, FOREARM_OVERLAP, strength::FOREARM_OUTSIDE, &[]);
            }
        }
    }
}

/// How firmly a hand is held in each frame: in all of them while it is fast, and otherwise in strides.
fn hand_frames(inputs: &Inputs, arm: &Limb) -> Vec<f32> {
    let poses = inputs.poses;
    let hips = inputs.body.rig.bone_map.hips;
    let stride = inputs.loose_stride();
    let path: Vec<Vec3> = poses.iter().map(|pose| pose[arm.last()].translation - pose[hips].translation).collect();
    let mut firmness = vec![0.0; poses.frames()];
    for (firmness, velocities) in firmness.chunks_mut(stride).zip(velocities(&path, poses.rate).chunks(stride)) {
        if velocities.iter().any(|velocity| velocity.norm() > FAST_HAND) {
            firmness.fill(1.0);
        } else {
            firmness[0] = stride as f32;
        }
    }
    firmness
}
