//! Where an FBX node is on its parent: a translation, Euler angles and a scale, among fixed turns and pivots.

use nalgebra::{UnitQuaternion, Vector3};
use retarget_core::math::Trs;

use super::record::Record;
use crate::euler;

/// The axes of each `RotationOrder`, from the outermost turn inwards.
const ORDERS: [[usize; 3]; 6] = [[2, 1, 0], [1, 2, 0], [0, 2, 1], [2, 0, 1], [1, 0, 2], [0, 1, 2]];

/// The properties that clips key.
pub(super) const KEYED: [&str; 3] = ["Lcl Translation", "Lcl Rotation", "Lcl Scaling"];
pub(super) const TURNS: [&str; 2] = ["PreRotation", "PostRotation"];
pub(super) const PIVOTS: [&str; 4] = ["RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot"];

/// Lengths are in the file's units, and angles in degrees.
#[derive(Debug, Clone, Default)]
pub(super) struct Placement {
    pub translation: Vector3<f64>,
    pub angles: Vector3<f64>,
    pub scale: Vector3<f64>,
    /// The values of [`TURNS`].
    pub turns: [Vector3<f64>; 2],
    /// The values of [`PIVOTS`].
    pub pivots: [Vector3<f64>; 4],
    pub order: usize,
    /// Without this, the turns and the order do not count.
    pub is_rotation_active: bool,
}

impl Placement {
    /// The rotation goes into the pre-rotation, as a joint's orientation does in Maya. So the angles rest at zero, as
    /// far from gimbal lock as they can be.
    pub fn of(Trs { translation, rotation, scale }: Trs) -> Self {
        let orientation = euler::nearest(euler::precise(rotation), ORDERS[0], Vector3::zeros()).map(f64::to_degrees);
        Self {
            translation: translation.cast(),
            scale: scale.cast(),
            turns: [orientation, Vector3::zeros()],
            is_rotation_active: true,
            ..Self::default()
        }
    }

    pub fn axes(&self) -> [usize; 3] {
        *ORDERS.get(self.order).filter(|_| self.is_rotation_active).unwrap_or(&ORDERS[0])
    }

    /// The fixed rotations outside and inside that of the angles.
    pub fn surroundings(&self) -> [UnitQuaternion<f64>; 2] {
        let turns = if self.is_rotation_active { self.turns } else { Default::default() };
        let [pre, post] = turns.map(|angles| euler::rotation(angles.map(f64::to_radians), ORDERS[0]));
        [pre, post.inverse()]
    }

    pub fn rotation(&self) -> UnitQuaternion<f64> {
        let [outside, inside] = self.surroundings();
        outside * euler::rotation(self.angles.map(f64::to_radians), self.axes()) * inside
    }

    pub fn has_pivots(&self) -> bool {
        self.pivots != [Vector3::zeros(); 4]
    }

    /// How far the pivots move the node's origin, when it has this whole rotation and this scale.
    pub fn pivot_shift(&self, rotation: UnitQuaternion<f64>, scale: Vector3<f64>) -> Vector3<f64> {
        let [rotation_offset, rotation_pivot, scaling_offset, scaling_pivot] = self.pivots;
        let scaled = scaling_offset + scaling_pivot - scaling_pivot.component_mul(&scale);
        rotation_offset + rotation_pivot + rotation * (scaled - rotation_pivot)
    }

    pub fn properties(&self) -> impl Iterator<Item = Record> {
        let fixed = TURNS.into_iter().zip(self.turns).chain(PIVOTS.into_iter().zip(self.pivots));
        let fixed = fixed.filter(|(_, value)| *value != Vector3::zeros());
        let keyed = KEYED.into_iter().zip([self.translation, self.angles, self.scale]);
        let is_active = i32::from(self.is_rotation_active).into();
        [
            Record::choice("RotationOrder", self.order as i32),
            Record::property("RotationActive", ["bool", ""], "", [is_active]),
        ]
        .into_iter()
        .chain(fixed.map(|(name, value)| Record::vector(name, ["Vector3D", "Vector"], "", value)))
        .chain(keyed.map(|(name, value)| Record::vector(name, [name, ""], "A+", value)))
    }
}
