//! Finished pixels.

pub(super) type Rgb = [u8; 3];

/// What shows between panels.
const PAPER: Rgb = [255; 3];

pub(super) struct Bitmap {
    pub width: usize,
    /// Row by row from the top.
    pub pixels: Vec<Rgb>,
}

impl Bitmap {
    pub fn blank(width: usize, height: usize) -> Self {
        Self { width, pixels: vec![PAPER; width * height] }
    }

    /// What does not fit is cut off.
    pub fn paste(&mut self, other: &Self, left: usize, top: usize) {
        let rows = self.pixels.chunks_exact_mut(self.width).skip(top);
        for (row, source) in rows.zip(other.pixels.chunks_exact(other.width)) {
            row.iter_mut().skip(left).zip(source).for_each(|(pixel, source)| *pixel = *source);
        }
    }
}
