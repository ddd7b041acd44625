//! Keyed motion as glTF stores and plays it, in each node's own space and scale.

use crate::math::{Quat, Vec3};

/// Named channels over the nodes of a [`Model`](crate::model::Model).
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Animation {
    pub name: String,
    pub channels: Vec<Channel>,
}

/// The keys of one property of one joint, interpolated linearly.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Channel {
    /// An index into the model's skeleton.
    pub joint: usize,
    /// Seconds, rising; at least one.
    pub times: Vec<f32>,
    pub values: Values,
}

/// One value a key.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Values {
    Translations(Vec<Vec3>),
    Rotations(Vec<Quat>),
}
