//! One member of a crowd: where it starts, and how it turns its goals into its machine's parameters.

use std::f32::consts::TAU;
use std::sync::Arc;

use fastrand::Rng;
use retarget_core::error::Result;
use retarget_core::math::rotation::{about, angle_about, heading};
use retarget_core::math::{FORWARD, Rigid, UP, Vec3};

use super::Environment;
use super::grid::Grid;
use super::steer::{self, Neighbour};
use crate::graph::file::Disc;
use crate::graph::{BoundGraph, Machine};

/// Agents start at least this many radii apart. Each gets this many tries to find such a place.
const SPACING: f32 = 2.4;
const TRIES: usize = 1000;
/// So that a crowd does not march, speeds differ by up to this share, and agents set out within this many seconds.
const VARIETY: f32 = 0.12;
const START_SPREAD: f32 = 0.8;

/// An agent slows down for its last goal over this long, in seconds. It has arrived within this many radii.
const ARRIVAL: f32 = 1.2;
const ARRIVED: f32 = 1.0;
/// An agent settles for a radius more for each this many seconds without progress, up to this many radii. A way
/// round another takes a few seconds.
const GIVING_UP: (f32, f32) = (1.5, 8.0);
/// Steering forces that sum to less than this slow an agent down. Larger ones only turn it.
const TORN: f32 = 0.5;
/// An agent turns towards its course at this many times the angle a second, and at most this fast, in rad/s.
const TURNING: (f32, f32) = (2.0, 2.5);
/// An agent can only turn by stepping, so it keeps this share of its speed however sharp the turn.
const SLOWEST: f32 = 0.45;

pub(super) struct Agent {
    pub machine: Machine,
    pub root: Rigid,
    pub velocity: Vec3,
    pub group: usize,
    pub has_arrived: bool,
    /// The goals that are still ahead, with the next one last.
    goals: Vec<Vec3>,
    /// A goal on the way is passed within this distance, which leaves room for the whole group.
    passing: f32,
    speed: f32,
    /// When it sets out, in seconds.
    start: f32,
    /// The nearest that it has been to its last goal, and when.
    nearest: (f32, f32),
}

/// All agents, each on a free place of its group's area.
pub(super) fn spawn(bound: &Arc<BoundGraph>, environment: &Environment) -> Result<Vec<Agent>> {
    let Environment { crowd, radius, obstacles, .. } = environment;
    let stage = &bound.stage;
    let mut random = Rng::with_seed(crowd.seed);
    let mut agents = Vec::new();
    let mut taken = Grid::new(SPACING * radius, []);
    for (index, group) in crowd.groups.iter().enumerate() {
        let [from, to] = group.area;
        for placed in 0..group.count {
            let mut anywhere =
                || stage.floor(from + (to - from).component_mul(&Vec3::new(random.f32(), 0.0, random.f32())));
            let is_clear =
                |place: Vec3, disc: &Disc| (place - disc.centre).norm() > disc.radius + SPACING * radius / 2.0;
            let is_free = |&place: &Vec3| {
                taken.near(place).next().is_none() && obstacles.iter().all(|disc| is_clear(place, disc))
            };
            let place = (0..TRIES).map(|_| anywhere()).find(is_free).ok_or_else(|| {
                let apart = SPACING * radius / stage.scale;
                let cause = format!(
                    "only {placed} of these {} agents find room in their area, {apart:.2} m apart",
                    group.count
                );
                bound.graph.error(&group.line, cause, "widen the area, or give the [crowd] a smaller radius")
            })?;
            taken.insert(agents.len(), place);

            let mut goals: Vec<Vec3> = group.goals.iter().rev().map(|&goal| stage.floor(goal)).collect();
            // They cannot all stand on one point, so each ends as far from the last goal as it began from the middle.
            goals.iter_mut().take(1).for_each(|last| *last += place - stage.floor((from + to) / 2.0));
            let facing = goals.last().map_or(random.f32() * TAU, |goal| heading(goal - place));
            agents.push(Agent {
                machine: Machine::new(bound.clone(), random.f32().into()),
                root: Rigid::new(place, about(UP, facing)),
                velocity: Vec3::zeros(),
                group: index,
                has_arrived: false,
                goals,
                passing: radius * (2.0 + (group.count as f32).sqrt()),
                speed: group.speed * stage.scale * (1.0 + VARIETY * (2.0 * random.f32() - 1.0)),
                start: START_SPREAD * random.f32(),
                nearest: (f32::INFINITY, 0.0),
            });
        }
    }
    Ok(agents)
}

impl Agent {
    /// Its speed on the stage and its turn in radians a second, from now on.
    pub fn steer(&mut self, environment: &Environment, time: f32, neighbours: &[Neighbour]) -> (f32, f32) {
        let facing = self.root.rotation * FORWARD;
        let radius = environment.radius;
        let (goal, eagerness) = self.goal(time, radius).unwrap_or((facing * environment.sight, 1.0));
        if self.has_arrived || time < self.start {
            return (0.0, 0.0);
        }
        let way = steer::way_to(goal, radius, neighbours);
        let urge = way + steer::flocking(environment.crowd, radius, way, neighbours) * eagerness;
        let wanted = urge / urge.norm().max(TORN) * self.speed * eagerness.max(SLOWEST);
        let course = steer::avoiding(wanted, self.velocity, goal.norm(), radius, neighbours);
        if course == Vec3::zeros() {
            return (0.0, 0.0);
        }
        let angle = angle_about(UP, facing, course);
        ((course.norm() * angle.cos()).max(SLOWEST * self.speed), (angle * TURNING.0).clamp(-TURNING.1, TURNING.1))
    }

    /// The offset of its next goal if it has one, and a share that falls to zero as it arrives.
    fn goal(&mut self, time: f32, radius: f32) -> Option<(Vec3, f32)> {
        let offset = self.goals.last()? - self.root.translation;
        let distance = offset.norm();
        if self.goals.len() > 1 {
            self.goals.truncate(self.goals.len() - usize::from(distance < self.passing));
            return Some((offset, 1.0));
        }
        if distance < self.nearest.0 || time < self.start {
            self.nearest = (distance, time);
        }
        self.has_arrived |= distance < radius * (ARRIVED + (time - self.nearest.1) / GIVING_UP.0).min(GIVING_UP.1);
        Some((offset, (distance / (ARRIVAL * self.speed + radius)).min(1.0)))
    }
}
