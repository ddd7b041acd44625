//! Reports on a batch, which tell where to look first.
//!
//! Each [`Fault`](crate::Fault) is one figure of a clip's measures. The [`json`] lists them for scripts, and the
//! [`page`] for people, with [`pictures`] of the worst moments.

mod json;
mod page;
mod pictures;

use std::path::Path;

pub(crate) use self::pictures::PictureSources;
use retarget_core::error::{Error, Result};

use crate::Outcome;

pub(crate) enum ReportFormat {
    Json,
    Page,
}

impl ReportFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "json" => Ok(Self::Json),
            "html" => Ok(Self::Page),
            _ => Err(Error::invalid("a report's name must end in .json or .html").in_file(path)),
        }
    }
}

impl Outcome {
    /// Gives the text of the JSON report, which docs/libraries.md describes.
    pub fn to_json(&self) -> Result<String> {
        json::document(self)
    }
}

/// The bytes of a report, in the format that its `path` names. A page without `sources` has no pictures.
pub(crate) fn report(path: &Path, outcome: &Outcome, sources: Option<PictureSources>) -> Result<Vec<u8>> {
    let text = match ReportFormat::of(path)? {
        ReportFormat::Json => json::document(outcome),
        ReportFormat::Page => {
            let pictures = sources.map(|sources| pictures::of_worst(outcome, sources)).transpose();
            pictures.map(|pictures| page::html(outcome, &pictures.unwrap_or_default()))
        }
    };
    text.map(String::into_bytes).map_err(|error| error.in_file(path))
}
