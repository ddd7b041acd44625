//! A convex volume fitted to the skin of one bone.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use nalgebra::Vector4;

use super::hull::{directions, extremes, face_normals};
use super::lanes::{LANES, Lanes, vectorised};
use super::{Vec3, centroid};

/// The hull is built from the outermost points in this many directions.
const DIRECTIONS: usize = 72;
/// Faces within this of being the nearest share the normal, in metres, so that it turns smoothly over edges.
const ROUNDING: f32 = 0.012;

/// A few planes side by side: their normals' three coordinates, and their offsets.
type Planes = [Lanes; 4];

/// Planes in a bone's frame, with all the skin behind them.
#[derive(Debug, Clone)]
pub struct Solid {
    pub bone: usize,
    planes: Vec<Planes>,
    /// The centre of a sphere that holds the solid.
    pub centre: Vec3,
    pub radius: f32,
}

impl Solid {
    /// The convex hull of some points; `None` if they enclose no volume.
    pub fn around(bone: usize, points: &[Vec3]) -> Option<Self> {
        let corners: Vec<Vec3> =
            extremes(points, directions(DIRECTIONS)).into_iter().map(|index| points[index]).collect();
        let normals = face_normals(&corners);
        let outermost: Vec<Vec3> =
            extremes(points, normals.iter().copied()).into_iter().map(|index| points[index]).collect();
        let plane =
            |normal: Vec3| normal.push(outermost.iter().map(|point| point.dot(&normal)).fold(f32::MIN, f32::max));
        let planes: Vec<_> = normals.into_iter().map(plane).collect();
        let far_away = Vec3::zeros().push(f32::MAX);
        let lanes = |planes: &[Vector4<f32>]| {
            std::array::from_fn(|axis| Lanes(std::array::from_fn(|lane| planes.get(lane).unwrap_or(&far_away)[axis])))
        };
        let centre = centroid(corners.iter().copied());
        let radius = outermost.iter().map(|point| (point - centre).norm()).fold(0.0, f32::max);
        (!planes.is_empty()).then(|| Self { bone, planes: planes.chunks(LANES).map(lanes).collect(), centre, radius })
    }

    /// How far a point in the bone's frame is outside; negative inside.
    pub fn distance(&self, point: Vec3) -> f32 {
        vectorised!(simd => self.distance_with(simd, point))
    }

    /// The [`distance`](Self::distance), for a caller that is already in a SIMD kernel.
    #[inline(always)]
    pub fn distance_with<S: Simd>(&self, simd: S, point: Vec3) -> f32 {
        let mut most = f32x8::splat(simd, f32::MIN);
        for planes in &self.planes {
            most = most.max(distances(simd, planes, point));
        }
        most.reduce_max()
    }

    /// The plane that best separates a point at this `distance` from the solid: its outward normal and its offset.
    #[inline(always)]
    pub fn facing<S: Simd>(&self, simd: S, point: Vec3, distance: f32) -> (Vec3, f32) {
        let mut sums = [f32x8::splat(simd, 0.0); 4];
        for planes in &self.planes {
            let nearness = (distances(simd, planes, point) - (distance - ROUNDING)).max(0.0);
            for (sum, values) in sums.iter_mut().zip(planes) {
                *sum = values.load(simd).mul_add(nearness * nearness * nearness, *sum);
            }
        }
        let normal = Vec3::new(sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum());
        let scale = 1.0 / normal.norm().max(1e-20);
        (normal * scale, sums[3].reduce_sum() * scale)
    }

    /// How far a ray from inside goes before it leaves.
    pub fn exit(&self, origin: Vec3, direction: Vec3) -> f32 {
        vectorised!(simd => {
            let mut nearest = f32x8::splat(simd, 2.0 * self.radius);
            for planes in &self.planes {
                let behind = distances(simd, planes, origin);
                let approach = distances(simd, planes, origin + direction) - behind;
                nearest = approach.simd_gt(1e-4).select(nearest.min(-behind / approach), nearest);
            }
            nearest.reduce_min().max(0.0)
        })
    }
}

#[inline(always)]
fn distances<S: Simd>(simd: S, [x, y, z, offsets]: &Planes, point: Vec3) -> f32x8<S> {
    let partial = x.load(simd).mul_sub(point.x, offsets.load(simd));
    z.load(simd).mul_add(point.z, y.load(simd).mul_add(point.y, partial))
}
