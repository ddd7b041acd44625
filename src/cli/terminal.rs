//! All that is printed: results to standard output, warnings and errors to standard error.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use mocap_retarget::{Error, Warning};

const WRONG_USAGE: u8 = 2;
/// Work that is over sooner than this needs no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// Prints, and remembers whether anything failed.
#[derive(Default)]
pub struct Terminal {
    has_failed: bool,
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

    pub fn error(&mut self, error: &Error) {
        let file = error.file().map(Path::to_string_lossy);
        let parts: Vec<&str> = [file.as_deref(), error.place(), Some(error.cause())].into_iter().flatten().collect();
        self.fail(&parts.join(": "), error.help());
    }

    pub fn fail(&mut self, message: &str, help: Option<&str>) {
        self.has_failed = true;
        complain([format!("error: {message}")].into_iter().chain(help.map(|help| format!("  help: {help}"))));
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// A bar for frames done, of how many. It shows only on a terminal, and goes when it is dropped.
pub fn progress() -> impl FnMut(usize, usize) {
    let style = ProgressStyle::with_template("drawing    {bar:40} {pos}/{len} frames, {eta} left");
    let bar = ProgressBar::hidden().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = bar.with_finish(ProgressFinish::AndClear);
    move |done, total| {
        if bar.is_hidden() && bar.elapsed() > PATIENCE {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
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
