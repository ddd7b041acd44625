//! How a body carries its centre of mass through a jump: the legs fold and push, the trunk leans, the arms swing.

use std::ops::{Range, RangeInclusive};

use retarget_core::anatomy::{Limb, LimbKind};
use retarget_core::data::poses::WorldClip;
use retarget_core::math::curve::{Curve, Ends, Spline};
use retarget_core::math::rotation::about;
use retarget_core::math::signal::{smoothed, smoothstep};
use retarget_core::math::{FORWARD, LEFT, Rigid, UP, Vec3, horizontal, unit};
use retarget_core::target::TargetBody;

use crate::draft::posing;

/// The heels rise until the feet point down by this, in radians, over this long before the take-off, in seconds. They
/// come down as quickly.
const PUSH: f32 = 0.6;
const PUSH_TIME: f32 = 0.15;
/// The legs are this straight at the take-off and at the landing, as a share of their length.
const STRAIGHT: [f32; 2] = [0.97, 0.955];
/// The feet are drawn up by this share of the legs' length at the top.
const TUCK: f32 = 0.07;
/// The toes straighten as the foot rises by this, in metres.
const TOES_FREE: f32 = 0.12;
/// The trunk leans by this many radians for each leg length of crouch, up to the second angle. The head stays more
/// upright by this share, and the lean is smoothed over this long, in seconds.
const LEAN: (f32, f32) = (2.3, 0.85);
const HEAD_UP: f32 = 0.6;
const LEAN_TIME: f32 = 0.13;
/// How far the arms swing forwards, in radians: in the crouch, at the take-off, at the landing and in its crouch.
const SWING: [f32; 4] = [-0.7, 1.2, 0.8, 0.9];
/// Moving the legs moves the centre of mass, so it takes a few rounds to place both.
const ROUNDS: usize = 4;

pub(super) struct Jumper<'a> {
    pub body: &'a TargetBody,
    /// The take, moved along towards the landing.
    pub poses: &'a WorldClip,
    /// The last frame on the ground, and the first that is again.
    pub flight: RangeInclusive<usize>,
    /// How much of a full jump is added to the take, from 0 to 1.
    pub vigour: f32,
}

impl Jumper<'_> {
    /// How far the body can rise at the take-off (`edge` 0) or the landing (1), when it is `ahead` of where it was,
    /// before one of these legs leaves the ground.
    pub fn headroom(&self, edge: usize, ahead: Vec3, legs: impl Iterator<Item = usize>) -> f32 {
        let frame = [*self.flight.start(), *self.flight.end()][edge];
        let room = |index: usize| {
            let leg = &self.body.rig.bone_map.limbs[index];
            let pose = self.poses.frame(frame);
            let socket = pose[leg.upper].translation;
            let span = socket + ahead - self.foot(index, frame).0.point(leg.tip);
            let length = STRAIGHT[edge] * leg.length_in(pose);
            (length.powi(2) - horizontal(span).norm_squared()).max(0.0).sqrt() - span.y
        };
        legs.map(room).reduce(f32::min).unwrap_or(0.0) * self.vigour
    }

    /// A foot with its heel raised, and by what angle.
    fn foot(&self, index: usize, frame: usize) -> (Rigid, f32) {
        let leg = &self.body.rig.bone_map.limbs[index];
        let foot = self.poses.frame(frame)[leg.last()];
        let time = PUSH_TIME * self.poses.rate;
        let [off, on] = [self.flight.start(), self.flight.end()].map(|&edge| edge as f32);
        let now = frame as f32;
        let amount = smoothstep(off - time, off + 1.0, now) * smoothstep(on + time, on - 1.0, now);
        let pointed = -(foot.rotation * FORWARD).y.clamp(-1.0, 1.0).asin();
        let angle = (PUSH - pointed).clamp(0.0, PUSH) * amount * self.vigour * f32::from(leg.end.is_some());
        let pivot = leg.toes.map_or(self.body.ball(index), |toes| self.body.rig.bones[toes].offset);
        let rotation = foot.rotation * about(LEFT, angle);
        (Rigid::new(foot.point(pivot) - rotation * pivot, rotation), angle)
    }

    /// Poses some frames so that their centres of mass are at `centres`. Only the `swinging` arms swing.
    pub fn pose(&self, frames: &Range<usize>, centres: &[Vec3], swinging: &[&Limb], poses: &mut WorldClip) {
        let rig = &self.body.rig;
        let masses = self.body.masses();
        let leg = self.body.rig.leg_length();
        let [off, on] = [self.flight.start(), self.flight.end()].map(|edge| edge - frames.start);
        let moves: Vec<Vec3> = frames
            .clone()
            .zip(centres)
            .map(|(frame, centre)| centre - masses.centre(self.poses.frame(frame)))
            .collect();
        let leans: Vec<f32> = moves.iter().map(|moved| (-moved.y / leg * LEAN.0).clamp(0.0, LEAN.1)).collect();
        let leans = smoothed(&leans, poses.frames_in(LEAN_TIME));
        let swing = swing(&moves, off, on);
        for (step, frame) in frames.clone().enumerate() {
            let pose = poses.frame_mut(frame);
            let across = unit(horizontal(rig.bone_map.across(pose)));
            rig.turn(pose, rig.bone_map.hips, about(across, leans[step]));
            if let Some(&bone) = rig.bone_map.neck.first().or(rig.bone_map.head.as_ref()) {
                rig.turn(pose, bone, about(across, -HEAD_UP * leans[step]));
            }
            let forwards = swing.as_ref().map_or(0.0, |swing| swing.at(step as f32).x) * self.vigour;
            swinging.iter().for_each(|arm| rig.turn(pose, arm.upper, about(across, -forwards)));

            // In the air the feet go with the body, from where they left it to where they meet the ground.
            let share = ((step as f32 - off as f32) / (on - off) as f32).clamp(0.0, 1.0);
            let tuck = UP * (TUCK * leg * self.vigour * (share * std::f32::consts::PI).sin().powi(2));
            let carried = moves[step] - moves[off].lerp(&moves[on], smoothstep(0.0, 1.0, share)) + tuck;
            let lift = if off < step && step < on { carried } else { Vec3::zeros() };
            for _ in 0..ROUNDS {
                posing::shift(pose, centres[step] - masses.centre(pose));
                for (index, leg) in rig.bone_map.limbs.iter().enumerate().filter(|(_, limb)| limb.kind == LimbKind::Leg)
                {
                    let (foot, angle) = self.foot(index, frame);
                    posing::plant(rig, pose, leg, Rigid::new(foot.translation + lift, foot.rotation));
                    if let Some(toes) = leg.toes {
                        let bent = rig.local(self.poses.frame(frame), toes).rotation;
                        let on_floor = smoothstep(TOES_FREE, 0.0, lift.y);
                        pose[toes].rotation = pose[leg.last()].rotation * about(LEFT, -angle * on_floor) * bent;
                    }
                }
            }
        }
    }
}

/// The arms' angle by frame, in X: back as the body sinks, and forwards as it rises.
fn swing(moves: &[Vec3], off: usize, on: usize) -> Option<Curve> {
    let deepest = |steps: Range<usize>| retarget_core::math::best_by(steps, |&step| -moves[step].y);
    let middle = deepest(0..off).map(|crouch| crouch * 3 / 4);
    let times = [Some(0), middle, Some(off + 1), Some(on), deepest(on..moves.len()), Some(moves.len() - 1)];
    let angles = [0.0].into_iter().chain(SWING).chain([0.0]);
    let mut keys: Vec<_> =
        times.into_iter().zip(angles).filter_map(|(at, angle)| Some((at? as f32, LEFT * angle))).collect();
    keys.dedup_by_key(|key| key.0);
    Curve::new(Spline::Bezier, Ends::AtRest, &keys)
}
