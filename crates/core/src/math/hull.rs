//! The outermost points of a cloud, and the planes that enclose it.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use super::lanes::vectorised;
use super::{Vec3, best_by, centroid, reject, sort_by_score, unit};

/// Directions that are tried together: two vectors, so that one need not wait for the other.
const LANES: usize = 16;
/// Lengths that differ by less than this are equal, in metres. A symmetric mesh has many such ties, and if rounding
/// decided them, a character would move differently in other units.
const TIE: f32 = 1e-5;

/// Unit vectors spread evenly over the sphere.
pub fn directions(count: usize) -> impl Iterator<Item = Vec3> + Clone {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    (0..count).map(move |index| {
        let y = 1.0 - (2 * index + 1) as f32 / count as f32;
        let (sin, cos) = (GOLDEN_ANGLE * index as f32).sin_cos();
        Vec3::new(cos, 0.0, sin) * (1.0 - y * y).sqrt() + Vec3::y() * y
    })
}

/// The indices of the points that are farthest in each direction, without repeats.
pub fn extremes(points: &[Vec3], directions: impl Iterator<Item = Vec3>) -> Vec<usize> {
    let directions: Vec<Vec3> = directions.collect();
    let mut found = Vec::with_capacity(directions.len());
    for some in directions.chunks(LANES).filter(|_| !points.is_empty()) {
        let mut lanes = [[0.0; LANES]; 3];
        for (lane, direction) in some.iter().enumerate() {
            (0..3).for_each(|axis| lanes[axis][lane] = direction[axis]);
        }
        found.extend(farthest_along(points, &lanes)[..some.len()].iter().map(|&index| index as usize));
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// For each direction, given by its coordinates, the first of the points that are farthest along it.
fn farthest_along(points: &[Vec3], directions: &[[f32; LANES]; 3]) -> [u32; LANES] {
    vectorised!(simd => {
        let [x, y, z] = directions;
        let [x, y, z] = [f32x16::load_array(simd, *x), f32x16::load_array(simd, *y), f32x16::load_array(simd, *z)];
        let mut reaches = f32x16::splat(simd, f32::MIN);
        let mut farthest = u32x16::splat(simd, 0);
        for (index, point) in points.iter().enumerate() {
            let along = x * point.x + y * point.y + z * point.z;
            let is_farther = along.simd_gt(reaches + TIE);
            farthest = is_farther.select(u32x16::splat(simd, index as u32), farthest);
            reaches = is_farther.select(along, reaches);
        }
        farthest.to_array()
    })
}

/// The index of the first of the greatest lengths.
pub(crate) fn greatest(lengths: impl IntoIterator<Item = f32>) -> Option<usize> {
    let best = lengths.into_iter().enumerate().reduce(|best, next| if next.1 > best.1 + TIE { next } else { best });
    best.map(|(index, _)| index)
}

/// Up to `most` of the points, each as far as can be from those before it.
pub(crate) fn farthest_first(points: &[Vec3], mut candidates: Vec<usize>, most: usize) -> Vec<usize> {
    if candidates.len() <= most {
        return candidates;
    }
    let middle = centroid(candidates.iter().map(|&index| points[index]));
    let mut gaps: Vec<f32> = candidates.iter().map(|&index| (points[index] - middle).norm()).collect();
    let mut chosen = Vec::new();
    while let Some(next) = greatest(gaps.iter().copied()).filter(|_| chosen.len() < most) {
        let index = candidates.swap_remove(next);
        gaps.swap_remove(next);
        gaps.iter_mut()
            .zip(&candidates)
            .for_each(|(gap, &other)| *gap = gap.min((points[other] - points[index]).norm()));
        chosen.push(index);
    }
    chosen
}

/// The corners of the convex polygon around some points on the floor, anticlockwise from above.
pub fn outline(mut points: Vec<Vec3>) -> Vec<Vec3> {
    sort_by_score(&mut points, |point| point.z);
    sort_by_score(&mut points, |point| point.x);
    let side = |points: &mut dyn Iterator<Item = &Vec3>| {
        let mut corners: Vec<Vec3> = Vec::new();
        for &point in points {
            while matches!(corners[..], [.., a, b] if (b - a).cross(&(point - b)).y <= 0.0) {
                corners.pop();
            }
            corners.push(point);
        }
        corners.pop();
        corners
    };
    [side(&mut points.iter()), side(&mut points.iter().rev())].concat()
}

/// The outward normals of the convex hull's faces; none if the points are flat.
pub fn face_normals(points: &[Vec3]) -> Vec<Vec3> {
    let Some((corners, size)) = tetrahedron(points) else { return Vec::new() };
    let inside = centroid(corners.map(|corner| points[corner]));
    let face = |[a, b, c]: [usize; 3]| {
        let normal = unit((points[b] - points[a]).cross(&(points[c] - points[a])));
        if normal.dot(&(points[a] - inside)) < 0.0 { ([a, c, b], -normal) } else { ([a, b, c], normal) }
    };
    let [a, b, c, d] = corners;
    let mut faces = [[a, b, c], [a, b, d], [a, c, d], [b, c, d]].map(face).to_vec();
    for (index, point) in points.iter().enumerate() {
        let seen = faces.extract_if(.., |(corners, normal)| normal.dot(&(point - points[corners[0]])) > 1e-3 * size);
        let edges: Vec<[usize; 2]> = seen.flat_map(|([a, b, c], _)| [[a, b], [b, c], [c, a]]).collect();
        let horizon = edges.iter().filter(|[a, b]| !edges.contains(&[*b, *a]));
        faces.extend(horizon.map(|&[a, b]| face([a, b, index])));
    }
    faces.into_iter().map(|(_, normal)| normal).filter(|normal| normal.norm() > 0.5).collect()
}

/// Four points that span a volume, and the length of its longest edge.
fn tetrahedron(points: &[Vec3]) -> Option<([usize; 4], f32)> {
    let farthest = |measure: &dyn Fn(Vec3) -> f32| best_by(0..points.len(), |&index| measure(points[index]));
    let a = farthest(&|point| (point - points[0]).norm())?;
    let b = farthest(&|point| (point - points[a]).norm())?;
    let edge = points[b] - points[a];
    let c = farthest(&|point| reject(point - points[a], unit(edge)).norm())?;
    let height = |point: Vec3| unit(edge.cross(&(points[c] - points[a]))).dot(&(point - points[a])).abs();
    let d = farthest(&height)?;
    (height(points[d]) > 0.01 * edge.norm()).then_some(([a, b, c, d], edge.norm()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cube_with_inner_points() -> Vec<Vec3> {
        let corner = |bits: usize| Vec3::from_fn(|axis, _| (bits >> axis & 1) as f32 * 2.0 - 1.0);
        (0..8).map(corner).chain(directions(20).map(|point| point * 0.9)).collect()
    }

    #[test]
    fn the_extremes_of_a_cube_are_its_corners() {
        assert_eq!(extremes(&cube_with_inner_points(), directions(64)), [0, 1, 2, 3, 4, 5, 6, 7]);
    }

    #[test]
    fn a_cube_has_two_faces_on_each_side() {
        let normals = face_normals(&cube_with_inner_points());
        for axis in crate::math::axes() {
            assert_eq!(normals.iter().filter(|normal| normal.dot(&axis) > 0.9999).count(), 2);
        }
    }

    #[test]
    fn a_cube_stands_on_a_square_whose_inside_is_to_the_left() {
        let corners = outline(cube_with_inner_points().into_iter().map(crate::math::horizontal).collect());
        assert_eq!(corners.len(), 4);
        assert!(corners.windows(2).all(|edge| Vec3::y().cross(&(edge[1] - edge[0])).dot(&-edge[0]) > 0.0));
    }

    #[test]
    fn flat_points_have_no_hull() {
        assert!(face_normals(&directions(20).map(crate::math::horizontal).collect::<Vec<_>>()).is_empty());
    }
}
