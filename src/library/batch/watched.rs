//! A batch as a page that is kept up to date: only what a change touches is read and solved again.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use retarget_core::error::{Error, Result, Warning, distinct};
use retarget_formats::files::{Files, Reader, digest};
use retarget_preview::{Faults, Notes, PreviewClip, page};

use super::Batch;
use super::plan::Plan;
use crate::disk::DISK;
use crate::library::recipe::{Cache, Job};
use crate::preview::show;
use crate::{Asset, Character, Choices, Motion, Take};

/// Keeps a [`Batch`]'s character, takes and results in memory, and gives what a served page needs to show them.
///
/// It writes no file and opens no socket. docs/development.md tells how the page is served.
#[derive(Default)]
pub struct WatchedPreview {
    /// The files and folders that the latest update looked at.
    inputs: BTreeSet<PathBuf>,
    /// The reader of every file, so that even one that fails is watched, and its `allow_outside_files` setting.
    reader: Option<(Arc<Reader>, bool)>,
    /// The character, with the digest of its settings.
    character: Option<(Character, u64)>,
    /// The takes, each under the digest of how it was read.
    takes: HashMap<u64, Take>,
    /// The `edition` of the character in the latest page, to which the clips belong.
    edition: Option<u64>,
    clips: Vec<Arc<WatchedClip>>,
    /// The warnings about the textures in the latest page.
    page_warnings: Vec<Warning>,
    /// The notes of the latest update that succeeded, and how many clips it showed.
    notes: Notes,
    shown: usize,
}

/// The result of a [`WatchedPreview::update`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct WatchUpdate {
    /// The page with the character and without clips, if it differs from the one before.
    pub page: Option<String>,
    /// The data of the page's `clips` event: one line, without the mesh.
    pub clips: String,
    /// The data of the page's `status` event, which has the errors and the warnings.
    pub status: String,
    /// The errors of single clips. The page goes on showing the last good version of each.
    pub errors: Vec<Error>,
    /// The warnings, each with its file.
    pub warnings: Vec<(PathBuf, Warning)>,
}

struct WatchedClip {
    /// The digest of the clip's job.
    job: u64,
    /// The digest of the clip's job without the edits, and of the files that its take was read from.
    unedited: u64,
    motion: Motion,
    act: PreviewClip,
    worst: OnceLock<Faults>,
    warnings: Vec<Warning>,
}

impl WatchedPreview {
    /// A page with an empty stage, to serve until an update succeeds.
    pub fn empty_page() -> Result<String> {
        page::empty()
    }

    /// A number that changes when an input of the latest update does, or one of some `other` files.
    pub fn fingerprint(&self, other: &[PathBuf]) -> u64 {
        let state = |path: &PathBuf| (DISK.stamp(path), fs::metadata(path).and_then(|facts| facts.modified()).ok());
        digest(self.inputs.iter().chain(other).map(state).collect::<Vec<_>>())
    }

    /// Solves the clips that have changed. A batch without clips shows its character's own animations.
    ///
    /// It is an error if nothing can be shown. What an earlier update gave is then still good.
    pub fn update(&mut self, batch: &Batch) -> Result<WatchUpdate> {
        let rule = batch.recipe.allow_outside_files;
        if self.reader.as_ref().is_some_and(|&(_, earlier)| earlier != rule) {
            *self = Self { notes: self.notes.clone(), shown: self.shown, ..Self::default() };
        }
        let reader = self.reader.get_or_insert_with(|| (batch.recipe.read_options().reader().into(), rule)).0.clone();
        let mut batch = batch.clone();
        batch.recipe.files = Some(reader.clone());
        self.inputs.clear();
        let update = if batch.clips.is_empty() { self.of_asset(&batch) } else { self.of_clips(&batch, &reader) };
        // What is kept from before has been stamped, and so recorded, to see that it is current.
        self.inputs.extend(reader.take_inputs().paths().map(Path::to_owned));
        update
    }

    /// The data of the page's `status` event after an error that leaves every clip as it last was.
    pub fn failure(&self, error: &Error) -> String {
        let stale_clips = (0..self.shown).collect();
        page::status(&Notes { errors: vec![error.to_string()], stale_clips, ..self.notes.clone() })
    }

    /// Measures the latest clips, and gives the data of the page's `worst` event. It is separate from the update so
    /// that the clips can be shown before they are measured.
    pub fn measure(&self) -> Option<String> {
        let (character, _) = self.character.as_ref().filter(|&kept| Some(edition(kept)) == self.edition)?;
        let measured = |clip: &WatchedClip| show::worst(character, &clip.motion).unwrap_or_default();
        let worst: Vec<&Faults> = self.clips.par_iter().map(|clip| clip.worst.get_or_init(|| measured(clip))).collect();
        Some(page::worst(&worst))
    }

    fn of_asset(&mut self, batch: &Batch) -> Result<WatchUpdate> {
        let asset = Asset::read(&batch.character, &batch.recipe.read_options())?;
        let edition = asset.inputs.digest();
        let mut warnings = asset.warnings().to_vec();
        let chosen = asset.chosen(batch.recipe.overriding.animation.as_deref())?;
        let mut show = show::of_asset(&asset, &chosen, &mut warnings)?;
        self.shown = show.acts.len();
        self.notes = Notes::default();
        self.notes.warn(&batch.character, &warnings, None);
        let status = page::status(&self.notes);
        let clips = page::clips(&std::mem::take(&mut show.acts), edition);
        self.character = None;
        self.edition = Some(edition);
        let warnings = warnings.into_iter().map(|warning| (batch.character.clone(), warning)).collect();
        Ok(WatchUpdate { page: Some(page::served(&show, edition)), clips, status, errors: Vec::new(), warnings })
    }

    fn of_clips(&mut self, batch: &Batch, files: &Reader) -> Result<WatchUpdate> {
        let Plan { jobs, named, searched, mut errors, .. } = Plan::new(batch)?;
        self.inputs.extend(named.paths().map(Path::to_owned).chain(searched));

        let (character, edition) = self.character(batch, files)?;
        let takes = self.read_takes(batch, &jobs, files)?;
        let earlier = if self.edition == Some(edition) { &self.clips[..] } else { &[] };
        let solved =
            |(job, take): (&Job, Result<u64>)| WatchedClip::new(&character, job, &self.takes[&take?], earlier, files);
        let results: Vec<Result<Arc<WatchedClip>>> = jobs.par_iter().zip(takes).map(solved).collect();
        errors.extend(results.iter().filter_map(|result| result.as_ref().err().cloned()));
        errors.dedup_by_key(|error| error.to_string());
        if results.iter().all(Result::is_err) && !errors.is_empty() {
            return Err(errors.swap_remove(0));
        }
        let last_good = |job: &Job| earlier.iter().find(|clip| clip.motion.name() == job.name).cloned();
        let mut notes = Notes { errors: errors.iter().map(Error::to_string).collect(), ..Notes::default() };
        let mut clips = Vec::new();
        for (result, job) in results.into_iter().zip(&jobs) {
            let stale = result.is_err().then(|| last_good(job)).flatten();
            notes.stale_clips.extend(stale.as_ref().map(|_| clips.len()));
            clips.extend(result.ok().or(stale));
        }

        let mut page = None;
        if self.edition != Some(edition) {
            self.page_warnings.clear();
            page = Some(page::served(&show::of_character(&character, &[], &mut self.page_warnings)?, edition));
        }
        let of_motions = clips.iter().flat_map(|clip| clip.motion.character_warnings());
        let of_character = distinct(character.warnings().iter().chain(&self.page_warnings).chain(of_motions));
        let mut warnings: Vec<_> = of_character.into_iter().map(|warning| (batch.character.clone(), warning)).collect();
        warnings.extend(batch.recipe.unused(&jobs));
        warnings.iter().for_each(|(file, warning)| notes.warn(file, [warning], None));
        for (index, clip) in clips.iter().enumerate() {
            notes.warn(&clip.motion.take_path, &clip.warnings, Some(index));
            warnings.extend(clip.warnings.iter().map(|warning| (clip.motion.take_path.clone(), warning.clone())));
        }

        self.edition = Some(edition);
        self.shown = clips.len();
        self.clips = clips;
        self.notes = notes;
        let clips = page::clips(self.clips.iter().map(|clip| &clip.act), edition);
        Ok(WatchUpdate { page, clips, status: page::status(&self.notes), errors, warnings })
    }

    /// The character and its edition. It is read again only if its files or settings have changed.
    fn character(&mut self, batch: &Batch, files: &Reader) -> Result<(Character, u64)> {
        let settings = batch.character_digest();
        let is_current =
            |(character, earlier): &(Character, u64)| *earlier == settings && character.inputs.are_current(files);
        let kept = match self.character.take().filter(is_current) {
            Some(kept) => kept,
            None => (batch.open_character(&batch.recipe.map()?)?, settings),
        };
        let kept = self.character.insert(kept);
        Ok((kept.0.clone(), edition(kept)))
    }

    /// Reads the takes that are new or changed, drops those that no job needs, and returns each job's key in `takes`.
    fn read_takes(&mut self, batch: &Batch, jobs: &[Job], files: &Reader) -> Result<Vec<Result<u64>>> {
        let keys: Vec<u64> = jobs.iter().map(Job::take_digest).collect();
        self.takes.retain(|key, take| keys.contains(key) && take.inputs.are_current(files));
        let missing: Vec<_> = keys.iter().zip(jobs).filter(|(key, _)| !self.takes.contains_key(key)).collect();
        let cache = Cache::open(&batch.recipe, missing.iter().map(|&(_, job)| job))?;
        let read: HashMap<u64, _> = missing.into_par_iter().map(|(&key, job)| (key, cache.take(job))).collect();
        let kept = |key: u64| read.get(&key).and_then(|take| take.as_ref().err().cloned()).map_or(Ok(key), Err);
        let results = keys.into_iter().map(kept).collect();
        self.takes.extend(read.into_iter().filter_map(|(key, take)| Some((key, take.ok()?))));
        Ok(results)
    }
}

impl WatchedClip {
    /// Solves a job's clip, or returns one of the `earlier` clips if that is still current.
    fn new(character: &Character, job: &Job, whole: &Take, earlier: &[Arc<Self>], files: &Reader) -> Result<Arc<Self>> {
        let job_digest = job.digest();
        if let Some(same) = earlier.iter().find(|clip| clip.job == job_digest && clip.motion.inputs.are_current(files))
        {
            return Ok(same.clone());
        }
        let options = job.choices.options();
        let without_edits = Job { choices: Choices { edits: Vec::new(), ..job.choices.clone() }, ..job.clone() };
        let unedited = digest((without_edits.digest(), whole.inputs.digest()));
        let part = job.cut(whole)?;
        let take = part.as_ref().unwrap_or(whole);
        let motion = character.retarget(take, &options)?;
        // The ghost, which is the motion without its edits, takes a solve of its own, so an earlier one is reused.
        let ghost = match earlier.iter().find(|clip| clip.unedited == unedited) {
            _ if options.edits.is_empty() => None,
            Some(clip) => Some(clip.act.ghost.as_ref().unwrap_or(&clip.act.animation).clone()),
            None => show::ghost(character, &motion),
        };
        let act = PreviewClip { plain: character.plain(&motion), ghost, ..show::act(character, &motion) };
        let warnings = [take.warnings(), motion.own_warnings()].concat();
        Ok(Arc::new(Self { job: job_digest, unedited, motion, act, worst: OnceLock::new(), warnings }))
    }
}

/// A number that changes with the character, so that an open page knows when to load it again.
fn edition((character, settings): &(Character, u64)) -> u64 {
    digest((settings, character.inputs.digest()))
}
