//! Gives each bone an anatomical frame: the axes that it would have in a T-pose facing +Z, palms down.
//!
//! Two skeletons are in the same pose when these frames point the same way, whatever their own axes and rest poses.
//! A limb's frame comes from its direction and its hinge. Trunk bones, clavicles and feet differ too much between
//! rigs for that, so theirs are the body's own axes in a neutral pose.

use super::bone_map::{BoneMap, Finger, Limb};
use super::evidence::Evidence;
use super::role::{Digit, LimbKind};
use crate::math::rotation::{self, about, aligning, arc, blend};
use crate::math::signal::{mean, percentile, smoothstep};
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, angle_between, centroid, nearest_axis, reject, unit};

/// A knee or elbow shows its hinge once it is bent this far, in radians; less may be the shape of the bones.
const BENT_IN_MOTION: (f32, f32) = (0.1, 0.5);
const BENT_AT_REST: (f32, f32) = (0.26, 0.5);
/// A joint's own axes are taken as anatomical if they lie this close to the estimate, in radians.
const AXES_AGREE: f32 = 0.45;

/// A finger's last joint curls by this share of the one before it, to which a tendon ties it.
const TIP_CURL: f32 = 0.7;
/// A standing trunk is within this of upright, in radians. More comes from where a rig puts its joints.
const RELAXED_LEAN: f32 = 0.035;
/// No more lean than this is taken out of a character, in radians: beyond it, it was made to stoop.
const MOST_LEAN_OF_A_CHARACTER: f32 = 0.14;

/// A pose in which the body stands straight, in the world, and which way is up in it.
pub struct Neutral {
    pub pose: Vec<Rigid>,
    pub up: Vec3,
}

impl Neutral {
    /// The pose as a neutral one, if it is symmetric and stands with straight legs under the trunk.
    pub fn of_standing(bone_map: &BoneMap, pose: Vec<Rigid>) -> Option<Self> {
        let legs = bone_map.leg_axis(&pose);
        let up = nearest_axis(legs + bone_map.trunk_axis(&pose));
        let is_straight = angle_between(legs, up) < 0.3 && angle_between(bone_map.trunk_axis(&pose), up) < 0.3;
        let is_square =
            angle_between(bone_map.across_sockets(LimbKind::Leg, &pose), bone_map.across_sockets(LimbKind::Arm, &pose))
                < 0.2;
        (is_straight
            && is_square
            && legs.norm() > 0.85 * bone_map.leg_length(&pose)
            && asymmetry(bone_map, &pose) < 0.08)
            .then_some(Self { pose, up })
    }
}

/// How far the limbs' joints are from mirroring each other, on average, in leg lengths.
pub(crate) fn asymmetry(bone_map: &BoneMap, pose: &[Rigid]) -> f32 {
    let middle = bone_map.between_sockets(LimbKind::Leg, pose);
    let left = unit(bone_map.across(pose));
    let mirrored = |point: Vec3| point - left * 2.0 * left.dot(&(point - middle));
    let gaps = bone_map.limbs.chunks_exact(2).flat_map(|pair| {
        let [a, b] = [&pair[0], &pair[1]].map(|limb| limb.points_in(pose));
        [0, 1, 2].map(|index| (mirrored(a[index]) - b[index]).norm())
    });
    mean(gaps) / bone_map.leg_length(pose)
}

/// The anatomical frame of every joint in its own space; the identity for joints with no role.
///
/// `motion` holds poses from all over a take, and is empty for a character. At least one of it and `neutral` is given.
pub fn frames(evidence: &Evidence, bone_map: &BoneMap, neutral: Option<&Neutral>, motion: &[Vec<Rigid>]) -> Vec<Quat> {
    let mut framing =
        Framing { evidence, bone_map, neutral, motion, frames: vec![Quat::identity(); evidence.skeleton.len()] };
    framing.trunk();
    for limb in &bone_map.limbs {
        let relaxed = framing.long_bones(limb);
        match limb.kind {
            LimbKind::Leg => framing.foot(limb),
            LimbKind::Arm => {
                framing.hand(limb, relaxed);
                framing.fingers(limb);
            }
        }
    }
    framing.frames
}

struct Framing<'a> {
    evidence: &'a Evidence<'a>,
    bone_map: &'a BoneMap,
    neutral: Option<&'a Neutral>,
    motion: &'a [Vec<Rigid>],
    frames: Vec<Quat>,
}

impl<'a> Framing<'a> {
    /// The poses that say most about the shape of the body: the neutral one, or else all.
    fn calm_poses(&self) -> &'a [Vec<Rigid>] {
        self.neutral.map_or(self.motion, |neutral| std::slice::from_ref(&neutral.pose))
    }

    /// The mean over the calm poses of an orientation in the world, in a joint's space.
    fn in_joint(&self, joint: usize, orientation: impl Fn(&[Rigid]) -> Quat) -> Quat {
        rotation::mean(self.calm_poses().iter().map(|pose| pose[joint].rotation.inverse() * orientation(pose)))
    }

    /// The mean over the calm poses of a direction in the world, in a joint's space.
    fn direction_in_joint(&self, joint: usize, direction: impl Fn(&[Rigid]) -> Vec3) -> Vec3 {
        unit(self.calm_poses().iter().map(|pose| pose[joint].rotation.inverse() * direction(pose)).sum())
    }

    fn anatomical(&self, joint: usize, pose: &[Rigid]) -> Quat {
        pose[joint].rotation * self.frames[joint]
    }

    /// The axes of the whole body in a pose.
    fn body_axes(&self, pose: &[Rigid], sockets: LimbKind) -> Quat {
        let up = self.neutral.map_or_else(|| self.bone_map.trunk_axis(pose), |neutral| neutral.up);
        aligning((UP, LEFT), (up, self.bone_map.across_sockets(sockets, pose)))
    }

    fn trunk(&mut self) {
        let bone_map = self.bone_map;
        // Without a neutral pose, the moments when the body is most stretched out stand in for it.
        let stretch = |pose: &[Rigid]| (bone_map.leg_axis(pose) + bone_map.trunk_axis(pose)).norm();
        let least = percentile(self.calm_poses().iter().map(|pose| stretch(pose)), 0.7).unwrap_or(0.0);
        let straight: Vec<&Vec<Rigid>> = self.calm_poses().iter().filter(|pose| stretch(pose) >= least).collect();
        for joint in bone_map.trunk().chain(bone_map.limbs.iter().filter_map(|limb| limb.clavicle)) {
            let is_low = joint == bone_map.hips || self.neutral.is_some();
            let sockets = if is_low { LimbKind::Leg } else { LimbKind::Arm };
            let frame = rotation::mean(
                straight.iter().map(|pose| pose[joint].rotation.inverse() * self.body_axes(pose, sockets)),
            );
            // The mean would hide a head that is turned or bowed all through the take.
            let is_head = Some(joint) == bone_map.head;
            self.frames[joint] = match self.neutral {
                None if is_head => snapped(frame),
                Some(neutral) if !is_head && !bone_map.neck.contains(&joint) => frame * about(LEFT, self.lean(neutral)),
                _ => frame,
            };
        }
    }

    /// How far the trunk of a neutral pose leans forwards, beyond what a relaxed stance explains.
    fn lean(&self, neutral: &Neutral) -> f32 {
        let trunk = self.body_axes(&neutral.pose, LimbKind::Leg).inverse() * self.bone_map.trunk_axis(&neutral.pose);
        let lean = trunk.z.atan2(trunk.y);
        let most = if self.evidence.stands { MOST_LEAN_OF_A_CHARACTER } else { f32::MAX };
        (lean - lean.clamp(-RELAXED_LEAN, RELAXED_LEAN)).clamp(-most, most)
    }

    /// Sets the frames of the upper and the lower bone. Returns the frame that a relaxed hand has in the neutral pose.
    fn long_bones(&mut self, limb: &Limb) -> Option<Quat> {
        let axes = (limb.along(), limb.hinge());
        let bones = |pose: &[Rigid]| {
            let [socket, middle, tip] = limb.points_in(pose);
            [unit(middle - socket), unit(tip - middle)]
        };
        let at_rest = self.neutral.map(|neutral| {
            let [upper, lower] = bones(&neutral.pose);
            let body = self.body_axes(&neutral.pose, LimbKind::Leg);
            let usual = match limb.kind {
                LimbKind::Leg => unit(reject(body * LEFT, upper)),
                LimbKind::Arm => arc(body * limb.along(), upper) * body * limb.hinge(),
            };
            let shown = unit(upper.cross(&lower));
            let is_shown = limb.kind == LimbKind::Arm && shown.dot(&usual) > -0.2;
            // A rigger bends an elbow a little on purpose, so a bend that is roughly the usual way counts for more.
            let bend = angle_between(upper, lower) * (1.0 + 1.5 * smoothstep(0.4, 0.7, shown.dot(&usual)));
            let trust = if is_shown { smoothstep(BENT_AT_REST.0, BENT_AT_REST.1, bend) } else { 0.0 };
            aligning(axes, (upper, usual.lerp(&shown, trust)))
        });
        let hinge_in = |joint: usize| {
            let shown = self.motion.iter().map(|pose| {
                let [upper, lower] = bones(pose);
                let trust = 0.01 + smoothstep(BENT_IN_MOTION.0, BENT_IN_MOTION.1, angle_between(upper, lower));
                pose[joint].rotation.inverse() * upper.cross(&lower) * trust
            });
            centroid(shown)
        };
        let usual_hinge = match (self.neutral, at_rest) {
            (Some(neutral), Some(frame)) => neutral.pose[limb.upper].rotation.inverse() * frame * limb.hinge() * 0.01,
            _ => {
                self.direction_in_joint(limb.upper, |pose| {
                    arc(self.body_axes(pose, limb.kind) * limb.along(), bones(pose)[0])
                        * self.body_axes(pose, limb.kind)
                        * limb.hinge()
                }) * 1e-4
            }
        };
        let upper = self.direction_in_joint(limb.upper, |pose| bones(pose)[0]);
        self.frames[limb.upper] = aligning(axes, (upper, hinge_in(limb.upper) + usual_hinge));
        if let Some(lower) = limb.lower {
            let carried =
                |pose: &[Rigid]| arc(bones(pose)[0], bones(pose)[1]) * self.anatomical(limb.upper, pose) * limb.hinge();
            self.frames[lower] = aligning(
                axes,
                (self.direction_in_joint(lower, |pose| bones(pose)[1]), self.direction_in_joint(lower, carried)),
            );
        }
        let [upper, lower] = bones(&self.neutral?.pose);
        Some(arc(upper, lower) * at_rest?)
    }

    /// Sets a first estimate of a foot's frame. A take's feet are then set by how they stand on the floor.
    fn foot(&mut self, leg: &Limb) {
        let Some(foot) = leg.end else { return };
        let ahead = leg
            .toes
            .map(|toes| self.evidence.seen_from(foot, toes))
            .or_else(|| self.evidence.bone_end(foot).filter(|_| !self.evidence.stands));
        let shin = leg.lower.unwrap_or(leg.upper);
        let level = self.in_joint(foot, |pose| match self.evidence.stands {
            true => self.body_axes(pose, LimbKind::Leg),
            false => self.anatomical(shin, pose),
        });
        // Toes that point down or hardly ahead say nothing about the heading.
        let heading = ahead.filter(|ahead| unit(*ahead).dot(&(level * FORWARD)) > 0.3).unwrap_or(level * FORWARD);
        self.frames[foot] = aligning((UP, FORWARD), (level * UP, heading));
        if let Some(toes) = leg.toes {
            self.frames[toes] = self.in_joint(toes, |pose| self.anatomical(foot, pose));
        }
    }

    fn hand(&mut self, arm: &Limb, relaxed: Option<Quat>) {
        let Some(hand) = arm.end else { return };
        let forearm = arm.lower.unwrap_or(arm.upper);
        let in_line = match relaxed {
            Some(relaxed) => self.in_joint(hand, |_| relaxed),
            None => snapped(self.in_joint(hand, |pose| self.anatomical(forearm, pose))),
        };
        let knuckle = |finger: &Finger| self.evidence.seen_from(hand, finger.bones[0]);
        let knuckles: Vec<Vec3> =
            arm.fingers.iter().filter(|finger| finger.digit != Digit::Thumb).map(knuckle).collect();
        let along = Some(centroid(knuckles.iter().copied()))
            .filter(|along| knuckles.len() > 1 && along.norm() > 0.0)
            .unwrap_or(in_line * arm.along());
        let thumb = arm.fingers.iter().find(|finger| finger.digit == Digit::Thumb);
        let thumb_side = thumb.and_then(|thumb| Some(self.evidence.seen_from(hand, *thumb.bones.get(1)?)));
        let forward = match knuckles[..] {
            [first, .., last] => first - last,
            _ => thumb_side
                .filter(|side| angle_between(reject(*side, unit(along)), in_line * FORWARD) > 1.0)
                .unwrap_or(in_line * FORWARD),
        };
        // Without a thumb, nothing but the forearm tells which end of the row of knuckles is which.
        let forward = if thumb.is_none() { forward * forward.dot(&(in_line * FORWARD)).signum() } else { forward };
        self.frames[hand] = aligning((arm.along(), FORWARD), (along, forward));
    }

    /// Each bone's frame is the one before it, bent the shortest way onto the bone: so fingers curl about their hinges.
    fn fingers(&mut self, arm: &Limb) {
        for finger in &arm.fingers {
            let chain: Vec<usize> = [arm.last()].into_iter().chain(finger.bones.iter().copied()).collect();
            for (index, &bone) in chain.iter().enumerate().skip(1) {
                let next = chain.get(index + 1).map(|&next| self.evidence.seen_from(bone, next));
                let along = next.unwrap_or_else(|| self.fingertip(&chain, arm.along()));
                let carried = self.in_joint(bone, |pose| {
                    let frame = self.anatomical(chain[index - 1], pose);
                    arc(frame * arm.along(), pose[bone].rotation * along) * frame
                });
                self.frames[bone] = arc(carried * arm.along(), along) * carried;
            }
        }
    }

    /// Which way the last bone of a chain from the hand points. Exporters make up tips, so a tip is the last resort.
    fn fingertip(&self, chain: &[usize], along: Vec3) -> Vec3 {
        let (bone, before) = (chain[chain.len() - 1], chain[chain.len() - 2]);
        let onwards = |joint: usize| self.direction_in_joint(bone, |pose| self.anatomical(joint, pose) * along);
        let guess = match (chain, self.neutral) {
            ([_, _], _) => self.evidence.bone_end(bone).filter(|_| !self.evidence.stands),
            // Neighbouring joints of a finger share their axes.
            (_, None) => Some(self.frames[before] * along),
            ([_, .., earlier, _, _], Some(_)) => {
                Some(blend(Quat::identity(), arc(onwards(*earlier), onwards(before)), TIP_CURL) * onwards(before))
            }
            _ => None,
        };
        guess.filter(|guess| guess.dot(&onwards(before)) > 0.0).unwrap_or_else(|| onwards(before))
    }
}

/// The frame made of the joint's own axes that is nearest to an estimate, if it is near; else the estimate.
fn snapped(frame: Quat) -> Quat {
    let axes = aligning((UP, LEFT), (nearest_axis(frame * UP), nearest_axis(frame * LEFT)));
    if rotation::distance(axes, frame) < AXES_AGREE { axes } else { frame }
}
