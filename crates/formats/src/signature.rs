//! Tells formats apart by their first bytes, and names the wrong kinds of file that people hand over by mistake.

use std::path::Path;

use retarget_core::error::Error;

use crate::{c3d, containers, text, trc};

/// How many bytes to look at: signatures come first, after blank lines at most.
pub(crate) const HEAD_BYTES: usize = 256;

const GLTF: &[&str] = &["glTF", "{"];
const BVH: &[&str] = &["HIERARCHY", "ROOT"];
const FBX: &[&str] = &["Kaydara FBX", "; FBX", "FBXHeaderExtension"];

pub(crate) const ORDER_HELP: &str = "the arguments may be in the wrong order: clips come first, and the character last";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Bvh,
    Gltf,
    Fbx,
    Arrays,
    Trc,
    C3d,
}

impl Format {
    /// The format of a file, by its first bytes. If they match no signature, the extension decides, so that the error
    /// comes from the reader of the format that the user meant.
    pub fn of(bytes: &[u8], path: &Path) -> Self {
        let start = &bytes[..bytes.len().min(HEAD_BYTES)];
        let head = text::decode(start);
        let signatures = [(BVH, Self::Bvh), (GLTF, Self::Gltf), (FBX, Self::Fbx)];
        let by_content = signatures.into_iter().find(|(marks, _)| starts_with(&head, marks));
        let others = [
            (containers::is_container(start), Self::Arrays),
            (trc::is_trc(start), Self::Trc),
            (c3d::is_c3d(start), Self::C3d),
        ];
        let by_content = by_content
            .map(|(_, format)| format)
            .or(others.into_iter().find(|(is_it, _)| *is_it).map(|(_, format)| format));
        let by_name = || match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "gltf" | "glb" | "vrm" | "vrma" => Self::Gltf,
            _ if foreign(&head).is_some() => Self::Bvh,
            "fbx" => Self::Fbx,
            "npy" | "npz" | "smpl" | "pkl" | "pt" => Self::Arrays,
            "trc" => Self::Trc,
            "c3d" => Self::C3d,
            _ => Self::Bvh,
        };
        by_content.unwrap_or_else(by_name)
    }
}

/// An error that says what a file is, if it is plainly not BVH.
pub(crate) fn instead_of_bvh(text: &str) -> Option<Error> {
    let other = [(GLTF, "a glTF"), (FBX, "an FBX")].into_iter().find(|(marks, _)| starts_with(text, marks));
    let named = other.map(|(_, name)| Error::invalid(format!("this is {name} file, where BVH was expected")));
    named.map(|error| error.with_help("a character comes last, without an option")).or_else(|| foreign(text))
}

/// An error that says what a file is, if it is plainly not a glTF character.
pub(crate) fn instead_of_gltf(text: &str) -> Option<Error> {
    if starts_with(text, BVH) {
        let help = format!("{ORDER_HELP}; to put clips on a BVH skeleton, name it with --skeleton");
        return Some(Error::invalid("this is a BVH take, where a glTF character was expected").with_help(help));
    }
    if starts_with(text, FBX) {
        let help = "in Blender, use File > Import > FBX and then File > Export > glTF 2.0";
        return Some(Error::unsupported("this is an FBX file, where glTF was expected").with_help(help));
    }
    foreign(text)
}

fn foreign(text: &str) -> Option<Error> {
    let (error, help) = if text.trim_start().is_empty() {
        (Error::malformed("the file is empty"), "export or download it again")
    } else if starts_with(text, &["version https://git-lfs"]) {
        (Error::malformed("this is a Git LFS pointer, not the file itself"), "run `git lfs pull`")
    } else if starts_with(text, &["<!DOCTYPE html", "<html"]) {
        (Error::malformed("this is a web page"), "download the raw file, not the page that shows it")
    } else if starts_with(text, &["PK\x03\x04", "\x1f\u{8b}"]) {
        (Error::unsupported("this is a compressed archive"), "unpack it first")
    } else if is_toml(text) {
        let help =
            "give a graph to `retarget compose`, which also writes previews; a recipe to --recipe; a map to --map";
        (Error::invalid("this is a TOML file, not a take or a character"), help)
    } else {
        return None;
    };
    Some(error.with_help(help))
}

/// Whether text is TOML. This runs on every input, so the whole is parsed only if its first statement is TOML.
fn is_toml(text: &str) -> bool {
    let parses = |text: &str| text.parse::<toml::Table>().is_ok();
    let first = text::lines(text).map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_some_and(|line| line.len() < HEAD_BYTES && parses(line)) && parses(text)
}

fn starts_with(text: &str, signatures: &[&str]) -> bool {
    let head = text.as_bytes()[..text.len().min(HEAD_BYTES)].trim_ascii_start();
    signatures
        .iter()
        .any(|mark| head.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark.as_bytes())))
}
