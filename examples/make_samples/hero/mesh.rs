//! Closed surfaces lofted through rings of points, and their skin weights.

use std::f64::consts::TAU;

use super::Material;
use super::bones::{self, BONES};
use crate::curve::ease;
use crate::space::{Rotation, Side, Vector, vector};

/// Bones and their shares of a vertex, which add up to 1.
pub type Weights = Vec<(usize, f64)>;

/// A cut through a tube: its centre, its radius along the tube's `across` axis, and its other radius.
pub type Section = (Vector, f64, f64);

pub struct Shape {
    pub points: Vec<Vector>,
    pub triangles: Vec<[usize; 3]>,
}

pub struct Part {
    pub material: &'static str,
    pub shape: Shape,
    pub weights: Vec<Weights>,
}

impl Shape {
    /// Joins rings that wind anticlockwise about the way they advance, and closes both ends.
    pub fn loft(rings: &[Vec<Vector>]) -> Self {
        let (sides, last) = (rings[0].len(), rings.len() - 1);
        let mut points = rings.concat();
        let caps = [points.len(), points.len() + 1];
        points.extend([0, last].map(|ring| rings[ring].iter().sum::<Vector>() / sides as f64));

        let at = |ring: usize, side: usize| ring * sides + side % sides;
        let mut triangles = Vec::new();
        for side in 0..sides {
            triangles.push([caps[0], at(0, side + 1), at(0, side)]);
            for ring in 0..last {
                triangles.push([at(ring, side), at(ring, side + 1), at(ring + 1, side + 1)]);
                triangles.push([at(ring, side), at(ring + 1, side + 1), at(ring + 1, side)]);
            }
            triangles.push([caps[1], at(last, side), at(last, side + 1)]);
        }
        Self { points, triangles }
    }

    pub fn tube(sides: usize, across: Vector, sections: &[Section]) -> Self {
        let ring = |(i, &(centre, width, depth)): (usize, &Section)| {
            let along = sections[(i + 1).min(sections.len() - 1)].0 - sections[i.saturating_sub(1)].0;
            let second = along.cross(&across).normalize();
            let first = second.cross(&along).normalize();
            circle(sides).map(|angle| centre + first * width * angle.cos() + second * depth * angle.sin()).collect()
        };
        Self::loft(&sections.iter().enumerate().map(ring).collect::<Vec<_>>())
    }

    /// Its poles lie on the rotated Z axis.
    pub fn ellipsoid(sides: usize, centre: Vector, radii: Vector, rotation: Rotation) -> Self {
        let rings = sides / 2;
        let ring = |i: usize| {
            let (radius, height) = (TAU / 2.0 * (i as f64 + 0.5) / rings as f64).sin_cos();
            let on_sphere = move |angle: f64| vector(radius * angle.cos(), radius * angle.sin(), -height);
            circle(sides).map(|angle| centre + rotation * on_sphere(angle).component_mul(&radii)).collect()
        };
        Self::loft(&(0..rings).map(ring).collect::<Vec<_>>())
    }

    pub fn normals(&self) -> Vec<Vector> {
        let mut normals = vec![Vector::zeros(); self.points.len()];
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|corner| self.points[corner]);
            for &corner in triangle {
                normals[corner] += (b - a).cross(&(c - a));
            }
        }
        normals.iter().map(Vector::normalize).collect()
    }

    pub fn skinned(self, material: &Material, weights: impl Fn(Vector) -> Weights) -> Part {
        Part { material: material.name, weights: self.points.iter().copied().map(weights).collect(), shape: self }
    }

    pub fn rigid(self, material: &Material, bone: &str) -> Part {
        self.skinned(material, chain(bone, &[]))
    }
}

impl Part {
    /// A part of the left side, and its mirror image on the right side's bones.
    pub fn with_twin(self) -> [Self; 2] {
        let points = self.shape.points.iter().map(|&point| Side::Right.vector(point)).collect();
        let triangles = self.shape.triangles.iter().map(|&[a, b, c]| [a, c, b]).collect();
        let swap = |weights: &Weights| weights.iter().map(|&(bone, share)| (bones::twin(bone), share)).collect();
        let weights = self.weights.iter().map(swap).collect();
        [Self { material: self.material, shape: Shape { points, triangles }, weights }, self]
    }
}

/// Evenly spaced angles, in radians.
pub fn circle(sides: usize) -> impl Iterator<Item = f64> {
    (0..sides).map(move |side| TAU * side as f64 / sides as f64)
}

/// Weights down a chain of bones. Each link takes over from the bones before it, within the given distance
/// either side of its head.
pub fn chain<'a>(first: &'a str, links: &'a [(&'a str, f64)]) -> impl Fn(Vector) -> Weights + Copy + 'a {
    move |point| {
        let mut weights = vec![(bones::index(first), 1.0)];
        for &(name, distance) in links {
            let bone = bones::index(name);
            let past_head = (point - BONES[bone].head).dot(&BONES[bone].direction());
            let last = weights.len() - 1;
            let share = weights[last].1 * ease(-distance, distance, past_head);
            weights[last].1 -= share;
            weights.push((bone, share));
        }
        weights
    }
}

/// Gives one more bone a share, at the cost of all the others.
pub fn shared_with(weights: Weights, bone: &str, share: f64) -> Weights {
    let rest = weights.into_iter().map(|(bone, weight)| (bone, weight * (1.0 - share)));
    rest.chain([(bones::index(bone), share)]).collect()
}
