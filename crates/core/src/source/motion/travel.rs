//! Gives a take whose hips never move the path and the height that its contacts imply.
//!
//! Whatever is lowest is on the floor, and stays where it is. But no body falls faster than gravity pulls it, so one
//! that pushes off hard enough flies, and keeps its speed until it lands.

use std::ops::Range;

use super::Calibration;
use crate::anatomy::{LimbKind, standard};
use crate::data::clip::RawTake;
use crate::error::{Warning, WarningKind};
use crate::math::fairing::{ACCELERATION, Fairing, VELOCITY};
use crate::math::rotation::{arc, signed_like};
use crate::math::signal::{mean, median, runs};
use crate::math::{Quat, Rigid, UP, Vec3, angle_between, best_by, centroid, horizontal, unit};

/// Hips that stay within this of one place never move, and legs that move less than this imply nothing, in metres.
const STILL: f32 = 0.001;
const STEPPING: f32 = 0.03;
/// A part bears a third as much for each so many metres by which it is above the lowest.
const LOW: f32 = 0.012;
/// A part that slides this fast counts half, in m/s.
const SLIPPING: f32 = 0.25;
/// The path is smoothed over about this long, in seconds, and is weighed anew this many times.
const INERTIA: f64 = 0.04;
const ROUNDS: usize = 5;
const GRAVITY: f32 = 9.81;
/// Nobody leaves the floor faster than this, in m/s.
const FASTEST_LEAP: f32 = 3.5;
/// A body is upright if its middle is this far above what bears it, in metres.
const UPRIGHT: f32 = 0.65;
/// A camera's tilt is within these angles, in radians. Less is the doubt about a body's balance.
const TILTS: std::ops::Range<f32> = 0.085..0.7;
/// A tilt lifts one foot of a wide stance, so a foot counts for the balance until it is about this high, in metres.
const RAISED: f32 = 0.3;
/// Ankles that differ in height by more than this are not both on the floor, in metres.
const UNEVEN: f32 = 0.06;
/// An ankle moves on as its foot rolls, so it counts for this much beside a ball.
const ROLLS: f32 = 0.2;

/// A point that can bear the body.
#[derive(Clone)]
struct Bearer {
    /// Its places, with the hips at the origin, in metres on the standard body.
    path: Vec<Vec3>,
    /// How far it is above the floor when it bears.
    radius: f32,
    /// For the ball of a foot, its ankle among the bearers.
    ankle: Option<usize>,
}

impl Calibration {
    /// Moves a take's root if its hips never move, and says so.
    pub fn recover_travel(&mut self, raw: &mut RawTake) -> Option<Warning> {
        let bone_map = &self.recognised.bone_map;
        let lineage = || raw.skeleton.lineage(bone_map.hips);
        let scale = standard::LEG / self.leg_length;
        let is_still = |joint: usize| {
            let places = &raw.clip.tracks[joint].translations;
            places.iter().all(|place| (place - places[0]).norm() * scale < STILL)
        };
        if self.is_authored || self.home.is_some() || bone_map.is_creature() || !lineage().all(is_still) {
            return None;
        }
        let root = lineage().last()?;
        let (mut bearers, mut middles) = self.bearers(raw, scale);
        let mut feet = bearers.iter().take(2).map(|foot| &foot.path);
        if raw.clip.frames < 3 || feet.all(|path| path.iter().all(|place| (place - path[0]).norm() < STEPPING)) {
            return None;
        }

        let mut upright = arc(self.up, UP);
        turn(&mut bearers, &mut middles, upright);
        let tilt = camera_tilt(&bearers, &middles);
        turn(&mut bearers, &mut middles, tilt);
        let levelling = upright.inverse() * tilt * upright;
        upright = upright.inverse();
        lay_feet_flat(&mut bearers);

        let path = path(&bearers, raw.clip.rate);
        let track = &mut raw.clip.tracks[root];
        track.translations = path.into_iter().map(|place| upright * place / scale).collect();
        track.rotations.iter_mut().for_each(|turn| *turn = signed_like(levelling * *turn, *turn));
        *self = Self::of_bone_map(raw, self.recognised.clone(), self.up);
        let message = "the hips never move, so the path and the height were worked out from the contacts";
        Some(Warning::new(WarningKind::Capture, message))
    }

    /// The points that can bear the body, the ankles first, and the middle of the body in each frame.
    fn bearers(&self, raw: &RawTake, scale: f32) -> (Vec<Bearer>, Vec<Vec3>) {
        let bone_map = &self.recognised.bone_map;
        let root = raw.skeleton.lineage(bone_map.hips).last().unwrap_or(0);
        let child = |joint: usize| raw.skeleton.parents().iter().position(|&parent| parent == Some(joint));
        let legs = || bone_map.limbs_of(LimbKind::Leg);
        let (mut joints, mut bearers) = (Vec::new(), Vec::new());
        let mut add = |joint: usize, at: Vec3, radius: f32, ankle: Option<usize>| {
            joints.push((joint, at));
            bearers.push(Bearer { path: Vec::with_capacity(raw.clip.frames), radius, ankle });
        };
        legs().for_each(|leg| add(leg.last(), leg.tip, standard::ANKLE_HEIGHT, None));
        for (ankle, ball) in
            legs().enumerate().filter_map(|(at, leg)| Some((at, leg.toes.or(leg.end.and_then(child))?)))
        {
            add(ball, Vec3::zeros(), standard::PALM_RADIUS, Some(ankle));
        }
        let middles = bone_map.limbs.iter().filter_map(|limb| limb.lower).map(|joint| (joint, standard::KNEE_RADIUS));
        let hands = bone_map.limbs_of(LimbKind::Arm).map(|arm| (arm.last(), 2.0 * standard::PALM_RADIUS));
        let trunk = [bone_map.hips, bone_map.chest()]
            .into_iter()
            .chain(bone_map.head)
            .map(|joint| (joint, standard::TRUNK_RADII[1]));
        middles.chain(hands).chain(trunk).for_each(|(joint, radius)| add(joint, Vec3::zeros(), radius, None));

        let mut middles = Vec::with_capacity(raw.clip.frames);
        for frame in 0..raw.clip.frames {
            let pose: Vec<Rigid> = raw.clip.world(&raw.skeleton, frame);
            let from_root = |place: Vec3| (place - pose[root].translation) * scale;
            bearers
                .iter_mut()
                .zip(&joints)
                .for_each(|(own, &(joint, at))| own.path.push(from_root(pose[joint].point(at))));
            // The sockets of the four limbs and the knees weigh about as a body does.
            let sockets = bone_map.limbs.iter().map(|limb| pose[limb.upper].translation);
            middles.push(from_root(centroid(sockets.chain(legs().map(|leg| leg.points_in(&pose)[1])))));
        }
        (bearers, middles)
    }
}

fn turn(bearers: &mut [Bearer], middles: &mut [Vec3], by: Quat) {
    bearers.iter_mut().flat_map(|own| &mut own.path).chain(middles).for_each(|place| *place = by * *place);
}

/// The turn that levels a video, whose axes are its camera's. On average a body is above what bears it. But it may only
/// lean, so the turn must not part the feet from one floor.
fn camera_tilt(bearers: &[Bearer], middles: &[Vec3]) -> Quat {
    let (lean, doubt) = balance(bearers, middles);
    let tilt = arc(lean, UP);
    let mut turned = bearers[..2].to_vec();
    turn(&mut turned, &mut [], tilt);
    let unevenness = |bearers: &[Bearer]| {
        mean(bearers[0].path.iter().zip(&bearers[1].path).map(|(a, b)| (a.y - b.y).abs().min(UNEVEN)))
    };
    let is_tilt =
        TILTS.contains(&tilt.angle()) && tilt.angle() > doubt && unevenness(&turned) < unevenness(bearers) + LOW / 4.0;
    if is_tilt { tilt } else { Quat::identity() }
}

/// Skeletons have the ball at any height, so it gets the one that it has while its ankle is the lower of the two.
fn lay_feet_flat(bearers: &mut [Bearer]) {
    for (ball, ankle) in (0..bearers.len()).filter_map(|ball| Some((ball, bearers[ball].ankle?))).collect::<Vec<_>>() {
        let height = |bearer: usize, frame: usize| bearers[bearer].path[frame].y;
        let standing =
            (0..bearers[ball].path.len()).filter(|&frame| height(ankle, frame) < height(1 - ankle, frame) + LOW);
        let drop = median(standing.map(|frame| height(ankle, frame) - height(ball, frame)));
        bearers[ball].radius = standard::ANKLE_HEIGHT - drop.unwrap_or(0.0).clamp(0.0, standard::ANKLE_HEIGHT + LOW);
    }
}

/// How high the hips are in a frame if the lowest part is on the floor.
fn standing_height(bearers: &[Bearer], frame: usize) -> f32 {
    bearers.iter().map(|own| own.radius - own.path[frame].y).fold(f32::MIN, f32::max)
}

/// How much a part bears, from 0 to 1, with the hips at this height.
fn load(bearer: &Bearer, frame: usize, height: f32) -> f32 {
    (-(bearer.path[frame].y + height - bearer.radius).max(0.0) / LOW).exp()
}

/// The mean direction from what bears an upright body to its middle, and the usual angle from that. It is up
/// if the body is seldom upright.
fn balance(bearers: &[Bearer], middles: &[Vec3]) -> (Vec3, f32) {
    let lean = |(frame, middle): (usize, &Vec3)| {
        let height = standing_height(bearers, frame);
        let feet = bearers.iter().enumerate().filter(|(index, own)| *index < 2 || own.ankle.is_some());
        let loads = feet.map(|(_, own)| (own.path[frame], load(own, frame, height).powf(LOW / RAISED)));
        let (sum, total) =
            loads.fold((Vec3::zeros(), 0.0), |(sum, total), (place, load)| (sum + place * load, total + load));
        let borne = sum / total;
        Some(middle - borne).filter(|lean| lean.norm() > UPRIGHT)
    };
    let leans: Vec<Vec3> = middles.iter().enumerate().filter_map(lean).collect();
    let usual = if 2 * leans.len() > middles.len() { unit(centroid(leans.iter().copied())) } else { UP };
    (usual, median(leans.iter().map(|&lean| angle_between(lean, usual))).unwrap_or(0.0))
}

/// The place of the hips in each frame.
fn path(bearers: &[Bearer], rate: f64) -> Vec<Vec3> {
    let frames = bearers[0].path.len();
    let standing: Vec<f32> = (0..frames).map(|frame| standing_height(bearers, frame)).collect();
    let heights = with_flights(standing, rate as f32);

    let mut known = vec![None; frames];
    known[0] = Some(0.0);
    let mut path: Option<Vec<Vec3>> = None;
    for _ in 0..ROUNDS {
        let mut fairings = [0, 2].map(|axis| (axis, Fairing::new(&known)));
        for (frame, (index, bearer)) in
            (0..frames - 1).flat_map(|frame| bearers.iter().enumerate().map(move |own| (frame, own)))
        {
            let step = horizontal(bearer.path[frame] - bearer.path[frame + 1]);
            let slip = path
                .as_ref()
                .map_or(0.0, |path| (horizontal(path[frame + 1] - path[frame]) - step).norm() * rate as f32);
            let load = [frame, frame + 1].map(|at| load(bearer, at, heights[at]));
            let weight = load[0].min(load[1]) * if index < 2 { ROLLS } else { 1.0 } / (1.0 + (slip / SLIPPING).powi(2));
            fairings.iter_mut().for_each(|(axis, fairing)| fairing.wish(frame, VELOCITY, step[*axis], weight.into()));
        }
        let [x, z] = fairings.map(|(_, mut fairing)| {
            fairing.calm(ACCELERATION, (INERTIA * rate).powi(2));
            fairing.solve()
        });
        path = Some((0..frames).map(|frame| Vec3::new(x[frame], heights[frame], z[frame])).collect());
    }
    path.unwrap_or_default()
}

/// A flight has both a push and a landing, so it shows whichever way time runs. Those two tell when it starts and ends,
/// which is surer than the speeds that they give.
fn with_flights(mut heights: Vec<f32>, rate: f32) -> Vec<f32> {
    let forwards = flown(heights.iter().copied(), rate);
    let backwards = flown(heights.iter().rev().copied(), rate);
    let pushes = runs(forwards.iter().zip(&heights).map(|(free, least)| free > least));
    let landings = runs(backwards.iter().rev().zip(&heights).map(|(free, least)| free > least));
    let standing = heights.clone();
    for push in pushes {
        let overlap = |landing: &&Range<usize>| landing.end.min(push.end) as f32 - landing.start.max(push.start) as f32;
        let near = landings[landings.partition_point(|landing| landing.end <= push.start)..].iter();
        let Some(landing) = best_by(near.take_while(|landing| landing.start < push.end), overlap) else { continue };
        let (from, to) = (push.start - 1, landing.end);
        for (frame, height) in heights.iter_mut().enumerate().take(to).skip(from) {
            let (gone, left) = ((frame - from) as f32, (to - frame) as f32);
            let line = standing[from] + (standing[to] - standing[from]) * gone / (gone + left);
            *height = height.max(line + GRAVITY * gone * left / (2.0 * rate * rate));
        }
    }
    heights
}

/// The heights of a body that is never below these, and otherwise falls freely.
fn flown(standing: impl Iterator<Item = f32>, rate: f32) -> Vec<f32> {
    let mut heights: Vec<f32> = Vec::new();
    for least in standing {
        let free = match heights[..] {
            [.., before, last] => last + (last - before).min(FASTEST_LEAP / rate) - GRAVITY / (rate * rate),
            _ => least,
        };
        heights.push(free.max(least));
    }
    heights
}
