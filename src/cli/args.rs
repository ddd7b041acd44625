//! The grammar of the command line, and its help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use mocap_retarget::edit::Trim;
use mocap_retarget::{SaveFormat, View};

use super::compose::ComposeArgs;
use super::flags::{LimitFlags, OptionFlags, Switch, size, view};
use super::live::LiveArgs;
use super::skin::SkinArgs;

const USAGE: &str = "\
retarget TAKE... CHARACTER [OPTIONS]
       retarget TAKE... --skeleton FILE [OPTIONS]
       retarget preview [TAKE...] CHARACTER [OPTIONS]
       retarget live CHARACTER [--listen ADDRESS | --replay TAKE] [OPTIONS]
       retarget inspect FILE... [OPTIONS]
       retarget skin ANIMATED --time S -o OUT.obj|.glb [OPTIONS]
       retarget compose GRAPH.toml CHARACTER [OPTIONS]
       retarget completions SHELL";

const EXAMPLES: &str = "\
Examples:
  retarget walk.bvh hero.gltf                               writes out/walk.glb
  retarget walk.bvh run.bvh hero.gltf -o moves.glb          one file with both animations
  retarget mocap/ hero.gltf -o clips/ --animation-only      a whole library; run it again for what changed
  retarget mocap/ hero.gltf --report out/triage.html        also lists the clips worst first, with pictures
  retarget mocap/ hero.gltf --max-slide 2 -q                fails if planted feet slide more than 2 cm/s
  retarget run.bvh hero.gltf --root-motion in-place         leaves the travel to the game
  retarget moves.glb hero.gltf --animation run              one character's clip on another
  retarget walk.bvh hero.gltf -o walk.fbx                   for Unity or Unreal
  retarget walk.bvh hero.gltf -o walk.vrma                  an animation for any VRM avatar
  retarget preview walk.bvh hero.gltf -o walk.png           draws the result; .gif and .html move
  retarget inspect walk.bvh hero.gltf --write-map map.toml  shows what was recognised
  retarget walk.bvh hero.gltf --map map.toml                uses your corrections to it

A bare file name that is not in the current folder is looked up in ./mocap and ./rigs.
Exit status: 0 done, 1 an input failed or a clip is over a limit, 2 wrong usage.";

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
    #[command(override_usage = "retarget preview [TAKE...] CHARACTER [OPTIONS]")]
    Preview(PreviewArgs),
    /// Drive a character from a performer over the VMC protocol, and record the take
    #[command(override_usage = "retarget live CHARACTER [--listen ADDRESS | --replay TAKE] [OPTIONS]")]
    Live(LiveArgs),
    /// Show what is recognised in takes and characters, why, and how surely
    #[command(override_usage = "retarget inspect FILE... [OPTIONS]")]
    Inspect(InspectArgs),
    /// Write the posed mesh of an animated character, at one time or as a sequence
    #[command(override_usage = "retarget skin ANIMATED [--time S | --range A..B] -o OUT.obj|.glb [OPTIONS]")]
    Skin(SkinArgs),
    /// Bake a state machine of clips into one clip, or a crowd into one scene
    #[command(override_usage = "retarget compose GRAPH.toml CHARACTER [OPTIONS]")]
    Compose(ComposeArgs),
    /// Print a script that completes these commands and options in a shell
    #[command(override_usage = "retarget completions SHELL")]
    #[command(
        after_help = "Example:\n  retarget completions bash > ~/.local/share/bash-completion/completions/retarget"
    )]
    Completions { shell: Shell },
}

#[derive(clap::Args)]
pub struct ConvertArgs {
    /// The clips (BVH, FBX, glTF, VRMA, TRC, C3D or array files, folders, globs or @LIST), and last the character (.gltf, .glb, .vrm or .fbx)
    // One list, so that options may stand anywhere among the files.
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A .glb, .gltf, .fbx, .vrm, .vrma or .bvh file, a .html, .png or .gif preview, or a folder for one file a clip [default: out/]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The format of the files in a folder [default: glb, or that of the --skeleton]
    #[arg(long, value_name = "glb|gltf|fbx|vrm|vrma|bvh", value_parser = format)]
    pub format: Option<SaveFormat>,
    /// Clips to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = jobs)]
    pub jobs: Option<NonZeroUsize>,
    /// Redo even the outputs that are up to date, and replace files that were edited or that another program wrote
    #[arg(long)]
    pub force: bool,
    /// Write each clip's quality: a page with the worst first, or data for scripts; may repeat
    #[arg(long = "report", value_name = "FILE.html|.json")]
    pub reports: Vec<PathBuf>,
    /// Print no progress or summary, only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub motion: MotionArgs,
    #[command(flatten)]
    pub save: SaveArgs,
    #[command(flatten, next_help_heading = "Limits (a clip over one is still written, and the exit status is 1)")]
    pub limits: LimitFlags,
}

const EDITS: &str = "Edits (in this order, after those of the recipe)";

// How a take becomes a motion. What is not given is left to the recipe, which `--flag=false` can also overrule.
#[derive(clap::Args)]
#[command(next_help_heading = "Motion")]
pub struct MotionArgs {
    /// A project file with options, overrides by glob and clips to cut; flags win over it
    #[arg(long, value_name = "FILE.toml")]
    pub recipe: Option<PathBuf>,
    /// Only this motion of a file that has several [default: all]
    #[arg(long, value_name = "NAME")]
    pub animation: Option<String>,
    /// Only this actor of a file with several skeletons, by name or number [default: all that move]
    #[arg(long, value_name = "NAME")]
    pub actor: Option<String>,
    /// The frames a second of the takes [default: the file's, or else its producer's]
    #[arg(long, value_name = "N", value_parser = source_fps)]
    pub source_fps: Option<f64>,
    /// Put the clips on this BVH, FBX or glTF file's skeleton, in place of a character
    #[arg(long, value_name = "FILE")]
    pub skeleton: Option<PathBuf>,
    /// Let a glTF or FBX file use buffers and textures outside its folder; they end up in the output
    #[arg(long, switch())]
    pub allow_outside_files: Option<bool>,
    /// Corrections to what is recognised; may repeat, and later ones win
    #[arg(long = "map", value_name = "FILE")]
    pub maps: Vec<PathBuf>,
    /// Calibrate all takes of this take's skeleton by it; may repeat
    #[arg(long = "reference", value_name = "TAKE")]
    pub references: Vec<PathBuf>,
    #[command(flatten)]
    pub options: OptionFlags,
    /// Keep a part: seconds, negative from the end, or percentages; either side may be left out
    #[arg(long, value_name = "A..B", value_parser = trim, allow_hyphen_values = true, help_heading = EDITS)]
    pub trim: Option<Trim>,
    /// Play this many times as fast
    #[arg(long, value_name = "X", value_parser = speed, allow_negative_numbers = true, help_heading = EDITS)]
    pub speed: Option<f32>,
    /// Swap left and right
    #[arg(long, help_heading = EDITS)]
    pub mirror: bool,
    /// Keep the best cycle, with a seamless join
    #[arg(long = "loop", help_heading = EDITS)]
    pub looped: bool,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Contents")]
pub struct SaveArgs {
    /// Write only the skeleton and the new clips, without the mesh
    #[arg(long, switch())]
    pub animation_only: Option<bool>,
    /// Leave out the character's own animations
    #[arg(long, switch())]
    pub drop_animations: Option<bool>,
    /// Replace the character's animation of the same name, instead of numbering the new one
    #[arg(long, switch())]
    pub replace: Option<bool>,
}

#[derive(clap::Args)]
pub struct PreviewArgs {
    /// The clips, if any, and last the character (.gltf, .glb or .vrm)
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// A page (.html), a contact sheet (.png) or a .gif [default: out/<clip>.html]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The size of a sheet or a GIF, in pixels [default: 1600 or 480 wide]
    #[arg(long, value_name = "WxH|W", value_parser = size)]
    pub size: Option<(u32, Option<u32>)>,
    /// The view in a sheet or a GIF: front, side, three-quarter, back, top, or degrees round [default: three-quarter]
    #[arg(long, value_parser = view, allow_negative_numbers = true)]
    pub view: Option<View>,
    /// Show these roles or joints close up in a sheet or a GIF, such as leftHand,rightFoot
    #[arg(long, value_name = "BONE", value_delimiter = ',')]
    pub focus: Vec<String>,
    /// Draw the plain transfer beside the solved one
    #[arg(long, conflicts_with = "contacts")]
    pub compare: bool,
    /// Do not open the page in a browser
    #[arg(long)]
    pub no_open: bool,
    /// Serve the page on this machine, and solve again whenever the recipe or an input is saved
    #[arg(long, conflicts_with_all = ["output", "size", "view", "focus", "compare"])]
    pub watch: bool,
    /// The port that --watch serves on [default: any free one]
    #[arg(long, value_name = "N", requires = "watch")]
    pub port: Option<u16>,
    /// Replace the default output even if it was edited, or another program wrote it
    #[arg(long)]
    pub force: bool,
    /// Print no progress or summary, only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub motion: MotionArgs,
}

#[derive(clap::Args)]
pub struct InspectArgs {
    /// Takes and characters, in any order
    #[arg(value_name = "FILE", required_unless_present = "characters")]
    pub files: Vec<PathBuf>,
    /// Read this FBX file as a character, although it has motion; may repeat
    #[arg(long = "character", value_name = "FILE")]
    pub characters: Vec<PathBuf>,
    /// Print a JSON array, with an object for each file
    #[arg(long)]
    pub json: bool,
    /// Corrections to apply first; may repeat, and later ones win
    #[arg(long = "map", value_name = "FILE")]
    pub maps: Vec<PathBuf>,
    /// Read a glTF or FBX file as a take, with this animation
    #[arg(long, value_name = "NAME")]
    pub animation: Option<String>,
    /// Read this actor of a take with several skeletons, by name or number [default: the first that moves]
    #[arg(long, value_name = "NAME")]
    pub actor: Option<String>,
    /// The frames a second of the takes [default: the file's, or else its producer's]
    #[arg(long, value_name = "N", value_parser = source_fps)]
    pub source_fps: Option<f64>,
    /// Let a glTF or FBX file use buffers and textures outside its folder
    #[arg(long)]
    pub allow_outside_files: bool,
    /// Write the roles of a take, a character or one of each, to correct and pass with --map
    #[arg(long, value_name = "MAP.toml", group = "written")]
    pub write_map: Option<PathBuf>,
    /// Write a clip for each idle, gait, turn and jump of the takes, to rename and pass with --recipe
    #[arg(long, value_name = "RECIPE.toml", group = "written")]
    pub write_recipe: Option<PathBuf>,
    /// Replace that map or recipe even if it has been changed
    #[arg(long, requires = "written")]
    pub force: bool,
}

/// The script that completes the command line in a shell.
pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "retarget", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().ok().filter(|jobs: &NonZeroUsize| jobs.get() <= 1024).ok_or("give a whole number from 1 to 1024")
}

fn format(text: &str) -> Result<SaveFormat, &'static str> {
    SaveFormat::of(format!("clip.{text}")).map_err(|_| "give glb, gltf, fbx, vrm, vrma or bvh")
}

fn trim(text: &str) -> Result<Trim, &'static str> {
    let help = "give two times, as in 0.5..2, 1..-0.5, 25%..75% or ..3";
    let time = |text: &str| (!text.is_empty()).then(|| text.parse().map_err(|_| help)).transpose();
    let (from, to) = text.split_once("..").ok_or(help)?;
    let mut trim = Trim::default();
    (trim.from, trim.to) = (time(from)?, time(to)?);
    Ok(trim)
}

fn speed(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|factor| (0.01..=100.0).contains(factor)).ok_or("give a number from 0.01 to 100")
}

fn source_fps(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.5..=10_000.0).contains(rate)).ok_or("give a number from 0.5 to 10000")
}
