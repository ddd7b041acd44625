//! Sets of points that something can be held on.

use super::{FORWARD, LEFT, Rigid, UP, Vec3};

/// A set of points about the origin of some frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// The plane that is perpendicular to Y.
    Plane,
    /// The line along Y.
    Line,
    /// The surface of a sphere with this radius.
    Sphere(f32),
}

impl Shape {
    /// How far a point is from the shape at `place`, along each of the shape's normals there.
    pub fn gaps(self, place: Rigid, point: Vec3) -> impl Iterator<Item = (f32, Vec3)> {
        let offset = point - place.translation;
        let along = |axis: Vec3| Some((offset.dot(&(place.rotation * axis)), place.rotation * axis));
        let gaps = match self {
            Self::Plane => [along(UP), None],
            Self::Line => [along(LEFT), along(FORWARD)],
            Self::Sphere(radius) => [Some((offset.norm() - radius, offset.try_normalize(1e-9).unwrap_or(UP))), None],
        };
        gaps.into_iter().flatten()
    }

    /// The point of the shape at `place` that is nearest to another.
    pub fn nearest(self, place: Rigid, point: Vec3) -> Vec3 {
        self.gaps(place, point).fold(point, |point, (gap, normal)| point - normal * gap)
    }
}
