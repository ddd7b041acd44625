//! Calibrates finished animation by the character that it was made on. Its bind pose says what a capture leaves to be
//! guessed from the motion: the frames of the bones, the height of the ankles and the level of the floor.

use super::calibration::{Calibration, POSES_TO_CALIBRATE, spread_poses};
use super::ends;
use crate::anatomy::{LimbKind, Rig, standard};
use crate::data::clip::RawTake;
use crate::math::{Rigid, reject, rotation};

/// Legs stretch and squash by less than this factor for most of a clip. Beyond it, the keys are in other units than the
/// rest pose is.
const MOST_STRETCH: f32 = 1.5;
/// A pasted frame is the rest pose if no limb is turned from it by more than this, in radians.
const AT_REST: f32 = 0.1;

/// How a character stands.
#[derive(Debug, Clone, Copy)]
pub(super) struct Footing {
    /// The height of the ankle above the sole of a flat foot, in metres on the standard body.
    pub ankle_height: f32,
    /// The level of the floor, in metres on the standard body.
    pub floor: f32,
}

impl Calibration {
    /// Whether a take was made for a game: it starts over the origin of its file, and stays there or is a cycle. A capture
    /// goes anywhere.
    pub fn is_placed(&self, raw: &RawTake) -> bool {
        let bone_map = &self.recognised.bone_map;
        let is_at_home = |pose: &Vec<Rigid>| {
            reject(bone_map.between_sockets(LimbKind::Leg, pose), self.up).norm() < self.leg_length
                && bone_map.limbs_of(LimbKind::Leg).all(|leg| leg.tip_in(pose).dot(&self.up) > -self.leg_length / 2.0)
        };
        is_at_home(&raw.clip.world(&raw.skeleton, self.lead_frames))
            && (ends::do_match(raw, self)
                || spread_poses(raw, self.lead_frames, POSES_TO_CALIBRATE).iter().all(is_at_home))
    }

    /// This calibration with the rig of the take's own character, unless the motion is of another size.
    ///
    /// `rest` has every joint in the world, and `soles` is their level in that pose. Lengths are in the file's units.
    pub fn with_rig(&self, raw: &RawTake, rig: Rig, rest: &[Rigid], ankle_height: f32, soles: f32) -> Option<Self> {
        let leg_length = rig.leg_length();
        if !(1.0 / MOST_STRETCH..MOST_STRETCH).contains(&(self.leg_length / leg_length)) {
            return None;
        }
        let bone_map = &self.recognised.bone_map;
        // An animator may well start with a snap, so only the rest pose itself counts as pasted.
        let first = raw.clip.world(&raw.skeleton, 0);
        let is_at_rest = |joint: usize| rotation::distance(first[joint].rotation, rest[joint].rotation) < AT_REST;
        let lead_frames = if bone_map.limbs.iter().all(|limb| is_at_rest(limb.upper)) { self.lead_frames } else { 0 };

        // A character that was modelled around its hips is animated on a floor at zero.
        let poses = spread_poses(raw, lead_frames, POSES_TO_CALIBRATE);
        let ankles = poses.iter().flat_map(|pose| bone_map.limbs_of(LimbKind::Leg).map(|leg| leg.tip_in(pose)));
        let lowest = ankles.map(|ankle| ankle.dot(&self.up)).fold(f32::MAX, f32::min) - ankle_height;
        let is_at_zero = lowest.abs() + leg_length / 2.0 < (lowest - soles).abs();
        let scale = standard::LEG / leg_length;
        Some(Self {
            lead_frames,
            leg_length,
            has_neutral_pose: true,
            is_authored: true,
            has_feet: bone_map.limbs_of(LimbKind::Leg).any(|leg| leg.end.is_some()),
            rig,
            footing: Some(Footing {
                ankle_height: ankle_height * scale,
                floor: if is_at_zero { 0.0 } else { soles * scale },
            }),
            ..self.clone()
        })
    }
}
