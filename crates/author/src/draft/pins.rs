//! Poses the base motion for its pins, as a person would meet them. The solve then only has to make them exact.
//!
//! This waits until all edits are made, so a pin that is replaced leaves no trace, and one that is moved is met anew.

use retarget_core::anatomy::{Limb, LimbKind};
use retarget_core::data::user_constraint::{UserConstraint, UserConstraintKind};
use retarget_core::math::rotation::about;
use retarget_core::math::signal::{interpolated, runs, smoothed, smoothstep};
use retarget_core::math::{Rigid, UP, Vec3, horizontal, unit};
use retarget_core::target::TargetBody;

use super::{Draft, posing};

/// In the deepest stoop the hips sink by this share of a leg, and the trunk leans by this angle, in radians.
const DEEPEST: (f32, f32) = (0.62, 1.0);
/// An arm that reaches down is stretched to this share of its length before the body stoops.
const COMFORTABLE: f32 = 0.95;
/// A target is low from the first to the second of these sines of its angle below the shoulder.
const LOW: (f32, f32) = (0.3, 0.7);
/// A body follows a moving target up and down smoothly over this long each way, in seconds.
const SMOOTHING: f32 = 0.2;

impl Draft {
    pub(crate) fn pose_pins(&mut self, body: &TargetBody) {
        let rig = &body.rig;
        let mut user_constraints = std::mem::take(&mut self.user_constraints);
        for user_constraint in &mut user_constraints {
            let &mut UserConstraint { kind, bone, point, ref targets, .. } = user_constraint;
            if !matches!(kind, UserConstraintKind::Pin | UserConstraintKind::Locus(_) | UserConstraintKind::Orientation)
            {
                continue;
            }
            let limb = rig.limb_of(bone).map(|limb| &rig.bone_map.limbs[limb]);
            let arm =
                limb.filter(|arm| arm.kind == LimbKind::Arm && arm.last() == bone && kind == UserConstraintKind::Pin);
            for span in runs(targets.iter().map(|target| target.weight > 0.0)) {
                let need = |frame: usize| {
                    let arm = arm.filter(|_| targets[frame].holds())?;
                    Some(stoop_for(body, self.poses.frame(frame), arm, point, targets[frame].place.translation))
                };
                let depths = interpolated(&span.clone().map(need).collect::<Vec<_>>());
                for (frame, depth) in span.zip(smoothed(&depths, self.poses.frames_in(SMOOTHING))) {
                    let place = targets[frame].place;
                    posing::towards(rig, self.poses.frame_mut(frame), targets[frame].weight, |pose| match kind {
                        UserConstraintKind::Orientation => rig.orient(pose, bone, place.rotation),
                        UserConstraintKind::Locus(shape) => {
                            posing::bring(rig, pose, bone, point, shape.nearest(place, pose[bone].point(point)))
                        }
                        _ => {
                            stoop(body, pose, place.translation, depth);
                            posing::bring(rig, pose, bone, point, place.translation);
                        }
                    });
                }
            }
            user_constraint.targets.iter_mut().for_each(|target| target.weight = target.weight.floor());
            if kind == UserConstraintKind::Pin {
                user_constraint.kind = UserConstraintKind::Place;
            }
        }
        self.user_constraints = user_constraints;
        self.source.is_loop &= self.ends_match();
    }
}

/// How deeply a body must stoop, from 0 to 1, for a point of its hand to reach a target in comfort.
fn stoop_for(body: &TargetBody, pose: &[Rigid], arm: &Limb, point: Vec3, target: Vec3) -> f32 {
    const TRIALS: usize = 8;
    let reach = COMFORTABLE * (arm.length_in(pose) + (point - arm.tip).norm());
    let lack = |pose: &[Rigid]| (target - pose[arm.upper].translation).norm() - reach;
    let lowness = smoothstep(LOW.0, LOW.1, -unit(target - pose[arm.upper].translation).y);
    let mut last = lack(pose);
    for trial in (0..TRIALS).take_while(|_| lowness > 0.0) {
        if last <= 0.0 {
            return 0.0;
        }
        let mut stooped = pose.to_vec();
        stoop(body, &mut stooped, target, (trial + 1) as f32 / TRIALS as f32);
        let next = lack(&stooped);
        if next <= 0.0 || next >= last {
            return lowness * (trial as f32 + if next <= 0.0 { last / (last - next) } else { 0.0 }) / TRIALS as f32;
        }
        last = next;
    }
    lowness
}

/// Squats and leans towards a target. The hips go back as the trunk goes forwards, so the centre of mass only sinks.
fn stoop(body: &TargetBody, pose: &mut [Rigid], target: Vec3, depth: f32) {
    if depth <= 0.0 {
        return;
    }
    let rig = &body.rig;
    let bone_map = &rig.bone_map;
    let before = pose.to_vec();
    let centre = body.masses().centre(pose);
    // Nobody squats sideways, so the lean is halfway between the target and straight ahead.
    let ahead = unit(horizontal(bone_map.across(pose).cross(&UP)));
    let axis = UP.cross(&unit(ahead + horizontal(target - centre).cap_magnitude(1.0)));
    let lean = DEEPEST.1 * depth / 2.0;
    rig.turn(pose, bone_map.hips, about(axis, lean));
    bone_map.spine.iter().for_each(|&bone| rig.turn(pose, bone, about(axis, lean / bone_map.spine.len() as f32)));
    // The arms hang as they did, and the head stays half raised.
    bone_map.limbs_of(LimbKind::Arm).for_each(|arm| rig.turn(pose, arm.upper, about(axis, -lean)));
    bone_map.neck.iter().chain(&bone_map.head).take(1).for_each(|&bone| rig.turn(pose, bone, about(axis, -lean / 2.0)));
    // A lean lowers the shoulders most at first, and the knees take over later.
    let room = (bone_map.between_sockets(LimbKind::Leg, pose).y
        - bone_map.limbs_of(LimbKind::Leg).map(|leg| leg.tip_in(&before).y).fold(f32::MAX, f32::min))
    .max(0.0);
    posing::shift(pose, -UP * DEEPEST.0 * room * depth * depth.sqrt());
    // The legs follow the hips only in part, so the centre of mass takes a few rounds to return.
    for _ in 0..3 {
        posing::keep_feet(rig, pose, &before);
        let drift = horizontal(body.masses().centre(pose) - centre);
        posing::shift(pose, -drift);
    }
    posing::keep_feet(rig, pose, &before);
}
