//! Threads for coarse jobs. Unlike a pool's tasks, these jobs start strictly in order and may wait for each other.

use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

/// Does the `jobs` on at most `threads` threads, the caller's among them. The results come in no fixed order.
pub(crate) fn each<J: Send, T: Send>(threads: usize, jobs: Vec<J>, work: impl Fn(J) -> T + Sync) -> Vec<T> {
    let helpers = threads.min(jobs.len()).saturating_sub(1);
    let queue = Mutex::new(jobs.into_iter());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let worker = || std::iter::from_fn(next).map(&work).collect::<Vec<T>>();
    thread::scope(|scope| {
        // If the system has no more threads to give, the others do the work.
        let helpers: Vec<_> = (0..helpers).flat_map(|_| thread::Builder::new().spawn_scoped(scope, worker)).collect();
        let mut results = worker();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        results
    })
}

/// Runs `aside` and `main`, in parallel if there is a spare thread, and returns both results.
pub(crate) fn both<A: Send, B>(has_spare: bool, aside: impl Fn() -> A + Sync, main: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| match has_spare.then(|| thread::Builder::new().spawn_scoped(scope, &aside)) {
        Some(Ok(helper)) => {
            let result = main();
            (helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload)), result)
        }
        _ => (aside(), main()),
    })
}
