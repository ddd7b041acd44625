//! Writes a batch's reports. They are written whatever failed, so that no earlier one passes for this run's.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use retarget_core::error::{Error, Result};
use retarget_formats::files;

use super::plan::Plan;
use super::work::{Run, SharedTake};
use super::{Batch, Outcome, Progress};
use crate::library::report as triage;
use crate::library::report::PictureSources;
use crate::{Character, FileKind, Inspection};

pub(super) fn write(
    run: &Run,
    character: &Character,
    outcome: &mut Outcome,
    progress: &mut (impl FnMut(Progress) + Send),
) {
    let inputs: Vec<PathBuf> = run.plan.inputs.keys().cloned().chain(character.inputs(&[])).collect();
    // The few motions that are drawn are made again, which is cheaper than keeping or drawing them all.
    let latest: Mutex<(usize, SharedTake)> = Mutex::default();
    let motion = |index: usize| {
        let job = &run.plan.jobs[index];
        // A pipe cannot be read twice.
        run.plan.inputs[&job.take]?;
        let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
        if !run.plan.jobs[latest.0].shares_take_with(job) {
            *latest = (index, SharedTake::default());
        }
        let take = latest.1.clone();
        drop(latest);
        Some(run.retarget(job, take).ok()?.0)
    };
    for path in &run.batch.reports {
        let progress = &mut |done, total| progress(Progress::drawing(done, total));
        let sources = PictureSources { character, motion: &motion, threads: run.threads, progress };
        match triage::report(path, outcome, Some(sources)).and_then(|bytes| files::write(path, &bytes, &inputs)) {
            Ok(()) => outcome.reports.push(path.clone()),
            Err(error) => outcome.errors.push(error),
        }
    }
}

/// Writes reports without clips, of an error that ended the whole run.
pub(super) fn write_failure(batch: &Batch, plan: &Plan, error: &Error) -> Result<()> {
    let outcome = Outcome {
        character: Inspection::bare(&batch.character, FileKind::Character, Vec::new(), &[], &[]),
        clips: Vec::new(),
        reports: Vec::new(),
        warnings: Vec::new(),
        errors: vec![error.clone()],
    };
    let inputs: Vec<PathBuf> = plan.inputs.keys().cloned().chain(error.file().map(Into::into)).collect();
    batch.reports.iter().try_for_each(|path| files::write(path, &triage::report(path, &outcome, None)?, &inputs))
}
