//! How time and memory grow with a library, a take and a mesh, for the real command: `cargo bench --bench scale`.
//!
//! The inputs are made from the samples, in `target/tmp`. `-- --small` runs a hundredth of the work, as a trial.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;
use wait4::Wait4;

const SAMPLES: [&str; 6] = ["walk", "run", "jump", "idle", "clap", "pushup"];
const LIBRARY_CLIPS: [usize; 2] = [200, 2000];
const TAKE_MINUTES: [usize; 3] = [1, 10, 60];
/// Of the long takes, which are the sample walk at twice its rate.
const TAKE_RATE: usize = 120;
const DENSE_VERTICES: usize = 50_000;

fn main() {
    let has = |flag: &str| std::env::args().any(|argument| argument == flag);
    // `cargo test --all-targets` runs this too, without `--bench`.
    let divisor = if has("--small") || !has("--bench") { 100 } else { 1 };
    let hero = fs::canonicalize("rigs/hero.gltf").unwrap();
    println!("| Job | Time | CPU time | CPU time for each | Peak memory |\n|---|---|---|---|---|");
    for clips in LIBRARY_CLIPS.map(|clips| clips / divisor) {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        write_library(&scratch.path().join("takes"), clips);
        for (job, output) in [("a file each", "clips/"), ("again, unchanged", "clips/"), ("in one file", "all.glb")] {
            run(&format!("{clips} clips, {job}"), scratch.path(), &hero, output, (clips, "clip"));
        }
        for format in ["glb", "fbx"] {
            let output = format!("{format}/ --animation-only --format {format}");
            run(&format!("{clips} clips, animation-only {format}"), scratch.path(), &hero, &output, (clips, "clip"));
        }
    }
    for seconds in TAKE_MINUTES.map(|minutes| (minutes * 60).div_ceil(divisor)) {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        write_take(&scratch.path().join("takes"), seconds * TAKE_RATE + 1);
        run(
            &format!("A take of {seconds} s at {TAKE_RATE} Hz"),
            scratch.path(),
            &hero,
            "long.glb",
            (seconds, "second"),
        );
    }
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    write_library(&scratch.path().join("takes"), 1);
    let (dense, vertices) = write_dense_hero(scratch.path(), DENSE_VERTICES / divisor);
    let as_fbx = scratch.path().join("dense.fbx");
    for (character, from, output) in
        [(&dense, "glTF", "dense.fbx"), (&as_fbx, "FBX", "out.glb"), (&as_fbx, "FBX", "out.fbx")]
    {
        run(&format!("{vertices} vertices, {from} to {output}"), scratch.path(), character, output, (1, "clip"));
    }
}

/// Converts the takes in a folder, and prints a row of the table. Options may follow the `output`.
fn run(job: &str, folder: &Path, character: &Path, output: &str, (count, unit): (usize, &str)) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_retarget"));
    command.current_dir(folder).arg("takes").arg(character).arg("-o").args(output.split(' '));
    command.stdout(Stdio::null()).stderr(File::create(folder.join("messages")).unwrap());
    let start = Instant::now();
    #[allow(clippy::zombie_processes, reason = "wait4 waits for it")]
    let used = command.spawn().unwrap().wait4().unwrap();
    let time = start.elapsed().as_secs_f64();
    assert!(used.status.success(), "{}", fs::read_to_string(folder.join("messages")).unwrap());
    let cpu = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    let megabytes = used.rusage.maxrss / 1_000_000;
    let each = cpu * 1000.0 / count as f64;
    println!("| {job} | {time:.2} s | {cpu:.2} s | {each:.2} ms a {unit} | {megabytes} MB |");
}

/// The samples over and over, a hundred to a folder.
fn write_library(folder: &Path, clips: usize) {
    for (number, sample) in SAMPLES.iter().cycle().take(clips).enumerate() {
        let folder = folder.join((number / 100).to_string());
        fs::create_dir_all(&folder).unwrap();
        fs::copy(format!("mocap/{sample}.bvh"), folder.join(format!("{sample}_{number}.bvh"))).unwrap();
    }
}

/// The sample character with its mesh shown often enough to have so many vertices, and their number.
fn write_dense_hero(folder: &Path, least: usize) -> (PathBuf, usize) {
    let mut hero: Value = serde_json::from_slice(&fs::read("rigs/hero.gltf").unwrap()).unwrap();
    let count =
        |primitive: &Value| &hero["accessors"][primitive["attributes"]["POSITION"].as_u64().unwrap() as usize]["count"];
    let primitives = hero["meshes"][0]["primitives"].as_array().unwrap();
    let own = primitives.iter().map(|primitive| count(primitive).as_u64().unwrap() as usize).sum::<usize>();
    let shown = hero["nodes"].as_array().unwrap().iter().find(|node| node["mesh"] == 0).unwrap().clone();
    let copies = least.div_ceil(own);
    for _ in 1..copies {
        let nodes = hero["nodes"].as_array_mut().unwrap();
        let index = nodes.len();
        nodes.push(shown.clone());
        hero["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
    }
    fs::write(folder.join("dense.gltf"), hero.to_string()).unwrap();
    (folder.join("dense.gltf"), copies * own)
}

/// The walk forwards and backwards in turn, so that it never jumps.
///
/// It is written a row at a time: Linux counts this process's memory in the peak of those that it starts.
fn write_take(folder: &Path, frames: usize) {
    let walk = fs::read_to_string("mocap/walk.bvh").unwrap();
    let (hierarchy, motion) = walk.split_once("MOTION").unwrap();
    let numbers = |row: &str| row.split_whitespace().map(|number| number.parse().unwrap()).collect();
    let rows: Vec<Vec<f32>> = motion.trim().lines().skip(2).map(numbers).collect();
    let row = |half_steps: usize| {
        let pairs = rows[half_steps / 2].iter().zip(&rows[half_steps.div_ceil(2)]);
        pairs.map(|(from, to)| format!("{:.3}", (from + to) / 2.0)).collect::<Vec<_>>().join(" ")
    };
    let last = 2 * (rows.len() - 1);
    let there_and_back: Vec<String> = (0..last).chain((1..=last).rev()).map(row).collect();

    fs::create_dir_all(folder).unwrap();
    let mut file = BufWriter::new(File::create(folder.join("long.bvh")).unwrap());
    writeln!(file, "{hierarchy}MOTION\nFrames: {frames}\nFrame Time: {:.7}", 1.0 / TAKE_RATE as f64).unwrap();
    there_and_back.iter().cycle().take(frames).for_each(|row| writeln!(file, "{row}").unwrap());
    file.flush().unwrap();
}
