//! Tells fingers that were captured or posed from channels that only fill a skeleton's places.

use crate::anatomy::{Digit, Finger, Limb, Rig};
use crate::data::clip::LocalClip;
use crate::math::rotation::distance;
use crate::math::{Rigid, atan2};

/// A joint that turns by less than this through a take is still, in radians.
const STILL: f32 = 0.07;
/// Still fingers that all curl by less than this are an exporter's default, in radians.
const STRAIGHT: f32 = 0.5;

/// What a take knows of the fingers of one hand.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FingerData {
    /// It has no fingers, or only stand-ins.
    #[default]
    Missing,
    /// They keep one curled shape, whatever the hand does.
    Held,
    /// They were captured or animated.
    Performed,
}

impl FingerData {
    /// `pose` is any frame of the clip, on the rig.
    pub(super) fn of(arm: &Limb, rig: &Rig, clip: &LocalClip, pose: &[Rigid], is_authored: bool) -> Self {
        let moves = |&bone: &usize| {
            let rotations = &clip.tracks[rig.bones[bone].joint].rotations;
            rotations.iter().any(|&rotation| distance(rotation, rotations[0]) > STILL)
        };
        let fingers = || arm.fingers.iter().filter(|finger| finger.digit != Digit::Thumb);
        let knuckles_move = fingers().any(|finger| moves(&finger.bones[0]));
        let is_curled = |finger: &Finger| {
            let tip = pose[finger.bones[finger.bones.len() - 1]].rotation;
            let direction = pose[arm.last()].rotation.inverse() * tip * arm.along();
            // A fist's fingertips point back and up, so only a hand that is straight or bent a little backwards is not.
            !(-2.0 * STRAIGHT..STRAIGHT).contains(&atan2(-direction.y, direction.dot(&arm.along())))
        };
        // One marker on the hand is enough to swing a thumb or a lone finger as a whole, but not to bend it.
        let bends = arm.fingers.iter().any(|finger| finger.bones[1..].iter().any(moves));
        if bends || knuckles_move && fingers().count() > 1 || is_authored && !arm.fingers.is_empty() {
            Self::Performed
        } else if !knuckles_move && fingers().any(|finger| finger.bones.len() > 1 && is_curled(finger)) {
            Self::Held
        } else {
            Self::Missing
        }
    }
}
