//! A convex volume fitted to the skin of one bone.

use multiversion::multiversion;
use nalgebra::Vector4;

use crate::math::hull::{directions, extremes, face_normals};
use crate::math::{Vec3, centroid};

/// The hull is built from the outermost points in this many directions.
const DIRECTIONS: usize = 72;
/// Faces within this of being the nearest share the normal, in metres, so that it turns smoothly over edges.
const ROUNDING: f32 = 0.012;
const LANES: usize = 8;

/// A few planes side by side: their normals' three coordinates, and their offsets.
type Planes = [[f32; LANES]; 4];

/// Planes in a bone's frame, with all the skin behind them.
#[derive(Debug, Clone)]
pub(crate) struct Solid {
    pub bone: usize,
    planes: Vec<Planes>,
    /// A sphere that holds it.
    pub centre: Vec3,
    pub radius: f32,
}

impl Solid {
    /// `None` if the points enclose no volume.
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
            std::array::from_fn(|axis| std::array::from_fn(|lane| planes.get(lane).unwrap_or(&far_away)[axis]))
        };
        let centre = centroid(corners.iter().copied());
        let radius = outermost.iter().map(|point| (point - centre).norm()).fold(0.0, f32::max);
        (!planes.is_empty()).then(|| Self { bone, planes: planes.chunks(LANES).map(lanes).collect(), centre, radius })
    }

    #[inline(always)]
    fn distances(planes: &Planes, point: Vec3) -> [f32; LANES] {
        let mut distances = [0.0; LANES];
        for (lane, distance) in distances.iter_mut().enumerate() {
            *distance =
                planes[0][lane] * point.x + planes[1][lane] * point.y + planes[2][lane] * point.z - planes[3][lane];
        }
        distances
    }

    /// How far a point in the bone's frame is outside; negative inside.
    pub fn distance(&self, point: Vec3) -> f32 {
        farthest(&self.planes, point)
    }

    /// The plane that best separates a point at this `distance` from the solid: its outward normal and its offset.
    pub fn facing(&self, point: Vec3, distance: f32) -> (Vec3, f32) {
        let sum = blend_above(&self.planes, point, distance - ROUNDING);
        let length = sum.xyz().norm().max(1e-20);
        (sum.xyz() / length, sum.w / length)
    }

    /// How far a ray from inside goes before it leaves.
    pub fn exit(&self, origin: Vec3, direction: Vec3) -> f32 {
        let mut nearest = 2.0 * self.radius;
        for planes in &self.planes {
            let (behind, ahead) = (Self::distances(planes, origin), Self::distances(planes, origin + direction));
            for (behind, ahead) in behind.into_iter().zip(ahead).filter(|(behind, ahead)| ahead - behind > 1e-4) {
                nearest = nearest.min(-behind / (ahead - behind));
            }
        }
        nearest.max(0.0)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn farthest(planes: &[Planes], point: Vec3) -> f32 {
    let mut most = [f32::MIN; LANES];
    for planes in planes {
        let distances = Solid::distances(planes, point);
        most.iter_mut()
            .zip(&distances)
            .for_each(|(most, &distance)| *most = if distance > *most { distance } else { *most });
    }
    most.into_iter().fold(f32::MIN, |most, next| if next > most { next } else { most })
}

/// The sum of the planes that a point is more than `least` outside of, the farther the heavier.
#[multiversion(targets("x86_64+avx2"))]
fn blend_above(planes: &[Planes], point: Vec3, least: f32) -> Vector4<f32> {
    let mut sums = [[0.0; LANES]; 4];
    for planes in planes {
        let mut weights = Solid::distances(planes, point);
        weights.iter_mut().for_each(|weight| *weight = if *weight > least { (*weight - least).powi(3) } else { 0.0 });
        for (sums, values) in sums.iter_mut().zip(planes) {
            (0..LANES).for_each(|lane| sums[lane] += values[lane] * weights[lane]);
        }
    }
    Vector4::from_fn(|axis, _| sums[axis].iter().sum())
}
