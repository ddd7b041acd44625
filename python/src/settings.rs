//! The choices that calls take, each checked once.

use std::path::PathBuf;

use mocap_retarget::{self as library, Error, PreviewOptions, ReadOptions, Setting};
use pyo3::prelude::*;

use crate::guard;

/// These stand for a file in messages, as `<string>` does in Python's own.
const KEYWORDS: &str = "<options>";
const RECIPE: &str = "<recipe>";
const MAP: &str = "<map>";

#[pyclass(frozen)]
pub struct Map(pub library::Map);

#[pymethods]
impl Map {
    #[new]
    fn new(py: Python, files: Vec<PathBuf>, tables: Option<&str>) -> PyResult<Self> {
        guard::run(py, || Ok(Self(library::Map::open_all(&files)?.merged(map_of(tables)?))))
    }
}

fn map_of(tables: Option<&str>) -> library::Result<library::Map> {
    Ok(tables.map(|json| library::Map::from_json(MAP, json)).transpose()?.unwrap_or_default())
}

#[pyclass(frozen)]
pub struct Recipe(pub library::Recipe);

#[pymethods]
impl Recipe {
    /// The `keywords` override a recipe in a `file` or in `tables`. Without one, they are the recipe.
    #[new]
    fn new(
        py: Python,
        file: Option<PathBuf>,
        tables: Option<&str>,
        keywords: &str,
        map: Option<&str>,
    ) -> PyResult<Self> {
        guard::run(py, || {
            let mut recipe = match (file, tables) {
                (Some(file), _) => library::Recipe::open(file)?.overridden_by(KEYWORDS, keywords)?,
                (_, Some(json)) => library::Recipe::from_json(RECIPE, json)?.overridden_by(KEYWORDS, keywords)?,
                (None, None) => library::Recipe::from_json(KEYWORDS, keywords)?,
            };
            recipe.overriding_map = map_of(map)?;
            Ok(Self(recipe))
        })
    }

    /// The keys of the library's `Options`, but for the edits.
    #[staticmethod]
    fn option_keys() -> Vec<&'static str> {
        Setting::OPTIONS.iter().map(|setting| setting.key).collect()
    }
}

#[pyclass(frozen)]
pub struct Reading(pub ReadOptions);

#[pymethods]
impl Reading {
    #[new]
    #[pyo3(signature = (allow_outside_files, animation = None, actor = None, source_fps = None))]
    fn new(
        allow_outside_files: bool,
        animation: Option<String>,
        actor: Option<String>,
        source_fps: Option<f64>,
    ) -> Self {
        let mut options = ReadOptions::default();
        options.allow_outside_files = allow_outside_files;
        options.animation = animation;
        options.actor = actor;
        options.source_fps = source_fps;
        Self(options)
    }
}

#[pyclass(frozen)]
pub struct Picture(pub PreviewOptions);

#[pymethods]
impl Picture {
    #[new]
    fn new(
        py: Python,
        width: Option<u32>,
        height: Option<u32>,
        view: &str,
        compare: bool,
        focus: Vec<String>,
    ) -> PyResult<Self> {
        guard::run(py, || {
            let unknown = |help| Error::invalid(format!("{view:?} is no view")).with_help(help);
            let mut options = PreviewOptions::default();
            options.width = width;
            options.height = height;
            options.view = library::cli::view(view).map_err(unknown)?;
            options.compare = compare;
            options.focus = focus;
            Ok(Self(options))
        })
    }
}
