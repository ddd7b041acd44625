//! Text as editors and exporters save it.

use std::borrow::Cow;

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark. Anything else is taken for Latin-1.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => narrow(rest),
        [0xFF, 0xFE, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => wide(rest, u16::from_be_bytes),
        // Without a mark, UTF-16 shows by the zero halves of its first ASCII characters.
        [1..=255, 0, 1..=255, 0, ..] => wide(bytes, u16::from_le_bytes),
        [0, 1..=255, 0, 1..=255, ..] => wide(bytes, u16::from_be_bytes),
        _ => narrow(bytes),
    }
}

fn narrow(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), Cow::Borrowed)
}

fn wide(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Cow<'static, str> {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    char::decode_utf16(units).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// The lines of a text, which end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// The place of a byte offset, as `line 12`. Lines end in LF, CRLF or CR.
pub(crate) fn line_at(text: &str, offset: usize) -> String {
    let bytes = text.as_bytes();
    let ends_line = |&at: &usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
    format!("line {}", 1 + (0..offset.min(bytes.len())).filter(ends_line).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "Hélène";
        for marked in [text.to_owned(), format!("\u{feff}{text}")] {
            assert_eq!(decode(marked.as_bytes()), text);
            for unit in [u16::to_le_bytes, u16::to_be_bytes] {
                assert_eq!(decode(&marked.encode_utf16().flat_map(unit).collect::<Vec<_>>()), text);
            }
        }
        assert_eq!(decode(b"H\xe9l\xe8ne"), text);
    }

    #[test]
    fn each_kind_of_line_end_counts_once() {
        assert_eq!(line_at("a\nb\r\nc\rd", 7), "line 4");
    }
}
