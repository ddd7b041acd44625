//! Where an edit was written, for faults that only show when it is applied.

use std::fmt;
use std::path::{Path, PathBuf};

use retarget_core::error::Error;
use retarget_formats::toml::Item;

/// It is no part of what an edit does: all origins are equal and print alike, so an edit that only moves to another line
/// does not make a batch redo its clips.
#[derive(Clone, Default)]
pub(crate) struct Origin(Option<Box<Lines>>);

#[derive(Clone)]
struct Lines {
    file: PathBuf,
    entry: String,
    /// Each key with its line.
    keys: Vec<(String, String)>,
}

impl Origin {
    pub fn new(entry: &Item, keys: &[Item]) -> Self {
        let keys = keys.iter().map(|item| (item.key.to_owned(), item.line())).collect();
        Self(Some(Box::new(Lines { file: PathBuf::new(), entry: entry.line(), keys })))
    }

    pub fn set_file(&mut self, file: &Path) {
        self.0.iter_mut().for_each(|lines| file.clone_into(&mut lines.file));
    }

    /// Gives the error of an op, whose place is one of its keys or nothing, its place among the edits.
    pub fn blame(&self, error: Error, index: usize, op: &str) -> Error {
        // A fault within another file, such as a second take, has its place there.
        if error.file().is_some() {
            return error;
        }
        let key = error.place().map(str::to_owned);
        let what = key.as_ref().map_or_else(|| op.to_owned(), |key| format!("{key} of {op}"));
        let Some(lines) = &self.0 else { return error.moved_to(format!("edit {}, {what}", index + 1)) };
        let line = lines.keys.iter().find(|(known, _)| Some(known) == key.as_ref());
        error.moved_to(format!("{}, {what}", line.map_or(&lines.entry, |(_, line)| line))).in_file(&lines.file)
    }
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
