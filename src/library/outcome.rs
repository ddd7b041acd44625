//! What became of a batch, and of each of its clips.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::best_by;
use retarget_core::quality::Report;
use serde::{Deserialize, Serialize};

use crate::{ContactSpan, Fault, Flaw, Inspection};

/// What a [`Batch`](crate::Batch) did. Every list is in a fixed order, whatever the number of threads.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Outcome {
    /// What was recognised in the character.
    pub character: Inspection,
    /// Every clip, in the order in which the takes were named, and by name within a folder.
    pub clips: Vec<ClipOutcome>,
    /// The reports that were written.
    pub reports: Vec<PathBuf>,
    /// The warnings that belong to no single clip, each with its file.
    pub warnings: Vec<(PathBuf, Warning)>,
    /// The errors that belong to no single clip, such as a folder without takes or a report that could not be written.
    pub errors: Vec<Error>,
}

/// What became of one clip.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ClipOutcome {
    /// The name of the clip's animation.
    pub name: String,
    /// The file that the clip comes from.
    pub take: PathBuf,
    /// The file that the clip goes into.
    pub output: PathBuf,
    /// The converted clip, or the error that kept it out of the output.
    pub result: Result<Converted>,
    /// Whether an earlier run's output was still right, and was left as it is.
    pub is_unchanged: bool,
    /// The most of each fault that the clip may have.
    pub limits: BTreeMap<Fault, f32>,
}

/// A clip that was converted and written.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Converted {
    /// The number of frames, which is at least one.
    pub frames: usize,
    /// The clip's length, in seconds.
    pub duration: f32,
    /// Whether the clip's end leads into its start.
    pub is_loop: bool,
    /// What the edits chose by themselves, in words.
    pub choices: Vec<String>,
    /// The warnings about the clip's take and motion.
    pub warnings: Vec<Warning>,
    /// The warnings about the character, which the [`Outcome`] lists once for all clips.
    pub(crate) character_warnings: Vec<Warning>,
    /// The path of the reference take that calibrated the clip, if any.
    pub reference: Option<String>,
    /// The clip's contacts. The list is empty unless the clip was measured.
    pub contacts: Vec<ContactSpan>,
    /// The clip's measures, if a report, a limit or [`Batch::measure`](crate::Batch::measure) asked for them.
    pub quality: Option<Report>,
    /// What was recognised in the clip's take, if [`Batch::measure`](crate::Batch::measure) asked for it.
    #[serde(skip)]
    pub inspection: Option<Inspection>,
}

impl Outcome {
    /// Every distinct error: first those of the clips, and then the others.
    pub fn failures(&self) -> impl Iterator<Item = &Error> {
        let mut told = HashSet::new();
        let of_clips = self.clips.iter().filter_map(|clip| clip.result.as_ref().err());
        of_clips.chain(&self.errors).filter(move |error| told.insert(error.to_string()))
    }

    /// The warnings that belong to no single clip, with the character's first. Each comes with its file.
    pub fn shared_warnings(&self) -> impl Iterator<Item = (&Path, &Warning)> {
        let of_character = self.character.warnings.iter().map(|warning| (self.character.file.as_path(), warning));
        of_character.chain(self.warnings.iter().map(|(file, warning)| (file.as_path(), warning)))
    }

    /// Ranks the measured clips, worst first, and gives each one's index with the flaw to look at.
    ///
    /// Clips that are over a limit come first, each with the flaw that is the most times its limit. The others follow
    /// with their [`worst`](ClipOutcome::worst) flaws.
    pub fn worst_first(&self) -> Vec<(usize, Flaw)> {
        let by_urgency = |(a, a_excess): &(Flaw, f32), (b, b_excess): &(Flaw, f32)| {
            b_excess.total_cmp(a_excess).then(b.severity.total_cmp(&a.severity))
        };
        let most_urgent = |clip: &ClipOutcome| {
            let excesses = clip.excesses().into_iter().map(|(flaw, limit)| (flaw.clone(), flaw.value / limit));
            excesses.min_by(by_urgency).or_else(|| Some((clip.worst()?, 0.0)))
        };
        let mut ranked: Vec<_> =
            self.clips.iter().enumerate().filter_map(|(index, clip)| Some((index, most_urgent(clip)?))).collect();
        ranked.sort_by(|(_, a), (_, b)| by_urgency(a, b));
        ranked.into_iter().map(|(index, (flaw, _))| (index, flaw)).collect()
    }
}

impl ClipOutcome {
    /// The clip's measures, if it was converted and measured.
    pub fn quality(&self) -> Option<&Report> {
        self.result.as_ref().ok()?.quality.as_ref()
    }

    /// The most severe of the clip's [telling](Flaw::is_telling) flaws.
    pub fn worst(&self) -> Option<Flaw> {
        let flaws = Fault::ALL.into_iter().filter_map(|fault| fault.of(self.quality()?));
        best_by(flaws.filter(Flaw::is_telling), |flaw| flaw.severity)
    }

    /// The flaws that are over their limits, each with the limit.
    pub fn excesses(&self) -> Vec<(Flaw, f32)> {
        let excess = |(fault, &limit): (&Fault, &f32)| Some((fault.of(self.quality()?)?, limit));
        self.limits
            .iter()
            .filter_map(excess)
            .filter(|(flaw, limit)| flaw.value > *limit || flaw.value.is_nan())
            .collect()
    }

    /// Whether the body is in the air for so much of the clip that contacts were probably missed. The clip's other
    /// figures then say little.
    pub fn has_few_contacts(&self) -> bool {
        self.quality().and_then(|report| Fault::Airborne.of(report)).is_some_and(|flaw| flaw.is_noticeable())
    }
}
