//! The GIF: the clips one after another, in a loop.

use gif::{DisposalMethod, Encoder, Frame, Repeat};
use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::signal::spread;

use super::bitmap::Bitmap;
use super::palette::{CLEAR, Palette};
use super::renderer::{FramedClip, Renderer};
use super::{Shot, parallel, unencodable};
use crate::Preview;

/// The default width, alone and with the plain transfer beside it.
const DEFAULT_WIDTHS: (u32, u32) = (480, 720);
/// The gap between panels, in pixels.
const GUTTER: usize = 2;
/// Browsers slow down a GIF with more frames a second than this.
const FASTEST: f32 = 50.0;
/// A GIF counts time in hundredths of a second.
const TICKS: f32 = 100.0;
/// The most frames in a GIF: twenty minutes at 30 frames a second.
const MOST_FRAMES: usize = 36_000;
/// A clip's palette is chosen from this many of its frames.
const PALETTE_FRAMES: usize = 5;
/// Frames are drawn in batches of about this many pixels, which bounds the memory.
const BATCH_PIXELS: usize = 6_000_000;

pub fn gif(
    preview: &Preview,
    shot: &Shot,
    progress: &mut dyn FnMut(usize, usize),
    warnings: &mut Vec<Warning>,
) -> Result<Vec<u8>> {
    shot.check()?;
    let renderer = Renderer::new(preview, warnings);
    let framed_clips = renderer.framed_clips(shot, false);
    let total = framed_clips.iter().map(frame_count).fold(0, usize::saturating_add);
    if total > MOST_FRAMES {
        return Err(Error::unsupported(format!("a GIF of over {MOST_FRAMES} frames is too long"))
            .with_help("choose fewer clips or a lower frame rate, or write a page"));
    }
    let compares = framed_clips.iter().any(|framed| framed.subjects.len() > 1);
    let width = shot.width.unwrap_or(if compares { DEFAULT_WIDTHS.1 } else { DEFAULT_WIDTHS.0 });
    let size = [width, shot.height.unwrap_or(if compares { width / 2 } else { width })].map(|side| side as usize);
    let batch = (BATCH_PIXELS / (size[0] * size[1])).max(1);

    let palette = |framed: &FramedClip| {
        let samples: Vec<usize> = spread(frame_count(framed), PALETTE_FRAMES).collect();
        Palette::new(&parallel::map(samples.len(), |index| draw(&renderer, framed, samples[index], size)))
    };
    let first = palette(&framed_clips[0]);
    let mut encoder = Encoder::new(Vec::new(), size[0] as u16, size[1] as u16, &first.table()).map_err(unencodable)?;
    encoder.set_repeat(Repeat::Infinite).map_err(unencodable)?;
    let mut done = 0;
    for (index, framed) in framed_clips.iter().enumerate() {
        let own = (index > 0).then(|| palette(framed));
        let palette = own.as_ref().unwrap_or(&first);
        let count = frame_count(framed);
        let indexed =
            |frame| draw(&renderer, framed, frame, size).pixels.iter().map(|&pixel| palette.index(pixel)).collect();
        // The frame before a batch, then the batch. Nothing comes before a clip's first frame.
        let mut pictures: Vec<Vec<u8>> = vec![vec![CLEAR; size[0] * size[1]]];
        for start in (0..count).step_by(batch) {
            pictures.drain(..pictures.len() - 1);
            pictures.extend(parallel::map(batch.min(count - start), |index| indexed(start + index)));
            let frames =
                parallel::map(pictures.len() - 1, |index| change(&pictures[index], &pictures[index + 1], size));
            for (number, frame) in (start..).zip(frames) {
                let frame = Frame { delay: delay(framed, number), palette: own.as_ref().map(Palette::table), ..frame };
                encoder.write_lzw_pre_encoded_frame(&frame).map_err(unencodable)?;
                done += 1;
            }
            progress(done, total);
        }
    }
    encoder.into_inner().map_err(unencodable)
}

fn rate(framed: &FramedClip) -> f32 {
    framed.rate.min(FASTEST)
}

fn frame_count(framed: &FramedClip) -> usize {
    ((framed.duration * rate(framed)).round() as usize).saturating_add(1)
}

/// How many ticks a frame lasts. Each starts at the tick nearest to its time, so that rounding never adds up.
fn delay(framed: &FramedClip, frame: usize) -> u16 {
    let tick = |frame: usize| (frame as f32 * TICKS / rate(framed)).round();
    (tick(frame + 1) - tick(frame)) as u16
}

fn draw(renderer: &Renderer, framed: &FramedClip, frame: usize, [width, height]: [usize; 2]) -> Bitmap {
    let time = (frame as f32 / rate(framed)).min(framed.duration);
    let pitch = (width + GUTTER).div_ceil(framed.subjects.len());
    let mut picture = Bitmap::blank(width, height);
    for (column, &(label, subject)) in framed.subjects.iter().enumerate() {
        picture.paste(&renderer.panel(framed, subject, time, [pitch - GUTTER, height], label), column * pitch, 0);
    }
    picture
}

/// A compressed frame in which what has not changed is clear.
fn change(before: &[u8], after: &[u8], [width, height]: [usize; 2]) -> Frame<'static> {
    let buffer =
        before.iter().zip(after).map(|(before, &after)| if *before == after { CLEAR } else { after }).collect();
    let width = width as u16;
    let height = height as u16;
    let dispose = DisposalMethod::Keep;
    let mut frame = Frame { width, height, buffer, dispose, transparent: Some(CLEAR), ..Frame::default() };
    frame.make_lzw_pre_encoded();
    frame
}
