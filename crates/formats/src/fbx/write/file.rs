//! The sections of a file around its objects: the header, the settings, and the counts that Autodesk's SDK needs.

use indexmap::IndexMap;
use retarget_core::error::Result;

use super::curve::ticks;
use super::objects::{Objects, SCENE, text};
use super::stacks::Stack;
use crate::fbx::CREATOR;
use crate::fbx::record::{self, Record};
use crate::fbx::rig::Space;
use crate::seal;

/// The frame rates that have a `TimeMode` of their own.
const TIME_MODES: [(f64, i32); 10] = [
    (120.0, 1),
    (100.0, 2),
    (60.0, 3),
    (50.0, 4),
    (48.0, 5),
    (30.0, 6),
    (25.0, 10),
    (24.0, 11),
    (96.0, 15),
    (72.0, 16),
];
const CUSTOM_TIME_MODE: i32 = 14;
/// Any id that no object has.
const DOCUMENT: i64 = 999_999;

/// A sealed file with all these objects. It opens on the first of the `stacks` that is a new clip.
pub(super) fn encode(space: Space, rate: f64, stacks: &[Stack], lists: &[&Objects]) -> Result<Vec<u8>> {
    let active = stacks.iter().find(|stack| stack.clip.is_some());
    let name = text(active.map_or("", |stack| &stack.name));
    let settings = settings(space, rate, active.map_or(0.0, |stack| stack.frames(rate)));
    let opened = Record::property("ActiveAnimStackName", ["KString", ""], "", [name.as_str().into()]);
    let document = Record::new("Document", [DOCUMENT.into(), "Scene".into(), "Scene".into()])
        .with([Record::group("Properties70", [opened]), Record::leaf("RootNode", SCENE)]);
    let documents = [Record::leaf("Count", 1), document];
    let records: Vec<&Record> = lists.iter().flat_map(|list| &list.records).collect();
    let definitions = definitions(&records);
    let takes = std::iter::once(Record::leaf("Current", name)).chain(stacks.iter().map(|stack| stack.take(rate)));
    // The last seal of a file counts, and a name may spell one.
    let takes: Vec<Record> = takes.chain([Record::leaf("Comments", seal::BLANK)]).collect();
    let sections = [
        ("GlobalSettings", settings.iter().collect()),
        ("Documents", documents.iter().collect()),
        ("References", Vec::new()),
        ("Definitions", definitions.iter().collect()),
        ("Objects", records),
        ("Connections", lists.iter().flat_map(|list| &list.connections).collect()),
        ("Takes", takes.iter().collect()),
    ];
    record::encode(header(), CREATOR, &sections).map(seal::fill)
}

/// It has a fixed date, so that the same input gives the same bytes.
fn header() -> Record {
    let numbers =
        |pairs: &[(&'static str, i32)]| pairs.iter().map(|&(key, value)| Record::leaf(key, value)).collect::<Vec<_>>();
    let date = [
        ("Version", 1000),
        ("Year", 1970),
        ("Month", 1),
        ("Day", 1),
        ("Hour", 10),
        ("Minute", 0),
        ("Second", 0),
        ("Millisecond", 0),
    ];
    Record::group(
        "FBXHeaderExtension",
        numbers(&[("FBXHeaderVersion", 1003), ("FBXVersion", 7400), ("EncryptionType", 0)]),
    )
    .with([Record::group("CreationTimeStamp", numbers(&date)), Record::leaf("Creator", CREATOR)])
}

fn settings(Space { axes: [right, up, front], centimetres }: Space, rate: f64, frames: f64) -> [Record; 2] {
    let axes = [("UpAxis", up), ("FrontAxis", front), ("CoordAxis", right), ("OriginalUpAxis", up)];
    let axes = axes.map(|(name, (axis, sign))| {
        [Record::integer(name, axis as i32), Record::integer(&format!("{name}Sign"), sign)]
    });
    let mode = TIME_MODES.iter().find(|(known, _)| *known == rate).map_or(CUSTOM_TIME_MODE, |&(_, mode)| mode);
    let others = [
        Record::number("UnitScaleFactor", centimetres),
        Record::number("OriginalUnitScaleFactor", centimetres),
        Record::choice("TimeMode", mode),
        Record::time("TimeSpanStart", 0),
        Record::time("TimeSpanStop", ticks(frames, rate)),
        Record::number("CustomFrameRate", rate),
    ];
    [Record::leaf("Version", 1000), Record::group("Properties70", axes.into_iter().flatten().chain(others))]
}

fn definitions(objects: &[&Record]) -> Vec<Record> {
    let mut counts = IndexMap::from([("GlobalSettings", 1)]);
    objects.iter().for_each(|object| *counts.entry(object.name).or_insert(0) += 1);
    let kinds =
        counts.iter().map(|(&kind, &count)| Record::leaf("ObjectType", kind).with([Record::leaf("Count", count)]));
    [Record::leaf("Version", 100), Record::leaf("Count", counts.values().sum::<i32>())]
        .into_iter()
        .chain(kinds)
        .collect()
}
