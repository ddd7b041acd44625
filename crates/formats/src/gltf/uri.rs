//! What a URI refers to: data written into it, or a file beside the character.

use retarget_core::wording::quote;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use retarget_core::error::{Error, ErrorKind, Result};

use super::container::check_size;
use crate::files::{Files, Stamp};
use crate::text;

/// A Base64 codec that writes padding, and reads with or without it.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Loads the URIs of one glTF file.
pub(crate) struct SideFiles<'a> {
    /// The path of the glTF file that holds the URIs.
    pub owner: &'a Path,
    pub files: &'a dyn Files,
}

impl SideFiles<'_> {
    /// The bytes behind a URI. A file that cannot be found or read is an [`ErrorKind::Io`].
    ///
    /// A file is refused unread if it is too large beside the bytes that are `held` already.
    pub fn load(&self, uri: &str, held: usize) -> Result<Vec<u8>> {
        if let Some((_, data)) =
            uri.split_at_checked("data:".len()).filter(|(start, _)| start.eq_ignore_ascii_case("data:"))
        {
            return decode(data).ok_or_else(|| {
                Error::malformed("the data URI is damaged").with_help("export or download the character again")
            });
        }
        let (path, stamp) = self.locate(uri)?;
        if !self.files.allows_side_file(self.owner, &path) {
            let error = Error::unsupported(format!("{} is outside the file's folder", quote(uri)));
            return Err(error.with_help("if you trust the file, pass --allow-outside-files; or export a .glb"));
        }
        check_size(held as u64 + stamp.bytes)?;
        self.files.read(&path).map_err(|error| unavailable(uri, &format!("is there, but {}", error.cause())))
    }

    fn locate(&self, uri: &str) -> Result<(PathBuf, Stamp)> {
        if is_address(uri) {
            return Err(unavailable(uri, "is an address, and nothing is ever fetched"));
        }
        let folder = self.owner.parent().unwrap_or(Path::new(""));
        // Exporters forget to escape names, and on Windows they write backslashes.
        let names =
            [text::decode(&unescape(uri.trim())).into_owned(), uri.to_owned()].map(|name| name.replace('\\', "/"));
        let mut paths = names.iter().filter(|name| !is_address(name)).map(|name| folder.join(path_clean::clean(name)));
        let found = paths.find_map(|path| self.files.stamp(&path).map(|stamp| (path, stamp)));
        found.ok_or_else(|| unavailable(uri, "is missing"))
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

fn unescape(text: &str) -> Vec<u8> {
    percent_encoding::percent_decode_str(text).collect()
}
