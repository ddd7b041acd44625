//! From the animations of a file to keys on a model's nodes.

use std::collections::HashMap;

use nalgebra::Quaternion;
use retarget_core::data::animation::{Animation, Channel, Values};
use retarget_core::data::gaps::Sample;
use retarget_core::data::model::Model;
use retarget_core::error::{ErrorKind, Result};
use retarget_core::math::{Quat, Vec3};
use serde::Deserialize;

use super::accessor::Accessors;
use super::json::{Json, dangling};
use super::malformed;

#[derive(Deserialize)]
struct Stored {
    name: Option<String>,
    #[serde(default)]
    channels: Vec<StoredChannel>,
    #[serde(default)]
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct StoredChannel {
    sampler: usize,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    node: Option<usize>,
    path: String,
    extensions: Option<TargetExtensions>,
}

#[derive(Deserialize)]
struct TargetExtensions {
    #[serde(rename = "KHR_animation_pointer")]
    pointer: Option<Pointer>,
}

#[derive(Deserialize)]
struct Pointer {
    /// A JSON pointer, such as `/nodes/3/rotation`.
    pointer: String,
}

enum Property {
    Translation,
    Rotation,
    Scale,
}

impl Target {
    /// The node that the channel targets, and the name of the property.
    fn property(&self) -> Option<(usize, &str)> {
        Some(if self.path == "pointer" {
            let Pointer { pointer } = self.extensions.as_ref()?.pointer.as_ref()?;
            let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
            (node.parse().ok()?, path)
        } else {
            (self.node?, self.path.as_str())
        })
    }

    /// The node that the channel moves, and how; none for any other property, such as a morph weight.
    fn motion(&self) -> Option<(usize, Property)> {
        let (node, path) = self.property()?;
        match path {
            "translation" => Some((node, Property::Translation)),
            "rotation" => Some((node, Property::Rotation)),
            "scale" => Some((node, Property::Scale)),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
struct Sampler {
    input: usize,
    output: usize,
    #[serde(default)]
    interpolation: Interpolation,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Interpolation {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

impl Interpolation {
    fn of(&self, values: Values) -> Values {
        match self {
            Self::Linear => values,
            Self::Step => Values::Stepped(Box::new(values)),
            Self::CubicSpline => Values::Cubic(Box::new(values)),
        }
    }
}

/// The index and the name of each animation that moves a node, and not only morph weights or materials.
pub(super) fn of_nodes(json: &Json) -> Result<Vec<(usize, String)>> {
    let moves = |channel: &StoredChannel| channel.target.motion().is_some();
    let all = json.all::<Stored>("animations")?.into_iter().enumerate();
    let moving = all.filter(|(_, stored)| stored.channels.iter().any(moves));
    Ok(moving.map(|(index, stored)| (index, stored.name.unwrap_or_default())).collect())
}

pub(super) fn read(json: &Json, binary: &[u8], model: &Model) -> Result<Vec<Animation>> {
    let mut accessors = Accessors::new(json, binary);
    (0..json.list("animations").len()).map(|index| read_one(json, &mut accessors, index, model)).collect()
}

pub(super) fn read_one(json: &Json, accessors: &mut Accessors, index: usize, model: &Model) -> Result<Animation> {
    let stored: Stored = json.get("animations", index, "")?;
    accessors.spend(model.nodes.len(), "/animations")?;
    let joints: HashMap<usize, usize> = model.nodes.iter().map(|node| node.index).zip(0..).collect();
    let mut channels = Vec::new();
    for (number, StoredChannel { sampler, target }) in stored.channels.iter().enumerate() {
        let Some((node, property)) = target.motion() else { continue };
        let Some(&joint) = joints.get(&node) else { continue };
        let samplers = format!("animations/{index}/samplers");
        let path = format!("/{samplers}/{sampler}");
        let sampler = stored.samplers.get(*sampler).ok_or_else(|| {
            dangling(&format!("/animations/{index}/channels/{number}"), &samplers, *sampler, stored.samplers.len())
        })?;
        channels.push(channel(joint, &property, sampler, &path, accessors)?);
    }
    Ok(Animation { name: stored.name.unwrap_or_default(), channels })
}

/// A channel for each morph target that an animation weighs. Keys that do not suit their mesh are passed over, as
/// players do, since the body's motion does not depend on them.
pub(super) fn morph_keys(json: &Json, accessors: &mut Accessors, index: usize, model: &Model) -> Result<Vec<Channel>> {
    let stored: Stored = json.get("animations", index, "")?;
    let path = format!("/animations/{index}/samplers");
    let mut channels = Vec::new();
    for StoredChannel { sampler, target } in &stored.channels {
        let (Some((node, "weights")), Some(sampler)) = (target.property(), stored.samplers.get(*sampler)) else {
            continue;
        };
        accessors.spend(model.morphs.len(), &path)?;
        let morphs = (0..model.morphs.len()).filter(|&morph| model.nodes[model.morphs[morph].joint].index == node);
        let morphs: Vec<usize> = morphs.collect();
        let mut numbers = |accessor: usize| accessors.floats::<1>(accessor, &path).map(Vec::into_flattened);
        let (times, weights) = match numbers(sampler.input).and_then(|times| Ok((times, numbers(sampler.output)?))) {
            Err(error) if error.kind() == ErrorKind::Malformed => continue,
            keys => keys?,
        };
        for (place, &morph) in morphs.iter().enumerate() {
            let entries = weights.iter().skip(place).step_by(morphs.len()).map(|&weight| Vec3::x() * weight);
            let values = sampler.interpolation.of(Values::Translations(entries.collect()));
            if !times.is_empty() && times.is_sorted() && values.has_keys(times.len()) {
                channels.push(Channel { joint: morph, times: times.clone(), values });
            }
        }
    }
    Ok(channels)
}

/// Reads one channel, with its keys exactly as they are stored.
fn channel(
    joint: usize,
    property: &Property,
    sampler: &Sampler,
    path: &str,
    accessors: &mut Accessors,
) -> Result<Channel> {
    let (input, output) = (format!("{path}/input"), format!("{path}/output"));
    let vectors = |entries: Vec<[f32; 3]>| entries.into_iter().map(Vec3::from).collect();
    let values = match property {
        Property::Translation => Values::Translations(vectors(accessors.floats(sampler.output, &output)?)),
        Property::Scale => Values::Scales(vectors(accessors.floats(sampler.output, &output)?)),
        Property::Rotation => {
            let entries = accessors.floats::<4>(sampler.output, &output)?;
            Values::Rotations(entries.into_iter().map(Quaternion::from).map(Quat::new_unchecked).collect())
        }
    };
    if let (Values::Rotations(keys), Interpolation::Linear) = (&values, &sampler.interpolation)
        && !keys.iter().all(|key| key.coords.norm_squared().is_normal() || key.is_lost())
    {
        return Err(malformed(output, "a key is not a rotation"));
    }
    let values = sampler.interpolation.of(values);

    // Exporters repeat a time to make a cut, which the specification forbids and players accept.
    let times = accessors.floats::<1>(sampler.input, &input)?.into_flattened();
    if times.first().is_none_or(|time| time.is_nan()) || !times.is_sorted() {
        return Err(malformed(input, "the times of the keys are missing or out of order"));
    }
    if !values.has_keys(times.len()) {
        return Err(malformed(output, format!("the number of values does not suit {} keys", times.len())));
    }
    Ok(Channel { joint, times, values })
}
