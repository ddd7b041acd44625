//! The limits on what one file may unpack to. A small file can describe a huge result, so each is checked first.

use retarget_core::error::{Error, Result};

/// The most bytes for all that is made of a file: what is inflated, a pickle's objects, and the arrays. What is shared
/// or repeated counts each time.
pub(super) const MAX_BYTES: usize = 1 << 30;
/// The most arrays in a file. Trackers save some dozens for every frame.
pub(super) const MAX_ARRAYS: usize = 1_000_000;
/// The most levels of nesting, and the most dimensions of an array. Real files have fewer than ten.
pub(super) const MAX_DEPTH: usize = 32;

pub(super) const SMALLER_HELP: &str = "save only the arrays of one motion";

/// How much of the limits a file has used.
#[derive(Default)]
pub(super) struct Budget {
    bytes: usize,
    arrays: usize,
}

impl Budget {
    /// Accounts for memory that is about to be taken.
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES { Err(too_large()) } else { Ok(()) }
    }

    /// The bytes that may still be spent.
    pub fn left(&self) -> usize {
        MAX_BYTES.saturating_sub(self.bytes)
    }

    /// Accounts for arrays that are about to be made.
    pub fn count(&mut self, arrays: usize) -> Result<()> {
        self.arrays = self.arrays.saturating_add(arrays);
        if self.arrays > MAX_ARRAYS {
            return Err(
                Error::unsupported(format!("the file holds more than {MAX_ARRAYS} arrays")).with_help(SMALLER_HELP)
            );
        }
        Ok(())
    }
}

pub(super) fn too_large() -> Error {
    Error::unsupported(format!("the file unpacks to more than {} GiB", MAX_BYTES >> 30)).with_help(SMALLER_HELP)
}

/// Refuses a level of nesting, or a number of dimensions, beyond the limit.
pub(super) fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        let cause = format!("the data is nested more than {MAX_DEPTH} deep, or contains itself");
        return Err(Error::unsupported(cause).with_help(SMALLER_HELP));
    }
    Ok(())
}
