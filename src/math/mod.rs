//! Vectors, rotations and the little linear algebra that the solver needs.
//!
//! Everything is right-handed, with Y up.

pub(crate) mod banded;
pub(crate) mod hull;
pub(crate) mod rotation;
pub(crate) mod signal;
mod transform;

pub(crate) use transform::{Affine, Rigid, Trs};

/// A point or a direction.
pub type Vec3 = nalgebra::Vector3<f32>;
/// A rotation.
pub type Quat = nalgebra::UnitQuaternion<f32>;
pub(crate) type Mat3 = nalgebra::Matrix3<f32>;

/// The axes of a body that stands at the origin as glTF asks.
pub(crate) const LEFT: Vec3 = Vec3::new(1.0, 0.0, 0.0);
pub(crate) const UP: Vec3 = Vec3::new(0.0, 1.0, 0.0);
pub(crate) const FORWARD: Vec3 = Vec3::new(0.0, 0.0, 1.0);

/// The direction of a vector, or zero if it has none.
#[inline]
pub(crate) fn unit(vector: Vec3) -> Vec3 {
    vector.try_normalize(1e-15).unwrap_or_default()
}

/// The part of a vector that is perpendicular to a unit axis.
#[inline]
pub(crate) fn reject(vector: Vec3, axis: Vec3) -> Vec3 {
    vector - axis * vector.dot(&axis)
}

#[inline]
pub(crate) fn horizontal(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, 0.0, vector.z)
}

/// The angle between two vectors of any length; zero if either has none.
#[inline]
pub(crate) fn angle_between(a: Vec3, b: Vec3) -> f32 {
    a.cross(&b).norm().atan2(a.dot(&b))
}

/// The mean of some points, or the origin if there are none.
pub(crate) fn centroid(points: impl IntoIterator<Item = Vec3>) -> Vec3 {
    let (sum, count) = points.into_iter().fold((Vec3::zeros(), 0), |(sum, count), point| (sum + point, count + 1));
    sum / count.max(1) as f32
}

/// The point of a segment that is nearest to `point`, and how far along it lies, from 0 to 1.
pub(crate) fn nearest_on_segment(point: Vec3, start: Vec3, end: Vec3) -> (Vec3, f32) {
    let span = end - start;
    let along = ((point - start).dot(&span) / span.norm_squared().max(1e-20)).clamp(0.0, 1.0);
    (start + span * along, along)
}

/// The six directions along the coordinate axes.
pub(crate) fn axes() -> [Vec3; 6] {
    [UP, FORWARD, LEFT, -UP, -FORWARD, -LEFT]
}

/// The coordinate axis that points most nearly along a direction.
pub(crate) fn nearest_axis(direction: Vec3) -> Vec3 {
    best_by(axes(), |axis| axis.dot(&direction)).unwrap_or(UP)
}

/// The item with the highest score; the first of equals.
pub(crate) fn best_by<T>(items: impl IntoIterator<Item = T>, mut score: impl FnMut(&T) -> f32) -> Option<T> {
    let scored = items.into_iter().map(|item| (score(&item), item));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, item)| item)
}
