//! How an FBX file spells its nodes, and what it has that no output gets.

use std::collections::HashMap;

use nalgebra::Vector3;
use ufbx::{CoordinateAxis, ElementType, InheritMode, Material, Mesh, Prop, PropFlags, PropType, Scene};

use super::skin::{MOST_INFLUENCES, affine};
use super::{gltf_node, materials, meshes};
use crate::fbx::placement::{KEYED, PIVOTS, Placement, TURNS};
use crate::fbx::record::{Record, Value};
use crate::fbx::rig::{EVENT, Kind, Node, Rig, Space};

/// The rig of a file, which was loaded once as it is `stored`, and once `converted` for glTF.
pub(super) fn of(stored: &Scene, converted: &Scene) -> Rig {
    let twins: HashMap<u32, &ufbx::Node> =
        converted.nodes.iter().map(|node| (node.element.element_id, &**node)).collect();
    let mut binds = HashMap::new();
    let posed = stored.poses.iter().filter(|pose| pose.is_bind_pose).flat_map(|pose| pose.bone_poses.iter());
    binds.extend(posed.map(|pose| (pose.bone_node.element.typed_id, affine(&pose.bone_to_world))));
    for cluster in stored.skin_clusters.iter() {
        binds.extend(cluster.bone_node.as_ref().map(|bone| (bone.element.typed_id, affine(&cluster.bind_to_world))));
    }
    binds.retain(|_, bind| (bind.linear.sum() + bind.translation.sum()).is_finite() && bind.inverse().is_some());

    let mut nodes = Vec::new();
    let mut pending: Vec<_> = children(&stored.root_node, stored).rev().map(|child| (child, None)).collect();
    while let Some((node, parent)) = pending.pop() {
        pending.extend(children(node, stored).rev().map(|child| (child, Some(nodes.len()))));
        // A node whose children do not inherit its scale may have been split in two.
        let twin = twins.get(&node.element.element_id).copied();
        let parts = twin.into_iter().chain(twin.and_then(|twin| twin.scale_helper.as_deref()));
        let sources: Vec<usize> = parts.filter_map(|part| gltf_node(part.element.typed_id)).collect();
        let kind = kind(node);
        let attribute = node.attrib.as_ref().filter(|_| kind != Kind::NULL);
        let is_kept = |prop: &&Prop| prop.flags.has_any(PropFlags::USER_DEFINED) || &*prop.name == "Visibility";
        nodes.push(Node {
            name: node.element.name.to_string(),
            parent,
            rank: node.element.element_id,
            kind,
            placement: placement(node),
            inherit_type: match node.inherit_mode {
                InheritMode::ComponentwiseScale => 0,
                InheritMode::Normal => 1,
                InheritMode::IgnoreParentScale => 2,
            },
            properties: [
                node.element.props.props.iter().filter(is_kept).filter_map(property).collect(),
                attribute.iter().flat_map(|own| own.props.props.iter()).filter_map(property).collect(),
            ],
            world: affine(&node.node_to_world),
            bind: binds.get(&node.element.typed_id).copied(),
            mesh: sources.last().copied().filter(|_| node.mesh.is_some()),
            sources,
        });
    }
    Rig { space: space(stored), nodes, lost: lost(stored), lost_of_meshes: lost_of_meshes(converted) }
}

/// A node's children in the order of their connections, which is the one that Autodesk's SDK gives.
fn children<'a>(node: &ufbx::Node, scene: &'a Scene) -> impl DoubleEndedIterator<Item = &'a ufbx::Node> {
    let links = node.element.connections_dst.iter().filter(|link| link.src.type_ == ElementType::Node);
    let order: HashMap<u32, usize> = links.map(|link| link.src.typed_id).zip(0..).collect();
    let mut children: Vec<u32> = node.children.iter().map(|child| child.element.typed_id).collect();
    children.sort_by_key(|child| order.get(child).copied().unwrap_or(usize::MAX));
    children.into_iter().map(|child| &scene.nodes[child as usize])
}

fn kind(node: &ufbx::Node) -> Kind {
    match &node.bone {
        Some(bone) if bone.is_root => Kind::Bone("Root"),
        Some(_) => Kind::LIMB,
        None if node.attrib_type == ElementType::LodGroup => Kind::Other("LodGroup"),
        None => Kind::NULL,
    }
}

fn placement(node: &ufbx::Node) -> Placement {
    let vector = |name: &str| {
        let value = node.element.props.find_prop(name).map(|prop| prop.value_vec4);
        value.map(|ufbx::Vec4 { x, y, z, .. }| Vector3::new(x, y, z))
    };
    let [translation, angles, scale] = KEYED.map(vector);
    Placement {
        translation: translation.unwrap_or_default(),
        angles: angles.unwrap_or_default(),
        scale: scale.unwrap_or(Vector3::repeat(1.0)),
        turns: TURNS.map(|name| vector(name).unwrap_or_default()),
        pivots: PIVOTS.map(|name| vector(name).unwrap_or_default()),
        order: node.rotation_order as usize,
        is_rotation_active: node.use_rotation_space,
    }
}

fn property(prop: &Prop) -> Option<Record> {
    let ufbx::Vec4 { x, y, z, .. } = prop.value_vec4;
    let whole = Value::I32(prop.value_int as i32);
    let is_keyable = prop.flags.has_any(PropFlags::ANIMATABLE);
    let (kind, values) = match prop.type_ {
        _ if prop.flags.has_any(PropFlags::SYNTHETIC) || prop.name.starts_with(EVENT) => return None,
        _ if &*prop.name == "Visibility" => (["Visibility", ""], vec![x.into()]),
        PropType::Boolean => (["Bool", ""], vec![whole]),
        PropType::Integer => (["int", "Integer"], vec![whole]),
        PropType::Number if is_keyable => (["Number", ""], vec![x.into()]),
        PropType::Number => (["double", "Number"], vec![x.into()]),
        PropType::Vector => (["Vector3D", "Vector"], vec![x.into(), y.into(), z.into()]),
        PropType::Color => (["ColorRGB", "Color"], vec![x.into(), y.into(), z.into()]),
        PropType::String => (["KString", ""], vec![(*prop.value_str).into()]),
        PropType::Distance => (["Distance", ""], vec![x.into(), (*prop.value_str).into()]),
        PropType::Compound => (["Compound", ""], Vec::new()),
        _ => return None,
    };
    let flags = [(is_keyable, "A"), (prop.flags.has_any(PropFlags::USER_DEFINED), "U")];
    let flags: String = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag).collect();
    Some(Record::property(&prop.name, kind, &flags, values))
}

fn space(scene: &Scene) -> Space {
    let ufbx::CoordinateAxes { right, up, front } = scene.settings.axes;
    let axis = |axis: CoordinateAxis| (axis as usize / 2, 1 - 2 * (axis as i32 % 2));
    let is_valid = ufbx::coordinate_axes_valid(scene.settings.axes);
    let axes = if is_valid { [right, up, front].map(axis) } else { Space::USUAL.axes };
    Space { axes, centimetres: scene.settings.unit_meters * 100.0 }
}

fn lost(scene: &Scene) -> Vec<&'static str> {
    let is_limit = |prop: &Prop| {
        let bound = prop.name.strip_suffix(['X', 'Y', 'Z']);
        prop.value_int != 0 && bound.is_some_and(|bound| bound.ends_with("Min") || bound.ends_with("Max"))
    };
    let shown = |kinds: &[ElementType]| scene.nodes.iter().any(|node| kinds.contains(&node.attrib_type));
    named([
        (shown(&[ElementType::Camera, ElementType::StereoCamera]), "cameras"),
        (shown(&[ElementType::Light]), "lights"),
        (shown(&[ElementType::LineCurve, ElementType::NurbsCurve]), "curves"),
        (shown(&[ElementType::NurbsSurface, ElementType::NurbsTrimSurface]), "NURBS surfaces"),
        (shown(&[ElementType::Marker]), "markers"),
        (!scene.constraints.is_empty(), "constraints"),
        (!scene.characters.is_empty(), "character definitions"),
        (scene.nodes.iter().any(|node| node.element.props.props.iter().any(is_limit)), "joint limits"),
        (!scene.display_layers.is_empty(), "display layers"),
        (!scene.selection_sets.is_empty(), "selection sets"),
        (!scene.audio_clips.is_empty(), "sound"),
    ])
}

fn lost_of_meshes(scene: &Scene) -> Vec<&'static str> {
    let any = |has: &dyn Fn(&Mesh) -> bool| scene.meshes.iter().any(|mesh| has(mesh));
    let skins = || scene.skin_deformers.iter();
    let has_other_maps =
        |material: &Material| material.textures.iter().any(|own| !materials::is_read(&own.texture, material));
    let drops_colors = |node: &ufbx::Node| {
        node.mesh.as_ref().is_some_and(|mesh| mesh.color_sets.len() > usize::from(meshes::shows_colors(node)))
    };
    named([
        (any(&|mesh| mesh.max_face_triangles > 1), "polygons (they become triangles)"),
        (any(&|mesh| mesh.uv_sets.len() > 1), "further UV sets"),
        (scene.nodes.iter().any(|node| drops_colors(node)), "vertex colours"),
        (any(&|mesh| mesh.edge_crease.iter().any(|&crease| crease > 0.0)), "creases"),
        (any(&|mesh| mesh.skin_deformers.len() > 1), "second skins"),
        (skins().any(|skin| skin.max_weights_per_vertex > MOST_INFLUENCES), "weights beyond eight a vertex"),
        (skins().any(|skin| skin.vertices.iter().any(|vertex| vertex.dq_weight > 0.0)), "dual-quaternion skinning"),
        (scene.blend_channels.iter().any(|channel| channel.keyframes.len() > 1), "in-between shapes"),
        (!scene.cache_deformers.is_empty(), "geometry caches"),
        (scene.materials.iter().any(|material| has_other_maps(material)), "textures other than colour and normal maps"),
    ])
}

fn named<const N: usize>(things: [(bool, &'static str); N]) -> Vec<&'static str> {
    things.into_iter().filter(|(is_there, _)| *is_there).map(|(_, name)| name).collect()
}
