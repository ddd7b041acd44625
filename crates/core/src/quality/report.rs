//! The figures, as callers and the JSON report see them.

use serde::{Deserialize, Serialize};

/// How good a motion is. Centimetres are on the character scaled to a height of 175 cm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The measures of a plain transfer of the take's rotations.
    pub before: Measures,
    /// The measures of the result.
    pub after: Measures,
    /// How much contact the figures rest on.
    pub contact: Coverage,
}

/// The faults of one animation. Less is better, and a measure that does not apply is `None`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measures {
    /// The speed over the ground of a part that should stay in place. Rolling and pivoting are free.
    pub sliding_cm_s: ByPart,
    /// The gap under a part that should rest on something.
    pub floating_cm: ByPart,
    /// The depth of the skin below the floor, or in what it rests on.
    pub sinking_cm: Option<Measure>,
    /// The depth of the hands and forearms in the trunk, head and thighs, and of the feet in each other.
    pub penetration_cm: Option<Measure>,
    /// The gap between hands that meet in the take.
    pub hand_gap_cm: Option<Measure>,
    /// How much more abruptly than in the take a bone changes its turn from one frame to the next.
    pub added_jerk_deg: Option<Measure>,
    /// The added jerk of the toes. They bend on the floor in every step, and would hide the jolts of the other bones.
    pub toe_jerk_deg: Option<Measure>,
    /// The angle between a bone and the same bone in the take, in its direction or in its roll.
    pub deviation_deg: Option<Measure>,
    /// How far the skin is pulled apart, or pushed into itself, between two joints that share it.
    pub tearing_cm: Option<Measure>,
    /// The share of its length, or of its width at the shoulders, that the trunk has lost.
    pub collapse_percent: Option<Measure>,
    /// How much farther than a body can a joint is twisted.
    pub wringing_deg: Option<Measure>,
}

/// One measure for each kind of support.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ByPart {
    /// The feet, with their toes.
    pub feet: Option<Measure>,
    /// The hands, with their fingers.
    pub hands: Option<Measure>,
    /// Knees, elbows, seat, back and head.
    pub other: Option<Measure>,
}

/// A quantity over a clip, and where it is worst. If the worst is zero, its place means nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measure {
    /// The mean over the moments at which the quantity applies.
    pub mean: f32,
    /// The greatest value.
    pub worst: f32,
    /// The frame at or just before the worst, from 0.
    pub frame: usize,
    /// The time of the worst, in seconds.
    pub time: f32,
    /// The role of the worst bone, by its VRM name, such as `leftFoot`. A tear may name a joint without a role.
    pub bone: String,
}

/// The contacts that were found in the take.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// Each part that rests on something at some time.
    pub parts: Vec<ContactTotal>,
    /// The share of the frames in which something carries the body, from 0 to 1.
    pub carried_share: f32,
    /// The share of the contact time over which sliding was measured; none without contacts.
    pub measured_share: Option<f32>,
    /// Whether the take is a cycle in place or on a treadmill, so that sliding is relative to a moving floor.
    pub in_place: bool,
}

/// All the contacts of one part.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ContactTotal {
    /// The part in words, such as `left foot` or `seat`.
    pub part: String,
    /// How many contacts the part has.
    pub count: usize,
    /// How long the contacts last together.
    pub seconds: f32,
}
