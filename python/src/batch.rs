//! A library of takes, on all cores.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use mocap_retarget::{Batch, Progress, Stage};
use pyo3::prelude::*;

use crate::guard;
use crate::settings::Recipe;

/// Returns the JSON report, and for each of its clips whether the output was already up to date.
#[pyfunction]
pub fn batch(
    py: Python,
    files: (Vec<PathBuf>, PathBuf, PathBuf, Vec<PathBuf>),
    recipe: &Recipe,
    switches: (bool, bool, bool),
    threads: Option<NonZeroUsize>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(String, Vec<bool>)> {
    let (takes, character, output, reports) = files;
    let (is_skeleton, force, measure) = switches;
    let mut batch = Batch::new(takes, character, output);
    batch.is_skeleton = is_skeleton;
    batch.recipe = recipe.0.clone();
    batch.reports = reports;
    batch.threads = threads;
    batch.force = force;
    batch.measure = measure;
    let convert = |tell: &(dyn Fn(Progress) + Sync)| {
        let outcome = batch.run(tell)?;
        let converted = outcome.clips.iter().filter(|clip| clip.result.is_ok());
        Ok((outcome.to_json()?, converted.map(|clip| clip.is_unchanged).collect()))
    };
    guard::run_watched(py, threads.map(usize::from), convert, |py, Progress { stage, done, total, .. }| match &progress
    {
        Some(progress) if stage == Stage::Converting => progress.call1(py, (done, total)).map(drop),
        _ => Ok(()),
    })
}
