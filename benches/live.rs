//! One live frame, on one thread: `cargo bench --bench live`. Each time is that of one frame of a take.

use std::hint::black_box;
use std::time::Duration;

use divan::Bencher;
use mocap_retarget::live::{self, Monitor, Pose, Puppet, Receiver};
use mocap_retarget::{Character, Take};

const HERO: &str = "rigs/hero.gltf";
/// Feet that roll; flight; hands on the floor.
const TAKES: [&str; 3] = ["walk", "run", "pushup"];

fn main() {
    divan::main();
}

fn poses(name: &str) -> Vec<Pose> {
    live::replay(&Take::open(format!("mocap/{name}.bvh")).unwrap()).unwrap().collect()
}

/// From a packet to its pose.
#[divan::bench(sample_count = 3000, sample_size = 1)]
fn receive(bencher: Bencher) {
    let poses = poses("walk");
    let mut receiver = Receiver::default();
    let packets = poses.iter().cycle().zip(0..).map(|(pose, frame)| pose.clone().at(f64::from(frame) / 60.0).to_vmc());
    let packets: Vec<_> = packets.take(3000).collect();
    let mut packets = packets.iter().cycle();
    bencher.bench_local(|| receiver.receive(packets.next().unwrap(), Duration::ZERO));
}

/// From a pose to the character's nodes, with its feet held.
#[divan::bench(args = TAKES, sample_count = 3000, sample_size = 1)]
fn retarget(bencher: Bencher, name: &str) {
    let hero = Character::open(HERO).unwrap();
    let poses = poses(name);
    let mut puppet = Puppet::new(&hero).unwrap();
    let mut poses = poses.iter().cycle();
    bencher.bench_local(|| {
        puppet.follow(poses.next().unwrap()).unwrap();
        puppet.nodes().for_each(|node| _ = black_box(node));
    });
}

/// From the puppet to the event for the page.
#[divan::bench(sample_count = 3000, sample_size = 1)]
fn show(bencher: Bencher) {
    let hero = Character::open(HERO).unwrap();
    let mut puppet = Puppet::new(&hero).unwrap();
    let mut monitor = Monitor::default();
    for pose in poses("walk") {
        puppet.follow(&pose).unwrap();
        monitor.event(&puppet);
    }
    bencher.bench_local(|| monitor.event(&puppet));
}
