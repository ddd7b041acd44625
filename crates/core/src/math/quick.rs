//! The two products of rotations that inner loops are made of, each in one vector register.
//!
//! The compiler leaves nalgebra's own mostly scalar. Elsewhere the operators read better, and give the same to a rounding.

use fearless_simd::prelude::*;
use nalgebra::Quaternion;

use super::lanes::{Quad, quad};
use super::{Quat, Vec3};

/// The product `outer * inner`.
#[inline(always)]
pub fn product(outer: Quat, inner: Quat) -> Quat {
    let (a, b) = (load(outer), load(inner));
    let signed = |lanes: Quad, signs: [f32; 4]| Quad::from_bits(lanes.to_bits() ^ (quad(signs) * 0.0).to_bits());
    let x = pick(a, [0; 4]) * signed(pick(b, [3, 2, 1, 0]), [1.0, -1.0, 1.0, -1.0]);
    let y = pick(a, [1; 4]) * signed(pick(b, [2, 3, 0, 1]), [1.0, 1.0, -1.0, -1.0]);
    let z = pick(a, [2; 4]) * signed(pick(b, [1, 0, 3, 2]), [-1.0, 1.0, 1.0, -1.0]);
    Quat::new_unchecked(Quaternion::from(((pick(a, [3; 4]) * b + x) + (y + z)).to_array()))
}

/// The product `rotation * vector`.
#[inline(always)]
pub fn turned(rotation: Quat, vector: Vec3) -> Vec3 {
    let turn = load(rotation);
    let vector = quad([vector.x, vector.y, vector.z, 0.0]);
    let next = |lanes: Quad| pick(lanes, [1, 2, 0, 3]);
    let cross = |other: Quad| next(turn * next(other) - next(turn) * other);
    let sideways = cross(vector + vector);
    let [x, y, z, _] = (vector + pick(turn, [3; 4]) * sideways + cross(sideways)).to_array();
    Vec3::new(x, y, z)
}

#[inline(always)]
fn load(rotation: Quat) -> Quad {
    quad(rotation.coords.data.0[0])
}

#[inline(always)]
fn pick(lanes: Quad, [a, b, c, d]: [usize; 4]) -> Quad {
    let lanes = lanes.to_array();
    quad([lanes[a], lanes[b], lanes[c], lanes[d]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_agree_with_the_operators() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let [a, b, vector] = [(); 3].map(|()| Vec3::from_fn(|_, _| 4.0 * random.f32() - 2.0));
            let (a, b) = (Quat::from_scaled_axis(a), Quat::from_scaled_axis(b));
            assert!((product(a, b).coords - (a * b).coords).norm() < 1e-6);
            assert!((turned(a, vector) - a * vector).norm() < 2e-6);
        }
    }
}
