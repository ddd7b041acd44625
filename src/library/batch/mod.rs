//! Many takes onto one character.
//!
//! [`find`] turns folders, globs and lists into takes. The [`plan`] gives each of their clips an output, under one of
//! the [`names`]. A [`run`] asks the [`journal`] what is already done, and shares the rest among threads. Each clip
//! goes through the [`work`] and is written, unless several are saved [`together`]. The [`reports`] come last. A
//! [`watched`] preview follows the same plan, but keeps everything in memory.

mod find;
mod journal;
mod names;
mod plan;
mod reports;
mod run;
mod together;
mod watched;
mod work;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::OnceLock;

use retarget_formats::files::digest;

use self::plan::{Layout, Plan};
pub use self::watched::{WatchUpdate, WatchedPreview};
use super::outcome::Outcome;
use crate::disk;
use retarget_core::error::{Error, Result};

use super::report::ReportFormat;
use crate::{Character, Map, PreviewOptions, Recipe};

/// The file that holds this code, if that is not the process's executable.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Converts a library of takes, on all cores, redoing only what has changed since the last run.
///
/// ```
/// use mocap_retarget::Batch;
///
/// # let out = tempfile::tempdir().unwrap();
/// let mut batch = Batch::new(["mocap"], "rigs/hero.gltf", out.path());
/// batch.recipe.save.animation_only = true;
/// for clip in batch.run(|_progress| {})?.clips {
///     println!("{}: {} frames", clip.output.display(), clip.result?.frames);
/// }
/// # Ok::<(), mocap_retarget::Error>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Batch {
    /// The takes to convert: files, folders, globs, and lists of those as `@FILE`.
    pub clips: Vec<PathBuf>,
    /// The character's file: .gltf, .glb, .vrm or .fbx, or also .bvh with `is_skeleton`.
    pub character: PathBuf,
    /// Whether `character` is read for its skeleton alone.
    pub is_skeleton: bool,
    /// Where to write: a folder for one file a clip, or one file for all clips, whose extension gives its format.
    pub output: PathBuf,
    /// The options, edits and maps for the clips.
    pub recipe: Recipe,
    /// Reports to write, each .json or .html.
    pub reports: Vec<PathBuf>,
    /// How a preview is drawn.
    pub picture: PreviewOptions,
    /// How many clips are worked on at once. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Whether to redo even the outputs that are up to date, and to replace files that would otherwise be kept.
    pub force: bool,
    /// Whether to measure every clip and inspect its take, even if no report or limit needs that.
    pub measure: bool,
}

/// How far a [`Batch`] has come.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The stage that the batch is in.
    pub stage: Stage,
    /// How many clips or pictures are finished.
    pub done: usize,
    /// How many clips or pictures the stage has in all.
    pub total: usize,
    /// The share of the stage's work that is done, from 0 to 1. Long takes go first, so it runs ahead of the count.
    pub share: f64,
}

/// A part of a [`Batch`]'s work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Converting the clips that are not up to date.
    Converting,
    /// Drawing the frames of a GIF, or the pictures of a report.
    Drawing,
}

impl Batch {
    /// Makes a batch with every choice at its default.
    pub fn new(
        clips: impl IntoIterator<Item = impl Into<PathBuf>>,
        character: impl Into<PathBuf>,
        output: impl Into<PathBuf>,
    ) -> Self {
        Self {
            clips: clips.into_iter().map(Into::into).collect(),
            character: character.into(),
            is_skeleton: false,
            output: output.into(),
            recipe: Recipe::default(),
            reports: Vec::new(),
            picture: PreviewOptions::default(),
            threads: None,
            force: false,
            measure: false,
        }
    }

    /// Names the file that holds this code, where that is a plug-in and not the process's executable. Batches redo
    /// their clips when it changes. Only the first call counts.
    pub fn set_program(path: PathBuf) {
        PROGRAM.get_or_init(|| path);
    }

    /// Refuses the names of the output and the reports as [`run`](Self::run) would, without reading anything.
    pub fn check(&self) -> Result<()> {
        Layout::of(&self.output)?;
        for report in &self.reports {
            ReportFormat::of(report)?;
            if disk::normal(report) == disk::normal(&self.output) {
                return Err(Error::invalid("the report would overwrite the output").in_file(report));
            }
        }
        Ok(())
    }

    /// Converts the clips and writes the reports. `progress` is called from any thread, by one at a time.
    ///
    /// A bad character, map or reference is an error, and only the reports are written. A bad clip is part of the
    /// [`Outcome`], and the rest go on. Each file appears whole or not at all, and none replaces an input.
    ///
    /// Without [`force`](Self::force), a file in the output folder is replaced only if it is an unchanged output, and
    /// a file of several clips only if it loses none to a failure.
    pub fn run(&self, progress: impl FnMut(Progress) + Send) -> Result<Outcome> {
        self.check()?;
        let plan = Plan::new(self)?;
        // The error that ended the run matters more than one in reporting it.
        run::run(self, &plan, progress).inspect_err(|error| drop(reports::write_failure(self, &plan, error)))
    }

    /// Writes the reports of a batch that could not be run, as when its recipe is bad.
    pub fn report_failure(&self, error: &Error) -> Result<()> {
        self.check()?;
        reports::write_failure(self, &Plan::new(self)?, error)
    }

    fn open_character(&self, map: &Map) -> Result<Character> {
        let read = if self.is_skeleton { Character::read_skeleton } else { Character::read };
        read(&self.character, map, &self.recipe.read_options())
    }

    /// A digest of all that decides the character, apart from the contents of the files.
    fn character_digest(&self) -> u64 {
        let maps = (self.recipe.character_maps(), format!("{:?}", self.recipe.overriding_map));
        digest((&self.character, self.is_skeleton, maps, self.recipe.allow_outside_files))
    }
}

impl Progress {
    fn drawing(done: usize, total: usize) -> Self {
        Self { stage: Stage::Drawing, done, total, share: done as f64 / total.max(1) as f64 }
    }
}
