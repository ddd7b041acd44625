//! From an animation to glTF's channels, samplers, accessors and bytes.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use indexmap::IndexSet;
use retarget_core::data::animation::{Animation, Channel, Values};
use retarget_core::error::{Error, Result};
use serde::Serialize;

use super::accessor::{FLOAT, type_name};
use super::json::Change;

/// The keys of the new animations, which share one new buffer view.
pub(super) struct Keys {
    pub bytes: Vec<u8>,
    pub accessors: Change,
    view: usize,
    next_accessor: usize,
    /// The accessors of a single element, by its bytes, for reuse: constant channels mostly repeat from clip to clip.
    singles: HashMap<Vec<u8>, usize>,
}

#[derive(Serialize)]
pub(super) struct Stored<'a, E> {
    name: String,
    channels: Vec<StoredChannel>,
    samplers: IndexSet<Sampler>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extras: Option<&'a E>,
}

#[derive(Serialize)]
struct StoredChannel {
    sampler: usize,
    target: Target,
}

#[derive(Serialize)]
struct Target {
    node: usize,
    path: &'static str,
}

#[derive(Serialize, PartialEq, Eq, Hash)]
struct Sampler {
    input: usize,
    output: usize,
    /// The interpolation, unless it is linear, which is glTF's default.
    #[serde(skip_serializing_if = "Option::is_none")]
    interpolation: Option<&'static str>,
}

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

impl Keys {
    /// An empty store with room for the animations. `view` and `next_accessor` are the first indices that are free.
    pub fn new<'a>(view: usize, next_accessor: usize, animations: impl Iterator<Item = &'a Animation>) -> Self {
        let most_bytes = |channel: &Channel| match channel.values {
            Values::Cubic(_) => channel.times.len() * size_of::<(f32, [[f32; 4]; 3])>(),
            _ => channel.times.len() * size_of::<(f32, [f32; 4])>(),
        };
        let bytes = Vec::with_capacity(animations.flat_map(|animation| &animation.channels).map(most_bytes).sum());
        Self { bytes, accessors: Change::default(), view, next_accessor, singles: HashMap::new() }
    }

    /// Stores an animation's keys, and returns its entry. `nodes` has the node of each joint.
    pub fn store<'a, E>(
        &mut self,
        animation: &Animation,
        name: String,
        nodes: &[usize],
        extras: Option<&'a E>,
    ) -> Result<Stored<'a, E>> {
        check(animation, nodes.len())?;
        let mut inputs: HashMap<Vec<u32>, usize> = HashMap::new();
        let mut channels = Vec::new();
        let mut samplers = IndexSet::new();
        for Channel { joint, times, values } in &animation.channels {
            let input = match inputs.entry(times.iter().map(|time| time.to_bits()).collect()) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    *new.insert(self.push(times.iter().map(|&time| [time]), times.first().zip(times.last()))?)
                }
            };
            let (path, output) = self.push_values(values)?;
            let interpolation = match values {
                Values::Stepped(_) => Some("STEP"),
                Values::Cubic(_) => Some("CUBICSPLINE"),
                _ => None,
            };
            let (sampler, _) = samplers.insert_full(Sampler { input, output, interpolation });
            channels.push(StoredChannel { sampler, target: Target { node: nodes[*joint], path } });
        }
        Ok(Stored { name, channels, samplers, extras })
    }

    /// Stores a channel's values, and returns the name of their property and the index of their accessor.
    fn push_values(&mut self, values: &Values) -> Result<(&'static str, usize)> {
        Ok(match values {
            Values::Translations(values) => ("translation", self.push::<3>(values.iter().map(|&v| v.into()), None)?),
            Values::Rotations(values) => ("rotation", self.push::<4>(values.iter().map(|q| q.coords.into()), None)?),
            Values::Scales(values) => ("scale", self.push::<3>(values.iter().map(|&v| v.into()), None)?),
            Values::Weights(values) => ("weights", self.push(values.concat().into_iter().map(|v| [v]), None)?),
            Values::Stepped(values) | Values::Cubic(values) => self.push_values(values)?,
        })
    }

    /// Stores the elements and returns the index of their accessor.
    fn push<const N: usize>(
        &mut self,
        elements: impl ExactSizeIterator<Item = [f32; N]>,
        bounds: Option<(&f32, &f32)>,
    ) -> Result<usize> {
        let byte_offset = self.bytes.len();
        let count = elements.len();
        elements.for_each(|element| self.bytes.extend_from_slice(element.map(f32::to_le_bytes).as_flattened()));
        // A single weight is not shared: a time of the same value could then get its accessor, which lacks bounds.
        if count == 1 && (N > 1 || bounds.is_some()) {
            let known = *self.singles.entry(self.bytes[byte_offset..].to_vec()).or_insert(self.next_accessor);
            if known != self.next_accessor {
                self.bytes.truncate(byte_offset);
                return Ok(known);
            }
        }
        // Bounds are printed in double precision, so that they equal the keys in readers of either precision.
        let (min, max) = bounds.map(|(&min, &max)| ([min.into()], [max.into()])).unzip();
        self.accessors.push(&Accessor {
            buffer_view: self.view,
            byte_offset,
            component_type: FLOAT,
            count,
            r#type: type_name(N),
            min,
            max,
        })?;
        self.next_accessor += 1;
        Ok(self.next_accessor - 1)
    }
}

/// Refuses what would make an invalid file.
fn check(animation: &Animation, joints: usize) -> Result<()> {
    let is_sound = |Channel { joint, times, values }: &Channel| {
        let has_values = values.has_keys(times.len()) && has_finite_entries(values);
        let rises = times.first().is_some_and(|&start| start >= 0.0) && times.is_sorted_by(|a, b| a < b);
        *joint < joints && has_values && rises && is_finite(times)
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
        Values::Weights(entries) => entries.iter().all(|weights| is_finite(weights)),
        Values::Stepped(values) | Values::Cubic(values) => has_finite_entries(values),
    }
}
