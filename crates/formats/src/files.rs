//! The one way in which files are read. [`Files`] is where they are, and a [`Reader`] records which were asked for.

use std::collections::HashMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use path_clean::clean;
use retarget_core::error::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

/// A place that holds files, such as the disk, [`MemoryFiles`] or a game's archive.
pub trait Files: Send + Sync {
    /// Reads a whole file.
    fn read(&self, path: &Path) -> Result<Vec<u8>>;

    /// Describes a file without reading it; none for a missing file, and for a pipe, which can be read only once.
    fn stamp(&self, path: &Path) -> Option<Stamp>;

    /// Reads the first bytes of a file that has a stamp.
    fn head(&self, path: &Path, bytes: usize) -> Option<Vec<u8>> {
        let mut head = self.read(path).ok()?;
        head.truncate(bytes);
        Some(head)
    }

    /// Whether the file at `owner` may use the one at `path` as a buffer or a texture, which ends up in the output.
    fn allows_side_file(&self, _owner: &Path, _path: &Path) -> bool {
        true
    }
}

/// A file's size and times, which show that it has changed without reading it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    /// The size of the file, in bytes.
    pub bytes: u64,
    /// When the file's contents last changed, in nanoseconds from any fixed moment; zero if unknown.
    pub modified: u64,
    /// When the file was last replaced or moved, in nanoseconds, or zero. A copy can keep `modified`, but not this.
    pub replaced: u64,
}

/// Files that are held in memory, each under a path.
#[derive(Clone, Default)]
pub struct MemoryFiles(HashMap<PathBuf, Vec<u8>>);

/// The files that something was made from, each with its stamp from just before it was read. Missing ones count too.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Inputs {
    files: IndexSet<(PathBuf, Option<Stamp>)>,
    /// Whether an input was a pipe, which cannot be checked for changes.
    has_pipe: bool,
}

/// Reads from some [`Files`], and records its [`Inputs`].
pub struct Reader {
    pub files: Arc<dyn Files>,
    inputs: Mutex<Inputs>,
}

impl fmt::Debug for dyn Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Files")
    }
}

impl MemoryFiles {
    /// Adds a file, or replaces the one of that path.
    pub fn insert(&mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) {
        self.0.insert(clean(path), contents.into());
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let missing = || Error::new(ErrorKind::Io, "cannot read it: there is no such file in memory").in_file(path);
        self.0.get(&clean(path)).cloned().ok_or_else(|| missing().with_help("put it in the files of the ReadOptions"))
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        self.0.get(&clean(path)).map(|contents| Stamp { bytes: contents.len() as u64, ..Stamp::default() })
    }

    fn head(&self, path: &Path, bytes: usize) -> Option<Vec<u8>> {
        self.0.get(&clean(path)).map(|contents| contents[..bytes.min(contents.len())].to_vec())
    }
}

impl Inputs {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(path, _)| path.as_path())
    }

    pub fn extend(&mut self, other: &Self) {
        self.files.extend(other.files.iter().cloned());
        self.has_pipe |= other.has_pipe;
    }

    /// Whether none of the files has changed since it was read. Batches and watched pages both detect changes by this.
    pub fn are_current(&self, files: &dyn Files) -> bool {
        !self.has_pipe && self.files.iter().all(|(path, stamp)| files.stamp(path) == *stamp)
    }

    /// A number that differs for other files, or for other versions of them.
    pub fn digest(&self) -> u64 {
        digest(self.files.as_slice())
    }
}

/// Hashes a value. The result is stable only within one build of the program.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Reader {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self { files, inputs: Mutex::default() }
    }

    /// Records inputs that were read in some other way.
    pub fn include(&self, inputs: &Inputs) {
        self.inputs().extend(inputs);
    }

    /// Returns what has been recorded, and starts afresh.
    pub fn take_inputs(&self) -> Inputs {
        std::mem::take(&mut self.inputs())
    }

    fn inputs(&self) -> MutexGuard<'_, Inputs> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Files for Reader {
    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        // The stamp comes first, so that a save during the reading counts as a change.
        let stamp = self.stamp(path);
        let bytes = self.files.read(path)?;
        self.inputs().has_pipe |= stamp.is_none();
        Ok(bytes)
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        let stamp = self.files.stamp(path);
        self.inputs().files.insert((path.to_owned(), stamp));
        stamp
    }

    fn head(&self, path: &Path, bytes: usize) -> Option<Vec<u8>> {
        self.stamp(path)?;
        self.files.head(path, bytes)
    }

    fn allows_side_file(&self, owner: &Path, path: &Path) -> bool {
        self.files.allows_side_file(owner, path)
    }
}
