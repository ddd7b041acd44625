//! The web page: one file that plays a [`Preview`] offline.
//!
//! [`describe`] turns the preview into JSON, whose arrays [`blob`] packs. Both go into the page with the player, whose
//! sources are in `web/`. A [`served`] page comes without clips, and gets them as events.

mod blob;
mod describe;
#[cfg(test)]
mod tests;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use retarget_core::data::model::{Model, NodeSpec};
use retarget_core::error::Result;
use retarget_core::math::{FORWARD, Quat, Trs, Vec3};
use retarget_formats::seal;
use serde_json::{Value, json};

use self::blob::Blob;
use crate::{Faults, Notes, Preview, PreviewClip};

/// The player's modules, each after those that it imports. They share one scope, so their top-level names must differ.
const MODULES: [&str; 20] = [
    include_str!("web/show.js"),
    include_str!("web/space.js"),
    include_str!("web/pose.js"),
    include_str!("web/crowd.js"),
    include_str!("web/state.js"),
    include_str!("web/dom.js"),
    include_str!("web/camera.js"),
    include_str!("web/gl.js"),
    include_str!("web/shaders.js"),
    include_str!("web/meshes.js"),
    include_str!("web/figures.js"),
    include_str!("web/guides.js"),
    include_str!("web/stage.js"),
    include_str!("web/notes.js"),
    include_str!("web/timeline.js"),
    include_str!("web/orbit.js"),
    include_str!("web/controls.js"),
    include_str!("web/events.js"),
    include_str!("web/live.js"),
    include_str!("web/main.js"),
];

/// The whole page, as a file.
pub fn html(preview: &Preview) -> Vec<u8> {
    seal::fill(assemble(preview, None).replacen("<!-- seal -->", &format!("<!-- {} -->", seal::BLANK), 1))
}

/// A page that listens to its server. It loads itself again when [`clips`] come for another `edition` of its character.
pub fn served(preview: &Preview, edition: u64) -> String {
    assemble(preview, Some(edition)).replacen("default-src 'none';", "default-src 'none'; connect-src 'self';", 1)
}

/// A served page with nobody on its stage.
pub fn empty() -> Result<String> {
    let rest = Trs { translation: Vec3::zeros(), rotation: Quat::identity(), scale: Vec3::repeat(1.0) };
    let node = NodeSpec { name: String::new(), parent: None, index: 0, rest, is_bone: false };
    let model = &Model::new(vec![node], Vec::new(), Vec::new())?;
    let (appearance, acts, notes) = Default::default();
    let title = "No result yet".into();
    Ok(served(
        &Preview { title, model, appearance, floor: 0.0, height: 1.0, forward: FORWARD, focus: 0, acts, notes },
        0,
    ))
}

/// The data of the event that replaces a served page's clips.
pub fn clips<'a>(clips: impl IntoIterator<Item = &'a PreviewClip>, edition: u64) -> String {
    let mut blob = Blob::default();
    let clips: Value = clips.into_iter().map(|clip| describe::clip(clip, &mut blob)).collect();
    json!({"edition": edition.to_string(), "acts": clips, "blob": STANDARD.encode(blob.bytes())}).to_string()
}

/// The data of the event that gives each of those clips its worst frames.
pub fn worst(clips: &[&Faults]) -> String {
    json!(clips).to_string()
}

/// The data of the event that replaces a served page's errors and warnings.
pub fn status(notes: &Notes) -> String {
    json!(notes).to_string()
}

fn assemble(preview: &Preview, edition: Option<u64>) -> String {
    let mut blob = Blob::default();
    let mut json = describe::preview(preview, &mut blob);
    // As text, since JavaScript's numbers have too few digits.
    json["edition"] = edition.map(|edition| edition.to_string()).into();
    // Without a `<`, no name can close the script element or open a comment in it.
    let json = json.to_string().replace('<', "\\u003c");
    // The names go in last, so that none is taken for a placeholder.
    include_str!("web/page.html")
        .replacen("/* style */", include_str!("web/page.css"), 1)
        .replacen("/* player */", &player(), 1)
        .replacen("/* blob */", &STANDARD.encode(blob.bytes()), 1)
        .replacen("/* show */", &json, 1)
}

/// The modules as one, since a page on disk may not import files. An import must fit on one line.
fn player() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}
