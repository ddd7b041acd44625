//! Writes a document back, with new animations after everything that it had.
//!
//! The result is a list of parts, most of them borrowed, so that a character is not copied for each of its clips.

use std::borrow::Cow;
use std::collections::HashSet;

use retarget_core::data::animation::Animation;
use retarget_core::error::Result;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::container::{self, Container, Parts};
use super::json::{Change, Changes, Json, Object, raw};
use super::samplers::Keys;
use super::{Document, scene, uri};
use crate::names::Names;
use crate::seal;

/// A new animation.
pub struct Addition<'a, E> {
    pub animation: Cow<'a, Animation>,
    pub extras: Option<E>,
}

pub(super) fn encode<'a>(
    document: &'a Document,
    nodes: &[usize],
    additions: &[Addition<impl Serialize>],
    container: Container,
    replace_namesakes: bool,
) -> Result<Parts<'a>> {
    let Document { json, binary, animation_names, .. } = document;
    let animations = || additions.iter().map(|addition| &*addition.animation);
    let replaced: HashSet<&String> = animations().map(|new| &new.name).filter(|_| replace_namesakes).collect();
    let kept = || json.list("animations").iter().zip(animation_names).filter(|(_, name)| !replaced.contains(name));
    let mut written = Change::default();
    if kept().count() < animation_names.len() {
        written = Change::replacing(kept().map(|(text, _)| text))?;
    }

    let mut names = Names::new(kept().map(|(_, name)| name.clone()));
    let mut keys = Keys::new(json.list("bufferViews").len(), json.list("accessors").len(), animations());
    for Addition { animation, extras } in additions {
        written.push(&keys.store(animation, names.claim(&animation.name), nodes, extras.as_ref())?)?;
    }
    let mut views = Change::default();
    if !keys.bytes.is_empty() {
        views.push(&json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": keys.bytes.len() }))?;
    }

    let animated = animations().flat_map(|animation| &animation.channels).map(|channel| nodes[channel.joint]);
    let buffer = vec![Cow::Borrowed(&binary[..]), Cow::Owned(keys.bytes)];
    let text = json.write(Changes::from([
        ("nodes", without_matrices(json, &animated.collect())?),
        ("animations", written),
        ("accessors", keys.accessors),
        ("bufferViews", views),
        ("buffers", buffers(json, &buffer, container)?),
    ]))?;
    let mut file = match container {
        Container::Glb => container::glb(text, buffer)?,
        Container::Gltf => text,
    };
    seal::fill_parts(&mut file);
    Ok(file)
}

/// glTF forbids a `matrix` on an animated node, so those get a translation, rotation and scale.
fn without_matrices(json: &Json, animated: &HashSet<usize>) -> Result<Change> {
    let mut nodes: Vec<Cow<RawValue>> = json.list("nodes").iter().map(|node| Cow::Borrowed(&**node)).collect();
    let may_have_one = |node: &str| node.contains("matrix") || node.contains('\\');
    for index in
        (0..nodes.len()).filter(|index| animated.contains(index) && may_have_one(json.list("nodes")[*index].get()))
    {
        let mut node: Object = json.get("nodes", index, "/nodes")?;
        if node.remove("matrix") {
            let rest = scene::rest(json, index)?;
            node.set("translation", rest.translation.as_slice())?;
            node.set("rotation", rest.rotation.coords.as_slice())?;
            node.set("scale", rest.scale.as_slice())?;
            nodes[index] = Cow::Owned(raw(&node)?);
        }
    }
    Change::replacing(nodes)
}

fn buffers(json: &Json, parts: &Parts, container: Container) -> Result<Change> {
    let length = container::length(parts);
    let mut buffer = if json.list("buffers").is_empty() { Object::default() } else { json.get("buffers", 0, "")? };
    buffer.set("byteLength", length)?;
    if container == Container::Gltf {
        buffer.set("uri", uri::encode(&parts.concat()))?;
    }
    // Any further buffers are the placeholders of compressed views.
    let joined = raw(&buffer)?;
    let placeholders = json.list("buffers").iter().skip(1);
    Change::replacing((length > 0).then_some(&joined).into_iter().chain(placeholders))
}
