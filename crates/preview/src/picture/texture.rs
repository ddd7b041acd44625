//! PNG and JPEG textures, decoded and reduced to what a preview can show.

use std::error::Error;
use std::io::Cursor;

use fearless_simd::i32x4;
use fearless_simd::prelude::*;
use nalgebra::Vector4;
use retarget_core::data::appearance::Image;
use retarget_core::error::{Warning, WarningKind};
use retarget_core::math::lanes::{Quad, baseline};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Vec2;

/// A texture with a longer side than this is refused before it is decoded, in pixels.
const LONGEST_DECODED: usize = 8192;
/// A texture with a longer side than this is averaged down to it, as finer detail would only flicker.
const LONGEST_KEPT: usize = 1024;

pub(super) struct Texture {
    width: usize,
    height: usize,
    texels: Vec<[u8; 4]>,
}

/// Rows of grey, grey and alpha, RGB or RGBA bytes.
struct Decoded {
    width: usize,
    height: usize,
    channels: usize,
    bytes: Vec<u8>,
}

impl Texture {
    pub fn decode(image: &Image) -> Result<Self, Warning> {
        let decoded = match image.mime_type {
            "image/png" => png(&image.bytes),
            "image/jpeg" => jpeg(&image.bytes),
            other => Err(format!("{other} is not supported in pictures").into()),
        };
        decoded.and_then(Self::reduced).map_err(|cause| {
            let cause = cause.to_string();
            let message = format!("drew a plain colour for the texture {:?}: {}", image.name, cause.trim());
            Warning::new(WarningKind::File, message)
        })
    }

    fn reduced(Decoded { width, height, channels, bytes }: Decoded) -> Result<Self, Box<dyn Error>> {
        if width * height == 0 || bytes.len() < width * height * channels {
            return Err("it has too few pixels".into());
        }
        let texel = |x: usize, y: usize| match bytes[(y * width + x) * channels..][..channels] {
            [red, green, blue, alpha] => [red, green, blue, alpha],
            [red, green, blue] => [red, green, blue, u8::MAX],
            [grey, alpha] => [grey, grey, grey, alpha],
            ref grey => [grey[0], grey[0], grey[0], u8::MAX],
        };
        let [across, down] = [width, height].map(|side| side.div_ceil(LONGEST_KEPT));
        let width = width / across;
        let height = height / down;
        let mean = |index: usize| {
            let (left, top) = (index % width * across, index / width * down);
            let block = (top..top + down).flat_map(|y| (left..left + across).map(move |x| texel(x, y)));
            let sum: Vector4<usize> = block.map(|texel| Vector4::from(texel.map(usize::from))).sum();
            sum.map(|channel| (channel / (across * down)) as u8).into()
        };
        Ok(Self { width, height, texels: (0..width * height).map(mean).collect() })
    }

    /// The nearest texel as RGBA. The texture repeats.
    #[inline]
    pub fn at(&self, uv: Vec2) -> Quad {
        let wrap = |place: f32, side: usize| {
            // `floor` is a call into the C library on baseline x86-64.
            let share = if (0.0..1.0).contains(&place) { place } else { place - place.floor() };
            ((share * side as i32 as f32) as i32 as usize).min(side - 1)
        };
        let [red, green, blue, alpha] = self.texels[wrap(uv.y, self.height) * self.width + wrap(uv.x, self.width)];
        i32x4::load_array(baseline(), [red.into(), green.into(), blue.into(), alpha.into()]).to_float::<Quad>() / 255.0
    }
}

fn png(bytes: &[u8]) -> Result<Decoded, Box<dyn Error>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    let size = reader.output_buffer_size().filter(|_| width.max(height) as usize <= LONGEST_DECODED);
    let mut bytes = vec![0; size.ok_or_else(|| format!("it is over {LONGEST_DECODED} pixels wide or high"))?];
    let frame = reader.next_frame(&mut bytes)?;
    Ok(Decoded {
        width: frame.width as usize,
        height: frame.height as usize,
        channels: frame.color_type.samples(),
        bytes,
    })
}

fn jpeg(bytes: &[u8]) -> Result<Decoded, Box<dyn Error>> {
    let options = DecoderOptions::default().set_max_width(LONGEST_DECODED).set_max_height(LONGEST_DECODED);
    let mut decoder =
        JpegDecoder::new_with_options(Cursor::new(bytes), options.jpeg_set_out_colorspace(ColorSpace::RGB));
    let bytes = decoder.decode()?;
    let info = decoder.info().ok_or("it has no size")?;
    Ok(Decoded { width: info.width.into(), height: info.height.into(), channels: 3, bytes })
}
