//! All that is printed: results to standard output, warnings and errors to standard error.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use mocap_retarget::{Error, Progress, Stage, Warning};

const WRONG_USAGE: u8 = 2;
/// Work that is over sooner than this needs no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);
/// The number of steps in the progress bar: enough to estimate the time left from small clips among thousands.
const BAR_STEPS: u64 = 1_000_000;

/// Prints, and remembers what failed.
#[derive(Default)]
pub struct Terminal {
    errors: Vec<String>,
}

impl Terminal {
    pub fn print(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        // A reader that has seen enough, such as `head`, is no failure. A full disk is.
        if let Err(error) = write(io::stdout(), lines)
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            self.fail(&format!("cannot write to standard output: {error}"), None);
        }
    }

    pub fn warn(&self, file: &Path, warnings: &[Warning]) {
        complain(warnings.iter().map(|warning| format!("warning: {}: {warning}", file.display())));
    }

    /// Prints a warning that names no file.
    pub fn caution(&self, message: &str) {
        complain([format!("warning: {message}")]);
    }

    pub fn error(&mut self, error: &Error) {
        let file = error.file().map(Path::to_string_lossy);
        let parts: Vec<&str> = [file.as_deref(), error.place(), Some(error.cause())].into_iter().flatten().collect();
        self.fail(&parts.join(": "), error.help());
    }

    pub fn fail(&mut self, message: &str, help: Option<&str>) {
        self.errors.push(message.to_owned());
        complain([format!("error: {message}")].into_iter().chain(help.map(|help| format!("  help: {help}"))));
    }

    pub fn has_failed(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn errors(&self) -> &[String] {
        &self.errors
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.has_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// A bar that shows only on a terminal, and goes when it is dropped.
struct Bar(ProgressBar);

impl Bar {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{prefix:10} {bar:40} {msg}, {eta} left");
        let bar = ProgressBar::hidden().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.set_length(BAR_STEPS);
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    /// Updates the bar. `done` and `total` count the `things`, and `share` is the part of the work done, from 0 to 1.
    fn show(&self, verb: &'static str, things: &str, (done, total): (usize, usize), share: f64) {
        let Self(bar) = self;
        bar.set_prefix(verb);
        bar.set_message(format!("{done}/{total} {things}, {:.1} a second", done as f64 / bar.elapsed().as_secs_f64()));
        bar.set_position((share * BAR_STEPS as f64) as u64);
        if bar.is_hidden() && bar.elapsed() > PATIENCE {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        if done == total {
            // The next stage has its own rate.
            bar.reset();
        }
    }
}

/// A callback that shows how many pictures are done, and of how many.
pub fn drawing_progress(quiet: bool) -> impl FnMut(usize, usize) {
    let bar = (!quiet).then(Bar::new);
    move |done, total| {
        bar.iter().for_each(|bar| bar.show("drawing", "pictures", (done, total), done as f64 / total as f64))
    }
}

pub fn batch_progress(quiet: bool) -> impl FnMut(Progress) + Send {
    let bar = (!quiet && io::stderr().is_terminal()).then(Bar::new);
    move |Progress { stage, done, total, share, .. }| {
        let (verb, things) = if stage == Stage::Drawing { ("drawing", "pictures") } else { ("converting", "clips") };
        bar.iter().for_each(|bar| bar.show(verb, things, (done, total), share));
    }
}

/// Prints the help, the version or a mistake in the arguments.
pub fn usage(error: &clap::Error) -> ExitCode {
    if error.use_stderr() {
        complain(error.render().to_string().lines());
        return ExitCode::from(WRONG_USAGE);
    }
    error.print().ok();
    ExitCode::SUCCESS
}

fn complain(lines: impl IntoIterator<Item = impl AsRef<str>>) {
    // There is nowhere left to report a failure to.
    write(io::stderr(), lines).ok();
}

fn write(mut stream: impl Write, lines: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
    let text: String = lines.into_iter().map(|line| printable(line.as_ref()) + "\n").collect();
    stream.write_all(text.as_bytes())
}

/// Escapes what would let a name move the cursor or reorder a line. The escapes are JSON's, so that JSON stays valid.
fn printable(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    for c in line.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}
