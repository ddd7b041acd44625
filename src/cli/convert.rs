//! The main command: clips onto a character.

use std::path::{Path, PathBuf};
use std::{panic, thread};

use mocap_retarget::{Character, Motion, Options, Result, Take};

use super::plan::{Conversion, open_maps};
use super::summary;
use super::terminal::Terminal;

/// A bad map or character ends the run. A bad clip is reported, and the rest go on.
pub fn run(conversion: &Conversion, terminal: &mut Terminal) -> Result<()> {
    if let Some((output, input)) = overwritten_input(conversion) {
        let cause = format!("{}: the output would overwrite the input {}", output.display(), input.display());
        terminal.fail(&cause, Some("choose another output with -o"));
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

    let mut lines = Vec::new();
    for output in &conversion.outputs {
        let (mut motions, mut clip_lines) = (Vec::new(), Vec::new());
        for (clip, take) in output.clips.iter().zip(&mut takes) {
            match take.and_then(|take| retarget(&character, clip, &take, &conversion.options, terminal)) {
                Ok((motion, lines)) => {
                    motions.push(motion);
                    clip_lines.extend(lines);
                }
                Err(error) => terminal.error(&error),
            }
        }
        if !motions.is_empty() {
            match character.save_with(&motions, &output.path, &conversion.save) {
                Ok(()) => lines.extend(clip_lines.into_iter().chain([summary::written(&output.path)])),
                Err(error) => terminal.error(&error),
            }
        }
    }
    if !conversion.quiet && !lines.is_empty() {
        terminal.print([summary::file(&character.inspection())].into_iter().chain(lines));
    }
    Ok(())
}

/// A motion, with its lines of the summary.
fn retarget(
    character: &Character,
    clip: &Path,
    take: &Take,
    options: &Options,
    terminal: &Terminal,
) -> Result<(Motion, Vec<String>)> {
    terminal.warn(clip, take.warnings());
    let motion = character.retarget(take, options)?;
    terminal.warn(clip, motion.warnings());
    let lines = summary::clip(take, &motion);
    Ok((motion, lines))
}

/// The library guards the inputs of each file that it writes, but knows nothing of clips that failed or go elsewhere.
fn overwritten_input(conversion: &Conversion) -> Option<(&PathBuf, &PathBuf)> {
    let mut existing = conversion.outputs.iter().map(|output| &output.path).filter(|path| path.is_file());
    existing.find_map(|output| {
        let mut inputs = conversion.clips().chain([&conversion.character]).filter(|input| input.is_file());
        Some((output, inputs.find(|input| same_file::is_same_file(input, output).unwrap_or(false))?))
    })
}
