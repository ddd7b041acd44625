//! The displacement so far, and the poses that it gives.

use super::linkage::{Axes, Linkage, REACH};
use super::row::Pull;
use crate::math::rotation::normalized;
use crate::math::{Quat, Vec3};
use crate::poses::Poses;

pub(super) struct State<'a> {
    pub linkage: &'a Linkage,
    pub poses: &'a mut Poses,
    /// Frame by frame.
    displacement: Vec<f32>,
    /// The original motion: the root's place in each frame, and each bone's rotation on its parent.
    places: Vec<Vec3>,
    rotations: Vec<Quat>,
}

impl<'a> State<'a> {
    pub fn new(linkage: &'a Linkage, poses: &'a mut Poses) -> Self {
        let rotations = poses.iter().flat_map(|pose| {
            linkage.links.iter().zip(pose).map(|(link, bone)| {
                link.parent.map_or(bone.rotation, |parent| pose[parent].rotation.inverse() * bone.rotation)
            })
        });
        Self {
            linkage,
            displacement: vec![0.0; poses.frames() * linkage.unknowns.len()],
            places: poses.iter().map(|pose| pose[0].translation).collect(),
            rotations: rotations.collect(),
            poses,
        }
    }

    #[inline]
    pub fn at(&self, frame: usize) -> &[f32] {
        &self.displacement[frame * self.linkage.unknowns.len()..][..self.linkage.unknowns.len()]
    }

    /// Changes some of a frame's unknowns, and poses again the bones that they have `moved`.
    pub fn displace(&mut self, frame: usize, changes: impl Iterator<Item = (usize, f32)>, moved: &[bool]) {
        let (links, width) = (&self.linkage.links, self.linkage.unknowns.len());
        let values = &mut self.displacement[frame * width..][..width];
        changes.for_each(|(unknown, change)| values[unknown] += change);
        let (pose, rotations) = (self.poses.frame_mut(frame), &self.rotations[frame * links.len()..]);
        for (bone, link) in links.iter().enumerate().filter(|&(bone, _)| moved[bone]) {
            // Cayley's form of a rotation needs no trigonometry, and is the rotation vector while that is small.
            let local = link.freedom.map_or(rotations[bone], |freedom| {
                normalized((turn(freedom.axes, &values[freedom.first..]) * (freedom.share / 2.0)).push(1.0))
                    * rotations[bone]
            });
            (pose[bone].translation, pose[bone].rotation) = match link.parent {
                Some(parent) => (pose[parent].point(link.offset), pose[parent].rotation * local),
                None => (self.places[frame] + Vec3::from_column_slice(&values[..3]) * REACH, local),
            };
        }
    }

    /// For each of a bone's unknowns, the world axis that the bone turns about when it grows, times the rate.
    pub fn axes(&self, frame: usize, bone: usize) -> [Vec3; 3] {
        let link = self.linkage.links[bone];
        let Some(freedom) = link.freedom else { return [Vec3::zeros(); 3] };
        let parent = link.parent.map_or(Quat::identity(), |parent| self.poses.frame(frame)[parent].rotation);
        let half = turn(freedom.axes, &self.at(frame)[freedom.first..]) * (freedom.share / 2.0);
        let rate = freedom.share / (1.0 + half.norm_squared());
        match freedom.axes {
            Axes::Hinge(axis) => [parent * axis * rate, Vec3::zeros(), Vec3::zeros()],
            Axes::Ball => {
                let (parent, half) = (parent.to_rotation_matrix().into_inner(), parent * half);
                let axis = |axis: usize| (parent.column(axis) + half.cross(&parent.column(axis))) * rate;
                [axis(0), axis(1), axis(2)]
            }
        }
    }

    /// Reports the derivative of a pull by each unknown that it depends on, given the [`axes`](Self::axes) of the bones.
    /// The unknowns of a bone, or of the shift, are passed over unless the first of them `is_wanted`.
    #[inline]
    pub fn differentiate(
        &self,
        frame: usize,
        pull: &Pull,
        axes: &[[Vec3; 3]],
        is_wanted: impl Fn(usize) -> bool,
        mut report: impl FnMut(usize, f32),
    ) {
        let pose = self.poses.frame(frame);
        let mut next = Some(pull.bone);
        while let Some(bone) = next {
            let link = &self.linkage.links[bone];
            if let Some(freedom) = link.freedom.as_ref().filter(|freedom| is_wanted(freedom.first)) {
                let torque = pull.torque + (pose[pull.bone].translation - pose[bone].translation).cross(&pull.force);
                (0..freedom.axes.count()).for_each(|axis| report(freedom.first + axis, axes[bone][axis].dot(&torque)));
            }
            next = link.parent;
        }
        if is_wanted(0) {
            (0..3).for_each(|axis| report(axis, pull.force[axis] * REACH));
        }
    }
}

#[inline]
fn turn(axes: Axes, values: &[f32]) -> Vec3 {
    match axes {
        Axes::Ball => Vec3::new(values[0], values[1], values[2]),
        Axes::Hinge(axis) => axis * values[0],
    }
}
