//! Opens a page in the user's browser.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};

use super::summary;
use super::terminal::Terminal;

/// Opens a page, but only for a person at a desktop and never for a script. Returns whether a browser was started.
pub fn open_page(page: io::Result<OsString>, terminal: &mut Terminal) -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_desktop = cfg!(any(target_os = "macos", windows)) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    if !has_desktop || !io::stdout().is_terminal() {
        return false;
    }
    let is_open = page.and_then(open::that_detached).is_ok();
    if !is_open {
        terminal.print([summary::row("", "no browser could be started: open the page yourself")]);
    }
    is_open
}
