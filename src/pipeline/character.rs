//! A character, read and analysed once.

use std::path::Path;

use super::{Motion, Options, Take};
use crate::anatomy::Given;
use crate::error::{Error, Result, Warning};
use crate::figure::Figure;
use crate::formats::files;
use crate::formats::gltf::{Container, Document};
use crate::model::Model;

/// A glTF character whose skeleton has been recognised and whose skin has been measured.
pub struct Character {
    pub(super) document: Document,
    pub(super) model: Model,
    pub(super) figure: Figure,
    warnings: Vec<Warning>,
}

impl Character {
    /// Reads a .gltf, .glb or .vrm file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut warnings) = (path.as_ref(), Vec::new());
        let document = Document::read(path, &mut warnings)?;
        let model = document.model().map_err(|error| error.in_file(path))?;
        let figure = Figure::new(&model, &Given::new()).map_err(|error| error.in_file(path))?;
        Ok(Self { document, model, figure, warnings })
    }

    /// What was repaired or assumed in reading it.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Puts a take on this character.
    pub fn retarget(&self, take: &Take, options: &Options) -> Result<Motion> {
        Motion::new(self, take, options).map_err(|error| error.in_file(&take.path))
    }

    /// Writes the character with these motions added to its animations, as .glb, .vrm or .gltf by the extension.
    ///
    /// The file appears whole or not at all, and never replaces the character or a take.
    pub fn save(&self, motions: &[Motion], path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let container = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "glb" | "vrm" => Container::Glb,
            "gltf" => Container::Gltf,
            _ => {
                return Err(Error::invalid("the extension names no format that can be written")
                    .in_file(path)
                    .with_help("use .glb, .gltf or .vrm"));
            }
        };
        let animations: Vec<_> = motions.iter().map(|motion| motion.animation.clone()).collect();
        let bytes =
            self.document.encode(&self.model, &animations, container, false).map_err(|error| error.in_file(path))?;
        let inputs: Vec<_> =
            self.document.input_files().iter().chain(motions.iter().map(|motion| &motion.take_path)).cloned().collect();
        files::write(path, &bytes, &inputs)
    }

    #[doc(hidden)]
    pub fn debug(&self) -> String {
        let roles: Vec<String> = self
            .figure
            .recognised
            .body
            .roles()
            .iter()
            .map(|(role, joint)| format!("{role}={}", self.model.nodes[*joint].index))
            .collect();
        format!(
            "bind={};twists={};followers={};{}",
            self.figure.uses_bind_pose,
            self.figure.twists.len(),
            self.figure.followers.len(),
            roles.join(";")
        )
    }
}
