//! The module `mocap_retarget._native`, which only the Python half of the package calls.
//!
//! That half checks shapes, converts arrays and issues warnings. So only plain things cross: options and reports as
//! JSON, and [`arrays`] as bytes. [`take`], [`character`], [`motion`] and [`batch`] wrap the library's types, with the
//! choices in [`settings`]. All their work goes through [`guard`], which keeps the interpreter alive and responsive.

mod arrays;
mod batch;
mod character;
mod guard;
mod motion;
mod settings;
mod take;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use pyo3::prelude::*;

const _: () = assert!(
    cfg!(panic = "unwind") || option_env!("PYO3_BUILD_EXTENSION_MODULE").is_none(),
    "a panic would abort the interpreter: build with the profile `wheel`, and without --release"
);

/// The command's allocator, for its speed. Elsewhere it could clash with the copy in another extension.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `retarget` command, and returns its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
    let code = guard::run(py, || Ok(mocap_retarget::cli::run(arguments)))?;
    // An exit code does not tell its number.
    Ok((0..u8::MAX).find(|&number| ExitCode::from(number) == code).unwrap_or(u8::MAX))
}

/// Names this module's file, so that a new build of it redoes a batch.
#[pyfunction]
fn set_program(path: PathBuf) {
    mocap_retarget::Batch::set_program(path);
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        batch::batch, character::Character, command, motion::Motion, set_program, settings::Map, settings::Picture,
        settings::Reading, settings::Recipe, take::Take,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
