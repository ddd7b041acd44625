//! A piece of skin reduced to its outermost points, weighted to the rig's bones exactly as the mesh is.

use multiversion::multiversion;

use crate::math::{Rigid, Vec3, centroid};

/// The points of a patch; fewer are padded with repeats. Enough for a sole or a hand to within a millimetre or two.
pub(crate) const POINTS: usize = 48;

/// Each point's share on one bone: its place in the bone's frame times its weight, then the weight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Cloud(pub [[f32; POINTS]; 4]);

impl Cloud {
    pub const EMPTY: Self = Self([[0.0; POINTS]; 4]);

    pub fn share(&self, point: usize) -> (Vec3, f32) {
        (Vec3::new(self.0[0][point], self.0[1][point], self.0[2][point]), self.0[3][point])
    }

    pub fn add(&mut self, point: usize, weighted: Vec3, weight: f32) {
        self.0
            .iter_mut()
            .zip([weighted.x, weighted.y, weighted.z, weight])
            .for_each(|(lane, value)| lane[point] += value);
    }
}

/// What one bone adds to a patch: one cloud, or one for each frame where fingers move it.
#[derive(Debug, Clone)]
pub(crate) struct Layer {
    pub bone: usize,
    pub clouds: Vec<Cloud>,
}

impl Layer {
    #[inline]
    pub fn at(&self, frame: usize) -> &Cloud {
        &self.clouds[frame.min(self.clouds.len() - 1)]
    }
}

/// A point of a patch is the sum of its shares in all layers. The first layer's bone is the one that it mainly follows.
#[derive(Debug, Clone)]
pub(crate) struct Patch {
    pub layers: Vec<Layer>,
    /// A sphere in that bone's frame that holds the patch in any pose.
    pub centre: Vec3,
    pub radius: f32,
    /// How far the skin lies beyond the points: zero, unless they are the core of a round limb.
    pub margin: f32,
}

impl Patch {
    /// A rigid patch of up to [`POINTS`] points in a bone's frame.
    pub fn rigid(bone: usize, points: &[Vec3], margin: f32) -> Self {
        let mut cloud = Cloud::EMPTY;
        points.iter().cycle().take(POINTS).enumerate().for_each(|(index, &point)| cloud.add(index, point, 1.0));
        let centre = centroid(points.iter().copied());
        let radius = points.iter().map(|point| (point - centre).norm()).fold(0.0, f32::max);
        Self { layers: vec![Layer { bone, clouds: vec![cloud] }], centre, radius: radius + margin, margin }
    }

    pub fn bone(&self) -> usize {
        self.layers[0].bone
    }

    #[inline]
    pub fn centre_in(&self, pose: &[Rigid]) -> Vec3 {
        pose[self.bone()].point(self.centre)
    }

    /// How far each point lies along a direction, from `origin`.
    #[inline]
    pub fn heights(&self, pose: &[Rigid], frame: usize, direction: Vec3, origin: Vec3) -> [f32; POINTS] {
        heights(&self.layers, pose, frame, direction, origin)
    }

    /// The least of the [`heights`](Self::heights) from the world's origin.
    pub fn lowest(&self, pose: &[Rigid], frame: usize, direction: Vec3) -> f32 {
        self.heights(pose, frame, direction, Vec3::zeros()).into_iter().fold(f32::MAX, f32::min)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn heights(layers: &[Layer], pose: &[Rigid], frame: usize, direction: Vec3, origin: Vec3) -> [f32; POINTS] {
    let mut heights = [0.0; POINTS];
    for layer in layers {
        let bone = pose[layer.bone];
        let (local, offset) = (bone.rotation.inverse() * direction, (bone.translation - origin).dot(&direction));
        let [x, y, z, weights] = &layer.at(frame).0;
        for point in 0..POINTS {
            heights[point] += x[point] * local.x + y[point] * local.y + z[point] * local.z + weights[point] * offset;
        }
    }
    heights
}
