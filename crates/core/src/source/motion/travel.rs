//! Gives a take whose hips never move the path and the height that its contacts imply.
//!
//! Whatever is lowest is on the floor, and stays where it is. But no body falls faster than gravity pulls it, so one
//! that pushes off hard enough flies, and keeps its speed until it lands.

use super::Calibration;
use crate::anatomy::{LimbKind, standard};
use crate::data::clip::RawTake;
use crate::error::{Warning, WarningKind};
use crate::math::fairing::{ACCELERATION, Fairing, VELOCITY};
use crate::math::rotation::{arc, signed_like};
use crate::math::{Rigid, UP, Vec3, angle_between, centroid, horizontal, unit};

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
const UPRIGHT: f32 = 0.75;
/// A camera's tilt is within these angles, in radians. Less is the doubt about a body's balance.
const TILTS: std::ops::Range<f32> = 0.085..0.7;

/// A point that can bear the body.
struct Bearer {
    /// Its places, with the hips at the origin, in metres on the standard body.
    path: Vec<Vec3>,
    /// How far it is above the floor when it bears.
    radius: f32,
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

        // A video's axes are its camera's. On average, a body is above what bears it.
        let mut upright = arc(self.up, UP);
        let mut turn = |by, bearers: &mut [Bearer]| {
            bearers.iter_mut().flat_map(|own| &mut own.path).chain(&mut middles).for_each(|place| *place = by * *place);
            balance(bearers, &middles)
        };
        let mut tilt = crate::math::Quat::identity();
        let mut lean = turn(upright, &mut bearers);
        if TILTS.contains(&angle_between(lean, UP)) {
            for _ in 0..ROUNDS {
                tilt = arc(lean, UP) * tilt;
                lean = turn(arc(lean, UP), &mut bearers);
            }
        }
        let levelling = upright.inverse() * tilt * upright;
        upright = upright.inverse();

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
        let mut joints: Vec<(usize, Vec3, f32)> =
            legs().map(|leg| (leg.last(), leg.tip, standard::ANKLE_HEIGHT)).collect();
        let balls = legs().filter_map(|leg| leg.toes.or(leg.end.and_then(child)));
        let trunk = [bone_map.hips, bone_map.chest()].into_iter().chain(bone_map.head);
        let mut add = |joint: usize, radius: f32| joints.push((joint, Vec3::zeros(), radius));
        balls.for_each(|ball| add(ball, standard::PALM_RADIUS));
        bone_map.limbs.iter().filter_map(|limb| limb.lower).for_each(|middle| add(middle, standard::KNEE_RADIUS));
        bone_map.limbs_of(LimbKind::Arm).for_each(|arm| add(arm.last(), 2.0 * standard::PALM_RADIUS));
        trunk.for_each(|joint| add(joint, standard::TRUNK_RADII[1]));

        let mut bearers: Vec<Bearer> = joints.iter().map(|&(.., radius)| Bearer { path: Vec::new(), radius }).collect();
        let mut middles = Vec::with_capacity(raw.clip.frames);
        for frame in 0..raw.clip.frames {
            let pose: Vec<Rigid> = raw.clip.world(&raw.skeleton, frame);
            let from_root = |place: Vec3| (place - pose[root].translation) * scale;
            bearers
                .iter_mut()
                .zip(&joints)
                .for_each(|(own, &(joint, at, _))| own.path.push(from_root(pose[joint].point(at))));
            // The sockets of the four limbs and the knees weigh about as a body does.
            let sockets = bone_map.limbs.iter().map(|limb| pose[limb.upper].translation);
            middles.push(from_root(centroid(sockets.chain(legs().map(|leg| leg.points_in(&pose)[1])))));
        }
        (bearers, middles)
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

/// The mean direction from what bears an upright body to its middle; up if it never is upright.
fn balance(bearers: &[Bearer], middles: &[Vec3]) -> Vec3 {
    let lean = |(frame, middle): (usize, &Vec3)| {
        let height = standing_height(bearers, frame);
        // A tilt lifts one end of a foot, and one foot, by centimetres.
        let loads = || bearers.iter().map(|own| (own.path[frame], load(own, frame, height).powf(0.15)));
        let borne =
            loads().map(|(place, load)| place * load).sum::<Vec3>() / loads().map(|(_, load)| load).sum::<f32>();
        Some(middle - borne).filter(|lean| lean.norm() > UPRIGHT)
    };
    let leans: Vec<Vec3> = middles.iter().enumerate().filter_map(lean).collect();
    if 2 * leans.len() > middles.len() { unit(centroid(leans)) } else { UP }
}

/// The place of the hips in each frame.
fn path(bearers: &[Bearer], rate: f64) -> Vec<Vec3> {
    let frames = bearers[0].path.len();
    let standing: Vec<f32> = (0..frames).map(|frame| standing_height(bearers, frame)).collect();
    // A flight has both a push and a landing, so it shows whichever way time runs.
    let forwards = flown(standing.iter().copied(), rate as f32);
    let backwards = flown(standing.iter().rev().copied(), rate as f32);
    let heights: Vec<f32> = forwards.iter().zip(backwards.iter().rev()).map(|(a, b)| a.min(*b)).collect();

    let mut known = vec![None; frames];
    known[0] = Some(0.0);
    let mut path: Option<Vec<Vec3>> = None;
    for _ in 0..ROUNDS {
        let mut fairings = [0, 2].map(|axis| (axis, Fairing::new(&known)));
        for (frame, bearer) in (0..frames - 1).flat_map(|frame| bearers.iter().map(move |own| (frame, own))) {
            let step = horizontal(bearer.path[frame] - bearer.path[frame + 1]);
            let slip = path
                .as_ref()
                .map_or(0.0, |path| (horizontal(path[frame + 1] - path[frame]) - step).norm() * rate as f32);
            let load = [frame, frame + 1].map(|at| load(bearer, at, heights[at]));
            let weight = load[0].min(load[1]) / (1.0 + (slip / SLIPPING).powi(2));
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
