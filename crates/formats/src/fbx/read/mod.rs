//! Reads FBX files, binary or text, through ufbx. An animation is sampled as a take, and a [`character`] becomes glTF.

pub(crate) mod character;
mod materials;
mod meshes;
mod rig;
mod skin;

use nalgebra::Quaternion;
use retarget_core::data::clip::RawTake;
use retarget_core::data::deformation::{Deformation, MorphTrack};
use retarget_core::data::model::{Model, NodeSpec};
use retarget_core::error::{Error, Result};
use retarget_core::math::{Quat, Trs, Vec3};
use ufbx::{
    AllocatorOpts, AnimCurve, AnimStack, CoordinateAxes, ErrorType, InheritModeHandling, LoadOpts, Node, SceneRoot,
};

use crate::gaps;
use crate::sampling::{self, Span};

/// The most memory that ufbx may use for its work, and again for its result, in bytes. Curves are stored compressed, so
/// the file's size is no bound.
const MAX_BYTES: usize = 1 << 30;
/// The longest chain of nodes. A fingertip is about twenty deep, and a rope a few hundred.
const MAX_DEPTH: u32 = 1_000;
/// An animation that lasts no longer than this only holds a pose, in seconds.
const POSE: f64 = 0.1;
/// The frame rates that are believed when a file states one.
const RATES: std::ops::RangeInclusive<f64> = 1.0..=1000.0;

/// The nodes, meshes and curves of a file, with Y up. No other file is opened.
pub(crate) struct Scene(SceneRoot);

impl Scene {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::load(bytes, LoadOpts { skip_mesh_parts: true, ignore_embedded: true, ..Default::default() })
    }

    fn load(bytes: &[u8], options: LoadOpts) -> Result<Self> {
        let options = LoadOpts {
            target_axes: CoordinateAxes::right_handed_y_up(),
            // Maya's joints do not inherit scale, and a model's nodes do.
            inherit_mode_handling: InheritModeHandling::Compensate,
            ..options
        };
        load(bytes, options).map(Self)
    }

    pub fn animation_names(&self) -> Vec<String> {
        self.stacks().map(|stack| stack.element.name.to_string()).collect()
    }

    /// The parent of each node. Parents come first.
    pub fn parents(&self) -> Vec<Option<usize>> {
        self.0.nodes.iter().map(|node| node.parent.as_ref().map(|parent| parent.element.typed_id as usize)).collect()
    }

    /// Samples the animation with this index among the [names](Self::animation_names). Also returns the character that
    /// it moves.
    pub fn take(&self, index: usize) -> Result<(RawTake, Deformation, Model)> {
        let stack = self.stacks().nth(index).ok_or_else(|| Error::invalid("the file has no such animation"))?;
        let nodes: Vec<&Node> = self.0.nodes.iter().map(|node| &**node).collect();
        let meshes = nodes.iter().filter_map(|node| skin::mesh(node)).collect();
        let model = Model::new(nodes.iter().enumerate().map(spec).collect(), meshes, Vec::new())?;
        let span = self.span(stack);
        let (raw, mut deformation) = sampling::poses(&model, span, |time, pose| {
            for (posed, node) in pose.iter_mut().zip(&nodes) {
                let transform = ufbx::evaluate_transform(&stack.anim, node, time);
                *posed = trs(transform);
                if transform.rotation.w.is_nan() {
                    posed.rotation = gaps::lost_rotation();
                }
            }
        })?;
        for node in &nodes {
            let deformers = node.mesh.iter().flat_map(|mesh| mesh.blend_deformers.iter());
            for channel in deformers.flat_map(|deformer| deformer.channels.iter()) {
                let weight = |time: f64| ufbx::evaluate_blend_weight(&stack.anim, channel, time) as f32;
                let weights = sampling::weights(span, self.0.blend_channels.len(), &weight)?;
                let [node, name] = [&node.element, &channel.element].map(|element| element.name.to_string());
                deformation.morphs.push(MorphTrack { node, name, weights });
            }
        }
        Ok((raw, deformation, model))
    }

    /// Whether it has a mesh and no motion. Exporters key a character's pose in a frame or two.
    pub fn is_character(&self) -> bool {
        !self.0.meshes.is_empty() && self.motions().next().is_none()
    }

    fn motions(&self) -> impl Iterator<Item = &AnimStack> {
        self.stacks().filter(|stack| self.span(stack).duration > POSE)
    }

    /// Whether this program wrote it last.
    pub fn is_output(&self) -> bool {
        &*self.0.metadata.creator == super::CREATOR
    }

    pub fn has_bind_pose(&self) -> bool {
        self.0.nodes.iter().any(|node| node.bone.is_some() && node.bind_pose.is_some())
    }

    /// The animation stacks that have keys. Exporters leave an empty `Take 001` beside the real one.
    fn stacks(&self) -> impl Iterator<Item = &AnimStack> {
        self.0.anim_stacks.iter().map(|stack| &**stack).filter(|stack| keyed_times(stack).is_some())
    }

    /// The times at which to sample a stack: its stated range, cut to where it has keys. Some exporters state no range,
    /// and others that of the whole timeline.
    fn span(&self, stack: &AnimStack) -> Span {
        let (first, last) = keyed_times(stack).unwrap_or_default();
        let (start, end) = (first.max(stack.time_begin), last.min(stack.time_end));
        let (start, end) = if start < end { (start, end) } else { (first, last) };
        let curves = curves(stack);
        let keys = curves.iter().map(|curve| curve.keyframes.as_ref().iter().map(|key| key.time));
        Span { start, duration: end - start, ..Span::of_keys(keys, self.stated_rate()) }
    }

    /// The frame rate that the file states, if any. ufbx makes one up for a file that has no time mode.
    fn stated_rate(&self) -> Option<f64> {
        let settings = &self.0.settings;
        let is_stated = settings.props.find_prop("TimeMode").is_some();
        Some(settings.frames_per_second).filter(|rate| is_stated && RATES.contains(rate))
    }
}

fn load(bytes: &[u8], options: LoadOpts) -> Result<SceneRoot> {
    let options = LoadOpts {
        temp_allocator: limited(),
        result_allocator: limited(),
        node_depth_limit: MAX_DEPTH,
        file_format: ufbx::FileFormat::Fbx,
        ..options
    };
    ufbx::load_memory(bytes, options).map_err(refusal)
}

fn limited() -> AllocatorOpts {
    AllocatorOpts { memory_limit: MAX_BYTES, ..Default::default() }
}

fn refusal(error: ufbx::Error) -> Error {
    match error.type_ {
        ErrorType::MemoryLimit | ErrorType::NodeDepthLimit => {
            Error::unsupported(format!("the FBX file is too large to read: {}", error.description))
                .with_help("export only one skeleton, with its meshes or its animation")
        }
        _ => Error::malformed(format!("the FBX file is cut short or damaged: {}", error.description))
            .with_help("export or download it again"),
    }
}

/// The curves of a stack that are on nodes.
fn curves(stack: &AnimStack) -> Vec<&AnimCurve> {
    let properties = stack.layers.iter().flat_map(|layer| layer.anim_props.iter());
    let of_nodes = properties.filter(|property| property.element.type_ == ufbx::ElementType::Node);
    of_nodes.flat_map(|property| property.anim_value.curves.iter().flatten()).map(|curve| &**curve).collect()
}

/// The times of the first and the last key on any node, in seconds.
fn keyed_times(stack: &AnimStack) -> Option<(f64, f64)> {
    let times =
        curves(stack).into_iter().flat_map(|curve| curve.keyframes.first().into_iter().chain(curve.keyframes.last()));
    times.map(|key| (key.time, key.time)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// A node for the model; ufbx lists parents first. Its own transform is whatever frame was showing, so a bind pose is
/// preferred.
fn spec((index, node): (usize, &&Node)) -> NodeSpec {
    let poses = node.bind_pose.iter().flat_map(|pose| pose.bone_poses.iter());
    let mut bound = poses.filter(|pose| pose.bone_node.element.typed_id == node.element.typed_id);
    let parent = node.parent.as_ref();
    let bound = bound.next().filter(|_| is_in_skin(node) || parent.is_some_and(|parent| !parent.is_root));
    NodeSpec {
        name: node.element.name.to_string(),
        parent: parent.map(|parent| parent.element.typed_id as usize),
        index,
        rest: trs(bound.map_or(node.local_transform, |pose| ufbx::matrix_to_transform(&pose.bone_to_parent))),
        is_bone: node.bone.is_some() || is_in_skin(node),
    }
}

/// The index of a character's node in glTF, which has none for the scene itself.
fn gltf_node(id: u32) -> Option<usize> {
    (id as usize).checked_sub(1)
}

fn is_in_skin(node: &Node) -> bool {
    node.element.connections_src.iter().any(|link| link.dst.type_ == ufbx::ElementType::SkinCluster)
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> Vec3 {
    Vec3::new(x as f32, y as f32, z as f32)
}

fn trs(ufbx::Transform { translation, rotation, scale }: ufbx::Transform) -> Trs {
    let rotation = Quaternion::from([rotation.x, rotation.y, rotation.z, rotation.w].map(|part| part as f32));
    Trs {
        translation: vector(translation),
        rotation: Quat::try_new(rotation, 0.0).unwrap_or_else(Quat::identity),
        scale: vector(scale),
    }
}
