//! The main command: clips onto a character.

use mocap_retarget::{Outcome, Result};

use super::plan::Conversion;
use super::summary::{self, label};
use super::terminal::{self, Terminal};

/// Converts the clips. A bad recipe, map or character ends the run, while a bad clip is reported and the rest go on.
pub fn run(conversion: &Conversion, terminal: &mut Terminal) -> Result<()> {
    let batch = conversion.batch().inspect_err(|error| drop(conversion.batch.report_failure(error)))?;
    if let Some(threads) = batch.threads {
        // Pictures are drawn on the global pool. With one job, the pool is the current thread and starts no other.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get());
        if threads.get() == 1 { pool.use_current_thread() } else { pool }.build_global().ok();
    }
    let outcome = batch.run(terminal::batch_progress(conversion.quiet))?;
    complain(&outcome, terminal);
    if !conversion.quiet {
        terminal.print(summary::batch(&outcome, &batch.output));
    }
    Ok(())
}

/// Prints a batch's warnings and errors. Errors come last, where a long run's warnings cannot bury them.
fn complain(outcome: &Outcome, terminal: &mut Terminal) {
    for (file, warning) in outcome.shared_warnings() {
        terminal.warn(file, std::slice::from_ref(warning));
    }
    for clip in &outcome.clips {
        clip.result.iter().for_each(|converted| terminal.warn(label(clip).as_ref(), &converted.warnings));
    }
    outcome.failures().for_each(|error| terminal.error(error));
    for clip in &outcome.clips {
        for (flaw, limit) in clip.excesses() {
            terminal.fail(&format!("{}: {flaw} is over {} {limit}", label(clip), flaw.fault.limit_name()), None);
        }
    }
}
