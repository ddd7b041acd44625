//! What an animation does to a skin without moving a joint: it scales joints, and it weighs morph targets.

use std::ops::Range;

use crate::math::Vec3;

/// The scales and morph weights of a take. Each list holds a value for every frame, or one that never changes.
#[derive(Debug, Clone, Default)]
pub struct Deformation {
    /// Each joint that leaves its rest scale, with the factors on that scale.
    pub scales: Vec<(usize, Vec<Vec3>)>,
    pub morphs: Vec<MorphTrack>,
}

/// The weights of one of a take's morph targets.
#[derive(Debug, Clone)]
pub struct MorphTrack {
    /// The name of the node that shows the mesh.
    pub node: String,
    pub name: String,
    pub weights: Vec<f32>,
}

/// One of a character's morph targets.
#[derive(Debug, Clone)]
pub struct Morph {
    /// The node that shows the mesh.
    pub joint: usize,
    pub name: String,
    /// The weight at rest.
    pub weight: f32,
}

/// One number of a character through time.
#[derive(Debug, Clone)]
pub struct Curve {
    pub quantity: Quantity,
    /// For each frame, how far the number is from its rest value.
    pub changes: Vec<f32>,
}

/// What a [`Curve`] changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    /// The factor on a joint's rest scale along one of its axes.
    Scale { joint: usize, axis: usize },
    /// The weight of the morph target with this index in the model.
    Weight(usize),
}

impl Deformation {
    /// Some of its frames, at least one.
    pub fn part(&self, frames: &Range<usize>) -> Self {
        fn of<T: Clone>(values: &[T], frames: &Range<usize>) -> Vec<T> {
            values.get(frames.clone()).unwrap_or(values).to_vec()
        }
        let morph = |all: &MorphTrack| MorphTrack { weights: of(&all.weights, frames), ..all.clone() };
        Self {
            scales: self.scales.iter().map(|(joint, factors)| (*joint, of(factors, frames))).collect(),
            morphs: self.morphs.iter().map(morph).collect(),
        }
    }
}

/// Evenly spaced values at some moments, which are in frames. Straight lines never overshoot a weight's range.
pub fn at_moments(values: &[f32], moments: &[f32]) -> Vec<f32> {
    let at = |frame: f32| values[(frame as usize).min(values.len() - 1)];
    moments.iter().map(|&moment| at(moment) + (at(moment + 1.0) - at(moment)) * moment.fract()).collect()
}
