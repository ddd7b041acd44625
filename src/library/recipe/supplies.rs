//! The maps and reference takes that some clips need, each opened once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use retarget_core::error::Result;
use retarget_formats::ReadOptions;

use super::{Choices, Order, Recipe};
use crate::{Map, Take};

#[derive(Default)]
pub(crate) struct Supplies {
    maps: BTreeMap<PathBuf, Map>,
    references: BTreeMap<PathBuf, Take>,
    options: ReadOptions,
}

impl Supplies {
    pub fn open<'a>(recipe: &Recipe, orders: impl IntoIterator<Item = &'a Order>) -> Result<Self> {
        let mut supplies = Self { options: recipe.read_options(), ..Self::default() };
        for order in orders {
            supplies.open_maps(&order.choices.maps)?;
            for path in &order.choices.references {
                if !supplies.references.contains_key(path) {
                    // A reference is read as it would be if it were converted.
                    let choices = recipe.orders(path).swap_remove(0).choices;
                    supplies.open_maps(&choices.maps)?;
                    supplies.references.insert(path.clone(), supplies.read(path, &choices)?);
                }
            }
        }
        Ok(supplies)
    }

    fn open_maps(&mut self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            if !self.maps.contains_key(path) {
                self.maps.insert(path.clone(), Map::open(path)?);
            }
        }
        Ok(())
    }

    fn map(&self, paths: &[PathBuf]) -> Map {
        paths.iter().fold(Map::default(), |map, path| map.merged(self.maps[path].clone()))
    }

    fn read(&self, path: &Path, choices: &Choices) -> Result<Take> {
        let options = ReadOptions { animation: choices.animation.clone(), ..self.options.clone() };
        Take::read(path, &self.map(&choices.maps), &options)
    }

    /// Reads the whole take of one of the orders, under that order's name.
    pub fn take(&self, order: &Order) -> Result<Take> {
        let mut take = self.read(&order.take, &order.choices)?;
        take.name.clone_from(&order.name);
        match self.reference(order, &take) {
            Some(path) => take.calibrated_by(&self.references[path]),
            None => Ok(take),
        }
    }

    /// The reference that calibrates the take of an order.
    pub fn reference<'a>(&self, order: &'a Order, take: &Take) -> Option<&'a Path> {
        let mut paths = order.choices.references.iter().map(PathBuf::as_path);
        paths.rfind(|&path| take.has_skeleton_of(&self.references[path]))
    }

    pub fn references(&self) -> impl Iterator<Item = &Path> {
        self.references.keys().map(PathBuf::as_path)
    }

    pub fn maps(&self) -> impl Iterator<Item = (&Path, &Map)> {
        self.maps.iter().map(|(path, map)| (path.as_path(), map))
    }
}
