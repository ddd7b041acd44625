//! What the targets in .ci/fuzz/ call. Each parser may refuse its input, but must not panic, hang or exhaust memory.

use std::path::Path;

use retarget_author::graph::file::Graph;
use retarget_formats::bvh::{self, Hierarchy};
use retarget_formats::files::MemoryFiles;
use retarget_formats::gltf::Document;
use retarget_formats::{StoredTake, text};

use crate::library::recipe;
use crate::map;

const PATH: &str = "input";

/// Parses BVH and writes it back. If the result parses, it must have the same tree of joints.
pub fn bvh(bytes: &[u8]) {
    if bvh::parse(bytes, &mut Vec::new()).is_ok() {
        let (hierarchy, take) = Hierarchy::parse(bytes, &mut Vec::new()).expect("a take has a skeleton");
        if let Ok(again) = bvh::parse(hierarchy.write(&take.clip).as_bytes(), &mut Vec::new()) {
            assert_eq!(again.skeleton.parents(), take.skeleton.parents());
        }
    }
}

/// Parses glTF both as a character and as a take.
pub fn gltf(bytes: &[u8]) {
    let Ok(document) = Document::parse(bytes.to_vec(), &mut Vec::new()) else { return };
    if let Ok(model) = document.model() {
        document.appearance(&model, &mut Vec::new()).ok();
        document.skeleton_only().ok();
        document.without_animations().ok();
    }
    StoredTake::parse(bytes.to_vec(), Path::new(PATH), None, &MemoryFiles::default(), &mut Vec::new()).ok();
}

/// Parses TOML as a recipe, as a graph and as a map.
pub fn toml(bytes: &[u8]) {
    let text = text::decode(bytes);
    recipe::parse::recipe(&text, Path::new(PATH)).ok();
    Graph::parse(&text, Path::new(PATH)).ok();
    map::parse::map(&text, Path::new(PATH)).ok();
}
