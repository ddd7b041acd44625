//! Stands an upper body on a still pelvis and legs, so that all that follows sees a whole body.
//!
//! The feet stay planted. So the trunk's travel is left out, and so is any more turning than a waist allows.

use super::reading::{self, Reading};
use crate::anatomy::{LimbKind, Role, RoleOverrides, Segment, Side, UpperBody, standard};
use crate::data::clip::{LocalClip, RawTake, Track};
use crate::data::skeleton::Skeleton;
use crate::error::{Result, Warning, WarningKind, WarningUnit};
use crate::math::rotation::{about, aligning, angle_about, signed_like, unwrapped};
use crate::math::signal::{median, smoothed};
use crate::math::{LEFT, Quat, Rigid, UP, Vec3, best_by, nearest_axis, reject};
use crate::source::motion::Calibration;

/// The standard adult's lengths from the shoulder to the wrist, and from the pelvis up to the shoulders, in metres.
const ARM: f32 = 0.54;
const TRUNK: f32 = 0.48;
/// The spine starts at least this far above the pelvis, in metres.
const SACRUM: f32 = 0.02;
/// The standard adult's left leg from the pelvis down, in metres. The knee is bent a little, which shows its hinge.
const LEG: [(Option<Segment>, [f32; 3]); 5] = [
    (Some(Segment::Upper), [0.09, -0.02, 0.0]),
    (Some(Segment::Lower), [0.005, -standard::LEG / 2.0, 0.02]),
    (Some(Segment::End), [0.005, -standard::LEG / 2.0, -0.02]),
    (Some(Segment::Toes), [0.0, -standard::ANKLE_HEIGHT, standard::BALL_LENGTH]),
    (None, [0.0, 0.0, standard::TOE_LENGTH]),
];
/// The pelvis and both legs.
const ADDED_JOINTS: usize = 1 + 2 * LEG.len();
/// Someone who stands still turns the shoulders by at most this, in radians, and moves the waist by this, in metres.
const MOST_TWIST: f32 = 0.8;
const MOST_SWAY: f32 = 0.3;
/// Of a body that turns farther, what lasts longer than about this is left out, in seconds.
const TURNING_TIME: f64 = 1.0;

/// Calibrates a humanoid's take by its motion. If it is an upper body, it first gains legs, as its first joints.
pub fn calibrate(
    raw: &mut RawTake,
    given: &RoleOverrides,
    up: Option<Vec3>,
    warnings: &mut Vec<Warning>,
) -> Result<Calibration> {
    let whole = Calibration::of(raw, given, up);
    let last = || raw.clip.world(&raw.skeleton, raw.clip.frames - 1);
    if whole.as_ref().is_ok_and(|whole| !reading::may_be_upper_body(&whole.recognised.bone_map, &last())) {
        return whole;
    }
    let evidence = reading::evidence(&raw.skeleton, reading::poses(raw), &reading::bones(raw));
    let Some(Reading::Upper(body)) = Reading::of(&evidence, given) else { return whole };
    let up = up.unwrap_or_else(|| nearest_axis(evidence.poses.iter().map(|pose| body.trunk_axis(pose)).sum()));
    let height = evidence.over_poses(|pose| (body.shoulders(pose) - pose[body.base].translation).norm());

    if !given.contains_key(&Role::Limb(LimbKind::Leg, Side::Left, Segment::Upper)) {
        let message = "the take has no legs, so the character stands still from the hips down";
        warnings.push(Warning::new(WarningKind::Skeleton, message).with_bone("hips"));
    }
    let trunk = TrunkMotion::new(raw, &body, up);
    warnings.extend(trunk.losses(raw, ARM / body.arm_length()));
    let mut roles: RoleOverrides =
        given.iter().map(|(&role, joint)| (role, joint.map(|joint| joint + ADDED_JOINTS))).collect();
    *raw = on_legs(raw, &body, &trunk, height, &mut roles)?;

    let mut calibration = Calibration::of(raw, &roles, Some(up))?;
    let findings = &mut calibration.recognised.findings;
    findings.retain(|finding| finding.subject != "legs");
    findings.iter_mut().filter(|finding| finding.subject == "sides").for_each(|sides| *sides = body.sides.clone());
    Ok(calibration)
}

/// How an upper body moves as a whole.
struct TrunkMotion {
    up: Vec3,
    /// The body's axes while it faces as it usually does.
    stance: Quat,
    /// The base of the trunk in the world, in each frame.
    base: Vec<Rigid>,
    /// How far the shoulders are turned from the stance in each frame, in radians.
    turns: Vec<f32>,
    /// The frame in which they are turned farthest.
    most_turned: usize,
}

impl TrunkMotion {
    fn new(raw: &RawTake, body: &UpperBody, up: Vec3) -> Self {
        let first = reading::first_frame(raw);
        let start = aligning((UP, LEFT), (up, body.across(&raw.clip.world(&raw.skeleton, first))));
        let mut base = Vec::new();
        let mut turns: Vec<f32> = Vec::new();
        for pose in (0..raw.clip.frames).map(|frame| raw.clip.world(&raw.skeleton, frame)) {
            let turn = angle_about(up, start * LEFT, body.across(&pose));
            turns.push(turns.last().map_or(turn, |&previous| unwrapped(turn, previous)));
            base.push(pose[body.base]);
        }
        let usual = median(turns.iter().copied()).unwrap_or(0.0);
        turns.iter_mut().for_each(|turn| *turn -= usual);
        let most_turned = best_by(first..turns.len(), |&frame| turns[frame].abs()).unwrap_or(0);
        Self { up, stance: about(up, usual) * start, base, turns, most_turned }
    }

    fn turns_round(&self) -> bool {
        self.turns[self.most_turned].abs() > MOST_TWIST
    }

    /// The base's rotation on a pelvis that keeps the stance, in each frame.
    fn on_pelvis(&self, rate: f64) -> Vec<Quat> {
        let lasting = self.turns_round().then(|| smoothed(&self.turns, (TURNING_TIME * rate) as usize));
        let mut rotations: Vec<Quat> = Vec::new();
        for (frame, (base, turn)) in self.base.iter().zip(&self.turns).enumerate() {
            let twist = lasting.as_ref().map_or(*turn, |all| MOST_TWIST * ((turn - all[frame]) / MOST_TWIST).tanh());
            let rotation = self.stance.inverse() * about(self.up, twist - turn) * base.rotation;
            rotations.push(rotations.last().map_or(rotation, |&last| signed_like(rotation, last)));
        }
        rotations
    }

    /// A warning for each kind of motion that a standing body cannot show. `scale` takes lengths to metres.
    fn losses(&self, raw: &RawTake, scale: f32) -> Vec<Warning> {
        let warning = |what: String, frame: usize| {
            let time = (frame as f64 / raw.clip.rate) as f32;
            let message = format!("the upper body {what} by {time:.2} s; that is left out, as the feet stay planted");
            Warning::new(WarningKind::Unmet, message).with_bone("hips").with_time(time)
        };
        let mut losses = Vec::new();
        if self.turns_round() {
            let degrees = self.turns[self.most_turned].abs().to_degrees();
            let turned = warning(format!("is {degrees:.0} degrees from its usual heading"), self.most_turned);
            losses.push(turned.with_size(degrees, WarningUnit::Degrees));
        }
        let first = reading::first_frame(raw);
        let distance = |&frame: &usize| scale * (self.base[frame].translation - self.base[first].translation).norm();
        if let Some(frame) = best_by(first..self.base.len(), distance).filter(|frame| distance(frame) > MOST_SWAY) {
            let moved = warning(format!("has moved {:.1} m", distance(&frame)), frame);
            losses.push(moved.with_size(distance(&frame), WarningUnit::ScaledMetres));
        }
        losses
    }
}

/// The take with a pelvis and legs before its own joints, which get their `roles`. `height` is that of the shoulders
/// above the base.
fn on_legs(
    raw: &RawTake,
    body: &UpperBody,
    trunk: &TrunkMotion,
    height: f32,
    roles: &mut RoleOverrides,
) -> Result<RawTake> {
    let scale = body.arm_length() / ARM;
    let hip_height = -scale * LEG.iter().map(|(_, offset)| offset[1]).sum::<f32>();
    let place = reject(trunk.base[reading::first_frame(raw)].translation, trunk.up) + trunk.up * hip_height;
    // The legs stand under the trunk in the zero pose too, so that one which is neutral stays so.
    let zero = raw.skeleton.rest_world();
    let zero_stance = aligning((UP, LEFT), (nearest_axis(body.trunk_axis(&zero)), body.across(&zero)));

    let mut skeleton = Skeleton::default();
    let pelvis = skeleton.push("hips", None, Rigid::new(place, zero_stance))?;
    let mut tracks = vec![Track::constant(Rigid::new(place, trunk.stance))];
    let mut is_tip = vec![false];
    roles.insert(Role::Hips, Some(pelvis));
    for side in Side::BOTH {
        let mut parent = pelvis;
        for (segment, [x, y, z]) in LEG {
            let role = segment.map(|segment| Role::Limb(LimbKind::Leg, side, segment));
            let rest = Rigid::shift(Vec3::new(x * side.sign(), y, z) * scale);
            parent = skeleton.push(role.map(|role| role.to_string()).unwrap_or_default(), Some(parent), rest)?;
            tracks.push(Track::constant(rest));
            is_tip.push(role.is_none());
            roles.extend(role.map(|role| (role, Some(parent))));
        }
    }

    let waist = UP * (TRUNK * scale - height).max(SACRUM * scale);
    for (joint, name) in raw.skeleton.names().iter().enumerate() {
        if joint == body.base {
            skeleton.push(name, Some(pelvis), Rigid::new(waist, zero_stance.inverse() * zero[joint].rotation))?;
            tracks.push(Track { translations: vec![waist], rotations: trunk.on_pelvis(raw.clip.rate) });
        } else {
            let parent = raw.skeleton.parents()[joint].map(|parent| parent + ADDED_JOINTS);
            skeleton.push(name, parent, raw.skeleton.rest()[joint])?;
            tracks.push(raw.clip.tracks[joint].clone());
        }
        is_tip.push(raw.is_tip[joint] || raw.skeleton.lineage(joint).all(|above| above != body.base));
    }
    Ok(RawTake { skeleton, clip: LocalClip { tracks, ..raw.clip }, is_tip })
}
