//! The kinds of file that motions are saved as.

mod bvh;
mod vrma;

use std::path::Path;

use super::{Character, Motion, SaveOptions};
use crate::error::{Error, Result};
use crate::formats::files;
use crate::formats::gltf::Container;

/// A kind of file that motions are saved as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveFormat {
    /// The character with the motions, as binary glTF.
    Glb,
    /// The same as JSON, with its buffer in a data URI.
    Gltf,
    /// A VRM avatar with the motions.
    Vrm,
    /// The motions alone, as a VRM animation that plays on any avatar.
    Vrma,
    /// One motion on the character's skeleton.
    Bvh,
}

impl SaveFormat {
    pub(super) const ALL: [Self; 5] = [Self::Glb, Self::Gltf, Self::Vrm, Self::Vrma, Self::Bvh];

    /// The format that a path's extension names, in any letter case.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let (path, help) = (path.as_ref(), "use .glb, .gltf, .vrm, .vrma or .bvh");
        let is_named =
            |format: &Self| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(format.extension()));
        let unknown =
            || Error::invalid("the extension names no format that can be written").in_file(path).with_help(help);
        Self::ALL.into_iter().find(is_named).ok_or_else(unknown)
    }

    /// Without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Glb => "glb",
            Self::Gltf => "gltf",
            Self::Vrm => "vrm",
            Self::Vrma => "vrma",
            Self::Bvh => "bvh",
        }
    }

    /// Such a file takes a motion's keys as they are. The others are made from its poses.
    pub(super) fn holds_character(self) -> bool {
        matches!(self, Self::Glb | Self::Gltf | Self::Vrm)
    }
}

impl Character {
    pub(super) fn export(
        &self,
        motions: &[Motion],
        path: &Path,
        format: SaveFormat,
        options: &SaveOptions,
    ) -> Result<()> {
        let bytes = match format {
            SaveFormat::Vrm if options.animation_only || !self.document.is_vrm() => {
                let error = Error::invalid("only a whole VRM avatar can be written as .vrm");
                Err(error.with_help("use .glb, or .vrma for an animation that plays on any avatar"))
            }
            SaveFormat::Glb | SaveFormat::Vrm => return self.write(motions, path, Container::Glb, options),
            SaveFormat::Gltf => return self.write(motions, path, Container::Gltf, options),
            SaveFormat::Vrma => vrma::encode(self, motions),
            SaveFormat::Bvh => bvh::encode(self, motions),
        };
        files::write(path, &bytes.map_err(|error| error.in_file(path))?, &self.inputs(motions))
    }
}
