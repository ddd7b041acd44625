//! How time and memory grow with a library and with a take, for the real command: `cargo bench --bench scale`.
//!
//! The inputs are made from the samples, in `target/tmp`. `-- --small` runs a hundredth of the work, as a trial.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

const SAMPLES: [&str; 6] = ["walk", "run", "jump", "idle", "clap", "pushup"];
const LIBRARY_CLIPS: [usize; 2] = [200, 2000];
const TAKE_MINUTES: [usize; 3] = [1, 10, 60];
/// Of the long takes, which are the sample walk at twice its rate.
const TAKE_RATE: usize = 120;

fn main() {
    let has = |flag: &str| std::env::args().any(|argument| argument == flag);
    // `cargo test --all-targets` runs this too, without `--bench`.
    let divisor = if has("--small") || !has("--bench") { 100 } else { 1 };
    println!("| Job | Time | CPU time | CPU time for each | Peak memory |\n|---|---|---|---|---|");
    for clips in LIBRARY_CLIPS.map(|clips| clips / divisor) {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        write_library(&scratch.path().join("takes"), clips);
        for (job, output) in [("a file each", "clips/"), ("again, unchanged", "clips/"), ("in one file", "all.glb")] {
            run(&format!("{clips} clips, {job}"), scratch.path(), output, (clips, "clip"));
        }
    }
    for seconds in TAKE_MINUTES.map(|minutes| (minutes * 60).div_ceil(divisor)) {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        write_take(&scratch.path().join("takes"), seconds * TAKE_RATE + 1);
        run(&format!("A take of {seconds} s at {TAKE_RATE} Hz"), scratch.path(), "long.glb", (seconds, "second"));
    }
}

/// Converts the takes in a folder with the default options, and prints a row of the table.
fn run(job: &str, folder: &Path, output: &str, (count, unit): (usize, &str)) {
    let hero = fs::canonicalize("rigs/hero.gltf").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_retarget"));
    command.current_dir(folder).arg("takes").arg(hero).args(["-o", output]);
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
