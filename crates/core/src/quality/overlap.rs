//! The limbs against the body: penetration.

use multiversion::multiversion;

use super::cloud;
use super::hull::{self, Face};
use super::lanes::{Lanes, Transforms, Vectors};
use super::measured_skin::MeasuredSkin;
use super::player::Block;
use super::tally::{Peak, Tally};

pub(super) struct Overlap<'a> {
    pub depth: Tally,
    measured_skin: &'a MeasuredSkin,
    /// For each hull, the transform from the rest pose to the present one.
    poses: Vec<Transforms>,
    /// For each intruder and each of its hulls, the faces, with those that lately kept it out first.
    faces: Vec<Vec<Vec<Face>>>,
    places: Vec<Vectors>,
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
            let peak = deepest(self, block);
            self.depth.add_peak(block, &peak);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn deepest(overlap: &mut Overlap, block: &Block) -> Peak {
    let Overlap { measured_skin, poses, faces, places, .. } = overlap;
    for (pose, hull) in poses.iter_mut().zip(&measured_skin.hulls) {
        *pose = block.nodes[hull.joint].after(&hull.node_from_rest);
    }
    let mut peak = Peak::ZERO;
    for ((cloud, hulls), faces) in measured_skin.intruders.iter().zip(faces) {
        cloud::place(cloud, block.nodes, places);
        let (centre, radius) = bounding_sphere(places);
        let mut depth = peak.values;
        for (&index, faces) in hulls.iter().zip(faces) {
            let pose = &poses[index];
            if hull::depth(faces, pose.back(centre), depth - radius).is_none() {
                continue;
            }
            for &place in places.iter() {
                if let Some(deeper) = hull::depth(faces, pose.back(place), depth) {
                    depth = depth.max(deeper);
                }
            }
        }
        peak.raise(block.lanes.clone(), depth, cloud.bone);
    }
    peak
}

#[inline(always)]
fn bounding_sphere(places: &[Vectors]) -> (Vectors, Lanes) {
    let mut sum = Vectors::ZERO;
    let mut farthest = Lanes::ZERO;
    for &place in places {
        sum = sum + place;
    }
    let centre = sum * Lanes::all(1.0 / places.len() as f32);
    for &place in places {
        farthest = farthest.max((place - centre).dot(place - centre));
    }
    (centre, farthest.sqrt())
}
