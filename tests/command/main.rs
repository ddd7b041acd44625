//! The `retarget` command, run in scratch projects.

mod actors;
mod batch;
mod cli;
#[cfg(feature = "fbx")]
mod fbx_characters;
#[cfg(feature = "fbx")]
mod fbx_outputs;
mod formats;
mod inputs;
mod live;
mod maps;
mod outputs;
mod points;
mod preview;
mod project;
mod sets;
mod skin;
mod watching;
