//! Previews: a web page, a contact sheet or a GIF.

mod focus;
pub(crate) mod show;

use std::path::Path;

use retarget_core::data::animation::Animation;
use retarget_core::error::{Error, Result, Warning};
use retarget_core::target::TargetBody;
use retarget_formats::files::Inputs;
use retarget_preview::picture::{self, Shot};
use retarget_preview::{Notes, Preview};

use crate::disk::write;
use crate::{Asset, Character, Motion};

/// How far a camera looks down, in degrees: enough to see the prints on the floor.
const ELEVATION: f32 = 18.0;
/// The least angle at which a camera looks down on a crowd, in degrees, so that agents do not hide each other.
const OVER_A_CROWD: f32 = 40.0;
/// Where the three-quarter view is, in degrees from the front: nearer the side, which shows a stride.
const THREE_QUARTER: f32 = 50.0;

/// What a preview is written as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PreviewFormat {
    /// `.html`: one page that plays the clips, offline.
    Page,
    /// `.png`: a contact sheet, with a block of moments for each clip.
    Sheet,
    /// `.gif`: the clips one after another, in a loop.
    Gif,
}

/// How a sheet or a GIF is drawn. A page has controls instead.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct PreviewOptions {
    /// The width of the whole picture, in pixels. By default 1600 for a sheet and 480 for a GIF, or 720 if it compares.
    pub width: Option<u32>,
    /// The height of the whole picture, in pixels. By default it follows from the width.
    pub height: Option<u32>,
    /// Where the camera stands.
    pub view: View,
    /// Whether the plain transfer is shown beside the solved one.
    pub compare: bool,
    /// Roles, such as `leftHand`, or names of joints, to show close up in place of the whole body.
    ///
    /// Each gets its own rows of a sheet, or its own part of a GIF. The camera turns with the body, and the view of a
    /// joint on the left is mirrored, so that [`View::Side`] is from the joint's own side.
    pub focus: Vec<String>,
}

/// Where the camera stands, relative to the way that the character faces at rest.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum View {
    /// In front of the character.
    Front,
    /// On the character's right, so that it walks from left to right.
    Side,
    /// Between the front and the side.
    #[default]
    ThreeQuarter,
    /// Behind the character.
    Back,
    /// Above the character.
    Top,
    /// This many degrees round from the front, by way of the side.
    Degrees(f32),
}

impl PreviewFormat {
    /// The format that a path's extension names.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "html" => Ok(Self::Page),
            "png" => Ok(Self::Sheet),
            "gif" => Ok(Self::Gif),
            _ => Err(Error::invalid("the extension names no format of a preview")
                .in_file(path)
                .with_help("use .html, .png or .gif")),
        }
    }
}

impl Character {
    /// Writes a preview of some motions, or of the rest pose if there are none, in the extension's [`PreviewFormat`].
    ///
    /// `progress` is told how many frames of a GIF are done, and of how many. The warnings are about textures.
    /// The file appears whole or not at all, and never replaces the character or a take.
    pub fn preview(
        &self,
        motions: &[Motion],
        path: impl AsRef<Path>,
        options: &PreviewOptions,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Vec<Warning>> {
        let path = path.as_ref();
        let drawn = self.draw(motions, self.notes(motions), PreviewFormat::of(path)?, options, &mut progress);
        save(drawn, path, &self.inputs_with(motions))
    }

    /// Gives the bytes and the warnings of the file that [`preview`](Self::preview) would write in this format.
    pub fn preview_bytes(
        &self,
        motions: &[Motion],
        format: PreviewFormat,
        options: &PreviewOptions,
    ) -> Result<(Vec<u8>, Vec<Warning>)> {
        self.draw(motions, self.notes(motions), format, options, &mut |_, _| {})
    }

    fn notes(&self, motions: &[Motion]) -> Notes {
        let mut notes = Notes::default();
        notes.warn(&self.path, self.warnings(), None);
        for (index, motion) in motions.iter().enumerate() {
            notes.warn(&motion.take_path, motion.warnings(), Some(index));
        }
        notes
    }

    /// Draws a preview of some motions. The `notes` are the errors and warnings that a page is to show.
    pub(crate) fn draw(
        &self,
        motions: &[Motion],
        notes: Notes,
        format: PreviewFormat,
        options: &PreviewOptions,
        progress: &mut dyn FnMut(usize, usize),
    ) -> Drawn {
        let mut warnings = Vec::new();
        let mut preview = Preview { notes, ..show::of_character(self, motions, &mut warnings)? };
        preview.notes.warn(&self.path, &warnings, None);
        draw(&preview, Some(&self.body), format, options, progress, warnings)
    }
}

impl Asset {
    /// Writes a preview of the asset's own animations, as [`Character::preview`] does of motions: all of them, or those
    /// with one name.
    pub fn preview(
        &self,
        animation: Option<&str>,
        path: impl AsRef<Path>,
        options: &PreviewOptions,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Vec<Warning>> {
        let path = path.as_ref();
        save(self.draw(animation, PreviewFormat::of(path)?, options, &mut progress), path, &self.inputs)
    }

    /// Gives the bytes and the warnings of the file that [`preview`](Self::preview) would write in this format.
    pub fn preview_bytes(
        &self,
        animation: Option<&str>,
        format: PreviewFormat,
        options: &PreviewOptions,
    ) -> Result<(Vec<u8>, Vec<Warning>)> {
        self.draw(animation, format, options, &mut |_, _| {})
    }

    fn draw(
        &self,
        animation: Option<&str>,
        format: PreviewFormat,
        options: &PreviewOptions,
        progress: &mut dyn FnMut(usize, usize),
    ) -> Drawn {
        let mut warnings = Vec::new();
        let mut preview = show::of_asset(self, &self.chosen(animation)?, &mut warnings)?;
        preview.notes.warn(&self.path, self.warnings().iter().chain(&warnings), None);
        draw(&preview, None, format, options, progress, warnings)
    }

    pub(crate) fn chosen(&self, animation: Option<&str>) -> Result<Vec<&Animation>> {
        let is_chosen = |found: &&Animation| animation.is_none_or(|name| found.name == name);
        let chosen: Vec<&Animation> = self.animations.iter().filter(is_chosen).collect();
        if let Some(name) = animation.filter(|_| chosen.is_empty()) {
            let names: Vec<String> = self.animations.iter().map(|found| format!("{:?}", found.name)).collect();
            let help = if names.is_empty() { "it has none".to_owned() } else { format!("it has {}", names.join(", ")) };
            return Err(Error::invalid(format!("no animation is named {name:?}")).in_file(&self.path).with_help(help));
        }
        Ok(chosen)
    }
}

/// The bytes of a file, and the warnings that came of making it.
pub(crate) type Drawn = Result<(Vec<u8>, Vec<Warning>)>;

/// Renders a preview in a format. `body` is that of the preview's character, if it has been recognised.
pub(crate) fn draw(
    preview: &Preview,
    body: Option<&TargetBody>,
    format: PreviewFormat,
    options: &PreviewOptions,
    progress: &mut dyn FnMut(usize, usize),
    mut warnings: Vec<Warning>,
) -> Drawn {
    let mut shot = Shot { focus: focus::resolve(&options.focus, preview.model, body)?, ..shot(options) };
    if preview.acts.iter().any(|clip| !clip.agents.is_empty()) {
        shot.elevation = shot.elevation.max(OVER_A_CROWD.to_radians());
    }
    let bytes = match format {
        PreviewFormat::Page => retarget_preview::page::html(preview),
        PreviewFormat::Sheet => picture::png(preview, &shot, &mut warnings)?,
        PreviewFormat::Gif => picture::gif(preview, &shot, progress, &mut warnings)?,
    };
    Ok((bytes, warnings))
}

/// Writes what was drawn, and returns its warnings.
pub(crate) fn save(drawn: Drawn, path: &Path, inputs: &Inputs) -> Result<Vec<Warning>> {
    let (bytes, warnings) = drawn.map_err(|error| error.in_file(path))?;
    write::write(path, &[bytes], inputs)?;
    Ok(warnings)
}

/// The shot of the whole body.
pub(crate) fn shot(options: &PreviewOptions) -> Shot {
    let PreviewOptions { width, height, view, compare, .. } = *options;
    let (azimuth, elevation) = match view {
        View::Front => (0.0, ELEVATION),
        View::ThreeQuarter => (THREE_QUARTER, ELEVATION),
        View::Side => (90.0, ELEVATION),
        View::Back => (180.0, ELEVATION),
        View::Top => (90.0, 90.0),
        View::Degrees(degrees) => (degrees, ELEVATION),
    };
    Shot { width, height, azimuth: azimuth.to_radians(), elevation: elevation.to_radians(), compare, focus: Vec::new() }
}
