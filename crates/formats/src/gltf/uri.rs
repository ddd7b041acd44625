//! What a URI refers to: data written into it, or a file beside the character.

use retarget_core::wording::quote;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use retarget_core::error::{Error, ErrorKind, Result};

use super::container::check_size;
use crate::{files, text};

/// Writes padding, and reads with or without it.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Loads URIs, and remembers which files they led to.
pub(super) struct SideFiles<'a> {
    folder: Option<&'a Path>,
    allows_outside: bool,
    paths: Vec<PathBuf>,
}

impl<'a> SideFiles<'a> {
    pub fn new(folder: Option<&'a Path>, allows_outside: bool) -> Self {
        Self { folder, allows_outside, paths: Vec::new() }
    }

    /// The bytes behind a URI. A file that is not to be had is an [`ErrorKind::Io`].
    ///
    /// A file is refused unread if it is too large beside the bytes that are `held` already.
    pub fn load(&mut self, uri: &str, held: usize) -> Result<Vec<u8>> {
        if let Some((_, data)) =
            uri.split_at_checked("data:".len()).filter(|(start, _)| start.eq_ignore_ascii_case("data:"))
        {
            return decode(data).ok_or_else(|| {
                Error::malformed("the data URI is damaged").with_help("export or download the character again")
            });
        }
        // A file that is missing is an input all the same: the result changes when it comes.
        let path = self.locate(uri).inspect_err(|_| self.paths.extend(self.places(uri)))?;
        check_size(held as u64 + path.metadata().map_or(0, |file| file.len()))?;
        let bytes =
            files::read(&path).map_err(|error| unavailable(uri, &format!("is there, but {}", error.cause())))?;
        self.paths.push(path);
        Ok(bytes)
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.paths
    }

    pub fn locate(&self, uri: &str) -> Result<PathBuf> {
        if is_address(uri) {
            return Err(unavailable(uri, "is an address, and nothing is ever fetched"));
        }
        let missing = || unavailable(uri, "is missing");
        let folder = self.folder.and_then(|folder| folder.canonicalize().ok()).ok_or_else(missing)?;
        let path = self.places(uri).iter().find_map(|place| place.canonicalize().ok()).ok_or_else(missing)?;
        // Whatever is read ends up in the output, so a character must not be able to name private files.
        if !path.starts_with(&folder) && !self.allows_outside {
            let error = Error::unsupported(format!("{} is outside the file's folder", quote(uri)));
            return Err(error.with_help("if you trust the file, pass --allow-outside-files; or export a .glb"));
        }
        if path.is_file() { Ok(path) } else { Err(missing()) }
    }

    /// Where the file of a URI may be.
    fn places(&self, uri: &str) -> Vec<PathBuf> {
        let folder = self.folder.and_then(|folder| folder.canonicalize().ok());
        // Exporters forget to escape names, and on Windows they write backslashes.
        let names =
            [text::decode(&unescape(uri.trim())).into_owned(), uri.to_owned()].map(|name| name.replace('\\', "/"));
        let local = names.iter().filter(|name| !is_address(name));
        local.filter_map(|name| Some(files::normal(&folder.as_ref()?.join(name)))).collect()
    }
}

fn is_address(uri: &str) -> bool {
    uri.contains("://") || uri.starts_with("//") || uri.starts_with(r"\\")
}

fn unavailable(uri: &str, reason: &str) -> Error {
    Error::new(ErrorKind::Io, format!("{} {reason}", quote(uri)))
        .with_help("keep a character's side files beside it, or export a .glb")
}

/// A data URI for a buffer.
pub(super) fn encode(bytes: &[u8]) -> String {
    let mut uri = "data:application/octet-stream;base64,".to_owned();
    BASE64.encode_string(bytes, &mut uri);
    uri
}

fn decode(data: &str) -> Option<Vec<u8>> {
    let (kind, payload) = data.split_once(',')?;
    if !kind.ends_with(";base64") {
        return Some(unescape(payload));
    }
    BASE64.decode(payload).or_else(|_| BASE64.decode(unescape(&payload.replace(char::is_whitespace, "")))).ok()
}

/// Undoes percent-encoding. A stray `%` stays.
fn unescape(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut rest = text.as_bytes();
    let mut bytes = Vec::new();
    while let Some(&first) = rest.first() {
        let escaped = if let [b'%', high, low, ..] = *rest { digit(high).zip(digit(low)) } else { None };
        let (byte, length) = escaped.map_or((first, 1), |(high, low)| ((16 * high + low) as u8, "%00".len()));
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}
