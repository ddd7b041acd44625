//! Bytes to data and back.
//!
//! [`bvh`] reads takes, and [`gltf`] reads characters and writes them back with new animations. Both work on bytes:
//! [`files`] moves those to and from the disk, and [`text`] settles their encoding. [`obj`] and [`gltf`] also
//! write posed meshes, given as [`Part`]s. [`toml`] reads the files that users write.

pub(crate) mod bvh;
#[cfg(test)]
mod damage;
pub(crate) mod files;
pub(crate) mod gltf;
pub(crate) mod obj;
mod signature;
pub(crate) mod text;
pub(crate) mod toml;
pub(crate) mod typed;

use std::path::Path;

use crate::appearance::Look;
use crate::clip::Recording;
use crate::error::{Result, Warning};

/// One posed mesh, to be written.
pub(crate) struct Part<'a> {
    pub name: &'a str,
    pub positions: &'a [[f32; 3]],
    /// One a vertex, or empty.
    pub normals: &'a [[f32; 3]],
    pub triangles: &'a [[u32; 3]],
    pub look: &'a Look,
}

/// The extensions of the files in a folder that are takes. A file that is named by itself may have any.
pub(crate) const TAKE_EXTENSIONS: [&str; 1] = ["bvh"];

/// Reads a take, in the units and axes of its file.
pub(crate) fn read_recording(path: &Path, warnings: &mut Vec<Warning>) -> Result<Recording> {
    bvh::parse(&files::read(path)?, warnings).map_err(|error| error.in_file(path))
}

/// What a file turned out to hold.
pub(crate) enum Contents {
    Take(Recording),
    Character(gltf::Document),
}

/// Reads a take or a character, whichever the file is.
pub(crate) fn read_either(path: &Path, warnings: &mut Vec<Warning>) -> Result<Contents> {
    let bytes = files::read(path)?;
    let contents = if signature::is_gltf(&bytes, path) {
        gltf::Document::parse(bytes, Some(files::folder_of(path)), warnings).map(Contents::Character)
    } else {
        bvh::parse(&bytes, warnings).map(Contents::Take)
    };
    contents.map_err(|error| error.in_file(path))
}
