//! Arguments, resolved once into checked values.

use std::collections::HashSet;
use std::path::{self, Path, PathBuf};

use clap::CommandFactory;
use clap::error::ErrorKind;
use mocap_retarget::{Align, Character, Map, Options, PreviewFormat, PreviewOptions, SaveOptions};

use super::args::{self, Args, Command, ConvertArgs, InspectArgs, MotionArgs, PreviewArgs};
use super::skin::SkinArgs;

/// Where a bare name is looked for, after the current folder.
const SEARCHED_FOLDERS: [&str; 2] = ["mocap", "rigs"];
const DEFAULT_OUTPUT: &str = "out/";

pub enum Plan {
    Convert(Conversion),
    Preview(Preview),
    Inspect(InspectArgs),
    Skin(SkinArgs),
}

pub struct Preview {
    /// It has one output, without clips if the character's own animations are shown.
    pub conversion: Conversion,
    pub animation: Option<String>,
    pub open: bool,
}

pub struct Conversion {
    /// At least one.
    pub outputs: Vec<Output>,
    pub character: PathBuf,
    pub maps: Vec<PathBuf>,
    pub options: Options,
    pub save: SaveOptions,
    pub picture: PreviewOptions,
    pub report: Option<PathBuf>,
    pub quiet: bool,
}

/// A file to write, and the clips that go into it.
pub struct Output {
    pub path: PathBuf,
    pub clips: Vec<PathBuf>,
}

impl Plan {
    pub fn new(args: Args) -> Result<Self, clap::Error> {
        match args.command {
            Some(Command::Preview(args)) => Preview::new(args).map(Self::Preview),
            Some(Command::Inspect(args)) => {
                Ok(Self::Inspect(InspectArgs { files: args.files.into_iter().map(locate).collect(), ..args }))
            }
            Some(Command::Skin(mut args)) => {
                args.file = locate(args.file);
                Ok(Self::Skin(args))
            }
            None => Conversion::new(args.convert).map(Self::Convert),
        }
    }
}

impl Preview {
    fn new(args: PreviewArgs) -> Result<Self, clap::Error> {
        let mut clips: Vec<PathBuf> = args.files.into_iter().map(locate).collect();
        let character = clips.pop().ok_or_else(|| misuse("name a character"))?;
        if clips.is_empty() && args.compare {
            return Err(misuse("--compare needs a clip: name one before the character"));
        }
        if !clips.is_empty() && args.animation.is_some() {
            return Err(misuse("--animation chooses among the character's own animations: name no clip"));
        }
        let path = args.output.unwrap_or_else(|| {
            let stem = clips.first().unwrap_or(&character).file_stem().unwrap_or_default();
            Path::new(DEFAULT_OUTPUT).join(format!("{}.html", stem.to_string_lossy()))
        });
        PreviewFormat::of(&path).map_err(misuse)?;

        let mut conversion = Conversion::plain(vec![Output { path, clips }], character, args.motion);
        conversion.picture.width = args.size.map(|size| size.0);
        conversion.picture.height = args.size.and_then(|size| size.1);
        conversion.picture.view = args.view.unwrap_or_default();
        conversion.picture.compare = args.compare;
        Ok(Self { conversion, animation: args.animation, open: !args.no_open })
    }
}

impl Conversion {
    fn new(args: ConvertArgs) -> Result<Self, clap::Error> {
        let mut clips: Vec<PathBuf> = args.files.into_iter().map(locate).collect();
        let character = clips.pop().filter(|_| !clips.is_empty());
        let character = character.ok_or_else(|| misuse("name at least one clip, and then a character"))?;
        let outputs = outputs(clips, args.output.unwrap_or_else(|| DEFAULT_OUTPUT.into()))?;
        if let Some(report) = args.report.as_ref().filter(|path| !has_extension(path, "json")) {
            return Err(misuse(format!("{}: a report's name must end in .json", report.display())));
        }

        let mut save = SaveOptions::default();
        save.replace = args.replace;
        Ok(Self { save, report: args.report, quiet: args.quiet, ..Self::plain(outputs, character, args.motion) })
    }

    /// With every choice about the outputs at its default.
    fn plain(outputs: Vec<Output>, character: PathBuf, args: MotionArgs) -> Self {
        let mut options = Options::default();
        options.frame_rate = args.fps.unwrap_or(options.frame_rate);
        options.contacts = !args.no_contacts;
        options.align = match args.align {
            args::Align::Start => Align::Start,
            args::Align::Travel => Align::Travel,
            args::Align::None => Align::None,
        };
        let (save, picture) = Default::default();
        Self { outputs, character, maps: args.maps, options, save, picture, report: None, quiet: false }
    }

    pub fn clips(&self) -> impl Iterator<Item = &PathBuf> {
        self.outputs.iter().flat_map(|output| &output.clips)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.clips().chain([&self.character]).chain(&self.maps)
    }
}

/// The maps as one, in which later ones win.
pub fn open_maps(paths: &[PathBuf]) -> mocap_retarget::Result<Map> {
    paths.iter().try_fold(Map::default(), |map, path| Ok(map.merged(Map::open(path)?)))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn misuse(message: impl std::fmt::Display) -> clap::Error {
    Args::command().error(ErrorKind::InvalidValue, message)
}

/// A name that is nowhere stays as it is, for its reader to report.
fn locate(path: PathBuf) -> PathBuf {
    if path.parent() != Some(Path::new("")) || path.exists() {
        return path;
    }
    SEARCHED_FOLDERS.iter().map(|folder| Path::new(folder).join(&path)).find(|found| found.exists()).unwrap_or(path)
}

fn outputs(clips: Vec<PathBuf>, out: PathBuf) -> Result<Vec<Output>, clap::Error> {
    let is_folder = out.is_dir() || out.to_string_lossy().ends_with(path::is_separator);
    if is_folder || out.extension().is_none() && !out.exists() {
        let mut claimed = HashSet::new();
        let output = |clip: PathBuf| Output { path: out.join(claim_name(&clip, &mut claimed)), clips: vec![clip] };
        return Ok(clips.into_iter().map(output).collect());
    }
    if PreviewFormat::of(&out).is_err() {
        let advise =
            |error| misuse(format!("{error}, or end a folder's name with /; a preview is .html, .png or .gif"));
        Character::check_extension(&out).map_err(advise)?;
    }
    Ok(vec![Output { path: out, clips }])
}

/// `<clip>.glb`, or `<clip>_2.glb` and so on. Letter case makes no difference, as on many disks it does not.
fn claim_name(clip: &Path, claimed: &mut HashSet<String>) -> String {
    let stem = clip.file_stem().unwrap_or_default().to_string_lossy();
    let (mut name, mut number) = (format!("{stem}.glb"), 1);
    while !claimed.insert(name.to_lowercase()) {
        number += 1;
        name = format!("{stem}_{number}.glb");
    }
    name
}
