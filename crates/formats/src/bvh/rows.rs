//! The rows of numbers, read in blocks and stored by column.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::lanes::vectorised;
use retarget_core::wording::quote;

use super::number;
use super::scanner::Scanner;
use super::warning;
use crate::{gaps, text};

/// Rows in a block: enough to fill vector registers many times, few enough for a block to stay in the cache.
pub(super) const BLOCK_ROWS: usize = 32;

/// The values of one channel in the rows of one block.
pub(super) type Column = [f32; BLOCK_ROWS];

/// Consecutive frames. The columns hold stale numbers beyond `rows`.
pub(super) struct Block<'a> {
    pub columns: &'a [Column],
    /// How many rows are filled, which is at least one.
    pub rows: usize,
}

/// A reader of rows. A row may be wrapped over several lines, but always ends where a line does.
pub(super) struct Rows<'a> {
    text: &'a str,
    offset: usize,
    columns: Vec<Column>,
    /// Where the words of a block start, row after row.
    starts: Vec<usize>,
    /// Whether any number so far was NaN.
    pub has_gaps: bool,
}

impl<'a> Rows<'a> {
    pub fn new(scanner: &Scanner<'a>, width: usize) -> Self {
        let columns = vec![[0.0; BLOCK_ROWS]; width];
        Self { text: scanner.text, offset: scanner.offset, columns, starts: Vec::new(), has_gaps: false }
    }

    /// An upper bound on the number of rows left, since each number takes at least a digit and a blank.
    pub fn most_that_fit(&self) -> usize {
        (self.text.len() - self.offset) / (2 * self.columns.len())
    }

    pub fn next_block(&mut self, warnings: &mut Vec<Warning>) -> Result<Option<Block<'_>>> {
        let mut rows = vectorised!(simd => self.read_plain(simd)).unwrap_or(0);
        while rows < BLOCK_ROWS && self.read_row(rows, warnings)? {
            rows += 1;
        }
        Ok((rows > 0).then_some(Block { columns: &self.columns, rows }))
    }

    /// Fills one row of the block, and says whether there was one.
    fn read_row(&mut self, row: usize, warnings: &mut Vec<Warning>) -> Result<bool> {
        let bytes = self.text.as_bytes();
        let start = next_word(bytes, self.offset);
        let Some(end) = self.read_any(row, start)? else {
            if start < bytes.len() {
                warnings.push(warning(format!("{}: the last frame is cut short, and was left out", self.line(start))));
            }
            self.offset = bytes.len();
            return Ok(false);
        };
        self.offset = next_word(bytes, end);
        if !ends_line(bytes, end) {
            return Err(self.wrong_length(start));
        }
        Ok(true)
    }

    /// Fills the block by the fast path, a column at a time, and returns the number of rows; or nothing if they have
    /// anything but numbers, such as a comment, or do not end with their lines.
    #[inline(always)]
    fn read_plain<S: Simd>(&mut self, simd: S) -> Option<usize> {
        let text = self.text;
        let bytes = text.as_bytes();
        let width = self.columns.len();
        find_words(simd, bytes, next_word(bytes, self.offset), BLOCK_ROWS * width, &mut self.starts);
        let rows = self.starts.chunks_exact(width);
        let count = rows.len();
        let mut end = self.offset;
        for row in rows {
            end = row[width - 1] + word_at(text, row[width - 1]).len();
            ends_line(bytes, end).then_some(())?;
        }
        for (index, column) in self.columns.iter_mut().enumerate() {
            let start = |row: usize| self.starts[row * width + index];
            *column = number::plain(simd, bytes, (0..count).map(start));
            let column = &mut column[..count];
            if column.iter().fold(false, |any, value| any | value.is_nan()) {
                for (row, value) in column.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
                    *value = number::parse(word_at(text, start(row)))? as f32;
                }
            }
        }
        self.offset = end;
        Some(count)
    }

    /// Reads any row, and returns where it ends; or nothing if the file ends before or within it.
    fn read_any(&mut self, row: usize, mut end: usize) -> Result<Option<usize>> {
        for column in &mut self.columns {
            let start = next_word(self.text.as_bytes(), end);
            let word = word_at(self.text, start);
            end = start + word.len();
            column[row] = match number::parse(word) {
                Some(value) => value as f32,
                None if gaps::is_nan(word) => {
                    self.has_gaps = true;
                    f32::NAN
                }
                // One more digit completes a number that was cut, such as `-` or `1e`.
                None if end == self.text.len() && number::parse(&format!("{word}0")).is_some() => return Ok(None),
                None => {
                    let error = Error::malformed(format!("{} is not a usable number", quote(word)));
                    let help = "correct or remove the line; a gap in the capture may be written as NaN";
                    return Err(error.at(text::line_at(self.text, start)).with_help(help));
                }
            };
        }
        Ok(Some(end))
    }

    /// The error for a row that began at `start` and ended in the middle of a line.
    #[cold]
    fn wrong_length(&self, start: usize) -> Error {
        let count = |line: &str| line.split_ascii_whitespace().count();
        let bytes = self.text.as_bytes();
        // A row that ran over into another line is short, and ends before that line.
        let end = bytes[start..self.offset].iter().rposition(is_line_end);
        let end = end.or_else(|| bytes[start..].iter().position(is_line_end)).map_or(bytes.len(), |end| start + end);
        let found = count(&self.text[start..end]);
        let wanted = self.columns.len();
        Error::malformed(format!("the frame has {found} numbers, but the hierarchy has {wanted} channels"))
            .at(self.line(start))
            .with_help("correct or remove the line, or export the take again")
    }

    fn line(&self, offset: usize) -> String {
        text::line_at(self.text, offset)
    }
}

/// Replaces `starts` with where the words from `from` on start, up to the `most` that are wanted.
#[inline(always)]
fn find_words<S: Simd>(simd: S, bytes: &[u8], from: usize, most: usize, starts: &mut Vec<usize>) {
    const CHUNK: usize = 64;
    /// Starts are written this many at a time, whether or not there are so many, so that the branch is predictable.
    const GROUP: usize = 12;
    starts.resize(most + CHUNK, 0);
    let mut count = 0;
    let mut is_cut = false;
    for chunk in (from..bytes.len()).step_by(CHUNK) {
        let filled = match bytes[chunk..].first_chunk() {
            Some(chunk) => u8x64::load_array_ref(simd, chunk).simd_gt(b' ').to_bitmask(),
            None => bytes[chunk..].iter().rfold(0, |bits, &byte| bits << 1 | u64::from(byte > b' ')),
        };
        let mut firsts = filled & !(filled << 1 | u64::from(is_cut));
        is_cut = filled >> (CHUNK - 1) == 1;
        let mut next = count;
        count += firsts.count_ones() as usize;
        while next < count {
            for start in &mut starts[next..next + GROUP] {
                *start = chunk + firsts.trailing_zeros() as usize;
                firsts &= firsts.wrapping_sub(1);
            }
            next += GROUP;
        }
        if count >= most {
            break;
        }
    }
    starts.truncate(count.min(most));
}

/// Whether no other word follows on the line of one that has its `end` here.
fn ends_line(bytes: &[u8], end: usize) -> bool {
    let next = next_word(bytes, end);
    next == bytes.len() || bytes[end..next].iter().any(is_line_end)
}

fn word_at(text: &str, start: usize) -> &str {
    let rest = &text[start..];
    &rest[..rest.bytes().position(|byte| byte <= b' ').unwrap_or(rest.len())]
}

/// Where the next word starts, past blanks and comments.
fn next_word(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match &bytes[at..] {
            [..=b' ', ..] => at += 1,
            rest @ ([b'#', ..] | [b'/', b'/', ..]) => at += rest.iter().position(is_line_end).unwrap_or(rest.len()),
            _ => return at,
        }
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
