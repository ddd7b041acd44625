//! The TOML files that people write. A format is declared as serde types, and [`read`] fills them in, so that every
//! mistake names its line and the nearest valid choice. Checks between entries follow as plain code.
//! A program may give the same tables as JSON.
//!
//! Unknown keys are refused, an enum's words may have any letter case, and one value may stand for a `Vec` of it. A
//! struct's `expecting` is the help for a missing key. These names, given with `rename`, have a meaning of their own:
//!
//! | Name | Holds |
//! |---|---|
//! | A field `$key` or `$line` | Where the struct was written |
//! | A field `$rest` | The value without the struct's own keys. Unlike serde's `flatten`, it keeps the lines |
//! | A field `$entries` | The table's other entries as a list, in the order of the file |
//! | An enum `$op` | The variant that a table's key `op` names, and so on. Unlike serde's `tag`, it keeps the lines |

mod deserializer;
mod json;

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use retarget_core::error::{Error, Result};
use retarget_core::wording::{nearest, quote, suggestion};
use serde::de::{DeserializeOwned, IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer};
use toml::de::{DeTable, DeValue};

use crate::text::line_at;

/// A kind of file.
pub struct Format {
    /// The format's name in messages, such as `recipe`.
    pub name: &'static str,
    /// The format's latest version, which rises only if a key changes its meaning.
    pub version: f64,
    /// The help for a syntax error, which says what such a file looks like.
    pub syntax_help: &'static str,
}

/// A value that remembers where it was written. The elements of a list have the list's key.
#[derive(Clone, Deserialize)]
pub struct Located<T> {
    #[serde(rename = "$key")]
    pub key: String,
    /// Where the value was written, as in `line 12` or `edit[0].from`; empty if it is from no file.
    #[serde(rename = "$line")]
    pub line: String,
    #[serde(rename = "$rest")]
    pub value: T,
}

/// A table whose keys are names that the user chooses.
#[derive(Deserialize)]
pub struct Named<T> {
    #[serde(rename = "$entries")]
    pub entries: Vec<Located<T>>,
}

/// A value of any type. As a field it holds one plain value, and a list or a table is [`Other`](Self::Other).
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Flag(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    #[serde(skip)]
    List(Vec<Item>),
    #[serde(skip)]
    Table(Vec<Item>),
    /// A value of no use, such as a date, or a number that is not finite as an `f32`.
    Other(IgnoredAny),
}

/// A key with a value of any type.
pub type Item = Located<Value>;

/// The text of a file's tables.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// As a person writes them.
    Toml(&'a str),
    /// As a program makes them. No one sees this text, so a value's place is its path, such as `edit[0].from`.
    Json(&'a str),
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Source<'a> {
    fn from(text: &'a T) -> Self {
        Self::Toml(text.as_ref())
    }
}

/// Reads the `text` of a file as a `T`, and hands that to `check`.
pub fn read<'a, T: DeserializeOwned, R>(
    text: impl Into<Source<'a>>,
    path: &Path,
    format: &Format,
    check: impl FnOnce(T) -> Result<R>,
) -> Result<R> {
    root(text.into(), format).and_then(|root| root.read()).and_then(check).map_err(|error| error.in_file(path))
}

/// For `deserialize_with`: a choice by name or by number, as its text.
pub fn name_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    struct Choice;
    impl Visitor<'_> for Choice {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a name in quotes, or a number")
        }

        fn visit_str<E>(self, name: &str) -> Result<String, E> {
            Ok(name.to_owned())
        }

        fn visit_i64<E>(self, number: i64) -> Result<String, E> {
            Ok(number.to_string())
        }

        fn visit_u64<E>(self, number: u64) -> Result<String, E> {
            Ok(number.to_string())
        }
    }
    deserializer.deserialize_any(Choice).map(Some)
}

/// Resolves a path written in a file in `folder`. Backslashes are separators, as teams share files between systems.
pub fn located(folder: &Path, path: &Path) -> PathBuf {
    folder.join(path.to_string_lossy().replace('\\', "/"))
}

fn root(source: Source, format: &Format) -> Result<Item> {
    let key = format!("a {}", format.name);
    let root = match source {
        Source::Toml(text) => parse(text, &key, format)?,
        Source::Json(text) => json::parse(text, &key)?,
    };
    // The version comes first, as the keys of a later one are no spelling mistakes.
    if let Some(version) = root.entries()?.iter().find(|entry| entry.key == "version")
        && version.number(1.0..=f64::MAX, "a version, from 1")? > format.version
    {
        let cause = format!("this {} is for a later version of the program", format.name);
        return Err(version.error(cause, "update the program"));
    }
    Ok(root)
}

fn parse(text: &str, key: &str, format: &Format) -> Result<Item> {
    // TOML knows no line that ends in a lone CR, but some editors write them.
    let text = if text.contains('\n') { text } else { &text.replace('\r', "\n") };
    let document = DeTable::parse(text).map_err(|error| {
        Error::malformed(format!("this is not valid TOML: {}", error.message()))
            .at(line_at(text, error.span().map_or(0, |span| span.start)))
            .with_help(format.syntax_help)
    })?;
    let breaks: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    Ok(item(key, 0, &DeValue::Table(document.into_inner()), &breaks))
}

/// Converts a parsed value to an item with its line. `offset` is where it starts in the file, and `breaks` are the
/// offsets of the line breaks.
fn item(key: &str, offset: usize, value: &DeValue, breaks: &[usize]) -> Item {
    let value = match value {
        DeValue::Boolean(flag) => Some(Value::Flag(*flag)),
        DeValue::Integer(digits) => i64::from_str_radix(digits.as_str(), digits.radix()).ok().map(Value::Integer),
        DeValue::Float(digits) => float(digits.as_str()),
        DeValue::String(text) => Some(Value::Text(text.to_string())),
        DeValue::Datetime(_) => None,
        DeValue::Array(values) => {
            Some(Value::List(values.iter().map(|one| item(key, one.span().start, one.get_ref(), breaks)).collect()))
        }
        DeValue::Table(table) => {
            let mut entries: Vec<_> = table.iter().map(|(key, value)| (key, value.get_ref())).collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let entries = entries.iter().map(|(key, value)| item(key.get_ref(), key.span().start, value, breaks));
            Some(Value::Table(entries.collect()))
        }
    };
    let line = format!("line {}", 1 + breaks.partition_point(|&at| at < offset));
    Item { key: key.to_owned(), line, value: value.unwrap_or(Value::Other(IgnoredAny)) }
}

fn float(digits: &str) -> Option<Value> {
    digits.parse().ok().filter(|&number| (number as f32).is_finite()).map(Value::Float)
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self { entries: Vec::new() }
    }
}

impl<T> Located<T> {
    /// Gives an error this value's line.
    pub fn blame(&self, error: Error) -> Error {
        if self.line.is_empty() { error } else { error.at(&self.line) }
    }

    pub fn error(&self, cause: impl Into<String>, help: impl Into<String>) -> Error {
        self.blame(Error::invalid(cause).with_help(help))
    }

    /// The error for an unknown key, which suggests the nearest of the `choices`.
    pub fn unknown(&self, what: &str, choices: &[impl AsRef<str>]) -> Error {
        self.error(format!("{} is not {what}", quote(&self.key)), suggestion(&self.key, choices))
    }

    fn wrong_number(&self, what: &str) -> Error {
        self.error(format!("{} is not {what}", self.key), "write such a number, without quotes or a unit")
    }
}

impl<T: Copy + Into<f64>> Located<T> {
    /// Refuses a number outside a range. `unit` is a plural, such as `seconds`.
    pub fn within(&self, range: RangeInclusive<f64>, unit: &str) -> Result<f32> {
        let error = || self.wrong_number(&format!("a number of {unit} from {} to {}", range.start(), range.end()));
        Some(self.value.into()).filter(|number| range.contains(number)).map(|number| number as f32).ok_or_else(error)
    }
}

impl Item {
    /// A value that is written without quotes and in no file, as on a command line.
    pub fn from_text(key: &str, text: &str) -> Self {
        let value = text.parse().ok().map(Value::Flag).or_else(|| float(text));
        Self { key: key.to_owned(), line: String::new(), value: value.unwrap_or_else(|| Value::Text(text.to_owned())) }
    }

    /// The value as a number within a range. `what` describes the range for the error, such as
    /// `a number of seconds, from 0`.
    pub fn number(&self, range: RangeInclusive<f64>, what: &str) -> Result<f64> {
        match self.value {
            Value::Integer(number) if range.contains(&(number as f64)) => Ok(number as f64),
            Value::Float(number) if range.contains(&number) => Ok(number),
            _ => Err(self.wrong_number(what)),
        }
    }

    /// The index of the value among a few words, in any letter case.
    pub fn choice(&self, words: &[&str]) -> Result<usize> {
        let word = self.text()?;
        words.iter().position(|known| known.eq_ignore_ascii_case(word)).ok_or_else(|| {
            let help = nearest(word, words).map_or("write one of them".into(), |near| format!("the nearest is {near}"));
            self.error(format!("{} is not a choice for {}: {}", quote(word), self.key, words.join(", ")), help)
        })
    }

    /// The path that the value names, from the `folder` of its file.
    pub fn path(&self, folder: &Path) -> Result<PathBuf> {
        Ok(located(folder, self.text()?.as_ref()))
    }

    /// The value as text that is not blank.
    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Text(text) if !text.trim().is_empty() => Ok(text),
            _ => Err(self.error(format!("{} needs some text", self.key), "write it in quotes")),
        }
    }

    fn entries(&self) -> Result<&[Self]> {
        let Self { key, value, .. } = self;
        let Value::Table(entries) = value else {
            let help = format!("give it a header in single square brackets, as in [{key}] or [{key}.NAME]");
            return Err(self.error(format!("{key} is not a table"), help));
        };
        Ok(entries)
    }
}
