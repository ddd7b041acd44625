//! The report for scripts. docs/libraries.md describes it.

use retarget_core::error::{Error, Result, Warning};
use retarget_core::quality::Report;
use serde::Serialize;

use crate::Flaw;
use crate::{ClipOutcome, ContactSpan, Outcome};

/// The version of the report's format. It rises when a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    character: String,
    clips: Vec<ReportedClip<'a>>,
    failed: Vec<Failure<'a>>,
    warnings: Vec<FileWarning<'a>>,
}

#[derive(Serialize)]
struct FileWarning<'a> {
    file: String,
    #[serde(flatten)]
    warning: &'a Warning,
}

#[derive(Serialize)]
struct ReportedClip<'a> {
    name: &'a str,
    take: String,
    output: String,
    frames: usize,
    duration: f32,
    r#loop: bool,
    reference: Option<&'a str>,
    worst: Option<Flaw>,
    few_contacts: bool,
    over_limits: Vec<Excess>,
    warnings: &'a [Warning],
    contacts: &'a [ContactSpan],
    #[serde(flatten)]
    quality: Option<&'a Report>,
}

#[derive(Serialize)]
struct Excess {
    #[serde(flatten)]
    flaw: Flaw,
    limit: f32,
}

#[derive(Serialize)]
struct Failure<'a> {
    name: Option<&'a str>,
    take: Option<String>,
    error: String,
}

pub(super) fn document(outcome: &Outcome) -> Result<String> {
    let failed_clips = outcome.clips.iter().filter_map(|clip| {
        let error = clip.result.as_ref().err()?.to_string();
        Some(Failure { name: Some(&clip.name), take: Some(clip.take.display().to_string()), error })
    });
    let others = outcome.errors.iter().map(|error| Failure { name: None, take: None, error: error.to_string() });
    let document = Document {
        version: VERSION,
        character: outcome.character.file.display().to_string(),
        clips: outcome.clips.iter().filter_map(clip).collect(),
        failed: failed_clips.chain(others).collect(),
        warnings: outcome
            .shared_warnings()
            .map(|(file, warning)| FileWarning { file: file.display().to_string(), warning })
            .collect(),
    };
    serde_json::to_string_pretty(&document).map(|json| json + "\n").map_err(|error| Error::invalid(error.to_string()))
}

fn clip(clip: &ClipOutcome) -> Option<ReportedClip<'_>> {
    let converted = clip.result.as_ref().ok()?;
    Some(ReportedClip {
        name: &clip.name,
        take: clip.take.display().to_string(),
        output: clip.output.display().to_string(),
        frames: converted.frames,
        duration: converted.duration,
        r#loop: converted.is_loop,
        reference: converted.reference.as_deref(),
        worst: clip.worst(),
        few_contacts: clip.has_few_contacts(),
        over_limits: clip.excesses().into_iter().map(|(flaw, limit)| Excess { flaw, limit }).collect(),
        warnings: &converted.warnings,
        contacts: &converted.contacts,
        quality: converted.quality.as_ref(),
    })
}
