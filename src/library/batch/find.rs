//! Expands files, folders, globs and lists into takes. Only this module decides which files in a folder are takes.

use std::collections::HashSet;
use std::io;
use std::path::{self, Path, PathBuf};

use retarget_core::error::{Error, ErrorKind, Result};
use retarget_formats::files::Files;
use retarget_formats::{TAKE_EXTENSIONS, TakeList, text};
use walkdir::{DirEntry, WalkDir};

use crate::disk::{self, DISK, ReadOptions};
use crate::library::glob::{Glob, split_at_wildcard};

/// A take that was found, and the subfolder of the output in which its clips go.
pub(super) struct Found {
    pub take: PathBuf,
    pub folder: PathBuf,
    /// The animations and actors that the file may hold. None for BVH of one skeleton, and for a file that cannot be
    /// read, whose error comes when it is converted.
    pub list: Option<TakeList>,
}

/// The result of a search for takes.
#[derive(Default)]
pub(super) struct Findings {
    /// The takes, in the order of their sources and by name within each. One that is named twice is listed once.
    pub takes: Vec<Found>,
    /// The lists that were read.
    pub lists: Vec<PathBuf>,
    /// The folders that were searched, and the files in them that may be takes. Only a change to one of these or to a
    /// list can change the findings.
    pub searched: Vec<PathBuf>,
    pub errors: Vec<Error>,
}

struct Search<'a> {
    options: &'a ReadOptions,
    /// Files and folders to skip even if they look like takes, as [normal](disk::normal) paths.
    passed_over: Vec<PathBuf>,
    findings: Findings,
}

pub(super) fn takes(sources: &[PathBuf], passed_over: &[&Path], options: &ReadOptions) -> Findings {
    let passed_over: Vec<_> = passed_over.iter().map(|path| disk::normal(path)).collect();
    let mut search = Search { options, passed_over, findings: Findings::default() };
    let named: Vec<PathBuf> = sources.iter().flat_map(|source| search.named_by(source)).collect();
    let has_several_folders = named.iter().filter(|path| path.is_dir()).count() > 1;
    for path in &named {
        let before = search.findings.takes.len();
        let (root, wild) = split_at_wildcard(path);
        if path.is_dir() {
            // Several folders keep their names, so that `library/*` means the same whoever expands it.
            let normal = disk::normal(path);
            let folder = normal.file_name().filter(|_| has_several_folders).unwrap_or_default();
            search.below(path, Path::new(""), folder.as_ref());
        } else if !path.exists() && wild != Path::new("") {
            let wants_folders = path.to_string_lossy().ends_with(path::is_separator);
            search.glob(root, &if wants_folders { wild.join("*") } else { wild });
        } else {
            search.findings.takes.push(Found::new(path.clone(), PathBuf::new(), options));
        }
        if search.findings.takes.len() == before {
            let help = format!("a take has an animation, and its name ends in .{}", TAKE_EXTENSIONS.join(" or ."));
            let error = Error::new(ErrorKind::Io, "no take is found there");
            search.findings.errors.push(error.in_file(path).with_help(help));
        }
    }
    let mut seen = HashSet::new();
    search.findings.takes.retain(|found| seen.insert(disk::normal(&found.take)));
    search.findings
}

/// The paths in a list file, one a line, without blank lines and comments. Quotes are removed, since file managers add
/// them to copied paths.
fn listed(list: &Path) -> Result<Vec<PathBuf>> {
    let bytes = DISK.read(list)?;
    let text = text::decode(&bytes);
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let paths: Vec<PathBuf> = lines.map(|line| line.trim_matches('"').into()).collect();
    if paths.is_empty() {
        return Err(Error::invalid("the list is empty").in_file(list).with_help("write one path on each line"));
    }
    Ok(paths)
}

impl Search<'_> {
    /// The paths that a source stands for: the lines of an `@LIST`, or else the source itself.
    fn named_by(&mut self, source: &Path) -> Vec<PathBuf> {
        let Some(list) = source.to_str().and_then(|name| name.strip_prefix('@')).filter(|_| !source.exists()) else {
            return vec![source.to_owned()];
        };
        self.findings.lists.push(list.into());
        listed(list.as_ref()).map_err(|error| self.findings.errors.push(error)).unwrap_or_default()
    }

    /// Adds the takes that the glob `wild` matches under `root`. Leading names that are existing folders, such as
    /// `takes [old]`, are taken literally. The output mirrors the folders from the first real wildcard on.
    fn glob(&mut self, mut root: PathBuf, wild: &Path) {
        let mut names = wild.iter().peekable();
        while let Some(name) = names.next_if(|name| root.join(name).is_dir()) {
            root.push(name);
        }
        self.below(root.strip_prefix(".").unwrap_or(&root), &names.collect::<PathBuf>(), Path::new(""));
    }

    /// Adds the takes in `root` that a `pattern` covers, or all if it is empty. Their tree is mirrored in `folder`.
    fn below(&mut self, root: &Path, pattern: &Path, folder: &Path) {
        let glob = Glob::new(pattern, true);
        let start = if root == Path::new("") { Path::new(".") } else { root };
        let relative = |path: &Path| path.strip_prefix(start).unwrap_or(Path::new("")).to_owned();
        let is_wanted = |path: &Path| {
            let has_named_extension = pattern.extension().is_some_and(|named| path.extension() == Some(named));
            is_take(path) && glob.covers(path) || has_named_extension && glob.matches(path)
        };
        let is_searched = |path: &Path| !is_passed_over(path, &self.passed_over) && glob.leads_into(&relative(path));
        let is_entered = |entry: &DirEntry| entry.depth() == 0 || is_searched(entry.path());
        let Findings { takes, searched, errors, .. } = &mut self.findings;
        searched.push(start.to_owned());
        for entry in WalkDir::new(start).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_entered) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => searched.push(entry.into_path()),
                Ok(entry) if entry.file_type().is_file() && is_wanted(&relative(entry.path())) => {
                    let take = relative(entry.path());
                    let folder = folder.join(take.parent().unwrap_or(Path::new("")));
                    takes.extend(Some(Found::new(root.join(take), folder, self.options)).filter(Found::has_takes));
                    searched.push(entry.into_path());
                }
                Ok(_) => {}
                // A cycle of links has no I/O error. A broken link matters only if it is named like a take.
                Err(error) => {
                    let path = error.path().unwrap_or(start);
                    let matters = |cause: &&io::Error| match cause.kind() {
                        io::ErrorKind::NotFound => is_wanted(&relative(path)),
                        _ => glob.leads_into(&relative(path)),
                    };
                    errors.extend(error.io_error().filter(matters).map(|cause| disk::failure("read", path, cause)));
                }
            }
        }
    }
}

impl Found {
    fn new(take: PathBuf, folder: PathBuf, options: &ReadOptions) -> Self {
        Self { list: TakeList::read(&take, &options.reader()).ok().flatten(), take, folder }
    }

    /// Whether the file holds a take. A model without animations does not, and an earlier output never counts.
    fn has_takes(&self) -> bool {
        self.list.as_ref().is_none_or(|list| (!list.names.is_empty() || list.may_have_actors) && !list.is_output)
    }
}

fn is_take(path: &Path) -> bool {
    path.extension().is_some_and(|found| TAKE_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Whether a search skips a path: it is in `passed_over`, or is hidden, like the `._walk.bvh` that macOS leaves beside
/// `walk.bvh` on other disks.
fn is_passed_over(path: &Path, passed_over: &[PathBuf]) -> bool {
    let Some(name) = path.file_name() else { return false };
    let is_it =
        |other: &PathBuf| other.file_name() == Some(name) && same_file::is_same_file(other, path).unwrap_or(false);
    name.as_encoded_bytes().starts_with(b".") || passed_over.iter().any(is_it)
}
