//! The maps and reference takes that some clips need, each opened once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use retarget_core::error::Result;

use super::{Job, Reading, Recipe};
use crate::disk::ReadOptions;
use crate::{Map, Take};

#[derive(Default)]
pub(crate) struct Cache {
    maps: BTreeMap<PathBuf, Map>,
    overriding_map: Map,
    references: BTreeMap<PathBuf, Take>,
    options: ReadOptions,
}

impl Cache {
    pub fn open<'a>(recipe: &Recipe, jobs: impl IntoIterator<Item = &'a Job>) -> Result<Self> {
        let mut cache =
            Self { options: recipe.read_options(), overriding_map: recipe.overriding_map.clone(), ..Self::default() };
        for job in jobs {
            cache.open_maps(&job.choices.maps)?;
            for (path, reading) in job.choices.references.iter().zip(&job.reference_reading) {
                if !cache.references.contains_key(path) {
                    cache.open_maps(&reading.maps)?;
                    cache.references.insert(path.clone(), cache.read(path, reading)?);
                }
            }
        }
        Ok(cache)
    }

    fn open_maps(&mut self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            if !self.maps.contains_key(path) {
                self.maps.insert(path.clone(), Map::read(&[path], &self.options)?);
            }
        }
        Ok(())
    }

    fn map(&self, paths: &[PathBuf]) -> Map {
        let maps = paths.iter().map(|path| &self.maps[path]).chain([&self.overriding_map]);
        maps.cloned().fold(Map::default(), Map::merged)
    }

    fn read(&self, path: &Path, Reading { maps, animation, actor, source_fps }: &Reading) -> Result<Take> {
        let options = ReadOptions {
            animation: animation.clone(),
            actor: actor.clone(),
            source_fps: source_fps.map(f64::from_bits),
            ..self.options.clone()
        };
        Take::read(path, &self.map(maps), &options)
    }

    /// Reads the whole take of one of the jobs, under that job's name.
    pub fn take(&self, job: &Job) -> Result<Take> {
        let mut take = self.read(&job.take, &Reading::of(&job.choices))?;
        take.name.clone_from(&job.name);
        // A change to any reference could make it the one that fits.
        job.choices.references.iter().for_each(|path| take.inputs.extend(&self.references[path].inputs));
        match self.reference(job, &take) {
            Some(path) => take.calibrated_by(&self.references[path]),
            None => Ok(take),
        }
    }

    /// The reference that calibrates the take of a job.
    pub fn reference<'a>(&self, job: &'a Job, take: &Take) -> Option<&'a Path> {
        let mut paths = job.choices.references.iter().map(PathBuf::as_path);
        paths.rfind(|&path| take.has_skeleton_of(&self.references[path]))
    }

    pub fn references(&self) -> impl Iterator<Item = &Path> {
        self.references.keys().map(PathBuf::as_path)
    }

    pub fn maps(&self) -> impl Iterator<Item = (&Path, &Map)> {
        self.maps.iter().map(|(path, map)| (path.as_path(), map))
    }
}
