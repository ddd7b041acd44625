//! The TOML files that people write, read so that every mistake names its line and the nearest valid choice.
//!
//! [`read`] gives the [`Item`]s at the top of a file. A reader matches on each key, takes its value with one of the
//! typed methods, and refuses the remaining keys with [`Item::unknown`].

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use retarget_core::error::{Error, Result};
use retarget_core::wording::{nearest, quote, suggestion};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::text::line_at;

/// A key with its value, and where it was written.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub key: &'a str,
    pub value: &'a DeValue<'a>,
    offset: usize,
    /// The offsets of the file's line breaks.
    breaks: &'a [usize],
}

/// Hands the top items of the `text` of a file to `reader`. `syntax_help` says what such a file looks like.
pub fn read<T>(text: &str, path: &Path, syntax_help: &str, reader: impl FnOnce(Vec<Item>) -> Result<T>) -> Result<T> {
    // TOML knows no line that ends in a lone CR, but some editors write them.
    let with_line_feeds = (!text.contains('\n')).then(|| text.replace('\r', "\n"));
    let text = with_line_feeds.as_deref().unwrap_or(text);
    let document = DeTable::parse(text).map_err(|error| {
        Error::malformed(format!("this is not valid TOML: {}", error.message()))
            .at(line_at(text, error.span().map_or(0, |span| span.start)))
            .with_help(syntax_help)
    });
    let breaks: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    document.and_then(|document| reader(Item::all_of(document.get_ref(), &breaks))).map_err(|error| error.in_file(path))
}

/// Refuses a file for a later version than `latest`, whose keys are no spelling mistakes. `what` is its kind.
pub fn check_version(items: &[Item], latest: f64, what: &str) -> Result<()> {
    for item in items.iter().filter(|item| item.key == "version") {
        if item.number(1.0..=f64::MAX, "a version, from 1")? > latest {
            return Err(item.error(format!("this {what} is for a later version of the program"), "update the program"));
        }
    }
    Ok(())
}

/// An integer or a float, if it is finite.
pub fn number(value: &DeValue) -> Option<f64> {
    match value {
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().map(|whole| whole as f64),
        DeValue::Float(number) => number.as_str().parse().ok().filter(|number: &f64| number.is_finite()),
        _ => None,
    }
}

impl<'a> Item<'a> {
    fn all_of(table: &'a DeTable<'a>, breaks: &'a [usize]) -> Vec<Self> {
        let item = |(key, value): (&'a Spanned<Cow<str>>, &'a Spanned<DeValue>)| Self {
            key: key.get_ref(),
            value: value.get_ref(),
            offset: key.span().start,
            breaks,
        };
        let mut items: Vec<Self> = table.iter().map(item).collect();
        items.sort_by_key(|item| item.offset);
        items
    }

    /// The items of this table, in the order of the file.
    pub fn items(&self) -> Result<Vec<Self>> {
        let table = self.value.as_table().map(|table| Self::all_of(table, self.breaks));
        table.ok_or_else(|| self.error(format!("{} is not a table", self.key), "give it a header in square brackets"))
    }

    /// The elements of a list, each under this key and at its own place. Any other value is a list of itself.
    pub fn elements(&self) -> Vec<Self> {
        let element =
            |value: &'a Spanned<DeValue>| Self { value: value.get_ref(), offset: value.span().start, ..*self };
        self.value.as_array().map_or_else(|| vec![*self], |values| values.iter().map(element).collect())
    }

    pub fn text(&self) -> Result<&'a str> {
        let text = self.value.as_str().filter(|text| !text.trim().is_empty());
        text.ok_or_else(|| self.error(format!("{} needs some text", self.key), "write it in quotes"))
    }

    /// Relative to the `folder` of its file. A team shares that, whichever system it was written on.
    pub fn path(&self, folder: &Path) -> Result<PathBuf> {
        Ok(folder.join(self.text()?.replace('\\', "/")))
    }

    pub fn flag(&self) -> Result<bool> {
        let error =
            || self.error(format!("{} is neither true nor false", self.key), "write one of them, without quotes");
        self.value.as_bool().ok_or_else(error)
    }

    /// `what` puts the range into words, such as `a number of seconds, from 0`.
    pub fn number(&self, range: RangeInclusive<f64>, what: &str) -> Result<f64> {
        let error =
            || self.error(format!("{} is not {what}", self.key), "write such a number, without quotes or a unit");
        number(self.value).filter(|number| range.contains(number)).ok_or_else(error)
    }

    /// The meaning of one of a few words, in any letter case.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let (word, words) = (self.text()?, choices.iter().map(|&(word, _)| word));
        choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(word)).map(|&(_, meaning)| meaning).ok_or_else(
            || {
                let all = words.clone().collect::<Vec<_>>().join(", ");
                let help = nearest(word, words)
                    .map_or("write one of them".to_owned(), |near| format!("the nearest is {near}"));
                self.error(format!("{} is not a choice for {}: {all}", quote(word), self.key), help)
            },
        )
    }

    pub fn error(&self, cause: impl Into<String>, help: impl Into<String>) -> Error {
        Error::invalid(cause).at(self.line()).with_help(help)
    }

    /// Refuses the key, as it is none of `choices`.
    pub fn unknown<T: AsRef<str>>(&self, what: &str, choices: impl IntoIterator<Item = T>) -> Error {
        self.error(format!("{} is not {what}", quote(self.key)), suggestion(self.key, choices))
    }

    /// Its place, as `line 12`.
    pub fn line(&self) -> String {
        format!("line {}", 1 + self.breaks.partition_point(|&at| at < self.offset))
    }
}
