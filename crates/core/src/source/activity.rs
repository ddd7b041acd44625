//! What a performer does in a take, stretch by stretch. Lengths are metres on the standard body.

use std::ops::Range;

use serde::Serialize;

use super::contact::Contacts;
use super::motion::SourceMotion;
use crate::anatomy::{LimbKind, Part};
use crate::data::poses::velocities;
use crate::math::rotation::{heading, unwrapped};
use crate::math::signal::{bridged, interpolated, mean, runs, smoothed, widened};
use crate::math::{Vec3, horizontal};

/// The sway of a stride averages out within this long each way, in seconds.
const SWAY: f32 = 0.5;
/// A body is down once its hips are below the first height, and on its way there or back below the second.
const DOWN: (f32, f32) = (0.4, 0.8);
/// A flight that lasts this long is a jump, and its crouch and its landing last this long, in seconds.
const JUMP: (f32, f32) = (0.3, 0.4);
/// A body travels above this speed, and idles below the second, in m/s.
const TRAVELLING: f32 = 0.3;
const IDLING: f32 = 0.15;
/// An idle lasts at least this long, in seconds, and no hand or foot moves faster than this in it, in m/s.
const IDLE: (f32, f32) = (1.0, 0.4);
/// In a straight gait the course and the heading each stay within this angle, in radians, and the speed within this factor.
const STEADY: (f32, f32) = (0.35, 1.4);
/// A gait shows at least this many landings: a stride, with a step to spare for finding its loop.
const LANDINGS: usize = 4;
/// A gait is a run if neither foot is down for this share of the time.
const RUNNING: f32 = 0.1;
/// A turn is at least this fast, in radians a second, and goes at least this far, in radians.
const TURN: (f32, f32) = (0.4, 0.7);

/// What a performer does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// Standing without a step or a gesture.
    Idle,
    /// A straight walk at one speed.
    Walk,
    /// A straight run at one speed.
    Run,
    /// A turn, on the spot or on the way.
    Turn,
    /// A jump, with its crouch and its landing.
    Jump,
    /// Time on a seat, with sitting down and standing up.
    Sit,
    /// Time on the floor, with getting down and getting up.
    Floor,
}

impl Action {
    /// The action in a word.
    pub fn name(self) -> &'static str {
        ["idle", "walk", "run", "turn", "jump", "sit", "floor"][self as usize]
    }
}

#[derive(Debug, Clone)]
pub struct Stretch {
    pub action: Action,
    pub frames: Range<usize>,
    /// The mean speed over the floor.
    pub speed: f32,
    /// How far the body turns to the left, in radians.
    pub turn: f32,
    /// How far to the left of its heading the body travels, in radians.
    pub drift: f32,
}

/// A take's course over the floor, without the sway of its strides.
struct Course<'a> {
    source: &'a SourceMotion,
    contacts: &'a Contacts,
    velocities: Vec<Vec3>,
    facings: Vec<f32>,
    is_carried: Vec<bool>,
}

/// The stretches in which the performer does one thing, in order. What is none of the [`Action`]s is left out.
pub fn find(source: &SourceMotion, contacts: &Contacts) -> Vec<Stretch> {
    let course = Course::new(source, contacts);
    let mut is_free = vec![true; source.poses.frames()];
    let mut stretches = Vec::new();
    for finder in [Course::lows, Course::jumps, Course::gaits, Course::turns, Course::idles] {
        for (action, frames) in finder(&course, &is_free) {
            is_free[frames.clone()].fill(false);
            stretches.push(course.stretch(action, frames));
        }
    }
    stretches.sort_by_key(|stretch| stretch.frames.start);
    stretches
}

type Found = Vec<(Action, Range<usize>)>;

impl<'a> Course<'a> {
    fn new(source: &'a SourceMotion, contacts: &'a Contacts) -> Self {
        let SourceMotion { rig, poses, .. } = source;
        let hips: Vec<Vec3> = poses.iter().map(|pose| rig.bone_map.between_sockets(LimbKind::Leg, pose)).collect();
        let over_floor: Vec<Vec3> =
            velocities(&hips, poses.rate).iter().map(|&own| horizontal(own) - contacts.belt).collect();
        let mut is_carried = vec![false; poses.frames()];
        contacts.supports.iter().for_each(|contact| is_carried[contact.frames.clone()].fill(true));
        let velocities = smoothed(&over_floor, poses.frames_in(SWAY));
        Self { source, contacts, velocities, facings: rig.bone_map.facings(poses, SWAY), is_carried }
    }

    fn stretch(&self, action: Action, frames: Range<usize>) -> Stretch {
        let drift = |frame: usize| unwrapped(heading(self.velocities[frame]) - self.facings[frame], 0.0);
        let (sin, cos) =
            frames.clone().map(|frame| drift(frame).sin_cos()).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        Stretch {
            action,
            speed: mean(self.velocities[frames.clone()].iter().map(Vec3::norm)),
            turn: self.facings[frames.end - 1] - self.facings[frames.start],
            drift: f32::atan2(sin, cos),
            frames,
        }
    }

    fn lows(&self, _: &[bool]) -> Found {
        let SourceMotion { rig, poses, .. } = self.source;
        let mut grounds = vec![None; poses.frames()];
        for contact in self.contacts.supports.iter().filter(|contact| rig.bone_map.is_foot(contact.part)) {
            grounds[contact.frames.clone()]
                .iter_mut()
                .for_each(|low| *low = Some(contact.height.min(low.unwrap_or(f32::MAX))));
        }
        let height = |(pose, ground)| rig.bone_map.between_sockets(LimbKind::Leg, pose).y - ground;
        let heights: Vec<f32> = poses.iter().zip(interpolated(&grounds)).map(height).collect();
        let action = |frames: Range<usize>| {
            let is_within = |span: &Range<usize>| span.start < frames.end && frames.start < span.end;
            let rests = self.contacts.supports.iter().filter(|contact| is_within(&contact.frames));
            let mut rests = rests.filter(|contact| !matches!(contact.part, Part::End(_)));
            if rests.clone().any(|contact| contact.part == Part::Seat && contact.height > 0.0) {
                return Some((Action::Sit, frames));
            }
            (rests.next().is_some() || heights[frames.clone()].iter().any(|&height| height < DOWN.0))
                .then_some((Action::Floor, frames))
        };
        let lows = runs(heights.iter().map(|&height| height < DOWN.1 && !rig.bone_map.is_creature()));
        lows.into_iter().filter_map(action).collect()
    }

    fn jumps(&self, is_free: &[bool]) -> Found {
        let poses = &self.source.poses;
        let flights = runs(self.is_carried.iter().zip(is_free).map(|(&is_carried, &is_free)| is_free && !is_carried));
        let long = flights.into_iter().filter(|flight| flight.len() >= poses.frames_in(JUMP.0));
        let whole = long.map(|flight| widened(&flight, poses.frames_in(JUMP.1), poses.frames()));
        bridged(whole, 0).into_iter().map(|frames| (Action::Jump, frames)).collect()
    }

    fn gaits(&self, is_free: &[bool]) -> Found {
        let bone_map = &self.source.rig.bone_map;
        let feet = self.contacts.supports.iter().filter(|contact| bone_map.is_foot(contact.part) && contact.stuck);
        let mut landings: Vec<usize> = feet.map(|contact| contact.frames.start).filter(|&start| start > 0).collect();
        landings.sort_unstable();
        let mut found = Vec::new();
        let mut first = 0;
        while first < is_free.len() {
            let frames = first..first + self.steady_from(first, is_free);
            let [before, by_end] = [frames.start, frames.end].map(|frame| landings.partition_point(|&at| at < frame));
            if by_end - before < LANDINGS {
                first += 1;
                continue;
            }
            let flight = mean(self.is_carried[frames.clone()].iter().map(|&is_carried| f32::from(!is_carried)));
            first = frames.end;
            found.push((if flight > RUNNING { Action::Run } else { Action::Walk }, frames));
        }
        found
    }

    /// For how many frames the body goes on straight and at one speed.
    fn steady_from(&self, first: usize, is_free: &[bool]) -> usize {
        let course = heading(self.velocities[first]);
        let [mut least, mut most] = [f32::MAX, f32::MIN].map(Vec3::repeat);
        let is_steady = |&frame: &usize| {
            let velocity = self.velocities[frame];
            let state = Vec3::new(unwrapped(heading(velocity), course), self.facings[frame], velocity.norm());
            (least, most) = (least.inf(&state), most.sup(&state));
            is_free[frame]
                && least.z > TRAVELLING
                && (most - least).xy().max() < STEADY.0
                && most.z < STEADY.1 * least.z
        };
        (first..is_free.len()).take_while(is_steady).count()
    }

    fn turns(&self, is_free: &[bool]) -> Found {
        let rates = self.facings.windows(2).map(|pair| (pair[1] - pair[0]) * self.source.poses.rate);
        let towards =
            |side: f32| runs(rates.clone().zip(is_free).map(|(rate, &is_free)| is_free && rate * side > TURN.0));
        let is_far = |frames: &Range<usize>| (self.facings[frames.end - 1] - self.facings[frames.start]).abs() > TURN.1;
        [1.0, -1.0].into_iter().flat_map(towards).filter(is_far).map(|frames| (Action::Turn, frames)).collect()
    }

    fn idles(&self, is_free: &[bool]) -> Found {
        let SourceMotion { rig, poses, .. } = self.source;
        let mut is_idle: Vec<bool> = self
            .velocities
            .iter()
            .zip(is_free)
            .map(|(velocity, &is_free)| is_free && velocity.norm() < IDLING)
            .collect();
        for limb in &rig.bone_map.limbs {
            let path = smoothed(&poses.path(limb.last(), limb.tip), poses.frames_in(SWAY / 4.0));
            let speeds = velocities(&path, poses.rate);
            is_idle.iter_mut().zip(speeds).for_each(|(is_idle, speed)| *is_idle &= speed.norm() < IDLE.1);
        }
        let long = runs(is_idle).into_iter().filter(|frames| frames.len() >= poses.frames_in(IDLE.0));
        long.map(|frames| (Action::Idle, frames)).collect()
    }
}
