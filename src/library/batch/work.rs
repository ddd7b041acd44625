//! One clip of a batch, from its take to its file.

use std::sync::{Arc, OnceLock};

use retarget_core::data::poses::WorldClip;
use retarget_core::error::Result;
use retarget_formats::files::{Files, Inputs, Stamp, digest};

use super::Batch;
use super::journal::Journal;
use super::plan::{Layout, Output, Plan};
use crate::disk::{DISK, write};
use crate::library::outcome::Converted;
use crate::library::recipe::{Cache, Job};
use crate::library::threads;
use crate::{Character, Map, Motion, SaveFormat, Take};

/// What all the clips of a run share.
pub(super) struct Run<'a> {
    pub batch: &'a Batch,
    pub plan: &'a Plan,
    pub cache: Cache,
    pub threads: usize,
    /// The record of earlier runs. None for a preview, and for a lone clip, which is as quickly made as checked.
    pub journal: Option<Journal>,
    map: Map,
    /// The character, opened by the first thread that needs it while the others read takes.
    character: OnceLock<Result<Character>>,
    /// The digest of the settings that all outputs share.
    settings: u64,
}

/// A take that several clips are cut from. It is read for the first of them, and freed with the last.
pub(super) type SharedTake = Arc<OnceLock<Result<Take>>>;

impl<'a> Run<'a> {
    pub fn new(batch: &'a Batch, plan: &'a Plan, threads: usize) -> Result<Self> {
        let folder = match plan.layout {
            Layout::FileEach => Some(batch.output.as_path()),
            Layout::OneFile => batch.output.parent(),
            Layout::Preview => None,
        };
        // The version alone would not tell two builds apart.
        let program = super::PROGRAM.get().cloned().or_else(|| std::env::current_exe().ok());
        let program = (env!("CARGO_PKG_VERSION"), program.and_then(|path| DISK.stamp(&path)));
        Ok(Self {
            batch,
            plan,
            map: batch.recipe.map()?,
            cache: Cache::open(&batch.recipe, &plan.jobs)?,
            threads,
            journal: folder.filter(|_| plan.jobs.len() > 1).map(Journal::open),
            character: OnceLock::new(),
            settings: digest((program, batch.character_digest(), format!("{:?}", batch.recipe.save))),
        })
    }

    pub fn character(&self) -> Result<&Character> {
        self.character.get_or_init(|| self.batch.open_character(&self.map)).as_ref().map_err(Clone::clone)
    }

    /// Whether the character has turned out to be bad, so that reading more takes is in vain.
    pub fn is_hopeless(&self) -> bool {
        self.character.get().is_some_and(Result::is_err)
    }

    pub fn measures(&self, job: &Job) -> bool {
        !self.batch.reports.is_empty() || !job.choices.limits.is_empty() || self.batch.measure
    }

    /// The digest of all that an output's bytes depend on, apart from the contents of its inputs.
    pub fn settings(&self, output: &Output) -> u64 {
        digest((self.settings, self.plan.jobs[output.jobs.clone()].iter().map(Job::digest).collect::<Vec<_>>()))
    }

    pub fn record(&self, output: &Output, written: Stamp, inputs: Inputs, clips: Vec<Converted>) {
        if let Some(journal) = &self.journal {
            journal.record(&output.path, written, self.settings(output), inputs, clips);
        }
    }

    /// The motion of a job, and what is known of it before it is measured.
    pub fn retarget(&self, job: &Job, take: SharedTake) -> Result<(Motion, Converted)> {
        let whole = take.get_or_init(|| self.cache.take(job)).as_ref().map_err(Clone::clone)?;
        let part = job.cut(whole)?;
        let take = part.as_ref().unwrap_or(whole);
        let motion = self.character()?.retarget(take, &job.choices.options())?;
        let converted = Converted {
            frames: motion.frames(),
            duration: motion.duration(),
            is_loop: motion.is_loop(),
            choices: motion.choices().to_vec(),
            warnings: [take.warnings(), motion.own_warnings()].concat(),
            character_warnings: motion.character_warnings().to_vec(),
            reference: self.cache.reference(job, whole).map(|path| path.display().to_string()),
            contacts: Vec::new(),
            quality: None,
            inspection: self.batch.measure.then(|| take.inspection()),
        };
        Ok((motion, converted))
    }

    /// Converts and measures a job. If it has a file of its own, that is written, unless one that is up to date
    /// is `kept` from an earlier run.
    ///
    /// The motion is given back only if a file of several clips still needs it.
    pub fn convert(&self, index: usize, take: SharedTake, kept: Option<Stamp>) -> Result<(Converted, Option<Motion>)> {
        let job = &self.plan.jobs[index];
        let output = self.plan.output_of(index);
        let (motion, mut converted) = self.retarget(job, take)?;
        let character = self.character()?;
        let has_own_file = self.plan.has_file_each();
        let save = || (has_own_file && kept.is_none()).then(|| self.save(character, &motion, output));
        let measure = || self.measures(job).then(|| character.measure(&motion));
        let (saved, quality) = threads::both(self.threads > self.plan.jobs.len() && self.measures(job), save, measure);
        let file = saved.transpose()?.or(kept);
        converted.quality = quality.transpose()?;
        if converted.quality.is_some() {
            converted.contacts = motion.contacts();
        }
        if let Some(file) = file.filter(|_| has_own_file) {
            self.record(output, file, character.inputs_with(std::slice::from_ref(&motion)), vec![converted.clone()]);
        }
        let needed = (!has_own_file && kept.is_none()).then_some(motion);
        let needs_poses = !SaveFormat::of(&output.path).is_ok_and(SaveFormat::holds_character);
        Ok((converted, if needs_poses { needed } else { needed.map(without_poses) }))
    }

    /// Writes the file of one clip. In an output folder the batch chose the name, so a user's file of that name is kept
    /// unless the batch is forced.
    fn save(&self, character: &Character, motion: &Motion, output: &Output) -> Result<Stamp> {
        let motions = std::slice::from_ref(motion);
        let parts = character.encode_for(motions, &output.path, &self.batch.recipe.save)?;
        if self.plan.layout == Layout::FileEach && !self.batch.force {
            write::check_replaceable(&output.path)?;
        }
        write::write(&output.path, &parts, &character.inputs_with(motions))
    }
}

/// Frees a motion's poses but keeps their number and rate, which is all that glTF output needs. Poses are most of a
/// motion's memory, and thousands of motions may wait for one file.
fn without_poses(mut motion: Motion) -> Motion {
    let blank = WorldClip::from_fn(motion.poses.rate, motion.frames(), 1, |_, _| {});
    motion.source.poses = blank.clone();
    motion.poses = blank;
    motion.solved = None;
    motion
}
