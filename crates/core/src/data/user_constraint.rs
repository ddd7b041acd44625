//! What a user asks of a motion, such as a pinned hand, as plain data for every frame.
//!
//! Edits in time and space carry user constraints along without knowing what they ask, and `constrain` turns them into
//! terms for the solver. So whatever changes from frame to frame, or moves with the scene, belongs in a [`Target`].

use crate::math::shape::Shape;
use crate::math::{Quat, Rigid, Vec3};

/// Something that one bone of a target body must do.
#[derive(Debug, Clone, PartialEq)]
pub struct UserConstraint {
    pub kind: UserConstraintKind,
    pub bone: usize,
    /// The point of the bone that it is about, in the bone's anatomical frame.
    pub point: Vec3,
    /// How a warning names it, such as `the pin of rightHand`.
    pub label: String,
    /// A target for each frame of the clip.
    pub targets: Vec<Target>,
}

/// What a [`UserConstraint`] makes of its targets. A mirror leaves it as it is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum UserConstraintKind {
    /// The point is at the target.
    Place,
    /// The point is above or below the target.
    Footprint,
    /// The point is on a shape that lies at the target.
    Locus(Shape),
    /// The bone is turned as the target is.
    Orientation,
    /// The point is an axis of the bone, which points at the target.
    Look,
    /// The bone keeps the rotation on its parent that it has before the solve.
    Key,
    /// The centre of mass is at the target.
    Mass,
    /// The centre of mass is over what carries the body.
    Balance,
    /// This joint of the model has no bone, and a key that key reduction must keep.
    Extra(usize),
}

/// A [`UserConstraint`] in one frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Target {
    /// The target on the stage. Give a direction as its Y or Z axis: those are the ones that a mirror reflects.
    pub place: Rigid,
    /// From 0, where the user constraint is idle and its place means nothing, to 1.
    pub weight: f32,
}

impl Target {
    pub const IDLE: Self = Self {
        place: Rigid {
            translation: Vec3::new(0.0, 0.0, 0.0),
            rotation: Quat::new_unchecked(nalgebra::Quaternion::new(1.0, 0.0, 0.0, 0.0)),
        },
        weight: 0.0,
    };
}
