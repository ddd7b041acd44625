//! Previews of the sample walk, on all cores: `cargo bench --bench preview`. An item is one frame of the walk.

use divan::Bencher;
use mocap_retarget::{Character, Options, PreviewOptions, Take};

fn main() {
    divan::main();
}

/// At the default sizes: a GIF of 480 by 480 pixels, and a sheet 1600 wide.
#[divan::bench(args = ["walk.gif", "walk.png"], sample_count = 5)]
fn draw(bencher: Bencher, name: &str) {
    let hero = Character::open("rigs/hero.gltf").unwrap();
    let walk = [hero.retarget(&Take::open("mocap/walk.bvh").unwrap(), &Options::default()).unwrap()];
    let (folder, options) = (tempfile::tempdir().unwrap(), PreviewOptions::default());
    let path = folder.path().join(name);
    bencher.counter(walk[0].frames()).bench_local(|| hero.preview(&walk, &path, &options, |_, _| {}).unwrap());
}
