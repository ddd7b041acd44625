//! Springs and ragdolls, on one thread: `cargo bench --bench physics`.
//!
//! An item is one simulated frame at 30 fps, so item/s divided by 30 is the multiple of real time. Each time includes
//! the transfer and the keys, but no contact solve.

use std::f32::consts::TAU;

use divan::Bencher;
use mocap_retarget::edit::{Edit, Springs};
use mocap_retarget::{Character, Options, Take};
use serde_json::{Value, json};

/// The skirt's chains, and the bones of each.
const SKIRT: (usize, usize) = (10, 5);

fn main() {
    divan::main();
}

/// The hero, with a skirt of bones down to its shins.
fn skirted() -> Character {
    let mut hero: Value = serde_json::from_slice(&std::fs::read("rigs/hero.gltf").unwrap()).unwrap();
    let nodes = hero["nodes"].as_array_mut().unwrap();
    let pelvis = nodes.iter().position(|node| node["name"] == "pelvis").unwrap();
    for chain in 0..SKIRT.0 {
        let (sin, cos) = (TAU * chain as f32 / SKIRT.0 as f32).sin_cos();
        let first = nodes.len();
        nodes[pelvis]["children"].as_array_mut().unwrap().push(first.into());
        nodes.push(json!({ "name": format!("skirt{chain}"), "translation": [0.17 * sin, 0.0, 0.14 * cos] }));
        for node in first..first + SKIRT.1 {
            nodes[node]["children"] = json!([node + 1]);
            nodes.push(json!({ "translation": [0.02 * sin, -0.08, 0.02 * cos] }));
        }
    }
    let file = tempfile::Builder::new().suffix(".gltf").tempfile().unwrap();
    std::fs::write(file.path(), hero.to_string()).unwrap();
    Character::open(file.path()).unwrap()
}

fn bench(bencher: Bencher, character: &Character, take: &str, edit: Edit) {
    let take = Take::open(format!("mocap/{take}.bvh")).unwrap();
    let mut options = Options::default();
    options.edits = vec![edit];
    options.contacts = false;
    let frames = character.retarget(&take, &options).unwrap().frames();
    bencher.counter(frames).bench_local(|| character.retarget(&take, &options).unwrap());
}

/// 50 bones, which the legs keep striking.
#[divan::bench(args = ["chains", "cloth"])]
fn springs(bencher: Bencher, kind: &str) {
    let mut springs = Springs::new(["skirt*"]);
    if kind == "cloth" {
        std::mem::swap(&mut springs.chains, &mut springs.cloth);
    }
    bench(bencher, &skirted(), "walk", springs.into());
}

/// From the first frame until the body is at rest.
#[cfg(feature = "ragdoll")]
#[divan::bench(args = ["run", "idle"], sample_count = 10)]
fn ragdoll(bencher: Bencher, take: &str) {
    bench(bencher, &Character::open("rigs/hero.gltf").unwrap(), take, mocap_retarget::edit::Ragdoll::new(0.0).into());
}
