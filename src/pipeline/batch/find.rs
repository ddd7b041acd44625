//! From files, folders, globs and lists to takes. This alone decides what in a folder is one.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, ErrorKind, Result};
use crate::formats::{Catalogue, ReadOptions, TAKE_EXTENSIONS, files, text};
use crate::pipeline::recipe::split_at_wildcard;

/// A take, and the folder below the output's in which its clips go.
pub(super) struct Found {
    pub take: PathBuf,
    pub folder: PathBuf,
    /// None for BVH, and for a file that cannot be read, whose error comes when it is converted.
    pub catalogue: Option<Catalogue>,
}

struct Search<'a> {
    options: &'a ReadOptions,
    /// What is no take even if it looks like one, as [normal](files::normal) paths.
    passed_over: Vec<PathBuf>,
    found: Vec<Found>,
    errors: Vec<Error>,
}

/// The takes in the order of their `sources`, and by name within each. One that is named twice comes once.
pub(super) fn takes(
    sources: &[PathBuf],
    passed_over: &[&Path],
    options: &ReadOptions,
    errors: &mut Vec<Error>,
) -> Vec<Found> {
    let mut named = Vec::new();
    for source in sources {
        match source.to_str().and_then(|name| name.strip_prefix('@')).filter(|_| !source.exists()) {
            Some(list) => named.extend(listed(list.as_ref()).map_err(|error| errors.push(error)).unwrap_or_default()),
            None => named.push(source.clone()),
        }
    }
    let passed_over: Vec<_> = passed_over.iter().map(|path| files::normal(path)).collect();
    let mut search = Search { options, passed_over, found: Vec::new(), errors: Vec::new() };
    let has_several_folders = named.iter().filter(|path| path.is_dir()).count() > 1;
    for path in &named {
        let before = search.found.len();
        if path.is_dir() {
            // Several folders keep their names, so that `library/*` means the same whoever expands it.
            let normal = files::normal(path);
            search.folder(path, normal.file_name().filter(|_| has_several_folders).unwrap_or_default().as_ref());
        } else if !path.exists() && split_at_wildcard(path).1 != Path::new("") {
            search.glob(path);
        } else {
            search.found.push(Found::new(path.clone(), PathBuf::new(), options));
        }
        if search.found.len() == before {
            let help = format!("a take has an animation, and its name ends in .{}", TAKE_EXTENSIONS.join(" or ."));
            search.errors.push(Error::new(ErrorKind::Io, "no take is found there").in_file(path).with_help(help));
        }
    }
    errors.append(&mut search.errors);
    let mut seen = HashSet::new();
    search.found.into_iter().filter(|found| seen.insert(files::normal(&found.take))).collect()
}

/// The lines of a list, but for blank ones and comments. File managers copy paths in quotes.
fn listed(list: &Path) -> Result<Vec<PathBuf>> {
    let bytes = files::read(list)?;
    let text = text::decode(&bytes);
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let paths: Vec<PathBuf> = lines.map(|line| line.trim_matches('"').into()).collect();
    if paths.is_empty() {
        return Err(Error::invalid("the list is empty").in_file(list).with_help("write one path on each line"));
    }
    Ok(paths)
}

impl Search<'_> {
    /// Adds the takes in `root`, whose tree is mirrored in `folder`.
    fn folder(&mut self, root: &Path, folder: &Path) {
        let is_wanted = |entry: &DirEntry| entry.depth() == 0 || !is_passed_over(entry.path(), &self.passed_over);
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_take(entry.path()) => {
                    self.found.extend(Found::below(root, entry.into_path(), folder, self.options));
                }
                Ok(_) => {}
                // A link that leads in a circle has no such cause, and one that leads nowhere matters only to a take.
                Err(error) => {
                    let (path, cause) = (error.path().unwrap_or(root), error.io_error());
                    let matters = |cause: &&io::Error| is_take(path) || cause.kind() != io::ErrorKind::NotFound;
                    self.errors.extend(cause.filter(matters).map(|cause| files::failure("read", path, cause)));
                }
            }
        }
    }

    /// The tree is mirrored from the first name that has a wildcard.
    fn glob(&mut self, pattern: &Path) {
        let root = split_at_wildcard(pattern).0;
        let root = root.strip_prefix(".").unwrap_or(&root);
        for entry in glob::glob(&pattern.to_string_lossy()).into_iter().flatten() {
            match entry {
                Ok(path) => {
                    let mut wild = path.ancestors().take_while(|&path| path != root);
                    if wild.any(|path| is_passed_over(path, &self.passed_over)) {
                        continue;
                    }
                    if path.is_dir() {
                        self.folder(&path, &relative(&path, root));
                    } else if is_take(&path) || pattern.extension().is_some_and(|named| path.extension() == Some(named))
                    {
                        self.found.extend(Found::below(root, path, Path::new(""), self.options));
                    }
                }
                Err(error) => self.errors.push(files::failure("read", error.path(), error.error())),
            }
        }
    }
}

impl Found {
    fn new(take: PathBuf, folder: PathBuf, options: &ReadOptions) -> Self {
        Self { catalogue: Catalogue::read(&take, options).ok().flatten(), take, folder }
    }

    /// A file that a search came upon, unless it is a model without animations or an earlier output.
    fn below(root: &Path, take: PathBuf, folder: &Path, options: &ReadOptions) -> Option<Self> {
        let folder = folder.join(relative(take.parent().unwrap_or(root), root));
        let has_takes = |catalogue: &Catalogue| !catalogue.names.is_empty() && !catalogue.is_output;
        Some(Self::new(take, folder, options)).filter(|found| found.catalogue.as_ref().is_none_or(has_takes))
    }
}

/// Only plain names are kept, so that it cannot lead out of the folder that it is joined to.
fn relative(path: &Path, root: &Path) -> PathBuf {
    let below = path.strip_prefix(root).unwrap_or(Path::new("")).components();
    below.filter(|part| matches!(part, std::path::Component::Normal(_))).collect()
}

fn is_take(path: &Path) -> bool {
    path.extension().is_some_and(|found| TAKE_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Hidden files include the `._walk.bvh` that macOS leaves beside `walk.bvh` on other disks.
fn is_passed_over(path: &Path, passed_over: &[PathBuf]) -> bool {
    let Some(name) = path.file_name() else { return false };
    let is_it =
        |other: &PathBuf| other.file_name() == Some(name) && same_file::is_same_file(other, path).unwrap_or(false);
    name.as_encoded_bytes().starts_with(b".") || passed_over.iter().any(is_it)
}
