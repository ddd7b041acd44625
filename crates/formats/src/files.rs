//! Whole files in and out.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use retarget_core::error::{Error, ErrorKind, Result};

/// The largest input, in bytes. It is also the most that a GLB can hold.
const MAX_FILE_BYTES: u64 = u32::MAX as u64;
/// Hidden, so that an engine that watches the folder imports none.
const TEMPORARY_PREFIX: &str = ".retarget-partial-";
/// A temporary file that is untouched for this long is no longer being written.
const ABANDONED: Duration = Duration::from_secs(60);

/// What tells that a file has changed, without reading it. Times are in nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub bytes: u64,
    pub modified: u128,
    /// A copy can keep the time above, but not this one. Zero where the system has none.
    replaced: i128,
}

impl Stamp {
    /// None if it is no ordinary file.
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).as_ref().map(Self::new)
    }

    fn new(facts: &fs::Metadata) -> Self {
        let modified = facts.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        #[cfg(unix)]
        let replaced = {
            use std::os::unix::fs::MetadataExt;
            i128::from(facts.ctime()) * 1_000_000_000 + i128::from(facts.ctime_nsec())
        };
        #[cfg(not(unix))]
        let replaced = 0;
        Self { bytes: facts.len(), modified: modified.unwrap_or_default().as_nanos(), replaced }
    }
}

/// Reads a whole file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    contents(path).map_err(|error| failure("read", path, &error))
}

/// The first bytes of an ordinary file. A pipe has none to spare.
pub(crate) fn head(path: &Path, bytes: usize) -> Option<Vec<u8>> {
    let mut head = Vec::with_capacity(bytes);
    File::open(path.is_file().then_some(path)?).ok()?.take(bytes as u64).read_to_end(&mut head).ok()?;
    Some(head)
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

/// Writes a whole file or nothing, creating its folder. Refuses a read-only file, and any of `inputs`.
pub fn write(path: &Path, bytes: &[u8], inputs: &[PathBuf]) -> Result<()> {
    write_parts(path, &[bytes], inputs).map(drop)
}

/// As [`write`], for bytes that lie in several places. Returns the stamp that the file had before it had its name.
pub fn write_parts(path: &Path, parts: &[impl AsRef<[u8]>], inputs: &[PathBuf]) -> Result<Stamp> {
    let folder = folder_of(path);
    // Folders come first: only once `new` exists does `new/../input` lead anywhere.
    fs::create_dir_all(folder).map_err(|error| failure("create", folder, &error))?;
    check_is_no_input(path, inputs)?;
    check_writable(path)?;
    replace(path, folder, parts).map_err(|error| failure("write", path, &error))
}

/// Removes a file, unless it is read-only.
pub fn remove(path: &Path) -> Result<()> {
    check_writable(path)?;
    fs::remove_file(path).map_err(|error| failure("remove", path, &error))
}

pub fn check_is_no_input(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let is_output = |input: &&PathBuf| input.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
    let input = path.is_file().then(|| inputs.iter().find(is_output)).flatten();
    input.map_or(Ok(()), |input| Err(overwriting(path, input)))
}

/// A rename or a removal needs only the folder's permission, and would pass over the file's.
fn check_writable(path: &Path) -> Result<()> {
    if fs::metadata(path).is_ok_and(|facts| facts.is_file() && facts.permissions().readonly()) {
        let error = Error::new(ErrorKind::Io, "it is read-only, so it is kept").in_file(path);
        return Err(error.with_help("make it writable, or choose another output"));
    }
    Ok(())
}

pub fn overwriting(output: &Path, input: &Path) -> Error {
    let error = Error::invalid(format!("the output would overwrite the input {}", input.display()));
    error.in_file(output).with_help("choose another output")
}

fn replace(path: &Path, folder: &Path, parts: &[impl AsRef<[u8]>]) -> io::Result<Stamp> {
    let fill = |file: &File| {
        let mut writer = io::BufWriter::new(file);
        parts.iter().try_for_each(|part| writer.write_all(part.as_ref()))?;
        writer.flush()?;
        // The system's own time for a file is so coarse that two runs at once could give theirs the same stamp.
        if file.metadata()?.is_file() {
            file.set_modified(SystemTime::now()).ok();
        }
        Ok(Stamp::new(&file.metadata()?))
    };
    // A rename would put a file in the place of a device or a pipe.
    if path.exists() && !path.is_file() {
        return fill(&File::create(path)?);
    }
    #[cfg(target_os = "linux")]
    if let Some(stamp) = replace_unseen(path, folder, fill)? {
        return Ok(stamp);
    }
    // Opened here so that it gets the usual permissions, not the private ones of a temporary file.
    let file = temporary().make_in(folder, |path| File::create_new(path))?;
    let stamp = fill(file.as_file())?;
    file.persist(path)?;
    Ok(stamp)
}

/// Writes a file that has no name until it is whole, so that even a killed process leaves nothing of it.
///
/// Returns none if the disk has no such files.
#[cfg(target_os = "linux")]
fn replace_unseen(path: &Path, folder: &Path, fill: impl Fn(&File) -> io::Result<Stamp>) -> io::Result<Option<Stamp>> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    let Ok(file) = open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from_raw_mode(0o666)) else {
        return Ok(None);
    };
    let file = File::from(file);
    let stamp = fill(&file)?;
    let unnamed = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| linkat(CWD, &unnamed, CWD, name, AtFlags::SYMLINK_FOLLOW).map_err(io::Error::from);
    // A link cannot replace a file; a rename can.
    let is_named =
        link(path).is_ok() || temporary().make_in(folder, link).is_ok_and(|named| named.persist(path).is_ok());
    Ok(is_named.then_some(stamp))
}

fn temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX);
    builder
}

/// Removes the temporary files that a killed process left in a folder.
pub fn remove_leftovers(folder: &Path) {
    let is_idle = |entry: &fs::DirEntry| Some(entry.metadata().ok()?.modified().ok()?.elapsed().ok()? > ABANDONED);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes())
            && is_idle(&entry) == Some(true)
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// The folder that holds a file: `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A path from the root, without `.` and `..`, so that two spellings of it compare equal. Links are not followed.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

pub fn failure(verb: &str, path: &Path, error: &io::Error) -> Error {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writing_creates_folders_and_leaves_one_ordinary_file() {
        let folder = tempfile::tempdir().unwrap();
        let (path, plain) = (folder.path().join("a/b/out.glb"), folder.path().join("plain"));
        write(&path, b"old", &[]).unwrap();
        write(&path, b"new", &[]).unwrap();
        fs::write(&plain, b"").unwrap();
        assert_eq!(read(&path).unwrap(), b"new");
        assert_eq!(fs::read_dir(folder_of(&path)).unwrap().count(), 1);
        assert_eq!(path.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
    }

    #[test]
    fn an_input_is_not_overwritten_under_any_name() {
        let folder = tempfile::tempdir().unwrap();
        let inputs = [folder.path().join("in.glb")];
        fs::write(&inputs[0], b"input").unwrap();
        fs::hard_link(&inputs[0], folder.path().join("link.glb")).unwrap();
        for name in ["in.glb", "new/../in.glb", "link.glb"] {
            assert_eq!(write(&folder.path().join(name), b"", &inputs).unwrap_err().kind(), ErrorKind::Invalid);
        }
        assert_eq!(read(&inputs[0]).unwrap(), b"input");
    }

    #[test]
    fn only_abandoned_temporary_files_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let paths = [".retarget-partial-old", ".retarget-partial-busy", ".other"].map(|name| folder.path().join(name));
        for (path, age) in paths.iter().zip([2 * ABANDONED, Duration::ZERO, 2 * ABANDONED]) {
            File::create(path).unwrap().set_modified(SystemTime::now() - age).unwrap();
        }
        remove_leftovers(folder.path());
        assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
    }

    #[test]
    fn a_failure_names_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("gone.bvh");
        let error = read(&path).unwrap_err();
        assert_eq!((error.kind(), error.file()), (ErrorKind::Io, Some(path.as_path())));
        assert!(read(folder.path()).is_err());
    }
}
