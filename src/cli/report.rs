//! The JSON that `--report` writes. docs/command-line.md describes it.

use std::path::Path;

use mocap_retarget::{ContactSpan, Inspection, Motion, Report, Warning};
use serde::Serialize;

/// Rises when a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Document<'a> {
    version: u32,
    character: String,
    clips: &'a [Clip],
}

/// What became of one clip.
#[derive(Serialize)]
pub struct Clip {
    name: String,
    take: String,
    output: String,
    frames: usize,
    duration: f32,
    warnings: Vec<Warning>,
    contacts: Vec<ContactSpan>,
    #[serde(flatten)]
    pub quality: Report,
    #[serde(skip)]
    pub inspection: Inspection,
}

impl<'a> Document<'a> {
    pub fn new(character: &Inspection, clips: &'a [Clip]) -> Self {
        Self { version: VERSION, character: character.file.display().to_string(), clips }
    }
}

impl Clip {
    pub fn new(take: Inspection, motion: &Motion, output: &Path, quality: Report) -> Self {
        Self {
            name: motion.name().to_owned(),
            take: take.file.display().to_string(),
            output: output.display().to_string(),
            frames: motion.frames(),
            duration: motion.duration(),
            warnings: [&take.warnings, motion.warnings()].concat(),
            contacts: motion.contacts(),
            quality,
            inspection: take,
        }
    }
}
