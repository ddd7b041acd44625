//! Writes each file whole or not at all, and refuses to replace what should be kept.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use retarget_core::error::{Error, ErrorKind, Result};
use retarget_formats::authorship::{Author, author};
use retarget_formats::files::{Files, Inputs, Stamp};

use super::{DISK, failure, folder_of, stamp};

/// The prefix hides a temporary file, so that an engine that watches the folder does not import it.
const TEMPORARY_PREFIX: &str = ".retarget-partial-";
/// A temporary file that is untouched for this long is no longer being written.
const ABANDONED: Duration = Duration::from_secs(60);

/// Writes some parts one after another, and creates the file's folder. Refuses a read-only file, and any of `inputs`.
///
/// Returns the file's stamp from before it was renamed into place, since another process may replace it at once.
pub(crate) fn write(path: &Path, parts: &[impl AsRef<[u8]>], inputs: &Inputs) -> Result<Stamp> {
    let folder = folder_of(path);
    // Folders come first: only once `new` exists does `new/../input` lead anywhere.
    fs::create_dir_all(folder).map_err(|error| failure("create", folder, &error))?;
    check_is_no_input(path, inputs)?;
    check_writable(path)?;
    let parts: Vec<&[u8]> = parts.iter().map(AsRef::as_ref).collect();
    replace(path, folder, &parts).map_err(|error| failure("write", path, &error))
}

fn replace(path: &Path, folder: &Path, parts: &[&[u8]]) -> io::Result<Stamp> {
    let fill = |file: &File| {
        let mut writer = io::BufWriter::new(file);
        parts.iter().try_for_each(|part| writer.write_all(part))?;
        writer.flush()
    };
    // A rename would put a file in the place of a device or a pipe.
    if path.exists() && !path.is_file() {
        return fill(&File::create(path)?).map(|()| Stamp::default());
    }
    // It is opened here so that it gets the usual permissions, not the private ones of a temporary file.
    let file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path))?;
    fill(file.as_file())?;
    // The system's own time for a file is so coarse that two runs at once could give theirs the same stamp.
    file.as_file().set_modified(SystemTime::now()).ok();
    let written = stamp(&file.as_file().metadata()?);
    file.persist(path)?;
    Ok(written)
}

/// Refuses a path that holds somebody's work: any file but an empty one, or an unchanged output of this program.
///
/// [`Character::save`](crate::Character::save) and its like replace the file that they are given. Call this first if
/// your program chose the name, and its user did not.
pub fn check_replaceable(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    if DISK.stamp(path).is_none_or(|stamp| stamp.bytes == 0) {
        return Ok(());
    }
    let cause = match author(DISK.read(path)?) {
        Author::ThisProgram => return Ok(()),
        Author::Editor => "it was changed after retarget wrote it, so it is kept",
        Author::Unknown => "it is not as retarget writes its outputs, so it is kept",
    };
    Err(Error::invalid(cause).in_file(path).with_help("move it, choose another output, or replace it with --force"))
}

pub(crate) fn check_is_no_input(path: &Path, inputs: &Inputs) -> Result<()> {
    let is_output = |input: &&Path| input.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
    let input = path.is_file().then(|| inputs.paths().find(is_output)).flatten();
    input.map_or(Ok(()), |input| Err(overwriting(path, input)))
}

pub(crate) fn overwriting(output: &Path, input: &Path) -> Error {
    let error = Error::invalid(format!("the output would overwrite the input {}", input.display()));
    error.in_file(output).with_help("choose another output")
}

/// Removes a file, unless it is read-only.
pub(crate) fn remove(path: &Path) -> Result<()> {
    check_writable(path)?;
    fs::remove_file(path).map_err(|error| failure("remove", path, &error))
}

/// Refuses a read-only file. A rename or a removal needs only the folder's permission, and would ignore the file's.
fn check_writable(path: &Path) -> Result<()> {
    if fs::metadata(path).is_ok_and(|facts| facts.is_file() && facts.permissions().readonly()) {
        let error = Error::new(ErrorKind::Io, "it is read-only, so it is kept").in_file(path);
        return Err(error.with_help("make it writable, or choose another output"));
    }
    Ok(())
}

/// Removes the temporary files that a killed process left in a folder.
pub(crate) fn remove_leftovers(folder: &Path) {
    let is_idle = |entry: &fs::DirEntry| Some(entry.metadata().ok()?.modified().ok()?.elapsed().ok()? > ABANDONED);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes())
            && is_idle(&entry) == Some(true)
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use retarget_formats::files::Reader;

    use super::*;

    #[test]
    fn writing_creates_folders_and_leaves_one_ordinary_file() {
        let folder = tempfile::tempdir().unwrap();
        let (path, plain) = (folder.path().join("a/b/out.glb"), folder.path().join("plain"));
        write(&path, &[b"old"], &Inputs::default()).unwrap();
        write(&path, &[b"new"], &Inputs::default()).unwrap();
        fs::write(&plain, b"").unwrap();
        assert_eq!(DISK.read(&path).unwrap(), b"new");
        assert_eq!(fs::read_dir(folder_of(&path)).unwrap().count(), 1);
        assert_eq!(path.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
    }

    #[test]
    fn an_input_is_not_overwritten_under_any_name() {
        let folder = tempfile::tempdir().unwrap();
        let inputs = [folder.path().join("in.glb")];
        fs::write(&inputs[0], b"input").unwrap();
        fs::hard_link(&inputs[0], folder.path().join("link.glb")).unwrap();
        let reader = Reader::new(Arc::new(DISK));
        reader.stamp(&inputs[0]);
        let read = reader.take_inputs();
        for name in ["in.glb", "new/../in.glb", "link.glb"] {
            assert_eq!(write(&folder.path().join(name), &[b""], &read).unwrap_err().kind(), ErrorKind::Invalid);
        }
        assert_eq!(DISK.read(&inputs[0]).unwrap(), b"input");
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
        let error = DISK.read(&path).unwrap_err();
        assert_eq!((error.kind(), error.file()), (ErrorKind::Io, Some(path.as_path())));
        assert!(DISK.read(folder.path()).is_err());
    }
}
