//! The working state that every op changes, and the changes that several ops share. Nothing here knows of an op.
//!
//! | File | Job |
//! |---|---|
//! | `context`, `ground` | The character and the ground mesh that a [`Draft`] is on |
//! | `time` | A recipe's [`Time`]s as frames |
//! | `resample`, `looping` | Cutting, retiming, closing and repeating a draft |
//! | `mix`, `likeness` | Blending and joining two drafts, and finding where their frames match |
//! | `moves`, `stances` | Moving the body and its footprints over the floor, and finding its steps |
//! | `posing`, `displace` | IK on one frame, and offsets of one joint over many |
//! | `extra`, `curves` | The joints that have no part in the rig, and scales and morph weights |
//! | `authoring` | Easing and user constraints, for the ops that pose the body |
//! | `pins`, `solving` | Posing the body for its pins, and the one solve that follows all edits |

pub(crate) mod authoring;
pub(crate) mod context;
mod curves;
pub(crate) mod displace;
mod extra;
pub(crate) mod ground;
pub(crate) mod likeness;
pub(crate) mod looping;
pub(crate) mod mix;
pub(crate) mod moves;
mod pins;
pub(crate) mod posing;
mod resample;
mod solving;
pub(crate) mod stances;
pub(crate) mod time;

use std::path::PathBuf;

pub use self::context::Context;
pub(crate) use self::likeness::Features;
pub(crate) use self::mix::Mask;
pub use self::time::Time;

use retarget_core::data::cycle;
use retarget_core::data::deformation::Curve;
use retarget_core::data::extra::Extra;
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::UserConstraint;
use retarget_core::error::Warning;
use retarget_core::math::{Rigid, Vec3, rotation};
use retarget_core::retarget::constrain::End;
use retarget_core::source::contact::Contacts;
use retarget_core::source::motion::SourceMotion;

/// Two poses are alike if no bone differs by more than this, in metres and in radians.
const SAME_PLACE: f32 = 0.005;
const SAME_TURN: f32 = 0.01;

/// A take on a target body. All of its parts have the same frames.
#[derive(Debug, Clone)]
pub struct Draft {
    pub name: String,
    /// What the result is measured against, and drawn beside.
    pub source: SourceMotion,
    /// The supports and touches, in the source motion's space.
    pub contacts: Contacts,
    /// The target body's bones on the stage. Until the solve these are the base motion, which is all that ops change.
    pub poses: WorldClip,
    pub extras: Vec<Extra>,
    /// The scales and morph weights that leave their rest values.
    pub curves: Vec<Curve>,
    /// The extra joints that springs have moved.
    pub swung: Vec<usize>,
    pub user_constraints: Vec<UserConstraint>,
    /// The curves that the travel was bent along, or that show its ground, as points on the stage. They are only drawn.
    pub paths: Vec<Vec<Vec3>>,
    /// The file of the mesh that the body is on, if it is not on the floor.
    pub ground: Option<PathBuf>,
    /// The frame after which the body is a ragdoll.
    pub limp_from: Option<usize>,
    pub warnings: Vec<Warning>,
    /// What the ops chose by themselves, in words.
    pub choices: Vec<String>,
    /// What `trim` has cut off before the first frame and after the last, each with that frame; or nothing.
    pub margins: Vec<Draft>,
    /// The first and the last pose of finished animation, as they were before any edit.
    pub ends: Vec<End>,
    /// Whether it still starts with the heading that an animator gave it.
    pub keeps_heading: bool,
    /// The outcome of the solve; none before it, or if it held no contacts.
    pub solved: Option<Solved>,
}

/// What is known of a draft whose poses are solved.
#[derive(Debug, Clone)]
pub struct Solved {
    /// The poses before the solve; none if they were the plain transfer, which is quick to make again.
    pub plain: Option<WorldClip>,
    pub unmet: Vec<Warning>,
}

impl Draft {
    pub fn new(name: &str, source: SourceMotion, contacts: Contacts, poses: WorldClip, warnings: Vec<Warning>) -> Self {
        let (extras, curves, swung, user_constraints, paths, ground, limp_from, choices, margins, solved) =
            Default::default();
        Self {
            name: name.to_owned(),
            source,
            contacts,
            poses,
            extras,
            curves,
            swung,
            user_constraints,
            paths,
            ground,
            limp_from,
            warnings,
            choices,
            margins,
            ends: Vec::new(),
            keeps_heading: false,
            solved,
        }
    }

    pub fn frames(&self) -> usize {
        self.poses.frames()
    }

    /// Whether the last frame is the first again, wherever on the floor.
    pub fn ends_match(&self) -> bool {
        let first = self.poses.frame(0);
        let last = self.poses.frame(self.frames() - 1);
        self.frames() > 2 && are_alike(first, last, cycle::step(first[0], last[0]))
    }
}

/// Whether one pose, after a `step`, is another.
fn are_alike(pose: &[Rigid], other: &[Rigid], step: Rigid) -> bool {
    pose.iter().zip(other).all(|(&bone, other)| {
        let moved = step * bone;
        (moved.translation - other.translation).norm() < SAME_PLACE
            && rotation::distance(moved.rotation, other.rotation) < SAME_TURN
    })
}
