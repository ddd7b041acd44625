//! Poses the limbs of one frame for an edit, with soft IK and swings that go round the front of the body.

use retarget_core::anatomy::{Limb, LimbKind, Rig};
use retarget_core::math::rotation::{arc, distance};
use retarget_core::math::signal::smoothstep;
use retarget_core::math::two_bone::softened;
use retarget_core::math::{FORWARD, LEFT, Rigid, Vec3, unit};

/// A limb that reaches straightens ever more slowly between these shares of its length, so its middle does not snap.
const STRETCH: (f32, f32) = (0.95, 0.995);
/// A knee or an elbow is bent no farther than this for a target, in radians.
const MOST_BEND: f32 = 2.6;
/// A limb that swings farther than the first cosine goes round the front of the body, and fully so from the second.
const FAR_SWING: (f32, f32) = (0.0, -0.9);

/// Takes a pose some of the way to what `change` makes of it. If that moves the hips, the feet stay.
pub(crate) fn towards(rig: &Rig, pose: &mut [Rigid], amount: f32, change: impl FnOnce(&mut [Rigid])) {
    /// Hips that turn less than this have not turned, in radians.
    const ROUNDING: f32 = 1e-5;
    let (before, mut changed) = (pose.to_vec(), pose.to_vec());
    change(&mut changed);
    rig.blend(pose, &changed, &|_| amount);
    if changed[0].translation != before[0].translation || distance(changed[0].rotation, before[0].rotation) > ROUNDING {
        keep_feet(rig, pose, &before);
    }
}

/// Moves a whole pose.
pub fn shift(pose: &mut [Rigid], by: Vec3) {
    pose.iter_mut().for_each(|bone| bone.translation += by);
}

/// Brings a limb's ankle or wrist to a target, or near it, by the least turn. A foot keeps its orientation.
fn reach(rig: &Rig, pose: &mut [Rigid], limb: &Limb, target: Vec3) {
    let chain = limb.chain_in(pose);
    let rotation = pose[limb.last()].rotation;
    let wanted = target - pose[limb.upper].translation;
    let span = softened(wanted.norm(), chain.span().max(STRETCH.0 * chain.length()), STRETCH.1 * chain.length());
    let bend = chain.bend_for(span).min((MOST_BEND - chain.flexion().abs()).max(0.0));
    let via = halfway(rig, pose, limb, chain.end_after(bend), wanted);
    rig.reach(pose, limb, bend, via);
    rig.turn(pose, limb.upper, arc(via, wanted));
    if let Some(foot) = limb.end.filter(|_| limb.kind == LimbKind::Leg) {
        rig.orient(pose, foot, rotation);
    }
}

/// Turns a whole limb by the turn from one direction to another.
pub fn swing(rig: &Rig, pose: &mut [Rigid], limb: &Limb, from: Vec3, to: Vec3) {
    let via = halfway(rig, pose, limb, from, to);
    rig.turn(pose, limb.upper, arc(via, to) * arc(from, via));
}

/// The direction that a limb passes as it swings. Near a half turn the shortest arc could lead through the body.
fn halfway(rig: &Rig, pose: &[Rigid], limb: &Limb, from: Vec3, to: Vec3) -> Vec3 {
    let (from, to) = (unit(from), unit(to));
    let trunk = if limb.kind == LimbKind::Leg { rig.bone_map.hips } else { rig.bone_map.chest() };
    let front = pose[trunk].rotation * (FORWARD + LEFT * limb.side.sign() / 2.0);
    from + to + front * smoothstep(FAR_SWING.0, FAR_SWING.1, from.dot(&to))
}

/// Gives a limb's foot or hand the place and the rotation of `end`.
pub(crate) fn plant(rig: &Rig, pose: &mut [Rigid], limb: &Limb, end: Rigid) {
    reach(rig, pose, limb, end.point(limb.tip));
    if let Some(bone) = limb.end {
        rig.orient(pose, bone, end.rotation);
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
