//! From TOML to a map, with the line of every mistake.

use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{AXES, Choice, Entry, Map, Roles, limits};
use crate::anatomy::{Role, Segment};
use crate::error::{Error, Result};
use crate::formats::text::{line_at, quote};
use crate::math::Vec3;
use crate::nearest::nearest;

const TABLES: [&str; 3] = ["source", "target", "limits"];

/// A key with its value, and where it was written.
pub(super) struct Item<'a> {
    pub key: &'a str,
    pub value: &'a DeValue<'a>,
    offset: usize,
    text: &'a str,
}

impl<'a> Item<'a> {
    fn all_of(table: &'a DeTable<'a>, text: &'a str) -> Vec<Self> {
        let item = |(key, value): (&'a Spanned<std::borrow::Cow<str>>, &'a Spanned<DeValue>)| Self {
            key: key.get_ref(),
            value: value.get_ref(),
            offset: key.span().start,
            text,
        };
        let mut items: Vec<Self> = table.iter().map(item).collect();
        items.sort_by_key(|item| item.offset);
        items
    }

    /// The items of this table, in the order of the file.
    pub fn items(&self) -> Result<Vec<Self>> {
        let table = self.value.as_table().map(|table| Self::all_of(table, self.text));
        table.ok_or_else(|| self.error(format!("{} is not a table", self.key), "give it a header in square brackets"))
    }

    pub fn error(&self, cause: impl Into<String>, help: impl Into<String>) -> Error {
        Error::invalid(cause).at(self.line()).with_help(help)
    }

    /// Refuses the key, as it is none of `choices`.
    pub fn unknown<T: AsRef<str>>(&self, what: &str, choices: impl IntoIterator<Item = T>) -> Error {
        let nearest = nearest(self.key, choices);
        let help = format!("the nearest is {}", nearest.as_ref().map_or("none", T::as_ref));
        self.error(format!("{} is not {what}", quote(self.key)), help)
    }

    fn line(&self) -> String {
        line_at(self.text, self.offset)
    }
}

pub(super) fn map(text: &str, path: &Path) -> Result<Map> {
    let document = DeTable::parse(text).map_err(|error| {
        Error::malformed(format!("this is not valid TOML: {}", error.message()))
            .at(line_at(text, error.span().map_or(0, |span| span.start)))
            .with_help("a map has lines such as head = \"Head\", each role once, under [source] or [target]")
    });
    document.and_then(|document| tables(document.get_ref(), text, path)).map_err(|error| error.in_file(path))
}

fn tables(document: &DeTable, text: &str, path: &Path) -> Result<Map> {
    let mut map = Map { files: vec![path.to_owned()], ..Map::default() };
    for table in Item::all_of(document, text) {
        match table.key {
            "source" => {
                let (up, others): (Vec<_>, Vec<_>) = table.items()?.into_iter().partition(|item| item.key == "up");
                map.up = up.first().map(axis).transpose()?;
                map.source = roles(&others, &["up"], path)?;
            }
            "target" => map.target = roles(&table.items()?, &[], path)?,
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
        DeValue::String(name) => Some(Choice::Name(name.to_string())),
        DeValue::Integer(index) => usize::from_str_radix(index.as_str(), index.radix()).ok().map(Choice::Index),
        DeValue::Boolean(false) if is_essential => {
            return Err(item.error(format!("a body cannot do without {role}"), "name its joint, or remove the line"));
        }
        DeValue::Boolean(false) => Some(Choice::Absent),
        _ => None,
    };
    let help = "give a joint's name in quotes, its index, or false if there is no such joint";
    choice.ok_or_else(|| item.error(format!("the value of {role} is not a joint"), help))
}
