//! Where inputs are looked for, and where outputs go by default.

use std::path::{Path, PathBuf};

/// Where a bare name is looked for, after the current folder.
const SEARCHED_FOLDERS: [&str; 2] = ["mocap", "rigs"];
pub const DEFAULT_OUTPUT: &str = "out/";

/// Finds the file that a bare name means. A name that is not found is returned as it is, for its reader to report.
pub fn locate(path: PathBuf) -> PathBuf {
    if path.parent() != Some(Path::new("")) || path.exists() {
        return path;
    }
    SEARCHED_FOLDERS.iter().map(|folder| Path::new(folder).join(&path)).find(|found| found.exists()).unwrap_or(path)
}
