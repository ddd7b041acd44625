//! Each stage and the whole job, on one thread: `cargo bench`.
//!
//! An item is one frame of the result at 30 fps, so item/s divided by 30 is the multiple of real time.

use divan::Bencher;
use mocap_retarget::{Character, Map, Motion, Options, PointArrays, Take};

const HERO: &str = "rigs/hero.gltf";
/// Feet alone; hands and feet on the floor; hands on each other and on the body.
const TAKES: [&str; 3] = ["walk", "pushup", "clap"];

fn main() {
    divan::main();
}

fn open_hero() -> Character {
    Character::open(HERO).unwrap()
}

fn open_take(name: &str) -> Take {
    Take::open(format!("mocap/{name}.bvh")).unwrap()
}

fn on_hero(name: &str) -> (Character, Motion) {
    let hero = open_hero();
    let motion = hero.retarget(&open_take(name), &Options::default()).unwrap();
    (hero, motion)
}

/// Reads a take and recognises its skeleton.
#[divan::bench(args = TAKES)]
fn read(bencher: Bencher, name: &str) {
    bencher.counter(on_hero(name).1.frames()).bench_local(|| open_take(name));
}

/// Fits a skeleton to a take's joints, under so much noise in metres, and puts that on the character.
#[divan::bench(args = [0.0, 0.01])]
fn from_points(bencher: Bencher, noise: f32) {
    let (hero, motion) = on_hero("walk");
    let names: Vec<String> = hero.joints().into_iter().map(|joint| joint.name).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let shake = |place: [f32; 3]| place.map(|part| part + (random.f32() - 0.5) * noise * 12f32.sqrt());
    let positions = hero.world_poses(&motion).unwrap().translations.into_iter().map(shake).collect();
    let arrays = PointArrays { points: names.len(), names, positions, rate: 30.0 };
    bencher.counter(motion.frames()).bench_local(|| {
        hero.retarget(&Take::from_positions("walk", &arrays, &Map::default()).unwrap(), &Options::default()).unwrap()
    });
}

/// Reads the character, recognises its skeleton and fits its shapes. This is done once for any number of takes.
#[divan::bench]
fn analyse() -> Character {
    open_hero()
}

#[divan::bench(args = TAKES)]
fn retarget(bencher: Bencher, name: &str) {
    let ((hero, motion), take) = (on_hero(name), open_take(name));
    bencher.counter(motion.frames()).bench_local(|| hero.retarget(&take, &Options::default()).unwrap());
}

#[divan::bench(args = TAKES)]
fn measure(bencher: Bencher, name: &str) {
    let (hero, motion) = on_hero(name);
    // The first measurement also prepares the character.
    hero.measure(&motion).unwrap();
    bencher.counter(motion.frames()).bench_local(|| hero.measure(&motion).unwrap());
}

/// Encodes a .glb and writes it.
#[divan::bench]
fn encode(bencher: Bencher) {
    let (hero, motion) = on_hero("walk");
    let folder = tempfile::tempdir().unwrap();
    let motions = [motion];
    let path = folder.path().join("result.glb");
    bencher.counter(motions[0].frames()).bench_local(|| hero.save(&motions, &path).unwrap());
}

/// All of the above, from the files to the file and its figures.
#[divan::bench(args = TAKES)]
fn whole_job(bencher: Bencher, name: &str) {
    let folder = tempfile::tempdir().unwrap();
    bencher.counter(on_hero(name).1.frames()).bench_local(|| {
        let (hero, motion) = on_hero(name);
        let report = hero.measure(&motion).unwrap();
        hero.save(&[motion], folder.path().join("result.glb")).unwrap();
        report
    });
}
