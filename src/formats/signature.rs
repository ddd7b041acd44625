//! Names the wrong kinds of file that people hand over by mistake.

use std::path::Path;

use super::text;
use crate::error::Error;

/// How many bytes to look at: signatures come first, after blank lines at most.
const HEAD_BYTES: usize = 256;

const GLTF: &[&str] = &["glTF", "{"];
const BVH: &[&str] = &["HIERARCHY", "ROOT"];

const ORDER_HELP: &str = "the arguments may be in the wrong order: clips come first, and the character last";

/// Whether a file is glTF rather than BVH. Of one that starts like neither, the extension says which was meant.
pub(super) fn is_gltf(bytes: &[u8], path: &Path) -> bool {
    let head = text::decode(&bytes[..bytes.len().min(HEAD_BYTES)]);
    let extension = path.extension().unwrap_or_default();
    let is_named_so = ["gltf", "glb", "vrm"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    starts_with(&head, GLTF) || is_named_so && !starts_with(&head, BVH)
}

/// Explains a file that is plainly no BVH take.
pub(super) fn instead_of_bvh(text: &str) -> Option<Error> {
    if starts_with(text, GLTF) {
        return Some(Error::invalid("this is a glTF file, where a BVH take was expected").with_help(ORDER_HELP));
    }
    foreign(text, "BVH")
}

/// Explains a file that is plainly no glTF character.
pub(super) fn instead_of_gltf(text: &str) -> Option<Error> {
    if starts_with(text, BVH) {
        return Some(Error::invalid("this is a BVH take, where a glTF character was expected").with_help(ORDER_HELP));
    }
    foreign(text, "glTF")
}

fn foreign(text: &str, wanted: &str) -> Option<Error> {
    let (error, help) = if text.trim_start().is_empty() {
        (Error::malformed("the file is empty"), "export or download it again".to_owned())
    } else if starts_with(text, &["version https://git-lfs"]) {
        (Error::malformed("this is a Git LFS pointer, not the file itself"), "run `git lfs pull`".to_owned())
    } else if starts_with(text, &["<!DOCTYPE html", "<html"]) {
        (Error::malformed("this is a web page"), "download the raw file, not the page that shows it".to_owned())
    } else if starts_with(text, &["PK\x03\x04", "\x1f\u{8b}"]) {
        (Error::unsupported("this is a compressed archive"), "unpack it first".to_owned())
    } else if starts_with(text, &["Kaydara FBX", "; FBX"]) {
        (Error::unsupported("this is an FBX file"), format!("convert it to {wanted}, for example with Blender"))
    } else {
        return None;
    };
    Some(error.with_help(help))
}

fn starts_with(text: &str, signatures: &[&str]) -> bool {
    let head = text.as_bytes()[..text.len().min(HEAD_BYTES)].trim_ascii_start();
    signatures
        .iter()
        .any(|mark| head.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark.as_bytes())))
}
