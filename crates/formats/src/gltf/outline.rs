//! What a file's JSON alone says about its animations, for planning a batch.

use std::path::{Path, PathBuf};

use retarget_core::error::{ErrorKind, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json::Object;
use super::uri::SideFiles;
use super::{animations, container, scene};
use crate::{ReadOptions, files};

/// Members of `extras` by which this program's animations are known.
const OWN_EXTRAS: [&str; 3] = ["frameRate", "rootMotion", "contacts"];

pub struct Outline {
    /// Those that move nodes, each with its index; none if the file has no skeleton.
    pub animations: Vec<(usize, String)>,
    /// Whether this program added the last animation.
    pub is_output: bool,
    /// The buffers that are files of their own.
    pub side_files: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Buffer {
    uri: Option<String>,
}

impl Outline {
    pub fn parse(bytes: Vec<u8>, path: &Path, options: &ReadOptions) -> Result<Self> {
        let (json, _) = container::unwrap(bytes)?;
        let mut animations = animations::of_nodes(&json)?;
        if !animations.is_empty() && scene::skeleton(&json).is_err_and(|error| error.kind() == ErrorKind::Unrecognised)
        {
            animations.clear();
        }
        let last = json.list("animations").len().checked_sub(1).map(|last| json.get::<Object>("animations", last, ""));
        let extras = last.transpose()?.and_then(|animation| animation.get::<Object>("extras"));
        let is_output =
            extras.is_some_and(|extras| OWN_EXTRAS.iter().all(|key| extras.get::<IgnoredAny>(key).is_some()));

        let beside = SideFiles::new(Some(files::folder_of(path)), options.allow_outside_files);
        let uris = json.all::<Buffer>("buffers")?.into_iter().filter_map(|buffer| buffer.uri);
        let side_files = uris.filter(|uri| !uri.starts_with("data:")).filter_map(|uri| beside.locate(&uri).ok());
        Ok(Self { animations, is_output, side_files: side_files.collect() })
    }
}
