//! Gives a character's fingers those of the take, or else a relaxed hand, and opens a hand that bears on something.

use std::ops::Range;

use fearless_simd::Simd;

use crate::anatomy::{Digit, Finger, HandShape, Limb, LimbKind, Part, standard};
use crate::data::poses::WorldClip;
use crate::math::lanes::{Poses, Rigids, Rotations};
use crate::math::rotation::{arc, blend, log, slerp};
use crate::math::signal::{mean, smoothstep, widened};
use crate::math::{Quat, Rigid, UP, Vec3, best_by, product, unit};
use crate::source::contact::{Contacts, Region};
use crate::source::motion::{FingerData, SourceMotion};
use crate::target::TargetBody;

/// A hand opens for this long before it is put down, and closes for this long after, in seconds.
const EASE: f32 = 0.25;
/// A hand opens as the cosine between its palm and what it rests on grows from the first to the second. One that lies
/// on its back or its edge stays as it is.
const FACING: (f32, f32) = (0.0, 0.5);
/// A live hand is open when its wrist is below the first height, and relaxed above the second, in metres.
const NEAR_THE_FLOOR: (f32, f32) = (0.12, 0.3);
/// Straight fingers that reach this far below the floor cannot be where the take has them, in metres.
const IN_THE_FLOOR: f32 = 0.03;
/// A hand that is tilted by more than this lies on its back, in radians.
const MOST_BEND: f32 = 2.0;
/// A wrist is bent at this many radians a second.
const WRIST_SPEED: f32 = 2.0;
/// The body is round, so a hand on it opens by only this share.
const ON_THE_BODY: f32 = 0.7;

/// Where a finger bone of the target gets its rotation from.
pub(super) enum FingerTransfer {
    Copied { bone: usize, source: usize },
    Shaped { bone: usize, hand: usize, on_hand: Quat },
}

impl FingerTransfer {
    /// One for each finger bone of the body.
    pub fn all(source: &SourceMotion, body: &TargetBody) -> Vec<Self> {
        let mut all = Vec::new();
        for (from, to) in source.rig.bone_map.limbs.iter().zip(&body.rig.bone_map.limbs) {
            let has_data = source.fingers[from.side as usize] != FingerData::Missing;
            for finger in &to.fingers {
                let is_thumb = |finger: &Finger| finger.digit == Digit::Thumb;
                // A lone bone on both sides may be the hand's second joint, and no shape could take its place.
                let is_lone = |finger: &Finger| finger.bones.len() == 1 && !is_thumb(finger);
                let counts = |other: &Finger| has_data || is_lone(other) && is_lone(finger);
                let alike = from.fingers.iter().filter(|other| counts(other) && is_thumb(other) == is_thumb(finger));
                let nearest = best_by(alike, |other| -(other.digit as i32 - finger.digit as i32).abs() as f32);
                all.extend(finger.bones.iter().enumerate().map(|(index, &bone)| match nearest {
                    Some(Finger { bones, .. }) => {
                        Self::Copied { bone, source: bones[(2 * index + 1) * bones.len() / (2 * finger.bones.len())] }
                    }
                    None => {
                        let on_hand = shaped(&HandShape::RELAXED, body, to, finger, index);
                        Self::Shaped { bone, hand: to.last(), on_hand }
                    }
                }));
            }
        }
        all
    }

    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, from: &Poses, pose: &mut [Rigids<S>]) {
        match *self {
            Self::Copied { bone, source } => pose[bone].rotation = from.rotation(simd, source),
            Self::Shaped { bone, hand, on_hand } => {
                pose[bone].rotation = pose[hand].rotation * Rotations::splat(simd, on_hand);
            }
        }
    }
}

/// The rotation on its hand that a shape gives a finger's bone. If that cannot be known, it stays as it was made.
fn shaped(shape: &HandShape, body: &TargetBody, arm: &Limb, finger: &Finger, index: usize) -> Quat {
    // Nothing shows which way a lone bone points, or where the palm of an arm without a hand faces.
    if finger.bones.len() == 1 || arm.end.is_none() {
        return body.neutral[arm.last()].rotation.inverse() * body.neutral[finger.bones[index]].rotation;
    }
    shape.rotation(arm.side, finger.digit, index, finger.bones.len())
}

/// Flattens the fingers that were not performed, while their palm is on the floor, the body or the other hand.
pub fn open_hands(source: &SourceMotion, contacts: &Contacts, body: &TargetBody, poses: &mut WorldClip) {
    for (limb, arm) in unperformed(source, body) {
        lay_palm(source, contacts, body, limb, poses);
        let flat = on_hand(&HandShape::FLAT, body, arm);
        let amounts = openness(contacts, limb, arm, poses, source.is_loop);
        for (pose, amount) in poses.iter_mut().zip(amounts) {
            open(body, arm, &flat, amount, pose);
        }
    }
}

/// Flattens the fingers that were not performed as their palm nears the floor, in a pose whose future is unknown.
pub fn open_low_hands(source: &SourceMotion, body: &TargetBody, pose: &mut [Rigid]) {
    for (limb, arm) in unperformed(source, body) {
        let height = source.rig.bone_map.limbs[limb].tip_in(source.poses.frame(0)).y;
        let amount = smoothstep(NEAR_THE_FLOOR.1, NEAR_THE_FLOOR.0, height) * facing(pose[arm.last()], UP);
        if amount > 0.0 {
            open(body, arm, &on_hand(&HandShape::FLAT, body, arm), amount, pose);
        }
    }
}

/// The arms whose fingers are free to be shaped, with their indices.
fn unperformed<'a>(source: &'a SourceMotion, body: &'a TargetBody) -> impl Iterator<Item = (usize, &'a Limb)> {
    let is_free = |arm: &Limb| arm.kind == LimbKind::Arm && source.fingers[arm.side as usize] != FingerData::Performed;
    body.rig.bone_map.limbs.iter().enumerate().filter(move |(_, arm)| is_free(arm))
}

/// Takes an arm's fingers, in each frame, some `amount` of the way to a shape.
pub fn shape_hand(
    body: &TargetBody,
    arm: &Limb,
    shape: &HandShape,
    amount: impl Fn(usize) -> f32,
    poses: &mut WorldClip,
) {
    let rig = &body.rig;
    let wanted = on_hand(shape, body, arm);
    let of = |bone: usize| wanted.iter().find(|(other, _)| *other == bone).map_or(Quat::identity(), |&(_, turn)| turn);
    for (frame, pose) in poses.iter_mut().enumerate().filter(|&(frame, _)| amount(frame) > 0.0) {
        // A fingertip may turn by more than half a turn, so each joint is blended on its parent.
        let locals: Vec<Rigid> = wanted.iter().map(|&(bone, _)| rig.local(pose, bone)).collect();
        for (&(bone, turn), local) in wanted.iter().zip(locals) {
            let parent = rig.bones[bone].parent.unwrap_or(bone);
            pose[bone] = pose[parent]
                * Rigid::new(local.translation, slerp(local.rotation, of(parent).inverse() * turn, amount(frame)));
        }
    }
}

/// Each finger bone of an arm, with its rotation on the hand in a shape.
fn on_hand(shape: &HandShape, body: &TargetBody, arm: &Limb) -> Vec<(usize, Quat)> {
    let mut rotations = Vec::new();
    for finger in &arm.fingers {
        let bones = finger.bones.iter().enumerate();
        rotations.extend(bones.map(|(index, &bone)| (bone, shaped(shape, body, arm, finger, index))));
    }
    rotations
}

/// Takes an arm's fingers an `amount` of the way to flat.
fn open(body: &TargetBody, arm: &Limb, flat: &[(usize, Quat)], amount: f32, pose: &mut [Rigid]) {
    for &(bone, on_hand) in flat.iter().take_while(|_| amount > 0.0) {
        let own = &body.rig.bones[bone];
        let place = pose[own.parent.unwrap_or(bone)].point(own.offset);
        pose[bone] = Rigid::new(place, blend(pose[bone].rotation, product(pose[arm.last()].rotation, on_hand), amount));
    }
}

/// How squarely a palm faces a surface, from 0 to 1.
fn facing(hand: Rigid, normal: Vec3) -> f32 {
    smoothstep(FACING.0, FACING.1, (hand.rotation * UP).dot(&unit(normal)))
}

/// Bends a wrist back until its palm is flat, wherever the take has the fingers in the floor. A capture that misses
/// the bend would otherwise stand on its fingertips.
fn lay_palm(source: &SourceMotion, contacts: &Contacts, body: &TargetBody, limb: usize, poses: &mut WorldClip) {
    let Some(hand) = body.rig.bone_map.limbs[limb].end else { return };
    let arm = &source.rig.bone_map.limbs[limb];
    let mut turns = vec![Vec3::zeros(); poses.frames()];
    for contact in contacts.supports.iter().filter(|contact| contact.part == Part::End(limb)) {
        let Range { start, end } = contact.frames;
        let (normal, height) = contact.plane();
        let fingertips =
            |frame| source.poses.frame(frame)[arm.last()].point(arm.tip + arm.along() * standard::HAND_LENGTH);
        let depth = mean((start..end).map(|frame| height - fingertips(frame).dot(&normal)));
        let tilt = |frame| log(arc(poses.frame(frame)[hand].rotation * UP, normal));
        let bend = mean((start..end).map(|frame| tilt(frame).norm()));
        if depth < IN_THE_FLOOR || bend > MOST_BEND {
            continue;
        }
        let ease = poses.frames_in(EASE.max(bend / WRIST_SPEED)).max(1);
        for frame in widened(&contact.frames, ease, poses.frames()) {
            let nearest = frame.clamp(start, end - 1);
            let fade = smoothstep(ease as f32, 0.0, frame.abs_diff(nearest) as f32);
            turns[frame] = turns[frame].lerp(&tilt(nearest), fade);
        }
    }
    for (pose, turn) in poses.iter_mut().zip(turns).filter(|(_, turn)| *turn != Vec3::zeros()) {
        body.rig.turn(pose, hand, Quat::from_scaled_axis(turn));
    }
}

/// How far a hand is open in each frame, from 0 to 1.
fn openness(contacts: &Contacts, limb: usize, arm: &Limb, poses: &WorldClip, is_loop: bool) -> Vec<f32> {
    let frames = poses.frames();
    let facing = |frame: usize, normal: Vec3| facing(poses.frame(frame)[arm.last()], normal);
    let mut wanted = vec![0f32; frames];
    for contact in contacts.supports.iter().filter(|contact| contact.part == Part::End(limb)) {
        contact.frames.clone().for_each(|frame| wanted[frame] = facing(frame, contact.plane().0));
    }
    for touch in &contacts.touches {
        let (side, share) = match touch.region {
            Region::Hand(other) if other == limb => (-1.0, 1.0),
            Region::Across(_) => continue,
            _ if touch.limb != limb => continue,
            Region::Hand(_) => (1.0, 1.0),
            _ => (1.0, ON_THE_BODY),
        };
        for (frame, place) in touch.frames().zip(&touch.places) {
            wanted[frame] = wanted[frame].max(share * place.weight * facing(frame, place.outwards * side));
        }
    }

    // Each frame's wish fades out to both sides, and in a loop across the seam.
    let ease = poses.frames_in(EASE).max(1);
    let fades: Vec<f32> = (0..=ease).map(|apart| smoothstep(ease as f32, 0.0, apart as f32)).collect();
    let period = if is_loop { frames - 1 } else { 0 };
    let mut amounts = vec![0f32; frames];
    for (frame, &wanted) in wanted.iter().enumerate().filter(|(_, wanted)| **wanted > 0.0) {
        let middle = frame + period;
        for near in widened(&(middle..middle + 1), ease, frames + 2 * period) {
            let amount = &mut amounts[if period > 0 { near % period } else { near }];
            *amount = amount.max(wanted * fades[near.abs_diff(middle)]);
        }
    }
    amounts[period] = amounts[0];
    amounts
}
