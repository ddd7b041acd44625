//! Turns an FBX character into glTF, in metres with Y up, so that there is one kind of character.

use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::Trs;
use retarget_core::wording::quote;
use serde_json::{Value, json};
use ufbx::{AnimStack, BakeOpts, LoadOpts, Node, PivotHandling, SpaceConversion};

use super::{Scene, gltf_node, limited, load, materials, meshes, refusal, rig, trs};
use crate::fbx::Rig;
use crate::gltf::builder::Builder;
use crate::gltf::uri::SideFiles;

/// A GLB with the nodes, meshes, materials and animations of an FBX file. The nodes keep their order, and the rig
/// says how the file spelt them.
pub(crate) fn read(bytes: &[u8], side_files: &SideFiles, warnings: &mut Vec<Warning>) -> Result<(Vec<u8>, Rig)> {
    let stored = load(bytes, LoadOpts { ignore_all_content: true, ..Default::default() })?;
    let options = LoadOpts {
        // Without bones, the joints of a body are the pivots of its parts.
        pivot_handling: if stored.bones.is_empty() {
            PivotHandling::AdjustToRotationPivot
        } else {
            PivotHandling::Retain
        },
        target_unit_meters: 1.0,
        space_conversion: SpaceConversion::ModifyGeometry,
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        ..Default::default()
    };
    let scene = Scene::load(bytes, options)?;
    let mut builder = Builder::default();
    let (mut nodes, mut meshes, mut skins) = (Vec::new(), Vec::new(), Vec::new());
    for node in scene.0.nodes.iter().filter(|node| !node.is_root) {
        let at_node = |error: Error| error.at(format!("node {}", quote(&node.element.name)));
        let mut written = node_of(node).map_err(at_node)?;
        if let Some((mesh, skin)) = meshes::of(node, &mut builder, warnings).map_err(at_node)? {
            written["mesh"] = meshes.len().into();
            meshes.push(mesh);
            if let Some(skin) = skin {
                written["skin"] = skins.len().into();
                skins.push(skin);
            }
        }
        nodes.push(written);
    }
    // Only a skin tells bones from other nodes.
    let bones = scene.0.nodes.iter().filter(|node| node.bone.is_some() && !super::is_in_skin(node));
    let unweighted: Vec<usize> = bones.filter_map(|node| gltf_node(node.element.typed_id)).collect();
    skins.extend((!unweighted.is_empty()).then(|| json!({ "name": "Unweighted bones", "joints": unweighted })));

    let animations = scene.motions().map(|stack| animation(&scene, stack, &mut builder));
    let animations = animations.filter_map(Result::transpose).collect::<Result<_>>()?;
    let looks = materials::of(&scene.0, side_files, &mut builder, warnings)?;
    let root =
        json!({ "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": children(&scene.0.root_node) }] });
    let lists = [("nodes", nodes), ("meshes", meshes), ("skins", skins), ("animations", animations)];
    Ok((builder.into_glb(root, lists.into_iter().chain(looks))?, rig::of(&stored, &scene.0)))
}

fn node_of(node: &Node) -> Result<Value> {
    let Trs { translation, rotation, scale } = trs(node.local_transform);
    if !translation.iter().chain(&rotation.coords).chain(&scale).all(|value| value.is_finite()) {
        return Err(Error::malformed("the node's transform is not finite").with_help("export the character again"));
    }
    let owner = node.parent.as_ref().filter(|_| node.is_scale_helper);
    let mut written = json!({
        "name": owner.map_or_else(|| node.element.name.to_string(), |owner| format!("{}_scale", owner.element.name)),
        "translation": translation.as_slice(),
        "rotation": rotation.coords.as_slice(),
        "scale": scale.as_slice(),
    });
    if !node.children.is_empty() {
        written["children"] = children(node).into();
    }
    Ok(written)
}

fn children(node: &Node) -> Vec<usize> {
    node.children.iter().filter_map(|child| gltf_node(child.element.typed_id)).collect()
}

/// One of the character's own animations, as linear keys on its nodes.
fn animation(scene: &Scene, stack: &AnimStack, builder: &mut Builder) -> Result<Option<Value>> {
    let options = BakeOpts { temp_allocator: limited(), result_allocator: limited(), ..Default::default() };
    let baked = ufbx::bake_anim(&scene.0, &stack.anim, options).map_err(refusal)?;
    let start = scene.span(stack).start;
    let (mut samplers, mut channels) = (Vec::new(), Vec::new());
    for node in baked.nodes.iter() {
        let Some(index) = gltf_node(node.typed_id) else { continue };
        let vectors = |keys: &[ufbx::BakedVec3], builder: &mut Builder| {
            sampler(keys.iter().map(|key| (key.time - start, [key.value.x, key.value.y, key.value.z])), builder)
        };
        let rotations = node
            .rotation_keys
            .iter()
            .map(|&ufbx::BakedQuat { time, value, .. }| (time - start, [value.x, value.y, value.z, value.w]));
        for (path, sampler) in [
            ("translation", vectors(&node.translation_keys, builder)),
            ("rotation", sampler(rotations, builder)),
            ("scale", vectors(&node.scale_keys, builder)),
        ] {
            let channel = json!({ "sampler": samplers.len(), "target": { "node": index, "path": path } });
            channels.extend(sampler.is_some().then_some(channel));
            samplers.extend(sampler);
        }
        builder.make_room(0)?;
    }
    for node in scene.0.nodes.iter().filter(|node| node.mesh.as_ref().is_some_and(|mesh| mesh.num_triangles > 0)) {
        if let Some(sampler) = weights(node, &baked, start, builder)? {
            let target = json!({ "node": gltf_node(node.element.typed_id), "path": "weights" });
            channels.push(json!({ "sampler": samplers.len(), "target": target }));
            samplers.push(sampler);
        }
    }
    let name: &str = &stack.element.name;
    Ok((!channels.is_empty()).then(|| json!({ "name": name, "samplers": samplers, "channels": channels })))
}

/// The weights of all of a node's blend shapes, at each time that any of them has a key.
fn weights(node: &Node, baked: &ufbx::BakedAnim, start: f64, builder: &mut Builder) -> Result<Option<Value>> {
    let keys_of = |shape: &ufbx::BlendChannel| {
        let element = baked.elements.iter().find(|element| element.element_id == shape.element.element_id)?;
        element.props.iter().find(|prop| &*prop.name == "DeformPercent").map(|prop| &*prop.keys)
    };
    let shapes: Vec<_> = meshes::shapes(node).into_iter().map(|shape| (shape.weight, keys_of(shape))).collect();
    let keys = shapes.iter().flat_map(|(_, keys)| keys.unwrap_or_default());
    let mut times: Vec<[f32; 1]> = keys.map(|key| [(key.time - start).max(0.0) as f32]).collect();
    times.retain(|[time]| time.is_finite());
    times.sort_by(|a, b| a[0].total_cmp(&b[0]));
    times.dedup();
    builder.make_room(times.len().saturating_mul(shapes.len() * size_of::<f32>()))?;
    let at = |&[time]: &[f32; 1]| {
        shapes.iter().map(move |&(rest, keys)| {
            let weight =
                keys.map_or(rest, |keys| ufbx::evaluate_baked_vec3(keys, f64::from(time) + start).x / 100.0) as f32;
            [if weight.is_finite() { weight } else { 0.0 }]
        })
    };
    let values: Vec<[f32; 1]> = times.iter().flat_map(at).collect();
    Ok((!times.is_empty()).then(|| json!({ "input": builder.times(&times), "output": builder.values(&values) })))
}

/// glTF's times rise from zero in single precision, so of keys that fall together the last counts.
fn sampler<const N: usize>(keys: impl Iterator<Item = (f64, [f64; N])>, builder: &mut Builder) -> Option<Value> {
    let (mut times, mut values) = (Vec::<[f32; 1]>::new(), Vec::new());
    for (time, value) in keys.map(|(time, value)| (time.max(0.0) as f32, value.map(|part| part as f32))) {
        if time.is_finite() && value.iter().all(|part| part.is_finite()) {
            let kept = times.partition_point(|earlier| earlier[0] < time);
            times.splice(kept.., [[time]]);
            values.splice(kept.., [value]);
        }
    }
    (!times.is_empty()).then(|| json!({ "input": builder.times(&times), "output": builder.values(&values) }))
}
