//! How far each joint of a body can turn.

use super::role::{LimbKind, Role, Segment, Side};
use crate::math::rotation::arc;
use crate::math::{FORWARD, Quat, UP, Vec3};

/// A shoulder's skin is wrung beyond this twist from the character's neutral pose, in radians.
pub(crate) const SKIN_TWIST: f32 = 2.05;

/// The range of a joint, in radians. What is `None` is free.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Range {
    /// The least and the greatest bend of a knee or an elbow, from straight.
    pub bend: Option<[f32; 2]>,
    /// The greatest swing of a ball joint, from the middle of its range.
    pub swing: Option<f32>,
    /// The least and the greatest twist about the bone, from the middle of its range.
    pub twist: Option<[f32; 2]>,
}

impl Range {
    /// The range of a supple adult.
    pub fn usual(role: Role) -> Self {
        let ball = |swing: f32, twist: f32| Self {
            bend: None,
            swing: Some(swing.to_radians()),
            twist: Some([-twist.to_radians(), twist.to_radians()]),
        };
        match role {
            Role::Limb(_, _, Segment::Lower) => Self { bend: Some([0.0, 150f32.to_radians()]), ..Self::default() },
            Role::Limb(LimbKind::Leg, _, Segment::Upper) => ball(85.0, 60.0),
            Role::Limb(LimbKind::Leg, _, Segment::End) => ball(55.0, 40.0),
            Role::Limb(LimbKind::Arm, _, Segment::Upper) => ball(115.0, 110.0),
            Role::Limb(LimbKind::Arm, _, Segment::End) => ball(95.0, 120.0),
            Role::Spine(_) => ball(45.0, 35.0),
            Role::Neck | Role::Head => ball(55.0, 60.0),
            _ => Self::default(),
        }
    }

    /// This range, with `other` where it says nothing.
    pub fn or(self, other: Self) -> Self {
        Self { bend: self.bend.or(other.bend), swing: self.swing.or(other.swing), twist: self.twist.or(other.twist) }
    }
}

/// The middle of the range of a hip or a shoulder, as a turn from the T-pose: both reach farther forwards than back.
pub fn socket_centre(kind: LimbKind, side: Side) -> Quat {
    let outwards = Vec3::x() * side.sign();
    arc(
        kind.along(side),
        match kind {
            LimbKind::Leg => -UP + FORWARD + outwards * 0.3,
            LimbKind::Arm => outwards + FORWARD * 0.7 - UP * 0.3,
        },
    )
}
