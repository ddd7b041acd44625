//! Buffer views that are compressed with meshoptimizer.

use retarget_core::error::Result;
use serde::Deserialize;

use super::malformed;

/// The names of the extension. The second adds a codec and a filter to the first.
pub(super) const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
/// The longest element of a vertex stream, in bytes.
const MAX_STRIDE: usize = 256;

/// How a view's bytes were compressed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stream {
    count: usize,
    byte_stride: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Stream {
    /// The length of the decoded view, in bytes.
    pub fn decoded_length(&self) -> usize {
        self.count.saturating_mul(self.byte_stride)
    }

    /// Decodes the view. The caller has checked that there is room for the [result](Self::decoded_length).
    pub fn decode(&self, bytes: &[u8], path: &str) -> Result<Vec<u8>> {
        let stride = self.byte_stride;
        let is_allowed = match (self.mode, self.filter) {
            (Mode::Attributes, Filter::None | Filter::Exponential) => {
                (1..=MAX_STRIDE).contains(&stride) && stride.is_multiple_of(4)
            }
            (Mode::Attributes, Filter::Octahedral | Filter::Color) => matches!(stride, 4 | 8),
            (Mode::Attributes, Filter::Quaternion) => stride == 8,
            (Mode::Triangles, Filter::None) => matches!(stride, 2 | 4) && self.count.is_multiple_of(3),
            (Mode::Indices, Filter::None) => matches!(stride, 2 | 4),
            (Mode::Triangles | Mode::Indices, _) => false,
        };
        if !is_allowed {
            return Err(malformed(path, "the stride, count, mode and filter of the compressed view do not agree"));
        }
        self.decode_allowed(bytes, path)
    }

    #[cfg(feature = "meshopt")]
    fn decode_allowed(&self, bytes: &[u8], path: &str) -> Result<Vec<u8>> {
        use ::meshopt::ffi;

        // Words, since indices and filtered values are written through aligned pointers.
        let mut words = vec![0u32; self.decoded_length().div_ceil(size_of::<u32>())];
        let into = words.as_mut_ptr().cast();
        let count = self.count;
        let stride = self.byte_stride;
        let decode = match self.mode {
            Mode::Attributes => ffi::meshopt_decodeVertexBuffer,
            Mode::Triangles => ffi::meshopt_decodeIndexBuffer,
            Mode::Indices => ffi::meshopt_decodeIndexSequence,
        };
        // SAFETY: the crate's safe wrappers need the stride at compile time. `into` has room for `count` elements of
        // `stride` bytes, both are as the mode allows, and the decoders check every read against the input's length.
        if unsafe { decode(into, count, stride, bytes.as_ptr(), bytes.len()) } != 0 {
            return Err(malformed(path, "the meshopt data is damaged"));
        }
        // SAFETY: the same elements are changed in place, and their stride is as the filter allows.
        unsafe {
            match self.filter {
                Filter::None => {}
                Filter::Octahedral => ffi::meshopt_decodeFilterOct(into, count, stride),
                Filter::Quaternion => ffi::meshopt_decodeFilterQuat(into, count, stride),
                Filter::Exponential => ffi::meshopt_decodeFilterExp(into, count, stride),
                Filter::Color => ffi::meshopt_decodeFilterColor(into, count, stride),
            }
        }
        Ok(words.iter().flat_map(|word| word.to_ne_bytes()).take(self.decoded_length()).collect())
    }

    #[cfg(not(feature = "meshopt"))]
    fn decode_allowed(&self, _: &[u8], path: &str) -> Result<Vec<u8>> {
        Err(crate::not_built("meshopt").at(path))
    }
}
