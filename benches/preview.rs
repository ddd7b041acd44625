//! Previews of the sample walk, on all cores: `cargo bench --bench preview`. An item is one frame of the walk.

use std::fs;
use std::path::Path;

use divan::Bencher;
use mocap_retarget::{Character, Options, PreviewOptions, Take};

fn main() {
    divan::main();
}

/// The sample character with each primitive twice, which makes about 9,500 vertices.
fn doubled_hero(path: &Path) -> Character {
    let mut hero: serde_json::Value = serde_json::from_slice(&fs::read("rigs/hero.gltf").unwrap()).unwrap();
    hero["meshes"][0]["primitives"].as_array_mut().unwrap().extend_from_within(..);
    fs::write(path, hero.to_string()).unwrap();
    Character::open(path).unwrap()
}

/// At the default sizes: a GIF of 480 by 480 pixels, and a sheet 1600 wide.
#[divan::bench(args = ["walk.gif", "walk.png"], sample_count = 5)]
fn draw(bencher: Bencher, name: &str) {
    let (folder, options) = (tempfile::tempdir().unwrap(), PreviewOptions::default());
    let hero = doubled_hero(&folder.path().join("hero.gltf"));
    let walk = [hero.retarget(&Take::open("mocap/walk.bvh").unwrap(), &Options::default()).unwrap()];
    let path = folder.path().join(name);
    bencher.counter(walk[0].frames()).bench_local(|| hero.preview(&walk, &path, &options, |_, _| {}).unwrap());
}
