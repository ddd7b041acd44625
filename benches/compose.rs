//! State machines and crowds on the samples: `cargo bench --bench compose`.

use std::fs;

use divan::Bencher;
use mocap_retarget::{Character, Graph, Options};

fn main() {
    divan::main();
}

/// One frame of a game, between a walk and a run: the step and the pose.
#[divan::bench]
fn step(bencher: Bencher) {
    let hero = Character::open("rigs/hero.gltf").unwrap();
    let graph = Graph::open("examples/graphs/locomotion.toml").unwrap();
    let mut machine = hero.machine(&graph, &Options::default()).unwrap();
    machine.set("speed", 1.2).unwrap();
    machine.step(2.0).unwrap();
    bencher.bench_local(|| (machine.step(1.0 / 60.0).unwrap(), hero.pose(&machine).unwrap()));
}

/// From the files to a written scene of 10 s, on all cores. Two groups meet head-on, along a front that grows with them.
#[divan::bench(args = [100, 1000], sample_count = 3, sample_size = 1)]
fn crowd(bencher: Bencher, agents: usize) {
    let folder = tempfile::tempdir().unwrap();
    let example = fs::read_to_string("examples/graphs/crowd.toml").unwrap();
    let rules = &example[example.find("[parameters]").unwrap()..example.find("[[crowd.group]]").unwrap()];
    let rules = rules.replace("../..", &env!("CARGO_MANIFEST_DIR").replace('\\', "/"));
    let (count, half_front) = (agents / 2, agents / 8);
    let group = |side: i32| {
        let area = format!("[[-{half_front}, {side}], [{half_front}, {}]]", 9 * side);
        format!("[[crowd.group]]\ncount = {count}\narea = {area}\ngoals = [[0, {}]]\nspeed = 0.9\n", -9 * side)
    };
    let [graph, scene] = ["crowd.toml", "crowd.glb"].map(|name| folder.path().join(name));
    fs::write(&graph, format!("duration = 10\n{rules}{}{}", group(1), group(-1))).unwrap();
    bencher.counter(agents).bench_local(|| {
        let hero = Character::open("rigs/hero.gltf").unwrap();
        let options = Options::default();
        let machine = hero.machine(&Graph::open(&graph).unwrap(), &options).unwrap();
        hero.save_crowd(&hero.crowd(&machine, &options).unwrap(), &scene).unwrap()
    });
}
