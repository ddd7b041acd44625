//! A piece of skin reduced to its outermost points, weighted to the rig's bones exactly as the mesh is.

use super::{Rigid, Vec3, centroid, turned};

/// The most points of a patch. It is enough for a sole or a hand to within a millimetre or two.
pub const POINTS: usize = 48;

/// What one bone adds to one point.
#[derive(Debug, Clone, Copy)]
pub struct Share {
    pub point: usize,
    /// The point's place in the bone's frame, times the weight.
    pub weighted: Vec3,
    pub weight: f32,
}

/// What one bone adds to a patch.
#[derive(Debug, Clone)]
pub struct Layer {
    pub bone: usize,
    pub shares: Vec<Share>,
}

/// A point of a patch is the sum of its shares in all layers.
#[derive(Debug, Clone)]
pub struct Patch {
    /// The number of points, from one to [`POINTS`].
    pub points: usize,
    pub layers: Vec<Layer>,
    /// The bone that the patch mainly follows.
    pub bone: usize,
    /// A sphere in that bone's frame that holds the patch in any pose.
    pub centre: Vec3,
    pub radius: f32,
    /// How far the skin lies beyond the points: zero, unless they are the core of a round limb.
    pub margin: f32,
}

impl Patch {
    /// A rigid patch of some points in a bone's frame.
    pub fn rigid(bone: usize, points: &[Vec3], margin: f32) -> Self {
        let shares = points.iter().enumerate().map(|(point, &weighted)| Share { point, weighted, weight: 1.0 });
        let centre = centroid(points.iter().copied());
        let radius = points.iter().map(|point| (point - centre).norm()).fold(0.0, f32::max) + margin;
        Self {
            points: points.len(),
            layers: vec![Layer { bone, shares: shares.collect() }],
            bone,
            centre,
            radius,
            margin,
        }
    }

    #[inline]
    pub(crate) fn centre_in(&self, pose: &[Rigid]) -> Vec3 {
        pose[self.bone].point(self.centre)
    }

    /// Where the points are in a pose.
    pub fn places(&self, pose: &[Rigid]) -> Vec<Vec3> {
        let mut places = vec![Vec3::zeros(); self.points];
        for Layer { bone, shares } in &self.layers {
            let Rigid { translation, rotation } = pose[*bone];
            shares
                .iter()
                .for_each(|share| places[share.point] += turned(rotation, share.weighted) + translation * share.weight);
        }
        places
    }

    /// The least distance of a point from the world's origin, along a direction.
    pub fn lowest(&self, pose: &[Rigid], direction: Vec3) -> f32 {
        let mut heights = [0.0; POINTS];
        for Layer { bone, shares } in &self.layers {
            let local = turned(pose[*bone].rotation.inverse(), direction);
            let height = pose[*bone].translation.dot(&direction);
            shares.iter().for_each(|share| heights[share.point] += share.weighted.dot(&local) + height * share.weight);
        }
        heights[..self.points].iter().copied().fold(f32::MAX, f32::min)
    }
}
