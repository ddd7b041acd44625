//! The two wrappings of glTF: plain JSON, and GLB's chunks.

use std::borrow::Cow;
use std::path::Path;

use retarget_core::error::{Error, Result};

use super::json::Json;
use crate::files::Files;
use crate::{signature, text};

/// Chunks and accessors start on multiples of this many bytes.
pub(super) const ALIGNMENT: usize = 4;

/// The most bytes of buffers and images together. A small file could otherwise name one large file endlessly.
const MAX_EMBEDDED_BYTES: u64 = 1 << 30;

const MAGIC: &[u8; 4] = b"glTF";
const VERSION: u32 = 2;
const JSON_CHUNK: &[u8; 4] = b"JSON";
const BINARY_CHUNK: &[u8; 4] = b"BIN\0";
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// Bytes to write one after another.
pub type Parts<'a> = Vec<Cow<'a, [u8]>>;

/// The kind of file to write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    /// Binary: `.glb` and `.vrm`.
    Glb,
    /// JSON, with the buffer in a data URI.
    Gltf,
}

/// Reads a file that may be glTF. A GLB with too large a binary chunk is refused by its header.
pub fn read_file(path: &Path, files: &dyn Files) -> Result<Vec<u8>> {
    let head = files.head(path, HEADER_BYTES + CHUNK_HEADER_BYTES).filter(|head| head.starts_with(MAGIC));
    if let Some(json_bytes) = head.and_then(|head| word(&head, HEADER_BYTES).ok()) {
        let before_binary = (HEADER_BYTES + 2 * CHUNK_HEADER_BYTES) as u64 + u64::from(json_bytes);
        let length = files.stamp(path).map_or(0, |stamp| stamp.bytes);
        check_size(length.saturating_sub(before_binary)).map_err(|error| error.in_file(path))?;
    }
    files.read(path)
}

/// Refuses buffers and images of too many bytes together.
pub(super) fn check_size(bytes: u64) -> Result<()> {
    if bytes <= MAX_EMBEDDED_BYTES {
        return Ok(());
    }
    let error = Error::unsupported(format!("buffers and images exceed {} GiB", MAX_EMBEDDED_BYTES >> 30));
    Err(error.with_help("export the character alone, or with smaller textures"))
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

/// The JSON of a file, if its container has no stray bytes, as in this program's outputs.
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
    let length = word(bytes, start)? as usize;
    let rest = &bytes[start + CHUNK_HEADER_BYTES..];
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
        let bare = length(&parts);
        let padded = length(&parts).next_multiple_of(ALIGNMENT);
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
