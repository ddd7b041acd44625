//! The grammar of the command line, and its help.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};
use mocap_retarget::{FrameRate, View};

use super::skin::SkinArgs;

const USAGE: &str = "\
retarget CLIP... CHARACTER [OPTIONS]
       retarget preview [CLIP...] CHARACTER [OPTIONS]
       retarget inspect FILE... [OPTIONS]
       retarget skin ANIMATED --time S -o OUT.obj|.glb [OPTIONS]";

const EXAMPLES: &str = "\
Examples:
  retarget walk.bvh hero.gltf                               writes out/walk.glb
  retarget walk.bvh run.bvh hero.gltf -o moves.glb          one file with both animations
  retarget walk.bvh hero.gltf --report walk.json            also writes the quality report
  retarget preview walk.bvh hero.gltf -o walk.png           draws the result; .gif and .html move
  retarget inspect walk.bvh hero.gltf --write-map map.toml  shows what was recognised
  retarget walk.bvh hero.gltf --map map.toml                uses your corrections to it

A bare file name that is not in the current folder is looked up in ./mocap and ./rigs.
Exit status: 0 done, 1 an input failed, 2 wrong usage.";

/// Puts motion-capture takes on a glTF character, with their contacts kept.
#[derive(Parser)]
#[command(name = "retarget", version, override_usage = USAGE, after_help = EXAMPLES)]
#[command(arg_required_else_help = true, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub convert: ConvertArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// See the result, or a character's own animations, as a web page, a contact sheet or a GIF
    #[command(override_usage = "retarget preview [CLIP...] CHARACTER [OPTIONS]")]
    Preview(PreviewArgs),
    /// Show what is recognised in takes and characters, why, and how surely
    #[command(override_usage = "retarget inspect FILE... [OPTIONS]")]
    Inspect(InspectArgs),
    /// Write the posed mesh of an animated character, at one time or as a sequence
    #[command(override_usage = "retarget skin ANIMATED [--time S | --range A..B] -o OUT.obj|.glb [OPTIONS]")]
    Skin(SkinArgs),
}

#[derive(clap::Args)]
pub struct ConvertArgs {
    /// The clips (.bvh), and last the character (.gltf, .glb or .vrm)
    // One list, so that options may stand anywhere among the files.
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A .glb, .gltf or .vrm file for all clips, a .html, .png or .gif preview, or a folder for one .glb each [default: out/]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub motion: MotionArgs,
    /// Replace the character's animation of the same name, instead of numbering the new one
    #[arg(long)]
    pub replace: bool,
    /// Write each clip's contacts and quality, before and after
    #[arg(long, value_name = "FILE.json")]
    pub report: Option<PathBuf>,
    /// Print no summary, only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
}

/// How a take becomes a motion.
#[derive(clap::Args)]
pub struct MotionArgs {
    /// Keys a second, or the take's own rate [default: 30]
    #[arg(long, value_name = "N|source", value_parser = frame_rate, allow_negative_numbers = true)]
    pub fps: Option<FrameRate>,
    /// Corrections to what is recognised; may repeat, and later ones win
    #[arg(long = "map", value_name = "FILE")]
    pub maps: Vec<PathBuf>,
    /// Face the character's way at the start, travel that way, or keep the capture's origin and heading
    #[arg(long, value_name = "start|travel|none", default_value = "start", hide_possible_values = true)]
    pub align: Align,
    /// Transfer the rotations only, for comparison
    #[arg(long)]
    pub no_contacts: bool,
}

#[derive(clap::Args)]
pub struct PreviewArgs {
    /// The clips (.bvh), if any, and last the character (.gltf, .glb or .vrm)
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// A page (.html), a contact sheet (.png) or a .gif [default: out/<clip>.html]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Of a sheet or a GIF, in pixels [default: 1600 or 480 wide]
    #[arg(long, value_name = "WxH|W", value_parser = size)]
    pub size: Option<(u32, Option<u32>)>,
    /// Of a sheet or a GIF: front, side, three-quarter, back, top, or degrees round [default: three-quarter]
    #[arg(long, value_parser = view, allow_negative_numbers = true)]
    pub view: Option<View>,
    /// Draw the plain transfer beside the solved one
    #[arg(long, conflicts_with = "no_contacts")]
    pub compare: bool,
    /// Without clips: show only this one of the character's animations
    #[arg(long, value_name = "NAME")]
    pub animation: Option<String>,
    /// Do not open the page in a browser
    #[arg(long)]
    pub no_open: bool,
    #[command(flatten)]
    pub motion: MotionArgs,
}

#[derive(clap::Args)]
pub struct InspectArgs {
    /// Takes and characters, in any order
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Print a JSON array, with an object for each file
    #[arg(long)]
    pub json: bool,
    /// Corrections to apply first; may repeat, and later ones win
    #[arg(long = "map", value_name = "FILE")]
    pub maps: Vec<PathBuf>,
    /// Write the roles of a take, a character or one of each, to correct and pass with --map
    #[arg(long, value_name = "MAP.toml")]
    pub write_map: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Align {
    Start,
    Travel,
    None,
}

fn size(text: &str) -> Result<(u32, Option<u32>), &'static str> {
    let side = |text: &str| {
        let pixels = text.parse().ok().filter(|pixels| (64..=8192).contains(pixels));
        pixels.ok_or("give a width, or a width and a height as in 640x480, each from 64 to 8192")
    };
    match text.split_once(['x', 'X']) {
        Some((width, height)) => Ok((side(width)?, Some(side(height)?))),
        None => Ok((side(text)?, None)),
    }
}

fn view(text: &str) -> Result<View, &'static str> {
    match (text, text.parse::<f32>()) {
        ("front", _) => Ok(View::Front),
        ("side", _) => Ok(View::Side),
        ("three-quarter", _) => Ok(View::ThreeQuarter),
        ("back", _) => Ok(View::Back),
        ("top", _) => Ok(View::Top),
        (_, Ok(degrees)) if degrees.is_finite() => Ok(View::Degrees(degrees)),
        _ => Err("give front, side, three-quarter, back, top, or a number of degrees"),
    }
}

fn frame_rate(text: &str) -> Result<FrameRate, &'static str> {
    match text.parse() {
        Ok(rate) if (1.0..=1000.0).contains(&rate) => Ok(FrameRate::Fixed(rate)),
        _ if text == "source" => Ok(FrameRate::Source),
        _ => Err("give a number from 1 to 1000, or `source`"),
    }
}
