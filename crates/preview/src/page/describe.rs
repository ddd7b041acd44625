//! A preview as the JSON that the player reads. `web/show.js` has its types.

use retarget_core::data::animation::{Animation, Values};
use retarget_core::data::appearance::Look;
use retarget_core::data::model::{Mesh, Model};
use retarget_core::math::{Affine, Vec3};
use serde_json::{Value, json};

use super::blob::Blob;
use crate::data::SINKING;
use crate::{Agent, Mark, Pin, Preview, PreviewClip, Source};

/// How many weights the shader takes for a vertex. Lighter ones are left out.
const MAX_INFLUENCES: usize = 8;
/// Two bytes place texture coordinates up to this size within a quarter of a texel of 4096. Larger ones stay floats.
const MAX_QUANTISED_UV: f32 = 4.0;

pub(super) fn preview(preview: &Preview, blob: &mut Blob) -> Value {
    let images = preview.appearance.images.iter();
    let images: Value = images
        .map(|image| json!({"name": image.name, "type": image.mime_type, "bytes": blob.file(&image.bytes)}))
        .collect();
    let meshes =
        preview.model.meshes.iter().zip(&preview.appearance.looks).filter(|(mesh, _)| !mesh.triangles.is_empty());
    let meshes: Value = meshes.map(|(shape, look)| mesh(shape, look, blob)).collect();
    let clips: Value = preview.acts.iter().map(|each| clip(each, blob)).collect();
    json!({
        "title": preview.title,
        "floor": preview.floor,
        "height": preview.height,
        "sinking": SINKING * preview.height,
        "forward": preview.forward.as_slice(),
        "focus": preview.focus,
        "nodes": nodes(preview.model, blob),
        "images": images,
        "meshes": meshes,
        "acts": clips,
        "notes": preview.notes,
    })
}

fn nodes(model: &Model, blob: &mut Blob) -> Value {
    let rests = model.nodes.iter().map(|node| &node.rest);
    let rest =
        rests.flat_map(|rest| rest.translation.iter().chain(rest.rotation.coords.iter()).chain(rest.scale.iter()));
    let bones: Vec<usize> = (0..model.nodes.len()).filter(|&joint| model.nodes[joint].is_bone).collect();
    json!({"parents": model.skeleton.parents(), "bones": bones, "rest": blob.floats(rest.copied())})
}

fn mesh(mesh: &Mesh, look: &Look, blob: &mut Blob) -> Value {
    let vertices = || mesh.influences.chunks(mesh.influences_per_vertex);
    let used = vertices().map(|vertex| vertex.iter().take_while(|influence| influence.weight > 0.0).count()).max();
    let width = used.unwrap_or(1).clamp(1, MAX_INFLUENCES);
    let influences = || vertices().flat_map(|vertex| vertex.iter().take(width));
    let joints: Vec<u32> = mesh.bones.iter().map(|bone| bone.joint as u32).collect();
    let binds = mesh.bones.iter().map(|bone| &bone.node_from_mesh);
    let binds = binds.flat_map(|bind| bind.linear.iter().chain(bind.translation.iter())).copied();
    let corners = mesh.triangles.as_flattened();
    // A file needs no indices for such a mesh, so the page cannot afford them.
    let is_in_order = corners.iter().copied().eq(0..mesh.positions.len() as u32);
    let uvs = look.uvs.as_flattened();
    let is_tiled = uvs.iter().any(|value| value.abs() > MAX_QUANTISED_UV);
    json!({
        "positions": places(&mesh.positions, blob),
        "normals": blob.directions(look.normals.iter().flatten().copied()),
        "uvs": if is_tiled { blob.floats(uvs.iter().copied()) } else { blob.points(&look.uvs) },
        // The square root spends a byte's steps as the eye does.
        "colors": blob.shares(look.colors.iter().flatten().map(|value| value.sqrt())),
        "triangles": blob.integers(if is_in_order { &[] } else { corners }),
        "joints": blob.integers(&joints),
        "binds": blob.floats(binds),
        "width": width,
        "bones": blob.integers(&influences().map(|influence| influence.bone).collect::<Vec<_>>()),
        "weights": blob.shares(influences().map(|influence| influence.weight)),
        "color": look.base_color,
        "image": look.image,
        "cutoff": look.alpha_cutoff,
    })
}

pub(super) fn clip(clip: &PreviewClip, blob: &mut Blob) -> Value {
    json!({
        "name": clip.animation.name,
        "duration": clip.duration,
        "rate": clip.rate,
        "solved": channels(&clip.animation, blob),
        "plain": clip.plain.as_ref().map(|plain| channels(plain, blob)),
        "ghost": clip.ghost.as_ref().map(|ghost| channels(ghost, blob)),
        "pins": clip.pins.iter().map(|each| pin(each, blob)).collect::<Value>(),
        "paths": clip.paths.iter().map(|path| places(path, blob)).collect::<Value>(),
        "source": clip.source.as_ref().map(|figure| source(figure, blob)),
        "belt": clip.belt.as_slice(),
        "marks": clip.marks.iter().map(mark).collect::<Value>(),
        "worst": clip.worst,
        "agents": clip.agents.iter().map(|each| agent(each, blob)).collect::<Value>(),
        "fences": (!clip.fences.is_empty()).then(|| places(clip.fences.as_flattened(), blob)),
    })
}

fn agent(agent: &Agent, blob: &mut Blob) -> Value {
    let Affine { linear, translation } = agent.place.into();
    json!({"place": ([linear.as_slice(), translation.as_slice()].concat()), "channels": channels(&agent.animation, blob)})
}

/// The channels of an animation, each as `[joint, property, rule, times, values]`.
fn channels(animation: &Animation, blob: &mut Blob) -> Value {
    let channels = animation.channels.iter().filter_map(|channel| {
        let (property, rule, values) = keys(&channel.values, "linear", blob)?;
        Some(json!([channel.joint, property, rule, blob.floats(channel.times.iter().copied()), values]))
    });
    channels.collect()
}

/// The property, the rule and the values of a channel; none for morph weights, which the page does not show.
fn keys(values: &Values, rule: &'static str, blob: &mut Blob) -> Option<(&'static str, &'static str, Value)> {
    Some(match values {
        Values::Translations(keys) => ("t", rule, blob.floats(keys.iter().flatten().copied())),
        Values::Scales(keys) => ("s", rule, blob.floats(keys.iter().flatten().copied())),
        Values::Rotations(keys) => {
            let parts = keys.iter().flat_map(|key| key.coords.iter().copied());
            // Tangents are not of unit length.
            ("r", rule, if rule == "cubic" { blob.floats(parts) } else { blob.turns(parts) })
        }
        Values::Weights(_) => return None,
        Values::Stepped(values) => keys(values, "step", blob)?,
        Values::Cubic(values) => keys(values, "cubic", blob)?,
    })
}

fn source(source: &Source, blob: &mut Blob) -> Value {
    json!({"sticks": source.sticks, "frames": source.frames.len(), "points": places(&source.frames.concat(), blob)})
}

fn places(places: &[Vec3], blob: &mut Blob) -> Value {
    blob.points(&places.iter().map(|&place| place.into()).collect::<Vec<[f32; 3]>>())
}

fn pin(pin: &Pin, blob: &mut Blob) -> Value {
    json!({"start": pin.start, "end": pin.end, "places": places(&pin.places, blob)})
}

fn mark(mark: &Mark) -> Value {
    json!({
        "part": mark.part,
        "start": mark.start,
        "end": mark.end,
        "stuck": mark.stuck,
        "joint": mark.joint,
        "place": mark.place.as_slice(),
        "halfLength": mark.half_length.as_slice(),
        "halfWidth": mark.half_width,
    })
}
