//! Writes a document back, with new animations after everything that it had.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::accessor::{FLOAT, type_name};
use super::container::{self, Container};
use super::json::{Changes, Json, Object, raw};
use super::{Document, uri};
use crate::animation::{Animation, Channel, Values};
use crate::error::{Error, Result};
use crate::model::{Model, Node};

type List<'a> = Vec<Cow<'a, RawValue>>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Accessor {
    buffer_view: usize,
    byte_offset: usize,
    component_type: u32,
    count: usize,
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<[f64; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<[f64; 1]>,
}

/// The keys of the new animations, which share one new buffer view.
struct Keys<'a> {
    view: usize,
    bytes: Vec<u8>,
    accessors: List<'a>,
}

pub(super) fn encode(
    document: &Document,
    model: &Model,
    animations: &[Animation],
    container: Container,
    replace_namesakes: bool,
) -> Result<Vec<u8>> {
    let Document { json, binary, animation_names, .. } = document;
    let is_replaced = |name: &String| replace_namesakes && animations.iter().any(|new| new.name == *name);
    let kept = borrow(json, "animations").into_iter().zip(animation_names).filter(|(_, name)| !is_replaced(name));
    let (mut written, mut names): (List, HashSet<String>) = kept.map(|(text, name)| (text, name.clone())).unzip();

    let mut views = borrow(json, "bufferViews");
    let mut keys = Keys { view: views.len(), bytes: Vec::new(), accessors: borrow(json, "accessors") };
    keys.bytes.reserve(animations.iter().flat_map(|animation| &animation.channels).map(most_bytes).sum());
    for animation in animations {
        check(animation, model)?;
        let name = unique_name(&animation.name, &mut names);
        written.push(Cow::Owned(write_animation(animation, &name, model, &mut keys)?));
    }
    if !keys.bytes.is_empty() {
        views.push(Cow::Owned(raw(
            &json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": keys.bytes.len() }),
        )?));
    }

    let parts = [binary.as_slice(), &keys.bytes];
    let text = json.write(&Changes::from([
        ("nodes", nodes(json, model, animations)?),
        ("animations", written),
        ("accessors", keys.accessors),
        ("bufferViews", views),
        ("buffers", buffers(json, &parts, container)?),
    ]))?;
    match container {
        Container::Glb => container::glb(&text, &parts),
        Container::Gltf => Ok(text),
    }
}

fn borrow<'a>(json: &'a Json, list: &str) -> List<'a> {
    json.list(list).iter().map(|element| Cow::Borrowed(&**element)).collect()
}

/// The size of a channel if it holds rotations and shares no times.
fn most_bytes(channel: &Channel) -> usize {
    channel.times.len() * size_of::<(f32, [f32; 4])>()
}

/// Refuses what would make an invalid file.
fn check(animation: &Animation, model: &Model) -> Result<()> {
    let is_sound = |Channel { joint, times, values }: &Channel| {
        let has_values = values.has_keys(times.len()) && has_finite_entries(values);
        let rises = times.first().is_some_and(|&start| start >= 0.0) && times.is_sorted_by(|a, b| a < b);
        *joint < model.nodes.len() && has_values && rises && is_finite(times)
    };
    let cause = match animation.channels.iter().find(|channel| !is_sound(channel)) {
        Some(channel) => format!("has keys that are missing, out of order or not finite on joint {}", channel.joint),
        None if animation.channels.is_empty() => "has no channels".to_owned(),
        None => return Ok(()),
    };
    Err(Error::invalid(format!("the animation {:?} {cause}", animation.name)))
}

fn is_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |finite, value| finite & value.is_finite())
}

fn has_finite_entries(values: &Values) -> bool {
    match values {
        Values::Translations(entries) | Values::Scales(entries) => entries.iter().all(|v| is_finite(v.as_slice())),
        Values::Rotations(entries) => entries.iter().all(|q| is_finite(q.coords.as_slice())),
        Values::Stepped(values) | Values::Cubic(values) => has_finite_entries(values),
    }
}

/// Claims `name`, or else the first of `name_2`, `name_3` and so on that is free.
fn unique_name(name: &str, taken: &mut HashSet<String>) -> String {
    let (mut unique, mut number) = (name.to_owned(), 1);
    while !taken.insert(unique.clone()) {
        number += 1;
        unique = format!("{name}_{number}");
    }
    unique
}

fn write_animation(animation: &Animation, name: &str, model: &Model, keys: &mut Keys) -> Result<Box<RawValue>> {
    let mut inputs: Vec<(&[f32], usize)> = Vec::new();
    let (mut channels, mut samplers) = (Vec::new(), Vec::new());
    for Channel { joint, times, values } in &animation.channels {
        let input = match inputs.iter().find(|(known, _)| known == times) {
            Some(&(_, input)) => input,
            None => {
                let input = keys.push(times.iter().map(|&time| [time]), times.first().zip(times.last()))?;
                inputs.push((times, input));
                input
            }
        };
        let (path, output) = keys.push_values(values)?;
        let interpolation = match values {
            Values::Stepped(_) => "STEP",
            Values::Cubic(_) => "CUBICSPLINE",
            _ => "LINEAR",
        };
        channels
            .push(json!({ "sampler": samplers.len(), "target": { "node": model.nodes[*joint].index, "path": path } }));
        samplers.push(json!({ "input": input, "output": output, "interpolation": interpolation }));
    }
    let mut object = Object::default();
    object.set("name", name)?;
    object.set("channels", channels)?;
    object.set("samplers", samplers)?;
    raw(&object)
}

impl Keys<'_> {
    /// Stores a channel's values, and returns the name of their property and the index of their accessor.
    fn push_values(&mut self, values: &Values) -> Result<(&'static str, usize)> {
        Ok(match values {
            Values::Translations(values) => ("translation", self.push::<3>(values.iter().map(|&v| v.into()), None)?),
            Values::Rotations(values) => ("rotation", self.push::<4>(values.iter().map(|q| q.coords.into()), None)?),
            Values::Scales(values) => ("scale", self.push::<3>(values.iter().map(|&v| v.into()), None)?),
            Values::Stepped(values) | Values::Cubic(values) => self.push_values(values)?,
        })
    }

    /// Stores the elements and returns the index of their accessor.
    fn push<const N: usize>(
        &mut self,
        elements: impl ExactSizeIterator<Item = [f32; N]>,
        bounds: Option<(&f32, &f32)>,
    ) -> Result<usize> {
        // Bounds are printed in double precision, so that they equal the keys in readers of either precision.
        let (min, max) = bounds.map(|(&min, &max)| ([min.into()], [max.into()])).unzip();
        self.accessors.push(Cow::Owned(raw(&Accessor {
            buffer_view: self.view,
            byte_offset: self.bytes.len(),
            component_type: FLOAT,
            count: elements.len(),
            r#type: type_name(N),
            min,
            max,
        })?));
        elements.for_each(|element| self.bytes.extend_from_slice(element.map(f32::to_le_bytes).as_flattened()));
        Ok(self.accessors.len() - 1)
    }
}

/// glTF forbids a `matrix` on an animated node, so those get a translation, rotation and scale.
fn nodes<'a>(json: &'a Json, model: &Model, animations: &[Animation]) -> Result<List<'a>> {
    let mut nodes = borrow(json, "nodes");
    let channels = animations.iter().flat_map(|animation| &animation.channels);
    for joint in channels.map(|channel| channel.joint).collect::<BTreeSet<_>>() {
        let Node { index, rest, .. } = &model.nodes[joint];
        let mut node: Object = json.get("nodes", *index, "/nodes")?;
        if node.remove("matrix") {
            node.set("translation", rest.translation.as_slice())?;
            node.set("rotation", rest.rotation.coords.as_slice())?;
            node.set("scale", rest.scale.as_slice())?;
            nodes[*index] = Cow::Owned(raw(&node)?);
        }
    }
    Ok(nodes)
}

fn buffers(json: &Json, parts: &[&[u8]], container: Container) -> Result<List<'static>> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    if length == 0 {
        return Ok(Vec::new());
    }
    let mut buffer = if json.list("buffers").is_empty() { Object::default() } else { json.get("buffers", 0, "")? };
    buffer.set("byteLength", length)?;
    if container == Container::Gltf {
        buffer.set("uri", uri::encode(&parts.concat()))?;
    }
    Ok(vec![Cow::Owned(raw(&buffer)?)])
}
