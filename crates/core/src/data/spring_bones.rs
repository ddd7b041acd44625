//! The spring bones that a VRM avatar declares, in the file's own terms.

use crate::math::Vec3;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SpringBones {
    pub springs: Vec<Spring>,
    pub colliders: Vec<Collider>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Spring {
    /// Each is below the one before, and the last only marks the end. A single one swings with all that it carries.
    pub joints: Vec<SpringJoint>,
    /// The joint whose motion the spring does not feel.
    pub centre: Option<usize>,
    /// Indices of the avatar's colliders.
    pub colliders: Vec<usize>,
}

/// A player moves the bone's end by the stiffness and by the gravity, as speeds, in each of its frames.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SpringJoint {
    pub joint: usize,
    pub stiffness: f32,
    /// The pull of gravity, in the world.
    pub gravity: Vec3,
    /// The share of its speed that the end loses in a frame.
    pub drag: f32,
    pub radius: f32,
}

/// A capsule in the space of a joint's node; a sphere, if its ends are the same.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Collider {
    pub joint: usize,
    pub ends: [Vec3; 2],
    pub radius: f32,
}
