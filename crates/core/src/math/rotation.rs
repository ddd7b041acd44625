//! Building, splitting and averaging rotations. Degenerate input gives a valid rotation, never NaN.

use nalgebra::{Quaternion, Rotation3, Vector4};

use super::{FORWARD, LEFT, Mat3, Quat, UP, Vec3, atan2, reject, unit};

/// The rotation nearest to four coordinates `x, y, z, w`.
#[inline]
pub fn normalized(coords: Vector4<f32>) -> Quat {
    Quat::try_new(Quaternion::from(coords), 1e-12).unwrap_or_default()
}

/// A turn about a unit axis.
#[inline]
pub fn about(axis: Vec3, angle: f32) -> Quat {
    let (sin, cos) = (angle / 2.0).sin_cos();
    Quat::new_unchecked(Quaternion::from_parts(cos, axis * sin))
}

/// A rotation's axis times its angle, the short way round. It is exact near zero.
#[inline]
pub fn log(rotation: Quat) -> Vec3 {
    unit(rotation.imag()) * (2.0 * atan2(rotation.imag().norm(), rotation.w.abs()) * rotation.w.signum())
}

/// The shortest turn from one direction to another.
#[inline]
pub fn arc(from: Vec3, to: Vec3) -> Quat {
    let lengths = (from.norm_squared() * to.norm_squared()).sqrt();
    let real = lengths + from.dot(&to);
    if real < 1e-6 * lengths {
        return about(perpendicular(from), std::f32::consts::PI);
    }
    normalized(from.cross(&to).push(real) / lengths.max(1e-30))
}

/// Some unit vector at a right angle to this one.
pub fn perpendicular(direction: Vec3) -> Vec3 {
    let other = if direction.x.abs() < direction.y.abs() { LEFT } else { UP };
    direction.cross(&other).try_normalize(1e-15).unwrap_or(FORWARD)
}

/// The rotation that takes `from.0` exactly to `to.0`, and `from.1` as near to `to.1` as that allows.
pub(crate) fn aligning(from: (Vec3, Vec3), to: (Vec3, Vec3)) -> Quat {
    let basis = |(first, second): (Vec3, Vec3)| {
        let x = first.try_normalize(1e-15).unwrap_or(LEFT);
        let y = reject(unit(second), x).try_normalize(1e-4).unwrap_or_else(|| perpendicular(x));
        Mat3::from_columns(&[x, y, x.cross(&y)])
    };
    normalized(
        Quat::from_rotation_matrix(&Rotation3::from_matrix_unchecked(basis(to) * basis(from).transpose())).coords,
    )
}

/// The rotation that takes the first vector of each pair nearest to the second. What they leave open is decided by a
/// `prior` rotation, which counts as much as three pairs of the given length.
pub(crate) fn best_fit(pairs: impl IntoIterator<Item = (Vec3, Vec3)>, prior: Option<(Quat, f32)>) -> Quat {
    let start =
        prior.map_or_else(Mat3::zeros, |(turn, length)| turn.to_rotation_matrix().into_inner() * length * length);
    let sum = pairs.into_iter().fold(start, |sum, (from, to)| sum + to * from.transpose());
    let parts = sum.try_svd(true, true, f32::EPSILON, 64).and_then(|svd| svd.u.zip(svd.v_t));
    let Some((mut left, right)) = parts else { return Quat::identity() };
    // The least certain axis is the one to give up, if the best fit would be a mirror.
    left.set_column(2, &(left.column(2) * (left * right).determinant().signum()));
    normalized(Quat::from_rotation_matrix(&Rotation3::from_matrix_unchecked(left * right)).coords)
}

/// How far a rotation turns about a unit axis, once its swing away from that axis is taken out: -π to π.
#[inline]
pub fn twist(rotation: Quat, axis: Vec3) -> f32 {
    2.0 * atan2(rotation.imag().dot(&axis) * rotation.w.signum(), rotation.w.abs())
}

/// The turn about a unit axis that brings one vector nearest to another: -π to π.
#[inline]
pub fn angle_about(axis: Vec3, from: Vec3, to: Vec3) -> f32 {
    from.cross(&to).dot(&axis).atan2(reject(from, axis).dot(&to))
}

/// `angle`, moved by whole turns to lie nearest to `previous`.
#[inline]
pub fn unwrapped(angle: f32, previous: f32) -> f32 {
    angle - ((angle - previous) / std::f32::consts::TAU).round() * std::f32::consts::TAU
}

/// A rotation with the sign that is nearer to another's, so that the two can be treated as vectors.
#[inline]
pub fn signed_like(rotation: Quat, other: Quat) -> Quat {
    Quat::new_unchecked(*rotation * rotation.dot(&other).signum())
}

/// Normalised linear interpolation, the short way round.
#[inline]
pub fn blend(from: Quat, to: Quat, amount: f32) -> Quat {
    normalized(from.coords * (1.0 - amount) + to.coords * (amount * from.dot(&to).signum()))
}

/// Spherical linear interpolation: along the shorter arc, at an even pace.
#[inline]
pub fn slerp(from: Quat, to: Quat, share: f32) -> Quat {
    /// Above this cosine of the angle between two quaternions (1.8°), a straight blend is exact to single precision,
    /// and the spherical formula is not.
    const STRAIGHT_BLEND_COSINE: f32 = 0.9995;
    let cosine = from.dot(&to);
    let mut weights = [1.0 - share, share];
    if cosine.abs() < STRAIGHT_BLEND_COSINE {
        let angle = cosine.abs().acos();
        weights = weights.map(|weight| (weight * angle).sin());
    }
    Quat::new_normalize(*from * weights[0] + *to * weights[1].copysign(cosine))
}

/// The mean of rotations that lie close together; the identity if there are none.
pub fn mean(rotations: impl IntoIterator<Item = Quat>) -> Quat {
    normalized(
        rotations.into_iter().fold(Vector4::zeros(), |sum, next| sum + next.coords * sum.dot(&next.coords).signum()),
    )
}

/// The mean of the first few rotations of a track, each with its weight. The track has no sign flips.
#[inline]
pub(crate) fn weighted_mean(rotations: &[Quat], weights: &[f32]) -> Quat {
    normalized(rotations.iter().zip(weights).map(|(rotation, &weight)| rotation.coords * weight).sum())
}

/// The angle between two rotations, to within 1% up to 60°. It needs no trigonometry, and is exact near zero.
#[inline]
pub fn distance(a: Quat, b: Quat) -> f32 {
    2.0 * (a.coords - b.coords * a.dot(&b).signum()).norm()
}

/// The angle about the vertical that turns +Z to where a direction points.
pub fn heading(direction: Vec3) -> f32 {
    direction.x.atan2(direction.z)
}

/// The multiple of a `step` that is nearest to an angle.
pub fn snapped(angle: f32, step: f32) -> f32 {
    (angle / step).round() * step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arc_between_opposite_directions_is_a_half_turn() {
        assert!((arc(UP, -UP * 3.0) * UP + UP).norm() < 1e-6);
    }

    #[test]
    fn arc_from_nothing_is_no_turn() {
        assert_eq!(arc(Vec3::zeros(), UP), Quat::identity());
    }

    #[test]
    fn aligning_keeps_the_first_axis_exact() {
        let (first, second) = (Vec3::new(1.0, 2.0, 3.0), Vec3::new(0.0, 1.0, -1.0));
        let turn = aligning((UP, LEFT), (first, second));
        assert!((turn * UP - unit(first)).norm() < 1e-6);
        assert!((turn * LEFT - unit(reject(second, unit(first)))).norm() < 1e-6);
    }

    #[test]
    fn twist_ignores_swing_and_sign() {
        let rotation = about(LEFT, 0.9) * about(UP, -0.4);
        assert!((twist(rotation, UP) + 0.4).abs() < 1e-6);
        assert!((twist(normalized(-rotation.coords), UP) + 0.4).abs() < 1e-6);
    }
}
