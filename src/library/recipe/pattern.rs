//! The globs by which a recipe picks takes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::disk;

use crate::library::glob::{Glob, has_wildcard, split_at_wildcard};

/// A glob, or a plain path. It picks a take if it matches the take's file or a folder above it.
#[derive(Debug, Clone)]
pub(super) struct Pattern {
    /// The folder in which matching starts: the recipe's, joined with the pattern's names before its first wildcard.
    base: PathBuf,
    /// The pattern below `base`, compiled. `literal` is the same part as it was written.
    glob: Glob,
    literal: PathBuf,
    /// Whether the pattern is a single name, which matches at any depth.
    is_bare: bool,
}

impl Pattern {
    pub fn new(text: &str, folder: &Path) -> Self {
        let is_bare = !text.contains('/') && !matches!(text, "." | "..");
        let (plain, literal) = if is_bare { (PathBuf::new(), text.into()) } else { split_at_wildcard(text.as_ref()) };
        // Letter case makes no difference, so that a recipe means the same on every disk.
        let glob = Glob::new(&literal, false);
        Self { base: disk::normal(&folder.join(plain)), glob, literal, is_bare }
    }

    /// A name, in lower case, that is in the path of every take that the pattern picks; none if it ends in a wildcard.
    pub fn clue(&self) -> Option<String> {
        let whole = self.base.join(&self.literal);
        let name = whole.file_name().filter(|name| !has_wildcard(name))?;
        Some(name.to_string_lossy().to_lowercase())
    }

    /// Whether the pattern picks a take, which is given as a [normal](disk::normal) path.
    pub fn matches(&self, take: &Path) -> bool {
        let fits = |name: &OsStr| self.glob.matches(name.as_ref());
        match take.strip_prefix(&self.base) {
            Ok(below) if self.is_bare => below.iter().any(fits),
            Ok(below) => self.glob.covers(below),
            Err(_) => self.is_bare && take.file_name().is_some_and(fits),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::recipe::Picker;

    fn picks(pattern: &str, take: &str) -> bool {
        let picker: Picker<()> = [(vec![Pattern::new(pattern, "game/anim".as_ref())], ())].into_iter().collect();
        picker.picking(take.as_ref()).count() == 1
    }

    #[test]
    fn a_path_is_relative_to_the_recipe() {
        for pattern in ["raw/a/walk.bvh", "raw/*/w*.bvh", "raw/**/*.bvh", "raw/**", "raw/", "./raw/a", "../anim/raw/*"]
        {
            assert!(picks(pattern, "game/anim/raw/a/walk.bvh"), "{pattern}");
            assert!(!picks(pattern, "raw/a/walk.bvh"), "{pattern}");
        }
        assert!(!picks("raw/*.bvh", "game/anim/raw/a/walk.bvh"));
        assert!(!picks("raw/a/wal", "game/anim/raw/a/walk.bvh"));
    }

    #[test]
    fn a_bare_name_matches_at_any_depth_but_no_folder_above_the_recipe() {
        assert!(picks("w*.bvh", "game/anim/raw/a/Walk.BVH") && picks("w*.bvh", "elsewhere/walk.bvh"));
        assert!(picks("raw", "game/anim/old/raw/walk.bvh"));
        assert!(!picks("game", "game/anim/walk.bvh") && !picks("*game*", "game/walk.bvh"));
    }

    #[test]
    fn brackets_may_be_part_of_a_name() {
        assert!(picks("take[1].bvh", "take[1].bvh") && picks("take[1].bvh", "take1.bvh"));
        assert!(picks("raw/take[.bvh", "game/anim/raw/take[.bvh"));
        assert!(picks("d [x]/*.bvh", "game/anim/d [x]/walk.bvh"));
    }
}
