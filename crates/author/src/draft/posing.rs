//! Changes to one pose of a rig, which keep its bones joined.

use retarget_core::anatomy::{Limb, LimbKind, Rig};
use retarget_core::math::rotation::{about, arc, log};
use retarget_core::math::signal::smoothstep;
use retarget_core::math::{FORWARD, LEFT, Quat, Rigid, Vec3, unit};

/// A limb that reaches straightens ever more slowly between these shares of its length, so its middle does not snap.
const STRETCH: (f32, f32) = (0.95, 0.995);
/// A knee or an elbow is bent no farther than this for a target, in radians.
const MOST_BEND: f32 = 2.6;
/// A limb that swings farther than the first cosine goes round the front of the body, and fully so from the second.
const FAR_SWING: (f32, f32) = (0.0, -0.9);

/// Turns a bone about its origin, in the world, with all that it carries.
pub fn turn(rig: &Rig, pose: &mut [Rigid], bone: usize, by: Quat) {
    for other in (bone..pose.len()).filter(|&other| rig.lineage(other).any(|above| above == bone)) {
        pose[other].rotation = by * pose[other].rotation;
    }
    rig.connect(pose);
}

pub fn shift(pose: &mut [Rigid], by: Vec3) {
    pose.iter_mut().for_each(|bone| bone.translation += by);
}

/// A bone's rotation on its parent.
pub fn local(rig: &Rig, pose: &[Rigid], bone: usize) -> Quat {
    rig.bones[bone].parent.map_or(pose[bone].rotation, |parent| pose[parent].rotation.inverse() * pose[bone].rotation)
}

/// Poses a rig from the place of its root and each bone's rotation on its parent.
pub(crate) fn assemble(rig: &Rig, pose: &mut [Rigid], root: Vec3, local: impl Fn(usize) -> Quat) {
    for (bone, parent) in rig.bones.iter().map(|bone| bone.parent).enumerate() {
        let rotation = parent.map_or(local(bone), |parent| pose[parent].rotation * local(bone));
        pose[bone] = Rigid::new(root, Quat::new_normalize(*rotation));
    }
    rig.connect(pose);
}

/// Takes a pose some of the way to another, joint by joint, so that limbs move in arcs.
pub fn blend(rig: &Rig, pose: &mut [Rigid], other: &[Rigid], amount: f32) {
    let from = pose.to_vec();
    assemble(rig, pose, from[0].translation.lerp(&other[0].translation, amount), |bone| {
        let start = local(rig, &from, bone);
        start * Quat::from_scaled_axis(log(start.inverse() * local(rig, other, bone)) * amount)
    });
}

/// Brings a limb's ankle or wrist to a target, or near it, by the least turn. A foot keeps its orientation.
pub fn reach(rig: &Rig, pose: &mut [Rigid], limb: &Limb, target: Vec3) {
    let [socket, middle, tip] = limb.points_in(pose);
    let end = pose[limb.last()].rotation;
    if let Some(lower) = limb.lower {
        let a = (middle - socket).norm();
        let b = (tip - middle).norm();
        let now = (tip - socket).norm();
        let bend = |span: f32| ((span * span - a * a - b * b) / (2.0 * a * b).max(1e-9)).clamp(-1.0, 1.0).acos();
        let span = softened((target - socket).norm(), now.max(STRETCH.0 * (a + b)), STRETCH.1 * (a + b));
        let change = bend(span).min(MOST_BEND.max(bend(now))) - bend(now);
        turn(rig, pose, lower, about(pose[limb.upper].rotation * limb.hinge(), change));
    }
    swing(rig, pose, limb, limb.tip_in(pose) - socket, target - socket);
    if let Some(foot) = limb.end.filter(|_| limb.kind == LimbKind::Leg) {
        turn(rig, pose, foot, end * pose[foot].rotation.inverse());
    }
}

/// A length that grows ever more slowly beyond `easy`, and never passes `most` unless that is less.
pub(crate) fn softened(length: f32, easy: f32, most: f32) -> f32 {
    let room = (most - easy).max(1e-6);
    if length > easy { easy + room * ((length - easy) / room).tanh() } else { length }
}

/// Turns a whole limb by the turn from one direction to another. Near a half turn the shortest way could be any way.
pub fn swing(rig: &Rig, pose: &mut [Rigid], limb: &Limb, from: Vec3, to: Vec3) {
    let (from, to) = (unit(from), unit(to));
    let trunk = if limb.kind == LimbKind::Leg { rig.bone_map.hips } else { rig.bone_map.chest() };
    let front = pose[trunk].rotation * (FORWARD + LEFT * limb.side.sign() / 2.0);
    let via = from + to + front * smoothstep(FAR_SWING.0, FAR_SWING.1, from.dot(&to));
    turn(rig, pose, limb.upper, arc(via, to) * arc(from, via));
}

/// Puts a limb's foot or hand as a bone of another pose is.
pub(crate) fn plant(rig: &Rig, pose: &mut [Rigid], limb: &Limb, end: Rigid) {
    reach(rig, pose, limb, end.point(limb.tip));
    if let Some(bone) = limb.end {
        turn(rig, pose, bone, end.rotation * pose[bone].rotation.inverse());
    }
}

/// Puts the feet back where another pose has them.
pub(crate) fn keep_feet(rig: &Rig, pose: &mut [Rigid], before: &[Rigid]) {
    rig.bone_map.limbs_of(LimbKind::Leg).for_each(|leg| plant(rig, pose, leg, before[leg.last()]));
}

/// Brings a point of a bone near a target, by the hips or by the bone's limb. The trunk is left to the solver.
pub(crate) fn bring(rig: &Rig, pose: &mut [Rigid], bone: usize, point: Vec3, target: Vec3) {
    /// A point beyond the wrist turns with the arm, so it takes a few rounds to arrive.
    const ROUNDS: usize = 3;
    let before = pose.to_vec();
    if bone == rig.bone_map.hips {
        shift(pose, target - before[bone].point(point));
        return keep_feet(rig, pose, &before);
    }
    let Some(limb) = rig.limb_of(bone).map(|limb| &rig.bone_map.limbs[limb]) else { return };
    if limb.extremity().any(|other| other == bone) && (limb.end.is_some() || point != Vec3::zeros()) {
        let mut tip = target - (before[bone].point(point) - limb.tip_in(&before));
        for _ in 0..ROUNDS {
            pose.copy_from_slice(&before);
            reach(rig, pose, limb, tip);
            tip = target - (pose[bone].point(point) - limb.tip_in(pose));
        }
    } else if limb.lower == Some(bone) {
        let socket = before[limb.upper].translation;
        swing(rig, pose, limb, before[bone].point(point) - socket, target - socket);
    }
}

/// Whether [`bring`] moves a bone at all.
pub(crate) fn can_bring(rig: &Rig, bone: usize) -> bool {
    let is_outer = |limb: &Limb| limb.lower == Some(bone) || limb.end == Some(bone) || limb.toes == Some(bone);
    bone == rig.bone_map.hips || rig.bone_map.limbs.iter().any(is_outer)
}
