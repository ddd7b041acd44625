//! The errors and warnings that a page shows beside its clips.

use std::path::Path;

use retarget_core::error::Warning;
use serde::Serialize;

/// The errors and warnings of a page. Clips are given by their index among those of the page.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Notes {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// For each warning, the clip that it is about; none if it is about them all.
    pub warned_clips: Vec<Option<usize>>,
    /// The clips that have failed, and are shown as they last were.
    pub stale_clips: Vec<usize>,
}

impl Notes {
    pub fn warn<'a>(&mut self, file: &Path, warnings: impl IntoIterator<Item = &'a Warning>, clip: Option<usize>) {
        self.warnings.extend(warnings.into_iter().map(|warning| format!("{}: {warning}", file.display())));
        self.warned_clips.resize(self.warnings.len(), clip);
    }
}
