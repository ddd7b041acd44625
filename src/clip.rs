//! Motion sampled at an even rate, one track a joint.

use crate::math::{Quat, Rigid, Vec3};
use crate::skeleton::Skeleton;

/// One joint through time. Each list holds a value for every frame, or a single value that never changes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Track {
    pub translations: Vec<Vec3>,
    pub rotations: Vec<Quat>,
}

impl Track {
    pub fn constant(pose: Rigid) -> Self {
        Self { translations: vec![pose.translation], rotations: vec![pose.rotation] }
    }

    #[inline]
    pub fn translation(&self, frame: usize) -> Vec3 {
        self.translations[frame.min(self.translations.len() - 1)]
    }

    #[inline]
    pub fn rotation(&self, frame: usize) -> Quat {
        self.rotations[frame.min(self.rotations.len() - 1)]
    }

    #[inline]
    pub fn at(&self, frame: usize) -> Rigid {
        Rigid::new(self.translation(frame), self.rotation(frame))
    }
}

/// The motion of a skeleton: a track for each of its joints, relative to the joint's parent.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Clip {
    /// Frames a second.
    pub rate: f64,
    /// At least one.
    pub frames: usize,
    pub tracks: Vec<Track>,
}

/// A skeleton and its motion as a file gave them: in that file's units, with any axis up.
#[derive(Debug, Clone)]
pub(crate) struct Recording {
    pub skeleton: Skeleton,
    pub clip: Clip,
    /// For each joint, whether it only marks where its parent's bone ends, as a BVH `End Site` does.
    pub is_tip: Vec<bool>,
}
