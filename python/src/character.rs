//! A character, and what it does with takes and motions.

use std::borrow::Cow;
use std::path::PathBuf;

use mocap_retarget::{self as library, Error, Options, PreviewFormat, SaveFormat, SaveOptions, Warning};
use pyo3::prelude::*;

use crate::guard::{self, json};
use crate::motion::Motion;
use crate::settings::{Map, Picture, Reading, Recipe};
use crate::take::Take;

/// The fields of [`SaveOptions`], in order.
type Saving = (bool, bool, bool);

#[derive(FromPyObject)]
enum Source {
    Take(Py<Take>),
    File(PathBuf),
}

#[pyclass(frozen)]
pub struct Character(library::Character);

#[pymethods]
impl Character {
    #[new]
    fn new(py: Python, path: PathBuf, map: &Map, reading: &Reading, is_skeleton: bool) -> PyResult<Self> {
        let read = if is_skeleton { library::Character::read_skeleton } else { library::Character::read };
        guard::run(py, || read(path, &map.0, &reading.0).map(Self))
    }

    /// Gives each clip's motion, with the warnings of its take if that is read here.
    fn retarget(&self, py: Python, take: Source, recipe: &Recipe, wants_one: bool) -> PyResult<Vec<(Motion, String)>> {
        guard::run(py, || {
            let clips = match &take {
                Source::Take(take) => recipe.0.clips_of(&take.get().0)?,
                Source::File(path) => {
                    recipe.0.clips(path)?.into_iter().map(|(clip, options)| (Cow::Owned(clip), options)).collect()
                }
            };
            if wants_one && clips.len() != 1 {
                let names: Vec<&str> = clips.iter().map(|(clip, _)| clip.name()).collect();
                return Err(Error::invalid(format!("there are {} clips: {}", names.len(), names.join(", ")))
                    .with_help("call retarget_all, or choose one with Take(path, animation=..., actor=...)"));
            }
            let retarget = |(clip, options): &(Cow<library::Take>, Options)| {
                let motion = Motion { character: self.0.clone(), motion: self.0.retarget(clip, options)? };
                let told: &[Warning] = if matches!(take, Source::File(_)) { clip.warnings() } else { &[] };
                Ok((motion, json(told)))
            };
            clips.iter().map(retarget).collect()
        })
    }

    /// Returns the warnings.
    fn save(&self, py: Python, motions: Vec<Py<Motion>>, path: PathBuf, saving: Saving) -> PyResult<String> {
        guard::run(py, || {
            let options = save_options(saving);
            self.0.save_with(&slice(&motions), &path, &options)?;
            Ok(json(&self.0.save_warnings(&path, &options)))
        })
    }

    /// Returns what [`save`](Self::save) would write under this name, and the warnings.
    fn to_bytes(
        &self,
        py: Python,
        motions: Vec<Py<Motion>>,
        name: &str,
        saving: Saving,
    ) -> PyResult<(Vec<u8>, String)> {
        guard::run(py, || {
            let options = save_options(saving);
            let bytes = self.0.to_bytes(&slice(&motions), SaveFormat::of(name)?, &options)?;
            Ok((bytes, json(&self.0.save_warnings(name, &options))))
        })
    }

    /// Returns the page, and the warnings.
    fn page(&self, py: Python, motions: Vec<Py<Motion>>) -> PyResult<(Vec<u8>, String)> {
        guard::run_in_pool(py, || {
            let (page, warnings) = self.0.preview_bytes(&slice(&motions), PreviewFormat::Page, &Default::default())?;
            Ok((page, json(&warnings)))
        })
    }

    /// Returns the warnings.
    fn save_preview(&self, py: Python, motions: Vec<Py<Motion>>, path: PathBuf, picture: &Picture) -> PyResult<String> {
        let draw = |tell: &(dyn Fn(()) + Sync)| self.0.preview(&slice(&motions), path, &picture.0, |_, _| tell(()));
        guard::run_watched(py, None, draw, |_, ()| Ok(())).map(|warnings| json(&warnings))
    }

    fn warnings(&self) -> String {
        json(self.0.warnings())
    }

    fn inspection(&self, py: Python) -> PyResult<String> {
        guard::run(py, || Ok(json(&self.0.inspection())))
    }
}

/// Motions side by side, as the library takes them. One alone needs no copy.
fn slice(motions: &[Py<Motion>]) -> Cow<'_, [library::Motion]> {
    match motions {
        [one] => std::slice::from_ref(&one.get().motion).into(),
        _ => motions.iter().map(|one| one.get().motion.clone()).collect(),
    }
}

fn save_options((replace, animation_only, drop_animations): Saving) -> SaveOptions {
    let mut options = SaveOptions::default();
    options.replace = replace;
    options.animation_only = animation_only;
    options.drop_animations = drop_animations;
    options
}
