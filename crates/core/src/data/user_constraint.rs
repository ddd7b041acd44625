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

impl UserConstraint {
    /// This for a clip of which each frame is one of the old clip's, moved.
    pub fn excerpt(&self, sources: &[(usize, Rigid)]) -> Self {
        let target = |&(frame, moved): &(usize, Rigid)| Target {
            place: moved * self.targets[frame].place,
            ..self.targets[frame]
        };
        Self { targets: sources.iter().map(target).collect(), label: self.label.clone(), ..*self }
    }

    /// Whether it has any say in a frame's pose.
    pub fn applies_in(&self, frame: usize) -> bool {
        self.targets[frame].weight > 0.0 && self.kind != UserConstraintKind::Event
    }

    pub fn cut(&self, frames: &std::ops::Range<usize>) -> Self {
        Self { targets: self.targets[frames.clone()].to_vec(), label: self.label.clone(), ..*self }
    }
}

/// What a [`UserConstraint`] makes of its targets. A mirror leaves it as it is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum UserConstraintKind {
    /// The point is at the target.
    Place,
    /// As [`Place`](Self::Place), but the base motion has yet to be posed for it.
    Pin,
    /// The point is above or below the target.
    Footprint,
    /// The point is on a shape that lies at the target.
    Locus(Shape),
    /// The bone is turned as the target is.
    Orientation,
    /// The point is an axis of the bone, which points at the target.
    Look,
    /// The solve turns the bone on its parent by just the rotation vector that the point holds, in the bone's frame.
    Key,
    /// The centre of mass is at the target.
    Mass,
    /// The centre of mass is over what carries the body.
    Balance,
    /// This joint of the model has no bone, and a key that key reduction must keep.
    Extra(usize),
    /// Nothing is asked of the body. The label names an event for the game.
    Event,
}

/// A [`UserConstraint`] in one frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Target {
    /// The target on the stage. Give a direction as its Y or Z axis: those are the ones that a mirror reflects.
    pub place: Rigid,
    /// At 1 the user constraint holds. Below that it eases in or out, and at 0 its place means nothing.
    pub weight: f32,
}

impl UserConstraintKind {
    /// Whether it says where the point is.
    pub fn is_on_place(self) -> bool {
        matches!(self, Self::Place | Self::Pin | Self::Locus(_))
    }
}

impl Target {
    pub fn holds(&self) -> bool {
        self.weight >= 1.0
    }

    pub const IDLE: Self = Self {
        place: Rigid {
            translation: Vec3::new(0.0, 0.0, 0.0),
            rotation: Quat::new_unchecked(nalgebra::Quaternion::new(1.0, 0.0, 0.0, 0.0)),
        },
        weight: 0.0,
    };
}
