//! A batch as a page that is kept up to date: only what a change touches is read and solved again.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use retarget_core::error::{Error, Result, Warning, distinct};
use retarget_formats::files::Stamp;
use retarget_preview::{Faults, Notes, PreviewClip, page};

use super::Batch;
use super::journal::digest;
use super::plan::Plan;
use crate::library::recipe::{Cache, Job};
use crate::preview::show;
use crate::{Asset, Character, Motion, Options, Take};

/// Keeps a [`Batch`]'s character, takes and results in memory, and gives what a served page needs to show them.
///
/// It writes no file and opens no socket. docs/preview-page.md tells how the page is served.
#[derive(Default)]
pub struct WatchedPreview {
    /// The files and folders that the latest update looked at.
    inputs: BTreeSet<PathBuf>,
    loaded: Option<Loaded>,
    /// Each under the digest of what it was read from.
    takes: HashMap<u64, Take>,
    /// That of the character in the latest page, to which the clips belong.
    edition: Option<u64>,
    clips: Vec<Arc<WatchedClip>>,
    /// About the textures in the latest page.
    page_warnings: Vec<Warning>,
    /// Those of the latest update that succeeded, and how many clips it showed.
    notes: Notes,
    shown: usize,
}

/// What has come of a [`WatchedPreview::update`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct WatchUpdate {
    /// The page with the character and without clips, if it differs from the one before.
    pub page: Option<String>,
    /// The data of the page's `clips` event: one line, without the mesh.
    pub clips: String,
    /// The data of the page's `status` event, which has the errors and the warnings.
    pub status: String,
    /// Of single clips, which stay as they last were.
    pub errors: Vec<Error>,
    /// Each with its file.
    pub warnings: Vec<(PathBuf, Warning)>,
}

struct Loaded {
    character: Arc<Character>,
    /// The digest of what it was read from.
    edition: u64,
}

struct WatchedClip {
    /// The digests of all that it was made from, and of that without the edits.
    sources: u64,
    unedited_sources: u64,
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
        let state = |path: &PathBuf| (Stamp::of(path), fs::metadata(path).and_then(|facts| facts.modified()).ok());
        digest(self.inputs.iter().chain(other).map(state).collect::<Vec<_>>())
    }

    /// Solves the clips that have changed. A batch without clips shows its character's own animations.
    ///
    /// It is an error if nothing can be shown. What an earlier update gave is then still good.
    pub fn update(&mut self, batch: &Batch) -> Result<WatchUpdate> {
        self.inputs = batch.recipe.character_maps().into_iter().chain([batch.character.clone()]).collect();
        let update = if batch.clips.is_empty() { self.of_asset(batch) } else { self.of_clips(batch) };
        // A file that is missing, such as a character's buffer, may yet come.
        let errors = update.as_ref().map_or_else(std::slice::from_ref, |update| &update.errors);
        self.inputs.extend(errors.iter().filter_map(Error::file).map(Path::to_owned));
        update
    }

    /// The data of the page's `status` event after an error that leaves every clip as it last was.
    pub fn failure(&self, error: &Error) -> String {
        let stale_clips = (0..self.shown).collect();
        page::status(&Notes { errors: vec![error.to_string()], stale_clips, ..self.notes.clone() })
    }

    /// The data of the page's `worst` event, for the latest clips. It is apart so that they need not wait for it.
    pub fn measure(&self) -> Option<String> {
        let Loaded { character, .. } = self.loaded.as_ref().filter(|loaded| Some(loaded.edition) == self.edition)?;
        let measured = |clip: &WatchedClip| show::worst(character, &clip.motion).unwrap_or_default();
        let worst: Vec<&Faults> = self.clips.par_iter().map(|clip| clip.worst.get_or_init(|| measured(clip))).collect();
        Some(page::worst(&worst))
    }

    fn of_asset(&mut self, batch: &Batch) -> Result<WatchUpdate> {
        let asset = Asset::read(&batch.character, &batch.recipe.read_options())?;
        self.inputs.extend(asset.document.input_files().iter().cloned());
        let edition = stamped(asset.document.input_files());
        let mut warnings = asset.warnings().to_vec();
        let chosen = asset.chosen(batch.recipe.overriding.animation.as_deref())?;
        let mut show = show::of_asset(&asset, &chosen, &mut warnings)?;
        self.shown = show.acts.len();
        self.notes = Notes::default();
        self.notes.warn(&batch.character, &warnings, None);
        let status = page::status(&self.notes);
        let clips = page::clips(&std::mem::take(&mut show.acts), edition);
        self.loaded = None;
        self.edition = Some(edition);
        let warnings = warnings.into_iter().map(|warning| (batch.character.clone(), warning)).collect();
        Ok(WatchUpdate { page: Some(page::served(&show, edition)), clips, status, errors: Vec::new(), warnings })
    }

    fn of_clips(&mut self, batch: &Batch) -> Result<WatchUpdate> {
        let Plan { jobs, inputs, searched, mut errors, .. } = Plan::new(batch)?;
        self.inputs.extend(inputs.into_keys().chain(searched));
        self.inputs.extend(jobs.iter().flat_map(|job| take_files(batch, job)));

        let (character, edition) = self.character(batch)?;
        let takes = self.read_takes(batch, &jobs)?;
        let earlier = if self.edition == Some(edition) { &self.clips[..] } else { &[] };
        let solved = |(job, take): (&Job, Result<u64>)| {
            let sources = take?;
            WatchedClip::new(&character, job, (sources, &self.takes[&sources]), earlier)
        };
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
        warnings.extend(batch.recipe.unused(jobs.iter().map(|job| job.take.as_path())));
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

    fn character(&mut self, batch: &Batch) -> Result<(Arc<Character>, u64)> {
        let maps = batch.recipe.character_maps();
        // It is stamped before it is read, so a save in between is not missed.
        let named = digest((stamped([&batch.character]), stamped(&maps), batch.recipe.allow_outside_files));
        let edition = |character: &Character| digest((named, stamped(character.inputs(&[]))));
        let loaded = match self.loaded.take().filter(|loaded| loaded.edition == edition(&loaded.character)) {
            Some(loaded) => loaded,
            None => {
                let character = batch.open_character(&batch.recipe.map()?)?;
                Loaded { edition: edition(&character), character: Arc::new(character) }
            }
        };
        self.inputs.extend(loaded.character.inputs(&[]));
        let loaded = self.loaded.insert(loaded);
        Ok((loaded.character.clone(), loaded.edition))
    }

    /// For each job, where its take is kept. Takes that no job needs are dropped.
    fn read_takes(&mut self, batch: &Batch, jobs: &[Job]) -> Result<Vec<Result<u64>>> {
        let key = |job: &Job| digest((stamped(take_files(batch, job)), &job.name, &job.choices.animation));
        let keys: Vec<u64> = jobs.iter().map(key).collect();
        self.takes.retain(|key, _| keys.contains(key));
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
    /// One of the `earlier` clips, if it was made from the same.
    fn new(character: &Character, job: &Job, (key, whole): (u64, &Take), earlier: &[Arc<Self>]) -> Result<Arc<Self>> {
        let options = job.choices.options();
        let times = job.part.as_ref().map(|part| (part.from, part.to));
        let unedited = Options { edits: Vec::new(), ..options.clone() };
        let unedited_sources = digest((key, format!("{:?}", (times, unedited))));
        let sources = digest((unedited_sources, stamped(job.inputs()), format!("{:?}", options.edits)));
        if let Some(same) = earlier.iter().find(|clip| clip.sources == sources) {
            return Ok(same.clone());
        }
        let part = job.cut(whole)?;
        let take = part.as_ref().unwrap_or(whole);
        let motion = character.retarget(take, &options)?;
        // The ghost would take a solve of its own, and no edit changes it.
        let ghost = match earlier.iter().find(|clip| clip.unedited_sources == unedited_sources) {
            _ if options.edits.is_empty() => None,
            Some(clip) => Some(clip.act.ghost.as_ref().unwrap_or(&clip.act.animation).clone()),
            None => show::ghost(character, &motion),
        };
        let act = PreviewClip { plain: character.plain(&motion), ghost, ..show::act(character, &motion) };
        let warnings = [take.warnings(), motion.own_warnings()].concat();
        Ok(Arc::new(Self { sources, unedited_sources, motion, act, worst: OnceLock::new(), warnings }))
    }
}

/// The digest of some files' names and stamps.
pub(crate) fn stamped(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> u64 {
    digest(paths.into_iter().map(|path| digest((path.as_ref(), Stamp::of(path.as_ref())))).collect::<Vec<_>>())
}

/// All that a job's take is read from. A reference has maps of its own.
fn take_files(batch: &Batch, Job { take, side_files, choices, .. }: &Job) -> Vec<PathBuf> {
    let theirs = choices.references.iter().flat_map(|path| batch.recipe.jobs(path).swap_remove(0).choices.maps);
    [take]
        .into_iter()
        .chain(side_files)
        .chain(&choices.maps)
        .chain(&choices.references)
        .cloned()
        .chain(theirs)
        .collect()
}
