//! The body's travel over the floor, and the bone that carries it.

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::{Add, Mul, Sub};

use nalgebra::Vector2;

use crate::anatomy::LimbKind;
use crate::data::clip::Track;
use crate::data::model::Model;
use crate::data::poses::WorldClip;
use crate::math::rotation::{about, heading, unwrapped};
use crate::math::signal::smoothed;
use crate::math::{FORWARD, LEFT, Rigid, UP, Vec3, horizontal};
use crate::target::TargetBody;

/// The path and the heading are averaged over this long each way, in seconds. The sway of a step stays in the hips.
const PATH_SMOOTHING: f32 = 0.4;
const HEADING_SMOOTHING: f32 = 0.7;
/// Hips whose axes agree less than this on a heading, from 0 to 2, lie half on their side, and keep the last one.
const LEAST_AGREEMENT: f32 = 0.5;
/// A root is this near the floor, in metres on the stage.
const ON_THE_FLOOR: f32 = 0.1;

/// Where the body is on the stage's floor in each frame, and which way it faces.
#[derive(Debug, Clone)]
pub struct Travel {
    pub places: Vec<Vec3>,
    /// The heading in each frame, in radians to the left, counting whole turns.
    pub headings: Vec<f32>,
}

/// Where a character's root bone is, or where one would go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Root {
    /// A root that the character lacks has the index after the last joint's.
    pub joint: usize,
    pub parent: Option<usize>,
    /// The joints that a new root takes from its parent; none if the root is the character's own.
    pub adopted: Vec<usize>,
}

impl Travel {
    /// Smooths the hips' path and heading, but keeps their ends exact. A loop's ends also get the same velocity.
    pub fn new(poses: &WorldClip, body: &TargetBody, is_loop: bool) -> Self {
        let bone_map = &body.rig.bone_map;
        let places: Vec<_> =
            poses.iter().map(|pose| horizontal(bone_map.between_sockets(LimbKind::Leg, pose))).collect();
        let mut last = 0.0;
        let facing = |pose: &[Rigid]| {
            last = facing(pose[bone_map.hips], last);
            last
        };
        let headings: Vec<f32> = poses.iter().map(facing).collect();
        let smooth_path = pinned(&places, poses.frames_in(PATH_SMOOTHING), is_loop);
        Self { places: smooth_path, headings: pinned(&headings, poses.frames_in(HEADING_SMOOTHING), is_loop) }
    }

    pub fn at(&self, frame: usize) -> Rigid {
        Rigid::new(self.places[frame], about(UP, self.headings[frame]))
    }

    /// The poses as the root sees them.
    pub fn taken_from(&self, poses: &WorldClip) -> WorldClip {
        let mut in_place = poses.clone();
        for (frame, pose) in in_place.iter_mut().enumerate() {
            let back = self.at(frame).inverse();
            pose.iter_mut().for_each(|bone| *bone = back * *bone);
        }
        in_place
    }
}

/// The heading of the hips, going on from `last`. A somersault turns over their forward axis, and a cartwheel their
/// sideways one, so each only gives a line. Doubling the angles lets the two lines be averaged.
fn facing(hips: Rigid, last: f32) -> f32 {
    let doubled = |axis: Vec3| Vector2::new(2.0 * axis.x * axis.z, axis.z * axis.z - axis.x * axis.x);
    let (forward, left) = (hips.rotation * FORWARD, hips.rotation * LEFT);
    let line = doubled(forward) + doubled(left.cross(&UP));
    if forward.cross(&left).y > FRAC_1_SQRT_2 {
        // Upright hips leave no doubt which way along the line they face.
        unwrapped(unwrapped(line.x.atan2(line.y), 2.0 * heading(forward)) / 2.0, last)
    } else if line.norm() > LEAST_AGREEMENT {
        unwrapped(line.x.atan2(line.y), 2.0 * last) / 2.0
    } else {
        last
    }
}

/// Smooths values without moving the ends. Beyond them a loop repeats, and anything else goes on as it came.
fn pinned<T>(values: &[T], radius: usize, is_loop: bool) -> Vec<T>
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
{
    let last = values.len() - 1;
    let radius = radius.min(last);
    let start = values[0];
    let end = values[last];
    let after_start = |steps: usize| values[steps] - start;
    let before_end = |steps: usize| end - values[last - steps];
    let before = (1..=radius).rev().map(|steps| start - if is_loop { before_end(steps) } else { after_start(steps) });
    let after = (1..=radius).map(|steps| end + if is_loop { after_start(steps) } else { before_end(steps) });
    let padded: Vec<T> = before.chain(values.iter().copied()).chain(after).collect();
    let smooth = &smoothed(&padded, radius)[radius..=radius + last];
    // Only a loop's ends have moved, and both alike.
    smooth.iter().map(|&value| value + (start - smooth[0])).collect()
}

impl Root {
    /// The root is the topmost bone on the floor that carries all the `driven` joints and is not one of them.
    pub fn new(model: &Model, body: &TargetBody, driven: &[usize]) -> Self {
        let skeleton = &model.skeleton;
        let rest = model.skeleton.rest_world();
        let mut carried = vec![0; skeleton.len()];
        driven.iter().flat_map(|&joint| skeleton.lineage(joint)).for_each(|joint| carried[joint] += 1);
        let is_on_floor = |joint: usize| body.stage.point(rest[joint].translation).y.abs() < ON_THE_FLOOR;
        let above = (0..skeleton.len()).filter(|joint| carried[*joint] == driven.len() && !driven.contains(joint));
        let first_bone = above.clone().find(|&joint| model.nodes[joint].is_bone).unwrap_or(usize::MAX);
        if let Some(joint) = above.clone().find(|&joint| model.nodes[joint].is_bone && is_on_floor(joint)) {
            return Self { joint, parent: skeleton.parents()[joint], adopted: Vec::new() };
        }
        // A new root rests at its parent's origin, so that what it adopts stays as it is.
        let parent = above.rev().find(|&joint| joint < first_bone && is_on_floor(joint));
        let adopted = (0..skeleton.len()).filter(|&joint| skeleton.parents()[joint] == parent && carried[joint] > 0);
        Self { joint: skeleton.len(), parent, adopted: adopted.collect() }
    }

    pub fn is_new(&self) -> bool {
        !self.adopted.is_empty()
    }

    /// The root relative to its parent, when it makes this travel.
    pub fn track(&self, travel: &Travel, model: &Model, body: &TargetBody) -> Track {
        let rest = model.skeleton.rest_world();
        let parent = body.stage.joint(self.parent.map_or(Rigid::identity(), |parent| rest[parent]));
        let root = rest.get(self.joint).map_or(parent, |&root| body.stage.joint(root));
        let local = (0..travel.places.len()).map(|frame| parent.inverse() * travel.at(frame) * root);
        let (translations, rotations) = local.map(|root| (root.translation / body.stage.scale, root.rotation)).unzip();
        Track { translations, rotations }
    }
}
