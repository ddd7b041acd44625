//! What was recognised in a file, why, and how surely.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::joint::{self, Joint};
use super::{Character, CharacterFacts, Map, Take, TakeFacts};
use crate::anatomy::{Finding, Recognised, Role};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::formats::{self, Contents};

/// How a take or a character was understood.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The file, as it was named.
    #[serde(serialize_with = "path_as_text")]
    pub file: PathBuf,
    /// What it holds.
    pub kind: FileKind,
    /// Why the skeleton was not recognised. If so, there are `joints` and `warnings`, but no facts or roles.
    #[serde(serialize_with = "error_as_text")]
    pub unrecognised: Option<Error>,
    /// Of a take that was recognised.
    pub take: Option<TakeFacts>,
    /// Of a character that was recognised.
    pub character: Option<CharacterFacts>,
    /// The joints that have a role: the trunk, the legs, the arms, then the fingers.
    pub roles: Vec<Assignment>,
    /// The roles that have no joint, leaving aside the fingers and the upper levels of the spine.
    pub missing: Vec<String>,
    /// The reasons for the roles.
    pub findings: Vec<Finding>,
    /// What was repaired or assumed.
    pub warnings: Vec<Warning>,
    /// Every joint, parents first.
    pub joints: Vec<Joint>,
    #[serde(skip)]
    pub(super) map_files: Vec<PathBuf>,
}

/// What a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FileKind {
    /// A motion, which a map's `[source]` corrects.
    Take,
    /// A character, which its `[target]` corrects.
    Character,
}

/// A role, and the joint that has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Assignment {
    /// Its name in VRM 1.0, such as `leftUpperArm`.
    pub role: String,
    /// The joint.
    pub joint: Joint,
}

/// Reads a take or a character, whichever the file holds, and tells how it was understood.
///
/// A skeleton that is not recognised is no error here, as its joints are what the author of a map needs: see
/// [`Inspection::unrecognised`].
pub fn inspect(path: impl AsRef<Path>, map: &Map) -> Result<Inspection> {
    let (path, mut warnings) = (path.as_ref(), Vec::new());
    let (bare, outcome) = match formats::read_either(path, &mut warnings)? {
        Contents::Take(recording) => (
            Inspection::bare(path, FileKind::Take, joint::of_recording(&recording), &warnings, &map.files),
            Take::new(path, recording, map, warnings).map(|take| take.inspection()),
        ),
        Contents::Character(document) => {
            let model = document.model().map_err(|error| error.in_file(path))?;
            (
                Inspection::bare(path, FileKind::Character, joint::of_model(&model), &warnings, &map.files),
                Character::new(path, document, model, map, warnings).map(|character| character.inspection()),
            )
        }
    };
    match outcome {
        Err(error) if error.kind() == ErrorKind::Unrecognised => Ok(Inspection { unrecognised: Some(error), ..bare }),
        outcome => outcome,
    }
}

impl Inspection {
    /// What is known of a file before its skeleton is recognised.
    pub(super) fn bare(
        file: &Path,
        kind: FileKind,
        joints: Vec<Joint>,
        warnings: &[Warning],
        map_files: &[PathBuf],
    ) -> Self {
        Self {
            file: file.to_owned(),
            kind,
            unrecognised: None,
            take: None,
            character: None,
            roles: Vec::new(),
            missing: Vec::new(),
            findings: Vec::new(),
            warnings: warnings.to_vec(),
            joints,
            map_files: map_files.to_vec(),
        }
    }

    pub(super) fn with_body(self, recognised: &Recognised) -> Self {
        let roles = recognised.body.roles();
        let assignment =
            |&(role, joint): &(Role, usize)| Assignment { role: role.to_string(), joint: self.joints[joint].clone() };
        let is_missing = |role: &Role| {
            !matches!(role, Role::Finger(..) | Role::Spine(1..)) && roles.iter().all(|(found, _)| found != role)
        };
        Self {
            roles: roles.iter().map(assignment).collect(),
            missing: Role::all().into_iter().filter(is_missing).map(|role| role.to_string()).collect(),
            findings: recognised.findings.clone(),
            ..self
        }
    }

    /// The joint that has a role, given by its name in VRM 1.0.
    pub fn joint(&self, role: &str) -> Option<&Joint> {
        self.roles.iter().find(|assignment| assignment.role == role).map(|assignment| &assignment.joint)
    }
}

/// Serde refuses a path that is not UTF-8.
fn path_as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn error_as_text<S: Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::cause).serialize(serializer)
}
