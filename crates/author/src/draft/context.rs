//! The character that a draft is on: its joints by name, and its world.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use retarget_core::anatomy::limits::Range;
use retarget_core::anatomy::{Limb, LimbKind, Role};
use retarget_core::data::model::Model;
use retarget_core::error::{Error, Result};
use retarget_core::math::Vec3;
use retarget_core::target::TargetBody;
use retarget_core::wording::{nearest, quote};
use retarget_formats::files::Files;

use super::Draft;

/// Puts a file's take, or one of its animations and actors, on the target body, with the corrections in some maps. It
/// returns the length of the take's legs as well.
type Opener<'a> = dyn Fn(&Path, Option<&str>, Option<&str>, &[PathBuf]) -> Result<(Draft, f32)> + 'a;

/// What an op can look up.
pub struct Context<'a> {
    pub model: &'a Model,
    pub body: &'a TargetBody,
    /// Where the files that an op names are read from.
    pub files: &'a dyn Files,
    pub open: &'a Opener<'a>,
    /// Aligns a cycle that has been cut from the clip, as the options ask.
    pub align_cycle: &'a dyn Fn(&mut Draft),
    /// The length of the performer's legs, in the take's units.
    pub performer_leg: f32,
    /// Where the origin of the capture is on the stage, if the take kept it; else zero.
    pub origin: Vec3,
    /// The ranges of the joints that differ from the usual.
    pub ranges: &'a BTreeMap<Role, Range>,
    /// False for a plain transfer.
    pub holds_contacts: bool,
}

/// What the name of a joint means.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Named {
    /// A bone of the target body's rig.
    Bone(usize),
    /// A joint of the model's skeleton that has no part in the rig, such as a tail's.
    Extra(usize),
}

impl Context<'_> {
    /// Finds a role, by its VRM name, or else a node. The error's place is the key `joint`.
    pub fn joint(&self, name: &str) -> Result<Named> {
        let rig = &self.body.rig;
        let names = self.model.skeleton.names();
        let roles = rig.bone_map.roles();
        let role = Role::named(name);
        let of_role = roles.iter().find(|(known, _)| Some(*known) == role).map(|&(_, bone)| Named::Bone(bone));
        // A mesh often shares its bone's name.
        let namesakes = (0..names.len()).filter(|&joint| !name.is_empty() && names[joint] == name);
        let of_node = namesakes.min_by_key(|&joint| !self.model.nodes[joint].is_bone).map(|joint| {
            rig.bones.iter().position(|bone| bone.joint == joint).map_or(Named::Extra(joint), Named::Bone)
        });
        of_role.or(of_node).ok_or_else(|| {
            let choices = roles.iter().map(|(role, _)| role.to_string()).chain(names.iter().cloned());
            let cause = match role {
                Some(role) => format!("the character has no {role}"),
                None => format!("{} is neither a role nor a node of the character", quote(name)),
            };
            let help = match nearest(name, choices) {
                Some(nearest) => format!("the nearest is {nearest}"),
                None => "`retarget inspect CHARACTER --write-map new.toml` lists its roles and nodes".to_owned(),
            };
            Error::invalid(cause).at("joint").with_help(help)
        })
    }

    /// As [`joint`](Self::joint), for an op that works on the body alone.
    pub fn bone(&self, name: &str) -> Result<usize> {
        let joint = match self.joint(name)? {
            Named::Bone(bone) => return Ok(bone),
            Named::Extra(joint) => joint,
        };
        let rig = &self.body.rig;
        let carrier = self.body.carriers[joint];
        let role = rig.bone_map.roles().into_iter().find(|&(_, bone)| Some(bone) == carrier);
        Err(Error::invalid(format!("{} is no bone of the body", quote(name)))
            .at("joint")
            .with_help(format!("the nearest is {}", role.map_or(Role::Hips, |(role, _)| role))))
    }

    /// A bone and a point in its frame: the origin of a [bone](Self::bone), or the middle of a palm's skin.
    pub fn spot(&self, name: &str) -> Result<(usize, Vec3)> {
        let limbs = &self.body.rig.bone_map.limbs;
        let is_named = |arm: &Limb| arm.kind == LimbKind::Arm && name.strip_suffix("Palm") == Some(arm.side.name());
        match limbs.iter().position(is_named) {
            Some(arm) => Ok((limbs[arm].last(), self.body.palm_skin(arm))),
            None => Ok((self.bone(name)?, Vec3::zeros())),
        }
    }

    /// A point of the character's world, on the stage.
    pub fn point(&self, world: [f32; 3]) -> Vec3 {
        self.body.stage.point(world.into())
    }

    /// An offset in the character's world, on the stage.
    pub(crate) fn vector(&self, world: [f32; 3]) -> Vec3 {
        self.body.stage.turn * Vec3::from(world) * self.body.stage.scale
    }

    /// The acceleration of gravity in the character's world, on the stage.
    pub(crate) fn gravity(&self) -> f32 {
        self.length(9.81)
    }

    /// A length in the character's world, on the stage.
    pub fn length(&self, world: f32) -> f32 {
        world * self.body.stage.scale
    }
}
