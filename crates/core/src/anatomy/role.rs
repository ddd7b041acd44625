//! The parts of a humanoid, by the names that VRM 1.0 gives them.

use std::fmt;

use crate::math::{LEFT, UP, Vec3};

/// A side of the body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The sign of X on this side of a body that faces +Z.
    pub fn sign(self) -> f32 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    pub fn name(self) -> &'static str {
        if self == Self::Left { "left" } else { "right" }
    }
}

/// What a limb is for: legs carry the body, and arms only sometimes do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LimbKind {
    Leg,
    Arm,
}

impl LimbKind {
    /// The direction of such a limb in a T-pose.
    pub fn along(self, side: Side) -> Vec3 {
        if self == Self::Leg { -UP } else { LEFT * side.sign() }
    }

    /// The axis that its knee or elbow flexes about in a T-pose.
    pub fn hinge(self, side: Side) -> Vec3 {
        if self == Self::Leg { LEFT } else { -UP * side.sign() }
    }
}

/// A bone of a limb, from the trunk outwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Clavicle,
    Upper,
    Lower,
    End,
    Toes,
}

/// A finger, from the thumb across.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Digit {
    Thumb,
    Index,
    Middle,
    Ring,
    Little,
}

impl Digit {
    pub const ALL: [Self; 5] = [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Little];
}

/// What a joint is in a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Hips,
    /// The spine, the chest or the upper chest: 0 to 2.
    Spine(usize),
    Neck,
    Head,
    Limb(LimbKind, Side, Segment),
    /// A finger's bone, 0 to 2 from the hand outwards.
    Finger(Side, Digit, usize),
}

impl Role {
    /// Every role: the trunk, the legs, the arms, then the fingers.
    pub fn all() -> Vec<Self> {
        use Segment::*;
        let mut roles = vec![Self::Hips, Self::Spine(0), Self::Spine(1), Self::Spine(2), Self::Neck, Self::Head];
        for (kind, segments) in
            [(LimbKind::Leg, [Upper, Lower, End, Toes]), (LimbKind::Arm, [Clavicle, Upper, Lower, End])]
        {
            roles.extend(Side::BOTH.iter().flat_map(|&side| segments.map(|segment| Self::Limb(kind, side, segment))));
        }
        for side in Side::BOTH {
            roles.extend(Digit::ALL.iter().flat_map(|&digit| [0, 1, 2].map(|bone| Self::Finger(side, digit, bone))));
        }
        roles
    }

    /// The role that VRM puts above this one, if the body has it.
    pub fn above(self) -> Option<Self> {
        Some(match self {
            Self::Hips => return None,
            Self::Spine(0) | Self::Limb(LimbKind::Leg, _, Segment::Upper) => Self::Hips,
            Self::Spine(level) => Self::Spine(level - 1),
            Self::Neck | Self::Limb(_, _, Segment::Clavicle) => Self::Spine(2),
            Self::Head => Self::Neck,
            Self::Limb(kind, side, Segment::Upper) => Self::Limb(kind, side, Segment::Clavicle),
            Self::Limb(kind, side, Segment::Lower) => Self::Limb(kind, side, Segment::Upper),
            Self::Limb(kind, side, Segment::End) => Self::Limb(kind, side, Segment::Lower),
            Self::Limb(kind, side, Segment::Toes) => Self::Limb(kind, side, Segment::End),
            Self::Finger(side, _, 0) => Self::Limb(LimbKind::Arm, side, Segment::End),
            Self::Finger(side, digit, bone) => Self::Finger(side, digit, bone - 1),
        })
    }

    /// Whether every VRM humanoid has it.
    pub fn is_required(self) -> bool {
        use Segment::{End, Lower, Upper};
        matches!(self, Self::Hips | Self::Spine(0) | Self::Head | Self::Limb(_, _, Upper | Lower | End))
    }

    /// The role with this VRM name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().into_iter().find(|role| role.to_string().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Hips => f.write_str("hips"),
            Self::Spine(level) => f.write_str(["spine", "chest", "upperChest"][level]),
            Self::Neck => f.write_str("neck"),
            Self::Head => f.write_str("head"),
            Self::Limb(kind, side, segment) => {
                let part = match (kind, segment) {
                    (_, Segment::Clavicle) => "Shoulder",
                    (_, Segment::Toes) => "Toes",
                    (LimbKind::Leg, Segment::Upper) => "UpperLeg",
                    (LimbKind::Leg, Segment::Lower) => "LowerLeg",
                    (LimbKind::Leg, Segment::End) => "Foot",
                    (LimbKind::Arm, Segment::Upper) => "UpperArm",
                    (LimbKind::Arm, Segment::Lower) => "LowerArm",
                    (LimbKind::Arm, Segment::End) => "Hand",
                };
                write!(f, "{}{part}", side.name())
            }
            Self::Finger(side, Digit::Thumb, bone) => {
                write!(f, "{}Thumb{}", side.name(), ["Metacarpal", "Proximal", "Distal"][bone])
            }
            Self::Finger(side, digit, bone) => {
                write!(f, "{}{digit:?}{}", side.name(), ["Proximal", "Intermediate", "Distal"][bone])
            }
        }
    }
}
