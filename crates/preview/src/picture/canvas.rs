//! A z-buffer with several samples a pixel, and the triangles and sticks that are drawn on it.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i32x4, mask32x4, u32x4};
use retarget_core::math::lanes::{Baseline, Quad, baseline, quad};
use retarget_core::math::{Vec3, nearest_on_segment};

use super::bitmap::Bitmap;
use super::texture::Texture;
use super::{Color, Vec2};

/// Where the four samples of a pixel lie, from its left and from its top.
const SAMPLES: [[f32; 4]; 2] = [[0.25, 0.75, 0.25, 0.75], [0.25, 0.25, 0.75, 0.75]];
/// No sample is farther than this from its pixel's middle, across or down.
const SAMPLE_REACH: f32 = 0.25;
/// The direction to the lamp, in the camera's axes: above the viewer's left shoulder.
const LAMP: Vec3 = Vec3::new(-0.45, 0.62, 0.64);
/// The brightness of a surface that is turned away from the lamp, and what turning to it adds.
const LIGHT: (f32, f32) = (0.52, 0.55);
/// A normal that points away from the viewer by more than this cosine is on a sheet that is seen from behind.
const BACK_FACING: f32 = -0.35;
/// The colour that marks what has sunk into the floor, and its share.
const SUNK: ([f32; 4], f32) = ([1.0, 0.13, 0.15, 1.0], 0.75);

/// A z-buffer with colours. It is blank again after [`Canvas::over`], so that its memory can serve many panels.
#[derive(Default)]
pub(super) struct Canvas {
    size: [usize; 2],
    pixels: Vec<Pixel>,
    /// For each row, the columns that may have been drawn on.
    touched: Vec<Range<usize>>,
}

/// Four samples, which are tested together.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Pixel {
    /// The depth of each sample. A greater one is nearer.
    depths: [f32; 4],
    /// Red, green and blue from the lowest byte up. The last byte is one where something is drawn.
    colors: [u32; 4],
}

const BLANK: Pixel = Pixel { depths: [f32::MIN; 4], colors: [0; 4] };

/// A corner of a triangle, projected and lit.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub place: Vec3,
    /// The lit colour, as RGBA.
    pub color: Quad,
    pub uv: Vec2,
    /// The height above the floor, which is negative where the surface has sunk into it.
    pub clearance: f32,
}

/// The brightness for a unit normal in the camera's axes. The light wraps round, so that the far side keeps its shape.
#[inline]
pub(super) fn light(normal: Vec3) -> f32 {
    let facing = if normal.z < BACK_FACING { -normal } else { normal };
    let turned = facing.dot(&LAMP) * 0.5 + 0.5;
    LIGHT.0 + LIGHT.1 * turned * turned
}

impl Canvas {
    pub fn resize(&mut self, size: [usize; 2]) {
        self.size = size;
        self.pixels.resize(size[0] * size[1], BLANK);
        self.touched.resize(size[1], 0..0);
    }

    /// Some pixels of a row, to draw on.
    #[inline]
    fn span(&mut self, y: usize, columns: Range<usize>) -> &mut [Pixel] {
        let touched = &mut self.touched[y];
        let start = if touched.end == 0 { columns.start } else { touched.start.min(columns.start) };
        *touched = start..touched.end.max(columns.end);
        &mut self.pixels[y * self.size[0]..][columns]
    }

    /// Draws a triangle. Depth and cover are tested for each sample, and the colour is worked out once a pixel.
    pub fn triangle(&mut self, [a, b, c]: [&Corner; 3], texture: Option<&Texture>, alpha_cutoff: f32) {
        let places = [a.place.xy(), b.place.xy(), c.place.xy()];
        let area = (places[1] - places[0]).perp(&(places[2] - places[0]));
        let [columns, rows] = cells(&places, SAMPLE_REACH, self.size);
        if !area.is_normal() || columns.is_empty() {
            return;
        }
        let shade = |[of_a, of_b, of_c]: [f32; 3]| {
            let mut color = a.color * of_a + b.color * of_b + c.color * of_c;
            if let Some(texture) = texture {
                color *= texture.at(a.uv * of_a + b.uv * of_b + c.uv * of_c);
            }
            let is_sunk = a.clearance * of_a + b.clearance * of_b + c.clearance * of_c < 0.0;
            (color.to_array()[3] >= alpha_cutoff)
                .then(|| drawn(if is_sunk { color + (quad(SUNK.0) - color) * SUNK.1 } else { color }))
        };
        let per_area = area.recip();
        let first = quad(SAMPLES[0]) + columns.start as f32;
        for y in rows {
            let mut across = first;
            let down = quad(SAMPLES[1]) + y as f32;
            let ay = a.place.y - down;
            let by = b.place.y - down;
            let cy = c.place.y - down;
            for pixel in self.span(y, columns.clone()) {
                // Neighbours work out a shared edge from the same two differences, so no sample falls between them.
                let ax = a.place.x - across;
                let bx = b.place.x - across;
                let cx = c.place.x - across;
                let of_a = (bx * cy - by * cx) * per_area;
                let of_b = (cx * ay - cy * ax) * per_area;
                let of_c = (ax * by - ay * bx) * per_area;
                across += 1.0;
                let depths = of_a * a.place.z + of_b * b.place.z + of_c * c.place.z;
                let shows = of_a.min(of_b).min(of_c).simd_ge(0.0) & depths.simd_gt(quad(pixel.depths));
                if shows.any_true() {
                    let sample = shows.to_bitmask().trailing_zeros() as usize % 4;
                    let shares = [of_a.to_array()[sample], of_b.to_array()[sample], of_c.to_array()[sample]];
                    if let Some(color) = shade(shares) {
                        pixel.paint(shows, depths, color);
                    }
                }
            }
        }
    }

    /// Draws a round rod with round ends, between two projected points.
    pub fn stick(&mut self, [from, to]: [Vec3; 2], radius: f32, color: Color) {
        // A grid with a cell for each sample.
        let ends = [from, to].map(|end| end.xy() * 2.0);
        let size = self.size.map(|side| side * 2);
        fill_stick(ends, radius * 2.0, size, |[x, y], along, out| {
            let normal = Vec3::new(out.x, -out.y, (1.0 - out.norm_squared()).max(0.0).sqrt());
            let mut depths = BLANK.depths;
            depths[y % 2 * 2 + x % 2] = from.z + (to.z - from.z) * along + normal.z * radius;
            let pixel = &mut self.span(y / 2, x / 2..x / 2 + 1)[0];
            let depths = quad(depths);
            let color = quad((color * light(normal)).push(1.0).into());
            pixel.paint(depths.simd_gt(quad(pixel.depths)), depths, drawn(color));
        });
    }

    /// Averages the samples onto a backdrop of the same size, and wipes them.
    pub fn over(&mut self, mut backdrop: Bitmap) -> Bitmap {
        for (y, touched) in self.touched.iter_mut().enumerate() {
            for index in std::mem::take(touched).map(|x| y * self.size[0] + x) {
                let [red, green, blue] = backdrop.pixels[index];
                let behind = u32::from_le_bytes([red, green, blue, 0]);
                let mut sums = [0; 3];
                for color in std::mem::replace(&mut self.pixels[index], BLANK).colors {
                    let [red, green, blue, _] = if color == 0 { behind } else { color }.to_le_bytes();
                    sums = [sums[0] + u16::from(red), sums[1] + u16::from(green), sums[2] + u16::from(blue)];
                }
                backdrop.pixels[index] = [(sums[0] / 4) as u8, (sums[1] / 4) as u8, (sums[2] / 4) as u8];
            }
        }
        backdrop
    }
}

impl Pixel {
    /// Paints the samples that are set in the mask `shows`.
    #[inline]
    fn paint(&mut self, shows: mask32x4<Baseline>, depths: Quad, color: u32) {
        self.depths = shows.select(depths, quad(self.depths)).to_array();
        let colors = u32x4::load_array(baseline(), self.colors);
        self.colors = shows.select(u32x4::splat(baseline(), color), colors).to_array();
    }
}

#[inline]
fn drawn(color: Quad) -> u32 {
    let [red, green, blue, _] = rounded(color.max(0.0).min(1.0) * 255.0);
    u32::from_le_bytes([red as u8, green as u8, blue as u8, 1])
}

/// The whole numbers nearest to some that are not negative.
#[inline]
pub(super) fn rounded(numbers: Quad) -> [i32; 4] {
    (numbers + 0.5).to_int::<i32x4<Baseline>>().to_array()
}

/// The columns and rows of a grid whose cells have their middles within `reach` of the box round some points.
#[inline]
pub(super) fn cells(points: &[Vec2], reach: f32, size: [usize; 2]) -> [Range<usize>; 2] {
    let span = |axis: usize| {
        let (mut low, mut high) = (f32::MAX, f32::MIN);
        for point in points {
            let place = point[axis];
            (low, high) = (if place < low { place } else { low }, if place > high { place } else { high });
        }
        (low - reach + 0.5) as u32 as usize..((high + reach + 0.5) as u32 as usize).min(size[axis])
    };
    [span(0), span(1)]
}

#[inline]
pub(super) fn middle(x: usize, y: usize) -> Vec2 {
    Vec2::new(x as f32 + 0.5, y as f32 + 0.5)
}

/// Visits each cell of a grid that a triangle covers.
#[inline]
pub(super) fn fill_triangle([a, b, c]: [Vec2; 3], size: [usize; 2], mut visit: impl FnMut(usize)) {
    let area = (b - a).perp(&(c - a));
    if !area.is_normal() {
        return;
    }
    let per_area = area.recip();
    let [columns, rows] = cells(&[a, b, c], 0.0, size);
    for y in rows {
        let line = y as f32 + 0.5;
        let ay = a.y - line;
        let by = b.y - line;
        let cy = c.y - line;
        let mut has_entered = false;
        for x in columns.clone() {
            let column = x as f32 + 0.5;
            let ax = a.x - column;
            let bx = b.x - column;
            let cx = c.x - column;
            let shares = Vec3::new(bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx) * per_area;
            if (shares.x >= 0.0) & (shares.y >= 0.0) & (shares.z >= 0.0) {
                has_entered = true;
                visit(y * size[0] + x);
            } else if has_entered {
                break;
            }
        }
    }
}

/// Visits each cell near a segment, with how far along it is, and its offset in radii.
pub(super) fn fill_stick(ends: [Vec2; 2], radius: f32, size: [usize; 2], mut visit: impl FnMut([usize; 2], f32, Vec2)) {
    let [columns, rows] = cells(&ends, radius, size);
    for y in rows {
        for x in columns.clone() {
            let (nearest, along) = nearest_on_segment(middle(x, y).push(0.0), ends[0].push(0.0), ends[1].push(0.0));
            let out = (middle(x, y) - nearest.xy()) / radius;
            if out.norm_squared() <= 1.0 {
                visit([x, y], along, out);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: [usize; 2] = [16, 12];

    /// A grey rectangle from `left` to beyond the other three edges, as two triangles.
    fn cover(canvas: &mut Canvas, left: f32, depth: f32, grey: f32) {
        let color = quad([grey, grey, grey, 1.0]);
        let corner = |(x, y)| Corner { place: Vec3::new(x, y, depth), color, uv: Vec2::zeros(), clearance: 1.0 };
        let [a, b, c, d] = [(left, -1.3), (20.7, -2.1), (19.2, 14.6), (left, 13.9)].map(corner);
        canvas.triangle([&a, &b, &c], None, 0.0);
        canvas.triangle([&a, &d, &c], None, 0.0);
    }

    fn reds(canvas: &mut Canvas, [width, height]: [usize; 2]) -> Vec<u8> {
        canvas.over(Bitmap::blank(width, height)).pixels.iter().map(|pixel| pixel[0]).collect()
    }

    #[test]
    fn the_nearer_surface_shows_with_soft_edges_and_no_seam() {
        let mut canvas = Canvas::default();
        canvas.resize(SIZE);
        cover(&mut canvas, 8.0, -1.0, 0.2);
        cover(&mut canvas, 2.5, -2.0, 0.0);
        let row = [[255, 255, 127, 0, 0, 0, 0, 0], [51; 8]].concat();
        assert_eq!(reds(&mut canvas, SIZE), row.repeat(SIZE[1]));
    }

    #[test]
    fn nothing_is_left_for_the_next_panel() {
        let mut canvas = Canvas::default();
        canvas.resize(SIZE);
        cover(&mut canvas, 9.0, 0.0, 0.0);
        canvas.stick([Vec3::new(1.0, 1.0, 0.0), Vec3::new(4.0, 9.0, 0.0)], 1.5, Color::zeros());
        assert_eq!(reds(&mut canvas, SIZE)[SIZE[0] + 1], 0);
        canvas.resize([20, 10]);
        assert!(canvas.pixels.iter().all(|pixel| pixel.depths == BLANK.depths && pixel.colors == BLANK.colors));
    }
}
