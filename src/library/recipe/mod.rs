//! A project file: which clips each take gives, and with which choices.
//!
//! A clip's [`Choices`] are layers, of which later ones win: the top of the file, each `[[override]]` that matches its
//! take, its own `[[clip]]`, and the caller's. [`parse`] reads the layers, a [`Picker`] finds those of a take, and
//! [`Cache`] opens the maps and references that they name.

mod cache;
mod choices;
pub(crate) mod parse;
mod pattern;
mod picker;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(crate) use self::cache::Cache;
pub use self::choices::Choices;
use self::pattern::Pattern;
use self::picker::Picker;
use retarget_author::edit::Edit;
use retarget_core::error::{Result, Warning, WarningKind};
use retarget_formats::{ReadOptions, TakeList, files, text};

use crate::{Map, Options, SaveFormat, SaveOptions, Take};

/// A run of one take leaves most of a large recipe idle, and a warning names only this many of its entries.
const MOST_LINES: usize = 5;

/// Options, maps and reference takes for a library, and the clips to cut from its takes. The default changes nothing.
///
/// ```toml
/// fps = 60                    # for every clip
///
/// [[override]]                # for some takes
/// match = "studio_b/**"
/// map = "studio_b.toml"
///
/// [[clip]]                    # a part of a take, in seconds
/// take = "session.bvh"
/// name = "walk"
/// from = 1.5
/// to = 4.0
/// ```
///
/// A [`Batch`](crate::Batch) applies one to many files. This applies it to one:
///
/// ```no_run
/// # use mocap_retarget::{Character, Recipe};
/// let recipe = Recipe::open("game.toml")?;
/// let hero = Character::open_with("hero.glb", &recipe.map()?)?;
/// let clips = recipe.clips("session.bvh")?;
/// let motions: Result<Vec<_>, _> = clips.iter().map(|(take, options)| hero.retarget(take, options)).collect();
/// hero.save_with(&motions?, "moves.glb", &recipe.save)?;
/// # Ok::<(), mocap_retarget::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Recipe {
    /// How the clips are added to the character's file.
    pub save: SaveOptions,
    /// Of the files in an output folder. By default it is .glb, or .bvh on a BVH skeleton.
    pub format: Option<SaveFormat>,
    /// See [`ReadOptions::allow_outside_files`].
    pub allow_outside_files: bool,
    /// Choices that win over all in the file, as the command's flags do.
    pub overriding: Choices,
    file: Option<PathBuf>,
    common: Choices,
    overrides: Picker<Rule>,
    cuts: Picker<Cut>,
}

/// Choices for some takes.
#[derive(Debug, Clone, Default)]
struct Rule {
    choices: Choices,
    line: String,
}

/// A `[[clip]]` entry. Times are in seconds.
#[derive(Debug, Clone, Default)]
struct Cut {
    rule: Rule,
    name: String,
    from: f64,
    to: Option<f64>,
}

/// The unit of work: a named clip from a file, with all that was chosen for it.
#[derive(Debug, Clone)]
pub(crate) struct Job {
    pub take: PathBuf,
    pub name: String,
    /// None for the whole take.
    pub part: Option<Part>,
    pub choices: Choices,
    /// The buffers that a .gltf take names.
    pub side_files: Vec<PathBuf>,
}

/// The times of a [`Cut`], and where it was written.
#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub from: f64,
    pub to: Option<f64>,
    file: PathBuf,
    line: String,
}

impl Recipe {
    /// Reads a TOML file. The paths in it are relative to its folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        parse::recipe(&text::decode(&files::read(path)?), path)
    }

    /// The corrections to open the character with.
    pub fn map(&self) -> Result<Map> {
        Map::open_all(&self.character_maps())
    }

    /// Reads a take, and gives each of its clips with the options for it. A take that is not cut is one clip.
    pub fn clips(&self, take: impl AsRef<Path>) -> Result<Vec<(Take, Options)>> {
        let catalogue = TakeList::read(take.as_ref(), &self.read_options())?;
        let jobs = self.jobs_in(take.as_ref(), catalogue.as_ref());
        let cache = Cache::open(self, &jobs)?;
        let mut clips = Vec::new();
        for group in jobs.chunk_by(Job::shares_take_with) {
            let whole = cache.take(&group[0])?;
            for job in group {
                clips.push((job.cut(&whole)?.unwrap_or_else(|| whole.clone()), job.choices.options()));
            }
        }
        Ok(clips)
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub(crate) fn character_maps(&self) -> Vec<PathBuf> {
        [&self.common.maps[..], &self.overriding.maps].concat()
    }

    /// The clips of a take: at least one, and all with the same maps and references.
    pub(crate) fn jobs(&self, take: &Path) -> Vec<Job> {
        let overrides = self.overrides.picking(take);
        let shared = overrides.fold(self.common.clone(), |choices, rule| choices.under(&rule.choices));
        let job = |name: &str, part, choices: Choices| Job {
            take: take.to_owned(),
            name: name.to_owned(),
            part,
            choices: choices.under(&self.overriding),
            side_files: Vec::new(),
        };
        let of_cut = |Cut { rule, name, from, to }: &Cut| {
            let part =
                Part { from: *from, to: *to, file: self.file.clone().unwrap_or_default(), line: rule.line.clone() };
            job(name, Some(part), shared.clone().under(&rule.choices))
        };
        let cuts: Vec<Job> = self.cuts.picking(take).map(of_cut).collect();
        if cuts.is_empty() {
            return vec![job(&take.file_stem().unwrap_or_default().to_string_lossy(), None, shared)];
        }
        cuts
    }

    /// The same, but a file of several animations that is not cut gives a clip for each, under its name.
    pub(crate) fn jobs_in(&self, take: &Path, catalogue: Option<&TakeList>) -> Vec<Job> {
        let mut jobs = self.jobs(take);
        for job in &mut jobs {
            // A file that cannot be read is reported by its edit.
            let named = job.choices.edits.iter().flat_map(Edit::files);
            let is_text = |path: &&Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gltf"));
            let others = named.filter(is_text).filter_map(|path| TakeList::read(path, &self.read_options()).ok()?);
            job.side_files = others.flat_map(|other| other.side_files).collect();
            job.side_files.extend(catalogue.iter().flat_map(|own| own.side_files.iter().cloned()));
        }
        let Some(TakeList { names, .. }) = catalogue else { return jobs };
        let ([whole @ Job { part: None, .. }], [_, _, ..]) = (&jobs[..], &names[..]) else { return jobs };
        let of_animation = |name: &String| {
            let choices = Choices { animation: Some(name.clone()), ..whole.choices.clone() };
            Job { name: name.clone(), choices, ..whole.clone() }
        };
        whole.choices.animation.as_ref().map_or(&names[..], std::slice::from_ref).iter().map(of_animation).collect()
    }

    /// For the character, and for listing a file's animations.
    pub(crate) fn read_options(&self) -> ReadOptions {
        ReadOptions { animation: None, allow_outside_files: self.allow_outside_files }
    }

    /// A warning if some entries pick none of these takes: their globs may be misspelt.
    pub(crate) fn unused<'a>(&self, takes: impl Iterator<Item = &'a Path>) -> Option<(PathBuf, Warning)> {
        let file = self.file.clone()?;
        let takes: BTreeSet<&Path> = takes.collect();
        let idle = self.overrides.idle(&takes).chain(self.cuts.idle(&takes).map(|cut| &cut.rule));
        let lines: Vec<&str> = idle.map(|rule| rule.line.as_str()).collect();
        let others = lines.len().saturating_sub(MOST_LINES);
        let places = lines[..lines.len() - others].join(", ")
            + &if others > 0 { format!(" and {others} more") } else { String::new() };
        let message = format!("no take matches the entry at {places}; paths are relative to the recipe");
        (!lines.is_empty()).then(|| (file, Warning::new(WarningKind::Unused, message)))
    }
}

impl Job {
    /// The files that it is made from, beside the character's.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let named =
            [&self.take].into_iter().chain(&self.side_files).chain(&self.choices.maps).chain(&self.choices.references);
        named.map(PathBuf::as_path).chain(self.choices.edits.iter().flat_map(Edit::files))
    }

    /// Whether two jobs are cut from the same animation of the same file.
    pub fn shares_take_with(&self, other: &Self) -> bool {
        self.take == other.take && self.choices.animation == other.choices.animation
    }

    /// Its part of the take; none if it is the `whole`, which is then not copied.
    pub fn cut(&self, whole: &Take) -> Result<Option<Take>> {
        let cut = |Part { from, to, file, line }: &Part| {
            whole.cut(&self.name, *from, *to).map_err(|error| error.in_file(file).at(line))
        };
        self.part.as_ref().map(cut).transpose()
    }
}
