//! Overrules rotations that contradict the joints' positions in a way that no fixed frame can mend.
//!
//! Generated motion is often made as positions, to which rotations are then fitted. Nothing holds the roll of a bone
//! in that fit, nor a pelvis whose sockets hang from joints of their own, so these wander from frame to frame.

use crate::anatomy::{LimbKind, Rig};
use crate::data::poses::WorldClip;
use crate::error::{Warning, WarningKind};
use crate::math::rotation::{aligning, arc, blend, twist};
use crate::math::signal::{percentile, spread};
use crate::math::{LEFT, Quat, Rigid, UP, Vec3, angle_between, unit};

/// This many poses show whether rotations wander. They do if they are out of bounds in all but this share of them.
const POSES: usize = 24;
const SOUND_SHARE: f32 = 0.8;
/// The line through the hip sockets stays within this of the pelvis's own, in radians.
const PELVIS_PLAY: f32 = 0.15;
/// A bone of the trunk is turned no farther than this beyond both the hips and the shoulders, in radians.
const TRUNK_PLAY: f32 = 0.6;
/// A limb's roll comes as much from its socket's as from its plane when the sine of its bend is this.
const NEARLY_STRAIGHT: f32 = 0.2;
/// A bone that is shorter than this has no direction, in metres.
const SHORTEST_BONE: f32 = 0.01;

/// Turns a wandering pelvis to its sockets. If the trunk wanders, makes all rotations anew and says so.
pub(super) fn overrule_rotations(rig: &Rig, poses: &mut WorldClip) -> Option<Warning> {
    let bone_map = &rig.bone_map;
    if bone_map.is_creature() {
        return None;
    }
    let usually = |measure: &dyn Fn(&[Rigid]) -> f32| {
        percentile(spread(poses.frames(), POSES).map(|frame| measure(poses.frame(frame))), SOUND_SHARE).unwrap_or(0.0)
    };
    if usually(&|pose| excess_turn(rig, pose)) > TRUNK_PLAY {
        poses.iter_mut().for_each(|pose| rebuild(rig, pose));
        let message = "the take's rotations contradict the positions of its joints, so only the positions were used";
        return Some(Warning::new(WarningKind::Capture, message).with_bone(&rig.names[bone_map.chest()]));
    }
    let lefts = |pose: &[Rigid]| (pose[bone_map.hips].rotation * LEFT, bone_map.across_sockets(LimbKind::Leg, pose));
    let pelvis_error = |pose: &[Rigid]| {
        let (claimed, shown) = lefts(pose);
        angle_between(claimed, shown)
    };
    if usually(&pelvis_error) > PELVIS_PLAY {
        for pose in poses.iter_mut() {
            let (claimed, shown) = lefts(pose);
            pose[bone_map.hips].rotation = arc(claimed, shown) * pose[bone_map.hips].rotation;
        }
    }
    None
}

/// The most that the pelvis or a bone of the spine is turned about the trunk, outside the turn from hips to shoulders.
fn excess_turn(rig: &Rig, pose: &[Rigid]) -> f32 {
    let bone_map = &rig.bone_map;
    let hips = bone_map.axes_at(LimbKind::Leg, pose).inverse();
    let shoulders = twist(hips * bone_map.axes_at(LimbKind::Arm, pose), UP);
    let excess =
        |&bone: &usize| (twist(hips * pose[bone].rotation, UP) - shoulders / 2.0).abs() - shoulders.abs() / 2.0;
    bone_map.spine.iter().chain([&bone_map.hips]).map(excess).fold(0.0, f32::max)
}

/// Gives every bone a rotation from the positions alone. What they do not show follows the bone's parent.
fn rebuild(rig: &Rig, pose: &mut [Rigid]) {
    let bone_map = &rig.bone_map;
    let [hips, shoulders] = [LimbKind::Leg, LimbKind::Arm].map(|kind| bone_map.axes_at(kind, pose));
    let points: Vec<[Vec3; 3]> = bone_map.limbs.iter().map(|limb| limb.points_in(pose)).collect();
    for bone in 0..pose.len() {
        let mut rotation = rig.bones[bone].parent.map_or(hips, |parent| pose[parent].rotation);
        if let Some(index) = bone_map.spine.iter().position(|&other| other == bone) {
            rotation = blend(hips, shoulders, (index + 1) as f32 / bone_map.spine.len() as f32);
        }
        for (limb, &[socket, middle, tip]) in bone_map.limbs.iter().zip(&points) {
            let (upper, lower) = (unit(middle - socket), unit(tip - middle));
            if bone == limb.upper {
                let unrolled = arc(rotation * limb.along(), upper) * rotation * limb.hinge();
                let hinge = upper.cross(&lower) + unrolled * NEARLY_STRAIGHT;
                rotation = aligning((limb.along(), limb.hinge()), (upper, hinge));
            } else if Some(bone) == limb.lower {
                rotation = arc(upper, lower) * rotation;
            }
        }
        pose[bone].rotation = aim(rig, pose, bone, rotation) * rotation;
    }
}

/// The swing that points a bone of this `rotation` at its child, if it has just one.
fn aim(rig: &Rig, pose: &[Rigid], bone: usize, rotation: Quat) -> Quat {
    let mut children = rig.bones.iter().zip(pose).filter(|(child, _)| child.parent == Some(bone));
    match (children.next(), children.next()) {
        (Some((child, placed)), None) if child.offset.norm() > SHORTEST_BONE => {
            arc(rotation * child.offset, placed.translation - pose[bone].translation)
        }
        _ => Quat::identity(),
    }
}
