//! The standard adult, in metres. Takes are scaled to its legs and characters to its height, so that one set of
//! thresholds serves every file. A take has no skin, and borrows this body's girth.

pub const HEIGHT: f32 = 1.75;
/// The length from the hip socket to the ankle.
pub const LEG: f32 = 0.85;

/// The ankle's height above the sole of a flat foot.
pub const ANKLE_HEIGHT: f32 = 0.07;
/// The length of the sole from below the ankle back to the heel.
pub(crate) const HEEL_LENGTH: f32 = 0.04;
/// The length of the sole from below the ankle to the ball.
pub const BALL_LENGTH: f32 = 0.14;
/// The length from the ball to the tip of the toes.
pub const TOE_LENGTH: f32 = 0.05;

/// The length from the wrist to the middle of the palm.
pub(crate) const PALM_LENGTH: f32 = 0.08;
/// The length from the wrist to the fingertips.
pub const HAND_LENGTH: f32 = 0.19;
/// The distance from the middle of the hand to its skin.
pub const PALM_RADIUS: f32 = 0.02;

pub(crate) const KNEE_RADIUS: f32 = 0.06;
pub(crate) const ELBOW_RADIUS: f32 = 0.045;
pub(crate) const THIGH_RADIUS: f32 = 0.08;
/// Half the trunk's width, and half its depth.
pub(crate) const TRUNK_RADII: [f32; 2] = [0.16, 0.12];
pub const HEAD_RADIUS: f32 = 0.105;
/// The height of the head's middle above its joint.
pub const HEAD_CENTRE: f32 = 0.07;

/// The units that producers use, each in metres.
const UNITS: [(&str, f32); 6] = [
    ("metres", 1.0),
    ("feet", 0.3048),
    ("decimetres", 0.1),
    ("inches", 0.0254),
    ("centimetres", 0.01),
    ("millimetres", 0.001),
];
/// An adult's leg is within this factor of the standard one.
const LEG_SPREAD: f32 = 1.35;

/// The unit in which a leg of this length is an adult's, with its length in metres.
pub fn likely_unit(leg: f32) -> Option<(&'static str, f32)> {
    UNITS.into_iter().find(|(_, metres)| (1.0 / LEG_SPREAD..LEG_SPREAD).contains(&(leg * metres / LEG)))
}
