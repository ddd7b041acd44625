//! Paths with wildcards, matched a name at a time.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

/// A path pattern. `*`, `?` and `[ab]` stay within a name, and a name that is `**` stands for any number of names.
#[derive(Debug, Clone)]
pub(crate) struct Glob {
    names: Vec<Name>,
    options: MatchOptions,
}

#[derive(Debug, Clone)]
enum Name {
    AnyDepth,
    /// One name. Brackets are tried both as a set of letters and literally, since file names often have them.
    One(Vec<Pattern>),
}

/// Splits a path before its first name with a wildcard.
pub(crate) fn split_at_wildcard(path: &Path) -> (PathBuf, PathBuf) {
    let plain = path.iter().take_while(|name| !has_wildcard(name)).count();
    (path.iter().take(plain).collect(), path.iter().skip(plain).collect())
}

pub(crate) fn has_wildcard(name: &OsStr) -> bool {
    name.to_string_lossy().contains(['*', '?', '['])
}

impl Glob {
    pub fn new(pattern: &Path, case_sensitive: bool) -> Self {
        let name = |name: &OsStr| match &*name.to_string_lossy() {
            "**" => Name::AnyDepth,
            name => Name::One([name, &name.replace('[', "[[]")].into_iter().flat_map(Pattern::new).collect()),
        };
        let options = MatchOptions { case_sensitive, ..MatchOptions::new() };
        Self { names: pattern.iter().map(name).collect(), options }
    }

    /// Whether the glob matches the path or a folder above it.
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.matches(path))
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.reached(path)[self.names.len()]
    }

    /// Whether the glob may cover something in a folder, so that the folder is worth searching.
    pub fn leads_into(&self, folder: &Path) -> bool {
        self.reached(folder).contains(&true) || self.covers(folder)
    }

    /// For each prefix of the glob, from no names to all of them, whether it matches the whole path.
    fn reached(&self, path: &Path) -> Vec<bool> {
        let with_empty_depths = |mut reached: Vec<bool>| {
            for (index, name) in self.names.iter().enumerate() {
                reached[index + 1] |= reached[index] && matches!(name, Name::AnyDepth);
            }
            reached
        };
        let step = |reached: Vec<bool>, found: &OsStr| {
            let fits = |pattern: &Pattern| pattern.matches_with(&found.to_string_lossy(), self.options);
            let mut next = vec![false; reached.len()];
            for (index, name) in self.names.iter().enumerate().filter(|&(index, _)| reached[index]) {
                match name {
                    Name::AnyDepth => next[index] = true,
                    Name::One(readings) => next[index + 1] |= readings.iter().any(fits),
                }
            }
            with_empty_depths(next)
        };
        let start = (0..=self.names.len()).map(|count| count == 0).collect();
        path.iter().fold(with_empty_depths(start), step)
    }
}
