//! The `[crowd]` of a graph file. Places are on the floor of the character's world.

use retarget_core::error::Result;
use retarget_core::math::Vec3;
use retarget_formats::toml::Located;
use serde::Deserialize;

use super::{Graph, Kind};

/// Single precision places a foot to a tenth of a millimetre within this many metres of the origin.
const FARTHEST: f64 = 1000.0;
const SHORTEST: f64 = 0.001;
const MOST_AGENTS: f64 = 10_000.0;
const STRONGEST: f64 = 10.0;

#[derive(Debug, Clone)]
pub struct Crowd {
    pub line: String,
    pub seed: u64,
    /// The radius of the disc that each agent keeps clear. By default it holds the character in all of its clips.
    pub radius: Option<f32>,
    /// The weights of the three flocking rules, as multiples of the usual ones.
    pub separation: f32,
    pub alignment: f32,
    pub cohesion: f32,
    /// The parameters that steering sets.
    pub speed: usize,
    pub turn: usize,
    /// There is at least one group.
    pub groups: Vec<Group>,
    pub obstacles: Vec<Disc>,
}

#[derive(Debug, Clone)]
pub struct Group {
    pub line: String,
    pub count: usize,
    /// Opposite corners of the rectangle in which it starts.
    pub area: [Vec3; 2],
    pub goals: Vec<Vec3>,
    /// The preferred speed, in m/s.
    pub speed: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Disc {
    pub centre: Vec3,
    pub radius: f32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CrowdTable {
    seed: u32,
    radius: Option<Located<f64>>,
    separation: Option<Located<f64>>,
    alignment: Option<Located<f64>>,
    cohesion: Option<Located<f64>>,
    group: Vec<Located<GroupTable>>,
    obstacle: Vec<ObstacleTable>,
}

#[derive(Deserialize)]
#[serde(expecting = "give all three, as in count = 12, area = [[-3, -2], [3, 2]] and speed = 1.2")]
struct GroupTable {
    count: Located<u32>,
    area: Located<Vec<Point>>,
    goals: Option<Vec<Point>>,
    speed: Located<f64>,
}

#[derive(Deserialize)]
#[serde(expecting = "give both, as in position = [0, 2] and radius = 0.5")]
struct ObstacleTable {
    position: Point,
    radius: Located<f64>,
}

type Point = Located<Vec<Located<f64>>>;

impl Crowd {
    pub(super) fn new(entry: &Located<CrowdTable>, graph: &Graph) -> Result<Self> {
        let table = &entry.value;
        let parameter = |name: &str| {
            let found = graph.parameter(name).ok().filter(|&index| graph.parameters[index].kind == Kind::Number);
            let cause = format!("a crowd sets the number {name}, which the graph lacks");
            found.ok_or_else(|| entry.error(cause, format!("add {name} = 0.0 to [parameters]")))
        };
        let weight =
            |given: &Option<Located<f64>>| given.as_ref().map_or(Ok(1.0), |one| one.within(0.0..=STRONGEST, "times"));
        if table.group.is_empty() {
            let help = "add a [[crowd.group]] with a count, an area and a speed";
            return Err(entry.error("this crowd has no agents", help));
        }
        Ok(Self {
            line: entry.line.clone(),
            seed: table.seed.into(),
            radius: table.radius.as_ref().map(|radius| radius.within(SHORTEST..=FARTHEST, "metres")).transpose()?,
            separation: weight(&table.separation)?,
            alignment: weight(&table.alignment)?,
            cohesion: weight(&table.cohesion)?,
            speed: parameter("speed")?,
            turn: parameter("turn")?,
            groups: table.group.iter().map(group).collect::<Result<_>>()?,
            obstacles: table.obstacle.iter().map(obstacle).collect::<Result<_>>()?,
        })
    }

    pub fn count(&self) -> usize {
        self.groups.iter().map(|group| group.count).sum()
    }
}

fn group(entry: &Located<GroupTable>) -> Result<Group> {
    let GroupTable { count, area, goals, speed } = &entry.value;
    let [first, second] = &area.value[..] else {
        return Err(area.error("an area needs two corners", "write it as [[-3, -2], [3, 2]]"));
    };
    Ok(Group {
        line: entry.line.clone(),
        count: count.within(1.0..=MOST_AGENTS, "agents")? as usize,
        area: [point(first)?, point(second)?],
        goals: goals.iter().flatten().map(point).collect::<Result<_>>()?,
        speed: speed.within(0.0..=FARTHEST, "metres a second")?,
    })
}

fn obstacle(table: &ObstacleTable) -> Result<Disc> {
    Ok(Disc { centre: point(&table.position)?, radius: table.radius.within(0.0..=FARTHEST, "metres")? })
}

fn point(point: &Point) -> Result<Vec3> {
    let [x, z] = &point.value[..] else {
        let help = "write each point as [0, 2], and several as [[0, 2], [3, 4]]";
        return Err(point.error(format!("a point of {} is not X and Z", point.key), help));
    };
    Ok(Vec3::new(x.within(-FARTHEST..=FARTHEST, "metres")?, 0.0, z.within(-FARTHEST..=FARTHEST, "metres")?))
}
