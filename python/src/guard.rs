//! Runs the library without the GIL, and turns whatever goes wrong into an exception.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{process, thread};

use mocap_retarget::{Error, ErrorKind, Result};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;

/// The stack that the library may count on, in bytes. It is that of a Rust thread; Python's may have far less.
const STACK: usize = 2 << 20;
/// How often long work looks for Ctrl-C: too often for a person to notice the wait.
const POLL: Duration = Duration::from_millis(50);

pyo3::import_exception!(mocap_retarget._problems, RetargetError);

/// Does some work while other Python threads run.
pub fn run<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    settle(py.detach(|| stacker::maybe_grow(STACK, 2 * STACK, || panic::catch_unwind(AssertUnwindSafe(work)))))
}

/// Does work that uses all cores, as [`run`] does.
pub fn run_in_pool<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let pool = shared_pool(py)?;
    run(py, || pool.install(work))
}

/// Does long work on some `threads` of its own, or one for each core. The calling thread hands its news to `tell`, and
/// looks for signals. An exception from either ends the work when it next has news.
pub fn run_watched<T: Send, News: Send>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&(dyn Fn(News) + Sync)) -> Result<T> + Send,
    tell: impl Fn(Python, News) -> PyResult<()> + Send,
) -> PyResult<T> {
    let pool = new_pool(threads)?;
    let (sender, receiver) = mpsc::channel();
    // The library has no other way to stop. Unlike a panic, this prints nothing.
    let send = move |news| sender.send(news).unwrap_or_else(|_| panic::resume_unwind(Box::new(())));
    let mut outcome = None;
    let slot = &mut outcome;
    py.detach(|| {
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| *slot = Some(panic::catch_unwind(AssertUnwindSafe(|| work(&send)))));
            listen(receiver, tell)
        })
    })?;
    settle(outcome.expect("a scope waits for its work"))
}

/// Passes on news until its sender is gone, or until there is an exception.
fn listen<News>(receiver: mpsc::Receiver<News>, tell: impl Fn(Python, News) -> PyResult<()>) -> PyResult<()> {
    loop {
        let news = match receiver.recv_timeout(POLL) {
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            news => news.ok(),
        };
        let heard =
            Python::try_attach(|py| py.check_signals().and_then(|()| news.map_or(Ok(()), |news| tell(py, news))));
        // A daemon thread may outlive the interpreter, and then has no one left to tell.
        heard.transpose()?;
    }
}

/// The pool of this process. Rayon's global one would hang after a `fork`, which leaves its threads behind.
fn shared_pool(_: Python) -> PyResult<Arc<ThreadPool>> {
    // It is locked only under the GIL, and so never during a fork.
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = known.as_ref().filter(|(owner, _)| *owner == process::id()) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(new_pool(None)?);
    // Dropping a parent's pool would take locks that its lost threads may hold.
    std::mem::forget(known.replace((process::id(), pool.clone())));
    Ok(pool)
}

fn new_pool(threads: Option<usize>) -> PyResult<ThreadPool> {
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let pool = ThreadPoolBuilder::new().num_threads(threads.map_or(0, |threads| threads.min(cores()))).build();
    pool.map_err(|error| exception(Error::new(ErrorKind::Io, format!("cannot start threads: {error}"))))
}

fn settle<T>(outcome: thread::Result<Result<T>>) -> PyResult<T> {
    outcome.map_err(bug)?.map_err(exception)
}

fn exception(error: Error) -> PyErr {
    let kind = format!("{:?}", error.kind()).to_lowercase();
    let file = error.file().map(|file| file.as_os_str().to_owned());
    let [place, help] = [error.place(), error.help()].map(|text| text.map(str::to_owned));
    RetargetError::new_err((error.cause().to_owned(), kind, file, place, help))
}

/// PyO3's own exception for a panic would pass through `except Exception`.
fn bug(payload: Box<dyn Any + Send>) -> PyErr {
    let said = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    RetargetError::new_err((format!("this is a bug in mocap_retarget: {}", said.unwrap_or("a panic")), "internal"))
}

/// Plain data as the text that Python reads.
pub fn json(data: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(data).expect("the library's data has only text for keys")
}
