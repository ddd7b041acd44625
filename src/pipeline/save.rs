//! A character's file with motions in it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::extras::Extras;
use super::{Character, Motion, RootMotion, SaveOptions};
use crate::animation::{Channel, Values};
use crate::error::Result;
use crate::formats::gltf::{Addition, Container, Document, Parts};
use crate::math::{Affine, Trs};

/// The character's document as outputs need it, each made once: by what it keeps, and by whether it has a new root.
#[derive(Default)]
pub(super) struct Editions([[OnceLock<Result<Document>>; 2]; 3]);

impl Character {
    pub(super) fn encode_gltf(
        &self,
        motions: &[Motion],
        container: Container,
        options: &SaveOptions,
    ) -> Result<Parts<'_>> {
        let is_rooted = |motion: &Motion| motion.baked.root_motion != RootMotion::Hips;
        let adds_root = self.layout.root.is_new() && motions.iter().any(is_rooted);
        let document = self.edition(options, adds_root)?;
        let mut nodes: Vec<usize> = self.model.nodes.iter().map(|node| node.index).collect();
        nodes.extend(adds_root.then(|| self.document.node_count()));

        let (root_node, mut additions) = (nodes.get(self.layout.root.joint).copied(), Vec::new());
        let resting = self.resting_extras(motions);
        for motion in motions {
            let mut animation = Cow::Borrowed(&motion.baked.animation);
            // Without these, the root would stay where the clip before has left it.
            if adds_root && !is_rooted(motion) {
                animation.to_mut().channels.extend(self.baker().resting_root());
            }
            for (&(joint, is_translation), channel) in &resting {
                if !animation.channels.iter().any(|own| property(own) == (joint, is_translation)) {
                    animation.to_mut().channels.push(channel.clone());
                }
            }
            additions.push(Addition { animation, extras: Some(Extras::new(motion, &self.figure, root_node)) });
        }
        document.encode(&nodes, &additions, container, options.replace)
    }

    /// A channel at rest for each that an edit has added to one of the motions. The others need it too, or that joint
    /// would stay as the clip before has left it.
    fn resting_extras(&self, motions: &[Motion]) -> BTreeMap<(usize, bool), Channel> {
        let resting = |(joint, is_translation): (usize, bool)| {
            let Trs { translation, rotation, .. } = self.model.nodes[joint].rest;
            let values = if is_translation {
                Values::Translations(vec![translation])
            } else {
                Values::Rotations(vec![rotation])
            };
            ((joint, is_translation), Channel { joint, times: vec![0.0], values })
        };
        let added = motions.iter().flat_map(|motion| {
            let channels = motion.baked.animation.channels.iter();
            channels.filter(|channel| motion.extras.iter().any(|extra| extra.joint == channel.joint))
        });
        added.map(property).map(resting).collect()
    }

    fn edition(&self, options: &SaveOptions, adds_root: bool) -> Result<&Document> {
        let (kept, trim): (_, fn(&Document) -> Result<Document>) = match options {
            SaveOptions { animation_only: true, .. } => (0, Document::skeleton_only),
            SaveOptions { drop_animations: true, .. } => (1, Document::without_animations),
            _ if adds_root => (2, |document| Ok(document.clone())),
            _ => return Ok(&self.document),
        };
        let make = || {
            let (mut document, root) = (trim(&self.document)?, &self.layout.root);
            if adds_root {
                let node = |joint: usize| self.model.nodes[joint].index;
                let adopted: Vec<usize> = root.adopted.iter().copied().map(node).collect();
                let world = root.parent.map_or_else(Affine::identity, |parent| self.model.rest_world()[parent]);
                document.add_root(root.parent.map(node), &adopted, world)?;
            }
            Ok(document)
        };
        self.editions.0[kept][usize::from(adds_root)].get_or_init(make).as_ref().map_err(Clone::clone)
    }
}

/// A channel's joint, and whether it moves that joint rather than turns it.
fn property(channel: &Channel) -> (usize, bool) {
    let values = if let Values::Cubic(values) = &channel.values { values } else { &channel.values };
    (channel.joint, matches!(values, Values::Translations(_)))
}
