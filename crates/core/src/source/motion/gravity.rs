//! Levels a take whose camera was tilted, or whose tracking tilts as it goes.
//!
//! The footprints tell the floor's normal exactly, as far as they are spread out. The body's balance tells up roughly,
//! but in every direction. Under a tilted camera both lean together. On a true slope only the floor does, and where
//! someone leans only the body does, so these are left alone.

use nalgebra::{Matrix2, Vector2};

use super::Calibration;
use super::stances::{self, Stance};
use crate::anatomy::{LimbKind, standard};
use crate::data::clip::RawTake;
use crate::data::gaps::Sample;
use crate::error::{Warning, WarningKind, WarningUnit};
use crate::math::rotation::arc;
use crate::math::signal::{mean, percentile};
use crate::math::{Rigid, UP, Vec3, angle_between, best_by, centroid, nearest_axis, reject, unit};

/// A smaller tilt than this is within the doubt about a body's balance, and a larger one is no camera's, in radians.
const TILTS: std::ops::Range<f32> = 0.085..0.55;
/// The body must lean by this share of the floor's tilt. On a true slope it leans the other way, if at all.
const LEANS_ALONG: f32 = 1.0 / 3.0;
/// The balance of a body that stands freely is within this of up, in radians.
const MOST_IMBALANCE: f32 = 0.1;
/// The performer must stand for this share of the take, or for the second share if the footprints do not show the tilt.
const STANDING: (f32, f32) = (0.15, 0.4);
/// Footprints that spread this far from their middle tell as much as the balance does, in metres.
const TELLING_SPREAD: f32 = 0.1;
/// Footprints farther than this from the floor count for little, in metres. The fit narrows to it by halves.
const ON_THE_FLOOR: f32 = 0.015;
/// A floor is a plane if most footprints are within the first distance of it, and terrain beyond the second, in metres.
const ROUGHNESS: (f32, f32) = (0.025, 0.06);
/// A body that stays within this of one place may be propped up by something unseen, in metres.
const PROPPED: f32 = 0.25;
/// A drifting tilt is averaged over this long in seconds, or over this share of the take.
const DRIFT_WINDOW: (f32, f32) = (2.5, 0.125);
/// The floor's level under a drifting tilt is averaged over this share of that window.
const LEVEL_WINDOW: f32 = 0.25;
/// Taking out a drift must leave less than this share of the floor's roughness.
const DRIFT_EXPLAINS: f32 = 0.6;
/// Soles that tilt by more than this from the floor count for little, in radians. The heel is raised.
const FLAT_SOLE: f32 = 0.07;

impl Calibration {
    /// Turns a tilted take upright and calibrates it again. Returns the warning if it did.
    pub fn level(&mut self, raw: &mut RawTake) -> Option<Warning> {
        if self.is_authored || self.recognised.bone_map.is_creature() {
            return None;
        }
        let (stances, standing) = stances::find(raw, self);
        if standing < STANDING.0 {
            return None;
        }
        let ankles: Vec<Vec3> = stances.iter().map(|stance| stance.ankle).collect();
        let floor = Floor::through(&ankles, balance(&stances, self.up));
        let (how, angle) = if let Some(ups) = drift(&stances, floor.normal, raw.clip.rate as f32) {
            ("as it goes, by up to", undo_drift(raw, self, &stances, &ups))
        } else {
            let up = tilt(raw, self, &stances, &floor, standing)?;
            ("by", undo_tilt(raw, self, up))
        };
        *self = Self { tilt: Some(angle), ..Self::of_bone_map(raw, self.recognised.clone(), self.up) };
        let degrees = angle.to_degrees();
        let message =
            format!("levelled a floor that tilts {how} {degrees:.0}°; if it is a true slope, give `up` in a map");
        Some(Warning::new(WarningKind::Capture, message).with_size(degrees, WarningUnit::Degrees))
    }
}

/// The plane that most of some footprints lie on.
struct Floor {
    normal: Vec3,
    /// Three quarters of the footprints are within this of the plane.
    roughness: f32,
}

impl Floor {
    /// In a direction in which the footprints hardly spread, the plane is at a right angle to the `guess`.
    fn through(footprints: &[Vec3], guess: Vec3) -> Self {
        let turn = arc(guess, UP);
        let points: Vec<Vec3> = footprints.iter().map(|&point| turn * (point - footprints[0])).collect();
        let mut middle = centroid(points.iter().copied());
        let mut slope = Vector2::zeros();
        let height = |point: Vec3, slope: Vector2<f32>| point.y - point.xz().dot(&slope);
        for tolerance in [64.0, 16.0, 8.0, 4.0, 2.0, 1.0, 1.0, 1.0].map(|factor| factor * ON_THE_FLOOR) {
            let weights: Vec<f32> =
                points.iter().map(|point| trust(height(point - middle, slope) / tolerance)).collect();
            let total: f32 = weights.iter().sum();
            let weighted = || points.iter().zip(&weights).map(|(point, weight)| (point, weight / total));
            middle = weighted().map(|(point, weight)| point * weight).sum();
            let mut spread = Matrix2::identity() * TELLING_SPREAD * TELLING_SPREAD;
            let mut rise = Vector2::zeros();
            for (point, weight) in weighted().map(|(point, weight)| (point - middle, weight)) {
                spread += point.xz() * point.xz().transpose() * weight;
                rise += point.xz() * point.y * weight;
            }
            slope = spread.try_inverse().unwrap_or_default() * rise;
        }
        Self {
            normal: turn.inverse() * unit(Vec3::new(-slope.x, 1.0, -slope.y)),
            roughness: percentile(points.iter().map(|point| height(point - middle, slope).abs()), 0.75).unwrap_or(0.0),
        }
    }
}

/// The weight of a value that is this many tolerances from a fit.
fn trust(misfit: f32) -> f32 {
    (1.0 + misfit * misfit).powi(-2)
}

/// The mean direction of the body's balance, which owes nothing to the floor. Each round finds the loaded feet anew.
fn balance(stances: &[Stance], axis: Vec3) -> Vec3 {
    (0..3).fold(axis, |up, _| unit(stances.iter().map(|stance| stance.balance(up) * stance.weight).sum()))
}

/// The true up direction, if the whole take leans away from it.
fn tilt(raw: &RawTake, calibration: &Calibration, stances: &[Stance], floor: &Floor, standing: f32) -> Option<Vec3> {
    let axis = calibration.up;
    let &Floor { normal: up, roughness } = floor;
    let balance = balance(stances, axis);
    let lean = reject(up, axis);
    let leans_along =
        balance.dot(&lean) > LEANS_ALONG * lean.norm_squared() && (up - balance).dot(&unit(lean)) < MOST_IMBALANCE;
    if !(TILTS.contains(&angle_between(up, axis)) && leans_along && roughness < ROUGHNESS.1) {
        return None;
    }
    let downhill = unit(reject(lean, up));
    let middle = centroid(stances.iter().map(|stance| stance.ankle));
    if mean(stances.iter().map(|stance| (stance.ankle - middle).dot(&downhill).abs())) > 1.5 * TELLING_SPREAD {
        return Some(up);
    }
    // The balance alone cannot tell a tilted camera from someone who leans on a wall. Flat soles can, if the zero pose
    // has them flat, and so can a body that moves freely.
    let soles = soles_as_in_zero_pose(raw, calibration, stances);
    let are_level = angle_between(soles, axis) < TILTS.start / 2.0;
    let agree = angle_between(soles, up) < lean.norm() / 2.0;
    let roams = stances.iter().any(|stance| (stance.centre - stances[0].centre).norm() > PROPPED);
    (standing > STANDING.1 && !are_level && (agree || roams)).then_some(up)
}

/// The mean normal of the planted soles, if the zero pose has them flat.
fn soles_as_in_zero_pose(raw: &RawTake, calibration: &Calibration, stances: &[Stance]) -> Vec3 {
    let bone_map = &calibration.recognised.bone_map;
    let zero = raw.skeleton.rest_world();
    let up = nearest_axis(bone_map.leg_axis(&zero));
    let normals: Vec<Vec3> =
        bone_map.limbs_of(LimbKind::Leg).map(|leg| zero[leg.last()].rotation.inverse() * up).collect();
    unit(stances.iter().map(|stance| stance.foot * normals[stance.leg]).sum())
}

/// The true up direction at each stance, if it changes: the floor bends away from its mean `normal`, and the soles and
/// the body follow it.
fn drift(stances: &[Stance], normal: Vec3, rate: f32) -> Option<Vec<Vec3>> {
    let mut balls: Vec<Vec3> = stances.iter().map(|stance| stance.ball).collect();
    let roughness = Floor::through(&balls, normal).roughness;
    if roughness < ROUGHNESS.0 {
        return None;
    }
    // The soles show exactly how up changes, and the balance where it is on average.
    let window = drift_window(stances, rate);
    let smooth = |values: &[Vec3], weights: &[f32]| trend(stances, values, weights, window);
    let counts: Vec<f32> = stances.iter().map(|stance| stance.weight).collect();
    let mut ups = vec![normal; stances.len()];
    let mut balances = ups.clone();
    let mut weights = counts.clone();
    for tolerance in [4.0, 2.0, 1.0, 1.0].map(|factor| factor * FLAT_SOLE) {
        balances =
            smooth(&stances.iter().zip(&balances).map(|(stance, &up)| stance.balance(up)).collect::<Vec<_>>(), &counts);
        let mut normals = [Vec3::zeros(); 2];
        for ((stance, up), weight) in stances.iter().zip(&ups).zip(&weights) {
            normals[stance.leg] += stance.foot.inverse() * up * *weight;
        }
        let soles: Vec<Vec3> = stances.iter().map(|stance| stance.foot * unit(normals[stance.leg])).collect();
        weights = soles.iter().zip(&ups).map(|(sole, up)| trust((sole - up).norm() / tolerance)).collect();
        ups = smooth(&soles, &weights);
        let bias = centroid(balances.iter().zip(&ups).map(|(balance, up)| balance - up));
        ups.iter_mut().for_each(|up| *up = unit(*up + bias));
    }

    let usual = centroid(ups.iter().copied());
    let along = |values: &[Vec3]| mean(values.iter().zip(&ups).map(|(value, up)| (value - usual).dot(&(up - usual))));
    let changes = ups.iter().any(|&up| angle_between(up, usual) > TILTS.start / 2.0);
    for index in 1..balls.len() {
        let stride = stances[index].ball - stances[index - 1].ball;
        balls[index] = balls[index - 1] + arc(ups[index - 1] + ups[index], normal) * stride;
    }
    let is_explained = Floor::through(&balls, normal).roughness < DRIFT_EXPLAINS * roughness;
    (changes && is_explained && along(&balances) > LEANS_ALONG * along(&ups)).then_some(ups)
}

/// The window over which a drifting tilt is averaged, in frames.
fn drift_window(stances: &[Stance], rate: f32) -> f32 {
    (DRIFT_WINDOW.0 * rate).max(DRIFT_WINDOW.1 * (stances[stances.len() - 1].frame - stances[0].frame) as f32)
}

/// A value for each stance, smoothed by the straight line that fits best within about a `window` of frames.
fn trend(stances: &[Stance], values: &[Vec3], weights: &[f32], window: f32) -> Vec<Vec3> {
    let at = |here: &Stance| {
        let mut moments = Vec3::zeros();
        let mut sums = [Vec3::zeros(); 2];
        for ((stance, value), weight) in stances.iter().zip(values).zip(weights) {
            let time = (stance.frame as f32 - here.frame as f32) / window;
            let weight = weight * trust(time / 2.0).powi(2);
            moments += Vec3::new(1.0, time, time * time + 1e-3) * weight;
            sums = [sums[0] + value * weight, sums[1] + value * weight * time];
        }
        (sums[0] * moments.z - sums[1] * moments.y) / (moments.x * moments.z - moments.y * moments.y)
    };
    stances.iter().map(at).collect()
}

/// A value for each stance, at any frame.
fn between(stances: &[Stance], values: &[Vec3], frame: usize) -> Vec3 {
    let next = stances.partition_point(|stance| stance.frame <= frame);
    if next == 0 || next == stances.len() {
        return values[next.saturating_sub(1)];
    }
    let from = stances[next - 1].frame;
    values[next - 1].lerp(&values[next], (frame - from) as f32 / (stances[next].frame - from) as f32)
}

/// Turns the take about the file's origin, and returns the angle.
fn undo_tilt(raw: &mut RawTake, calibration: &Calibration, up: Vec3) -> f32 {
    // A pasted pose may never have been through the camera.
    let pasted = calibration.recognised.bone_map.leg_axis(&raw.clip.world(&raw.skeleton, 0));
    let first = if pasted.dot(&up) > pasted.dot(&calibration.up) { 0 } else { calibration.lead_frames };
    let turn = Rigid::new(Vec3::zeros(), arc(up, calibration.up));
    move_last_frames(raw, &vec![turn; raw.clip.frames - first]);
    angle_between(up, calibration.up)
}

/// Turns each frame and each step of the path upright, and returns the greatest angle.
fn undo_drift(raw: &mut RawTake, calibration: &Calibration, stances: &[Stance], ups: &[Vec3]) -> f32 {
    let axis = calibration.up;
    let first = calibration.lead_frames;
    let metre = calibration.leg_length / standard::LEG;
    let bone_map = &calibration.recognised.bone_map;
    let mut moves: Vec<Rigid> = Vec::new();
    for frame in first..raw.clip.frames {
        let hips = bone_map.between_sockets(LimbKind::Leg, &raw.clip.world(&raw.skeleton, frame));
        let turn = arc(between(stances, ups, frame), axis);
        moves.push(Rigid::new(moves.last().map_or(hips, |last| last.point(hips)) - turn * hips, turn));
    }
    // What error is left in the tilt adds up along the path, so the footprints are then brought to one level.
    let balls: Vec<Vec3> =
        stances.iter().map(|stance| moves[stance.frame - first].point(stance.ball * metre)).collect();
    let window = LEVEL_WINDOW * drift_window(stances, raw.clip.rate as f32);
    let levels = trend(stances, &balls, &vec![1.0; balls.len()], window);
    for (frame, moved) in (first..).zip(&mut moves) {
        moved.translation -= axis * (between(stances, &levels, frame) - levels[0]).dot(&axis);
    }
    move_last_frames(raw, &moves);
    best_by(ups.iter().map(|&up| angle_between(up, axis)), |&angle| angle).unwrap_or(0.0)
}

/// Moves the whole skeleton in each of the take's last frames.
pub(super) fn move_last_frames(RawTake { skeleton, clip, .. }: &mut RawTake, moves: &[Rigid]) {
    let first = clip.frames - moves.len();
    for (track, _) in clip.tracks.iter_mut().zip(skeleton.parents()).filter(|(_, parent)| parent.is_none()) {
        track.translations.resize(clip.frames, track.translations[0]);
        track.rotations.resize(clip.frames, track.rotations[0]);
        for (frame, &by) in (first..).zip(moves) {
            let Rigid { translation, rotation } = by * track.at(frame);
            track.translations[frame] = translation;
            track.rotations[frame] = rotation.following(track.rotations[frame.saturating_sub(1)]);
        }
    }
}
