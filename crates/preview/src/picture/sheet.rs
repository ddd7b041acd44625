//! The contact sheet: for each clip or close-up a heading, and rows of evenly spaced moments.

use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::best_by;

use super::bitmap::Bitmap;
use super::renderer::{FramedClip, Framing, Renderer};
use super::{Shot, font, parallel, unencodable};
use crate::Preview;

const DEFAULT_WIDTH: u32 = 1600;
/// A row is about this many times as wide as it is high.
const ROW_ASPECT: f32 = 5.0;
/// The narrowest and the widest panel, over its height.
const PANEL_ASPECTS: (f32, f32) = (0.6, 1.6);
/// A clip shows at least this many moments, or this many on a sheet of more than `FEW_CLIPS`.
const MOMENTS: (usize, usize) = (8, 4);
const FEW_CLIPS: usize = 2;
/// A heading gets dots of one pixel for each this many pixels of the sheet's width, and this many dots around it.
const WIDTH_PER_DOT: usize = 600;
const HEADING_INSET: usize = 5;
/// The gap between moments, in dots.
const GUTTER: usize = 3;
/// A panel with a side of fewer pixels than this shows nothing.
const LEAST_PANEL: usize = 4;
/// A sheet with more pixels than this is too much for memory and for viewers.
const MOST_PIXELS: usize = 8192 * 8192;

/// The moments of one clip.
struct Grid {
    columns: usize,
    rows: usize,
    panel: [usize; 2],
}

pub fn png(preview: &Preview, shot: &Shot, warnings: &mut Vec<Warning>) -> Result<Vec<u8>> {
    shot.check()?;
    let renderer = Renderer::new(preview, warnings);
    let framed_clips = renderer.framed_clips(shot, true);
    let width = shot.width.unwrap_or(DEFAULT_WIDTH) as usize;
    let dot = (width / WIDTH_PER_DOT).max(1);
    let heading = (font::ROWS + 2 * HEADING_INSET) * dot;
    let gutter = GUTTER * dot;

    let moments = if framed_clips.len() > FEW_CLIPS { MOMENTS.1 } else { MOMENTS.0 };
    let room = shot.height.map(|height| (height as usize / framed_clips.len()).saturating_sub(heading));
    let grids: Vec<Grid> = framed_clips.iter().map(|framed| grid(framed, moments, width, room, gutter)).collect();
    let block_height = |grid: &Grid| heading + grid.rows * (grid.panel[1] + gutter);
    let height = shot.height.map_or_else(|| grids.iter().map(block_height).sum(), |height| height as usize);
    if width * height > MOST_PIXELS || grids.iter().flat_map(|grid| grid.panel).any(|side| side < LEAST_PANEL) {
        return Err(Error::invalid(format!("a sheet of {width}x{height} pixels is no usable size for these clips"))
            .with_help("choose another size, or fewer clips"));
    }

    let mut sheet = Bitmap::blank(width, height);
    let mut top = 0;
    for (framed, grid) in framed_clips.iter().zip(&grids) {
        let mut title = format!("{}: {}, {:.2} s", preview.title, framed.name, framed.duration);
        if let Framing::Close(close_up) = &framed.framing {
            title = format!("{title}, {}", close_up.name);
        }
        font::write(&mut sheet, &title, [gutter, top + HEADING_INSET * dot], dot);
        let cells = parallel::map(grid.rows * grid.columns, |index| cell(&renderer, framed, grid, index));
        for (index, cell) in cells.iter().enumerate() {
            let left = gutter + index % grid.columns * (cell.width + gutter);
            sheet.paste(cell, left, top + heading + index / grid.columns * (grid.panel[1] + gutter));
        }
        top += block_height(grid);
    }
    encode(&sheet, height).map_err(unencodable)
}

/// Lays out a clip's moments. `room` is the height of all rows together, if that is fixed.
fn grid(framed: &FramedClip, moments: usize, width: usize, room: Option<usize>, gutter: usize) -> Grid {
    let aspect = match &framed.framing {
        Framing::Whole(path) => PANEL_ASPECTS.0.max(path.aspect()).min(PANEL_ASPECTS.1),
        Framing::Close(_) => 1.0,
    };
    let moments = if framed.duration > 0.0 { moments } else { 1 };
    let with_columns = |columns: usize| {
        let rows = moments.div_ceil(columns);
        let panel_width = ((width - gutter) / columns).saturating_sub(gutter) / framed.subjects.len();
        let natural = (panel_width as f32 / aspect).min(width as f32 / 2.0) as usize;
        Grid { columns, rows, panel: [panel_width, room.map_or(natural, |room| (room / rows).saturating_sub(gutter))] }
    };
    let across = ((ROW_ASPECT / aspect / framed.subjects.len() as f32).round() as usize).max(1);
    // In a fixed height, the best number of columns is the one that shows the body largest.
    let body_size = |grid: &Grid| (grid.panel[0] as f32 / aspect).min(grid.panel[1] as f32);
    let fitted = room.and_then(|_| best_by((1..=moments).map(with_columns), body_size));
    fitted.unwrap_or_else(|| with_columns(if moments > 1 { across } else { 1 }))
}

/// The subjects at one moment, side by side. The first of them bears the time.
fn cell(renderer: &Renderer, framed: &FramedClip, grid: &Grid, index: usize) -> Bitmap {
    let share = index as f32 / (grid.rows * grid.columns - 1).max(1) as f32;
    let time = ((framed.duration * share * framed.rate).round() / framed.rate).min(framed.duration);
    let mut cell = Bitmap::blank(grid.panel[0] * framed.subjects.len(), grid.panel[1]);
    for (column, &(label, subject)) in framed.subjects.iter().enumerate() {
        let label = if column == 0 { format!("{time:.2} s  {label}") } else { label.to_owned() };
        cell.paste(&renderer.panel(framed, subject, time, grid.panel, &label), column * grid.panel[0], 0);
    }
    cell
}

pub(super) fn encode(sheet: &Bitmap, height: usize) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, sheet.width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(sheet.pixels.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}
