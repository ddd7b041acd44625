//! Writes several clips into one output.

use std::collections::HashSet;
use std::path::Path;

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;
use retarget_formats::files::Files;
use retarget_formats::gltf;
use retarget_preview::Notes;

use super::Progress;
use super::plan::Layout;
use super::work::Run;
use crate::disk::{DISK, write};
use crate::library::outcome::Outcome;
use crate::{Character, Motion, PreviewFormat, preview};

/// Writes the `motions` of the converted clips into the batch's one output. If that fails, each of those clips is
/// marked as failed.
pub(super) fn save(
    run: &Run,
    character: &Character,
    motions: &[Motion],
    outcome: &mut Outcome,
    progress: &mut impl FnMut(Progress),
) {
    let saved = match run.plan.layout {
        _ if motions.is_empty() => Ok(()),
        Layout::Preview => picture(run, character, motions, outcome, progress),
        _ => animations(run, character, motions, outcome),
    };
    if let Err(error) = saved {
        outcome.clips.iter_mut().filter(|clip| clip.result.is_ok()).for_each(|clip| clip.result = Err(error.clone()));
    }
}

fn picture(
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
    let drawn = character.draw(motions, notes, PreviewFormat::of(&batch.output)?, &batch.picture, progress);
    let warnings = preview::save(drawn, &batch.output, &character.inputs_with(motions))?;
    outcome.warnings.extend(warnings.into_iter().map(|warning| (batch.character.clone(), warning)));
    Ok(())
}

fn animations(run: &Run, character: &Character, motions: &[Motion], outcome: &Outcome) -> Result<()> {
    let output = &run.plan.outputs[0];
    let parts = character.encode_for(motions, &output.path, &run.batch.recipe.save)?;
    if outcome.failures().next().is_some() && !run.batch.force {
        check_loses_no_clip(&output.path, parts.concat())?;
    }
    let inputs = character.inputs_with(motions);
    let written = write::write(&output.path, &parts, &inputs)?;
    // A file that lacks a clip is never up to date.
    if outcome.clips.iter().all(|clip| clip.result.is_ok()) {
        run.record(output, written, inputs, outcome.clips.iter().flat_map(|clip| clip.result.clone()).collect());
    }
    Ok(())
}

/// Refuses to replace a file if the `new` contents lack one of its animations, so that a take that now fails does not
/// remove its clip from a good file.
fn check_loses_no_clip(path: &Path, new: Vec<u8>) -> Result<()> {
    let earlier = if DISK.stamp(path).is_some() { DISK.read(path)? } else { Vec::new() };
    let [earlier, new] = [earlier, new].map(|file| gltf::animation_names(file).unwrap_or_default());
    let new: HashSet<String> = new.into_iter().collect();
    let mut lost = earlier.iter().filter(|name| !new.contains(*name));
    let Some(first) = lost.next() else { return Ok(()) };
    let others = match lost.count() {
        0 => String::new(),
        count => format!(" and {count} more of its clips"),
    };
    let cause = format!("the earlier file is kept, as the new one would lack {}{others}", quote(first));
    Err(Error::invalid(cause).in_file(path).with_help("mend what failed, or write the other clips with --force"))
}
