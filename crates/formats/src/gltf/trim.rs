//! Documents with less in them: the skeleton alone, or all but the animations.

use std::collections::{HashMap, HashSet};

use retarget_core::error::Result;
use retarget_core::math::sort_by_rank;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Document;
use super::accessor::View;
use super::container::ALIGNMENT;
use super::json::{Json, Object, raw};
use super::root::{push_binds, read_binds};

/// The members of the root object that a skeleton-only file keeps. The next three lists are for its elements.
const MEMBERS: [&str; 5] = ["asset", "scene", "scenes", "nodes", "skins"];
const NODE_MEMBERS: [&str; 7] = ["name", "children", "matrix", "translation", "rotation", "scale", "extras"];
const SCENE_MEMBERS: [&str; 3] = ["name", "nodes", "extras"];
const SKIN_MEMBERS: [&str; 5] = ["name", "joints", "skeleton", "inverseBindMatrices", "extras"];

#[derive(Deserialize)]
struct Animation {
    #[serde(default)]
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct Sampler {
    input: usize,
    output: usize,
}

/// A document with only the skeleton. Every node stays, under its index and its name, since engines bind clips by
/// those. The skins stay too, without which the bones would arrive as empty nodes.
pub(super) fn skeleton_only(whole: &Document) -> Result<Document> {
    let mut document = whole.with_contents(whole.json.only(&MEMBERS), Vec::new());
    for (list, members) in [("nodes", &NODE_MEMBERS[..]), ("scenes", &SCENE_MEMBERS), ("skins", &SKIN_MEMBERS)] {
        for (index, mut element) in whole.json.all::<Object>(list)?.into_iter().enumerate() {
            element.keep(members);
            if let Some(binds) = read_binds(whole, &element, index)? {
                element.set("inverseBindMatrices", push_binds(&mut document, &binds)?)?;
            }
            document.json.replace(list, index, raw(&element)?);
        }
    }
    Ok(document)
}

/// A document without the animations or their keys. Whatever stays keeps its index, since any extension may refer to
/// it.
pub(super) fn without_animations(whole: &Document) -> Result<Document> {
    let mut json = whole.json.clone();
    let samplers = json.all::<Animation>("animations")?.into_iter().flat_map(|animation| animation.samplers);
    let mut accessors: HashSet<usize> = samplers.flat_map(|sampler| [sampler.input, sampler.output]).collect();
    json.set_list("animations", Vec::new());
    for user in [json.all::<Value>("meshes")?, json.all("skins")?, json.all("nodes")?].iter().flatten() {
        numbers_under(user, &["attributes", "indices", "targets", "inverseBindMatrices"], &mut |used| {
            accessors.remove(&used);
        });
    }

    // For each buffer view, whether it is used only by accessors that are being removed.
    let mut views = HashMap::<usize, bool>::new();
    for (index, accessor) in json.all::<Value>("accessors")?.iter().enumerate() {
        numbers_under(accessor, &["bufferView"], &mut |view| {
            *views.entry(view).or_insert(true) &= accessors.contains(&index);
        });
    }
    let views = views.into_iter().filter_map(|(view, is_unused)| is_unused.then_some(view)).collect();
    blank(&mut json, "accessors", &accessors, &json!({ "componentType": 5126, "count": 1, "type": "SCALAR" }))?;
    blank(&mut json, "bufferViews", &views, &json!({ "buffer": 0, "byteLength": ALIGNMENT }))?;
    let binary = compact(&mut json, &whole.binary)?;
    Ok(whole.with_contents(json, binary))
}

/// Visits the whole numbers that lie anywhere below members with one of these names.
fn numbers_under(value: &Value, names: &[&str], visit: &mut impl FnMut(usize)) {
    match value {
        Value::Number(_) if names.is_empty() => super::json::whole(value).into_iter().for_each(visit),
        Value::Array(elements) => elements.iter().for_each(|element| numbers_under(element, names, visit)),
        Value::Object(members) => members.iter().for_each(|(name, member)| {
            numbers_under(member, if names.contains(&name.as_str()) { &[] } else { names }, visit);
        }),
        _ => {}
    }
}

/// Drops the unused elements at the end of a list, and puts a small one in the place of each of the others.
fn blank(json: &mut Json, list: &str, unused: &HashSet<usize>, blank: &Value) -> Result<()> {
    let elements = json.list(list);
    let blank = raw(blank)?;
    let length = (0..elements.len()).rfind(|index| !unused.contains(index)).map_or(0, |last| last + 1);
    let kept = (0..length).map(|index| if unused.contains(&index) { &blank } else { &elements[index] });
    json.set_list(list, kept.cloned().collect());
    Ok(())
}

/// Returns the buffer without the bytes that no view covers, and updates the views' offsets.
fn compact(json: &mut Json, binary: &[u8]) -> Result<Vec<u8>> {
    let mut views: Vec<Object> = json.all("bufferViews")?;
    // An extension of a view may have a range of its own.
    if views.iter().any(|view| view.get::<Object>("extensions").is_some()) {
        return Ok(binary.to_vec());
    }
    let range =
        |(index, view): (usize, &View)| Ok((view.range(binary.len(), &format!("/bufferViews/{index}"))?, index));
    let mut ranges: Vec<_> = json.all::<View>("bufferViews")?.iter().enumerate().map(range).collect::<Result<_>>()?;
    sort_by_rank(&mut ranges, |(range, _)| range.start);
    // Whole words are copied, so that alignment is kept, and each only once, since views may overlap.
    let mut compacted = Vec::new();
    let mut copied = 0;
    for (range, index) in ranges {
        let start = copied.max(range.start - range.start % ALIGNMENT);
        copied = copied.max(range.end.next_multiple_of(ALIGNMENT));
        compacted.extend_from_slice(&binary[start..copied]);
        views[index].set("byteOffset", compacted.len() + range.start - copied)?;
    }
    json.set_list("bufferViews", views.iter().map(raw).collect::<Result<_>>()?);
    Ok(compacted)
}
