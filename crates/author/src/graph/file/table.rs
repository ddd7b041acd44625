//! A table whose keys are asked for in any order.

use std::ops::RangeInclusive;

use retarget_core::error::Result;
use retarget_formats::toml::Item;

pub(super) struct Table<'a>(Vec<Item<'a>>);

impl<'a> Table<'a> {
    /// Refuses any other than these `keys`. `what` names the table, as in `a [[transition]]`.
    pub fn new(items: Vec<Item<'a>>, what: &str, keys: &[&str]) -> Result<Self> {
        match items.iter().find(|item| !keys.contains(&item.key)) {
            Some(stranger) => Err(stranger.unknown(&format!("a key of {what}"), keys)),
            None => Ok(Self(items)),
        }
    }

    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        self.0.iter().find(|item| item.key == key).copied()
    }

    /// A key that the table of this `entry` must have. `example` is a value for it.
    pub fn need(&self, entry: &Item, key: &str, example: &str) -> Result<Item<'a>> {
        self.get(key)
            .ok_or_else(|| entry.error(format!("this table has no {key}"), format!("add it, as in {key} = {example}")))
    }

    /// The elements of a list, or the one value in its place; none without the key.
    pub fn list<T>(&self, key: &str, read: impl FnMut(Item<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.get(key).iter().flat_map(Item::elements).map(read).collect()
    }

    /// The entries of a table of names; none without the key.
    pub fn named<T>(&self, key: &str, read: impl FnMut(Item<'a>) -> Result<T>) -> Result<Vec<T>> {
        let Some(table) = self.get(key) else { return Ok(Vec::new()) };
        if table.value.is_array() {
            return Err(
                table.error(format!("{key} is a list"), format!("name each in single brackets, as in [{key}.walk]"))
            );
        }
        table.items()?.into_iter().map(read).collect()
    }

    /// `unit` is a plural, such as `seconds`.
    pub fn number(&self, key: &str, range: RangeInclusive<f64>, unit: &str) -> Result<Option<f32>> {
        let what = format!("a number of {unit} from {} to {}", range.start(), range.end());
        self.get(key).map(|item| Ok(item.number(range, &what)? as f32)).transpose()
    }
}
