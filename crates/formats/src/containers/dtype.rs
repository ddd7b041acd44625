//! The types of elements, and how their bytes decode.

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Float,
    /// The upper half of a single-precision number, which is called bfloat16.
    Brain,
    Signed,
    Unsigned,
    /// A string of bytes, padded with zeros.
    Bytes,
    /// A string in UTF-32, padded with zeros.
    Unicode,
    /// A Python object, which is stored in a pickle.
    Object,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Dtype {
    pub kind: Kind,
    /// The bytes in one element.
    pub size: usize,
    pub is_big_endian: bool,
}

impl Dtype {
    /// Parses NumPy's spelling, such as `<f4`, `|b1` or `U12`.
    pub fn parse(spelling: &str) -> Result<Self> {
        let code = spelling.trim_start_matches(['<', '>', '|', '=']);
        let (letter, digits) = code.split_at_checked(1).unwrap_or_default();
        let (kind, size) = match (letter, digits.parse::<usize>()) {
            ("f", Ok(size @ (2 | 4 | 8))) => (Kind::Float, size),
            ("i", Ok(size @ (1 | 2 | 4 | 8))) => (Kind::Signed, size),
            ("u", Ok(size @ (1 | 2 | 4 | 8))) | ("b", Ok(size @ 1)) => (Kind::Unsigned, size),
            ("S", Ok(size)) => (Kind::Bytes, size),
            ("U", Ok(length)) => (Kind::Unicode, length.saturating_mul(4)),
            ("O", _) => (Kind::Object, 0),
            _ => {
                let error = Error::unsupported(format!("arrays of the type {} cannot be read", quote(spelling)));
                return Err(error.with_help("save plain arrays of real numbers or strings"));
            }
        };
        Ok(Self { kind, size, is_big_endian: spelling.starts_with('>') })
    }

    pub fn is_text(self) -> bool {
        matches!(self.kind, Kind::Bytes | Kind::Unicode)
    }

    /// Decodes one element of a numeric type.
    pub fn number(self, element: &[u8]) -> f64 {
        let bits = self.bits(element);
        match (self.kind, self.size) {
            (Kind::Float, 2) => half(bits),
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
            (Kind::Brain, _) => f32::from_bits((bits as u32) << 16).into(),
            (Kind::Signed, size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            _ => bits as f64,
        }
    }

    /// Decodes one element of a string type.
    pub fn text(self, element: &[u8]) -> String {
        let mut text = if self.kind == Kind::Unicode {
            let letter = |unit| char::from_u32(self.bits(unit) as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
            element.chunks_exact(4).map(letter).collect()
        } else {
            narrow_text(element)
        };
        text.truncate(text.trim_end_matches('\0').len());
        text
    }

    fn bits(self, bytes: &[u8]) -> u64 {
        let append = |high: u64, &byte: &u8| high << 8 | u64::from(byte);
        if self.is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
    }
}

/// Decodes UTF-8, or else Latin-1.
pub(super) fn narrow_text(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), str::to_owned)
}

/// Decodes half precision. The crate `half` would add `zerocopy` and its macros to the build for these few lines.
fn half(bits: u64) -> f64 {
    let fraction = (bits & 0x3FF) as f64 / 1024.0;
    let size = match (bits >> 10 & 0x1F) as i32 {
        0 => fraction * 2f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 0 { size } else { -size }
}
