//! What is measured of a take and of a character, beyond their roles.

use retarget_core::anatomy::standard;
use retarget_core::data::clip::LocalClip;
use retarget_core::math::rotation::heading;
use retarget_core::math::{FORWARD, best_by};
use retarget_core::source::motion::Calibration;
use retarget_core::target::TargetBody;
use serde::Serialize;

use crate::joint::Joint;
use crate::map::AXES;

/// What was found in a take's motion.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TakeFacts {
    /// The number of frames in the file, with the dropped ones.
    pub frames: usize,
    /// Frames a second.
    pub rate: f64,
    /// The take's length in seconds, without the dropped frames.
    pub duration: f64,
    /// How many leading frames are a pasted reference pose, and are left out.
    pub dropped_frames: usize,
    /// The file's axis that points up, such as `y` or `-z`.
    pub up: &'static str,
    /// The angle by which the take was turned to level its floor, in degrees; none if it was not turned.
    pub tilt_deg: Option<f32>,
    /// The length of a leg from the hip to the ankle, in the file's units.
    pub leg_length: f32,
    /// The unit in which `leg_length` would be an adult's, such as `centimetres`. Only the `footprints` edit depends on
    /// this guess.
    pub units: Option<&'static str>,
    /// Whether the file has a standing pose to calibrate by. Without one, the motion alone must serve.
    pub has_neutral_pose: bool,
}

impl TakeFacts {
    pub(crate) fn new(clip: &LocalClip, calibration: &Calibration) -> Self {
        Self {
            frames: clip.frames,
            rate: clip.rate,
            duration: clip.frames.saturating_sub(calibration.lead_frames + 1) as f64 / clip.rate,
            dropped_frames: calibration.lead_frames,
            up: best_by(0..AXES.len(), |&axis| AXES[axis].1.dot(&calibration.up)).map_or("y", |axis| AXES[axis].0),
            tilt_deg: calibration.tilt.map(f32::to_degrees),
            leg_length: calibration.leg_length,
            units: standard::likely_unit(calibration.leg_length)
                .filter(|_| !calibration.recognised.bone_map.is_creature())
                .map(|(name, _)| name),
            has_neutral_pose: calibration.has_neutral_pose,
        }
    }
}

/// What was found in a character's rest pose and skin.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CharacterFacts {
    /// The height from the soles to the crown, in metres.
    pub height: f32,
    /// The direction that the character faces, in degrees from +Z towards +X.
    pub facing: f32,
    /// The Y coordinate of the soles, in metres.
    pub floor: f32,
    /// Whether the rest pose is a posed frame, so that the bind pose was measured instead.
    pub uses_bind_pose: bool,
    /// Joints along a limb's bone, which take a share of its twist.
    pub twist_bones: Vec<Joint>,
    /// Joints outside the body's tree, which are moved to follow a part of it.
    pub helpers: Vec<Joint>,
}

impl CharacterFacts {
    pub(crate) fn new(body: &TargetBody, joints: &[Joint]) -> Self {
        Self {
            height: standard::HEIGHT / body.stage.scale,
            facing: heading(body.stage.turn.inverse() * FORWARD).to_degrees(),
            floor: body.stage.origin.y,
            uses_bind_pose: body.stance.uses_bind_pose,
            twist_bones: body.twists.iter().map(|twist| joints[twist.joint].clone()).collect(),
            helpers: body.followers.iter().map(|follower| joints[follower.joint].clone()).collect(),
        }
    }
}
