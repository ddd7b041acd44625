//! Sets of points, and the point of each that is nearest to another.

use super::check_finite;
use crate::error::{Error, Result};
use crate::math::{Mat3, UP, Vec3, best_by, nearest_on_segment, reject, unit};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Locus<'a> {
    Point(Vec3),
    Line {
        through: Vec3,
        along: Vec3,
    },
    Plane {
        through: Vec3,
        normal: Vec3,
    },
    Sphere {
        centre: Vec3,
        radius: f32,
    },
    Mesh {
        positions: &'a [[f32; 3]],
        triangles: &'a [[u32; 3]],
    },
    /// The endless prism over the convex hull of some points.
    Above {
        support: &'a [[f32; 3]],
        up: Vec3,
    },
}

/// The way from a point to a locus, and the part of the point's motion that shortens it.
pub(super) struct Gap {
    pub way: Vec3,
    pub closing: Mat3,
}

/// Keeps the part of a vector that lies along a unit axis.
pub(super) fn onto(axis: Vec3) -> Mat3 {
    axis * axis.transpose()
}

/// Keeps the part of a vector that is square to a unit axis.
pub(super) fn across(axis: Vec3) -> Mat3 {
    Mat3::identity() - onto(axis)
}

impl Locus<'_> {
    #[inline]
    pub fn check(&self) -> Result<()> {
        let place = |point: &Vec3| check_finite("the target", point.as_slice());
        let axis = |axis: &Vec3| check_finite("an axis has no length, or", axis.as_slice());
        match self {
            Self::Point(point) => place(point),
            Self::Line { through, along: way } | Self::Plane { through, normal: way } => place(through).and(axis(way)),
            Self::Sphere { centre, radius } => {
                place(centre).and(check_finite("the radius is negative, or", &[radius.sqrt(), *radius]))
            }
            Self::Mesh { triangles: [], .. } => Err(Error::invalid("the mesh has no triangles")),
            Self::Mesh { positions, triangles } => {
                match triangles.as_flattened().iter().find(|&&corner| corner as usize >= positions.len()) {
                    Some(corner) => Err(Error::invalid(format!("the mesh has no vertex {corner}"))),
                    None => check_finite("a vertex", positions.as_flattened()),
                }
            }
            Self::Above { support: [], .. } => Err(Error::invalid("the support has no points")),
            Self::Above { support, up } => check_finite("the support", support.as_flattened()).and(axis(up)),
        }
    }

    #[inline]
    pub fn gap(&self, point: Vec3) -> Gap {
        let flat = |through: Vec3, closing: Mat3| Gap { way: closing * (through - point), closing };
        match *self {
            Self::Point(target) => Gap { way: target - point, closing: Mat3::identity() },
            Self::Line { through, along } => flat(through, across(along)),
            Self::Plane { through, normal } => flat(through, onto(normal)),
            Self::Sphere { centre, radius } => {
                let out = (point - centre).try_normalize(1e-15).unwrap_or(UP);
                let distance = (point - centre).norm();
                // Near the centre the nearest point moves without bound.
                let sideways = (1.0 - radius / distance.max(1e-15)).max(-10.0);
                Gap { way: out * (radius - distance), closing: onto(out) + across(out) * sideways }
            }
            Self::Mesh { positions, triangles } => {
                let corners = |corners: &[u32; 3]| corners.map(|corner| Vec3::from(positions[corner as usize]));
                nearest(triangles.iter().map(|triangle| to_triangle(point, corners(triangle))))
            }
            Self::Above { support, up } => {
                let corners = support.iter().map(|&corner| reject(Vec3::from(corner) - point, up));
                let gap = to_hull(corners, up);
                Gap { way: gap.way, closing: gap.closing * across(up) }
            }
        }
    }
}

const NO_GAP: Gap = Gap { way: Vec3::new(0.0, 0.0, 0.0), closing: Mat3::new(0., 0., 0., 0., 0., 0., 0., 0., 0.) };

fn nearest(gaps: impl Iterator<Item = Gap>) -> Gap {
    best_by(gaps, |gap| -gap.way.norm_squared()).unwrap_or(NO_GAP)
}

fn to_segment(point: Vec3, start: Vec3, end: Vec3) -> Gap {
    let (nearest, share) = nearest_on_segment(point, start, end);
    let is_within = 0.0 < share && share < 1.0;
    Gap { way: nearest - point, closing: if is_within { across(unit(end - start)) } else { Mat3::identity() } }
}

fn to_triangle(point: Vec3, [a, b, c]: [Vec3; 3]) -> Gap {
    let normal = unit((b - a).cross(&(c - a)));
    let edges = [(a, b), (b, c), (c, a)];
    if edges.iter().all(|(start, end)| (end - start).cross(&(point - start)).dot(&normal) > 0.0) {
        return Gap { way: normal * normal.dot(&(a - point)), closing: onto(normal) };
    }
    nearest(edges.into_iter().map(|(start, end)| to_segment(point, start, end)))
}

/// From the origin to the convex hull of some points in a plane through it.
fn to_hull(corners: impl Iterator<Item = Vec3> + Clone, normal: Vec3) -> Gap {
    // The origin is outside if, seen from it, some corner has all the others to its left.
    let is_left =
        |a: Vec3, b: Vec3| Some(a.cross(&b).dot(&normal)).filter(|side| *side != 0.0).unwrap_or(a.dot(&b)) > 0.0;
    let others = |index: usize| corners.clone().enumerate().filter(move |(other, _)| *other != index);
    if !corners.clone().enumerate().any(|(index, a)| others(index).all(|(_, b)| is_left(a, b))) {
        return NO_GAP;
    }
    let chords = corners.clone().enumerate().flat_map(|(index, a)| corners.clone().skip(index).map(move |b| (a, b)));
    nearest(chords.map(|(a, b)| to_segment(Vec3::zeros(), a, b)))
}
