//! Tells this program's own outputs from other files, by their [`seal`].
//!
//! Those of version 0.1.0 have none, and are known by the exact layout that it wrote. Any other program that saves such
//! a file lays it out in its own way, so only a change that keeps the layout is missed.

use std::borrow::Cow;

use crate::{gltf, seal};

const PAGE_START: &str = "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta http-equiv=";
const PAGE_TITLE: &str = "\n<title>retarget preview</title>\n";
const PAGE_END: &str = "</script>\n</body>\n</html>\n";

/// Who wrote a file last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    ThisProgram,
    /// The file was an output of this program, and has been changed since.
    Editor,
    Unknown,
}

pub fn author(file: Vec<u8>) -> Author {
    let mut file = Cow::Owned(file);
    match seal::is_intact(&mut file) {
        Some(true) => Author::ThisProgram,
        Some(false) => Author::Editor,
        None if is_unsealed_output(&file) => Author::ThisProgram,
        None => Author::Unknown,
    }
}

fn is_unsealed_output(file: &[u8]) -> bool {
    gltf::is_unsealed_output(file)
        || str::from_utf8(file).is_ok_and(|text| is_bvh(text) || is_obj(text) || is_page(text))
}

/// Whether text is BVH as version 0.1.0 wrote it: offsets and positions with six decimals, angles with four, and the
/// frame time with eight.
fn is_bvh(text: &str) -> bool {
    let Some((hierarchy, motion)) = text.split_once("\n}\nMOTION\nFrames: ") else { return false };
    let decimals = |number: &str| number.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let words_after = |keyword: &'static str| {
        let lines = hierarchy.split('\n').filter_map(move |line| line.trim_start_matches('\t').strip_prefix(keyword));
        lines.flat_map(|line| line.split(' '))
    };
    let of_channel = |name: &str| match name.get(1..)? {
        "position" => Some(6),
        "rotation" => Some(4),
        "scale" => Some(0),
        _ => None,
    };
    let columns: Vec<usize> = words_after("CHANNELS ").filter_map(of_channel).collect();
    let [frames, frame_time, rows @ .., ""] = &motion.split('\n').collect::<Vec<_>>()[..] else { return false };
    words_after("OFFSET ").all(|number| decimals(number) == 6)
        && frames.parse() == Ok(rows.len())
        && decimals(frame_time) == 8
        && rows.iter().all(|row| row.split(' ').map(decimals).eq(columns.iter().copied()))
}

/// Whether text is OBJ as version 0.1.0 wrote it: only objects, numbered from zero, vertices, normals and faces.
fn is_obj(text: &str) -> bool {
    let is_written = |line: &str| ["o ", "v ", "vn ", "f "].iter().any(|keyword| line.starts_with(keyword));
    let is_first_object = |(line, _): (&str, &str)| line.starts_with("o ") && line.ends_with("_0");
    text.split_once('\n').is_some_and(is_first_object) && text.ends_with('\n') && text.lines().all(is_written)
}

fn is_page(text: &str) -> bool {
    text.starts_with(PAGE_START) && text.contains(PAGE_TITLE) && text.ends_with(PAGE_END)
}
