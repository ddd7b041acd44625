//! Where one agent wants to go, what it dares, and how far it may. Lengths are metres on the stage.

use std::f32::consts::TAU;

use retarget_core::math::rotation::about;
use retarget_core::math::{UP, Vec3, best_by, centroid, nearest_on_segment, unit};

use crate::graph::file::Crowd;

/// A way leads this many radii wider round an obstacle than it must.
const DETOUR: f32 = 0.5;
/// Another agent pushes from this many radii between the two discs.
const PERSONAL_SPACE: f32 = 1.0;
/// The usual strength of each steering force, as a share of the agent's speed; the goal's is one.
const SEPARATION: f32 = 0.4;
const ALIGNMENT: f32 = 0.3;
const COHESION: f32 = 0.15;

/// The velocities that are tried: of this many directions all round, those within this cosine of the wanted one, at
/// these shares of the wanted speed.
const DIRECTIONS: usize = 24;
const BACKMOST: f32 = -0.3;
const PACES: [f32; 2] = [1.0, 0.5];
/// A collision that is farther off than this is ignored, in seconds. An obstacle is heeded later: the way leads round it.
pub(super) const HORIZON: f32 = 4.0;
const OBSTACLE_HORIZON: f32 = 1.5;
/// A collision that is nearer than this is as bad as can be, in seconds.
const AT_ONCE: f32 = 0.1;
/// A velocity costs its distance from the wanted one, and this many times that from the present one.
const INERTIA: f32 = 0.4;
/// A collision in a second, or a stop, costs this many times the agent's speed: setting out again is slow.
const CAUTION: f32 = 3.0;
const STOPPING: f32 = 2.0;
/// Agents plan to pass this many radii wider than they must.
const BERTH: f32 = 0.15;

/// No gap may close faster than it would in this long, in seconds.
const BRAKING: f32 = 0.2;
/// A step is slid along what is in its way this many times, before it is shortened.
const SLIDES: usize = 3;

/// Another agent or an obstacle, as one agent sees it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Neighbour {
    pub offset: Vec3,
    /// The distance at which the two touch.
    pub contact: f32,
    pub velocity: Vec3,
    pub is_agent: bool,
    /// Whether it is of the same group, and still on its way.
    pub is_companion: bool,
}

impl Neighbour {
    fn gap(&self) -> f32 {
        self.offset.norm() - self.contact
    }

    /// How soon an agent with this velocity comes within a `berth` of it, in seconds.
    fn time_to_meet(&self, velocity: Vec3, berth: f32) -> f32 {
        let relative = velocity - self.velocity;
        let contact = self.contact + berth.min(self.gap() / 2.0);
        let closing = relative.dot(&self.offset);
        let room = self.offset.norm_squared() - contact * contact;
        let discriminant = closing * closing - relative.norm_squared() * room;
        if closing > 0.0 && discriminant > 0.0 {
            room.max(0.0) / (closing + discriminant.sqrt())
        } else {
            f32::INFINITY
        }
    }
}

/// The direction to a `goal` at this offset, or else past the nearest obstacle in the way, on the goal's side of it.
/// Avoiding alone would waver before the middle of a wide one.
pub(super) fn way_to(goal: Vec3, radius: f32, neighbours: &[Neighbour]) -> Vec3 {
    let wide = |obstacle: &Neighbour| obstacle.contact + DETOUR * radius;
    let is_in_the_way = |other: &&Neighbour| {
        let (nearest, along) = nearest_on_segment(other.offset, Vec3::zeros(), goal);
        !other.is_agent && 0.0 < along && along < 1.0 && (nearest - other.offset).norm() < wide(other)
    };
    best_by(neighbours.iter().filter(is_in_the_way), |obstacle| -obstacle.gap()).map_or(unit(goal), |obstacle| {
        let tangent = (wide(obstacle) / obstacle.offset.norm()).min(1.0).asin();
        about(UP, tangent.copysign(obstacle.offset.cross(&goal).y)) * unit(obstacle.offset)
    })
}

/// The sum of separation, alignment and cohesion, in shares of the agent's speed. `way` leads to its goal.
pub(super) fn flocking(crowd: &Crowd, radius: f32, way: Vec3, neighbours: &[Neighbour]) -> Vec3 {
    let push = |other: &Neighbour| -unit(other.offset) * (1.0 - other.gap() / (PERSONAL_SPACE * radius)).max(0.0);
    let separation: Vec3 = neighbours.iter().filter(|other| other.is_agent).map(push).sum();
    let companions = || neighbours.iter().filter(|other| other.is_companion);
    let course = unit(companions().map(|other| other.velocity).sum());
    let alignment = if course == Vec3::zeros() { course } else { course - way };
    let cohesion = (centroid(companions().map(|other| other.offset)) / (2.0 * radius)).cap_magnitude(1.0);
    separation * (SEPARATION * crowd.separation)
        + alignment * (ALIGNMENT * crowd.alignment)
        + cohesion * (COHESION * crowd.cohesion)
}

/// The velocity nearest to the `wanted` one that runs into nothing before the agent is at its goal, which is
/// `distance` away. It may be none.
pub(super) fn avoiding(wanted: Vec3, present: Vec3, distance: f32, radius: f32, neighbours: &[Neighbour]) -> Vec3 {
    let horizon = HORIZON.min(distance / wanted.norm());
    let danger = |velocity: Vec3| {
        let near = |other: &Neighbour| {
            let horizon = if other.is_agent { horizon } else { horizon.min(OBSTACLE_HORIZON) };
            1.0 / (other.time_to_meet(velocity, BERTH * radius) + AT_ONCE) - 1.0 / (horizon + AT_ONCE)
        };
        neighbours.iter().map(near).fold(0.0, f32::max)
    };
    if danger(wanted) == 0.0 {
        return wanted;
    }
    // Of two equal ways round, all take the right, so two who meet head-on pass.
    let turned = (0..DIRECTIONS).map(|step| about(UP, -TAU * step as f32 / DIRECTIONS as f32) * wanted);
    // One who backs away from those who come towards it would be driven all the way home. It waits instead.
    let onward = turned.filter(|velocity| velocity.dot(&wanted) > BACKMOST * wanted.norm_squared());
    let choices = onward.flat_map(|velocity| PACES.map(|pace| velocity * pace)).chain([Vec3::zeros()]);
    let cost = |&choice: &Vec3| {
        let penalty = if choice == Vec3::zeros() { STOPPING } else { CAUTION * danger(choice) };
        (choice - wanted).norm() + INERTIA * (choice - present).norm() + penalty * wanted.norm()
    };
    best_by(choices, |choice| -cost(choice)).unwrap_or(wanted)
}

/// What is left of a step of so many `seconds` that takes at most half of each gap. As the other agent does no more,
/// two discs never overlap, whatever their clips do.
pub(super) fn allowed(mut step: Vec3, seconds: f32, neighbours: &[Neighbour]) -> Vec3 {
    let share = (seconds / BRAKING).min(0.5);
    let limits = || neighbours.iter().map(|other| (unit(other.offset), share * other.gap().max(0.0)));
    for (towards, most) in (0..SLIDES).flat_map(|_| limits()) {
        step -= towards * (step.dot(&towards) - most).max(0.0);
    }
    let kept = |(towards, most): (Vec3, f32)| if step.dot(&towards) > most { most / step.dot(&towards) } else { 1.0 };
    step * limits().map(kept).fold(1.0, f32::min)
}
