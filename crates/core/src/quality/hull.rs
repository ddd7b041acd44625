//! The convex shape of one bone's skin.

use fearless_simd::prelude::*;

use crate::math::hull::{directions, extremes, face_normals};
use crate::math::lanes::{Affines, Floats, Vectors};
use crate::math::{Affine, Vec3};

/// With this many corners, a ball's hull lies within a tenth of its radius of it.
const CORNERS: usize = 42;

/// An outward normal, and the distance from the origin along it.
pub(super) type Face = ([f32; 3], f32);

#[derive(Debug, Clone)]
pub(super) struct Hull {
    pub joint: usize,
    /// The transform from the stage in the rest pose, where the faces are, to the node's space.
    pub node_from_rest: Affines,
    pub faces: Vec<Face>,
}

impl Hull {
    /// The hull of some points; none if they are too few or too flat to hold anything.
    pub fn new(points: &[Vec3], joint: usize, node_from_rest: Affine) -> Option<Self> {
        let corners: Vec<Vec3> = extremes(points, directions(CORNERS)).into_iter().map(|index| points[index]).collect();
        let reach = |normal: Vec3| corners.iter().map(|corner| corner.dot(&normal)).fold(f32::MIN, f32::max);
        let faces: Vec<_> = face_normals(&corners).into_iter().map(|normal| (normal.into(), reach(normal))).collect();
        (!faces.is_empty()).then(|| Self { joint, node_from_rest: Affines::splat(node_from_rest), faces })
    }
}

/// How far behind all the faces a point of the rest pose is, or none if it is deeper than `least` in no lane.
///
/// The face that rules a point out moves towards the front, as a few faces mostly rule out the next points too.
#[inline(always)]
pub(super) fn depth<S: Simd>(faces: &mut [Face], point: Vectors<S>, least: Floats<S>) -> Option<Floats<S>> {
    let mut depth = Floats::splat(least.simd, f32::MAX);
    for (index, &(normal, reach)) in faces.iter().enumerate() {
        depth = (Floats::splat(least.simd, reach) - point.along(normal.into())).min(depth);
        if least.simd_lt(depth).all_false() {
            faces.swap(index, index / 4);
            return None;
        }
    }
    Some(depth)
}
