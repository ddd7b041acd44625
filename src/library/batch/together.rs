//! The one output of several clips.

use retarget_core::wording::quote;
use std::collections::BTreeSet;
use std::path::Path;

use retarget_core::error::{Error, Result};
use retarget_formats::files::{self, Stamp};
use retarget_formats::gltf;
use retarget_preview::Notes;

use super::plan::Layout;
use super::work::Run;
use super::{Outcome, Progress};
use crate::{Character, Motion};

/// Writes the `motions` of the outcome's good clips. If that fails, they all have.
pub(super) fn save(
    run: &Run,
    character: &Character,
    motions: &[Motion],
    outcome: &mut Outcome,
    progress: &mut impl FnMut(Progress),
) {
    let saved = match run.plan.layout {
        _ if motions.is_empty() => Ok(()),
        Layout::Preview => preview(run, character, motions, outcome, progress),
        _ => animations(run, character, motions, outcome),
    };
    if let Err(error) = saved {
        outcome.clips.iter_mut().filter(|clip| clip.result.is_ok()).for_each(|clip| clip.result = Err(error.clone()));
    }
}

fn preview(
    run: &Run,
    character: &Character,
    motions: &[Motion],
    outcome: &mut Outcome,
    progress: &mut impl FnMut(Progress),
) -> Result<()> {
    let batch = run.batch;
    let mut notes = Notes { errors: outcome.failures().map(Error::to_string).collect(), ..Notes::default() };
    outcome.shared_warnings().for_each(|(file, warning)| notes.warn(file, [warning], None));
    let shown = outcome.clips.iter().filter_map(|clip| Some((&clip.take, clip.result.as_ref().ok()?)));
    shown.enumerate().for_each(|(index, (take, converted))| notes.warn(take, &converted.warnings, Some(index)));

    let progress = &mut |done, total| progress(Progress::drawing(done, total));
    let warnings = character.preview_with_notes(motions, notes, &batch.output, &batch.picture, progress)?;
    outcome.warnings.extend(warnings.into_iter().map(|warning| (batch.character.clone(), warning)));
    Ok(())
}

fn animations(run: &Run, character: &Character, motions: &[Motion], outcome: &Outcome) -> Result<()> {
    let output = &run.plan.outputs[0];
    let parts = character.encode(motions, &output.path, &run.batch.recipe.save)?;
    if outcome.failures().next().is_some() && !run.batch.force {
        check_loses_no_clip(&output.path, parts.concat())?;
    }
    let written = files::write_parts(&output.path, &parts, &character.inputs(motions))?;
    // A file that lacks a clip is never up to date.
    if outcome.clips.iter().all(|clip| clip.result.is_ok()) {
        run.record(output, written, || outcome.clips.iter().flat_map(|clip| clip.result.clone()).collect());
    }
    Ok(())
}

/// A take that has gone bad must not take its clip out of a good file.
fn check_loses_no_clip(path: &Path, new: Vec<u8>) -> Result<()> {
    let earlier = if Stamp::of(path).is_some() { files::read(path)? } else { Vec::new() };
    let [earlier, new] =
        [earlier, new].map(|file| BTreeSet::from_iter(gltf::animation_names(file).unwrap_or_default()));
    let mut lost = earlier.difference(&new);
    let Some(first) = lost.next() else { return Ok(()) };
    let others = match lost.count() {
        0 => String::new(),
        count => format!(" and {count} more of its clips"),
    };
    let cause = format!("the earlier file is kept, as the new one would lack {}{others}", quote(first));
    Err(Error::invalid(cause).in_file(path).with_help("mend what failed, or write the other clips with --force"))
}
