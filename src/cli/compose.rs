//! `retarget compose`: a graph's script as one clip, or its crowd as one scene.

use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use mocap_retarget::{
    Character, Graph, Machine, Map, PreviewFormat, PreviewOptions, ReadOptions, Result, SaveFormat, View,
    check_replaceable,
};
use rayon::prelude::*;

use super::flags::{self, GraphFlags};
use super::paths::{DEFAULT_OUTPUT, locate};
use super::summary::{self, row};
use super::terminal::{self, Terminal};

/// Measuring an agent takes a solve of its own, so the summary of a larger crowd is of a sample.
const MEASURED_AGENTS: usize = 32;

#[derive(clap::Args)]
#[command(mut_arg("fps", |fps| fps.help("Keys a second, or the first take's own rate [default: auto, which is 30]")))]
pub struct ComposeArgs {
    /// The clips, states, transitions, and a script or a crowd
    #[arg(value_name = "GRAPH.toml")]
    graph: PathBuf,
    /// A .gltf, .glb or .vrm file
    character: PathBuf,
    /// A .glb, .gltf, .fbx, .vrm, .vrma or .bvh file, or a .html, .png or .gif preview [default: out/<graph>.glb]
    #[arg(short, long, value_name = "OUT", value_parser = PathBufValueParser::new().try_map(output))]
    output: Option<PathBuf>,
    /// Corrections to what is recognised in the character; may repeat
    #[arg(long = "map", value_name = "FILE")]
    maps: Vec<PathBuf>,
    /// Let the character use buffers and textures outside its folder; they end up in the output
    #[arg(long)]
    allow_outside_files: bool,
    #[command(flatten)]
    options: GraphFlags,
    /// The size of a sheet or a GIF, in pixels
    #[arg(long, value_name = "WxH|W", value_parser = flags::size)]
    size: Option<(u32, Option<u32>)>,
    /// The view in a sheet or a GIF: front, side, three-quarter, back, top, or degrees round [default: three-quarter]
    #[arg(long, value_parser = flags::view, allow_negative_numbers = true)]
    view: Option<View>,
    /// Replace the default output even if it was edited, or another program wrote it
    #[arg(long)]
    force: bool,
    /// Print no summary, only warnings and errors
    #[arg(short, long)]
    quiet: bool,
}

impl ComposeArgs {
    fn picture(&self) -> PreviewOptions {
        let mut picture = PreviewOptions::default();
        picture.width = self.size.map(|size| size.0);
        picture.height = self.size.and_then(|size| size.1);
        picture.view = self.view.unwrap_or_default();
        picture
    }
}

pub fn run(args: &ComposeArgs, terminal: &mut Terminal) -> Result<()> {
    let mut reading = ReadOptions::default();
    reading.allow_outside_files = args.allow_outside_files;
    let graph = Graph::read(&args.graph, &reading)?;
    let rig = locate(args.character.clone());
    let options = args.options.0.options();
    terminal.warn(&args.graph, graph.warnings());
    let character = Character::read(&rig, &Map::open_all(&args.maps)?, &reading)?;
    terminal.warn(&rig, character.warnings());
    let machine = character.machine(&graph, &options)?;
    terminal.warn(&args.graph, machine.warnings());
    let stem = args.graph.file_stem().unwrap_or_default().to_string_lossy();
    let path = args.output.clone().unwrap_or_else(|| Path::new(DEFAULT_OUTPUT).join(format!("{stem}.glb")));
    if args.output.is_none() && !args.force {
        check_replaceable(&path)?;
    }

    let made = if graph.has_crowd() { crowd } else { script }(args, (&character, &machine), &path, terminal)?;
    if !args.quiet {
        let speeds: Vec<String> = machine.speeds().map(|(name, speed)| format!("{name} {speed:.2}")).collect();
        let inputs = [summary::file(&character.inspection()), row("clips", &format!("{} m/s", speeds.join(", ")))];
        terminal.print(inputs.into_iter().chain(made).chain([summary::written(&path)]));
    }
    Ok(())
}

/// Writes the one clip, and returns what the summary says of it.
fn script(
    args: &ComposeArgs,
    (character, machine): (&Character, &Machine),
    path: &Path,
    terminal: &Terminal,
) -> Result<Vec<String>> {
    let motions = [character.compose(machine, &args.options.0.options())?];
    terminal.warn(&args.graph, motions[0].warnings());
    if PreviewFormat::of(path).is_ok() {
        terminal.warn(
            &args.character,
            &character.preview(&motions, path, &args.picture(), terminal::drawing_progress(args.quiet))?,
        );
    } else {
        character.save(&motions, path)?;
        terminal.warn(path, &character.save_warnings(path, &Default::default()));
    }
    let mut lines = vec![row("script", &format!("{:.2} s", motions[0].duration()))];
    if !args.quiet {
        lines.extend(summary::measures(&character.measure(&motions[0])?));
    }
    Ok(lines)
}

/// Writes the scene of a crowd, and returns what the summary says of it.
fn crowd(
    args: &ComposeArgs,
    (character, machine): (&Character, &Machine),
    path: &Path,
    terminal: &Terminal,
) -> Result<Vec<String>> {
    let crowd = character.crowd(machine, &args.options.0.options())?;
    let warnings = match PreviewFormat::of(path) {
        Ok(_) => character.preview_crowd(&crowd, path, &args.picture(), terminal::drawing_progress(args.quiet))?,
        Err(_) => character.save_crowd(&crowd, path)?,
    };
    terminal.warn(&args.graph, &warnings);
    let count = crowd.count();
    let radius = crowd.radius();
    let agents = |count: usize| format!("{count} agent{}", if count == 1 { "" } else { "s" });
    let closest = crowd.closest().map_or(String::new(), |distance| format!("; never nearer than {distance:.2} m"));
    let mut lines =
        vec![row("crowd", &format!("{} for {:.2} s; radius {radius:.2} m{closest}", agents(count), crowd.duration()))];

    let measured = if args.quiet { 0 } else { count.min(MEASURED_AGENTS) };
    let sliding = |sample: usize| {
        let index = sample * count / measured;
        Ok(character
            .measure(&character.agent(&crowd, index)?)?
            .after
            .sliding_cm_s
            .feet
            .map(|feet| (index + 1, feet.mean)))
    };
    let means: Vec<Option<(usize, f32)>> = (0..measured).into_par_iter().map(sliding).collect::<Result<_>>()?;
    let means: Vec<(usize, f32)> = means.into_iter().flatten().collect();
    if let Some((agent, worst)) = means.iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
        let mean = means.iter().map(|(_, mean)| mean).sum::<f32>() / means.len() as f32;
        let text = format!(
            "feet {mean:.1} cm/s on average over {}; {worst:.1} in the worst (agent {agent})",
            agents(means.len())
        );
        lines.push(row("sliding", &text));
    }
    Ok(lines)
}

fn output(path: PathBuf) -> Result<PathBuf, &'static str> {
    let is_known = SaveFormat::of(&path).is_ok() || PreviewFormat::of(&path).is_ok();
    is_known.then_some(path).ok_or("the name must end in .glb, .gltf, .fbx, .vrm, .vrma, .bvh, .html, .png or .gif")
}
