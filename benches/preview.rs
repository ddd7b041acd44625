//! Previews of the sample walk, on all cores: `cargo bench --bench preview`. An item is one frame of the walk.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/command/watching.rs"]
mod watching;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use divan::Bencher;
use mocap_retarget::{Character, Options, PreviewOptions, Take};
use watching::Watching;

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
    let folder = tempfile::tempdir().unwrap();
    let options = PreviewOptions::default();
    let hero = doubled_hero(&folder.path().join("hero.gltf"));
    let walk = [hero.retarget(&Take::open("mocap/walk.bvh").unwrap(), &Options::default()).unwrap()];
    let path = folder.path().join(name);
    bencher.counter(walk[0].frames()).bench_local(|| hero.preview(&walk, &path, &options, |_, _| {}).unwrap());
}

/// From saving a path and a pin until a client of `preview --watch` has parsed the new clip: the walk, slowed to 10 s.
#[divan::bench(sample_count = 20, sample_size = 1)]
fn save_to_page(bencher: Bencher) {
    let folder = tempfile::tempdir().unwrap();
    let [take, recipe] = ["walk.bvh", "edits.toml"].map(|name| folder.path().join(name));
    let walk = fs::read_to_string("mocap/walk.bvh").unwrap();
    fs::write(&take, walk.replace("Frame Time: 0.0166667", "Frame Time: 0.0333333")).unwrap();
    fs::write(&recipe, "").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_retarget"));
    command.args(["preview", "--watch", "--recipe"]).args([&recipe, &take]).arg("rigs/hero.gltf");
    let server = Watching::start(command);
    let mut events = server.events();
    let mut saves = 0;
    events.until("clips", |_| true);
    // The server measures a clip after sending it, and nobody saves again so soon.
    bencher.with_inputs(|| std::thread::sleep(Duration::from_millis(500))).bench_local_values(|()| {
        saves += 1;
        let path = format!("op = 'path'\npoints = [[0, 0], [0.1, 1], [0.8, 2], [2.{saves:03}, 2.4]]");
        let pin = "op = 'pin'\njoint = 'rightHand'\nfrom = 4\nto = 4.5";
        fs::write(&recipe, format!("[[edit]]\n{path}\n[[edit]]\n{pin}")).unwrap();
        events.until("clips", |_| true)
    });
}
