//! Writes the sample takes in `mocap/` and the sample character in `rigs/`.
//!
//! `cargo run --example make_samples [FOLDER]`; the default folder is the repository. Nothing here uses the
//! library, so a mistake in the library cannot hide in the files that test it.

mod curve;
mod hero;
mod space;
mod takes;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = env::args_os().nth(1).map_or_else(|| PathBuf::from(env!("CARGO_MANIFEST_DIR")), PathBuf::from);
    for take in &takes::ALL {
        write(&folder.join("mocap"), &format!("{}.bvh", take.name), &take.to_bvh())?;
    }
    write(&folder.join("rigs"), "hero.gltf", &hero::to_gltf())
}

fn write(folder: &Path, name: &str, text: &str) -> io::Result<()> {
    let path = folder.join(name);
    fs::create_dir_all(folder)?;
    fs::write(&path, text)?;
    println!("{} ({} kB)", path.display(), text.len() / 1000);
    Ok(())
}
