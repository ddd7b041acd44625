//! The course of a batch: what is up to date, the rest on all threads, a shared output, and the reports.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use retarget_core::error::{Result, Warning, WarningKind, distinct};
use retarget_formats::files::Stamp;

use super::plan::Plan;
use super::work::{Run, SharedTake};
use super::{Batch, Progress, Stage, reports, together};
use crate::Motion;
use crate::disk::{self, write};
use crate::library::outcome::{ClipOutcome, Converted, Outcome};
use crate::library::threads;

/// The index of a job, and the result of converting it.
type Done = (usize, Result<(Converted, Option<Motion>)>);

pub(super) fn run(batch: &Batch, plan: &Plan, mut progress: impl FnMut(Progress) + Send) -> Result<Outcome> {
    let threads = batch.threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let mut run = Run::new(batch, plan, threads)?;
    if run.journal.is_some() {
        let folders: HashSet<&Path> = plan.outputs.iter().map(|output| disk::folder_of(&output.path)).collect();
        folders.into_iter().for_each(write::remove_leftovers);
    }

    let recalled = recall(&run);
    let kept: Vec<Option<Stamp>> = recalled.iter().map(|known| known.as_ref().map(|&(_, file)| file)).collect();
    let is_enough = |known: &Converted, index: usize| known.quality.is_some() || !run.measures(&plan.jobs[index]);
    let mut done = Vec::new();
    let mut left = Vec::new();
    for (index, known) in recalled.into_iter().enumerate() {
        match known.map(|(known, _)| known).filter(|known| is_enough(known, index)) {
            Some(known) => done.push((index, Ok((known, None)))),
            None => left.push(index),
        }
    }
    let has_news = !left.is_empty();
    done.extend(convert(&run, left, &kept, &mut progress));
    done.sort_by_key(|&(index, _)| index);

    let mut motions = Vec::new();
    let clip = |(index, result): Done| ClipOutcome {
        name: plan.jobs[index].name.clone(),
        take: plan.jobs[index].take.clone(),
        output: plan.output_of(index).path.clone(),
        result: result.map(|(converted, motion)| {
            motions.extend(motion);
            converted
        }),
        is_unchanged: kept[index].is_some(),
        limits: plan.jobs[index].choices.limits.clone(),
    };
    let clips = done.into_iter().map(clip).collect::<Vec<_>>();
    let character = run.character()?;
    let warnings = warnings(&run, &clips);
    let errors = plan.errors.clone();
    let mut outcome = Outcome { character: character.inspection(), clips, reports: Vec::new(), warnings, errors };
    if has_news && !plan.has_file_each() {
        together::save(&run, character, &motions, &mut outcome, &mut progress);
    }
    if let Some(clip) = outcome.clips.iter().find(|clip| clip.result.is_ok()) {
        let warnings = character.save_warnings(&clip.output, &batch.recipe.save);
        outcome.warnings.extend(warnings.into_iter().map(|warning| (batch.character.clone(), warning)));
    }
    if let Some(journal) = run.journal.take() {
        journal.close();
    }
    reports::write_all(&run, run.character()?, &mut outcome, &mut progress);
    Ok(outcome)
}

/// For each job whose output is up to date, the journal's record of the clip and the output's stamp.
fn recall(run: &Run) -> Vec<Option<(Converted, Stamp)>> {
    let mut recalled = vec![None; run.plan.jobs.len()];
    let Some(journal) = run.journal.as_ref().filter(|_| !run.batch.force) else { return recalled };
    let files = run.batch.recipe.read_options().reader().files;
    for output in &run.plan.outputs {
        if let Some((clips, file)) = journal.recall(&output.path, run.settings(output), &*files) {
            output.jobs.clone().zip(clips).for_each(|(index, clip)| recalled[index] = Some((clip.clone(), file)));
        }
    }
    recalled
}

/// Converts the jobs in parallel. The largest takes go first, so that no thread is left alone with one at the end.
fn convert(
    run: &Run,
    mut jobs: Vec<usize>,
    kept: &[Option<Stamp>],
    progress: &mut (impl FnMut(Progress) + Send),
) -> Vec<Done> {
    let plan = run.plan;
    jobs.sort_by_cached_key(|&index| Reverse(plan.size(index)));
    // The first task, which has no job, opens the character while the next ones read their takes.
    let mut tasks = vec![None];
    let total = jobs.len();
    let mut all_bytes = 0.0;
    for group in jobs.chunk_by(|&a, &b| plan.jobs[a].shares_take_with(&plan.jobs[b])) {
        let take = SharedTake::default();
        let bytes = plan.size(group[0]).max(1) as f64;
        tasks.extend(group.iter().map(|&index| Some((index, take.clone(), bytes / group.len() as f64))));
        all_bytes += bytes;
    }

    let tally = Mutex::new((Progress { stage: Stage::Converting, done: 0, total, share: 0.0 }, progress));
    let done = threads::each(run.threads, tasks, |task| {
        let Some((index, take, bytes)) = task.filter(|_| !run.is_hopeless()) else {
            if let Ok(character) = run.character()
                && jobs.iter().any(|&index| run.measures(&plan.jobs[index]))
            {
                character.measured_skin();
            }
            return None;
        };
        let result = run.convert(index, take, kept[index]);
        let (so_far, progress) = &mut *tally.lock().unwrap_or_else(PoisonError::into_inner);
        so_far.done += 1;
        so_far.share = (so_far.share + bytes / all_bytes).min(1.0);
        progress(*so_far);
        Some((index, result))
    });
    done.into_iter().flatten().collect()
}

/// The warnings about the character, once for all clips, and about the parts of the recipe that had no effect.
fn warnings(run: &Run, clips: &[ClipOutcome]) -> Vec<(PathBuf, Warning)> {
    let unused = |path: &Path, message: &str| (path.to_owned(), Warning::new(WarningKind::Unused, message));
    let used: HashSet<&str> = clips.iter().filter_map(|clip| clip.result.as_ref().ok()?.reference.as_deref()).collect();
    let references = run.cache.references().filter(|path| !used.contains(&*path.to_string_lossy()));
    let of_character = run.batch.recipe.character_maps();
    let maps = run.cache.maps().filter(|&(path, map)| map.has_target() && !of_character.iter().any(|own| own == path));
    let shared = clips.iter().flat_map(|clip| &clip.result).flat_map(|converted| &converted.character_warnings);
    (distinct(shared).into_iter().map(|warning| (run.batch.character.clone(), warning)))
        .chain(run.batch.recipe.unused(&run.plan.jobs))
        .chain(references.map(|path| {
            unused(path, "this reference calibrates no take: none has its skeleton, or a later reference has too")
        }))
        .chain(maps.map(|(path, _)| {
            unused(path, "only [source] applies in an [[override]], as all clips share the character")
        }))
        .collect()
}
