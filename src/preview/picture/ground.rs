//! What lies behind the body: a chequered floor, the prints of the contacts, and a soft shadow.

use super::bitmap::Bitmap;
use super::camera::Camera;
use super::canvas::{byte, cells, fill_stick, fill_triangle, middle};
use super::{Color, Vec2};
use crate::math::signal::smoothstep;
use crate::math::{UP, Vec3, horizontal, unit};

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
/// A print that is higher than this lies on a step, which reaches this far beyond it.
const RAISED: f32 = 0.02;
const STEP_RIM: f32 = 0.05;

/// A shadow is this far from its object for each unit of height, to the right and away from the viewer.
const SLANT: (f32, f32) = (0.22, 0.2);
/// The share of the light that a shadow takes.
const SHADOW_DEPTH: f32 = 0.26;
/// The side of a cell of the shadow's mask, whose blur is about three cells wide; at least a pixel.
const SHADOW_CELL: f32 = 0.008;

/// A contact's mark, as it looks at one time.
pub(super) struct Print {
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
    /// In pixels.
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
        fill_triangle(cast, self.size, |cell, _| self.mask[cell] = 1.0);
    }

    pub fn stick(&mut self, ends: [Vec3; 2], radius: f32) {
        let (cast, radius) = (ends.map(|end| self.cast(end)), radius * self.camera.zoom / self.cell);
        fill_stick(cast, radius, self.size, |cell, _, _| self.mask[cell] = 1.0);
    }

    fn blur(&mut self) {
        let mut before = self.mask.clone();
        for stride in [1, self.size[0], 1, self.size[0]] {
            before.copy_from_slice(&self.mask);
            let triples = before.iter().zip(&before[stride..]).zip(&before[2 * stride..]);
            self.mask[stride..].iter_mut().zip(triples).for_each(|(cell, ((a, b), c))| *cell = (a + b + c) / 3.0);
        }
    }

    fn darken(mut self, colors: &mut [Color], width: usize) {
        self.blur();
        let split = |pixel: usize| {
            let place = ((pixel as f32 + 0.5) / self.cell - 0.5).max(0.0);
            (place as usize, place.fract())
        };
        let columns: Vec<_> = (0..width).map(split).collect();
        for (y, row) in colors.chunks_exact_mut(width).enumerate() {
            let (top, down) = split(y);
            let lines = self.mask[top * self.size[0]..][..2 * self.size[0]].split_at(self.size[0]);
            let line: Vec<f32> =
                lines.0.iter().zip(lines.1).map(|(above, below)| above + (below - above) * down).collect();
            for (color, &(left, across)) in row.iter_mut().zip(&columns) {
                *color *= 1.0 - SHADOW_DEPTH * (line[left] + (line[left + 1] - line[left]) * across);
            }
        }
    }
}

pub(super) fn draw(camera: &Camera, size: [usize; 2], prints: &[Print], shadow: Shadow) -> Bitmap {
    let mut colors = floor(camera, size);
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
    Bitmap {
        width: size[0],
        pixels: colors.iter().map(|color| [byte(color.x), byte(color.y), byte(color.z)]).collect(),
    }
}

/// How much of the sky's colour a point of the ground takes on.
fn haze(camera: &Camera, point: Vec3) -> f32 {
    smoothstep(HAZE.0, HAZE.1, horizontal(camera.target - point).dot(&camera.axes.row(2).transpose()))
}

fn floor(camera: &Camera, [width, height]: [usize; 2]) -> Vec<Color> {
    let tile = |x, y| camera.on_level(middle(x, y), 0.0).xz() / TILE_SIDE;
    let (across, down) = (tile(1, 0) - tile(0, 0), tile(0, 1) - tile(0, 0));
    let sharpness = (across.abs() + down.abs()).map(|footprint| 2.0 / footprint);
    // A square wave whose edges are one pixel wide.
    let wave = |place: f32, sharpness: f32| {
        let phase = place / 2.0 - (place / 2.0) as i32 as f32;
        (((2.0 * phase.abs() - 1.0).abs() - 0.5) * sharpness).clamp(-1.0, 1.0)
    };
    let mut colors = vec![SKY; width * height];
    for (y, row) in colors.chunks_exact_mut(width).enumerate() {
        let (start, haze) = (tile(0, y), haze(camera, camera.on_level(middle(0, y), 0.0)));
        if haze < 1.0 {
            let [light, dark] = TILES.map(|tile| tile.lerp(&SKY, haze));
            for (x, color) in row.iter_mut().enumerate() {
                let place = start + across * x as f32;
                *color = light.lerp(&dark, 0.5 + 0.5 * wave(place.x, sharpness.x) * wave(place.y, sharpness.y));
            }
        }
    }
    colors
}

/// A level rectangle with round ends, `rim` beyond the print.
fn stamp(colors: &mut [Color], camera: &Camera, size: [usize; 2], print: &Print, rim: f32, color: Color) {
    let (front, half) = (unit(print.half_length), Vec2::new(print.half_length.norm(), print.half_width));
    let (side, radius) = (UP.cross(&front), half.min());
    let outside = |pixel: Vec2| {
        let offset = camera.on_level(pixel, print.place.y) - print.place;
        let corner = Vec2::new(offset.dot(&front), offset.dot(&side)).abs() - half.add_scalar(-radius);
        corner.sup(&Vec2::zeros()).norm() - radius - rim
    };
    let color = color.lerp(&SKY, haze(camera, print.place));
    let [columns, rows] = cells(&[camera.project(print.place).xy()], (half.max() + rim) * camera.zoom + 1.0, size);
    for y in rows {
        for x in columns.clone() {
            let [here, right, below] = [middle(x, y), middle(x + 1, y), middle(x, y + 1)].map(outside);
            let pixel_width = Vec2::new(right - here, below - here).norm().max(f32::EPSILON);
            let pixel = &mut colors[y * size[0] + x];
            *pixel = pixel.lerp(&color, (0.5 - here / pixel_width).clamp(0.0, 1.0));
        }
    }
}
