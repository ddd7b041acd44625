//! A captured performance, read and recognised.

use std::path::{Path, PathBuf};

use super::{FileKind, Inspection, Map, TakeFacts, doubts, joint};
use crate::clip::Recording;
use crate::error::{Result, Warning};
use crate::formats;
use crate::performance::Survey;

/// A motion-capture take whose skeleton has been recognised.
#[derive(Debug, Clone)]
pub struct Take {
    pub(super) name: String,
    pub(super) path: PathBuf,
    pub(super) recording: Recording,
    pub(super) survey: Survey,
    map_files: Vec<PathBuf>,
    warnings: Vec<Warning>,
}

impl Take {
    /// Reads a BVH file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Map::default())
    }

    /// Reads a BVH file, with the corrections in a map's `[source]`.
    pub fn open_with(path: impl AsRef<Path>, map: &Map) -> Result<Self> {
        let (path, mut warnings) = (path.as_ref(), Vec::new());
        let recording = formats::read_recording(path, &mut warnings)?;
        Self::new(path, recording, map, warnings)
    }

    pub(super) fn new(path: &Path, recording: Recording, map: &Map, mut warnings: Vec<Warning>) -> Result<Self> {
        let given = map.source.resolve(&joint::of_recording(&recording), path)?;
        let survey = Survey::of(&recording, &given, map.up).map_err(|error| error.in_file(path))?;
        warnings.extend(doubts::about(&survey.recognised, &given));
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, path: path.to_owned(), recording, survey, map_files: map.files.clone(), warnings })
    }

    /// The file's name without its extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What was repaired or assumed in reading it.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// What was recognised in it.
    pub fn inspection(&self) -> Inspection {
        let joints = joint::of_recording(&self.recording);
        let take = Some(TakeFacts::new(&self.recording.clip, &self.survey));
        let bare = Inspection::bare(&self.path, FileKind::Take, joints, &self.warnings, &self.map_files);
        Inspection { take, ..bare.with_body(&self.survey.recognised) }
    }
}
