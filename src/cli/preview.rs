//! The `preview` command, and previews as outputs of the main one.

use mocap_retarget::{Asset, Batch, PreviewFormat, ReadOptions, Result, check_replaceable};

use super::browser::open_page;
use super::plan::Preview;
use super::terminal::{self, Terminal};
use super::{convert, summary, watch};

pub fn run(preview: &Preview, terminal: &mut Terminal) -> Result<()> {
    if let Some(port) = preview.watch {
        return watch::run(preview, port, terminal);
    }
    let conversion = &preview.conversion;
    let Batch { clips, character, output: path, picture, .. } = &conversion.batch;
    if !preview.may_replace {
        check_replaceable(path)?;
    }
    if clips.is_empty() {
        let recipe = conversion.batch()?.recipe;
        let mut reading = ReadOptions::default();
        reading.allow_outside_files = recipe.allow_outside_files;
        let asset = Asset::read(character, &reading)?;
        let animation = recipe.overriding.animation;
        terminal.warn(character, asset.warnings());
        let progress = terminal::drawing_progress(conversion.quiet);
        let warnings = asset.preview(animation.as_deref(), path, picture, progress)?;
        terminal.warn(character, &warnings);
        terminal.print((!conversion.quiet).then(|| summary::written(path)));
    } else {
        convert::run(conversion, terminal)?;
    }
    if preview.open && !terminal.has_failed() && matches!(PreviewFormat::of(path), Ok(PreviewFormat::Page)) {
        // An absolute path cannot be taken for an option or an address.
        open_page(std::path::absolute(path).map(Into::into), terminal);
    }
    Ok(())
}
