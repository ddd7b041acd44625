//! The colours of a GIF, chosen by cutting the colours of some frames into boxes.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use retarget_core::math::best_by;

use super::Color;
use super::bitmap::{Bitmap, Rgb};

/// The index that no colour has. With it a palette has 128 entries: more would mostly make the file larger.
pub(super) const CLEAR: u8 = 127;
/// Colours that agree in this many bits of each channel count as one.
const BITS: usize = 6;

pub(super) struct Palette {
    colors: Vec<Color>,
    /// The nearest colour to each cell, or [`CLEAR`] until it is first needed. Any thread finds the same one.
    nearest: Vec<AtomicU8>,
}

/// A colour, and how much it matters.
type Entry = (Color, f32);

impl Palette {
    pub fn new(frames: &[Bitmap]) -> Self {
        let mut counts = vec![0u32; 1 << (3 * BITS)];
        frames.iter().flat_map(|frame| &frame.pixels).for_each(|&pixel| counts[cell(pixel)] += 1);
        // The root keeps the floor from taking the colours that a face needs.
        let used = counts.iter().enumerate().filter(|(_, count)| **count > 0);
        let entries: Vec<Entry> = used.map(|(cell, &count)| (color_of(cell), (count as f32).sqrt())).collect();

        let mut boxes = vec![(spread(&entries), entries)];
        while boxes.len() < CLEAR.into() {
            let divisible = (0..boxes.len()).filter(|&index| boxes[index].1.len() > 1);
            let Some(widest) = best_by(divisible, |&index| boxes[index].0.max()) else { break };
            let (spreads, entries) = boxes.swap_remove(widest);
            let axis = spreads.imax();
            let middle = mean(&entries);
            let (low, high): (Vec<Entry>, _) = entries.iter().partition(|entry| entry.0[axis] <= middle[axis]);
            boxes.extend([low, high].map(|half| (spread(&half), half)));
        }
        let colors = boxes.iter().map(|(_, entries)| mean(entries)).collect();
        Self { colors, nearest: counts.iter().map(|_| AtomicU8::new(CLEAR)).collect() }
    }

    /// Red, green and blue for each index.
    pub fn table(&self) -> Vec<u8> {
        let mut table: Vec<u8> =
            self.colors.iter().flat_map(|color| [0, 1, 2].map(|axis| color[axis].round() as u8)).collect();
        table.resize(3 * (usize::from(CLEAR) + 1), 0);
        table
    }

    #[inline]
    pub fn index(&self, pixel: Rgb) -> u8 {
        let known = &self.nearest[cell(pixel)];
        if known.load(Relaxed) == CLEAR {
            let color = color_of(cell(pixel));
            let nearest = best_by(0..self.colors.len(), |&index| -(self.colors[index] - color).norm_squared());
            known.store(nearest.unwrap_or(0) as u8, Relaxed);
        }
        known.load(Relaxed)
    }
}

#[inline]
fn cell(pixel: Rgb) -> usize {
    pixel.into_iter().fold(0, |cell, channel| (cell << BITS) | (usize::from(channel) >> (8 - BITS)))
}

fn color_of(cell: usize) -> Color {
    let most = (1 << BITS) - 1;
    Color::from_fn(|axis, _| ((cell >> (BITS * (2 - axis))) & most) as f32 * 255.0 / most as f32)
}

fn mean(entries: &[Entry]) -> Color {
    let weight: f32 = entries.iter().map(|entry| entry.1).sum();
    entries.iter().map(|(color, weight)| color * *weight).sum::<Color>() / weight.max(1.0)
}

/// The squared error of each channel, if one colour stood for all.
fn spread(entries: &[Entry]) -> Color {
    let middle = mean(entries);
    entries.iter().map(|(color, weight)| (color - middle).map(|error| error * error) * *weight).sum()
}
