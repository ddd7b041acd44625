//! Hands and forearms stay out of the trunk, the head and the thighs, and feet out of each other.

use super::freedoms::limb_group;
use super::{Setting, strength};
use crate::anatomy::{LimbKind, Part};
use crate::math::Vec3;
use crate::math::signal::{percentile, spread};
use crate::solve::{Constraint, Goal, Outside, Scene, Strength};

/// A hand and a forearm press this far into the flesh of a body, and two shoes' hulls into each other, in metres.
const HAND_OVERLAP: f32 = 0.003;
const FOREARM_OVERLAP: f32 = 0.02;
const FEET_OVERLAP: f32 = 0.01;

/// A body that the take's limbs reach deep into is a fat or a padded one, and holding them wholly out would splay
/// them. It yields by this share of the depth beyond the first length, up to the second, in metres.
const YIELD: f32 = 0.4;
const FIRM_DEPTH: f32 = 0.04;
const MOST_YIELD: f32 = 0.033;
/// That depth is judged from this many frames.
const SAMPLES: usize = 24;

/// Limbs leave the body towards their own side, and arms also towards the front.
const ESCAPE: Vec3 = Vec3::new(1.2, 0.0, 0.4);

pub(super) fn add(setting: &Setting, constraints: &mut Vec<Constraint>) {
    let (rig, surface, poses) = (&setting.figure.rig, &setting.figure.surface, setting.poses);
    let (modelled, moving) = (
        Scene { patches: &surface.patches, solids: &surface.solids },
        Scene { patches: setting.patches, solids: &surface.solids },
    );
    let mut keep_out = |limb: usize, patch: usize, solid: usize, overlap: f32, strength: Strength| {
        let nearest = Outside { patch, solid, overlap: 0.0, escape: Vec3::zeros() };
        let depth = |scene, pose, frame| nearest.gap(scene, pose, frame).map_or(0.0, |gap| -gap);
        let depths = spread(poses.frames(), SAMPLES).map(|frame| depth(&moving, poses.frame(frame), frame));
        let yielded = (YIELD * (percentile(depths, 0.9).unwrap_or(0.0) - FIRM_DEPTH)).clamp(0.0, MOST_YIELD);
        // Whatever overlap the character was modelled with is allowed.
        let overlap = (overlap + yielded).max(depth(&modelled, &rig.rest, 0));

        let side = rig.body.limbs[limb].side;
        let is_far_thigh =
            rig.body.limbs.iter().any(|other| other.side != side && other.upper == surface.solids[solid].bone);
        let is_arm = rig.body.limbs[limb].kind == LimbKind::Arm;
        let escape = ESCAPE.component_mul(&Vec3::new(f32::from(!is_far_thigh) * side.sign(), 0.0, f32::from(is_arm)));
        let outside = Goal::Outside(Outside { patch, solid, overlap, escape });
        constraints.push(Constraint {
            is_shared: false,
            ..Constraint::new(outside, 0..poses.frames(), strength, limb_group(limb))
        });
    };
    let legs = || rig.body.limbs_of(LimbKind::Leg);
    for (index, limb) in rig.body.limbs.iter().enumerate() {
        let end = surface.of_part[&Part::End(index)];
        if limb.kind == LimbKind::Leg {
            let other_feet =
                legs().filter(|other| other.upper != limb.upper).filter_map(|other| surface.solid(other.end?));
            other_feet.for_each(|solid| keep_out(index, end, solid, FEET_OVERLAP, strength::FEET_APART));
            continue;
        }
        for solid in rig.body.trunk().chain(legs().map(|leg| leg.upper)).filter_map(|bone| surface.solid(bone)) {
            keep_out(index, end, solid, HAND_OVERLAP, strength::OUTSIDE);
            if let Some(&forearm) = surface.shaft_of_limb.get(&index) {
                keep_out(index, forearm, solid, FOREARM_OVERLAP, strength::FOREARM_OUTSIDE);
            }
        }
    }
}
