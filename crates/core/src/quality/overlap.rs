//! The limbs against the body: penetration.

use fearless_simd::prelude::*;

use super::cloud;
use super::hull::{self, Face};
use super::measured_skin::MeasuredSkin;
use super::player::Block;
use super::tally::{Peak, Tally};
use crate::math::lanes::{Affines, Floats, Lanes, Vectors, vectorised};

pub(super) struct Overlap<'a> {
    pub depth: Tally,
    measured_skin: &'a MeasuredSkin,
    /// For each hull, the transform from the rest pose to the present one.
    poses: Vec<Affines>,
    /// For each intruder and each of its hulls, the faces, with those that lately kept it out first.
    faces: Vec<Vec<Vec<Face>>>,
    places: Vec<[Lanes; 3]>,
}

impl<'a> Overlap<'a> {
    pub fn new(measured_skin: &'a MeasuredSkin) -> Self {
        let poses = measured_skin.hulls.iter().map(|hull| hull.node_from_rest).collect();
        let faces_of = |hulls: &[usize]| hulls.iter().map(|&hull| measured_skin.hulls[hull].faces.clone()).collect();
        let faces = measured_skin.intruders.iter().map(|(_, hulls)| faces_of(hulls)).collect();
        Self { depth: Tally::default(), measured_skin, poses, faces, places: Vec::new() }
    }

    pub fn read(&mut self, block: &Block) {
        if !self.measured_skin.intruders.is_empty() {
            let peak = vectorised!(simd => deepest(simd, self, block));
            self.depth.add_peak(block, &peak);
        }
    }
}

#[inline(always)]
fn deepest<S: Simd>(simd: S, overlap: &mut Overlap, block: &Block) -> Peak {
    let Overlap { measured_skin, poses, faces, places, .. } = overlap;
    for (pose, hull) in poses.iter_mut().zip(&measured_skin.hulls) {
        *pose = block.nodes[hull.joint].after(simd, &hull.node_from_rest);
    }
    let mut peak = Peak::ZERO;
    for ((cloud, hulls), faces) in measured_skin.intruders.iter().zip(faces) {
        cloud::place(cloud, block.nodes, places);
        let (centre, radius) = bounding_sphere(simd, places);
        let mut depth = peak.values.load(simd);
        for (&index, faces) in hulls.iter().zip(faces) {
            let pose = &poses[index];
            if hull::depth(faces, pose.back(centre), depth - radius).is_none() {
                continue;
            }
            for place in places.iter() {
                if let Some(deeper) = hull::depth(faces, pose.back(Vectors::load(simd, place)), depth) {
                    depth = deeper.max(depth);
                }
            }
        }
        peak.raise(block.lanes.clone(), Lanes::of(depth), cloud.bone);
    }
    peak
}

#[inline(always)]
fn bounding_sphere<S: Simd>(simd: S, places: &[[Lanes; 3]]) -> (Vectors<S>, Floats<S>) {
    let mut sum = Vectors::zero(simd);
    for place in places {
        sum = sum + Vectors::load(simd, place);
    }
    let centre = sum * (1.0 / places.len() as f32);
    let mut farthest = Floats::splat(simd, 0.0);
    for place in places {
        let offset = Vectors::load(simd, place) - centre;
        farthest = offset.dot(offset).max(farthest);
    }
    (centre, farthest.sqrt())
}
