//! The `[crowd]` of a graph file. Places are on the floor of the character's world.

use retarget_core::error::Result;
use retarget_core::math::Vec3;
use retarget_formats::toml::Item;

use super::table::Table;
use super::{Graph, Kind};

const KEYS: [&str; 7] = ["seed", "radius", "separation", "alignment", "cohesion", "group", "obstacle"];
/// Single precision places a foot to a tenth of a millimetre within this many metres of the origin.
const FARTHEST: f64 = 1000.0;
const SHORTEST: f64 = 0.001;
const MOST_AGENTS: f64 = 10_000.0;
const STRONGEST: f64 = 10.0;

#[derive(Debug, Clone)]
pub struct Crowd {
    pub line: String,
    pub seed: u64,
    /// Of the disc that each agent keeps to itself. By default it holds the character in all of its clips.
    pub radius: Option<f32>,
    /// How many times as strong as usual each urge is.
    pub separation: f32,
    pub alignment: f32,
    pub cohesion: f32,
    /// The parameters that steering sets.
    pub speed: usize,
    pub turn: usize,
    /// At least one.
    pub groups: Vec<Group>,
    pub obstacles: Vec<Disc>,
}

#[derive(Debug, Clone)]
pub struct Group {
    pub line: String,
    pub count: usize,
    /// Opposite corners of where it starts.
    pub area: [Vec3; 2],
    pub goals: Vec<Vec3>,
    /// In m/s.
    pub speed: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Disc {
    pub centre: Vec3,
    pub radius: f32,
}

impl Crowd {
    pub(super) fn parse(entry: &Item, graph: &Graph) -> Result<Self> {
        let table = Table::new(entry.items()?, "[crowd]", &KEYS)?;
        let parameter = |name: &str| {
            let found = graph.parameter(name).ok().filter(|&index| graph.parameters[index].kind == Kind::Number);
            found.ok_or_else(|| {
                entry.error(
                    format!("a crowd sets the number {name}, which the graph lacks"),
                    format!("add {name} = 0.0 to [parameters]"),
                )
            })
        };
        let strength = |key| Ok(table.number(key, 0.0..=STRONGEST, "times")?.unwrap_or(1.0));
        let groups = table.list("group", |entry| group(&entry))?;
        if groups.is_empty() {
            return Err(
                entry.error("this crowd has no agents", "add a [[crowd.group]] with a count, an area and a speed")
            );
        }
        Ok(Self {
            line: entry.line(),
            seed: table.get("seed").map_or(Ok(0.0), |item| whole(&item, 0.0, u32::MAX.into()))? as u64,
            radius: table.number("radius", SHORTEST..=FARTHEST, "metres")?,
            separation: strength("separation")?,
            alignment: strength("alignment")?,
            cohesion: strength("cohesion")?,
            speed: parameter("speed")?,
            turn: parameter("turn")?,
            groups,
            obstacles: table.list("obstacle", |entry| obstacle(&entry))?,
        })
    }

    pub fn count(&self) -> usize {
        self.groups.iter().map(|group| group.count).sum()
    }
}

fn group(entry: &Item) -> Result<Group> {
    let table = Table::new(entry.items()?, "a [[crowd.group]]", &["count", "area", "goals", "speed"])?;
    let example = "[[-3, -2], [3, 2]]";
    let corners = table.list("area", point)?;
    let area = table.need(entry, "area", example)?;
    table.need(entry, "speed", "1.2")?;
    Ok(Group {
        line: entry.line(),
        count: whole(&table.need(entry, "count", "12")?, 1.0, MOST_AGENTS)? as usize,
        area: corners
            .try_into()
            .map_err(|_| area.error("an area needs two corners", format!("write it as {example}")))?,
        goals: table.list("goals", point)?,
        speed: table.number("speed", 0.0..=FARTHEST, "metres a second")?.unwrap_or_default(),
    })
}

fn obstacle(entry: &Item) -> Result<Disc> {
    let table = Table::new(entry.items()?, "a [[crowd.obstacle]]", &["position", "radius"])?;
    table.need(entry, "radius", "0.5")?;
    let radius = table.number("radius", 0.0..=FARTHEST, "metres")?.unwrap_or_default();
    Ok(Disc { centre: point(table.need(entry, "position", "[0, 2]")?)?, radius })
}

fn point(item: Item) -> Result<Vec3> {
    let [x, z] = item.elements()[..] else {
        return Err(item.error(
            format!("a point of {} is not X and Z", item.key),
            "write each point as [0, 2], and several as [[0, 2], [3, 4]]",
        ));
    };
    let metres = |item: Item| item.number(-FARTHEST..=FARTHEST, &format!("within {FARTHEST} metres of the origin"));
    Ok(Vec3::new(metres(x)? as f32, 0.0, metres(z)? as f32))
}

fn whole(item: &Item, least: f64, most: f64) -> Result<f64> {
    let what = format!("a whole number from {least} to {most}");
    match item.number(least..=most, &what)? {
        number if number.fract() == 0.0 => Ok(number),
        number => Err(item.error(format!("{} is not {what}", item.key), format!("the nearest is {}", number.round()))),
    }
}
