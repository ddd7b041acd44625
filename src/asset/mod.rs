//! A rigged glTF file as it is, with its own animations.

pub(crate) mod posed;

use std::path::{Path, PathBuf};

use retarget_core::data::animation::Animation;
use retarget_core::data::model::Model;
use retarget_core::error::{Result, Warning};
use retarget_formats::ReadOptions;
use retarget_formats::gltf::Document;

/// A rigged glTF file. Unlike a [`Character`](crate::Character) it is not recognised, so it may have any shape.
pub struct Asset {
    pub(crate) path: PathBuf,
    pub(crate) document: Document,
    pub(crate) model: Model,
    pub(crate) animations: Vec<Animation>,
    warnings: Vec<Warning>,
}

/// One of the animations of an [`Asset`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AnimationInfo {
    /// As the file has it, which may be empty or shared.
    pub name: String,
    /// The time of the last key, in seconds.
    pub duration: f32,
}

impl Asset {
    /// Reads a .gltf, .glb or .vrm file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path, &ReadOptions::default())
    }

    /// As [`open`](Self::open), with a choice of where side files may be.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let mut warnings = Vec::new();
        let document = Document::read(path, options, &mut warnings)?;
        let model = document.model()?;
        let animations = document.animations(&model)?;
        Ok(Self { path: path.to_owned(), document, model, animations, warnings })
    }

    /// What was repaired or assumed in reading it.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Its animations, in the file's order.
    pub fn animations(&self) -> Vec<AnimationInfo> {
        let info =
            |animation: &Animation| AnimationInfo { name: animation.name.clone(), duration: animation.duration() };
        self.animations.iter().map(info).collect()
    }
}
