//! Finished pixels.

use super::Color;

pub(super) type Rgb = [u8; 3];

/// How many steps [`mix`] has from one colour to another.
pub(super) const WHOLE: i32 = 1 << 8;
/// What shows between panels.
const PAPER: Rgb = [255; 3];

pub(super) struct Bitmap {
    pub width: usize,
    /// The pixels, row by row from the top.
    pub pixels: Vec<Rgb>,
}

impl Bitmap {
    pub fn blank(width: usize, height: usize) -> Self {
        Self { width, pixels: vec![PAPER; width * height] }
    }

    /// Copies another bitmap onto this one. What does not fit is cut off.
    pub fn paste(&mut self, other: &Self, left: usize, top: usize) {
        let rows = self.pixels.chunks_exact_mut(self.width).skip(top);
        for (row, source) in rows.zip(other.pixels.chunks_exact(other.width)) {
            let room = row.get_mut(left..).unwrap_or_default();
            let width = room.len().min(source.len());
            room[..width].copy_from_slice(&source[..width]);
        }
    }
}

pub(super) fn rgb(color: Color) -> Rgb {
    color.map(|share| (share * 255.0 + 0.5) as u8).into()
}

/// The colour that lies `steps` of [`WHOLE`] along the way from one to another.
#[inline]
pub(super) fn mix(from: Rgb, to: Rgb, steps: i32) -> Rgb {
    let channel =
        |from: u8, to: u8| ((i32::from(from) * (WHOLE - steps) + i32::from(to) * steps + WHOLE / 2) >> 8) as u8;
    [channel(from[0], to[0]), channel(from[1], to[1]), channel(from[2], to[2])]
}
