//! Takes pieces from the front of some bytes, and fails where they end.

use retarget_core::error::{Error, Result};

/// The bytes that have not been read yet.
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    /// An unsigned little-endian number of `width` bytes. One that is too large for any length saturates.
    pub fn unsigned(&mut self, width: usize) -> Result<usize> {
        Ok(self.take(width)?.iter().rfold(0, |high: usize, &byte| high.saturating_mul(256) | usize::from(byte)))
    }

    /// Bytes that follow their own length, which has `width` bytes.
    pub fn counted(&mut self, width: usize) -> Result<&'a [u8]> {
        let length = self.unsigned(width)?;
        self.take(length)
    }

    /// The bytes up to the end of the line.
    pub fn line(&mut self) -> Result<&'a [u8]> {
        let length = memchr::memchr(b'\n', self.0).ok_or_else(cut_short)?;
        let line = &self.take(length + 1)?[..length];
        // Python 2 on Windows wrote pickles as text.
        Ok(line.strip_suffix(b"\r").unwrap_or(line))
    }
}

pub(super) fn cut_short() -> Error {
    Error::malformed("the file ends before its data does").with_help("save or download it again")
}
