//! Clips as animation stacks.

use std::borrow::Cow;
use std::collections::HashMap;
use std::f64::consts::PI;

use indexmap::IndexMap;
use nalgebra::Vector3;
use retarget_core::data::animation::{Animation, Channel, Values};
use retarget_core::math::Vec3;

use super::curve::{self, Key, ticks};
use super::motion::{Follower, Track, frame_at};
use super::objects::{Objects, node_id, text};
use crate::fbx::placement::KEYED;
use crate::fbx::record::Record;
use crate::fbx::rig::{EVENT, Rig};

/// How far a blend shape's weight may stray.
const WEIGHT_STRAY: f64 = 1e-4;
/// A blend shape's weight is in percent.
pub(super) const PERCENT: f64 = 100.0;

/// A new clip.
pub struct Clip<'a> {
    pub animation: Cow<'a, Animation>,
    /// Its frames a second.
    pub rate: f64,
    pub events: Vec<Event>,
    /// JSON for a user property of the stack.
    pub extras: String,
}

/// A moment at which the user property of this name is one, for a frame.
pub struct Event {
    pub name: String,
    pub time: f32,
}

/// An animation, old or new.
pub(super) struct Stack<'a> {
    pub name: String,
    /// Each with its glTF node.
    pub channels: Vec<(usize, &'a Channel)>,
    /// Each with its glTF node, and its target's place there. The weights are the X of the translations.
    pub shapes: Vec<((usize, usize), Cow<'a, Channel>)>,
    pub clip: Option<&'a Clip<'a>>,
}

/// A blend shape that has been written.
#[derive(Debug)]
pub(super) struct Shape {
    /// Its glTF node, and its place there.
    pub target: (usize, usize),
    /// The id of its channel.
    pub id: i64,
    /// Its weight at rest.
    pub weight: f32,
}

/// What the stacks of a file are connected to.
pub(super) struct Stage<'a> {
    pub rig: &'a Rig,
    pub followers: &'a [Follower],
    pub shapes: &'a [Shape],
    /// The node that has the events as its properties.
    pub herald: usize,
    pub rate: f64,
}

impl<'a> Stack<'a> {
    /// `nodes` has the glTF node of each joint that the clip's channels name.
    pub fn of_clip(name: String, clip: &'a Clip, nodes: &[usize]) -> Self {
        let mut stack = Self { name, channels: Vec::new(), shapes: Vec::new(), clip: Some(clip) };
        for channel in &clip.animation.channels {
            let Values::Weights(keys) = &channel.values else {
                stack.channels.push((nodes[channel.joint], channel));
                continue;
            };
            for target in 0..keys.first().map_or(0, Vec::len) {
                let values = Values::Translations(keys.iter().map(|weights| Vec3::x() * weights[target]).collect());
                let own = Channel { joint: channel.joint, times: channel.times.clone(), values };
                stack.shapes.push(((nodes[channel.joint], target), Cow::Owned(own)));
            }
        }
        stack
    }

    /// Its length, as a whole number of frames.
    pub fn frames(&self, rate: f64) -> f64 {
        let channels =
            self.channels.iter().map(|(_, channel)| *channel).chain(self.shapes.iter().map(|(_, own)| &**own));
        let end = channels.filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max);
        frame_at(end, rate).ceil()
    }

    /// Its entry in the section `Takes`.
    pub fn take(&self, rate: f64) -> Record {
        let span = |name| Record::new(name, [0, ticks(self.frames(rate), rate)].map(Into::into));
        Record::leaf("Take", text(&self.name)).with([
            Record::leaf("FileName", ""),
            span("LocalTime"),
            span("ReferenceTime"),
        ])
    }

    pub fn add(&self, stage: &Stage, objects: &mut Objects) {
        let rate = stage.rate;
        let frames = self.frames(rate);
        let end = ticks(frames, rate);
        let times = [("LocalStart", 0), ("LocalStop", end), ("ReferenceStart", 0), ("ReferenceStop", end)];
        let extras =
            self.clip.map(|clip| Record::property("extras", ["KString", ""], "U", [clip.extras.as_str().into()]));
        let properties = times.into_iter().map(|(name, time)| Record::time(name, time)).chain(extras);
        let stack =
            objects.add(["AnimationStack", "AnimStack", ""], &self.name, [Record::group("Properties70", properties)]);
        // Autodesk's SDK drops a layer that has no record inside it.
        let layer = objects.add(["AnimationLayer", "AnimLayer", ""], &self.name, [Record::group("Properties70", [])]);
        objects.connect(layer, stack);

        let mut animate = |(object, property): (i64, &str), name: &str, parts: &[&str], keys: &[Key], unit: f64| {
            let Some(first) = keys.first() else { return };
            let parts: Vec<String> = parts.iter().map(|part| format!("d|{part}")).collect();
            let defaults = parts.iter().zip(&first.value);
            let defaults =
                defaults.map(|(part, value)| Record::property(part, ["Number", ""], "A", [(value * unit).into()]));
            let curves = objects.add(
                ["AnimationCurveNode", "AnimCurveNode", ""],
                name,
                [Record::group("Properties70", defaults)],
            );
            objects.connect(curves, layer);
            objects.connect_to_property(curves, object, property);
            for (index, part) in parts.iter().enumerate() {
                let curve = curve::add(keys, index, unit, rate, objects);
                objects.connect_to_property(curve, curves, part);
            }
        };
        let mut tracks: HashMap<usize, Vec<Track>> = HashMap::new();
        for &(node, channel) in &self.channels {
            tracks.entry(node).or_default().push(Track::new(channel, rate));
        }
        for (index, (node, follower)) in stage.rig.nodes.iter().zip(stage.followers).enumerate() {
            let kinds = KEYED.into_iter().zip([("T", 1.0), ("R", 180.0 / PI), ("S", 1.0)]);
            for ((property, (name, unit)), keys) in kinds.zip(follower.keys(&node.placement, &tracks)) {
                animate((node_id(index), property), name, &["X", "Y", "Z"], &keys, unit);
            }
        }
        let weighed: HashMap<_, &Channel> = self.shapes.iter().map(|(target, channel)| (*target, &**channel)).collect();
        for &Shape { target, id, weight } in stage.shapes {
            // Some importers take the weight of a shape without keys to be zero.
            let resting = || Vec::from_iter((weight != 0.0).then(|| Key::step(0.0, Vector3::x() * f64::from(weight))));
            let keys =
                weighed.get(&target).map_or_else(resting, |channel| Track::new(channel, rate).keys(WEIGHT_STRAY));
            let name = "DeformPercent";
            animate((id, name), name, &[name], &keys, PERCENT);
        }
        for (name, keys) in self.pulses(frames, rate) {
            animate((node_id(stage.herald), &name), &name, &[&name], &keys, 1.0);
        }
    }

    /// The user properties that its events key.
    pub fn event_names(&self) -> impl Iterator<Item = String> {
        self.clip.iter().flat_map(|clip| &clip.events).map(|event| property_name(&event.name))
    }

    /// For each of its events' properties, keys that are one in the frame of an event, and zero in any other.
    fn pulses(&self, frames: f64, rate: f64) -> IndexMap<String, Vec<Key>> {
        let key = |frame: f64, value: f64| Key::step(frame, Vector3::x() * value);
        let mut pulses = IndexMap::new();
        for (name, event) in self.event_names().zip(self.clip.iter().flat_map(|clip| &clip.events)) {
            let frame = frame_at(event.time, rate).round();
            let keys: &mut Vec<Key> = pulses.entry(name).or_default();
            // Importers that drop the kind of a key need the zero just before.
            if keys.last().map_or(frame > 0.0, |last| last.frame < frame - 1.0) {
                keys.push(key(frame - 1.0, 0.0));
            }
            keys.retain(|key| key.frame < frame);
            keys.push(key(frame, 1.0));
            keys.extend((frame < frames).then(|| key(frame + 1.0, 0.0)));
        }
        pulses
    }
}

/// An event's name as that of a property. Engines take only plain ones, and a bar would nest it.
fn property_name(event: &str) -> String {
    format!("{EVENT}{}", event.replace(|letter: char| !letter.is_alphanumeric(), "_"))
}
