//! A captured performance, read and recognised.

use std::path::{Path, PathBuf};

use crate::anatomy::Given;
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
    warnings: Vec<Warning>,
}

impl Take {
    /// Reads a BVH file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut warnings) = (path.as_ref(), Vec::new());
        let recording = formats::read_recording(path, &mut warnings)?;
        let survey = Survey::of(&recording, &Given::new(), None).map_err(|error| error.in_file(path))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, path: path.to_owned(), recording, survey, warnings })
    }

    /// The file's name without its extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What was repaired or assumed in reading it.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    #[doc(hidden)]
    pub fn debug(&self) -> String {
        let roles: Vec<String> = self
            .survey
            .recognised
            .body
            .roles()
            .iter()
            .map(|(role, joint)| format!("{role}={}", self.recording.skeleton.names()[*joint]))
            .collect();
        format!(
            "up={:?};lead={};neutral={};{}",
            self.survey.up.as_slice(),
            self.survey.lead_frames,
            self.survey.has_neutral_pose,
            roles.join(";")
        )
    }
}
