//! Bytes to data and back. This crate opens no file itself: it reads whatever it is given as [`files::Files`].
//!
//! A [`StoredTake`] comes from [`bvh`], or by [`sampling`] from [`gltf`] or FBX, as the first bytes of its file say.
//! It may also be one of the [`arrays`] in [`containers`], or the markers of [`trc`] or [`c3d`].
//! A character is a [`gltf::Document`], which is kept whole and written back with new animations, as glTF or
//! [`fbx`]. Posed meshes are written as [`obj`] or glTF from their [`Part`]s. [`toml`] reads the files that users write, and every output carries
//! a [`seal`].

pub mod arrays;
pub mod authorship;
pub mod bvh;
pub mod c3d;
pub mod containers;
#[cfg(test)]
mod damage;
mod euler;
pub mod fbx;
pub mod files;
mod gaps;
pub mod gltf;
mod names;
pub mod obj;
pub mod sampling;
pub mod seal;
mod signature;
mod takes;
pub mod text;
pub mod toml;
pub mod trc;

use std::path::Path;

use self::files::Files;
use self::signature::Format;
pub use self::takes::{StoredTake, TakeList};
use retarget_core::data::appearance::Look;
use retarget_core::error::{Result, Warning};

/// One posed mesh, to be written.
pub struct Part<'a> {
    pub name: &'a str,
    pub positions: &'a [[f32; 3]],
    /// A normal for each vertex, or none at all.
    pub normals: &'a [[f32; 3]],
    pub triangles: &'a [[u32; 3]],
    pub look: &'a Look,
}

/// What an output keeps of its character.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    Skeleton,
    /// All but its own animations.
    Meshes,
    Everything,
}

/// The extensions of the files in a folder that may be takes. A file that is named by itself may have any.
pub const TAKE_EXTENSIONS: [&str; 12] =
    ["bvh", "fbx", "glb", "gltf", "vrma", "npy", "npz", "smpl", "pkl", "pt", "trc", "c3d"];

/// What a file turned out to hold.
#[expect(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub enum Contents {
    Take(StoredTake),
    Character(gltf::Document),
}

/// Reads a character from the contents of the glTF, VRM or FBX file at `path`, and the files that they name.
/// An FBX file also has a rig.
pub fn parse_character(
    bytes: Vec<u8>,
    path: &Path,
    files: &dyn Files,
    warnings: &mut Vec<Warning>,
) -> Result<(gltf::Document, Option<fbx::Rig>)> {
    let read = match Format::of(&bytes, path) {
        #[cfg(feature = "fbx")]
        Format::Fbx => fbx::read::character::read(&bytes, &gltf::uri::SideFiles { owner: path, files }, warnings)
            .map(|(glb, rig)| (glb, Some(rig))),
        #[cfg(not(feature = "fbx"))]
        Format::Fbx => Err(not_built("fbx")),
        _ => Ok((bytes, None)),
    };
    let (bytes, rig) = read.map_err(|error| error.in_file(path))?;
    Ok((gltf::Document::with_side_files(bytes, path, files, warnings)?, rig))
}

/// Whether a file is glTF or FBX, and so may be a character.
pub fn is_scene(bytes: &[u8], path: &Path) -> bool {
    matches!(Format::of(bytes, path), Format::Gltf | Format::Fbx)
}

/// Reads a take or a character, whichever the file is. glTF is a take if it is a VRM animation, and FBX unless it has a
/// mesh and no motion. `is_take` decides instead, if it is given.
pub fn read_either(
    path: &Path,
    animation: Option<&str>,
    is_take: Option<bool>,
    files: &dyn Files,
    warnings: &mut Vec<Warning>,
) -> Result<Contents> {
    let bytes = gltf::read_file(path, files)?;
    let is_character = match Format::of(&bytes, path) {
        Format::Gltf => is_take != Some(true),
        #[cfg(feature = "fbx")]
        Format::Fbx => {
            !is_take.unwrap_or_else(|| !fbx::read::Scene::parse(&bytes).is_ok_and(|scene| scene.is_character()))
        }
        _ => false,
    };
    let contents = if is_character {
        parse_character(bytes, path, files, warnings).and_then(|(document, _)| {
            if document.is_vrm_animation() {
                return StoredTake::of_document(&document, animation, warnings).map(Contents::Take);
            }
            Ok(Contents::Character(document))
        })
    } else {
        StoredTake::parse(bytes, path, animation, files, warnings).map(Contents::Take)
    };
    contents.map_err(|error| error.in_file(path))
}

/// The error for a file that needs a cargo feature which is off.
#[cfg(not(all(feature = "draco", feature = "fbx", feature = "meshopt")))]
fn not_built(feature: &str) -> retarget_core::error::Error {
    retarget_core::error::Error::unsupported(format!("this build of the program cannot read {feature} data"))
        .with_help(format!("build it with the cargo feature {feature}"))
}
