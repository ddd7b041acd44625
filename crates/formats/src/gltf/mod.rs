//! Reads glTF 2.0 and VRM characters, and writes them back with new animations.
//!
//! Reading unwraps the [`container`], splits the [`json`] into elements that stay text, and [`embed`]s every side
//! file, so that a [`Document`] is one JSON object and one buffer. [`scene`], [`mesh`], [`morphs`], [`vrm`] and
//! [`springs`] parse only what a model needs, [`animations`] reads keys on demand, as [`looks`] and [`materials`] do
//! surfaces, and [`encode`] copies everything that it does not change, after [`trim`], [`root`] or [`copies`] if they
//! are asked for.
//! [`node_names`] makes sure that a player can tell the nodes apart.
//! [`accessor`] decodes [`draco`] and [`meshopt`] data as it is asked for, so the document stays compressed.
//! [`still`] writes posed meshes as a new file, [`bare`] makes one of a skeleton, and [`outline`] lists a file's takes.
//! [`builder`] makes the buffer of a new file. [`authorship`] knows this program's own files.

mod accessor;
mod animations;
mod authorship;
mod bare;
pub(crate) mod builder;
mod container;
mod copies;
mod draco;
pub(crate) mod embed;
mod encode;
mod instancing;
mod json;
mod looks;
mod materials;
mod mesh;
mod meshopt;
mod morphs;
mod node_names;
mod outline;
mod root;
mod samplers;
mod scene;
mod springs;
pub mod still;
#[cfg(test)]
mod tests;
mod trim;
pub(crate) mod uri;
mod vrm;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::authorship::is_posed_mesh;
pub(crate) use self::authorship::is_unsealed_output;
pub use self::container::{Container, Parts, read_file};
pub use self::encode::Addition;
use self::json::Json;
pub(crate) use self::looks::Surface;
pub use self::node_names::Naming;
pub(crate) use self::outline::Outline;
use retarget_core::data::animation::{Animation, Channel};
use retarget_core::data::appearance::{Appearance, Image};
use retarget_core::data::model::Model;
use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::{Affine, Rigid};

use self::uri::SideFiles;
use crate::files::{Files, MemoryFiles};

/// A character's file with its side files, kept whole so that it can be written back.
#[derive(Debug, Clone)]
pub struct Document {
    json: Json,
    /// The one buffer that every buffer view refers to.
    binary: Vec<u8>,
    animation_names: Vec<String>,
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

impl Document {
    /// Reads the contents of the file at `path`, and the files that they name.
    pub fn with_side_files(
        bytes: Vec<u8>,
        path: &Path,
        files: &dyn Files,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        Self::at(path, bytes, files, Some(warnings))
    }

    /// Reads the contents of a take or a ground, whose textures do not matter.
    pub fn without_images(bytes: Vec<u8>, path: &Path, files: &dyn Files) -> Result<Self> {
        Self::at(path, bytes, files, None)
    }

    /// Reads contents that need no other file.
    pub fn parse(bytes: Vec<u8>, warnings: &mut Vec<Warning>) -> Result<Self> {
        Self::gather(bytes, &SideFiles { owner: Path::new(""), files: &MemoryFiles::default() }, Some(warnings))
    }

    fn at(path: &Path, bytes: Vec<u8>, files: &dyn Files, images: Option<&mut Vec<Warning>>) -> Result<Self> {
        let document = Self::gather(bytes, &SideFiles { owner: path, files }, images);
        Ok(Self { path: Some(path.to_owned()), ..document.map_err(|error| error.in_file(path))? })
    }

    /// Parses a file and embeds its buffers. Images are embedded too if `images` gives a list for their warnings.
    fn gather(bytes: Vec<u8>, side_files: &SideFiles, images: Option<&mut Vec<Warning>>) -> Result<Self> {
        let (mut json, chunk) = container::unwrap(bytes)?;
        let mut binary = embed::buffers(&mut json, chunk, side_files)?;
        if let Some(warnings) = images {
            embed::images(&mut json, &mut binary, side_files, warnings)?;
            warnings.extend(unknown_extensions(&json)?);
        }
        let animation_names = names_of_animations(&json)?;
        Ok(Self { json, binary, animation_names, path: None })
    }

    /// The nodes and meshes of the scene.
    pub fn model(&self) -> Result<Model> {
        scene::model(&self.json, &self.binary).map_err(|error| self.blame(error))
    }

    /// The nodes and meshes of a scene that need have no skeleton, such as a ground.
    pub fn scenery(&self) -> Result<Model> {
        scene::scenery(&self.json, &self.binary).map_err(|error| self.blame(error))
    }

    /// The animations that the file already has, in order. An unnamed one has an empty name.
    #[cfg(test)]
    pub fn animation_names(&self) -> Vec<String> {
        self.animation_names.clone()
    }

    /// The file's animations, with their keys on the nodes of `model`. Morph weights and other targets are left out.
    pub fn animations(&self, model: &Model) -> Result<Vec<Animation>> {
        animations::read(&self.json, &self.binary, model).map_err(|error| self.blame(error))
    }

    /// The animation with this index, read as a take: its values may be NaN where a joint was lost.
    pub fn animation(&self, index: usize, model: &Model) -> Result<Animation> {
        let mut accessors = accessor::Accessors::new(&self.json, &self.binary);
        accessors.allows_nan = true;
        animations::read_one(&self.json, &mut accessors, index, model).map_err(|error| self.blame(error))
    }

    /// The keys of the morph targets in one animation. Each is a channel whose joint is an index into the model's morph
    /// targets, and whose translations have the weight as their X.
    pub(crate) fn morph_keys(&self, index: usize, model: &Model) -> Result<Vec<Channel>> {
        let mut accessors = accessor::Accessors::new(&self.json, &self.binary);
        animations::morph_keys(&self.json, &mut accessors, index, model).map_err(|error| self.blame(error))
    }

    /// The index and the name of each animation that moves a node.
    pub fn node_animations(&self) -> Result<Vec<(usize, String)>> {
        animations::of_nodes(&self.json).map_err(|error| self.blame(error))
    }

    pub fn is_vrm(&self) -> bool {
        vrm::is_avatar(&self.json)
    }

    pub fn is_vrm_animation(&self) -> bool {
        vrm::is_animation(&self.json)
    }

    /// The normals, colours and textures of the meshes of `model`. A texture that cannot be had is a warning.
    pub fn appearance(&self, model: &Model, warnings: &mut Vec<Warning>) -> Result<Appearance> {
        looks::read(&self.json, &self.binary, model, warnings).map_err(|error| self.blame(error))
    }

    /// The surface of each mesh of `model`, and the images that they use.
    pub(crate) fn surfaces(&self, model: &Model) -> Result<(Vec<Surface>, Vec<Image>)> {
        looks::surfaces(&self.json, &self.binary, model).map_err(|error| self.blame(error))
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

    /// A copy of the document with only the nodes, scenes and skins.
    pub fn skeleton_only(&self) -> Result<Self> {
        trim::skeleton_only(self).map_err(|error| self.blame(error))
    }

    pub fn without_animations(&self) -> Result<Self> {
        trim::without_animations(self).map_err(|error| self.blame(error))
    }

    /// Renames the nodes that a player could not find by name. Of nodes that share a name, the first in `skeleton`
    /// keeps it.
    pub fn settle_names(&mut self, skeleton: &[usize]) -> Result<Naming> {
        node_names::settle(&mut self.json, skeleton).map_err(|error| self.blame(error))
    }

    /// Appends a bone between the `adopted` nodes and their parent, which rests at `world`.
    pub fn add_root(&mut self, name: &str, parent: Option<usize>, adopted: &[usize], world: Affine) -> Result<()> {
        root::add(self, name, parent, adopted, world).map_err(|error| self.blame(error))
    }

    /// A document with a copy of `model`'s scene at each named place. Each copy's nodes follow those of the one before,
    /// in the same order.
    pub fn copies(&self, model: &Model, places: &[(String, Rigid)]) -> Result<Self> {
        copies::placed(self, model, places).map_err(|error| self.blame(error))
    }

    pub fn node_count(&self) -> usize {
        self.json.list("nodes").len()
    }

    /// This file with other contents, which hold no animations.
    fn with_contents(&self, json: Json, binary: Vec<u8>) -> Self {
        Self { json, binary, animation_names: Vec::new(), path: self.path.clone() }
    }

    fn blame(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }
}

/// The names of the animations in a file's bytes. An unnamed one has an empty name.
pub fn animation_names(file: Vec<u8>) -> Result<Vec<String>> {
    names_of_animations(&container::unwrap(file)?.0)
}

fn names_of_animations(json: &Json) -> Result<Vec<String>> {
    Ok(json.all::<Named>("animations")?.into_iter().map(|named| named.name.unwrap_or_default()).collect())
}

/// A warning for each extension that a file says it needs, and that may change its shape unbeknown to this reader.
fn unknown_extensions(json: &Json) -> Result<Vec<Warning>> {
    const READ: [&str; 6] = [
        "animation_pointer",
        "draco_mesh_compression",
        "meshopt_compression",
        "mesh_gpu_instancing",
        "mesh_quantization",
        "VRM",
    ];
    const ONLY_LOOKS: [&str; 4] = ["material", "texture", "light", "technique"];
    let mut required: Vec<String> = json.member("extensionsRequired")?.unwrap_or_default();
    required.retain(|name| !READ.iter().chain(&ONLY_LOOKS).any(|known| name.contains(known)));
    let warning = |name: &String| {
        let name = retarget_core::wording::quote(name);
        let message =
            format!("the file needs the unknown extension {name}; it is kept, but the mesh is read without it");
        Warning::new(retarget_core::error::WarningKind::File, message)
    };
    Ok(required.iter().map(warning).collect())
}

/// An error for a file that breaks the specification at a JSON path.
fn malformed(path: impl Into<String>, cause: impl Into<String>) -> Error {
    Error::malformed(cause)
        .at(path)
        .with_help("export the character again; the Khronos glTF Validator lists its faults")
}
