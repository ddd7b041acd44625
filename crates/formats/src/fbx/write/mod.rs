//! Writes a character and its clips as binary FBX.
//!
//! [`nodes`] gives the rig. [`geometry`], [`skins`] and [`materials`] dress it once, as [`objects`]. For each file,
//! [`stacks`] adds the clips, whose [`motion`] is fitted by [`curve`], and [`file`] wraps it all.

mod curve;
mod file;
mod geometry;
mod materials;
mod motion;
mod nodes;
mod objects;
mod skins;
mod stacks;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use retarget_core::data::animation::Channel;
use retarget_core::data::deformation::Morph;
use retarget_core::data::model::Model;
use retarget_core::error::Result;

use self::geometry::{Geometry, Primitive};
use self::motion::Follower;
use self::objects::{Objects, SCENE, node_id, object};
use self::skins::Binder;
pub use self::stacks::{Clip, Event};
use self::stacks::{Shape, Stack, Stage};
use super::record::Record;
use super::rig::{Kind, Rig};
use crate::Kept;
use crate::gltf::Document;
use crate::names::Names;

/// The frame rate of a file without a new clip.
const USUAL_RATE: f64 = 30.0;
/// Clips of several rates share a multiple of the highest, up to this one.
const HIGHEST_MULTIPLE: u8 = 5;

/// A character that is ready to be written with any clips.
#[derive(Debug)]
pub struct Writer {
    rig: Rig,
    followers: Vec<Follower>,
    /// The meshes, the materials and the bind pose.
    dress: Objects,
    /// The nodes that show a mesh.
    holders: HashSet<usize>,
    shapes: Vec<Shape>,
    animations: Vec<OwnAnimation>,
}

/// One of the character's own animations, in the form of a [`Stack`].
#[derive(Debug)]
struct OwnAnimation {
    name: String,
    channels: Vec<(usize, Channel)>,
    shapes: Vec<((usize, usize), Channel)>,
}

impl Writer {
    /// `original` is the rig of a character that was read from FBX. Any other gets one for these `bones`, which are
    /// nodes of the document.
    pub fn new(document: &Document, original: Option<&Rig>, bones: &[usize], kept: Kept) -> Result<Self> {
        let model = document.model()?;
        let made = || nodes::made(&model, bones, kept != Kept::Skeleton);
        let mut rig = original.map_or_else(made, |rig| nodes::original(rig, &model));
        // Even a file without meshes has the bind pose, since some importers take it for the rest pose.
        let binder = Binder::new(&rig, &model);
        let bound = binder.bind(&mut rig);
        let mut writer = Self {
            followers: motion::followers(&rig, &model),
            rig,
            dress: Objects::new(),
            holders: HashSet::new(),
            shapes: Vec::new(),
            animations: if kept == Kept::Everything { own_animations(document, &model)? } else { Vec::new() },
        };
        if kept != Kept::Skeleton {
            let (surfaces, images) = document.surfaces(&model)?;
            let materials = materials::add(&surfaces, images, &mut writer.dress);
            let primitives = model.meshes.iter().zip(&surfaces).zip(bound).map(|((mesh, surface), bound)| Primitive {
                mesh,
                surface,
                bound,
            });
            writer.add_meshes(&primitives.collect::<Vec<_>>(), &materials, &model, &binder);
        }
        skins::add_pose(&writer.rig, &mut writer.dress);
        Ok(writer)
    }

    fn add_meshes(
        &mut self,
        primitives: &[Primitive],
        materials: &HashMap<Option<usize>, i64>,
        model: &Model,
        binder: &Binder,
    ) {
        let holders: HashMap<usize, usize> =
            self.rig.nodes.iter().enumerate().filter_map(|(at, node)| Some((node.mesh?, at))).collect();
        for primitives in primitives.chunk_by(|a, b| a.mesh.node == b.mesh.node) {
            let source = primitives[0].mesh.node;
            let Some(&holder) = holders.get(&source) else { continue };
            let morphs: Vec<_> = model.morphs.iter().filter(|morph| model.nodes[morph.joint].index == source).collect();
            let mut geometry = Geometry::default();
            primitives.iter().for_each(|primitive| geometry.push(primitive, holder, &morphs, &self.rig, binder));
            if geometry.is_empty() {
                continue;
            }
            geometry.materials.iter().for_each(|material| self.dress.connect(materials[material], node_id(holder)));
            let channels = geometry.add(holder, &morphs, &self.rig, &mut self.dress);
            let shape = |(place, (id, morph)): (usize, (i64, &&Morph))| Shape {
                target: (source, place),
                id,
                weight: morph.weight,
            };
            self.shapes.extend(channels.into_iter().zip(&morphs).enumerate().map(shape));
            self.holders.insert(holder);
        }
    }

    /// The file, with these clips after the character's own animations. `nodes` has the glTF node of each joint.
    ///
    /// A name that is taken gets a number, unless `replace_namesakes` drops the character's animation of that name.
    pub fn encode(&self, nodes: &[usize], clips: &[Clip], replace_namesakes: bool) -> Result<Vec<u8>> {
        let is_replaced =
            |own: &OwnAnimation| replace_namesakes && clips.iter().any(|clip| clip.animation.name == own.name);
        let mut names = Names::new(std::iter::empty());
        let mut stacks = Vec::new();
        for own in self.animations.iter().filter(|own| !is_replaced(own)) {
            stacks.push(Stack {
                name: names.claim(if own.name.is_empty() { "animation" } else { &own.name }),
                channels: own.channels.iter().map(|(node, channel)| (*node, channel)).collect(),
                shapes: own.shapes.iter().map(|(shape, channel)| (*shape, Cow::Borrowed(channel))).collect(),
                clip: None,
            });
        }
        stacks.extend(clips.iter().map(|clip| Stack::of_clip(names.claim(&clip.animation.name), clip, nodes)));

        let rig = &self.rig;
        let herald = rig.nodes.iter().position(|node| node.kind.is_bone()).unwrap_or_default();
        let stage = Stage { rig, followers: &self.followers, shapes: &self.shapes, herald, rate: common_rate(clips) };
        let mut skeleton = self.dress.sequel();
        self.add_nodes(herald, &stacks.iter().flat_map(Stack::event_names).collect(), &mut skeleton);
        let mut motions = skeleton.sequel();
        stacks.iter().for_each(|stack| stack.add(&stage, &mut motions));
        file::encode(rig.space, stage.rate, &stacks, &[&skeleton, &self.dress, &motions])
    }

    /// Adds the nodes, of which the `herald` gets a property for each of the `events`.
    fn add_nodes(&self, herald: usize, events: &IndexSet<String>, objects: &mut Objects) {
        let mut models = Vec::new();
        for (index, node) in self.rig.nodes.iter().enumerate() {
            objects.connect(node_id(index), node.parent.map_or(SCENE, node_id));
            let [own, of_attribute] = node.properties.clone();
            let (class, flag) = match node.kind {
                _ if self.holders.contains(&index) => ("Mesh", None),
                Kind::Bone(class) => (class, Some("Skeleton")),
                Kind::Other(class) => (class, Some(class)),
            };
            if let Some(flag) = flag {
                let records = [Record::group("Properties70", of_attribute), Record::leaf("TypeFlags", flag)];
                let attribute = objects.add(["NodeAttribute", "NodeAttribute", class], &node.name, records);
                objects.connect(attribute, node_id(index));
            }
            let events = events.iter().filter(|_| index == herald);
            let properties = (node.placement.properties())
                .chain([Record::choice("InheritType", node.inherit_type), Record::integer("DefaultAttributeIndex", 0)])
                .chain(own)
                .chain(events.map(|name| Record::property(name, ["Number", ""], "A+U", [0.0f64.into()])));
            let records = [
                Record::leaf("Version", 232),
                Record::group("Properties70", properties),
                Record::leaf("Culling", "CullingOff"),
            ];
            models.push((node.rank, object(node_id(index), ["Model", "Model", class], &node.name).with(records)));
        }
        models.sort_by_key(|(rank, _)| *rank);
        objects.records.extend(models.into_iter().map(|(_, model)| model));
    }
}

fn own_animations(document: &Document, model: &Model) -> Result<Vec<OwnAnimation>> {
    let node = |joint: usize| model.nodes[joint].index;
    let shape = |channel: Channel| {
        let joint = model.morphs[channel.joint].joint;
        let first = model.morphs.partition_point(|morph| morph.joint < joint);
        ((node(joint), channel.joint - first), channel)
    };
    let mut own = Vec::new();
    for (index, animation) in document.animations(model)?.into_iter().enumerate() {
        own.push(OwnAnimation {
            name: animation.name,
            channels: animation.channels.into_iter().map(|channel| (node(channel.joint), channel)).collect(),
            shapes: document.morph_keys(index, model)?.into_iter().map(shape).collect(),
        });
    }
    Ok(own)
}

/// A file has one frame rate. This is the lowest on whose frames those of all clips fall, or else the highest.
fn common_rate(clips: &[Clip]) -> f64 {
    let highest = clips.iter().map(|clip| clip.rate).reduce(f64::max).unwrap_or(USUAL_RATE);
    let mut multiples = (1..=HIGHEST_MULTIPLE).map(|times| highest * f64::from(times));
    multiples.find(|rate| clips.iter().all(|clip| (rate / clip.rate).fract() == 0.0)).unwrap_or(highest)
}
