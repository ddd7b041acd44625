//! Typed arrays out of the buffer: strided, quantized or sparse.

use std::ops::Range;

use serde::Deserialize;

use super::json::{Json, dangling};
use super::malformed;
use crate::error::{Error, Result};

/// The most numbers in a model: about four million skinned vertices with their triangles, and under 1 GiB of memory.
/// Instances and accessors without data cost a file nothing, so its size is no bound.
const MAX_NUMBERS: usize = 80_000_000;

const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const SHORT: u32 = 5122;
const UNSIGNED_SHORT: u32 = 5123;
pub(super) const UNSIGNED_INT: u32 = 5125;
pub(super) const FLOAT: u32 = 5126;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    pub buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Accessor {
    buffer_view: Option<usize>,
    #[serde(default)]
    byte_offset: usize,
    component_type: u32,
    #[serde(default)]
    normalized: bool,
    count: usize,
    r#type: String,
    sparse: Option<Sparse>,
}

#[derive(Deserialize)]
struct Sparse {
    count: usize,
    indices: SparsePart,
    values: SparsePart,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SparsePart {
    buffer_view: usize,
    #[serde(default)]
    byte_offset: usize,
    /// Only the indices have one.
    #[serde(default)]
    component_type: u32,
}

/// Where a run of elements is, and how they are stored.
#[derive(Clone, Copy)]
struct Run {
    view: usize,
    offset: usize,
    count: usize,
    component_type: u32,
    normalized: bool,
}

/// What components are read as. Double precision holds every stored value exactly.
pub(super) trait Number: Copy + Default {
    fn from_stored(value: f64) -> Self;
}

impl Number for f32 {
    #[inline]
    fn from_stored(value: f64) -> Self {
        value as Self
    }
}

impl Number for u32 {
    #[inline]
    fn from_stored(value: f64) -> Self {
        value as Self
    }
}

impl View {
    /// The view's bytes within a buffer of the given length.
    pub fn range(&self, buffer_length: usize, path: &str) -> Result<Range<usize>> {
        let end = self.byte_offset.checked_add(self.byte_length).filter(|&end| end <= buffer_length);
        Ok(self.byte_offset..end.ok_or_else(|| malformed(path, "the view runs past the end of its buffer"))?)
    }
}

/// Reads the accessors of one model, within one budget of memory.
pub(super) struct Accessors<'a> {
    json: &'a Json,
    binary: &'a [u8],
    numbers_left: usize,
}

impl<'a> Accessors<'a> {
    pub fn new(json: &'a Json, binary: &'a [u8]) -> Self {
        Self { json, binary, numbers_left: MAX_NUMBERS }
    }

    /// Counts numbers against the budget, before memory is taken for them.
    pub fn spend(&mut self, numbers: usize, path: &str) -> Result<()> {
        self.numbers_left = self.numbers_left.checked_sub(numbers).ok_or_else(|| {
            let error =
                Error::unsupported(format!("the meshes or the animations hold more than {MAX_NUMBERS} numbers"));
            error.at(path).with_help("export the character alone, or with fewer vertices or keys")
        })?;
        Ok(())
    }

    /// Like [`Self::read`], for geometry and keys, which must be finite.
    pub fn floats<const N: usize>(&mut self, index: usize, referrer: &str) -> Result<Vec<[f32; N]>> {
        let elements = self.read::<f32, N>(index, referrer)?;
        if elements.as_flattened().iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Ok(elements);
        }
        Err(malformed(format!("/accessors/{index}"), "it holds a number that is not finite"))
    }

    /// The elements of an accessor that must have `N` components. `referrer` is the path that gave its index.
    pub fn read<T: Number, const N: usize>(&mut self, index: usize, referrer: &str) -> Result<Vec<[T; N]>> {
        let accessor: Accessor = self.json.get("accessors", index, referrer)?;
        let Accessor { count, component_type, normalized, .. } = accessor;
        let path = format!("/accessors/{index}");
        if accessor.r#type != type_name(N) {
            return Err(malformed(format!("{path}/type"), format!("{referrer} needs a {}", type_name(N))));
        }
        let run = |view, offset, count| Run { view, offset, count, component_type, normalized };
        let mut elements = if let Some(view) = accessor.buffer_view {
            self.run(run(view, accessor.byte_offset, count), &path)?
        } else {
            self.spend(count.saturating_mul(N), &path)?;
            vec![[T::default(); N]; count]
        };

        if let Some(Sparse { count, indices, values }) = accessor.sparse {
            let path = format!("{path}/sparse");
            let places = run(indices.buffer_view, indices.byte_offset, count);
            let places =
                self.run::<u32, 1>(Run { component_type: indices.component_type, normalized: false, ..places }, &path)?;
            let values = self.run(run(values.buffer_view, values.byte_offset, count), &path)?;
            for ([place], value) in places.into_iter().zip(values) {
                let beyond = || malformed(&path, format!("index {place} is beyond the accessor's count"));
                *elements.get_mut(place as usize).ok_or_else(beyond)? = value;
            }
        }
        Ok(elements)
    }

    fn run<T: Number, const N: usize>(&mut self, run: Run, path: &str) -> Result<Vec<[T; N]>> {
        // Normalized integers map their largest value to one, and signed ones stop at minus one.
        let scale = |largest: f64| if run.normalized { largest.recip() } else { 1.0 };
        let least = if run.normalized { -1.0 } else { f64::MIN };
        let [byte, unsigned_byte] = [i8::MAX.into(), u8::MAX.into()].map(scale);
        let [short, unsigned_short] = [i16::MAX.into(), u16::MAX.into()].map(scale);
        match run.component_type {
            BYTE => self.gather(run, path, |bytes| (f64::from(i8::from_le_bytes(bytes)) * byte).max(least)),
            UNSIGNED_BYTE => self.gather(run, path, |bytes| f64::from(u8::from_le_bytes(bytes)) * unsigned_byte),
            SHORT => self.gather(run, path, |bytes| (f64::from(i16::from_le_bytes(bytes)) * short).max(least)),
            UNSIGNED_SHORT => self.gather(run, path, |bytes| f64::from(u16::from_le_bytes(bytes)) * unsigned_short),
            UNSIGNED_INT => self.gather(run, path, |bytes| u32::from_le_bytes(bytes).into()),
            FLOAT => self.gather(run, path, |bytes| f32::from_le_bytes(bytes).into()),
            other => Err(malformed(path, format!("{other} is not a component type"))),
        }
    }

    fn gather<T: Number, const N: usize, const SIZE: usize>(
        &mut self,
        run: Run,
        path: &str,
        component: impl Fn([u8; SIZE]) -> f64,
    ) -> Result<Vec<[T; N]>> {
        let view: View = self.json.get("bufferViews", run.view, path)?;
        let view_path = format!("/bufferViews/{}", run.view);
        if view.buffer != 0 {
            return Err(dangling(&view_path, "buffers", view.buffer, self.json.list("buffers").len()));
        }
        // Some exporters write a stride of zero for tightly packed data, as glTF 1 did.
        let stride = view.byte_stride.filter(|&stride| stride > 0).unwrap_or(N * SIZE);
        if stride < N * SIZE {
            return Err(malformed(view_path, format!("a stride of {stride} bytes is too short for {path}")));
        }
        let length = run.count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(N * SIZE));
        let bytes = self.binary[view.range(self.binary.len(), &view_path)?].get(run.offset..);
        let overrun = || malformed(path, format!("its {} elements do not fit in {view_path}", run.count));
        let bytes = bytes.and_then(|bytes| bytes.get(..length)).ok_or_else(overrun)?;
        self.spend(run.count * N, path)?;
        let element = |bytes: &[u8]| {
            let components = &bytes.as_chunks().0[..N];
            std::array::from_fn(|index| T::from_stored(component(components[index])))
        };
        Ok(bytes.chunks(stride).map(element).collect())
    }
}

/// glTF's name for an element of this many components.
pub(super) fn type_name(components: usize) -> &'static str {
    match components {
        1 => "SCALAR",
        2 => "VEC2",
        3 => "VEC3",
        4 => "VEC4",
        _ => "MAT4",
    }
}
