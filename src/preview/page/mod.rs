//! The web page: one file that plays a [`Show`] offline.
//!
//! [`describe`] turns the show into JSON, whose arrays [`blob`] packs. Both go into the page with the player, whose
//! sources are in `web/`.

mod blob;
mod describe;
#[cfg(test)]
mod tests;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use self::blob::Blob;
use super::Show;

/// The player's modules, each after those that it imports. They share one scope, so their top-level names must differ.
const MODULES: [&str; 15] = [
    include_str!("web/show.js"),
    include_str!("web/space.js"),
    include_str!("web/pose.js"),
    include_str!("web/state.js"),
    include_str!("web/dom.js"),
    include_str!("web/camera.js"),
    include_str!("web/gl.js"),
    include_str!("web/shaders.js"),
    include_str!("web/meshes.js"),
    include_str!("web/figures.js"),
    include_str!("web/stage.js"),
    include_str!("web/timeline.js"),
    include_str!("web/orbit.js"),
    include_str!("web/controls.js"),
    include_str!("web/main.js"),
];

/// The whole page.
pub(crate) fn html(show: &Show) -> String {
    let mut blob = Blob::default();
    // Without a `<`, no name can close the script element or open a comment in it.
    let json = describe::show(show, &mut blob).to_string().replace('<', "\\u003c");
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
