//! The grammar of the command line, and its help.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};
use mocap_retarget::FrameRate;

use super::skin::SkinArgs;

const USAGE: &str = "\
retarget CLIP... CHARACTER [OPTIONS]
       retarget inspect FILE... [OPTIONS]
       retarget skin ANIMATED --time S -o OUT.obj|.glb [OPTIONS]";

const EXAMPLES: &str = "\
Examples:
  retarget walk.bvh hero.gltf                               writes out/walk.glb
  retarget walk.bvh run.bvh hero.gltf -o moves.glb          one file with both animations
  retarget walk.bvh hero.gltf --report walk.json            also writes the quality report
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
    /// A .glb, .gltf or .vrm file for all clips, or a folder for one .glb each [default: out/]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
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

fn frame_rate(text: &str) -> Result<FrameRate, &'static str> {
    match text.parse() {
        Ok(rate) if (1.0..=1000.0).contains(&rate) => Ok(FrameRate::Fixed(rate)),
        _ if text == "source" => Ok(FrameRate::Source),
        _ => Err("give a number from 1 to 1000, or `source`"),
    }
}
