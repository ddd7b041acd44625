//! What a character's skin shows of one joint.

use crate::math::{Mat3, Vec3};

/// Flat skin counts as having this share of its variance in every direction.
const THINNEST: f32 = 0.02;
/// Skin is on one side of a plane if its centre is this many of its standard deviations from it.
const ASIDE: f32 = 0.7;

/// The part of the skin that a joint moves.
#[derive(Debug, Clone, Default)]
pub struct Flesh {
    /// The vertices that follow it more than any other joint, in the world.
    pub points: Vec<Vec3>,
    /// The area that it moves, shared by weight. Slight weights do not count.
    pub area: f32,
    /// The mean and the covariance of all that it moves, however slightly.
    pub centre: Vec3,
    pub covariance: Mat3,
    /// The other joints whose skin runs into this, each with the area that the two share.
    pub seams: Vec<(usize, f32)>,
}

impl Flesh {
    /// The root mean square of the skin's distance from its centre.
    pub fn radius(&self) -> f32 {
        self.covariance.trace().max(0.0).sqrt()
    }

    /// The standard deviation of the skin along a unit vector.
    pub fn spread(&self, direction: Vec3) -> f32 {
        direction.dot(&(self.covariance * direction)).max(0.0).sqrt()
    }

    /// The side of a plane that it is on: 1, -1, or 0 if it lies across the plane.
    pub fn side(&self, normal: Vec3, origin: Vec3) -> i8 {
        let offset = normal.dot(&(self.centre - origin));
        if self.area > 0.0 && offset.abs() > ASIDE * self.spread(normal) { offset.signum() as i8 } else { 0 }
    }

    /// The squared Mahalanobis distance of a point: about 3 at the joint or the tip of a long bone.
    pub fn remoteness(&self, point: Vec3) -> f32 {
        let radius = self.radius();
        let shape = self.covariance / (radius * radius) + Mat3::identity() * THINNEST;
        let offset = (point - self.centre) / radius;
        shape.try_inverse().map(|inverse| offset.dot(&(inverse * offset))).filter(|it| it.is_finite()).unwrap_or(1e9)
    }

    /// The area that it shares with another joint.
    pub fn seam(&self, other: usize) -> f32 {
        self.seams.iter().find(|(joint, _)| *joint == other).map_or(0.0, |&(_, area)| area)
    }
}
