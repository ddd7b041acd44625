//! Typed arrays out of the buffer: strided, quantized, sparse or compressed.

use std::collections::HashMap;
use std::ops::Range;

use retarget_core::error::{Error, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{Json, Object, dangling, parse};
use super::{draco, malformed, meshopt};

/// The most numbers in a model: about four million skinned vertices with their triangles, and under 1 GiB of memory.
/// Instances and accessors without data cost a file nothing, so its size is no bound.
const MAX_NUMBERS: usize = 80_000_000;

const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const SHORT: u32 = 5122;
pub(super) const UNSIGNED_SHORT: u32 = 5123;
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
    extensions: Option<Object>,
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
    /// The type of the indices. The values have none of their own.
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
    /// Whether NaN is let through, for a take whose gaps are then filled.
    pub allows_nan: bool,
    /// The bytes of the meshopt views that have been read, by view.
    inflated: HashMap<usize, Vec<u8>>,
    /// The decoded accessors of the current Draco primitive, by index: the components in an element, and the values.
    unpacked: HashMap<usize, (usize, Vec<f64>)>,
}

impl<'a> Accessors<'a> {
    pub fn new(json: &'a Json, binary: &'a [u8]) -> Self {
        Self {
            json,
            binary,
            numbers_left: MAX_NUMBERS,
            allows_nan: false,
            inflated: HashMap::new(),
            unpacked: HashMap::new(),
        }
    }

    /// Counts numbers against the budget, before memory is taken for them.
    pub fn spend(&mut self, numbers: usize, path: &str) -> Result<()> {
        self.numbers_left = self.numbers_left.checked_sub(numbers).ok_or_else(|| too_many_numbers(path))?;
        Ok(())
    }

    /// Decodes a Draco primitive, so that its `attributes` and its `indices` can be read like any others.
    pub fn unpack(
        &mut self,
        draco: &draco::Extension,
        attributes: &HashMap<String, usize>,
        indices: Option<usize>,
        path: &str,
    ) -> Result<()> {
        let path = format!("{path}/extensions/KHR_draco_mesh_compression");
        let most = self.numbers_left;
        let geometry = draco.decode(self.view(draco.buffer_view, &path)?.0, most, &path)?;
        let geometry = geometry.ok_or_else(|| too_many_numbers(&path))?;
        self.unpacked.clear();
        for (name, (components, values)) in draco.attributes.keys().zip(geometry.attributes) {
            self.spend(values.len(), &path)?;
            let values = values.into_iter().map(f64::from).collect();
            self.unpacked.extend(attributes.get(name).map(|&accessor| (accessor, (components, values))));
        }
        self.spend(geometry.corners.len(), &path)?;
        let corners = geometry.corners.into_iter().map(f64::from).collect();
        self.unpacked.extend(indices.map(|accessor| (accessor, (1, corners))));
        Ok(())
    }

    /// The bytes of a buffer view, decoded if the file has them only compressed, and their stride.
    fn view(&mut self, index: usize, referrer: &str) -> Result<(&[u8], Option<usize>)> {
        let view: View = self.json.get("bufferViews", index, referrer)?;
        let path = format!("/bufferViews/{index}");
        let binary = self.binary;
        if view.buffer == 0 {
            return Ok((&binary[view.range(binary.len(), &path)?], view.byte_stride));
        }
        if !self.inflated.contains_key(&index) {
            let named = |name| Some((name, view.extensions.as_ref()?.get::<Box<RawValue>>(name)?));
            let (name, text) = (meshopt::EXTENSIONS.into_iter().find_map(named))
                .ok_or_else(|| dangling(&path, "buffers", view.buffer, self.json.list("buffers").len().min(1)))?;
            let path = format!("{path}/extensions/{name}");
            let (source, stream): (View, meshopt::Stream) =
                (parse(&text, || path.clone())?, parse(&text, || path.clone())?);
            let compressed = &binary[source.range(if source.buffer == 0 { binary.len() } else { 0 }, &path)?];
            self.spend(stream.decoded_length() / size_of::<f32>(), &path)?;
            self.inflated.insert(index, stream.decode(compressed, &path)?);
        }
        Ok((&self.inflated[&index], view.byte_stride))
    }

    /// Reads an accessor of geometry or keys, whose numbers must be finite.
    pub fn floats<const N: usize>(&mut self, index: usize, referrer: &str) -> Result<Vec<[f32; N]>> {
        let elements = self.read::<f32, N>(index, referrer)?;
        if elements
            .as_flattened()
            .iter()
            .fold(true, |finite, value| finite & (value.is_finite() | self.allows_nan & value.is_nan()))
        {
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
        } else if let Some((components, values)) = self.unpacked.get(&index) {
            if *components != N {
                return Err(malformed(path, format!("its Draco data has {components} components, not {N}")));
            }
            let (scale, least) = normalization(component_type, normalized);
            let element = |values: &[f64; N]| values.map(|value| T::from_stored((value * scale).max(least)));
            values.as_chunks().0.iter().map(element).collect()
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
        let (scale, least) = normalization(run.component_type, run.normalized);
        match run.component_type {
            BYTE => self.gather(run, path, |bytes| (f64::from(i8::from_le_bytes(bytes)) * scale).max(least)),
            UNSIGNED_BYTE => self.gather(run, path, |bytes| f64::from(u8::from_le_bytes(bytes)) * scale),
            SHORT => self.gather(run, path, |bytes| (f64::from(i16::from_le_bytes(bytes)) * scale).max(least)),
            UNSIGNED_SHORT => self.gather(run, path, |bytes| f64::from(u16::from_le_bytes(bytes)) * scale),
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
        let view_path = format!("/bufferViews/{}", run.view);
        let numbers_left = self.numbers_left;
        let (bytes, stride) = self.view(run.view, path)?;
        // Some exporters write a stride of zero for tightly packed data, as glTF 1 did.
        let stride = stride.filter(|&stride| stride > 0).unwrap_or(N * SIZE);
        if stride < N * SIZE {
            return Err(malformed(view_path, format!("a stride of {stride} bytes is too short for {path}")));
        }
        let length = run.count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(N * SIZE));
        let bytes = bytes.get(run.offset..);
        let overrun = || malformed(path, format!("its {} elements do not fit in {view_path}", run.count));
        let bytes = bytes.and_then(|bytes| bytes.get(..length)).ok_or_else(overrun)?;
        if run.count * N > numbers_left {
            return Err(too_many_numbers(path));
        }
        let element = |bytes: &[u8]| {
            let components = &bytes.as_chunks().0[..N];
            std::array::from_fn(|index| T::from_stored(component(components[index])))
        };
        let elements = bytes.chunks(stride).map(element).collect();
        self.spend(run.count * N, path).map(|()| elements)
    }
}

/// A component's scale and minimum. Normalized integers reach one, and signed ones stop at minus one.
fn normalization(component_type: u32, normalized: bool) -> (f64, f64) {
    let largest: f64 = match component_type {
        BYTE if normalized => i8::MAX.into(),
        UNSIGNED_BYTE if normalized => u8::MAX.into(),
        SHORT if normalized => i16::MAX.into(),
        UNSIGNED_SHORT if normalized => u16::MAX.into(),
        _ => return (1.0, f64::MIN),
    };
    (largest.recip(), -1.0)
}

fn too_many_numbers(path: &str) -> Error {
    let error = Error::unsupported(format!("the meshes or the animations hold more than {MAX_NUMBERS} numbers"));
    error.at(path).with_help("export the character alone, or with fewer vertices or keys")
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
