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

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use retarget_formats::files::{Files, digest};

use crate::disk::{DISK, ReadOptions};

pub(crate) use self::cache::Cache;
pub use self::choices::Choices;
use retarget_author::edit::Edit;
use retarget_core::error::{Result, Warning, WarningKind};
use retarget_formats::toml::Source;
use retarget_formats::{TakeList, text};

use self::pattern::Pattern;
use self::picker::Picker;
use crate::take::actors::{Actor, Cast};
use crate::{Map, Options, SaveFormat, SaveOptions, Take};

/// The most unused entries that a warning names, since a run of one take leaves most of a large recipe unused.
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
    /// The format of the files in an output folder. By default it is .glb, or on a skeleton that of its file.
    pub format: Option<SaveFormat>,
    /// See [`ReadOptions::allow_outside_files`].
    pub allow_outside_files: bool,
    /// Where the takes, maps and other files that the recipe names are read from, if not from the disk.
    pub files: Option<Arc<dyn Files>>,
    /// Choices that win over all in the file, as the command's flags do.
    pub overriding: Choices,
    /// Corrections that win over the maps in files, for the character and for every take and reference.
    pub overriding_map: Map,
    file: Option<PathBuf>,
    common: Choices,
    overrides: Picker<Rule>,
    cuts: Picker<Cut>,
}

/// The choices of one `[[override]]` or `[[clip]]` entry, and the line that it is on.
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
    /// The part of the take to cut out; none for the whole take.
    pub part: Option<Part>,
    pub choices: Choices,
    /// How each reference take of the `choices` is read, in the same order.
    pub reference_reading: Vec<Reading>,
}

/// How to read a take: the maps that correct it, and which animation and actor of its file to use.
#[derive(Debug, Clone, Hash)]
pub(crate) struct Reading {
    maps: Vec<PathBuf>,
    animation: Option<String>,
    actor: Option<String>,
    /// The bits of the rate.
    source_fps: Option<u64>,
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
        parse::recipe(&text::decode(&DISK.read(path)?), path)
    }

    /// Reads the text of a recipe. The paths in it stay as they are written.
    pub fn from_text(text: &str) -> Result<Self> {
        parse::recipe(text, Path::new("recipe"))
    }

    /// Reads a recipe's tables from a JSON object. `name` stands for the file in messages, and the place of a mistake
    /// is its path, such as `edit[0].from`.
    pub fn from_json(name: &str, json: &str) -> Result<Self> {
        parse::recipe(Source::Json(json), Path::new(name))
    }

    /// The recipe with the keys of a JSON object winning over all in it, as the command's flags do. They are read as
    /// by [`from_json`](Self::from_json), but cannot be `override` or `clip`.
    pub fn overridden_by(self, name: &str, json: &str) -> Result<Self> {
        parse::overridden(self, json, Path::new(name))
    }

    /// The corrections to open the character with.
    pub fn map(&self) -> Result<Map> {
        Ok(Map::read(&self.character_maps(), &self.read_options())?.merged(self.overriding_map.clone()))
    }

    /// Reads a take, and gives each of its clips with the options for it. A take that is not cut is one clip.
    pub fn clips(&self, take: impl AsRef<Path>) -> Result<Vec<(Take, Options)>> {
        let list = TakeList::read(take.as_ref(), &self.read_options().reader())?;
        let jobs = self.jobs_in(take.as_ref(), list.as_ref());
        let cache = Cache::open(self, &jobs)?;
        let mut clips = Vec::new();
        for group in jobs.chunk_by(Job::shares_take_with) {
            let whole = cache.take(&group[0])?;
            clips.extend(clips_of(&whole, group)?.into_iter().map(|(clip, options)| (clip.into_owned(), options)));
        }
        Ok(clips)
    }

    /// Gives the [`clips`](Self::clips) of a take that is already read. The recipe's maps and references are not
    /// applied to it.
    pub fn clips_of<'a>(&self, take: &'a Take) -> Result<Vec<(Cow<'a, Take>, Options)>> {
        clips_of(take, &self.jobs(&take.path))
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub(crate) fn character_maps(&self) -> Vec<PathBuf> {
        [&self.common.maps[..], &self.overriding.maps].concat()
    }

    /// The clips of a take: at least one, and all with the same maps and references.
    pub(crate) fn jobs(&self, take: &Path) -> Vec<Job> {
        let shared = self.choices_for(take);
        // A second take and a reference are read as they would be if they were converted.
        let reading = |take: &Path| Reading::of(&self.choices_for(take).under(&self.overriding));
        let job = |name: &str, part, choices: Choices| {
            let mut choices = choices.under(&self.overriding);
            retarget_author::supply_maps(&mut choices.edits, &|take| reading(take).maps);
            let reference_reading = choices.references.iter().map(|take| reading(take)).collect();
            Job { take: take.to_owned(), name: name.to_owned(), part, choices, reference_reading }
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

    /// The choices at the top of the file, under those of each override that picks the take.
    fn choices_for(&self, take: &Path) -> Choices {
        self.overrides.picking(take).fold(self.common.clone(), |choices, rule| choices.under(&rule.choices))
    }

    /// The [`jobs`](Self::jobs) of a file that may hold several animations or actors. Unless the file is cut, each of
    /// those gives a clip under its own name.
    pub(crate) fn jobs_in(&self, take: &Path, list: Option<&TakeList>) -> Vec<Job> {
        let jobs = self.jobs(take);
        let ([whole @ Job { part: None, .. }], Some(list)) = (&jobs[..], list) else { return jobs };
        let of_animation = |name: &String| {
            let choices = Choices { animation: Some(name.clone()), ..whole.choices.clone() };
            Job { name: name.clone(), choices, ..whole.clone() }
        };
        let has_several = list.names.len() > 1;
        let names = whole.choices.animation.as_ref().map_or(&list.names[..], std::slice::from_ref);
        let animations = if has_several { names.iter().map(of_animation).collect() } else { jobs.clone() };

        let mut may_have_actors = list.may_have_actors;
        let of_actors = |job: Job| {
            let options = ReadOptions { animation: job.choices.animation.clone(), ..self.read_options() };
            // The error of a take that cannot be read comes when it is converted.
            let Some(Ok(cast)) = may_have_actors.then(|| Cast::read(take, &options)) else { return vec![job] };
            may_have_actors = !cast.actors.is_empty();
            job.for_each_actor(&cast, has_several)
        };
        animations.into_iter().flat_map(of_actors).collect()
    }

    pub(crate) fn read_options(&self) -> ReadOptions {
        ReadOptions {
            allow_outside_files: self.allow_outside_files,
            files: self.files.clone(),
            ..ReadOptions::default()
        }
    }

    /// A warning if some entries pick none of the takes that the jobs read: their globs may be misspelt.
    pub(crate) fn unused(&self, jobs: &[Job]) -> Option<(PathBuf, Warning)> {
        let file = self.file.clone()?;
        let takes: BTreeSet<&Path> = jobs.iter().map(|job| job.take.as_path()).collect();
        let mut read = takes.clone();
        for Choices { references, edits, .. } in jobs.iter().map(|job| &job.choices) {
            read.extend(references.iter().map(PathBuf::as_path).chain(edits.iter().flat_map(|edit| edit.files())));
        }
        let idle = self.overrides.idle(&read).chain(self.cuts.idle(&takes).map(|cut| &cut.rule));
        let lines: Vec<&str> = idle.map(|rule| rule.line.as_str()).collect();
        let others = lines.len().saturating_sub(MOST_LINES);
        let places = lines[..lines.len() - others].join(", ")
            + &if others > 0 { format!(" and {others} more") } else { String::new() };
        let message = format!("no take matches the entry at {places}; paths are relative to the recipe");
        (!lines.is_empty()).then(|| (file, Warning::new(WarningKind::Unused, message)))
    }
}

fn clips_of<'a>(whole: &'a Take, jobs: &[Job]) -> Result<Vec<(Cow<'a, Take>, Options)>> {
    jobs.iter()
        .map(|job| Ok((job.cut(whole)?.map_or(Cow::Borrowed(whole), Cow::Owned), job.choices.options())))
        .collect()
}

impl Reading {
    fn of(Choices { maps, animation, actor, source_fps, .. }: &Choices) -> Self {
        Self {
            maps: maps.clone(),
            animation: animation.clone(),
            actor: actor.clone(),
            source_fps: source_fps.map(f64::to_bits),
        }
    }
}

impl Job {
    /// The files that the job names. No output may replace them, even if the job fails before it has read them.
    pub fn named_files(&self) -> impl Iterator<Item = &Path> {
        let named = [&self.take].into_iter().chain(&self.choices.maps).chain(&self.choices.references);
        named.map(PathBuf::as_path).chain(self.choices.edits.iter().flat_map(Edit::files))
    }

    /// A digest of all that decides the job's clip, apart from the contents of the files.
    pub fn digest(&self) -> u64 {
        let times = self.part.as_ref().map(|part| (part.from, part.to));
        // The options are hashed as debug text, so that a new option is included without a change here.
        digest((self.take_digest(), format!("{:?}", (times, self.choices.options()))))
    }

    /// A digest of all that decides how the job's whole take is read.
    pub fn take_digest(&self) -> u64 {
        digest((&self.take, &self.name, Reading::of(&self.choices), &self.choices.references, &self.reference_reading))
    }

    /// Whether two jobs are cut from the same animation and actor of the same file.
    pub fn shares_take_with(&self, other: &Self) -> bool {
        self.take == other.take
            && self.choices.animation == other.choices.animation
            && self.choices.actor == other.choices.actor
            && self.choices.source_fps == other.choices.source_fps
    }

    /// Splits the job into one for each wanted actor. `is_animation` says that the job is named after one of several
    /// animations, which then stays in the new names.
    fn for_each_actor(self, cast: &Cast, is_animation: bool) -> Vec<Self> {
        let wanted = self.choices.actor.as_ref();
        let actors = wanted.map_or_else(|| cast.performing(), |name| Vec::from_iter(cast.named(name)));
        let of_actor = |actor: &Actor| {
            let name = cast.clip_name(is_animation.then_some(&self.name), actor)?;
            let choices = Choices { actor: Some(actor.name.clone()), ..self.choices.clone() };
            Some(Self { name, choices, ..self.clone() })
        };
        let is_choice = wanted.is_some() || actors.len() > 1;
        let jobs: Vec<Self> = actors.into_iter().filter(|_| is_choice).filter_map(of_actor).collect();
        if jobs.is_empty() { vec![self] } else { jobs }
    }

    /// Cuts the job's part from the `whole` take. Returns none if the job uses all of it, to save a copy.
    pub fn cut(&self, whole: &Take) -> Result<Option<Take>> {
        let cut = |Part { from, to, file, line }: &Part| {
            whole.cut(&self.name, *from, *to).map_err(|error| error.in_file(file).at(line))
        };
        self.part.as_ref().map(cut).transpose()
    }
}
