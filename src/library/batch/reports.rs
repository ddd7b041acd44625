//! Writes a batch's reports. They are written whatever failed, so that no earlier one passes for this run's.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use retarget_core::error::{Error, Result};
use retarget_formats::files::{Files, Inputs, Reader};

use super::plan::Plan;
use super::work::{Run, SharedTake};
use super::{Batch, Progress};
use crate::disk::{DISK, write};
use crate::library::outcome::Outcome;
use crate::library::report::{self, PictureSources};
use crate::{Character, FileKind, Inspection};

pub(super) fn write_all(
    run: &Run,
    character: &Character,
    outcome: &mut Outcome,
    progress: &mut (impl FnMut(Progress) + Send),
) {
    let mut inputs = run.plan.named.clone();
    inputs.extend(&character.inputs);
    // The few motions that are drawn are made again, which is cheaper than keeping or drawing them all.
    let latest: Mutex<(usize, SharedTake)> = Mutex::default();
    let motion = |index: usize| {
        let job = &run.plan.jobs[index];
        // A pipe cannot be read twice.
        DISK.stamp(&job.take)?;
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
        match report::report(path, outcome, Some(sources)).and_then(|bytes| write::write(path, &[bytes], &inputs)) {
            Ok(_) => outcome.reports.push(path.clone()),
            Err(error) => outcome.errors.push(error),
        }
    }
}

/// Writes reports without clips, of an error that ended the whole run.
pub(super) fn write_failure(batch: &Batch, plan: &Plan, error: &Error) -> Result<()> {
    let outcome = Outcome {
        character: Inspection::bare(&batch.character, FileKind::Character, Vec::new(), &[], &Inputs::default()),
        clips: Vec::new(),
        reports: Vec::new(),
        warnings: Vec::new(),
        errors: vec![error.clone()],
    };
    // The file at fault is an input too, even if it is the recipe that would have named it.
    let reader = Reader::new(Arc::new(DISK));
    reader.include(&plan.named);
    if let Some(path) = error.file() {
        reader.stamp(path);
    }
    let inputs = reader.take_inputs();
    let write = |path: &PathBuf| write::write(path, &[report::report(path, &outcome, None)?], &inputs).map(drop);
    batch.reports.iter().try_for_each(write)
}
