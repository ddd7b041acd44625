//! A convex volume fitted to the skin of one bone.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use nalgebra::Vector4;

use super::hull::{directions, extremes, face_normals};
use super::lanes::{Floats, LANES, Lanes, Vectors, vectorised};
use super::patch::Patch;
use super::{Rigid, Vec3, axes, centroid, unit};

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
    /// The least and the greatest corner of a box that holds the solid.
    bounds: [Vec3; 2],
}

impl Solid {
    /// The convex hull of some points; `None` if they enclose no volume.
    pub fn around(bone: usize, points: &[Vec3]) -> Option<Self> {
        let corners: Vec<Vec3> =
            extremes(points, directions(DIRECTIONS)).into_iter().map(|index| points[index]).collect();
        let mut normals = face_normals(&corners);
        if normals.is_empty() {
            return None;
        }
        normals.extend(axes());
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
        let bounds =
            [Vec3::inf, Vec3::sup].map(|bound| outermost.iter().fold(centre, |most, point| bound(&most, point)));
        Some(Self { bone, planes: planes.chunks(LANES).map(lanes).collect(), centre, radius, bounds })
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

    /// The outward normal that faces a point at this `distance`.
    #[inline(always)]
    pub fn normal<S: Simd>(&self, simd: S, point: Vec3, distance: f32) -> Vec3 {
        let mut sum = Vectors::zero(simd);
        for planes @ [x, y, z, _] in &self.planes {
            let nearness = (distances(simd, planes, point) - (distance - ROUNDING)).max(0.0);
            sum = Vectors::load(simd, &[*x, *y, *z]).mul_add(nearness * nearness * nearness, sum);
        }
        unit(Vec3::new(sum.x.reduce_sum(), sum.y.reduce_sum(), sum.z.reduce_sum()) / ROUNDING.powi(3))
    }

    /// For each of some points, the plane that best separates it from the solid, as its outward normal and its offset;
    /// none if no point is within `reach`. A point that is inside is first moved by its depth times `escape`.
    #[inline(always)]
    pub fn facing<S: Simd>(&self, mut points: Vectors<S>, escape: Vec3, reach: f32) -> Option<(Vectors<S>, Floats<S>)> {
        let simd = points.x.simd;
        let (below, above) =
            (Vectors::splat(simd, self.bounds[0]) - points, points - Vectors::splat(simd, self.bounds[1]));
        if below.x.max(above.x).max(below.y.max(above.y)).max(below.z.max(above.z)).simd_ge(reach).all_true() {
            return None;
        }
        let mut distance = self.distances(points);
        if distance.simd_ge(reach).all_true() {
            return None;
        }
        if distance.simd_lt(0.0).any_true() {
            points = points - Vectors::splat(simd, escape) * distance.min(0.0);
            distance = self.distances(points);
        }

        let (mut normal, mut offset) = (Vectors::zero(simd), Floats::splat(simd, 0.0));
        let least = distance - ROUNDING;
        for planes in &self.planes {
            for plane in 0..LANES {
                let nearness = beyond(planes, plane, points) - least;
                if nearness.simd_gt(0.0).any_true() {
                    let weight = nearness.max(0.0) * nearness * nearness;
                    let [x, y, z, far] = [0, 1, 2, 3].map(|index| planes[index].0[plane]);
                    normal = Vectors::splat(simd, Vec3::new(x, y, z)).mul_add(weight, normal);
                    offset = weight.mul_add(far, offset);
                }
            }
        }
        let scale = normal.norm().max(1e-20).recip();
        Some((normal * scale, offset * scale))
    }

    /// How far a patch reaches behind the plane that [faces](Self::facing) its middle, in a pose; from zero.
    pub fn depth(&self, patch: &Patch, pose: &[Rigid]) -> f32 {
        let bone = pose[self.bone];
        let centre = bone.inverse().point(patch.centre_in(pose));
        let plane = vectorised!(simd => self
            .facing(Vectors::splat(simd, centre), Vec3::zeros(), patch.radius)
            .map(|(normal, offset)| (bone.rotation * normal.lane(0), offset[0])));
        plane.map_or(0.0, |(normal, offset)| {
            (bone.translation.dot(&normal) + offset + patch.margin - patch.lowest(pose, normal)).max(0.0)
        })
    }

    /// The [`distance`](Self::distance) of each of some points.
    #[inline(always)]
    fn distances<S: Simd>(&self, points: Vectors<S>) -> Floats<S> {
        let mut most = Floats::splat(points.x.simd, f32::MIN);
        for planes in &self.planes {
            for pair in 0..LANES / 2 {
                most = most.max(beyond(planes, 2 * pair, points).max(beyond(planes, 2 * pair + 1, points)));
            }
        }
        most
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

/// How far some points are beyond one of a few planes.
#[inline(always)]
fn beyond<S: Simd>([x, y, z, offsets]: &Planes, plane: usize, points: Vectors<S>) -> Floats<S> {
    points.z.mul_add(z.0[plane], points.y.mul_add(y.0[plane], points.x.mul_sub(x.0[plane], offsets.0[plane])))
}
