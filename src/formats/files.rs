//! Whole files in and out.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};

/// The largest input, in bytes. It is also the most that a GLB can hold.
const MAX_FILE_BYTES: u64 = u32::MAX as u64;

/// Reads a whole file.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    contents(path).map_err(|error| failure("read", path, &error))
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

/// Writes a whole file or nothing, creating its folder. Refuses to overwrite any of `inputs`.
pub(crate) fn write(path: &Path, bytes: &[u8], inputs: &[PathBuf]) -> Result<()> {
    let folder = folder_of(path);
    // Folders come first: only once `new` exists does `new/../input` lead anywhere.
    fs::create_dir_all(folder).map_err(|error| failure("create", folder, &error))?;
    let is_output = |input: &&PathBuf| input.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
    if path.is_file()
        && let Some(input) = inputs.iter().find(is_output)
    {
        let error = Error::invalid(format!("the output would overwrite the input {}", input.display()));
        return Err(error.in_file(path).with_help("choose another output"));
    }
    replace(path, folder, bytes).map_err(|error| failure("write", path, &error))
}

fn replace(path: &Path, folder: &Path, bytes: &[u8]) -> io::Result<()> {
    // A rename would put a file in the place of a device or a pipe.
    if path.exists() && !path.is_file() {
        return fs::write(path, bytes);
    }
    // Opened here so that it gets the usual permissions, not the private ones of a temporary file.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// The folder that holds a file: `.` for a bare name.
pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn failure(verb: &str, path: &Path, error: &io::Error) -> Error {
    let (reason, help) = match error.kind() {
        io::ErrorKind::NotFound => ("there is no such file".to_owned(), "check the path and its spelling"),
        io::ErrorKind::IsADirectory => ("it is a folder".to_owned(), "name a file"),
        io::ErrorKind::PermissionDenied => {
            ("permission is denied".to_owned(), "check its and its folder's permissions")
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
    fn a_failure_names_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("gone.bvh");
        let error = read(&path).unwrap_err();
        assert_eq!((error.kind(), error.file()), (ErrorKind::Io, Some(path.as_path())));
        assert!(read(folder.path()).is_err());
    }
}
