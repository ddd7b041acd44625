//! Names by which a player finds the same node in each file of a character.
//!
//! three.js is the strictest. It drops some characters from each name, and keeps one list for nodes, scenes, meshes,
//! cameras and lights. A name that comes again gets `_1`, `_2` and so on, even if that is the name of something else.
//! A file without meshes is numbered differently, so no node that a clip moves may depend on those numbers.

use std::collections::{HashMap, HashSet};

use retarget_core::error::Result;
use serde::de::IgnoredAny;

use super::Named;
use super::json::{Json, Object};
use crate::names::Names;

const ROOT: &str = "root";

/// What has become of the names of a file's nodes.
pub struct Naming {
    /// The nodes that their old names did not identify: the renamed ones, and those that shared a name with them.
    pub ambiguous: HashSet<usize>,
    /// A name that is free for a root bone.
    pub root: String,
}

/// Gives each node of the `skeleton` a name that means it in every file, and tells apart any other namesakes.
///
/// Of several namesakes, the first in the `skeleton` keeps the name. A new name ends in the index of its node.
pub(super) fn settle(json: &mut Json, skeleton: &[usize]) -> Result<Naming> {
    let names: Vec<String> =
        json.all::<Named>("nodes")?.into_iter().map(|node| node.name.unwrap_or_default()).collect();
    let of_nodes: HashSet<String> = names.iter().map(|name| sanitised(name)).collect();
    let attachments = of_attachments(json);
    let harmless = of_scenes_and_meshes(json)?;
    let mut reserved = numbered(attachments.iter().chain(&harmless).chain(&of_nodes));
    reserved.extend(attachments);
    let mut taken: HashSet<String> = reserved.iter().cloned().chain(harmless).chain(of_nodes).collect();

    let in_skeleton: HashSet<usize> = skeleton.iter().copied().collect();
    let others = (0..names.len()).filter(|node| !in_skeleton.contains(node) && !names[*node].is_empty());
    let mut owners = HashMap::new();
    let mut ambiguous = HashSet::new();
    for node in skeleton.iter().copied().chain(others) {
        let key = sanitised(&names[node]);
        let is_unusable = key.is_empty() || in_skeleton.contains(&node) && reserved.contains(&key);
        // A plain number would be one that three.js gives to a copy in a crowd.
        let mut name = if key.is_empty() { format!("node{node}") } else { format!("{}_node{node}", names[node]) };
        let owner = *owners.entry(key).or_insert(node);
        if is_unusable || owner != node {
            while !taken.insert(sanitised(&name)) {
                name = format!("{name}_node{node}");
            }
            json.edit("nodes", node, |stored| stored.set("name", name))?;
            ambiguous.extend([owner, node]);
        }
    }
    Ok(Naming { ambiguous, root: Names::new(taken.into_iter()).claim(ROOT) })
}

/// A name as three.js keeps it.
fn sanitised(name: &str) -> String {
    name.replace(char::is_whitespace, "_").replace(['[', ']', '.', ':', '/'], "")
}

/// The names of the cameras and lights. One of these can displace a node's name, but only in the files that have it.
fn of_attachments(json: &Json) -> Vec<String> {
    let cameras: Vec<Object> = json.member("cameras").ok().flatten().unwrap_or_default();
    let extensions: Object = json.member("extensions").ok().flatten().unwrap_or_default();
    let lights = extensions.get::<Object>("KHR_lights_punctual").and_then(|table| table.get::<Vec<Object>>("lights"));
    let of_light = |(index, light): (usize, &Object)| name_of(light).unwrap_or_else(|| format!("light_{index}"));
    cameras.iter().filter_map(name_of).chain(lights.iter().flatten().enumerate().map(of_light)).collect()
}

/// The names of the scenes and of each primitive. A node may share one, as the scenes are in every file, and meshes
/// are loaded after the nodes.
fn of_scenes_and_meshes(json: &Json) -> Result<Vec<String>> {
    let of_mesh = |(index, mesh): (usize, Object)| {
        let primitives = mesh.get::<Vec<IgnoredAny>>("primitives").map_or(0, |all| all.len());
        std::iter::repeat_n(name_of(&mesh).unwrap_or_else(|| format!("mesh_{index}")), primitives)
    };
    let meshes = json.all("meshes")?.into_iter().enumerate().flat_map(of_mesh);
    Ok(json.all("scenes")?.iter().filter_map(name_of).chain(meshes).collect())
}

fn name_of(element: &Object) -> Option<String> {
    element.get::<String>("name").filter(|name| !name.is_empty()).map(|name| sanitised(&name))
}

/// The numbered names, such as `arm_1`, that three.js gives to repeats among these names.
fn numbered<'a>(names: impl Iterator<Item = &'a String>) -> HashSet<String> {
    let mut repeats = HashMap::new();
    let number = |name: &'a String| {
        let number = *repeats.entry(name).and_modify(|number| *number += 1).or_insert(0usize);
        (number > 0).then(|| format!("{name}_{number}"))
    };
    names.filter_map(number).collect()
}
