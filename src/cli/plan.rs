//! Arguments, resolved once into checked values.

use std::path::{Path, PathBuf};

use clap::CommandFactory;
use clap::error::ErrorKind;
use clap_complete::Shell;
use mocap_retarget::edit::{Edit, Loop, Mirror, Speed};
use mocap_retarget::{Batch, Choices, PreviewFormat, Recipe};

use super::args::{Args, Command, ConvertArgs, InspectArgs, MotionArgs, PreviewArgs, SaveArgs};
use super::compose::ComposeArgs;
use super::live::LiveArgs;
use super::paths::{DEFAULT_OUTPUT, locate};
use super::skin::SkinArgs;

pub enum Plan {
    Convert(Conversion),
    Preview(Preview),
    Live(LiveArgs),
    Inspect(InspectArgs),
    Skin(SkinArgs),
    Compose(ComposeArgs),
    Completions(Shell),
}

pub struct Preview {
    /// The conversion whose result is shown. It has no clips if the character's own animations are shown.
    pub conversion: Conversion,
    pub open: bool,
    /// Whether the output may replace any file, because the user named it or passed `--force`.
    pub may_replace: bool,
    /// The port to serve the page on, instead of writing it. Zero is any free one.
    pub watch: Option<u16>,
}

pub struct Conversion {
    /// The batch before the recipe file is read: its recipe holds only the choices of the flags.
    pub batch: Batch,
    pub recipe: Option<PathBuf>,
    save: SaveArgs,
    allow_outside_files: Option<bool>,
    pub quiet: bool,
}

impl Plan {
    pub fn new(args: Args) -> Result<Self, clap::Error> {
        match args.command {
            Some(Command::Preview(args)) => Preview::new(args).map(Self::Preview),
            Some(Command::Live(mut args)) => {
                args.character = locate(args.character);
                args.replay = args.replay.map(locate);
                Ok(Self::Live(args))
            }
            Some(Command::Inspect(args)) => {
                Ok(Self::Inspect(InspectArgs { files: args.files.into_iter().map(locate).collect(), ..args }))
            }
            Some(Command::Skin(mut args)) => {
                args.file = locate(args.file);
                Ok(Self::Skin(args))
            }
            Some(Command::Compose(args)) => Ok(Self::Compose(args)),
            Some(Command::Completions { shell }) => Ok(Self::Completions(shell)),
            None => Conversion::new(args.convert).map(Self::Convert),
        }
    }
}

impl Preview {
    fn new(args: PreviewArgs) -> Result<Self, clap::Error> {
        let mut clips: Vec<PathBuf> = args.files.into_iter().map(locate).collect();
        let character = target(&mut clips, &args.motion).ok_or_else(|| misuse("name a character"))?;
        if clips.is_empty() && args.compare {
            return Err(misuse("--compare needs a clip: name one before the character"));
        }
        let may_replace = args.force || args.output.is_some();
        let path = args.output.unwrap_or_else(|| {
            // A glob or `.` has no name that a file could take.
            let stem = clips
                .first()
                .and_then(|clip| clip.file_stem())
                .filter(|stem| !stem.to_string_lossy().contains(['*', '?']));
            let stem = stem.or(character.file_stem()).unwrap_or_default();
            Path::new(DEFAULT_OUTPUT).join(format!("{}.html", stem.to_string_lossy()))
        });
        if PreviewFormat::of(&path).map_err(misuse)? == PreviewFormat::Page && !args.focus.is_empty() {
            return Err(misuse("--focus is for a sheet or a GIF: name one, as in -o sheet.png"));
        }

        let mut conversion = Conversion::plain(clips, character, path, args.motion);
        conversion.quiet = args.quiet;
        conversion.batch.measure = !args.quiet && is_lone_file(&conversion.batch.clips);
        let picture = &mut conversion.batch.picture;
        picture.width = args.size.map(|size| size.0);
        picture.height = args.size.and_then(|size| size.1);
        picture.view = args.view.unwrap_or_default();
        picture.compare = args.compare;
        picture.focus = args.focus;
        Ok(Self { conversion, open: !args.no_open, may_replace, watch: args.watch.then(|| args.port.unwrap_or(0)) })
    }
}

impl Conversion {
    fn new(args: ConvertArgs) -> Result<Self, clap::Error> {
        let mut clips: Vec<PathBuf> = args.files.into_iter().map(locate).collect();
        let character = target(&mut clips, &args.motion).filter(|_| !clips.is_empty());
        let character = character.ok_or_else(|| misuse("name at least one clip, and then a character"))?;
        let output = args.output.unwrap_or_else(|| DEFAULT_OUTPUT.into());
        let mut conversion =
            Self { save: args.save, quiet: args.quiet, ..Self::plain(clips, character, output, args.motion) };
        let batch = &mut conversion.batch;
        batch.recipe.overriding.limits = args.limits.0.limits;
        batch.recipe.format = args.format;
        batch.reports = args.reports;
        batch.threads = args.jobs;
        batch.force = args.force;
        batch.measure = !args.quiet && is_lone_file(&batch.clips);
        batch.check().map_err(misuse)?;
        Ok(conversion)
    }

    /// A conversion with every choice about the outputs at its default.
    fn plain(clips: Vec<PathBuf>, character: PathBuf, output: PathBuf, args: MotionArgs) -> Self {
        let mut batch = Batch::new(clips, character, output);
        batch.recipe.overriding = choices(&args);
        batch.is_skeleton = args.skeleton.is_some();
        Self {
            batch,
            recipe: args.recipe,
            allow_outside_files: args.allow_outside_files,
            save: SaveArgs::default(),
            quiet: false,
        }
    }

    /// The batch to run: the recipe file is read, and the flags override it.
    pub fn batch(&self) -> mocap_retarget::Result<Batch> {
        let mut batch = self.batch.clone();
        batch.recipe = self.recipe.as_ref().map(Recipe::open).transpose()?.unwrap_or_default();
        batch.recipe.overriding = self.batch.recipe.overriding.clone();
        batch.recipe.format = self.batch.recipe.format.or(batch.recipe.format);
        batch.recipe.allow_outside_files = self.allow_outside_files.unwrap_or(batch.recipe.allow_outside_files);
        let save = &mut batch.recipe.save;
        save.replace = self.save.replace.unwrap_or(save.replace);
        save.animation_only = self.save.animation_only.unwrap_or(save.animation_only);
        save.drop_animations = self.save.drop_animations.unwrap_or(save.drop_animations);
        Ok(batch)
    }
}

/// Whether the takes are one existing file, whose clip the summary then describes in full.
fn is_lone_file(takes: &[PathBuf]) -> bool {
    matches!(takes, [take] if take.exists() && !take.is_dir())
}

/// The character's file: the one that `--skeleton` names, or else the last of `files`, which is removed from them.
fn target(files: &mut Vec<PathBuf>, args: &MotionArgs) -> Option<PathBuf> {
    args.skeleton.clone().map(locate).or_else(|| files.pop())
}

fn choices(args: &MotionArgs) -> Choices {
    let mut choices = args.options.0.clone();
    choices.animation.clone_from(&args.animation);
    choices.actor.clone_from(&args.actor);
    choices.source_fps = args.source_fps;
    choices.edits.extend(args.trim.clone().map(Edit::from));
    choices.edits.extend(args.speed.map(|factor| Speed::new(factor).into()));
    choices.edits.extend(args.mirror.then(|| Mirror::default().into()));
    choices.edits.extend(args.looped.then(|| Loop::default().into()));
    choices.maps.clone_from(&args.maps);
    choices.references = args.references.iter().cloned().map(locate).collect();
    choices
}

fn misuse(message: impl std::fmt::Display) -> clap::Error {
    Args::command().error(ErrorKind::InvalidValue, message)
}
