//! A rigged file as it is, with its own animations.

pub(crate) mod posed;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use retarget_core::data::animation::Animation;
use retarget_core::data::model::Model;
use retarget_core::error::{Result, Warning};
use retarget_formats::files::{Inputs, MemoryFiles};
use retarget_formats::gltf::{Document, read_file};
use retarget_formats::parse_character;

use crate::disk::ReadOptions;

/// A rigged file. Unlike a [`Character`](crate::Character) it is not recognised, so it may have any shape.
///
/// A clone shares its data.
#[derive(Clone)]
pub struct Asset {
    pub(crate) path: PathBuf,
    pub(crate) document: Arc<Document>,
    pub(crate) model: Arc<Model>,
    pub(crate) animations: Arc<[Animation]>,
    pub(crate) inputs: Inputs,
    warnings: Vec<Warning>,
}

/// One of the animations of an [`Asset`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AnimationInfo {
    /// The name that the file gives the animation. It may be empty, or the same as another's.
    pub name: String,
    /// The time of the last key, in seconds.
    pub duration: f32,
}

impl Asset {
    /// Reads a .gltf, .glb, .vrm or .fbx file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path, &ReadOptions::default())
    }

    /// Reads a .gltf, .glb, .vrm or .fbx file, with options that say where files are read from.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let reader = options.reader();
        let mut warnings = Vec::new();
        let (document, _) = parse_character(read_file(path, &reader)?, path, &reader, &mut warnings)?;
        Self::new(path, document, reader.take_inputs(), warnings)
    }

    /// Reads a self-contained glTF, VRM or FBX file from its bytes. `name` stands for the file in messages.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let path = Path::new(name);
        let mut warnings = Vec::new();
        let (document, _) = parse_character(bytes.into(), path, &MemoryFiles::default(), &mut warnings)?;
        Self::new(path, document, Inputs::default(), warnings)
    }

    fn new(path: &Path, document: Document, inputs: Inputs, warnings: Vec<Warning>) -> Result<Self> {
        let model = document.model()?;
        let animations = document.animations(&model)?.into();
        Ok(Self { path: path.to_owned(), document: document.into(), model: model.into(), animations, inputs, warnings })
    }

    /// What was repaired or assumed in reading the file.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The asset's animations, in the file's order.
    pub fn animations(&self) -> Vec<AnimationInfo> {
        let info =
            |animation: &Animation| AnimationInfo { name: animation.name.clone(), duration: animation.duration() };
        self.animations.iter().map(info).collect()
    }
}
