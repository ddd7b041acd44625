//! Finds the entries of a recipe that pick a take.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::disk;

use super::Pattern;

/// Entries with their patterns. A recipe may name each of thousands of takes, so not all are tried on every one.
#[derive(Debug, Clone)]
pub(super) struct Picker<T> {
    entries: Vec<(Vec<Pattern>, T)>,
    /// The indices of the entries, by the [clue](Pattern::clue) that a take's path must hold. Those without a clue are
    /// under `None`.
    by_clue: HashMap<Option<String>, Vec<usize>>,
}

impl<T> Default for Picker<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), by_clue: HashMap::new() }
    }
}

impl<T> FromIterator<(Vec<Pattern>, T)> for Picker<T> {
    fn from_iter<I: IntoIterator<Item = (Vec<Pattern>, T)>>(entries: I) -> Self {
        let mut picker = Self { entries: entries.into_iter().collect(), by_clue: HashMap::new() };
        for (index, (patterns, _)) in picker.entries.iter().enumerate() {
            patterns.iter().for_each(|pattern| picker.by_clue.entry(pattern.clue()).or_default().push(index));
        }
        picker
    }
}

impl<T> Picker<T> {
    /// The entries that pick a take, in the order of the file.
    pub fn picking(&self, take: &Path) -> impl Iterator<Item = &T> {
        self.indices(take).into_iter().map(|index| &self.entries[index].1)
    }

    /// The entries that pick none of the `takes`.
    pub fn idle(&self, takes: &BTreeSet<&Path>) -> impl Iterator<Item = &T> {
        let busy: BTreeSet<usize> = takes.iter().flat_map(|take| self.indices(take)).collect();
        self.entries.iter().enumerate().filter(move |(index, _)| !busy.contains(index)).map(|(_, entry)| &entry.1)
    }

    fn indices(&self, take: &Path) -> BTreeSet<usize> {
        if self.entries.is_empty() {
            return BTreeSet::new();
        }
        let take = disk::normal(take);
        let clues = take.iter().map(|name| Some(name.to_string_lossy().to_lowercase())).chain([None]);
        let candidates = clues.filter_map(|clue| self.by_clue.get(&clue)).flatten().copied();
        candidates.filter(|&index| self.entries[index].0.iter().any(|pattern| pattern.matches(&take))).collect()
    }
}
