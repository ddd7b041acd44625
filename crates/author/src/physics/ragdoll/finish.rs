//! What a solver leaves undone: a true stop, and a floor that holds between the frames too.

use retarget_core::anatomy::Rig;
use retarget_core::data::poses::WorldClip;
use retarget_core::math::rotation::distance;
use retarget_core::math::signal::smoothstep;
use retarget_core::math::{Rigid, UP};

use super::Fall;

/// A body lies still while no bone strays farther than this from one pose, in metres and in radians.
const STILL: (f32, f32) = (0.01, 0.06);
/// Between these many seconds of a fall the bounds of stillness widen by this factor, so that all creeping ends.
const WIDENING: ((f32, f32), f32) = ((2.0, 5.0), 3.0);
/// Between these many seconds of lying still, what is left of its motion fades out.
const STOPPING: (f32, f32) = (0.3, 0.6);

/// Brings a body that only trembles or creeps to a stop.
pub(super) struct Settling {
    /// The pose that it has stayed near, and for how long.
    near: Vec<Rigid>,
    time: f32,
}

impl Settling {
    pub fn new(pose: &[Rigid]) -> Self {
        Self { near: pose.to_vec(), time: 0.0 }
    }

    pub fn is_reached(&self) -> bool {
        self.time >= STOPPING.1
    }

    /// Joins the bones of a pose that comes `step` seconds after the `earlier`, and holds it back if the body is stopping.
    pub fn approach(&mut self, rig: &Rig, pose: &mut [Rigid], earlier: &[Vec<Rigid>], step: f32) {
        rig.connect(pose);
        let ((begins, ends), factor) = WIDENING;
        let slack = 1.0 + (factor - 1.0) * smoothstep(begins, ends, earlier.len() as f32 * step);
        let strays = |(bone, near): (&Rigid, &Rigid)| {
            (bone.translation - near.translation).norm() > STILL.0 * slack
                || distance(bone.rotation, near.rotation) > STILL.1 * slack
        };
        if self.time <= STOPPING.0 && pose.iter().zip(&self.near).any(strays) {
            return *self = Self::new(pose);
        }
        self.time += step;
        let held = smoothstep(STOPPING.0, STOPPING.1, self.time);
        for (bone, last) in pose.iter_mut().zip(&earlier[earlier.len() - 1]) {
            *bone = bone.blend(*last, held);
        }
        rig.connect(pose);
    }
}

/// Raises each frame but the first by as much as its skin is below the floor, then or half way to its neighbours. A
/// hard landing stretches the joints a little, and keys cut the corner of a bounce.
pub(super) fn lift(poses: &mut WorldClip, fall: &Fall) {
    let depth = |pose: &[Rigid]| {
        let lowest = fall.shells.iter().map(|shell| {
            let bone = pose[shell.bone];
            let up = pose[shell.bone].rotation.inverse() * UP;
            bone.translation.y + shell.corners.iter().map(|corner| corner.dot(&up)).fold(f32::MAX, f32::min)
        });
        fall.floor - lowest.fold(fall.floor, f32::min)
    };
    let halfway = |(from, to): (&[Rigid], &[Rigid])| {
        let mut pose: Vec<Rigid> = from.iter().zip(to).map(|(from, &to)| from.blend(to, 0.5)).collect();
        fall.body.rig.connect(&mut pose);
        depth(&pose)
    };
    let between: Vec<f32> = poses.iter().zip(poses.iter().skip(1)).map(halfway).collect();
    for (frame, pose) in poses.iter_mut().enumerate().skip(1) {
        let rise = between[frame - 1..].iter().take(2).copied().fold(depth(pose), f32::max);
        pose.iter_mut().for_each(|bone| bone.translation.y += rise);
    }
}
