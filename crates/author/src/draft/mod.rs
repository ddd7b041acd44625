//! The working state that every op changes.

pub(crate) mod authoring;
mod bearing;
pub(crate) mod context;
mod extra;
pub(crate) mod ground;
pub(crate) mod likeness;
mod local;
pub(crate) mod mix;
pub(crate) mod moves;
pub(crate) mod posing;
mod resample;
pub(crate) mod time;

use std::path::PathBuf;

pub use self::authoring::Solved;
pub use self::context::Context;
pub(crate) use self::likeness::Features;
pub(crate) use self::mix::Mask;
pub use self::time::Time;

use retarget_core::data::cycle;
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::UserConstraint;
use retarget_core::error::Warning;
use retarget_core::math::{Rigid, Vec3, rotation};
use retarget_core::source::contact::Contacts;
use retarget_core::source::motion::SourceMotion;

/// An edited loop is still one if no bone ends farther than this from how it began, in metres and in radians.
const SAME_PLACE: f32 = 0.005;
const SAME_TURN: f32 = 0.01;

/// A take on a target body, before the solve. All of its parts have the same frames.
#[derive(Debug, Clone)]
pub struct Draft {
    pub name: String,
    /// What the result is measured against, and drawn beside.
    pub source: SourceMotion,
    /// In the source motion's space.
    pub contacts: Contacts,
    /// The target body's bones on the stage.
    pub poses: WorldClip,
    pub extras: Vec<Extra>,
    /// The joints among those that springs have moved.
    pub swung: Vec<usize>,
    pub user_constraints: Vec<UserConstraint>,
    /// The curves that the travel was bent along, or that show its ground, as points on the stage. They are only drawn.
    pub paths: Vec<Vec<Vec3>>,
    /// The file of the mesh that the body is on, if it is not on the floor.
    pub ground: Option<PathBuf>,
    /// The frame after which the body is a ragdoll.
    pub limp_from: Option<usize>,
    pub warnings: Vec<Warning>,
    /// None until the poses are solved, and again once an op has left them unsolved.
    pub solved: Option<Solved>,
}

/// The motion of a joint that has no part in the rig.
#[derive(Debug, Clone)]
pub struct Extra {
    /// Of the model's skeleton.
    pub joint: usize,
    /// For each frame, a change from what the joint would do otherwise, in its own space.
    pub changes: Vec<Rigid>,
}

impl Draft {
    pub fn new(name: &str, source: SourceMotion, contacts: Contacts, poses: WorldClip, warnings: Vec<Warning>) -> Self {
        let (extras, swung, user_constraints, paths, ground, limp_from, solved) = Default::default();
        Self {
            name: name.to_owned(),
            source,
            contacts,
            poses,
            extras,
            swung,
            user_constraints,
            paths,
            ground,
            limp_from,
            warnings,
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
        let step = cycle::step(first[0], last[0]);
        let is_back = |(first, last): (&Rigid, &Rigid)| {
            let moved = step * *first;
            (moved.translation - last.translation).norm() < SAME_PLACE
                && rotation::distance(moved.rotation, last.rotation) < SAME_TURN
        };
        self.frames() > 2 && first.iter().zip(last).all(is_back)
    }
}
