//! A body's mass as a point on each of its bones.

use super::{Rigid, Vec3};

/// The mass of one bone, with its fingers if it is a hand.
#[derive(Debug, Clone, Copy)]
pub struct Mass {
    pub bone: usize,
    /// The bone's share of the whole body's mass.
    pub share: f32,
    /// The bone's centre of mass, in its own frame.
    pub centre: Vec3,
}

/// The masses of a body's bones, whose shares sum to one.
#[derive(Debug, Clone)]
pub struct Masses(pub Vec<Mass>);

impl Masses {
    /// The centre of mass of a pose.
    pub fn centre(&self, pose: &[Rigid]) -> Vec3 {
        // Summed about the root, which may be far from the origin.
        let root = pose[0].translation;
        let arm = |mass: &Mass| pose[mass.bone].rotation * mass.centre + (pose[mass.bone].translation - root);
        root + self.0.iter().map(|mass| arm(mass) * mass.share).sum::<Vec3>()
    }
}
