//! Motion as bare points: joints or markers, with no rotations.

use super::clip::{LocalClip, RawTake, Track};
use super::skeleton::Skeleton;
use crate::error::Result;
use crate::math::{Quat, Rigid, Vec3};

/// The paths of some points, in any one unit and with any axis up.
#[derive(Debug, Clone, PartialEq)]
pub struct Points {
    pub names: Vec<String>,
    /// For each point, its place in every frame. It is NaN where the point was not seen.
    pub paths: Vec<Vec<Vec3>>,
    /// Frames a second.
    pub rate: f64,
}

impl Points {
    pub fn frames(&self) -> usize {
        self.paths.first().map_or(0, Vec::len)
    }

    /// Where the joints of a take are in the world.
    pub fn of_take(RawTake { skeleton, clip, .. }: &RawTake) -> Self {
        let mut paths = vec![Vec::with_capacity(clip.frames); skeleton.len()];
        for frame in 0..clip.frames {
            paths.iter_mut().zip(clip.world(skeleton, frame)).for_each(|(path, joint)| path.push(joint.translation));
        }
        Self { names: skeleton.names().to_vec(), paths, rate: clip.rate }
    }

    /// A take in which each point is a root that never turns. Its gaps stay NaN.
    pub fn into_take(self) -> Result<RawTake> {
        let frames = self.frames();
        let mut skeleton = Skeleton::default();
        self.names.into_iter().try_for_each(|name| skeleton.push(name, None, Rigid::identity()).map(drop))?;
        let track = |translations| Track { translations, rotations: vec![Quat::identity()] };
        let clip = LocalClip { rate: self.rate, frames, tracks: self.paths.into_iter().map(track).collect() };
        Ok(RawTake { is_tip: vec![false; skeleton.len()], skeleton, clip })
    }
}
