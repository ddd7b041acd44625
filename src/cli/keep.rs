//! The end of `retarget live`: the performer's own motion is written first, and then solved as any take is.

use std::env;
use std::path::{Path, PathBuf};

use mocap_retarget::live::Recorder;
use mocap_retarget::{Character, Fault, Options, Result, Take};

use super::summary;
use super::terminal::Terminal;

const DEFAULT_OUTPUT: &str = "out/live.glb";

/// The folder that the recording and its solved clip are written to.
pub fn folder(output: Option<&Path>) -> &Path {
    let parent = output.unwrap_or(Path::new(DEFAULT_OUTPUT)).parent();
    parent.filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Saves the recording as BVH, then retargets it and saves the clip. The `replayed` take is never overwritten. A
/// sentence about each written file is added to `kept`, for the page to show.
pub fn run(
    character: &Character,
    recorder: &Recorder,
    output: Option<&Path>,
    replayed: Option<&Path>,
    kept: &mut Vec<String>,
    terminal: &mut Terminal,
) -> Result<()> {
    let (mut raw, solved) = names(output);
    if let Err(error) = recorder.save(&raw) {
        terminal.error(&error);
        (raw, _) = names(Some(&env::temp_dir().join("retarget-live.glb")));
        recorder.save(&raw)?;
    }
    terminal.print([summary::written(&raw)]);
    kept.push(format!("The performer's own motion is in {}", whole(&raw)));

    let take = Take::open(&raw)?;
    let shown = recorder.measure(&take)?;
    let share = shown.contact.measured_share.map(|share| format!("; {:.0}% of contact time", 100.0 * share));
    terminal.print([
        summary::file(&take.inspection()),
        summary::row("live", &(summary::sliding(&shown) + &share.unwrap_or_default())),
    ]);
    terminal.print(summary::worst(&shown, Fault::Slip).map(|slip| summary::row("", &slip)));
    let motion = character.retarget(&take, &Options::default())?;
    terminal.warn(&raw, motion.warnings());
    terminal.print(summary::measures(&character.measure(&motion)?));
    if replayed.is_some_and(|replayed| same_file::is_same_file(replayed, &solved).unwrap_or(false)) {
        terminal.fail(
            &format!("{}: the output would overwrite the replayed take", solved.display()),
            Some("choose another output"),
        );
        return Ok(());
    }
    character.save(&[motion], &solved)?;
    terminal.warn(&solved, &character.save_warnings(&solved, &Default::default()));
    terminal.print([summary::written(&solved)]);
    kept.push(format!("The solved recording is in {}", whole(&solved)));
    Ok(())
}

/// A path as absolute text, since whoever looks at the page may not know the folder that the program ran in.
fn whole(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

/// The paths of the BVH recording and of the solved clip. A performance cannot be repeated, so names are numbered until
/// they are free. Only an `output` that the user named may replace a file.
fn names(output: Option<&Path>) -> (PathBuf, PathBuf) {
    let first = output.unwrap_or(Path::new(DEFAULT_OUTPUT));
    let mut number = 1;
    loop {
        let numbered = |extension: &str| {
            let mut name = first.file_stem().unwrap_or_default().to_owned();
            name.push(if number > 1 { format!("_{number}.{extension}") } else { format!(".{extension}") });
            first.with_file_name(name)
        };
        let raw = numbered("bvh");
        let solved = output.map_or_else(|| numbered("glb"), Path::to_owned);
        if !(raw.exists() || raw.as_os_str().eq_ignore_ascii_case(&solved) || output.is_none() && solved.exists()) {
            return (raw, solved);
        }
        number += 1;
    }
}
