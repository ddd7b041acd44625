//! `preview --watch`: serves the page, and brings it up to date when an input is saved.
//!
//! Files are polled by name. That works on every disk, and however an editor saves: in place, or by a rename.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use mocap_retarget::{ErrorKind, Result, WatchUpdate, WatchedPreview};

use super::plan::Preview;
use super::server::Server;
use super::terminal::Terminal;
use super::{browser, summary};

/// The time between two polls of the files. A save counts as finished once two polls agree.
const POLL: Duration = Duration::from_millis(10);
/// With many files, the wait is this many times as long as a poll took, up to `LONGEST_POLL`.
const IDLE_FACTOR: u32 = 20;
const LONGEST_POLL: Duration = Duration::from_millis(250);
/// An error is reported only if no file changes for this long, since it may come from a half-finished save.
const DOUBT: Duration = Duration::from_millis(100);

/// Serves the preview until the process is ended. It returns only if it cannot start, as when a file cannot be read.
pub fn run(preview: &Preview, port: u16, terminal: &mut Terminal) -> Result<()> {
    let conversion = &preview.conversion;
    let mut watched = WatchedPreview::default();
    let recipe: Vec<PathBuf> = conversion.recipe.iter().cloned().collect();
    let solve = |watched: &mut WatchedPreview| conversion.batch().and_then(|batch| watched.update(&batch));
    // An update that finds new inputs changes the fingerprint, so another follows and sees what was saved meanwhile.
    let mut seen = watched.fingerprint(&recipe);
    let mut update = match solve(&mut watched) {
        Err(error) if error.kind() == ErrorKind::Io => return Err(error),
        update => update,
    };
    let page = update.as_mut().ok().and_then(|update| update.page.take());
    let server = match Server::start(port, page.map_or_else(WatchedPreview::empty_page, Ok)?) {
        Ok(server) => server,
        Err(error) => {
            terminal.fail(&format!("cannot serve on port {port}: {error}"), Some("choose another with --port"));
            return Ok(());
        }
    };
    terminal.print([summary::row("watching", &format!("{}  (Ctrl-C stops)", server.url()))]);
    if preview.open {
        browser::open_page(Ok(server.url().into()), terminal);
    }

    let mut told = String::new();
    loop {
        let (status, errors, warnings) = match update {
            Ok(WatchUpdate { page, clips, status, errors, warnings, .. }) => {
                page.into_iter().for_each(|page| server.set_page(page));
                server.publish("clips", clips);
                (status, errors, warnings)
            }
            Err(error) => (watched.failure(&error), vec![error], Vec::new()),
        };
        if !errors.is_empty() {
            thread::sleep(DOUBT);
        }
        if watched.fingerprint(&recipe) == seen {
            if status != told {
                warnings.iter().for_each(|(file, warning)| terminal.warn(file, std::slice::from_ref(warning)));
                errors.iter().for_each(|error| terminal.error(error));
                told.clone_from(&status);
            }
            server.publish("status", status);
            watched.measure().into_iter().for_each(|worst| server.publish("worst", worst));
        }
        seen = next_change(seen, || watched.fingerprint(&recipe));
        update = solve(&mut watched);
    }
}

/// Waits until the fingerprint has changed and come to rest.
fn next_change(seen: u64, fingerprint: impl Fn() -> u64) -> u64 {
    let mut last = seen;
    loop {
        let start = Instant::now();
        let now = fingerprint();
        if now == last && now != seen {
            return now;
        }
        thread::sleep(if now == seen { POLL.max(start.elapsed() * IDLE_FACTOR).min(LONGEST_POLL) } else { POLL });
        last = now;
    }
}
