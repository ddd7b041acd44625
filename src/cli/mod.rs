//! The command line. It is in the library so that the program and the Python package share it.
//!
//! [`args`] is its grammar, and [`plan`] resolves that once into checked values. [`convert`], [`preview`] and
//! [`inspect`] do the work. [`compose`], [`live`] and [`skin`] declare their own arguments, with the shared [`flags`].
//! [`summary`] puts results into words, and all that is printed goes through the [`terminal`].
//! [`watch`] keeps a preview up to date through the [`server`]. [`live`] serves a performer or a [`replay`] there, and
//! [`keep`] writes its recording.

// The command keeps to what another crate may do, and none may build a non-exhaustive struct by its fields.
#![allow(clippy::field_reassign_with_default)]

mod args;
mod browser;
mod compose;
mod convert;
mod flags;
mod inspect;
mod keep;
mod live;
mod paths;
mod plan;
mod preview;
mod replay;
mod server;
mod skin;
mod summary;
mod terminal;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use self::args::Args;
pub use self::flags::view;
use self::plan::Plan;
use self::terminal::Terminal;

/// Runs the command with these arguments, of which the first is its own name.
///
/// It must have the process to itself: it prints, sizes the global pool of threads, and may handle signals.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let mut terminal = Terminal::default();
    let outcome = match Args::try_parse_from(arguments).and_then(Plan::new) {
        Ok(Plan::Convert(conversion)) => convert::run(&conversion, &mut terminal),
        Ok(Plan::Inspect(args)) => inspect::run(&args, &mut terminal),
        Ok(Plan::Skin(args)) => skin::run(&args, &mut terminal),
        Ok(Plan::Compose(args)) => compose::run(&args, &mut terminal),
        Ok(Plan::Live(args)) => live::run(&args, &mut terminal),
        Ok(Plan::Preview(preview)) => preview::run(&preview, &mut terminal),
        Ok(Plan::Completions(shell)) => {
            terminal.print(args::completions(shell).replace('\t', "    ").lines());
            Ok(())
        }
        Err(usage) => return terminal::usage(&usage),
    };
    if let Err(error) = outcome {
        terminal.error(&error);
    }
    terminal.exit_code()
}
