//! Gathers every buffer and image into one buffer, so that a document needs no other file.

use retarget_core::wording::quote;
use std::ops::Range;

use retarget_core::error::{Error, ErrorKind, Result, Warning, WarningKind};
use serde::Deserialize;
use serde_json::json;

use super::accessor::View;
use super::container::{ALIGNMENT, check_size};
use super::json::{Json, Object, dangling, parse, raw};
use super::uri::SideFiles;
use super::{malformed, meshopt};

/// Image formats, each with where its signature starts and what that is.
const IMAGE_TYPES: [(&str, usize, &[u8]); 6] = [
    ("image/png", 0, b"\x89PNG"),
    ("image/jpeg", 0, b"\xFF\xD8\xFF"),
    ("image/webp", 8, b"WEBP"),
    ("image/ktx2", 0, b"\xABKTX 20"),
    ("image/avif", 4, b"ftypavif"),
    ("image/vnd-ms.dds", 0, b"DDS "),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Buffer {
    uri: Option<String>,
    byte_length: usize,
}

/// Where the bytes of one of the file's buffers are after joining.
struct Place {
    /// The index of the buffer that now holds them: zero for the joined one, or else that of a placeholder.
    buffer: usize,
    range: Range<usize>,
}

/// Joins the buffers and points every view at the result. Its length is a multiple of [`ALIGNMENT`].
///
/// The placeholders of compressed views hold no bytes. They stay, after the joined buffer.
pub(super) fn buffers(json: &mut Json, mut chunk: Option<Vec<u8>>, side_files: &SideFiles) -> Result<Vec<u8>> {
    let required: Vec<String> = json.member("extensionsRequired")?.unwrap_or_default();
    let has_placeholders = required.iter().any(|name| meshopt::EXTENSIONS.contains(&name.as_str()));
    let mut binary = Vec::new();
    let mut places = Vec::new();
    let mut placeholders = Vec::new();
    for (index, buffer) in json.all::<Buffer>("buffers")?.into_iter().enumerate() {
        let path = format!("/buffers/{index}");
        let mut bytes = match (&buffer.uri, chunk.take_if(|_| buffer.uri.is_none())) {
            (Some(uri), _) => side_files.load(uri, binary.len()).map_err(|error| error.at(format!("{path}/uri")))?,
            (None, Some(chunk)) => chunk,
            (None, None) if has_placeholders => {
                placeholders.push(json.list("buffers")[index].clone());
                places.push(Place { buffer: placeholders.len(), range: 0..buffer.byte_length });
                continue;
            }
            (None, None) => return Err(malformed(path, "the buffer has no URI and no binary chunk")),
        };
        if bytes.len() < buffer.byte_length {
            let cause =
                format!("the buffer is cut short: {} of its {} bytes are there", bytes.len(), buffer.byte_length);
            return Err(malformed(path, cause));
        }
        bytes.truncate(buffer.byte_length);
        places.push(Place { buffer: 0, range: append(&mut binary, bytes).map_err(|error| error.at(path))? });
    }

    if places.iter().enumerate().any(|(index, place)| place.buffer != index) {
        move_views(json, &places)?;
    }
    if let Some(first) = places.iter().position(|place| place.buffer == 0) {
        let mut joined: Object = json.get("buffers", first, "")?;
        joined.remove("uri");
        // What an extension says of one buffer, such as that it need not be loaded, is not true of them all.
        if places.len() > placeholders.len() + 1 {
            joined.remove("extensions");
        }
        json.set_list("buffers", [raw(&joined)?].into_iter().chain(placeholders).collect());
    } else if !placeholders.is_empty() {
        return Err(malformed("/buffers", "no buffer has a URI or a binary chunk"));
    }
    Ok(binary)
}

fn move_views(json: &mut Json, buffers: &[Place]) -> Result<()> {
    let mut views = Vec::new();
    for (index, mut view) in json.all::<Object>("bufferViews")?.into_iter().enumerate() {
        let path = format!("/bufferViews/{index}");
        move_range(&mut view, buffers, &path)?;
        let mut extensions: Object = view.get("extensions").unwrap_or_default();
        for name in meshopt::EXTENSIONS {
            if let Some(mut extension) = extensions.get(name) {
                move_range(&mut extension, buffers, &format!("{path}/extensions/{name}"))?;
                extensions.set(name, extension)?;
                view.set("extensions", &extensions)?;
            }
        }
        views.push(raw(&view)?);
    }
    json.set_list("bufferViews", views);
    Ok(())
}

fn move_range(object: &mut Object, buffers: &[Place], path: &str) -> Result<()> {
    let view: View = parse(&raw(object)?, || path.to_owned())?;
    let place = buffers.get(view.buffer).ok_or_else(|| dangling(path, "buffers", view.buffer, buffers.len()))?;
    let start = place.range.start + view.range(place.range.len(), path)?.start;
    object.set("buffer", place.buffer)?;
    object.set("byteOffset", start)
}

/// Moves images into buffer views. One that cannot be loaded keeps its URI, since no motion depends on it.
pub(super) fn images(
    json: &mut Json,
    binary: &mut Vec<u8>,
    side_files: &SideFiles,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let mut images: Vec<Object> = json.all("images")?;
    let mut views = Vec::new();
    for (index, image) in images.iter_mut().enumerate() {
        let Some(uri) = image.get::<String>("uri") else { continue };
        let path = format!("/images/{index}/uri");
        match load_image(&uri, side_files, binary.len()) {
            Ok((bytes, mime_type)) => {
                let range = append(binary, bytes).map_err(|error| error.at(path))?;
                image.remove("uri");
                image.set("mimeType", mime_type)?;
                image.set("bufferView", json.list("bufferViews").len() + views.len())?;
                views.push(raw(&json!({ "buffer": 0, "byteOffset": range.start, "byteLength": range.len() }))?);
            }
            Err(error) if error.kind() == ErrorKind::Unsupported => return Err(error.at(path)),
            Err(error) => {
                let message = format!("{path}: a texture cannot be embedded: {}", error.cause());
                warnings.push(Warning::new(WarningKind::File, message));
            }
        }
    }
    if !views.is_empty() {
        json.set_list("images", images.iter().map(raw).collect::<Result<_>>()?);
        json.set_list("bufferViews", json.list("bufferViews").iter().cloned().chain(views).collect());
    }
    Ok(())
}

fn load_image(uri: &str, side_files: &SideFiles, held: usize) -> Result<(Vec<u8>, &'static str)> {
    let bytes = side_files.load(uri, held)?;
    let known = image_type(&bytes);
    let unknown = || Error::malformed(format!("{} is in no image format of glTF", quote(uri)));
    Ok((bytes, known.ok_or_else(unknown)?))
}

/// The media type of an image, by its signature.
pub(crate) fn image_type(bytes: &[u8]) -> Option<&'static str> {
    let known = IMAGE_TYPES.iter().find(|(_, start, mark)| bytes.get(*start..).is_some_and(|at| at.starts_with(mark)));
    known.map(|(mime_type, ..)| *mime_type)
}

fn append(binary: &mut Vec<u8>, bytes: Vec<u8>) -> Result<Range<usize>> {
    let range = binary.len()..binary.len() + bytes.len();
    check_size(range.end as u64)?;
    if binary.is_empty() {
        *binary = bytes;
    } else {
        binary.extend(bytes);
    }
    binary.resize(range.end.next_multiple_of(ALIGNMENT), 0);
    Ok(range)
}
