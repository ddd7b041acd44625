//! A performer's pose at one moment.

use std::sync::LazyLock;

use nalgebra::Quaternion;
use retarget_core::anatomy::Role;
use retarget_core::error::{Error, Result};
use retarget_core::math::{Quat, Rigid, Vec3};

/// No bone is farther than this from its parent or the origin, in metres. Beyond it millimetres are lost to rounding.
const FARTHEST: f32 = 1e4;
/// Four numbers that are shorter than this name no rotation.
const SHORTEST_QUATERNION: f32 = 1e-3;

/// The bones of a pose, in order, with their names. The hips are the first.
pub(super) static BONES: LazyLock<Vec<(Role, String)>> =
    LazyLock::new(|| Role::all().into_iter().map(|role| (role, role.to_string())).collect());
pub(super) const HIPS: usize = 0;

/// A performer's bones at one moment, by the names that VRM 1.0 gives them.
///
/// It is in metres and in glTF's axes: right-handed, with Y up. With no rotations the body stands in a T-pose, facing
/// +Z. The hips are in the world, and any other bone is relative to the nearest one above it that the pose has.
#[derive(Debug, Clone, PartialEq)]
pub struct Pose {
    pub time: f64,
    /// The transform of each of [`BONES`], if it was sent.
    pub bones: Vec<Option<Rigid>>,
}

impl Pose {
    /// A pose without bones, at a time in seconds on any clock that runs forwards.
    pub fn new(time: f64) -> Self {
        Self { time, bones: vec![None; BONES.len()] }
    }

    /// The pose's time, in seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// A pose with these bones at another time.
    pub fn at(self, time: f64) -> Self {
        Self { time, ..self }
    }

    /// Places a bone, such as `leftUpperLeg`. The rotation is a quaternion `[x, y, z, w]`.
    ///
    /// If the bones' lengths are unknown, give zero for every translation but that of the hips.
    pub fn set(&mut self, bone: &str, translation: [f32; 3], rotation: [f32; 4]) -> Result<()> {
        let index = BONES.iter().position(|(_, name)| name.eq_ignore_ascii_case(bone));
        let index = index.ok_or_else(|| Error::invalid(format!("{bone:?} is no bone of a VRM humanoid")))?;
        let unusable = || Error::invalid(format!("the translation or the rotation of {bone} is not usable"));
        self.bones[index] = Some(checked(translation, rotation).ok_or_else(unusable)?);
        Ok(())
    }
}

pub(super) fn checked(translation: [f32; 3], rotation: [f32; 4]) -> Option<Rigid> {
    let translation = Vec3::from(translation);
    let rotation = Quaternion::from(rotation);
    let is_usable = translation.norm() < FARTHEST && (SHORTEST_QUATERNION..=f32::MAX).contains(&rotation.norm());
    is_usable.then(|| Rigid::new(translation, Quat::new_normalize(rotation)))
}
