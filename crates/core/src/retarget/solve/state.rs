//! The displacement so far, and the poses that it gives.

use nalgebra::Quaternion;

use super::linkage::{Axes, Linkage, REACH};
use crate::data::poses::WorldClip;
use crate::math::{Quat, Vec3, product};

pub(super) struct State<'a> {
    pub linkage: &'a Linkage,
    pub poses: &'a mut WorldClip,
    /// The value of each unknown, frame by frame.
    displacement: Vec<f32>,
    travel: Vec<f32>,
    /// The original motion: the root's place in each frame, and each bone's rotation on its parent.
    places: Vec<Vec3>,
    rotations: Vec<Quat>,
    /// Each bone's place on its parent in each frame; empty unless the poses stretch.
    offsets: Vec<Vec3>,
}

impl<'a> State<'a> {
    pub fn new(linkage: &'a Linkage, poses: &'a mut WorldClip) -> Self {
        let mut rotations = Vec::with_capacity(poses.frames() * linkage.links.len());
        for pose in poses.iter() {
            rotations.extend(linkage.links.iter().zip(pose).map(|(link, bone)| {
                link.parent.map_or(bone.rotation, |parent| product(pose[parent].rotation.inverse(), bone.rotation))
            }));
        }
        let mut offsets = Vec::new();
        for pose in poses.iter().filter(|_| poses.stretches) {
            offsets.extend(linkage.links.iter().zip(pose).map(|(link, bone)| {
                link.parent.map_or(link.offset, |parent| pose[parent].inverse().point(bone.translation))
            }));
        }
        Self {
            linkage,
            displacement: vec![0.0; poses.frames() * linkage.unknowns.len()],
            travel: vec![0.0; poses.frames()],
            places: poses.iter().map(|pose| pose[0].translation).collect(),
            rotations,
            offsets,
            poses,
        }
    }

    #[inline]
    pub fn at(&self, frame: usize) -> &[f32] {
        &self.displacement[frame * self.linkage.unknowns.len()..][..self.linkage.unknowns.len()]
    }

    #[inline]
    pub fn originals(&self, frame: usize) -> &[Quat] {
        &self.rotations[frame * self.linkage.links.len()..][..self.linkage.links.len()]
    }

    /// The sum of the largest change in each of a frame's steps. Limbs are under a metre long, so this is about the
    /// most that a bone has moved, in metres as in radians.
    #[inline]
    pub fn travel(&self, frame: usize) -> f32 {
        self.travel[frame]
    }

    /// Changes some of a frame's unknowns, and poses again each bone that `is_turned`. The rest follow the shift.
    #[inline(always)]
    pub fn displace(&mut self, frame: usize, changes: impl Iterator<Item = (usize, f32)>, is_turned: &[bool]) {
        let links = &self.linkage.links;
        let width = self.linkage.unknowns.len();
        let values = &mut self.displacement[frame * width..][..width];
        let mut largest = 0.0;
        for (unknown, change) in changes {
            values[unknown] += change;
            largest = if change.abs() > largest { change.abs() } else { largest };
        }
        self.travel[frame] += largest;
        let pose = self.poses.frame_mut(frame);
        let rotations = &self.rotations[frame * links.len()..];
        let place = self.places[frame] + Vec3::new(values[0], values[1], values[2]) * REACH;
        let shift = place - pose[0].translation;
        for (bone, link) in links.iter().enumerate() {
            if !is_turned[bone] {
                pose[bone].translation += shift;
                continue;
            }
            // Cayley's form of a rotation needs no trigonometry, and is the rotation vector while that is small.
            let mut local = rotations[bone];
            if let Some(freedom) = link.freedom {
                let half = turn(freedom.axes, &values[freedom.first..]) * (freedom.share / 2.0);
                let real = 1.0 / (1.0 + half.norm_squared()).sqrt();
                local = product(Quat::new_unchecked(Quaternion::from_parts(real, half * real)), local);
            }
            let offset = *self.offsets.get(frame * links.len() + bone).unwrap_or(&link.offset);
            (pose[bone].translation, pose[bone].rotation) = match link.parent {
                Some(parent) => (pose[parent].point(offset), product(pose[parent].rotation, local)),
                None => (place, local),
            };
        }
    }

    /// For each of a bone's unknowns, the world axis that the bone turns about when it grows, times the rate.
    #[inline(always)]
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
}

#[inline]
fn turn(axes: Axes, values: &[f32]) -> Vec3 {
    match axes {
        Axes::Ball => Vec3::new(values[0], values[1], values[2]),
        Axes::Hinge(axis) => axis * values[0],
    }
}
