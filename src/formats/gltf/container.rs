//! The two wrappings of glTF: plain JSON, and GLB's chunks.

use std::borrow::Cow;

use super::json::Json;
use crate::error::{Error, Result};
use crate::formats::{signature, text};

/// Chunks and accessors start on multiples of this many bytes.
pub(super) const ALIGNMENT: usize = 4;

const MAGIC: &[u8; 4] = b"glTF";
const VERSION: u32 = 2;
const JSON_CHUNK: &[u8; 4] = b"JSON";
const BINARY_CHUNK: &[u8; 4] = b"BIN\0";
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// Bytes to write one after another.
pub(crate) type Parts<'a> = Vec<Cow<'a, [u8]>>;

/// The kind of file to write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Container {
    /// Binary: `.glb` and `.vrm`.
    Glb,
    /// JSON, with the buffer in a data URI.
    Gltf,
}

/// The JSON of either kind of file, and the binary chunk if there is one.
pub(super) fn unwrap(mut bytes: Vec<u8>) -> Result<(Json, Option<Vec<u8>>)> {
    if !bytes.starts_with(MAGIC) {
        let text = text::decode(&bytes);
        return signature::instead_of_gltf(&text).map_or_else(|| Ok((parse(&text)?, None)), Err);
    }
    let version = word(&bytes, MAGIC.len())?;
    if version != VERSION {
        let error = Error::unsupported(format!("GLB version {version} is unsupported"));
        return Err(error.with_help("export the character as glTF 2.0"));
    }
    // The length in the header is ignored: exporters get it wrong, and the chunks have their own.
    let text =
        chunk(&bytes, HEADER_BYTES, JSON_CHUNK)?.ok_or_else(|| damaged(HEADER_BYTES, "no JSON chunk is here"))?;
    let json = parse(&text::decode(text))?;
    let next = HEADER_BYTES + CHUNK_HEADER_BYTES + text.len();
    let Some(length) = chunk(&bytes, next, BINARY_CHUNK)?.map(<[u8]>::len) else { return Ok((json, None)) };
    bytes.drain(..next + CHUNK_HEADER_BYTES);
    bytes.truncate(length);
    Ok((json, Some(bytes)))
}

/// The JSON of a file that has not a byte more or less than this program would give it.
pub(super) fn exact_json(file: &[u8]) -> Option<&[u8]> {
    if !file.starts_with(MAGIC) {
        return (file.starts_with(b"{\"") && file.ends_with(b"}")).then_some(file);
    }
    let length = word(file, HEADER_BYTES - size_of::<u32>()).ok()?;
    chunk(file, HEADER_BYTES, JSON_CHUNK).ok()?.filter(|_| length as usize == file.len())
}

fn parse(text: &str) -> Result<Json> {
    // Some exporters pad with zeros, not spaces.
    Json::parse(text.trim_end_matches(|c: char| c <= ' '))
}

/// The contents of the chunk at `start`, if it is of this kind.
fn chunk<'a>(bytes: &'a [u8], start: usize, kind: &[u8; 4]) -> Result<Option<&'a [u8]>> {
    if bytes.get(start + size_of::<u32>()..start + CHUNK_HEADER_BYTES) != Some(kind) {
        return Ok(None);
    }
    let (length, rest) = (word(bytes, start)? as usize, &bytes[start + CHUNK_HEADER_BYTES..]);
    let cut =
        || damaged(start, &format!("the file is cut short: {} of a chunk's {length} bytes are there", rest.len()));
    rest.get(..length).map(Some).ok_or_else(cut)
}

fn word(bytes: &[u8], start: usize) -> Result<u32> {
    let word = bytes.get(start..).and_then(<[u8]>::first_chunk);
    word.map(|&word| u32::from_le_bytes(word)).ok_or_else(|| damaged(start, "the file is cut short"))
}

fn damaged(offset: usize, cause: &str) -> Error {
    Error::malformed(cause).at(format!("byte {offset}")).with_help("export or download the character again")
}

/// A GLB file with these two chunks.
pub(super) fn glb<'a>(json: Parts<'a>, binary: Parts<'a>) -> Result<Parts<'a>> {
    let mut chunks = Parts::new();
    for (kind, parts, padding) in [(JSON_CHUNK, json, b' '), (BINARY_CHUNK, binary, 0)] {
        let (bare, padded) = (length(&parts), length(&parts).next_multiple_of(ALIGNMENT));
        if bare > 0 {
            chunks.push([(padded as u32).to_le_bytes(), *kind].concat().into());
            chunks.extend(parts);
            chunks.push(vec![padding; padded - bare].into());
        }
    }
    let too_large = |_| Error::unsupported("a GLB cannot exceed 4 GiB").with_help("write fewer clips to each file");
    let total = u32::try_from(HEADER_BYTES + length(&chunks)).map_err(too_large)?;
    chunks.insert(0, [*MAGIC, VERSION.to_le_bytes(), total.to_le_bytes()].concat().into());
    Ok(chunks)
}

pub(super) fn length(parts: &Parts) -> usize {
    parts.iter().map(|part| part.len()).sum()
}
