//! The kinds of file that motions are saved as.

mod bvh;
mod fbx;
mod vrma;

use std::path::Path;

use retarget_core::error::{Error, Result};
use retarget_formats::Kept;
use retarget_formats::gltf::{Container, Parts};

use crate::{Character, Motion, SaveOptions};

/// A kind of file that motions are saved as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveFormat {
    /// The character with the motions, as binary glTF.
    Glb,
    /// The character with the motions, as JSON, with its buffer in a data URI.
    Gltf,
    /// A VRM avatar with the motions.
    Vrm,
    /// The motions alone, as a VRM animation that plays on any avatar.
    Vrma,
    /// One motion on the character's skeleton.
    Bvh,
    /// The character with the motions, as binary FBX.
    Fbx,
}

impl SaveFormat {
    pub(crate) const ALL: [Self; 6] = [Self::Glb, Self::Gltf, Self::Vrm, Self::Vrma, Self::Bvh, Self::Fbx];

    /// The format that a path's extension names, in any letter case.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let help = "use .glb, .gltf, .fbx, .vrm, .vrma or .bvh";
        let is_named =
            |format: &Self| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(format.extension()));
        let unknown =
            || Error::invalid("the extension names no format that can be written").in_file(path).with_help(help);
        Self::ALL.into_iter().find(is_named).ok_or_else(unknown)
    }

    /// The format's file extension, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Glb => "glb",
            Self::Gltf => "gltf",
            Self::Vrm => "vrm",
            Self::Vrma => "vrma",
            Self::Bvh => "bvh",
            Self::Fbx => "fbx",
        }
    }

    /// Whether the format holds the character's own nodes, which take a motion's baked keys. The other formats are
    /// made from its poses.
    pub(crate) fn holds_character(self) -> bool {
        matches!(self, Self::Glb | Self::Gltf | Self::Vrm | Self::Fbx)
    }
}

impl Character {
    /// The bytes of a file with these motions.
    pub(crate) fn encode(&self, motions: &[Motion], format: SaveFormat, options: &SaveOptions) -> Result<Parts<'_>> {
        motions.iter().try_for_each(|motion| self.check(motion))?;
        match format {
            SaveFormat::Vrm if self.kept(options) == Kept::Skeleton || !self.document.is_vrm() => {
                let error = Error::invalid("only a whole VRM avatar can be written as .vrm");
                Err(error.with_help("use .glb, or .vrma for an animation that plays on any avatar"))
            }
            SaveFormat::Glb | SaveFormat::Vrm => self.encode_gltf(motions, Container::Glb, options),
            SaveFormat::Gltf => self.encode_gltf(motions, Container::Gltf, options),
            SaveFormat::Vrma => vrma::encode(self, motions).map(|bytes| vec![bytes.into()]),
            SaveFormat::Fbx => fbx::encode(self, motions, options).map(|bytes| vec![bytes.into()]),
            SaveFormat::Bvh => bvh::encode(self, motions).map(|bytes| vec![bytes.into()]),
        }
    }
}
