//! The colours of a GIF, which NeuQuant chooses from some of its frames.

use std::iter::repeat_n;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use color_quant::NeuQuant;

use super::bitmap::{Bitmap, Rgb};

/// The index that no colour has. With it a palette has 128 entries: more would mostly make the file larger.
pub(super) const CLEAR: u8 = 127;
/// Colours that agree in this many bits of each channel fall in one cell, and count as one.
const BITS: usize = 6;
/// The quantiser learns from about this many pixels, whatever the size of the frames.
const SAMPLES: f32 = 20_000.0;

pub(super) struct Palette {
    quantiser: NeuQuant,
    /// The nearest colour to each cell, or [`CLEAR`] until it is first needed. Any thread finds the same one.
    nearest: Vec<AtomicU8>,
}

impl Palette {
    pub fn new(frames: &[Bitmap]) -> Self {
        let mut counts = vec![0u32; 1 << (3 * BITS)];
        frames.iter().flat_map(|frame| &frame.pixels).for_each(|&pixel| counts[cell(pixel)] += 1);
        // The square root keeps the floor from taking the colours that a face needs.
        let weights = || counts.iter().map(|&count| (count as f32).sqrt());
        let scale = SAMPLES / weights().sum::<f32>();
        let repeated = |(cell, weight): (usize, f32)| repeat_n(rgba_of(cell), (weight * scale).ceil() as usize);
        let samples: Vec<[u8; 4]> = weights().enumerate().flat_map(repeated).collect();
        Self {
            quantiser: NeuQuant::new(1, CLEAR.into(), samples.as_flattened()),
            nearest: counts.iter().map(|_| AtomicU8::new(CLEAR)).collect(),
        }
    }

    /// The red, green and blue of each index, with black for [`CLEAR`].
    pub fn table(&self) -> Vec<u8> {
        [self.quantiser.color_map_rgb(), vec![0; 3]].concat()
    }

    #[inline]
    pub fn index(&self, pixel: Rgb) -> u8 {
        let known = &self.nearest[cell(pixel)];
        if known.load(Relaxed) == CLEAR {
            known.store(self.quantiser.index_of(&rgba_of(cell(pixel))) as u8, Relaxed);
        }
        known.load(Relaxed)
    }
}

#[inline]
fn cell(pixel: Rgb) -> usize {
    pixel.into_iter().fold(0, |cell, channel| (cell << BITS) | (usize::from(channel) >> (8 - BITS)))
}

fn rgba_of(cell: usize) -> [u8; 4] {
    let most = (1 << BITS) - 1;
    let channel = |place: usize| ((((cell >> (BITS * place)) & most) * 255 + most / 2) / most) as u8;
    [channel(2), channel(1), channel(0), u8::MAX]
}
