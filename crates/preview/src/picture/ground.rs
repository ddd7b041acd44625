//! What lies behind the body: a chequered floor, the prints of the contacts, and a soft shadow.

use fearless_simd::prelude::*;
use retarget_core::math::lanes::{Quad, quad};
use retarget_core::math::signal::smoothstep;
use retarget_core::math::{UP, Vec3, horizontal, unit};

use super::bitmap::{Bitmap, Rgb, WHOLE, mix, rgb};
use super::camera::Camera;
use super::canvas::{cells, fill_stick, fill_triangle, middle, rounded};
use super::{Color, Vec2};

const SKY: Color = Color::new(0.945, 0.953, 0.968);
const TILES: [Color; 2] = [Color::new(0.89, 0.902, 0.925), Color::new(0.805, 0.825, 0.862)];
const TILE_SIDE: f32 = 0.25;
/// The floor fades into the sky between these distances behind the body.
const HAZE: (f32, f32) = (0.5, 1.7);

const STUCK: Color = Color::new(0.1, 0.76, 0.45);
const SLIDING: Color = Color::new(0.98, 0.68, 0.15);
const LEFT_BEHIND: Color = Color::new(0.56, 0.62, 0.72);
const STEP: Color = Color::new(0.72, 0.745, 0.79);
/// A print is this much wider on all sides than its part, so that it shows round it.
const PRINT_RIM: f32 = 0.014;
/// A print that is higher than this lies on a step.
const RAISED: f32 = 0.02;
/// A step reaches this far beyond the print on it.
const STEP_RIM: f32 = 0.05;

/// A shadow is this far from its object for each unit of height, to the right and away from the viewer.
const SLANT: (f32, f32) = (0.22, 0.2);
/// The share of the light that a shadow takes.
const SHADOW_DEPTH: f32 = 0.26;
/// The side of a cell of the shadow's mask, whose blur is about three cells wide; at least a pixel.
const SHADOW_CELL: f32 = 0.008;

/// A contact's mark, as it looks at one time.
pub(super) struct Footprint {
    pub place: Vec3,
    pub half_length: Vec3,
    pub half_width: f32,
    pub is_down: bool,
    pub stuck: bool,
}

/// Where the floor is in shadow, on a coarse grid over the panel.
pub(super) struct Shadow<'a> {
    camera: &'a Camera,
    slant: Vec3,
    /// The side of a cell, in pixels.
    cell: f32,
    size: [usize; 2],
    mask: Vec<f32>,
}

impl<'a> Shadow<'a> {
    pub fn new(camera: &'a Camera, pixels: [usize; 2]) -> Self {
        let right = camera.axes.row(0).transpose();
        let cell = (camera.zoom * SHADOW_CELL).max(1.0);
        let size = pixels.map(|side| (side as f32 / cell) as usize + 2);
        let slant = right * SLANT.0 + UP.cross(&right) * SLANT.1 - UP;
        Self { camera, slant, cell, size, mask: vec![0.0; size[0] * size[1]] }
    }

    /// Where a point's shadow falls on the grid.
    #[inline]
    pub fn cast(&self, point: Vec3) -> Vec2 {
        self.camera.project(point + self.slant * point.y).xy() / self.cell
    }

    pub fn triangle(&mut self, cast: [Vec2; 3]) {
        fill_triangle(cast, self.size, |cell| self.mask[cell] = 1.0);
    }

    pub fn stick(&mut self, ends: [Vec3; 2], radius: f32) {
        let cast = ends.map(|end| self.cast(end));
        let radius = radius * self.camera.zoom / self.cell;
        fill_stick(cast, radius, self.size, |[x, y], _, _| self.mask[y * self.size[0] + x] = 1.0);
    }

    fn blur(&mut self) {
        let mut before = self.mask.clone();
        for stride in [1, self.size[0], 1, self.size[0]] {
            before.copy_from_slice(&self.mask);
            let triples = before.iter().zip(&before[stride..]).zip(&before[2 * stride..]);
            self.mask[stride..].iter_mut().zip(triples).for_each(|(cell, ((a, b), c))| *cell = (a + b + c) / 3.0);
        }
    }

    fn darken(mut self, colors: &mut [Rgb], width: usize) {
        self.blur();
        let split = |pixel: usize| {
            let place = ((pixel as f32 + 0.5) / self.cell - 0.5).max(0.0);
            (place as usize, place.fract())
        };
        let (columns, mut line): (Vec<_>, Vec<f32>) = ((0..width).map(split).collect(), Vec::new());
        for (y, row) in colors.chunks_exact_mut(width).enumerate() {
            let (top, down) = split(y);
            let lines = self.mask[top * self.size[0]..][..2 * self.size[0]].split_at(self.size[0]);
            line.clear();
            line.extend(lines.0.iter().zip(lines.1).map(|(above, below)| above + (below - above) * down));
            let is_shaded = |shade: &f32| *shade > 0.0;
            let Some((first, last)) = line.iter().position(is_shaded).zip(line.iter().rposition(is_shaded)) else {
                continue;
            };
            let start = columns.partition_point(|&(left, _)| left + 1 < first);
            for (color, &(left, across)) in row[start..].iter_mut().zip(&columns[start..]) {
                if left > last {
                    break;
                }
                let shade = line[left] + (line[left + 1] - line[left]) * across;
                *color = mix(*color, [0; 3], (shade * SHADOW_DEPTH * WHOLE as f32) as i32);
            }
        }
    }
}

/// Draws the floor, the prints and the shadow. `travel` is how far a belt has carried the floor.
pub(super) fn draw(camera: &Camera, size: [usize; 2], travel: Vec3, prints: &[Footprint], shadow: Shadow) -> Bitmap {
    let mut colors = floor(camera, size, travel);
    for print in prints.iter().filter(|print| print.place.y > RAISED) {
        stamp(&mut colors, camera, size, print, STEP_RIM, STEP);
    }
    for is_down in [false, true] {
        for print in prints.iter().filter(|print| print.is_down == is_down) {
            let lit = if print.stuck { STUCK } else { SLIDING };
            stamp(&mut colors, camera, size, print, PRINT_RIM, if is_down { lit } else { LEFT_BEHIND });
        }
    }
    shadow.darken(&mut colors, size[0]);
    Bitmap { width: size[0], pixels: colors }
}

/// How much of the sky's colour a point of the ground takes on.
fn haze(camera: &Camera, point: Vec3) -> f32 {
    smoothstep(HAZE.0, HAZE.1, horizontal(camera.target - point).dot(&camera.axes.row(2).transpose()) / camera.depth)
}

fn floor(camera: &Camera, [width, height]: [usize; 2], travel: Vec3) -> Vec<Rgb> {
    let tile = |x, y| (camera.on_level(middle(x, y), 0.0) - travel).xz() / TILE_SIDE;
    // Over the whole panel, as one pixel's step would be lost in rounding far from the origin.
    let (across, down) = ((tile(width, 0) - tile(0, 0)) / width as f32, (tile(0, height) - tile(0, 0)) / height as f32);
    let sharpness = (across.abs() + down.abs()).map(|footprint| 2.0 / footprint);
    // A square wave whose edges are one pixel wide.
    let wave = |place: Quad, sharpness: f32| {
        let phase = place * 0.5 - (place * 0.5).round_ties_even();
        ((phase.abs() * -2.0 + 0.5) * sharpness).max(-1.0).min(1.0)
    };
    let mut colors = vec![rgb(SKY); width * height];
    for (y, row) in colors.chunks_exact_mut(width).enumerate() {
        let start = tile(0, y);
        let haze = haze(camera, camera.on_level(middle(0, y), 0.0));
        if haze < 1.0 {
            let [light, dark] = TILES.map(|tile| rgb(tile.lerp(&SKY, haze)));
            let mut x = quad([0.0, 1.0, 2.0, 3.0]);
            for four in row.chunks_mut(4) {
                let waves = wave(x * across.x + start.x, sharpness.x) * wave(x * across.y + start.y, sharpness.y);
                let steps = rounded((waves + 1.0) * (WHOLE / 2) as f32);
                for (index, color) in four.iter_mut().enumerate() {
                    *color = match steps[index] {
                        ..=0 => light,
                        WHOLE.. => dark,
                        steps => mix(light, dark, steps),
                    };
                }
                x += 4.0;
            }
        }
    }
    colors
}

/// Draws a level rectangle with round ends, `rim` beyond the print.
fn stamp(colors: &mut [Rgb], camera: &Camera, size: [usize; 2], print: &Footprint, rim: f32, color: Color) {
    let front = unit(print.half_length);
    let half = Vec2::new(print.half_length.norm(), print.half_width);
    let side = UP.cross(&front);
    let radius = half.min();
    let centre = camera.project(print.place).xy();
    // How a step of one pixel, right or down, goes along the print and across it.
    let [right, down] = [Vec2::x(), Vec2::y()].map(|step| {
        let offset = camera.on_level(centre + step, 0.0) - camera.on_level(centre, 0.0);
        Vec2::new(offset.dot(&front), offset.dot(&side))
    });
    let outside = |pixel: Vec2| {
        let offset = right * (pixel.x - centre.x) + down * (pixel.y - centre.y);
        let beyond = |axis: usize| (offset[axis].abs() - half[axis] + radius).max(0.0);
        Vec2::new(beyond(0), beyond(1)).norm() - radius - rim
    };
    let color = rgb(color.lerp(&SKY, haze(camera, print.place)));
    let [columns, rows] = cells(&[centre], (half.max() + rim) * camera.zoom + 1.0, size);
    for y in rows {
        for x in columns.clone() {
            let here = outside(middle(x, y));
            let (right, below) = (outside(middle(x + 1, y)), outside(middle(x, y + 1)));
            let pixel_width = Vec2::new(right - here, below - here).norm().max(f32::EPSILON);
            let pixel = &mut colors[y * size[0] + x];
            *pixel = mix(*pixel, color, ((0.5 - here / pixel_width).clamp(0.0, 1.0) * WHOLE as f32) as i32);
        }
    }
}
