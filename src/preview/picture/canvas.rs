//! A z-buffer with several samples a pixel, and the triangles and sticks that are drawn on it.

use std::ops::Range;

use nalgebra::Vector4;

use super::bitmap::Bitmap;
use super::texture::Texture;
use super::{Color, Vec2};
use crate::math::{Vec3, nearest_on_segment};

/// Along each side of a pixel.
const SAMPLES: usize = 2;
/// Towards the lamp, in the camera's axes: above the viewer's left shoulder.
const LAMP: Vec3 = Vec3::new(-0.45, 0.62, 0.64);
/// The brightness of a surface that is turned away from the lamp, and what turning to it adds.
const LIGHT: (f32, f32) = (0.52, 0.55);
/// A normal that points away from the viewer by more than this cosine is on a sheet that is seen from behind.
const BACK_FACING: f32 = -0.35;
/// The colour that marks what has sunk into the floor, and its share.
const SUNK: (Color, f32) = (Color::new(1.0, 0.13, 0.15), 0.75);

pub(super) struct Canvas {
    /// In samples.
    size: [usize; 2],
    /// Greater is nearer. They start as zeros, which cost nothing until they are touched.
    depths: Vec<f32>,
    /// The last byte is one where something is drawn.
    colors: Vec<[u8; 4]>,
    /// Two corners of a box round all that is drawn, in pixels.
    bounds: [Vec2; 2],
}

/// A corner of a triangle, projected and lit.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub place: Vec3,
    pub color: Vector4<f32>,
    pub uv: Vec2,
    /// Negative where the surface has sunk into the floor.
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
    pub fn new(pixels: [usize; 2]) -> Self {
        let size = pixels.map(|side| side * SAMPLES);
        let (count, middle) = (size[0] * size[1], middle(pixels[0] / 2, pixels[1] / 2));
        Self { size, depths: vec![0.0; count], colors: vec![[0; 4]; count], bounds: [middle; 2] }
    }

    #[inline]
    fn include(&mut self, place: Vec3, reach: f32) {
        let [low, high] = &mut self.bounds;
        (low.x, low.y) = (low.x.min(place.x - reach), low.y.min(place.y - reach));
        (high.x, high.y) = (high.x.max(place.x + reach), high.y.max(place.y + reach));
    }

    #[inline]
    fn shows(&self, sample: usize, depth: f32) -> bool {
        self.colors[sample][3] == 0 || depth > self.depths[sample]
    }

    pub fn triangle(&mut self, [a, b, c]: [&Corner; 3], texture: Option<&Texture>, alpha_cutoff: f32) {
        [a, b, c].into_iter().for_each(|corner| self.include(corner.place, 0.0));
        let clearances = Vec3::new(a.clearance, b.clearance, c.clearance);
        let depths = Vec3::new(a.place.z, b.place.z, c.place.z);
        let shade = |shares: Vec3| {
            let mut color = a.color * shares.x + b.color * shares.y + c.color * shares.z;
            if let Some(texture) = texture {
                color.component_mul_assign(&texture.at(a.uv * shares.x + b.uv * shares.y + c.uv * shares.z));
            }
            let is_sunk = clearances.dot(&shares) < 0.0;
            (color.w >= alpha_cutoff)
                .then(|| drawn(if is_sunk { color.xyz().lerp(&SUNK.0, SUNK.1) } else { color.xyz() }))
        };
        let corner = |corner: &Corner| corner.place.xy() * SAMPLES as f32;
        // Samples side by side in one pixel share their colour.
        let mut shaded = (usize::MAX, None);
        fill_triangle([corner(a), corner(b), corner(c)], self.size, |sample, shares| {
            let depth = depths.dot(&shares);
            if self.shows(sample, depth) {
                if shaded.0 != sample / SAMPLES {
                    shaded = (sample / SAMPLES, shade(shares));
                }
                if let Some(color) = shaded.1 {
                    (self.depths[sample], self.colors[sample]) = (depth, color);
                }
            }
        });
    }

    /// A round rod with round ends, between two projected points.
    pub fn stick(&mut self, [from, to]: [Vec3; 2], radius: f32, color: Color) {
        [from, to].into_iter().for_each(|end| self.include(end, radius));
        let ends = [from, to].map(|end| end.xy() * SAMPLES as f32);
        fill_stick(ends, radius * SAMPLES as f32, self.size, |sample, along, out| {
            let normal = Vec3::new(out.x, -out.y, (1.0 - out.norm_squared()).max(0.0).sqrt());
            let depth = from.z + (to.z - from.z) * along + normal.z * radius;
            if self.shows(sample, depth) {
                (self.depths[sample], self.colors[sample]) = (depth, drawn(color * light(normal)));
            }
        });
    }

    /// Averages the samples onto a backdrop of the same size.
    pub fn over(&self, mut backdrop: Bitmap) -> Bitmap {
        const ALL: u16 = (SAMPLES * SAMPLES) as u16;
        let [columns, rows] = cells(&self.bounds, 1.0, self.size.map(|side| side / SAMPLES));
        for y in rows {
            for x in columns.clone() {
                let mut sum = [0; 4];
                for line in y * SAMPLES..(y + 1) * SAMPLES {
                    for sample in &self.colors[line * self.size[0] + x * SAMPLES..][..SAMPLES] {
                        sum.iter_mut().zip(sample).for_each(|(sum, &value)| *sum += u16::from(value));
                    }
                }
                let pixel = &mut backdrop.pixels[y * backdrop.width + x];
                let mixed = |channel: usize| sum[channel] + u16::from(pixel[channel]) * (ALL - sum[3]);
                *pixel = std::array::from_fn(|channel| (mixed(channel) / ALL) as u8);
            }
        }
        backdrop
    }
}

#[inline]
fn drawn(color: Color) -> [u8; 4] {
    [byte(color.x), byte(color.y), byte(color.z), 1]
}

#[inline]
pub(super) fn byte(share: f32) -> u8 {
    (share * 255.0 + 0.5) as u8
}

/// The columns and rows of a grid whose cells have their middles within `reach` of the box round some points.
#[inline]
pub(super) fn cells(points: &[Vec2], reach: f32, size: [usize; 2]) -> [Range<usize>; 2] {
    let (low, high) =
        points.iter().fold((points[0], points[0]), |(low, high), point| (low.inf(point), high.sup(point)));
    let span = |axis: usize| (low[axis] - reach + 0.5) as usize..((high[axis] + reach + 0.5) as usize).min(size[axis]);
    [span(0), span(1)]
}

#[inline]
pub(super) fn middle(x: usize, y: usize) -> Vec2 {
    Vec2::new(x as f32 + 0.5, y as f32 + 0.5)
}

/// Visits each cell of a grid that a triangle covers, with the shares of the corners.
#[inline]
pub(super) fn fill_triangle([a, b, c]: [Vec2; 3], size: [usize; 2], mut visit: impl FnMut(usize, Vec3)) {
    let area = (b - a).perp(&(c - a));
    if !area.is_normal() {
        return;
    }
    let per_area = area.recip();
    let [columns, rows] = cells(&[a, b, c], 0.0, size);
    for y in rows {
        let line = y as f32 + 0.5;
        let (ay, by, cy) = (a.y - line, b.y - line, c.y - line);
        let mut has_entered = false;
        for x in columns.clone() {
            // Neighbours work out a shared edge from the same two differences, so no cell falls between them.
            let column = x as f32 + 0.5;
            let (ax, bx, cx) = (a.x - column, b.x - column, c.x - column);
            let shares = Vec3::new(bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx) * per_area;
            if (shares.x >= 0.0) & (shares.y >= 0.0) & (shares.z >= 0.0) {
                has_entered = true;
                visit(y * size[0] + x, shares);
            } else if has_entered {
                break;
            }
        }
    }
}

/// Visits each cell near a segment, with how far along it is, and its offset in radii.
pub(super) fn fill_stick(ends: [Vec2; 2], radius: f32, size: [usize; 2], mut visit: impl FnMut(usize, f32, Vec2)) {
    let [columns, rows] = cells(&ends, radius, size);
    for y in rows {
        for x in columns.clone() {
            let (nearest, along) = nearest_on_segment(middle(x, y).push(0.0), ends[0].push(0.0), ends[1].push(0.0));
            let out = (middle(x, y) - nearest.xy()) / radius;
            if out.norm_squared() <= 1.0 {
                visit(y * size[0] + x, along, out);
            }
        }
    }
}
