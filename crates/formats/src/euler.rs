//! Rotations as Euler angles, for the formats that store them. An order lists the axes from the outermost turn inwards.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use nalgebra::{UnitQuaternion, Vector3};
use retarget_core::math::Quat;

/// The gimbal-lock threshold. Below this cosine of the middle angle, the first and last axes coincide, so the first
/// angle is free.
const LOCKED: f64 = 1e-6;

/// A rotation's Euler angles in radians, indexed by axis. Of all equivalent sets this is the nearest to `previous`, so
/// that a curve editor shows no jumps.
pub(crate) fn nearest(
    turn: UnitQuaternion<f64>,
    [first, middle, last]: [usize; 3],
    previous: Vector3<f64>,
) -> Vector3<f64> {
    let matrix = turn.to_rotation_matrix();
    let sign = if middle == (first + 1) % 3 { 1.0 } else { -1.0 };
    let sine = -sign * matrix[(middle, last)];
    let cosine = matrix[(last, last)];
    let spread = (sine * sine + cosine * cosine).sqrt();
    let mut angles = Vector3::zeros();
    angles[middle] = (sign * matrix[(first, last)]).atan2(spread);
    if spread < LOCKED {
        // The last angle takes up what the first leaves.
        angles[first] = previous[first];
        let left = (about(first, angles[first]) * about(middle, angles[middle])).inverse() * turn;
        angles[last] = 2.0 * left.coords[last].atan2(left.w);
    } else {
        angles[first] = sine.atan2(cosine);
        angles[last] = (-sign * matrix[(first, middle)]).atan2(matrix[(first, first)]);
    }
    if (angles - previous).abs().sum() < FRAC_PI_2 {
        return angles;
    }

    let mut flipped = angles.add_scalar(PI);
    flipped[middle] = PI - angles[middle];
    let [plain, flipped] =
        [angles, flipped].map(|angles| (angles - previous).map(|step| step - TAU * (step / TAU).round()));
    previous + if plain.norm() <= flipped.norm() { plain } else { flipped }
}

/// The rotation that Euler angles stand for.
pub(crate) fn rotation(angles: Vector3<f64>, order: [usize; 3]) -> UnitQuaternion<f64> {
    let [first, middle, last] = order.map(|axis| about(axis, angles[axis]));
    first * middle * last
}

/// A rotation in double precision, which angles near gimbal lock need.
pub(crate) fn precise(rotation: Quat) -> UnitQuaternion<f64> {
    UnitQuaternion::new_normalize(rotation.into_inner().cast())
}

fn about(axis: usize, angle: f64) -> UnitQuaternion<f64> {
    UnitQuaternion::from_axis_angle(&Vector3::ith_axis(axis), angle)
}

#[cfg(test)]
mod tests {
    use retarget_core::math::{Vec3, rotation};

    use super::*;

    #[test]
    fn angles_give_the_rotation_in_every_order_without_jumps_even_through_gimbal_lock() {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let compose = |angles: Vec3| order.map(|axis| rotation::about(Vec3::ith(axis, 1.0), angles[axis]));
            let compose = |angles: Vec3| compose(angles).into_iter().fold(Quat::identity(), |all, turn| all * turn);
            let mut previous = Vector3::zeros();
            for degrees in 0..500 {
                let mut wanted = Vec3::repeat(0.3);
                wanted[order[1]] = (degrees as f32).to_radians();
                previous = nearest(precise(compose(wanted)), order, previous);
                assert!(rotation::distance(compose(previous.cast()), compose(wanted)) < 1e-3, "{order:?} {degrees}");
                assert!((previous.cast() - wanted).norm() < 0.01, "{order:?} {degrees}: {previous}");
            }
        }
    }
}
