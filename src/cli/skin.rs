//! `retarget skin`: posed meshes, at one time or through a range.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::{PathBufValueParser, TypedValueParser};
use mocap_retarget::{Asset, MeshFormat, PosedMesh, ReadOptions, Result, SkinMethod, SkinOptions, check_replaceable};

use super::terminal::Terminal;

/// The most files in a sequence: nearly an hour at 30 fps. More is surely a mistake, and would fill the disk.
const MAX_FILES: f64 = 100_000.0;
/// A range that falls short of a frame by less than this share of one still ends on it.
const FRAME_TOLERANCE: f64 = 0.02;
/// Files are numbered with at least this many digits, as importers of sequences expect.
const MIN_DIGITS: usize = 4;

#[derive(clap::Args)]
pub struct SkinArgs {
    /// A rigged .gltf, .glb or .vrm file, of any shape
    #[arg(value_name = "ANIMATED")]
    pub file: PathBuf,
    /// An .obj or .glb file; with --range, the files are OUT_0000, OUT_0001 and so on
    #[arg(short, long, value_name = "OUT", value_parser = PathBufValueParser::new().try_map(output))]
    output: PathBuf,
    /// Seconds into the animation
    #[arg(long, value_name = "S", default_value = "0", value_parser = seconds, allow_hyphen_values = true)]
    time: f64,
    /// Write a numbered sequence from A to B seconds, both included
    #[arg(long, value_name = "A..B", value_parser = range, conflicts_with = "time", allow_hyphen_values = true)]
    range: Option<(f64, f64)>,
    /// Files a second in the sequence
    #[arg(long, value_name = "N", default_value = "30", value_parser = rate, requires = "range", conflicts_with = "time")]
    fps: f64,
    /// How the bones that share a vertex are combined
    #[arg(long, value_name = "linear|dual-quaternion|rigid", default_value = "linear", hide_possible_values = true)]
    method: Method,
    /// The animation to play [default: the last, or the rest pose if there is none]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// Let the file use buffers and textures outside its folder
    #[arg(long)]
    allow_outside_files: bool,
    /// Replace even the frames of a sequence that were edited, or that another program wrote
    #[arg(long)]
    force: bool,
    /// Print no summary, only warnings and errors
    #[arg(short, long)]
    quiet: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    Linear,
    DualQuaternion,
    Rigid,
}

pub fn run(args: &SkinArgs, terminal: &mut Terminal) -> Result<()> {
    let mut options = SkinOptions::default();
    options.animation.clone_from(&args.animation);
    options.method = match args.method {
        Method::Linear => SkinMethod::Linear,
        Method::DualQuaternion => SkinMethod::DualQuaternion,
        Method::Rigid => SkinMethod::Rigid,
    };
    let mut reading = ReadOptions::default();
    reading.allow_outside_files = args.allow_outside_files;
    let asset = Asset::read(&args.file, &reading)?;
    terminal.warn(&args.file, asset.warnings());
    let mut skinner = asset.skinner(&options)?;
    terminal.warn(&args.file, skinner.warnings());

    let (start, end) = args.range.unwrap_or((args.time, args.time));
    skinner.check_time(end as f32)?;
    let count = ((end - start) * args.fps + FRAME_TOLERANCE).floor() + 1.0;
    if count > MAX_FILES {
        terminal.fail(&format!("the sequence has more than {MAX_FILES} files"), Some("shorten --range or lower --fps"));
        return Ok(());
    }
    let last = count as usize - 1;
    let path = |frame| args.range.map_or_else(|| args.output.clone(), |_| numbered(&args.output, frame, last));
    let mut size = String::new();
    for frame in 0..=last {
        if args.range.is_some()
            && !args.force
            && let Err(error) = check_replaceable(path(frame))
        {
            terminal.error(&error);
            continue;
        }
        let mesh = skinner.pose((start + frame as f64 / args.fps).min(end) as f32)?;
        mesh.save(path(frame))?;
        size = format!("{} vertices, {} triangles", mesh.positions().len(), mesh.triangles().len());
    }
    if args.range.is_some() {
        remove_other_frames(&args.output, last, terminal);
    }

    if !args.quiet && !terminal.has_failed() {
        let what = skinner.animation().map_or("the rest pose".to_owned(), |name| format!("{name:?}"));
        let (first_file, last_file) = (path(0), path(last));
        terminal.print([match last {
            0 => format!("{}: {what} at {start} s, {size}", first_file.display()),
            _ => format!("{} to {}: {what} from {start} to {end} s, {size}", first_file.display(), last_file.display()),
        }]);
    }
    Ok(())
}

/// Removes the frames left from an earlier sequence of this name, which an importer would take for part of this one.
fn remove_other_frames(output: &Path, last: usize, terminal: &Terminal) {
    let is_other_frame = |file: &PathBuf| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let digits = stem.rsplit('_').next().unwrap_or_default();
        digits.parse().is_ok_and(|frame: usize| {
            let is_frame = *file == with_digits(output, frame, digits.len().max(MIN_DIGITS));
            is_frame && (frame > last || *file != numbered(output, frame, last))
        })
    };
    let folder = fs::read_dir(output.with_file_name(".")).into_iter().flatten().flatten();
    let others: BTreeSet<PathBuf> =
        folder.map(|entry| output.with_file_name(entry.file_name())).filter(is_other_frame).collect();
    for error in others.iter().filter_map(|file| PosedMesh::remove(file).err()) {
        let file = error.file().unwrap_or(output).display();
        terminal.caution(&format!("{file}: it is named like a frame of this sequence, but {}", error.cause()));
    }
}

fn numbered(path: &Path, frame: usize, last: usize) -> PathBuf {
    with_digits(path, frame, last.to_string().len().max(MIN_DIGITS))
}

fn with_digits(path: &Path, frame: usize, digits: usize) -> PathBuf {
    let mut name = OsString::from(path.file_stem().unwrap_or_default());
    name.push(format!("_{frame:0digits$}."));
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}

fn output(path: PathBuf) -> Result<PathBuf, &'static str> {
    MeshFormat::of(&path).map(|_| path).map_err(|_| "the name must end in .obj or .glb")
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|time| (0.0..=f64::MAX).contains(time)).ok_or("give a number of seconds, 0 or more")
}

fn range(text: &str) -> Result<(f64, f64), &'static str> {
    let (start, end) = text.split_once("..").ok_or("give two times in seconds, such as 0..1.5")?;
    Some((seconds(start)?, seconds(end)?)).filter(|(start, end)| start <= end).ok_or("the range ends before it starts")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (1.0..=1000.0).contains(rate)).ok_or("give a number from 1 to 1000")
}
