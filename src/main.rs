//! The `retarget` command.

/// The system's allocator unmaps large buffers after each clip, and faulting them in again costs a tenth of a batch.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    mocap_retarget::cli::run(std::env::args_os())
}
