//! The rows of numbers, read in blocks and stored by column.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::lanes::vectorised;
use retarget_core::wording::quote;

use super::number::{self, BATCH, Batch};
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
    /// Whether any number so far was NaN.
    pub has_gaps: bool,
}

impl<'a> Rows<'a> {
    pub fn new(scanner: &Scanner<'a>, width: usize) -> Self {
        Self { text: scanner.text, offset: scanner.offset, columns: vec![[0.0; BLOCK_ROWS]; width], has_gaps: false }
    }

    /// An upper bound on the number of rows left, since each number takes at least a digit and a blank.
    pub fn most_that_fit(&self) -> usize {
        (self.text.len() - self.offset) / (2 * self.columns.len())
    }

    pub fn next_block(&mut self, warnings: &mut Vec<Warning>) -> Result<Option<Block<'_>>> {
        let mut rows = 0;
        while rows < BLOCK_ROWS && vectorised!(simd => self.read_row(simd, rows, warnings))? {
            rows += 1;
        }
        Ok((rows > 0).then_some(Block { columns: &self.columns, rows }))
    }

    /// Fills one row of the block, and says whether there was one.
    #[inline(always)]
    fn read_row<S: Simd>(&mut self, simd: S, row: usize, warnings: &mut Vec<Warning>) -> Result<bool> {
        let bytes = self.text.as_bytes();
        let start = next_word(bytes, self.offset);
        let quick = self.read_plain(simd, row, start);
        let Some(end) = quick.map_or_else(|| self.read_any(row, start), |end| Ok(Some(end)))? else {
            if start < bytes.len() {
                warnings.push(warning(format!("{}: the last frame is cut short, and was left out", self.line(start))));
            }
            self.offset = bytes.len();
            return Ok(false);
        };
        self.offset = next_word(bytes, end);
        if self.offset < bytes.len() && !bytes[end..self.offset].iter().any(is_line_end) {
            return Err(self.wrong_length(start));
        }
        Ok(true)
    }

    /// Reads a row by the fast path, and returns where it ends; or nothing if it has anything but numbers, such as a
    /// comment.
    #[inline(always)]
    fn read_plain<S: Simd>(&mut self, simd: S, row: usize, start: usize) -> Option<usize> {
        let text = self.text;
        let bytes = self.text.as_bytes();
        let mut words = Words::new(simd, bytes, start);
        let mut batch = Batch::default();
        let mut starts = [0; BATCH];
        for columns in self.columns.chunks_mut(BATCH) {
            for (lane, start) in starts.iter_mut().enumerate().take(columns.len()) {
                *start = words.next(simd, bytes);
                batch.set(lane, &bytes[*start..]);
            }
            let (mut values, mut declined) = batch.values(simd);
            declined &= (1 << columns.len()) - 1;
            while declined != 0 {
                let lane = declined.trailing_zeros() as usize;
                values[lane] = number::parse(word_at(text, starts[lane]))? as f32;
                declined &= declined - 1;
            }
            columns.iter_mut().zip(values).for_each(|(column, value)| column[row] = value);
        }
        let last = starts[(self.columns.len() - 1) % BATCH];
        Some(last + word_at(text, last).len())
    }

    /// Reads any row, and returns where it ends; or nothing if the file ends before or within it.
    #[inline(never)]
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

/// Where words start, found a chunk at a time, so that reading one does not have to wait for the end of the last.
struct Words {
    chunk: usize,
    /// A bit for each word that is still to come in the chunk.
    starts: u64,
    /// Whether the chunk ends within a word.
    is_cut: bool,
}

impl Words {
    const CHUNK: usize = 64;

    /// The words at `from` and after it. A word must start there.
    #[inline(always)]
    fn new<S: Simd>(simd: S, bytes: &[u8], from: usize) -> Self {
        let mut words = Self { chunk: from, starts: 0, is_cut: false };
        words.scan(simd, bytes);
        words
    }

    /// Where the next word starts, or the end of the text after the last one.
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, bytes: &[u8]) -> usize {
        while self.starts == 0 {
            self.chunk += Self::CHUNK;
            if self.chunk >= bytes.len() {
                return bytes.len();
            }
            self.scan(simd, bytes);
        }
        let start = self.chunk + self.starts.trailing_zeros() as usize;
        self.starts &= self.starts - 1;
        start
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, bytes: &[u8]) {
        let rest = &bytes[self.chunk..];
        let filled = match rest.first_chunk() {
            Some(chunk) => u8x64::load_array_ref(simd, chunk).simd_gt(b' ').to_bitmask(),
            None => rest.iter().rfold(0, |bits, &byte| bits << 1 | u64::from(byte > b' ')),
        };
        self.starts = filled & !(filled << 1 | u64::from(self.is_cut));
        self.is_cut = filled >> 63 == 1;
    }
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
