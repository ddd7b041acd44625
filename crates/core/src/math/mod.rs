//! Vectors, rotations and the little linear algebra that the solver needs.
//!
//! Everything is right-handed, with Y up.

pub(crate) mod banded;
pub mod curve;
pub mod fairing;
pub mod hull;
pub mod lanes;
pub mod mass;
mod order;
pub mod patch;
mod quick;
pub mod rotation;
pub mod shape;
pub mod signal;
pub mod solid;
mod transform;
pub mod two_bone;

pub use order::{best_by, sort_by_rank, sort_by_score};
pub use quick::{product, turned};
pub use transform::{Affine, Rigid, Trs};

/// A point or a direction.
pub type Vec3 = nalgebra::Vector3<f32>;
/// A rotation.
pub type Quat = nalgebra::UnitQuaternion<f32>;
pub type Mat3 = nalgebra::Matrix3<f32>;

/// The axes of a body that stands at the origin as glTF asks.
pub const LEFT: Vec3 = Vec3::new(1.0, 0.0, 0.0);
pub const UP: Vec3 = Vec3::new(0.0, 1.0, 0.0);
pub const FORWARD: Vec3 = Vec3::new(0.0, 0.0, 1.0);

/// The direction of a vector, or zero if it has none.
#[inline]
pub fn unit(vector: Vec3) -> Vec3 {
    vector.try_normalize(1e-15).unwrap_or_default()
}

/// The part of a vector that is perpendicular to a unit axis.
#[inline]
pub(crate) fn reject(vector: Vec3, axis: Vec3) -> Vec3 {
    vector - axis * vector.dot(&axis)
}

#[inline]
pub fn horizontal(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, 0.0, vector.z)
}

/// The angle between two vectors of any length; zero if either has none.
#[inline]
pub fn angle_between(a: Vec3, b: Vec3) -> f32 {
    atan2(a.cross(&b).norm(), a.dot(&b))
}

/// A least-squares fit of `atan(t) / t` in powers of `t²`, from 0 to 1.
const ARCTANGENT: [f32; 8] =
    [0.9999992, -0.33329538, 0.19943078, -0.13892025, 0.09601612, -0.055381067, 0.0215088, -0.0039601275];

/// As [`f32::atan2`] to within a rounding or two, without branches or a call, and so several times faster.
#[inline]
pub fn atan2(y: f32, x: f32) -> f32 {
    use std::f32::consts::{FRAC_PI_2, PI};
    let is_steep = y.abs() > x.abs();
    let (small, large) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let slope = if large == 0.0 { 0.0 } else { small / large };
    let square = slope * slope;
    let pair = |first: usize| ARCTANGENT[first] + ARCTANGENT[first + 1] * slope * slope;
    let fourth = square * square;
    let angle = slope * (pair(0) + pair(2) * fourth + (pair(4) + pair(6) * fourth) * (fourth * fourth));
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    (if x < 0.0 { PI - angle } else { angle }).copysign(y)
}

/// The mean of some points, or the origin if there are none.
pub fn centroid(points: impl IntoIterator<Item = Vec3>) -> Vec3 {
    let (sum, count) = points.into_iter().fold((Vec3::zeros(), 0), |(sum, count), point| (sum + point, count + 1));
    sum / count.max(1) as f32
}

/// The point of a segment that is nearest to `point`, and how far along it lies, from 0 to 1.
pub fn nearest_on_segment(point: Vec3, start: Vec3, end: Vec3) -> (Vec3, f32) {
    let span = end - start;
    let along = ((point - start).dot(&span) / span.norm_squared().max(1e-20)).clamp(0.0, 1.0);
    (start + span * along, along)
}

/// The six directions along the coordinate axes.
pub fn axes() -> [Vec3; 6] {
    [UP, FORWARD, LEFT, -UP, -FORWARD, -LEFT]
}

/// The coordinate axis that points most nearly along a direction.
pub fn nearest_axis(direction: Vec3) -> Vec3 {
    best_by(axes(), |axis| axis.dot(&direction)).unwrap_or(UP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_arctangent_agrees_all_the_way_round() {
        for angle in (-3141..=3141).map(|step| step as f32 / 1000.0) {
            assert!((atan2(3.0 * angle.sin(), 3.0 * angle.cos()) - angle).abs() < 5e-7, "{angle}");
        }
        assert_eq!(atan2(0.0, 0.0), 0.0);
    }
}
