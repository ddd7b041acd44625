//! A character's file with motions in it.

mod events;
pub(crate) mod export;
pub(crate) mod extras;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use retarget_core::data::animation::{Channel, Values};
use retarget_core::error::{Result, Warning, WarningKind};
use retarget_core::math::Affine;
use retarget_formats::Kept;
use retarget_formats::gltf::{Addition, Container, Document, Parts};

use crate::character::documents::is_bone;
use crate::disk::write;
use crate::save::extras::Extras;
use crate::{Character, Motion, RootMotion, SaveFormat};

/// How motions are added to a character's file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveOptions {
    /// Whether a motion replaces the character's animation of the same name. If not, its name gets a number.
    pub replace: bool,
    /// Whether to write only the skeleton and the motions: no meshes, materials or animations of the character's, and
    /// so no morph weights.
    pub animation_only: bool,
    /// Whether to leave out the character's own animations.
    pub drop_animations: bool,
}

/// Motions as the animations of one file.
struct Clips<'a> {
    /// Whether they need a root bone that the character lacks.
    adds_root: bool,
    /// The node of each joint that a channel can name.
    nodes: Vec<usize>,
    additions: Vec<Addition<'a, Extras>>,
}

impl Character {
    /// Writes these motions in the [`SaveFormat`] that the path's extension names. A glTF, VRM or FBX file is the
    /// character with the motions added to its animations.
    ///
    /// The file appears whole or not at all, and never replaces a file that was read for it. A motion that another
    /// `Character` made is an error.
    pub fn save(&self, motions: &[Motion], path: impl AsRef<Path>) -> Result<()> {
        self.save_with(motions, path, &SaveOptions::default())
    }

    /// Writes motions as [`save`](Self::save) does, with a choice of how they are added.
    pub fn save_with(&self, motions: &[Motion], path: impl AsRef<Path>, options: &SaveOptions) -> Result<()> {
        let path = path.as_ref();
        write::write(path, &self.encode_for(motions, path, options)?, &self.inputs_with(motions)).map(drop)
    }

    /// Gives the bytes that [`save_with`](Self::save_with) would write to a file of this format.
    pub fn to_bytes(&self, motions: &[Motion], format: SaveFormat, options: &SaveOptions) -> Result<Vec<u8>> {
        Ok(self.encode(motions, format, options)?.concat())
    }

    /// Gives the parts of a file in the format that its `path` names.
    pub(crate) fn encode_for(&self, motions: &[Motion], path: &Path, options: &SaveOptions) -> Result<Parts<'_>> {
        self.encode(motions, SaveFormat::of(path)?, options).map_err(|error| error.in_file(path))
    }

    /// Warnings about how players will treat a file [saved](Self::save_with) under this path with these options.
    pub fn save_warnings(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Vec<Warning> {
        let is_ambiguous = |joint: usize| self.naming.ambiguous.contains(&self.model.nodes[joint].index);
        // Some engines bind a clip by the whole path of names.
        let is_at_risk = |joint: usize| {
            is_bone(&self.model, &self.layout, joint) && self.model.skeleton.lineage(joint).any(is_ambiguous)
        };
        let is_bare = self.kept(options) == Kept::Skeleton;
        match SaveFormat::of(path) {
            Ok(SaveFormat::Vrm) => {
                let message =
                    "a VRM player plays no clip that is inside a .vrm: write a .vrma for it to play on the avatar";
                vec![Warning::new(WarningKind::Unused, message)]
            }
            Ok(SaveFormat::Fbx) if self.fbx_rig.is_some() => {
                let lost: Vec<&str> = self.fbx_rig.iter().flat_map(|rig| rig.lost(!is_bare)).collect();
                let message = format!("the output leaves out the character's {}", lost.join(", "));
                Vec::from_iter((!lost.is_empty()).then(|| Warning::new(WarningKind::Unused, message)))
            }
            Ok(SaveFormat::Glb | SaveFormat::Gltf | SaveFormat::Fbx)
                if is_bare && (0..self.model.nodes.len()).any(is_at_risk) =>
            {
                let message = "clips bind by name, and this skeleton has missing or repeated names, \
                    which outputs replace: take the mesh from an output without --animation-only, not from this file";
                vec![Warning::new(WarningKind::Skeleton, message)]
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn encode_gltf(
        &self,
        motions: &[Motion],
        container: Container,
        options: &SaveOptions,
    ) -> Result<Parts<'_>> {
        let kept = self.kept(options);
        let Clips { adds_root, nodes, additions } = self.clips(motions, kept);
        self.edition(kept, adds_root)?.encode(&nodes, &additions, container, options.replace)
    }

    fn kept(&self, options: &SaveOptions) -> Kept {
        match options {
            _ if options.animation_only || self.is_skeleton => Kept::Skeleton,
            SaveOptions { drop_animations: true, .. } => Kept::Meshes,
            _ => Kept::Everything,
        }
    }

    fn clips<'a>(&self, motions: &'a [Motion], kept: Kept) -> Clips<'a> {
        let is_rooted = |motion: &Motion| motion.baked.root_motion != RootMotion::Hips;
        let adds_root = self.layout.root.is_new() && motions.iter().any(is_rooted);
        let mut nodes: Vec<usize> = self.model.nodes.iter().map(|node| node.index).collect();
        nodes.extend(adds_root.then(|| self.document.node_count()));

        let root_node = nodes.get(self.layout.root.joint).copied();
        let mut additions = Vec::new();
        let resting = self.resting_channels(motions);
        for motion in motions {
            let mut animation = Cow::Borrowed(&motion.baked.animation);
            // Without these, the root would stay where the clip before has left it.
            if adds_root && !is_rooted(motion) {
                animation.to_mut().channels.extend(self.baker().resting_root());
            }
            let own: HashSet<_> = animation.channels.iter().map(Channel::property).collect();
            for channel in resting.iter().filter(|channel| !own.contains(&channel.property())) {
                animation.to_mut().channels.push(channel.clone());
            }
            // A file without meshes has no morph targets to weigh.
            let is_weights = |channel: &Channel| matches!(channel.values, Values::Weights(_));
            if kept == Kept::Skeleton && animation.channels.iter().any(is_weights) {
                animation.to_mut().channels.retain(|channel| !is_weights(channel));
            }
            additions.push(Addition { animation, extras: Some(Extras::new(motion, &self.body, root_node)) });
        }
        Clips { adds_root, nodes, additions }
    }

    /// A channel with the rest value for each property that any of the motions animates. A motion that lacks the
    /// channel needs this one, or the node would stay as the previous clip left it.
    fn resting_channels(&self, motions: &[Motion]) -> Vec<Channel> {
        let mut seen = HashSet::new();
        let resting = |channel: &Channel| {
            let joint = channel.joint;
            let rest = self.model.nodes.get(joint)?.rest;
            let morphs = self.model.morphs.iter().filter(|morph| morph.joint == joint);
            let values = match channel.plain_values() {
                Values::Translations(_) => Values::Translations(vec![rest.translation]),
                Values::Scales(_) => Values::Scales(vec![rest.scale]),
                Values::Weights(_) => Values::Weights(vec![morphs.map(|morph| morph.weight).collect()]),
                _ => Values::Rotations(vec![rest.rotation]),
            };
            Some(Channel { joint, times: vec![0.0], values })
        };
        let channels = motions.iter().flat_map(|motion| &motion.baked.animation.channels);
        channels.filter(|channel| seen.insert(channel.property())).filter_map(resting).collect()
    }

    fn edition(&self, kept: Kept, adds_root: bool) -> Result<&Document> {
        let trim: fn(&Document) -> Result<Document> = match kept {
            Kept::Skeleton => Document::skeleton_only,
            Kept::Meshes => Document::without_animations,
            Kept::Everything if adds_root => |document| Ok(document.clone()),
            Kept::Everything => return Ok(&self.document),
        };
        let make = || {
            let mut document = trim(&self.document)?;
            let root = &self.layout.root;
            if adds_root {
                let node = |joint: usize| self.model.nodes[joint].index;
                let adopted: Vec<usize> = root.adopted.iter().copied().map(node).collect();
                let world = root.parent.map_or_else(Affine::identity, |parent| self.model.rest_world()[parent]);
                document.add_root(&self.naming.root, root.parent.map(node), &adopted, world)?;
            }
            Ok(document)
        };
        self.saved_documents.gltf[kept as usize][usize::from(adds_root)]
            .get_or_init(make)
            .as_ref()
            .map_err(Clone::clone)
    }
}
