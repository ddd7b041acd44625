//! Carries a take's scales and morph weights to their namesakes on a character.

use super::Pairing;
use crate::data::deformation::{Curve, Deformation, Morph, MorphTrack, Quantity, at_moments};
use crate::math::best_by;

/// A weight, or a factor on a scale, that stays this near its rest value is at rest.
const LEAST_CHANGE: f32 = 2e-3;

impl Pairing<'_> {
    /// The curves of all that leaves its rest value on the character.
    pub fn curves(&self, deformation: &Deformation) -> Vec<Curve> {
        let moment = |frame: usize| (self.calibration.lead_frames as f64 + frame as f64 * self.step()) as f32;
        let moments: Vec<f32> = (0..self.source.poses.frames()).map(moment).collect();
        let mut curves = Vec::new();
        let mut add = |quantity: Quantity, changes: Vec<f32>| {
            if changes.iter().any(|change| change.abs() >= LEAST_CHANGE) {
                curves.push(Curve { quantity, changes: at_moments(&changes, &moments) });
            }
        };
        for (index, morph) in self.model.morphs.iter().enumerate() {
            let Some(track) = self.track_of(morph, &deformation.morphs) else { continue };
            add(Quantity::Weight(index), track.weights.iter().map(|weight| weight - morph.weight).collect());
        }
        for (paired, factors) in deformation.scales.iter().filter(|_| self.performer.is_some()) {
            let joint = (0..self.joints.len()).find(|&joint| self.namesake(joint) == Some(*paired));
            let Some(joint) = joint.filter(|&joint| !self.is_root(joint, *paired)) else { continue };
            // A node scales only along its own axes, so each takes the stretch that there is in its direction.
            let shares = self.axes(joint, *paired).to_rotation_matrix().into_inner().map(|cosine| cosine * cosine);
            for axis in 0..3 {
                add(Quantity::Scale { joint, axis }, factors.iter().map(|all| (shares * all)[axis] - 1.0).collect());
            }
        }
        curves
    }

    /// The take's morph target of the same name: on the mesh of the same name, or else on any.
    fn track_of<'a>(&self, morph: &Morph, tracks: &'a [MorphTrack]) -> Option<&'a MorphTrack> {
        // Some exporters put the deformer's name and a dot before each name.
        let extends = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|start| start.ends_with('.'));
        let is_alike = |name: &str| name == morph.name || extends(name, &morph.name) || extends(&morph.name, name);
        let node = &self.model.skeleton.names()[morph.joint];
        best_by(tracks.iter().filter(|track| is_alike(&track.name)), |track| {
            2.0 * f32::from(track.name == morph.name) + f32::from(track.node == *node)
        })
    }
}
