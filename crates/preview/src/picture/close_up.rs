//! A camera that stays on one joint, and turns with the body so that the same side of the joint stays in view.

use retarget_core::math::rotation::heading;
use retarget_core::math::signal::median;
use retarget_core::math::{Affine, UP, Vec3, horizontal, unit};

use super::camera::{Camera, axes};
use super::{Focus, Shot};
use crate::{Preview, Span};

/// A joint that carries nothing beyond this distance from its skin's middle is shown whole, as a hand or a foot is.
const EXTREMITY: f32 = 0.11;
/// An extremity is given this many times its own size, so that its joint and what it touches show too.
const EXTREMITY_ROOM: f32 = 1.4;
/// Any other joint is given this many times the median distance of its own skin, which holds a large head.
const JOINT_ROOM: f32 = 1.4;
/// The least that is in view to each side of an extremity, and of any other joint.
const LEAST_REACH: (f32, f32) = (0.07, 0.13);
/// A joint that rests this far to the left of the hips is seen from the left.
const LEFT_SIDE: f32 = 0.01;

pub(super) struct CloseUp {
    pub name: String,
    joint: usize,
    /// What the camera looks at, in the joint's space.
    target: Vec3,
    /// How much is in view to each side of the target.
    reach: f32,
    hips: usize,
    /// The body's left and its front, in the space of the hips.
    body_axes: [Vec3; 2],
    azimuth: f32,
    elevation: f32,
}

impl CloseUp {
    /// Frames a joint by its skin. `rest` has each node at rest, in the picture's units.
    pub fn new(preview: &Preview, rest: &[Affine], shot: &Shot, Focus { name, joint }: &Focus) -> Self {
        let (target, reach) = framing(preview, rest, *joint);
        let inverse = |joint: usize| rest[joint].inverse().unwrap_or(Affine::identity());
        let hips = preview.focus;
        let left = UP.cross(&preview.forward);
        let is_left = (rest[*joint].translation - rest[hips].translation).dot(&left) > LEFT_SIDE;
        Self {
            name: name.clone(),
            joint: *joint,
            target: inverse(*joint).point(target),
            reach,
            hips,
            body_axes: [left, preview.forward].map(|axis| inverse(hips).linear * axis),
            azimuth: if is_left { -shot.azimuth } else { shot.azimuth },
            elevation: shot.elevation,
        }
    }

    /// The camera for a pose, in a panel of this size.
    pub fn at(&self, pose: &[Affine], size: [usize; 2]) -> Camera {
        let [left, front] = self.body_axes.map(|axis| unit(pose[self.hips].linear * axis));
        // A somersault reverses the front and keeps the left, so the left counts for more.
        let facing = left.cross(&UP) * 2.0 + horizontal(front);
        let axes = axes(self.azimuth - heading(facing), self.elevation);
        Camera::around(axes, pose[self.joint].point(self.target), self.reach, size)
    }
}

/// What to look at in the rest pose, and how much to show to each side of it.
fn framing(preview: &Preview, rest: &[Affine], joint: usize) -> (Vec3, f32) {
    let skeleton = &preview.model.skeleton;
    let place = rest[joint].translation;
    let mut carried = Vec::new();
    let mut own_distances = Vec::new();
    for mesh in &preview.model.meshes {
        let palette = mesh.palette(rest);
        for (index, influences) in mesh.influences.chunks_exact(mesh.influences_per_vertex).enumerate() {
            let owner = mesh.bones[influences[0].bone as usize].joint;
            if skeleton.lineage(owner).any(|above| above == joint) {
                let vertex = mesh.vertex(index, &palette);
                carried.push(vertex);
                own_distances.extend((owner == joint).then(|| (vertex - place).norm()));
            }
        }
    }
    let middle = Vec3::from_fn(|axis, _| Span::of(carried.iter().map(|point| point[axis])).middle());
    match carried.iter().map(|point| (point - middle).norm()).reduce(f32::max) {
        Some(radius) if radius < EXTREMITY => (middle, (radius * EXTREMITY_ROOM).max(LEAST_REACH.0)),
        _ => (place, (median(own_distances).unwrap_or(0.0) * JOINT_ROOM).max(LEAST_REACH.1)),
    }
}
