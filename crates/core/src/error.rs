//! What went wrong, and what was repaired. Both are values: the library never prints.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with the file, the place in it, the cause and what to try.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    file: Option<PathBuf>,
    place: Option<String>,
    cause: String,
    help: Option<String>,
}

/// The broad class of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// A file breaks the rules of its format.
    Malformed,
    /// A file is sound, but needs something that is not supported, or exceeds a limit.
    Unsupported,
    /// A skeleton could not be matched to a body.
    Unrecognised,
    /// An option or argument makes no sense.
    Invalid,
}

impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, file: None, place: None, cause: cause.into(), help: None }))
    }

    pub fn malformed(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    pub fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    pub fn invalid(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    /// Names the file, unless a deeper caller already has.
    pub fn in_file(mut self, file: &Path) -> Self {
        self.0.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// Names the place in the file, such as `line 12` or `/nodes/3/children`, unless a deeper caller already has.
    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.0.place.get_or_insert_with(|| place.into());
        self
    }

    /// Replaces the place, for a caller that knows what a deeper one's means.
    pub fn moved_to(mut self, place: String) -> Self {
        self.0.place = Some(place);
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// A line, a JSON path or a key in that file.
    pub fn place(&self) -> Option<&str> {
        self.0.place.as_deref()
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What to try.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = self.file() {
            write!(f, "{}: ", file.display())?;
        }
        if let Some(place) = self.place() {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}", self.cause())?;
        self.help().map_or(Ok(()), |help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for Error {}

/// Something that was repaired, assumed or could not be met. The work went on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// The class of the warning.
    pub kind: WarningKind,
    /// One sentence for a person. Its wording may change, so a program should read the other fields.
    pub message: String,
    /// The bone that it is about: a role by its VRM name, such as `leftFoot`, or the name of a joint without a role.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bone: Option<String>,
    /// The moment that it is about, in seconds from the start of the clip as that was when the warning arose. It is the
    /// worst moment of a miss, and the first of several glitches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f32>,
    /// How large the miss or the fault is, in the [`unit`](Self::unit).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<f32>,
    /// The unit of the size. A warning has both or neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<WarningUnit>,
    /// A label for the constraint that the solver missed. Warnings about the same constraint have the same label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraint: Option<String>,
}

/// The unit of a [`Warning`]'s size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningUnit {
    /// A length in the character's world, as the positions of edits are given.
    Metres,
    /// A length on a body that is scaled to a standard adult, so that characters of any size compare.
    ScaledMetres,
    /// An angle.
    Degrees,
    /// A speed on a body that is scaled to a standard adult.
    ScaledMetresPerSecond,
    /// A share, from 0 to 100.
    Percent,
}

/// The broad class of a [`Warning`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// A file bends the rules of its format, and was read as its producer most likely meant.
    File,
    /// A part of a skeleton is missing, or was recognised with little confidence.
    Skeleton,
    /// A fault of the capture was repaired.
    Capture,
    /// A contact or another constraint could not be met.
    Unmet,
    /// An entry of a recipe, a map or a reference take had no effect.
    Unused,
    /// The result looks wrong, whatever the cause: its skin is torn, a joint is wrung, or its feet skate, for example.
    Broken,
}

impl Warning {
    /// A warning with no bone, time or size.
    pub fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), bone: None, time: None, size: None, unit: None, constraint: None }
    }

    /// Names the bone that it is about.
    pub fn with_bone(self, bone: &str) -> Self {
        Self { bone: Some(bone.to_owned()), ..self }
    }

    /// Gives the moment that it is about.
    pub fn with_time(self, seconds: f32) -> Self {
        Self { time: Some(seconds), ..self }
    }

    /// Gives the size of the miss or the fault.
    pub fn with_size(self, size: f32, unit: WarningUnit) -> Self {
        Self { size: Some(size), unit: Some(unit), ..self }
    }

    /// Says which of several clips it is about, as in `in walk: ...`. Its bone, time and size stay as they are.
    pub fn in_clip(self, name: &str) -> Self {
        let prefixed = |text: String| format!("in {name}: {text}");
        Self { message: prefixed(self.message), constraint: self.constraint.map(prefixed), ..self }
    }
}

/// Each warning once, in order.
pub fn distinct<'a>(warnings: impl IntoIterator<Item = &'a Warning>) -> Vec<Warning> {
    let mut told = HashSet::new();
    warnings.into_iter().filter(|warning| told.insert(&warning.message)).cloned().collect()
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
