//! Chains of joints that ride on the body and can swing: where each bone ends, and how thick it is.

use super::TargetBody;
use crate::data::model::Model;
use crate::math::hull::{directions, extremes};
use crate::math::signal::percentile;
use crate::math::{Vec3, best_by, centroid, nearest_on_segment, unit};

/// A shorter bone has no direction to swing, in metres. It rides on the one above.
const SHORTEST: f32 = 0.005;
/// A bone is as thick as this share of its skin is near to it, so a flat strap is thin.
const THICKNESS: f32 = 0.3;
/// A girth is measured in this many directions.
const DIRECTIONS: usize = 32;

/// Joints of the model, each below the one before, on the stage at rest.
#[derive(Debug, Clone, PartialEq)]
pub struct Strand {
    pub joints: Vec<usize>,
    /// Where each joint is, and then where the last bone ends.
    pub points: Vec<Vec3>,
    pub radii: Vec<f32>,
    /// For each bone, the outermost of the offsets from it to its skin.
    pub girths: Vec<Vec<Vec3>>,
}

/// Every joint of a model on the stage at rest, with the skin that it moves most.
#[derive(Debug, Clone)]
pub struct Tree {
    pub places: Vec<Vec3>,
    pub skin: Vec<Vec<Vec3>>,
    /// Each joint's children, without the nodes that only hold a mesh.
    pub children: Vec<Vec<usize>>,
    /// Whether each joint, or a joint below it, moves any skin.
    pub is_dressed: Vec<bool>,
    parents: Vec<Option<usize>>,
}

impl Tree {
    pub(super) fn new(model: &Model, body: &TargetBody) -> Self {
        let (parents, count) = (model.skeleton.parents().to_vec(), model.skeleton.len());
        let places = model.skeleton.rest_world().iter().map(|joint| body.stage.point(joint.translation)).collect();
        let mut skin = vec![Vec::new(); count];
        let mut is_holder = vec![false; count];
        for vertex in &body.skin.vertices {
            skin[vertex.joint].push(vertex.place);
            let mesh = &model.meshes[vertex.mesh as usize];
            if let Some(holder) = mesh.bones.first().filter(|bone| !mesh.is_skinned && bone.joint != vertex.joint) {
                skin[holder.joint].push(vertex.place);
                is_holder[holder.joint] = true;
            }
        }
        let mut is_dressed: Vec<bool> =
            (0..count).map(|joint| body.skin.is_weighted(joint) || !skin[joint].is_empty()).collect();
        let mut children = vec![Vec::new(); count];
        for (joint, parent) in parents.iter().enumerate().rev().filter(|&(joint, _)| !is_holder[joint]) {
            if let Some(parent) = *parent {
                children[parent].insert(0, joint);
                is_dressed[parent] |= is_dressed[joint];
            }
        }
        Self { places, skin, children, is_dressed, parents }
    }

    /// A joint and all below it, parents first.
    pub fn below(&self, top: usize) -> Vec<usize> {
        let mut joints = vec![top];
        for index in 0.. {
            let Some(&joint) = joints.get(index) else { break };
            joints.extend(&self.children[joint]);
        }
        joints
    }

    /// A joint and all below it as strands: the longest way down, then each branch. A bare last joint marks an end.
    pub fn strands(&self, top: usize) -> Vec<Strand> {
        let mut reaches = vec![0.0f32; self.places.len()];
        for &joint in self.below(top)[1..].iter().rev() {
            let Some(parent) = self.parents[joint] else { continue };
            reaches[joint] += (self.places[joint] - self.places[parent]).norm();
            reaches[parent] = reaches[parent].max(reaches[joint]);
        }
        let swings = |joint: usize| self.is_dressed[joint] || !self.children[joint].is_empty();
        let mut strands = Vec::new();
        let mut tops = vec![top];
        while let Some(mut joint) = tops.pop() {
            let mut joints = vec![joint];
            loop {
                let onward = || self.children[joint].iter().copied().filter(|&child| swings(child));
                let Some(next) = best_by(onward(), |&child| reaches[child]) else { break };
                tops.extend(onward().filter(|&child| child != next));
                joint = next;
                joints.push(joint);
            }
            strands.extend(self.strand(&joints, self.end(joint, joints.len() > 1)));
        }
        strands
    }

    /// The strand through some joints to an end; none if it has no length.
    pub fn strand(&self, through: &[usize], end: Vec3) -> Option<Strand> {
        let mut joints = Vec::new();
        let mut points = vec![end];
        for &joint in through.iter().rev() {
            if (self.places[joint] - points[0]).norm() >= SHORTEST {
                joints.insert(0, joint);
                points.insert(0, self.places[joint]);
            }
        }
        let measure = |(&joint, ends): (&usize, &[Vec3])| {
            let offset = |&point: &Vec3| point - nearest_on_segment(point, ends[0], ends[1]).0;
            let offsets: Vec<Vec3> = self.skin[joint].iter().map(offset).collect();
            let girth = extremes(&offsets, directions(DIRECTIONS)).into_iter().map(|index| offsets[index]).collect();
            (percentile(offsets.iter().map(Vec3::norm), THICKNESS).unwrap_or(0.0), girth)
        };
        let (radii, girths) = joints.iter().zip(points.windows(2)).map(measure).unzip();
        (!joints.is_empty()).then_some(Strand { joints, points, radii, girths })
    }

    /// Where a last bone ends: at its marker, or with its skin. One that `follows` others may also go on as they do.
    fn end(&self, joint: usize, follows: bool) -> Vec3 {
        let (start, skin) = (self.places[joint], &self.skin[joint]);
        let marker = self.children[joint].iter().map(|&child| self.places[child] - start);
        let along = unit(centroid(skin.iter().map(|point| point - start)));
        let of_skin = along * skin.iter().map(|point| (point - start).dot(&along)).fold(0.0, f32::max);
        let onward = self.parents[joint].filter(|_| follows).map(|parent| start - self.places[parent]);
        start + marker.chain([of_skin]).chain(onward).find(|bone| bone.norm() >= SHORTEST).unwrap_or_default()
    }
}
