//! The disk: reading from it as [`Files`], and [`write`]ing to it without losing anybody's work.

pub(crate) mod write;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use retarget_core::error::{Error, ErrorKind, Result};
use retarget_core::wording::nearest;
use retarget_formats::files::{Files, Reader, Stamp};

/// The largest input, in bytes. It is also the most that a GLB can hold.
const MAX_FILE_BYTES: u64 = u32::MAX as u64;

/// How a take, a character or a graph is read.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Which of a file's motions is the take. A file that has only one needs no name.
    pub animation: Option<String>,
    /// Which of a file's [actors](crate::Actor) is the take, by name or number. It is needed only if several move.
    pub actor: Option<String>,
    /// The frames a second of a take, in place of those that its file has or that are assumed.
    pub source_fps: Option<f64>,
    /// Whether to inspect an FBX file as a character even if it has motion or lacks a mesh.
    pub is_character: bool,
    /// Whether a glTF or FBX file on the disk may name buffers and textures outside its own folder. They end up in the output,
    /// so allow it only for files that you trust. Nothing is ever fetched from a network.
    pub allow_outside_files: bool,
    /// Where files are read from, if not from the disk. The files that an edit or a graph names come from there too.
    pub files: Option<Arc<dyn Files>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Disk {
    pub allows_outside_files: bool,
}

/// The disk, for plain reads and stamps, where the rule about side files does not matter.
pub(crate) const DISK: Disk = Disk { allows_outside_files: false };

impl ReadOptions {
    pub(crate) fn of(files: Arc<dyn Files>, animation: Option<&str>, actor: Option<&str>) -> Self {
        let [animation, actor] = [animation, actor].map(|name| name.map(str::to_owned));
        Self { animation, actor, files: Some(files), ..Self::default() }
    }

    pub(crate) fn reader(&self) -> Reader {
        let disk = Disk { allows_outside_files: self.allow_outside_files };
        Reader::new(self.files.clone().unwrap_or_else(|| Arc::new(disk)))
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        contents(path).map_err(|error| failure("read", path, &error))
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).as_ref().map(stamp)
    }

    fn head(&self, path: &Path, bytes: usize) -> Option<Vec<u8>> {
        let mut head = Vec::with_capacity(bytes);
        File::open(path.is_file().then_some(path)?).ok()?.take(bytes as u64).read_to_end(&mut head).ok()?;
        Some(head)
    }

    /// A side file must be in its owner's folder, even after links are followed, so that a character cannot pull
    /// private files into an output. `allows_outside_files` lifts the rule.
    fn allows_side_file(&self, owner: &Path, path: &Path) -> bool {
        let is_inside = || Some(path.canonicalize().ok()?.starts_with(folder_of(owner).canonicalize().ok()?));
        self.allows_outside_files || is_inside() == Some(true)
    }
}

fn stamp(facts: &fs::Metadata) -> Stamp {
    let modified = facts.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    #[cfg(unix)]
    let replaced = {
        use std::os::unix::fs::MetadataExt;
        facts.ctime().wrapping_mul(1_000_000_000).wrapping_add(facts.ctime_nsec()) as u64
    };
    #[cfg(not(unix))]
    let replaced = 0;
    Stamp { bytes: facts.len(), modified: modified.unwrap_or_default().as_nanos() as u64, replaced }
}

fn contents(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut bytes = Vec::new();
    if length <= MAX_FILE_BYTES {
        bytes.try_reserve_exact(length as usize)?;
        // A pipe has no length to check beforehand.
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if length.max(bytes.len() as u64) > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than 4 GiB"));
    }
    Ok(bytes)
}

/// The folder that holds a file: `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An absolute path without `.` and `..`, so that two spellings of it compare equal. Links are not followed.
pub(crate) fn normal(path: &Path) -> PathBuf {
    path_clean::clean(std::path::absolute(path).as_deref().unwrap_or(path))
}

pub(crate) fn failure(verb: &str, path: &Path, error: &io::Error) -> Error {
    let (reason, help) = match error.kind() {
        io::ErrorKind::NotFound => ("there is no such file".to_owned(), "check the path and its spelling"),
        io::ErrorKind::IsADirectory => ("it is a folder".to_owned(), "name a file"),
        io::ErrorKind::PermissionDenied => {
            ("permission is denied".to_owned(), "check its and its folder's permissions")
        }
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            ("the disk is full".to_owned(), "make room, and run again")
        }
        _ => (error.to_string(), "check the path and the disk"),
    };
    Error::new(ErrorKind::Io, format!("cannot {verb} it: {reason}")).in_file(path).with_help(help)
}

/// The name most like that of a missing file, among those beside it.
pub(crate) fn nearest_file(missing: &Path) -> Option<String> {
    let entries = fs::read_dir(folder_of(missing)).ok()?.flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| Path::new(name).extension() == missing.extension());
    names.sort();
    nearest(&missing.file_name()?.to_string_lossy(), names)
}
