//! The bone that carries the body's travel.

use super::Travel;
use crate::data::clip::Track;
use crate::data::model::Model;
use crate::error::{Error, Result};
use crate::math::Rigid;
use crate::target::TargetBody;
use crate::wording::quote;

/// A root is this near the floor, in metres on the stage.
const ON_THE_FLOOR: f32 = 0.1;

/// Where a character's root bone is, or where one would go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Root {
    /// A root that the character lacks has the index after the last joint's.
    pub joint: usize,
    pub parent: Option<usize>,
    /// The joints that a new root takes from its parent; none if the root is the character's own.
    pub adopted: Vec<usize>,
}

impl Root {
    /// The root is the topmost bone on the floor that carries all the `driven` joints and is not one of them. Without
    /// one, it is an armature's node that is called `root`: Blender makes that of an engine's root bone, and back.
    pub fn new(model: &Model, body: &TargetBody, driven: &[usize]) -> Self {
        let skeleton = &model.skeleton;
        let rest = model.skeleton.rest_world();
        let mut carried = vec![0; skeleton.len()];
        driven.iter().flat_map(|&joint| skeleton.lineage(joint)).for_each(|joint| carried[joint] += 1);
        let is_on_floor = |joint: usize| body.stage.point(rest[joint].translation).y.abs() < ON_THE_FLOOR;
        let above = (0..skeleton.len()).filter(|joint| carried[*joint] == driven.len() && !driven.contains(joint));
        let first_bone = above.clone().find(|&joint| model.nodes[joint].is_bone).unwrap_or(usize::MAX);
        let on_floor = above.filter(|&joint| is_on_floor(joint));
        // A new root rests at its parent's origin, so that what it adopts stays as it is.
        let armature = on_floor.clone().rfind(|&joint| joint < first_bone);
        let is_root = |&joint: &usize| skeleton.names()[joint].eq_ignore_ascii_case("root");
        if let Some(joint) = on_floor.clone().find(|&joint| model.nodes[joint].is_bone).or(armature.filter(is_root)) {
            return Self { joint, parent: skeleton.parents()[joint], adopted: Vec::new() };
        }
        let adopted = (0..skeleton.len()).filter(|&joint| skeleton.parents()[joint] == armature && carried[joint] > 0);
        Self { joint: skeleton.len(), parent: armature, adopted: adopted.collect() }
    }

    /// The root that a user has named, which must carry all the `driven` joints.
    pub fn named(joint: usize, model: &Model, driven: &[usize]) -> Result<Self> {
        let skeleton = &model.skeleton;
        let is_carried = |other: usize| skeleton.lineage(other).skip(1).any(|above| above == joint);
        let Some(&left) = driven.iter().find(|&&other| !is_carried(other)) else {
            return Ok(Self { joint, parent: skeleton.parents()[joint], adopted: Vec::new() });
        };
        let [root, left] = [joint, left].map(|joint| quote(&skeleton.names()[joint]));
        Err(Error::invalid(format!("{root} cannot be the root, as {left} does not hang from it"))
            .with_help("name a node above the hips and all the other bones"))
    }

    pub fn is_new(&self) -> bool {
        !self.adopted.is_empty()
    }

    /// The root relative to its parent, when it makes this travel.
    pub fn track(&self, travel: &Travel, model: &Model, body: &TargetBody) -> Track {
        let rest = model.skeleton.rest_world();
        let parent = body.stage.joint(self.parent.map_or(Rigid::identity(), |parent| rest[parent]));
        let root = rest.get(self.joint).map_or(parent, |&root| body.stage.joint(root));
        let local = (0..travel.places.len()).map(|frame| parent.inverse() * travel.at(frame) * root);
        let (translations, rotations) = local.map(|root| (root.translation / body.stage.scale, root.rotation)).unzip();
        Track { translations, rotations }
    }
}
