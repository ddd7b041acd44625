//! Reads glTF 2.0 and VRM characters, and writes them back with new animations.
//!
//! Reading unwraps the [`container`], splits the [`json`] into elements that stay text, and [`embed`]s every side
//! file, so that a [`Document`] is one JSON object and one buffer. [`scene`], [`mesh`] and [`vrm`] parse only the
//! elements that a model needs, [`animations`] reads keys on demand, as [`looks`] and [`materials`] do surfaces, and
//! [`encode`] copies everything that it does not change, after [`trim`] or [`root`] if they are asked for.
//! [`still`] writes posed meshes as a new file.

mod accessor;
mod animations;
mod container;
mod embed;
mod encode;
mod json;
mod looks;
mod materials;
mod mesh;
mod names;
mod root;
mod samplers;
mod scene;
pub(crate) mod still;
#[cfg(test)]
mod tests;
mod trim;
mod uri;
mod vrm;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::container::Container;
use self::container::Parts;
pub(crate) use self::encode::Addition;
use self::json::Json;
use super::files;
use crate::animation::Animation;
use crate::appearance::Appearance;
use crate::error::{Error, Result, Warning};
use crate::math::Affine;
use crate::model::Model;

/// Extensions that leave no plain copy of the geometry when a file requires them.
const COMPRESSIONS: [(&str, &str); 3] = [
    ("KHR_draco_mesh_compression", "Draco"),
    ("EXT_meshopt_compression", "meshopt"),
    ("KHR_meshopt_compression", "meshopt"),
];

/// A character's file with its side files, kept whole so that it can be written back.
#[derive(Debug, Clone)]
pub(crate) struct Document {
    json: Json,
    /// The one buffer that every buffer view refers to.
    binary: Vec<u8>,
    animation_names: Vec<String>,
    path: Option<PathBuf>,
    input_files: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

impl Document {
    /// Reads a `.gltf`, `.glb` or `.vrm` file, whatever its extension.
    pub fn read(path: &Path, warnings: &mut Vec<Warning>) -> Result<Self> {
        let parsed = Self::parse(files::read(path)?, Some(files::folder_of(path)), warnings);
        let mut document = parsed.map_err(|error| error.in_file(path))?;
        document.path = Some(path.to_owned());
        document.input_files.insert(0, path.to_owned());
        Ok(document)
    }

    /// Reads a file's contents. Side files are looked for within `folder`, and nowhere without one.
    pub fn parse(bytes: Vec<u8>, folder: Option<&Path>, warnings: &mut Vec<Warning>) -> Result<Self> {
        let (mut json, chunk) = container::unwrap(bytes)?;
        refuse_compression(&json)?;
        let mut side_files = uri::SideFiles::new(folder);
        let mut binary = embed::buffers(&mut json, chunk, &mut side_files)?;
        embed::images(&mut json, &mut binary, &mut side_files, warnings)?;
        let animations: Vec<Named> = json.all("animations")?;
        let animation_names = animations.into_iter().map(|named| named.name.unwrap_or_default()).collect();
        Ok(Self { json, binary, animation_names, path: None, input_files: side_files.into_paths() })
    }

    /// The nodes and meshes of the scene.
    pub fn model(&self) -> Result<Model> {
        scene::model(&self.json, &self.binary).map_err(|error| self.blame(error))
    }

    /// The animations that the file already has, in order. An unnamed one has an empty name.
    #[cfg(test)]
    pub fn animation_names(&self) -> Vec<String> {
        self.animation_names.clone()
    }

    /// Those animations with their keys on the nodes of `model`. Morph weights and other targets are left out.
    pub fn animations(&self, model: &Model) -> Result<Vec<Animation>> {
        animations::read(&self.json, &self.binary, model).map_err(|error| self.blame(error))
    }

    /// The normals, colours and textures of the meshes of `model`. A texture that cannot be had is a warning.
    pub fn appearance(&self, model: &Model, warnings: &mut Vec<Warning>) -> Result<Appearance> {
        looks::read(&self.json, &self.binary, model, warnings).map_err(|error| self.blame(error))
    }

    /// The file itself and the side files that were read.
    pub fn input_files(&self) -> &[PathBuf] {
        &self.input_files
    }

    /// The character as one self-contained file, with new animations after those that it has. `nodes` has the node of
    /// each joint.
    ///
    /// A name that is taken gets a number, unless `replace_namesakes` drops the file's animation of that name.
    pub fn encode(
        &self,
        nodes: &[usize],
        additions: &[Addition<impl Serialize>],
        container: Container,
        replace_namesakes: bool,
    ) -> Result<Parts<'_>> {
        encode::encode(self, nodes, additions, container, replace_namesakes).map_err(|error| self.blame(error))
    }

    /// Only the nodes, scenes and skins.
    pub fn skeleton_only(&self) -> Result<Self> {
        trim::skeleton_only(self).map_err(|error| self.blame(error))
    }

    pub fn without_animations(&self) -> Result<Self> {
        trim::without_animations(self).map_err(|error| self.blame(error))
    }

    /// Appends a bone between the `adopted` nodes and their parent, which rests at `world`.
    pub fn add_root(&mut self, parent: Option<usize>, adopted: &[usize], world: Affine) -> Result<()> {
        root::add(self, parent, adopted, world).map_err(|error| self.blame(error))
    }

    pub fn node_count(&self) -> usize {
        self.json.list("nodes").len()
    }

    /// This file with other contents, which hold no animations.
    fn with_contents(&self, json: Json, binary: Vec<u8>) -> Self {
        Self {
            json,
            binary,
            animation_names: Vec::new(),
            path: self.path.clone(),
            input_files: self.input_files.clone(),
        }
    }

    fn blame(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }
}

fn refuse_compression(json: &Json) -> Result<()> {
    let required: Vec<String> = json.member("extensionsRequired")?.unwrap_or_default();
    match COMPRESSIONS.iter().find(|(extension, _)| required.iter().any(|name| name == extension)) {
        Some((extension, name)) => Err(Error::unsupported(format!("{name} compression ({extension}) is unsupported"))
            .at("/extensionsRequired")
            .with_help("export the character without compression")),
        None => Ok(()),
    }
}

/// An error for a file that breaks the specification at a JSON path.
fn malformed(path: impl Into<String>, cause: impl Into<String>) -> Error {
    Error::malformed(cause)
        .at(path)
        .with_help("export the character again; the Khronos glTF Validator lists its faults")
}
