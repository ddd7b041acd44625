//! Every clip of a batch and the file that it goes into, settled before any is read.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use retarget_core::error::{Error, Result};
use retarget_formats::files::{Files, Inputs, Reader, Stamp};

use super::find::{self, Findings, Found};
use super::{Batch, names};
use crate::disk::{self, DISK, write};
use crate::library::recipe::Job;
use crate::{PreviewFormat, SaveFormat};

/// The kind of a batch's output: a file for each clip, one file for all, or a preview.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    FileEach,
    OneFile,
    Preview,
}

pub(super) struct Plan {
    pub layout: Layout,
    /// One job for each clip. The jobs of one take are next to each other.
    pub jobs: Vec<Job>,
    pub outputs: Vec<Output>,
    /// Every file that the batch names to be read.
    pub named: Inputs,
    /// Where takes were looked for.
    pub searched: Vec<PathBuf>,
    /// The errors met in searching the folders, globs and lists.
    pub errors: Vec<Error>,
}

/// A file to write, and the jobs that go into it.
pub(super) struct Output {
    pub path: PathBuf,
    pub jobs: Range<usize>,
}

impl Layout {
    pub fn of(out: &Path) -> Result<Self> {
        let is_folder = out.is_dir() || out.to_string_lossy().ends_with(path::is_separator);
        if is_folder || out.extension().is_none() && !out.exists() {
            return Ok(Self::FileEach);
        }
        if PreviewFormat::of(out).is_ok() {
            return Ok(Self::Preview);
        }
        let help = "use .glb, .gltf, .fbx, .vrm, .vrma or .bvh, or end a folder's name with /; a preview is .html, .png or .gif";
        SaveFormat::of(out).map(|_| Self::OneFile).map_err(|error| error.with_help(help))
    }
}

impl Plan {
    pub fn new(batch: &Batch) -> Result<Self> {
        let layout = Layout::of(&batch.output)?;
        let Findings { takes, lists, searched, errors } =
            find::takes(&batch.clips, &[&batch.character, &batch.output], &batch.recipe.read_options());
        let mut folders = Vec::new();
        let mut jobs = Vec::new();
        for Found { take, folder, list } in &takes {
            let of_take = batch.recipe.jobs_in(take, list.as_ref());
            // The animations and actors of one file stay together, in a folder of its name.
            let has_several = of_take.len() > 1 && of_take[0].part.is_none();
            let own = has_several.then(|| names::file_stem(&take.file_stem().unwrap_or_default().to_string_lossy()));
            folders
                .extend(std::iter::repeat_n(own.map_or_else(|| folder.clone(), |own| folder.join(own)), of_take.len()));
            jobs.extend(of_take);
        }

        let outputs = if layout == Layout::FileEach {
            // Any name but that of the take's own file came from inside some file.
            let is_own = |job: &Job| job.take.file_stem().is_some_and(|stem| stem.to_string_lossy() == job.name);
            let stem = |job: &Job| if is_own(job) { job.name.clone() } else { names::file_stem(&job.name) };
            let of_skeleton = SaveFormat::of(&batch.character).unwrap_or(SaveFormat::Bvh);
            let usual = if batch.is_skeleton && of_skeleton != SaveFormat::Vrm { of_skeleton } else { SaveFormat::Glb };
            let extension = format!(".{}", batch.recipe.format.unwrap_or(usual).extension());
            let stems = names::unique(folders.iter().zip(&jobs).map(|(folder, job)| folder.join(stem(job))).collect());
            let output = |(index, mut name): (usize, PathBuf)| {
                name.as_mut_os_string().push(&extension);
                Output { path: batch.output.join(name), jobs: index..index + 1 }
            };
            stems.into_iter().enumerate().map(output).collect()
        } else {
            let clips: Vec<_> =
                folders.iter().zip(&jobs).map(|(folder, job)| (folder.as_path(), job.name.as_str())).collect();
            let names = names::of_animations(&clips);
            jobs.iter_mut().zip(names).for_each(|(job, name)| job.name = name);
            vec![Output { path: batch.output.clone(), jobs: 0..jobs.len() }]
        };

        let maps = batch.recipe.character_maps();
        let shared =
            lists.iter().chain(&maps).chain([&batch.character]).map(PathBuf::as_path).chain(batch.recipe.file());
        let reader = Reader::new(Arc::new(DISK));
        for path in jobs.iter().flat_map(Job::named_files).chain(shared) {
            reader.stamp(path);
        }
        let plan = Self { layout, jobs, outputs, named: reader.take_inputs(), searched, errors };
        plan.refuse_overwriting(&batch.reports)?;
        Ok(plan)
    }

    /// Whether each clip has a file of its own, and so is written as soon as it is done. That includes a lone clip with
    /// a named output, unless the search had errors and may have missed other clips.
    pub fn has_file_each(&self) -> bool {
        self.layout == Layout::FileEach
            || self.layout == Layout::OneFile && self.jobs.len() == 1 && self.errors.is_empty()
    }

    /// The output that a job goes into.
    pub fn output_of(&self, job: usize) -> &Output {
        &self.outputs[if self.layout == Layout::FileEach { job } else { 0 }]
    }

    /// The size of a job's take, in bytes.
    pub fn size(&self, job: usize) -> u64 {
        DISK.stamp(&self.jobs[job].take).map_or(0, |stamp| stamp.bytes)
    }

    /// Refuses a plan in which an output or a report would overwrite any input. The check made when a file is written
    /// knows only that file's inputs, and not those of other clips.
    fn refuse_overwriting(&self, reports: &[PathBuf]) -> Result<()> {
        // Only files with the same stamp can be the same, so few pairs are compared.
        let mut by_stamp: HashMap<Stamp, Vec<&Path>> = HashMap::new();
        for path in self.named.paths() {
            DISK.stamp(path).into_iter().for_each(|stamp| by_stamp.entry(stamp).or_default().push(path));
        }
        for output in self.outputs.iter().map(|output| &output.path).chain(reports) {
            // `new/../input` leads nowhere yet, but will once its folder is made.
            let file = if output.exists() { output.clone() } else { disk::normal(output) };
            let alike = DISK.stamp(&file).and_then(|stamp| by_stamp.get(&stamp)).into_iter().flatten();
            if let Some(input) = alike.filter(|input| same_file::is_same_file(input, &file).unwrap_or(false)).min() {
                return Err(write::overwriting(output, input));
            }
        }
        Ok(())
    }
}
