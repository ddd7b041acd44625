//! C3D, the binary file of markers that optical systems write.
//!
//! It has blocks of 512 bytes: a header, the `parameters`, and then the frames, each with its points and its analog
//! samples. The `processor` says how numbers are stored. The reader is written here because it must never panic, and
//! must keep the whole frames of a file that is cut short.

mod parameters;
mod processor;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::RangeInclusive;

use retarget_core::data::points::Points;
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::math::Vec3;

use self::parameters::Parameters;
use self::processor::Processor;

const BLOCK_BYTES: usize = 512;
/// The part of the header that describes the frames.
const HEADER_BYTES: usize = 24;
/// The second byte of every file.
const KEY: u8 = 0x50;
/// Believable frame rates, in frames a second.
const RATES: RangeInclusive<f64> = 0.5..=10_000.0;
/// The most frames that a word can count. It also stands for any greater number.
const FULL_WORD: usize = u16::MAX as usize;
/// The lists of the points that are a model's results, not places.
const NOT_PLACES: [&str; 5] = ["ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS"];

/// Whether a file starts as C3D does: with the block of its parameters, the key, and small numbers, which no text has.
pub fn is_c3d(head: &[u8]) -> bool {
    matches!(head.first_chunk::<HEADER_BYTES>(), Some([2..128, KEY, words @ ..]) if words.contains(&0))
}

/// Reads the points that are places, in the file's own units and axes. A point that has no label gets an empty name.
pub fn parse(bytes: &[u8], warnings: &mut Vec<Warning>) -> Result<Points> {
    let cut_short =
        || Error::malformed("the C3D file ends before its first frame").with_help("export or download it again");
    let header = bytes.first_chunk().ok_or_else(cut_short)?;
    if !is_c3d(header) {
        return Err(Error::malformed("this is not a C3D file"));
    }
    let Some([_, _, _, code, records @ ..]) = from_block(bytes, header[0].into()) else { return Err(cut_short()) };
    let unknown = || Error::malformed(format!("the C3D file is for the unknown processor {code}"));
    let processor = Processor::of(*code).ok_or_else(unknown)?;
    let parameters = Parameters::read(records, processor);
    let layout = Layout::of(header, &parameters, processor)?;

    let data = from_block(bytes, layout.first_block).ok_or_else(cut_short)?;
    let stored = data.chunks_exact(layout.frame_bytes());
    let declared = declared_frames(&layout, &parameters, data);
    if stored.len() == 0 {
        return Err(cut_short());
    }
    if stored.len() < declared {
        let message = format!("the file ends after {} of its {declared} frames", stored.len());
        warnings.push(Warning::new(WarningKind::File, message));
    }

    let results: HashSet<String> = NOT_PLACES.iter().flat_map(|list| parameters.texts("POINT", list)).collect();
    let labels = parameters.texts("POINT", "LABELS").chain(std::iter::repeat(String::new())).take(layout.points);
    let places = labels.enumerate().filter(|(_, label)| label.is_empty() || !results.contains(label));
    let path = |point| stored.clone().take(declared).map(|frame| layout.place(frame, point)).collect();
    let (names, paths): (Vec<_>, Vec<_>) = places.map(|(point, label)| (label, path(point))).unzip();
    if names.is_empty() || declared == 0 {
        return Err(no_markers());
    }
    Ok(Points { names, paths, rate: layout.rate })
}

/// The bytes from a block on. The first block is number one.
fn from_block(bytes: &[u8], block: usize) -> Option<&[u8]> {
    bytes.get(block.checked_sub(1)?.checked_mul(BLOCK_BYTES)?..)
}

fn no_markers() -> Error {
    Error::unsupported("the C3D file has no markers in any frame").with_help("export it with its 3D points")
}

/// How the frames are stored.
struct Layout {
    processor: Processor,
    points: usize,
    /// The analog samples of all channels in one frame.
    analog_samples: usize,
    /// The length of one step of an integer. It is negative if floats are stored, which need no scale.
    scale: f32,
    first_block: usize,
    /// The numbers of the first and the last frame, as far as the header can hold them.
    first_frame: usize,
    last_frame: usize,
    rate: f64,
}

impl Layout {
    /// The header repeats some parameters. Those count, unless they are missing or make no sense.
    fn of(header: &[u8; HEADER_BYTES], parameters: &Parameters, processor: Processor) -> Result<Self> {
        let word = |number: usize| usize::from(processor.word(header.as_chunks().0[number - 1]));
        let float = |word: usize| f64::from(processor.float(header.as_chunks().0[word / 2]));
        let either = |name, copy: f64, is_sound: &dyn Fn(&f64) -> bool| {
            parameters.number("POINT", name).into_iter().chain([copy]).find(is_sound)
        };
        let lacks = |what| Error::malformed(format!("the C3D file has no usable {what}"));
        let points = either("USED", word(2) as f64, &|points| (1.0..=FULL_WORD as f64).contains(points));
        let first_block = either("DATA_START", word(9) as f64, &|&block| block > f64::from(header[0]));
        Ok(Self {
            processor,
            points: points.ok_or_else(no_markers)? as usize,
            analog_samples: word(3),
            scale: either("SCALE", float(7), &|scale| scale.is_normal()).ok_or_else(|| lacks("scale"))? as f32,
            first_block: first_block.ok_or_else(|| lacks("start of its data"))? as usize,
            first_frame: word(4),
            last_frame: word(5),
            rate: either("RATE", float(11), &|rate| RATES.contains(rate)).ok_or_else(|| lacks("frame rate"))?,
        })
    }

    fn frame_bytes(&self) -> usize {
        (4 * self.points + self.analog_samples) * if self.scale < 0.0 { 4 } else { 2 }
    }

    /// The place of a point in a frame, or NaN if it was not seen.
    fn place(&self, frame: &[u8], point: usize) -> Vec3 {
        let [x, y, z, residual] = std::array::from_fn(|part| {
            if self.scale < 0.0 {
                self.processor.float(frame.as_chunks().0[4 * point + part])
            } else {
                f32::from(self.processor.word(frame.as_chunks().0[4 * point + part]) as i16) * self.scale
            }
        });
        let place = Vec3::new(x, y, z);
        // Many programs mark a gap only by zeros.
        let is_gap = residual < 0.0 || place == Vec3::zeros() || place.iter().any(|value| !value.is_finite());
        if is_gap { Vec3::repeat(f32::NAN) } else { place }
    }
}

/// The number of frames that the file should have. Makers have found several ways to count more than a word can.
fn declared_frames(layout: &Layout, parameters: &Parameters, data: &[u8]) -> usize {
    let count = |name| parameters.number("POINT", name).map(|count| count as usize).filter(|&count| count > 0);
    let field = |name| match parameters.numbers("TRIAL", name)[..] {
        [low, high] => Some((low + high * 65536.0) as usize),
        [whole] => Some(whole as usize),
        _ => None,
    };
    let trial = || Some(field("ACTUAL_END_FIELD")?.checked_sub(field("ACTUAL_START_FIELD")?)?.saturating_add(1));
    let short = count("FRAMES").unwrap_or((layout.last_frame + 1).saturating_sub(layout.first_frame));
    let is_full = short == FULL_WORD || layout.last_frame == FULL_WORD && count("FRAMES").is_none();
    let stored = data.len() / layout.frame_bytes();
    match count("LONG_FRAMES").or_else(trial) {
        // A count that has wrapped around is not full, so the data must bear out the longer one.
        Some(long) if is_full || (FULL_WORD..=stored).contains(&long) => long.max(short),
        None if is_full => {
            // Zeros pad the last block.
            let used_bytes = data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            used_bytes.div_ceil(layout.frame_bytes()).min(stored).max(short)
        }
        _ => short,
    }
}
