//! What earlier runs wrote, and from what, so that the next redoes only what changed.
//!
//! The journal is a hidden file beside the outputs, with a line of JSON for each. A line is added when its output is
//! whole, so a killed run keeps what it finished. It is only a cache: a line that cannot be read is passed over, and
//! its output is made again.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use retarget_formats::files::{Files, Inputs, Stamp, digest};
use serde::{Deserialize, Serialize};

use crate::disk::{DISK, write};
use crate::library::outcome::Converted;

const FILE_NAME: &str = ".retarget-journal";

/// One line of the journal: an output, and what it was made from.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// The output's path, relative to the journal's folder.
    output: String,
    /// The [`digest`] of the output's settings, size and modification time.
    digest: u64,
    inputs: Inputs,
    clips: Vec<Converted>,
}

pub(super) struct Journal {
    folder: PathBuf,
    earlier: HashMap<String, Entry>,
    /// The journal's file, opened for the first new line. If it cannot be written, the next run only takes longer.
    file: OnceLock<Option<File>>,
}

impl Journal {
    pub fn open(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), earlier: entries(&folder.join(FILE_NAME)), file: OnceLock::new() }
    }

    /// The clips of an output and its stamp, if it was made with these `settings`, and neither it nor its inputs
    /// have changed since.
    pub fn recall(&self, output: &Path, settings: u64, files: &dyn Files) -> Option<(&[Converted], Stamp)> {
        let entry = self.earlier.get(&self.name(output))?;
        let stamp = DISK.stamp(output)?;
        (entry.digest == made(settings, stamp) && entry.inputs.are_current(files)).then_some((&entry.clips, stamp))
    }

    /// Appends a line for a finished output. The caller gives its stamp as `written`, since another run may have
    /// replaced the file by now.
    pub fn record(&self, output: &Path, written: Stamp, settings: u64, inputs: Inputs, clips: Vec<Converted>) {
        let digest = made(settings, written);
        let open = || File::options().append(true).create(true).open(self.folder.join(FILE_NAME)).ok();
        if let Some(mut file) = self.file.get_or_init(open).as_ref() {
            // In one write, so that the lines of two threads or processes do not mix.
            file.write_all(&line(&Entry { output: self.name(output), digest, inputs, clips })).ok();
        }
    }

    /// Drops the lines that new ones have replaced, and those of outputs that are gone.
    pub fn close(self) {
        if self.file.into_inner().is_some() && !self.earlier.is_empty() {
            let path = self.folder.join(FILE_NAME);
            let current = entries(&path).into_values().filter(|entry| self.folder.join(&entry.output).exists());
            write::write(&path, &current.map(|entry| line(&entry)).collect::<Vec<_>>(), &Inputs::default()).ok();
        }
    }

    fn name(&self, output: &Path) -> String {
        output.strip_prefix(&self.folder).unwrap_or(output).to_string_lossy().into_owned()
    }
}

/// The digest of an output's settings, size and modification time. The rest of the stamp is left out, so that moving
/// the file or changing its permissions does not make it out of date.
fn made(settings: u64, output: Stamp) -> u64 {
    digest((settings, output.bytes, output.modified))
}

/// An entry as a line of JSON. The line break comes first, so that a line that was cut short does not spoil the next.
fn line(entry: &Entry) -> Vec<u8> {
    [b"\n", &serde_json::to_vec(entry).unwrap_or_default()[..]].concat()
}

/// Reads a journal, and keeps the last entry for each output.
fn entries(path: &Path) -> HashMap<String, Entry> {
    let bytes = DISK.read(path).unwrap_or_default();
    let entries = bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
    entries.map(|entry| (entry.output.clone(), entry)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_does_not_apply_to_the_file_of_a_run_that_came_between() {
        let folder = tempfile::tempdir().unwrap();
        let output = folder.path().join("walk.glb");
        let plain = 1;
        let mirrored = 2;
        let first = write::write(&output, &[b"plain"], &Inputs::default()).unwrap();
        let second = write::write(&output, &[b"nialp"], &Inputs::default()).unwrap();
        Journal::open(folder.path()).record(&output, second, mirrored, Inputs::default(), Vec::new());
        assert!(Journal::open(folder.path()).recall(&output, mirrored, &DISK).is_some());
        Journal::open(folder.path()).record(&output, first, plain, Inputs::default(), Vec::new());
        assert!(Journal::open(folder.path()).recall(&output, plain, &DISK).is_none());
    }
}
