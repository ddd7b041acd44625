//! Where an edit was written, for faults that only show when it is applied.

use std::fmt;
use std::path::{Path, PathBuf};

use retarget_core::error::Error;
use retarget_formats::toml::Located;

/// The file and the lines of an edit. All origins are equal and print alike, so an edit that only moves to another line
/// does not make a batch redo its clips.
#[derive(Clone, Default)]
pub(crate) struct Origin(Option<Box<Lines>>);

#[derive(Clone)]
struct Lines {
    /// A nested edit has none, and leaves the file to the edit that holds it.
    file: Option<PathBuf>,
    entry: String,
    /// Each key with its line.
    keys: Vec<(String, String)>,
}

impl Origin {
    pub fn new(entry: String, keys: Vec<Located<()>>) -> Self {
        let keys = keys.into_iter().map(|item| (item.key, item.line)).collect();
        Self(Some(Box::new(Lines { file: None, entry, keys })))
    }

    pub fn set_file(&mut self, file: &Path) {
        self.0.iter_mut().for_each(|lines| lines.file = Some(file.to_owned()));
    }

    /// Places an op's error at the line of the key that it names, or else by the edit's `index` in its list.
    pub fn blame(&self, error: Error, index: usize, op: &str) -> Error {
        // A fault within another file, such as a second take, has its place there.
        if error.file().is_some() {
            return error;
        }
        let key = error.place().map(str::to_owned);
        let what = key.as_ref().map_or_else(|| op.to_owned(), |key| format!("{key} of {op}"));
        let Some(lines) = &self.0 else { return error.moved_to(format!("edit {}, {what}", index + 1)) };
        let line = lines.keys.iter().find(|(known, _)| Some(known) == key.as_ref());
        let error = match &key {
            // A nested edit has named its own line, or its own path within this one.
            Some(place) if place.starts_with("line ") || place.starts_with(&lines.entry) => error,
            _ => error.moved_to(format!("{}, {what}", line.map_or(&lines.entry, |(_, line)| line))),
        };
        lines.file.iter().fold(error, |error, file| error.in_file(file))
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
