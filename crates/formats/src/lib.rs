//! Bytes to data and back.
//!
//! [`takes`] come from [`bvh`], or by [`sampling`] from [`gltf`] and FBX, as the [`signature`] of a file says. [`gltf`]
//! also reads characters and writes them back with new animations. All work on bytes: [`files`] moves those to and from
//! the disk, and [`text`] settles their encoding. [`obj`] and [`gltf`] also write posed meshes, given as [`Part`]s.
//! [`toml`] reads the files that users write. An output carries a [`seal`], unless it is an old, [`unsealed`] one.

pub mod bvh;
#[cfg(test)]
mod damage;
#[cfg(feature = "fbx")]
mod fbx;
pub mod files;
pub mod gltf;
pub mod obj;
mod sampling;
pub mod seal;
mod signature;
mod takes;
pub mod text;
pub mod toml;
mod unsealed;

use std::path::Path;

use self::signature::Format;
pub use self::takes::{Footage, TakeList};
use retarget_core::data::appearance::Look;
use retarget_core::error::{Result, Warning};

/// One posed mesh, to be written.
pub struct Part<'a> {
    pub name: &'a str,
    pub positions: &'a [[f32; 3]],
    /// One a vertex, or empty.
    pub normals: &'a [[f32; 3]],
    pub triangles: &'a [[u32; 3]],
    pub look: &'a Look,
}

/// How a take or a character is read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// Which of a glTF or FBX file's animations is the take. A file that has only one needs no name.
    pub animation: Option<String>,
    /// Whether a glTF file may name buffers and textures outside its own folder. They end up in the output, so allow
    /// it only for files that you trust. Nothing is ever fetched from a network.
    pub allow_outside_files: bool,
}

/// The extensions of the files in a folder that may be takes. A file that is named by itself may have any.
pub const TAKE_EXTENSIONS: [&str; 5] = ["bvh", "fbx", "glb", "gltf", "vrma"];

/// What a file turned out to hold.
pub enum Contents {
    Take(Footage),
    Character(gltf::Document),
}

/// Reads a take or a character, whichever the file is. glTF is a take if it is a VRM animation, or if one is named.
pub fn read_either(path: &Path, options: &ReadOptions, warnings: &mut Vec<Warning>) -> Result<Contents> {
    let bytes = gltf::read_file(path)?;
    let contents = if Format::of(&bytes, path) == Format::Gltf && options.animation.is_none() {
        gltf::Document::with_side_files(bytes, path, options, warnings).and_then(|document| {
            if document.is_vrm_animation() {
                return Footage::of_document(&document, options).map(Contents::Take);
            }
            Ok(Contents::Character(document))
        })
    } else {
        Footage::parse(bytes, path, options, warnings).map(Contents::Take)
    };
    contents.map_err(|error| error.in_file(path))
}

/// The error for a file that needs a cargo feature which is off.
#[cfg(not(all(feature = "draco", feature = "fbx", feature = "meshopt")))]
fn not_built(feature: &str) -> retarget_core::error::Error {
    retarget_core::error::Error::unsupported(format!("this build of the program cannot read {feature} data"))
        .with_help(format!("build it with the cargo feature {feature}"))
}
