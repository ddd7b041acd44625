//! The tables of a map file, and the checks that make a map of them.

use std::path::Path;

use retarget_core::anatomy::{LimbKind, Role, Segment};
use retarget_core::error::Result;
use retarget_core::math::Vec3;
use retarget_core::points::Landmark;
use retarget_formats::toml::{self, Format, Item, Named, Source, Value};
use serde::Deserialize;

use super::chains::{Chains, joint_entry};
use super::limits::{self, LimitsTable};
use super::{AXES, Choice, Entry, Map, Roles};

const FORMAT: Format = Format {
    name: "map",
    version: 1.0,
    syntax_help: "a map has lines such as head = \"Head\", each role once, under [source] or [target]",
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct MapFile {
    source: SkeletonTable,
    target: SkeletonTable,
    limits: LimitsTable,
    #[serde(rename = "$entries")]
    strays: Vec<Item>,
}

/// A humanoid's roles, or a creature's chains.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SkeletonTable {
    up: Option<Item>,
    root: Option<Item>,
    hide: Vec<Item>,
    points: PointsTable,
    legs: Named<Vec<Item>>,
    chains: Named<Vec<Item>>,
    #[serde(rename = "$entries")]
    roles: Vec<Item>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PointsTable {
    #[serde(rename = "$entries")]
    entries: Vec<Item>,
}

pub(crate) fn map<'a>(text: impl Into<Source<'a>>, path: &Path) -> Result<Map> {
    toml::read(text, path, &FORMAT, |file: MapFile| {
        match file.strays.first() {
            Some(stray) if ["up", "root", "hide"].contains(&&*stray.key) || Role::named(&stray.key).is_some() => {
                let help = "put it under [source] for a take, or [target] for a character";
                return Err(stray.error(format!("{} is outside any table", stray.key), help));
            }
            Some(stray) => return Err(stray.unknown("a table of a map", &["source", "target", "limits"])),
            None => {}
        }
        if let Some(up) = &file.target.up {
            return Err(up.error("only a take has an up axis to choose", "put it under [source]"));
        }
        if let Some(item) = file.source.root.as_ref().or(file.source.hide.first()) {
            return Err(item.error(format!("{} is for a character", item.key), "put it under [target]"));
        }
        if let Some(item) = file.target.points.entries.first() {
            return Err(item.error("only a take has points", "put them under [source.points]"));
        }
        let points = file.source.points.entries.iter().map(|item| point(item, path)).collect::<Result<_>>()?;
        let node = |item: &Item| {
            let help = "give a node's name in quotes, or its index";
            joint_entry(item, path).ok_or_else(|| item.error(format!("the value of {} is not a node", item.key), help))
        };
        let root = file.target.root.as_ref().map(node).transpose()?;
        let hidden = file.target.hide.iter().map(node).collect::<Result<_>>()?;
        let (source, source_chains) = skeleton(&file.source, true, path)?;
        let (target, target_chains) = skeleton(&file.target, false, path)?;
        let up = file.source.up.as_ref().map(axis).transpose()?;
        let ranges = limits::ranges(&file.limits)?;
        Ok(Map {
            source,
            target,
            source_chains,
            target_chains,
            up,
            points,
            root,
            hidden,
            ranges,
            inputs: Default::default(),
        })
    })
}

fn point(item: &Item, path: &Path) -> Result<(Landmark, Entry)> {
    let known = || Landmark::all().map(|landmark| landmark.to_string()).collect::<Vec<_>>();
    let landmark = Landmark::named(&item.key).ok_or_else(|| item.unknown("a landmark", &known()))?;
    let entry =
        joint_entry(item, path).or_else(|| matches!(item.value, Value::Flag(false)).then(|| absent(item, path)));
    let help = "give a point's name in quotes, its index, or false if none marks it";
    Ok((landmark, entry.ok_or_else(|| item.error(format!("the value of {landmark} is not a point"), help))?))
}

fn absent(item: &Item, path: &Path) -> Entry {
    Entry { choice: Choice::Absent, file: path.to_owned(), line: item.line.clone() }
}

fn axis(item: &Item) -> Result<Vec3> {
    let name = item.read::<String>().unwrap_or_default();
    let name = name.strip_prefix('+').unwrap_or(&name);
    let axis = AXES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, axis)| axis);
    axis.ok_or_else(|| item.error("up is not an axis", r#"write "x", "y", "z", "-x", "-y" or "-z""#))
}

fn skeleton(table: &SkeletonTable, is_take: bool, path: &Path) -> Result<(Roles, Chains)> {
    let chains = Chains::new(&table.legs, &table.chains, path)?;
    let mut roles = Roles::default();
    for item in &table.roles {
        let Some(role) = Role::named(&item.key) else {
            let names = Role::all().into_iter().map(|role| role.to_string());
            let other_keys = if is_take { &["up", "points"][..] } else { &["root", "hide"] }
                .iter()
                .copied()
                .chain(["legs", "chains"]);
            let keys: Vec<String> = names.chain(other_keys.map(str::to_owned)).collect();
            return Err(item.unknown("a role", &keys));
        };
        if !chains.is_empty() {
            return Err(item.error("a creature has chains, and no roles", "remove the roles, or the legs and chains"));
        }
        if let Some(earlier) = roles.0.insert(role, entry(item, role, is_take, path)?) {
            return Err(item.error(format!("{role} is already given on {}", earlier.line), "keep one of the two"));
        }
    }
    Ok((roles, chains))
}

fn entry(item: &Item, role: Role, is_take: bool, path: &Path) -> Result<Entry> {
    let help = "give a joint's name in quotes, its index, or false if there is no such joint";
    let is_needed = match role {
        // A take may be an upper body.
        Role::Hips | Role::Limb(LimbKind::Leg, _, Segment::Upper) => !is_take,
        _ => matches!(role, Role::Limb(_, _, Segment::Upper)),
    };
    match item.value {
        Value::Flag(false) if is_needed => {
            Err(item.error(format!("a body cannot do without {role}"), "name its joint, or remove the line"))
        }
        Value::Flag(false) => Ok(absent(item, path)),
        _ => joint_entry(item, path).ok_or_else(|| item.error(format!("the value of {role} is not a joint"), help)),
    }
}
