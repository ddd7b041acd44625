//! `ragdoll`: from some moment on, the body is limp and falls.

#[cfg(feature = "ragdoll")]
mod aftermath;
#[cfg(feature = "ragdoll")]
mod fall;

use std::path::{Path, PathBuf};

use retarget_core::error::Result;
use serde::Deserialize;

use super::Phase;
use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Lets the body go limp with the velocities that it has, or after a hit. The fall replaces the rest of the clip.
///
/// It runs after all other edits but springs, wherever it stands among them. It needs the cargo feature `ragdoll`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Ragdoll {
    /// When the body goes limp, in the finished clip.
    pub from: Time,
    /// How long the clip goes on after that, in seconds; until the body is at rest, if none.
    pub duration: Option<f32>,
    /// The role, or the node, that takes the impulse; the chest, if none.
    pub joint: Option<String>,
    /// A hit in the character's world, in newton seconds on a body of 70 kg.
    pub impulse: Option<[f32; 3]>,
    /// An OBJ or a glTF file to fall on, in the character's world; that of a [`Terrain`](crate::edit::Terrain), if none.
    pub mesh: Option<PathBuf>,
    /// The friction of the ground; 0.7, if none.
    pub friction: Option<f32>,
    /// How much tension is left in the muscles: 0 is a sack. 1, if none.
    pub tone: Option<f32>,
    /// A factor on gravity; 1, if none.
    pub gravity: Option<f32>,
}

impl Ragdoll {
    /// Goes limp at this time.
    pub fn new(from: impl Into<Time>) -> Self {
        let (duration, joint, impulse, mesh, friction, tone, gravity) = Default::default();
        Self { from: from.into(), duration, joint, impulse, mesh, friction, tone, gravity }
    }
}

impl Apply for Ragdoll {
    #[cfg(feature = "ragdoll")]
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        self.fall(draft, context)
    }

    #[cfg(not(feature = "ragdoll"))]
    fn apply(&self, _: &mut Draft, _: &Context) -> Result<()> {
        Err(retarget_core::error::Error::unsupported("this build has no ragdolls")
            .with_help("build it with the feature ragdoll"))
    }

    fn phase(&self) -> Phase {
        Phase::Fall
    }

    fn files(&self) -> Vec<&Path> {
        self.mesh.as_deref().into_iter().collect()
    }

    fn locate(&mut self, folder: &Path) {
        self.mesh = self.mesh.as_ref().map(|mesh| crate::edit::located(folder, mesh));
    }
}
