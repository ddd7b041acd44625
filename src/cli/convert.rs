//! The main command: clips onto a character.

use std::path::{Path, PathBuf};
use std::{panic, thread};

use mocap_retarget::{Character, Inspection, Motion, Options, PreviewFormat, Result, Take};

use super::plan::{Conversion, open_maps};
use super::report::{Clip, Document};
use super::summary;
use super::terminal::{self, Terminal};

/// A bad map or character ends the run. A bad clip is reported, and the rest go on.
pub fn run(conversion: &Conversion, terminal: &mut Terminal) -> Result<()> {
    if let Some((output, input)) = overwritten_input(conversion) {
        let cause = format!("{}: the output would overwrite the input {}", output.display(), input.display());
        terminal.fail(&cause, Some("choose another name for the output"));
        return Ok(());
    }
    let map = open_maps(&conversion.maps)?;
    let mut takes = conversion.clips().map(|clip| Take::open_with(clip, &map));
    let (character, first_take) = thread::scope(|scope| {
        let reader = scope.spawn(|| takes.next());
        let character = Character::open_with(&conversion.character, &map);
        (character, reader.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    });
    let (character, mut takes) = (character?, first_take.into_iter().chain(takes));
    terminal.warn(&conversion.character, character.warnings());

    let (mut lines, mut reported) = (Vec::new(), Vec::new());
    for output in &conversion.outputs {
        let mut clips = Vec::new();
        for (path, take) in output.clips.iter().zip(&mut takes) {
            match take.and_then(|take| retarget(&character, path, &take, &conversion.options, terminal)) {
                Ok(clip) => clips.push(clip),
                Err(error) => terminal.error(&error),
            }
        }
        if clips.is_empty() {
            continue;
        }
        match save(&character, clips, &output.path, conversion, terminal) {
            Ok(clips) => {
                lines.extend(clips.iter().flat_map(summary::clip).chain([summary::written(&output.path)]));
                reported.extend(clips);
            }
            Err(error) => terminal.error(&error),
        }
    }
    if lines.is_empty() {
        return Ok(());
    }
    let character_facts = character.inspection();
    if let Some(path) = &conversion.report {
        match character.save_report(&Document::new(&character_facts, &reported), conversion.inputs(), path) {
            Ok(()) => lines.push(summary::written(path)),
            Err(error) => terminal.error(&error),
        }
    }
    if !conversion.quiet {
        terminal.print([summary::file(&character_facts)].into_iter().chain(lines));
    }
    Ok(())
}

/// Only the inspection of a take is kept, so that many long takes are never in memory together.
fn retarget(
    character: &Character,
    path: &Path,
    take: &Take,
    options: &Options,
    terminal: &Terminal,
) -> Result<(Inspection, Motion)> {
    terminal.warn(path, take.warnings());
    let motion = character.retarget(take, options)?;
    terminal.warn(path, motion.warnings());
    Ok((take.inspection(), motion))
}

/// Writes one file, and measures its clips if anyone will read the figures.
fn save(
    character: &Character,
    clips: Vec<(Inspection, Motion)>,
    path: &Path,
    conversion: &Conversion,
    terminal: &Terminal,
) -> Result<Vec<Clip>> {
    let (takes, motions): (Vec<_>, Vec<_>) = clips.into_iter().unzip();
    if PreviewFormat::of(path).is_ok() {
        let warnings = character.preview(&motions, path, &conversion.picture, terminal::progress())?;
        terminal.warn(&conversion.character, &warnings);
    } else {
        character.save_with(&motions, path, &conversion.save)?;
    }
    if conversion.quiet && conversion.report.is_none() {
        return Ok(Vec::new());
    }
    let clip = |(take, motion)| Ok(Clip::new(take, motion, path, character.measure(motion)?));
    takes.into_iter().zip(&motions).map(clip).collect()
}

/// The library guards the inputs of each file that it writes, but knows nothing of clips that failed or go elsewhere.
fn overwritten_input(conversion: &Conversion) -> Option<(&PathBuf, &PathBuf)> {
    let outputs = conversion.outputs.iter().map(|output| &output.path).chain(&conversion.report);
    outputs.filter(|path| path.is_file()).find_map(|output| {
        let mut inputs = conversion.inputs().filter(|input| input.is_file());
        Some((output, inputs.find(|input| same_file::is_same_file(input, output).unwrap_or(false))?))
    })
}
