//! Many machines on one floor.
//!
//! Each [`agent`] finds its neighbours in a [`grid`], and sets its machine's speed and turn by what [`steer`] makes of
//! them. It then goes where its clips' root motion takes it, so its steps fit its travel. All agents decide on the same
//! picture of the crowd, so their order does not matter.

mod agent;
mod grid;
mod steer;

use std::sync::Arc;

use retarget_core::error::Result;
use retarget_core::math::Vec3;

use self::agent::Agent;
use self::grid::Grid;
use self::steer::Neighbour;
use super::file::{Crowd, Disc};
use super::{BoundGraph, Frame};

/// The frames of all agents together, of which each takes about a kilobyte until it is written.
const MOST_FRAMES: usize = 3_000_000;
/// An agent sees at least this many radii far.
const LEAST_SIGHT: f32 = 6.0;

/// What all agents share, on the stage.
struct Environment<'a> {
    crowd: &'a Crowd,
    radius: f32,
    obstacles: Vec<Disc>,
    sight: f32,
}

/// How a crowd went, on the stage.
pub struct CrowdPaths {
    /// For each agent, all frames.
    pub agents: Vec<Vec<Frame>>,
    /// The least distance between two agents, if any came in sight of each other.
    pub closest: Option<f32>,
}

/// Runs a crowd for its graph's duration. The `radius` of an agent is on the stage.
pub fn simulate(bound: &Arc<BoundGraph>, crowd: &Crowd, radius: f32) -> Result<CrowdPaths> {
    let stage = &bound.stage;
    let seconds = 1.0 / bound.rate;
    if crowd.count() * bound.frames > MOST_FRAMES {
        let cause = format!("{} agents for {} frames are too many", crowd.count(), bound.frames);
        return Err(bound.graph.error(&crowd.line, cause, format!("keep their product under {MOST_FRAMES}")));
    }
    let on_stage = |disc: &Disc| Disc { centre: stage.floor(disc.centre), radius: disc.radius * stage.scale };
    let fastest = crowd.groups.iter().map(|group| group.speed * stage.scale).fold(0.0, f32::max);
    let sight = (2.0 * radius + fastest.min(bound.top_speed(crowd.speed)) * steer::HORIZON).max(LEAST_SIGHT * radius);
    let environment = Environment { crowd, radius, obstacles: crowd.obstacles.iter().map(on_stage).collect(), sight };

    let mut agents = agent::spawn(bound, &environment)?;
    let mut frames: Vec<Vec<Frame>> = agents.iter().map(|agent| vec![agent.machine.still(agent.root)]).collect();
    let mut closest = f32::INFINITY;
    for frame in 1..=bound.frames {
        let grid = Grid::new(sight, agents.iter().map(|agent| agent.root.translation));
        let seen: Vec<Vec<Neighbour>> =
            (0..agents.len()).map(|index| neighbours(&environment, &agents, &grid, index)).collect();
        closest = seen
            .iter()
            .flatten()
            .filter(|other| other.is_agent)
            .map(|other| other.offset.norm())
            .fold(closest, f32::min);
        if frame == bound.frames {
            break;
        }
        for ((agent, neighbours), frames) in agents.iter_mut().zip(&seen).zip(&mut frames) {
            let time = frame as f32 * seconds;
            agent.machine.follow_script(time);
            let (speed, turn) = agent.steer(&environment, time, neighbours);
            agent.machine.values[crowd.speed] = speed / stage.scale;
            agent.machine.values[crowd.turn] = turn.to_degrees();

            let mut next = agent.machine.next(agent.root);
            // What is out of sight must be out of reach too.
            let step = (next.root.translation - agent.root.translation).cap_magnitude(sight / 2.0 - radius);
            let step = steer::allowed(step, seconds, neighbours);
            next.root.translation = agent.root.translation + step;
            agent.root = next.root;
            agent.velocity = step / seconds;
            frames.push(next);
        }
    }
    Ok(CrowdPaths { agents: frames, closest: closest.is_finite().then_some(closest) })
}

fn neighbours(environment: &Environment, agents: &[Agent], grid: &Grid, index: usize) -> Vec<Neighbour> {
    let own = &agents[index];
    let place = agents[index].root.translation;
    let others = grid.near(place).filter(|&other| other != index).map(|other| &agents[other]).map(|other| Neighbour {
        offset: other.root.translation - place,
        contact: 2.0 * environment.radius,
        velocity: other.velocity,
        is_agent: true,
        is_companion: other.group == own.group && !other.has_arrived,
    });
    let obstacles =
        environment.obstacles.iter().filter(|disc| (disc.centre - place).norm() < disc.radius + environment.sight);
    let obstacles = obstacles.map(|disc| Neighbour {
        offset: disc.centre - place,
        contact: disc.radius + environment.radius,
        velocity: Vec3::zeros(),
        is_agent: false,
        is_companion: false,
    });
    others.chain(obstacles).collect()
}
