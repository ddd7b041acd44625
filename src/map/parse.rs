//! From TOML to a map, with the line of every mistake.

use std::path::Path;

use retarget_core::anatomy::{Role, Segment};
use retarget_core::error::Result;
use retarget_core::math::Vec3;
use retarget_formats::toml::{Item, read};
use toml::de::DeValue;

use super::chains::{self, Chains};
use super::{AXES, Choice, Entry, Map, Roles, limits};

const TABLES: [&str; 3] = ["source", "target", "limits"];

pub(crate) fn map(text: &str, path: &Path) -> Result<Map> {
    let help = "a map has lines such as head = \"Head\", each role once, under [source] or [target]";
    read(text, path, help, |items| tables(items, path))
}

fn tables(items: Vec<Item>, path: &Path) -> Result<Map> {
    let mut map = Map { files: vec![path.to_owned()], ..Map::default() };
    for table in items {
        match table.key {
            "source" => {
                let (up, others): (Vec<_>, Vec<_>) = table.items()?.into_iter().partition(|item| item.key == "up");
                map.up = up.first().map(axis).transpose()?;
                (map.source, map.source_chains) = skeleton(others, &["up"], path)?;
            }
            "target" => (map.target, map.target_chains) = skeleton(table.items()?, &[], path)?,
            "limits" => map.ranges = limits::ranges(&table)?,
            key if key == "up" || Role::named(key).is_some() => {
                let help = "put it under [source] for a take, or [target] for a character";
                return Err(table.error(format!("{key} is outside any table"), help));
            }
            _ => return Err(table.unknown("a table of a map", TABLES)),
        }
    }
    Ok(map)
}

fn axis(item: &Item) -> Result<Vec3> {
    let name = item.value.as_str().unwrap_or_default();
    let name = name.strip_prefix('+').unwrap_or(name);
    let axis = AXES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, axis)| axis);
    axis.ok_or_else(|| item.error("up is not an axis", r#"write "x", "y", "z", "-x", "-y" or "-z""#))
}

/// A humanoid's roles, or a creature's chains.
fn skeleton(items: Vec<Item>, other_keys: &[&str], path: &Path) -> Result<(Roles, Chains)> {
    let (tables, items): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| chains::KEYS.contains(&item.key));
    let roles = roles(&items, &[other_keys, &chains::KEYS].concat(), path)?;
    let chains = Chains::parse(&tables, path)?;
    match items.first().filter(|_| !chains.is_empty()) {
        Some(role) => {
            Err(role.error("a creature has chains, and no roles", "remove the roles, or the legs and chains"))
        }
        None => Ok((roles, chains)),
    }
}

/// `other_keys` are those that the table may hold beside roles.
fn roles(items: &[Item], other_keys: &[&str], path: &Path) -> Result<Roles> {
    let mut roles = Roles::default();
    for item in items {
        let role = Role::named(item.key).ok_or_else(|| match item.key {
            "up" => item.error("only a take has an up axis to choose", "put it under [source]"),
            _ => {
                let names = Role::all().into_iter().map(|role| role.to_string());
                item.unknown("a role", names.chain(other_keys.iter().map(|&key| key.to_owned())))
            }
        })?;
        let entry = Entry { choice: choice(item, role)?, file: path.to_owned(), line: item.line() };
        if let Some(earlier) = roles.0.insert(role, entry) {
            return Err(item.error(format!("{role} is already given on {}", earlier.line), "keep one of the two"));
        }
    }
    Ok(roles)
}

fn choice(item: &Item, role: Role) -> Result<Choice> {
    let is_essential = matches!(role, Role::Hips | Role::Limb(_, _, Segment::Upper));
    let choice = match item.value {
        DeValue::Boolean(false) if is_essential => {
            return Err(item.error(format!("a body cannot do without {role}"), "name its joint, or remove the line"));
        }
        DeValue::Boolean(false) => Some(Choice::Absent),
        _ => joint_choice(item),
    };
    let help = "give a joint's name in quotes, its index, or false if there is no such joint";
    choice.ok_or_else(|| item.error(format!("the value of {role} is not a joint"), help))
}

pub(super) fn joint_choice(item: &Item) -> Option<Choice> {
    match item.value {
        DeValue::String(name) => Some(Choice::Name(name.to_string())),
        DeValue::Integer(index) => usize::from_str_radix(index.as_str(), index.radix()).ok().map(Choice::Index),
        _ => None,
    }
}
