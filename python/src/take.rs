//! A take, from a file or from arrays.

use std::path::PathBuf;

use mocap_retarget::{self as library, PointArrays, ReadOptions, SmplArrays, TakeArrays};
use pyo3::prelude::*;

use crate::arrays::rows;
use crate::guard::{self, json};
use crate::settings::{Map, Reading};

#[pyclass(frozen)]
pub struct Take(pub library::Take);

#[pymethods]
impl Take {
    #[new]
    fn new(py: Python, path: PathBuf, map: &Map, reading: &Reading) -> PyResult<Self> {
        guard::run(py, || library::Take::read(path, &map.0, &reading.0).map(Self))
    }

    #[staticmethod]
    fn from_arrays(
        py: Python,
        name: &str,
        skeleton: (Vec<String>, Vec<Option<usize>>, Vec<u8>),
        rotations: &[u8],
        translations: &[u8],
        rate: f64,
        map: &Map,
    ) -> PyResult<Self> {
        guard::run(py, || {
            let (names, parents, offsets) = skeleton;
            let arrays = TakeArrays {
                names,
                parents,
                offsets: rows(&offsets),
                rate,
                rotations: rows(rotations),
                translations: rows(translations),
            };
            library::Take::from_arrays(name, &arrays, &map.0).map(Self::on_disk)
        })
    }

    #[staticmethod]
    fn from_positions(
        py: Python,
        name: &str,
        names: Vec<String>,
        points: usize,
        positions: &[u8],
        rate: f64,
        map: &Map,
    ) -> PyResult<Self> {
        guard::run(py, || {
            let arrays = PointArrays { names, points, positions: rows(positions), rate };
            library::Take::from_positions(name, &arrays, &map.0).map(Self::on_disk)
        })
    }

    #[staticmethod]
    fn from_smpl(
        py: Python,
        name: &str,
        joints: usize,
        rotations: &[u8],
        translations: &[u8],
        rate: f64,
        map: &Map,
    ) -> PyResult<Self> {
        guard::run(py, || {
            let arrays = SmplArrays { joints, rotations: rows(rotations), translations: rows(translations), rate };
            library::Take::from_smpl(name, &arrays, &map.0).map(Self::on_disk)
        })
    }

    #[staticmethod]
    fn animations(py: Python, path: PathBuf) -> PyResult<Vec<String>> {
        guard::run(py, || library::Take::animations(path))
    }

    fn cut(&self, py: Python, name: &str, start: f64, end: Option<f64>) -> PyResult<Self> {
        guard::run(py, || self.0.cut(name, start, end).map(Self))
    }

    fn calibrated_by(&self, py: Python, reference: &Self) -> PyResult<Self> {
        guard::run(py, || self.0.clone().calibrated_by(&reference.0).map(Self))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn warnings(&self) -> String {
        json(self.0.warnings())
    }

    fn inspection(&self, py: Python) -> PyResult<String> {
        guard::run(py, || Ok(json(&self.0.inspection())))
    }
}

impl Take {
    /// Lets the edits of a take that came from arrays name files.
    fn on_disk(take: library::Take) -> Self {
        Self(take.with_files_of(&ReadOptions::default()))
    }
}
