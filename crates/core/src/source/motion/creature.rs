//! Calibrates a take of a creature. Its zero pose may mean nothing, so its standing pose is the mean of its motion.

use super::calibration::{Calibration, POSES_TO_CALIBRATE};
use super::lead;
use crate::anatomy::{self, BoneMap, CreatureChains, Evidence, LimbKind, Recognised, Rig};
use crate::data::clip::RawTake;
use crate::error::{Error, ErrorKind, Result};
use crate::math::rotation::{self, arc};
use crate::math::signal::{percentile, spread};
use crate::math::{Quat, Rigid, UP, Vec3, best_by, centroid, horizontal, nearest_axis};

/// A creature stands while its sockets are at least this share as high above its feet as they usually get.
const STANDING: f32 = 0.85;
/// A foot is down in this share of the standing poses: those in which it is lowest.
const DOWN: f32 = 0.35;

impl Calibration {
    /// The chains that a take seems to have, if it seems to be a creature's.
    pub fn propose(raw: &RawTake) -> Option<CreatureChains> {
        let first = lead::MOST_LEAD_FRAMES.min(raw.clip.frames / 2);
        let bones: Vec<bool> = raw.is_tip.iter().map(|is_tip| !is_tip).collect();
        anatomy::propose(&Evidence::new(&raw.skeleton, poses(raw, first), false, &bones, Vec::new()))
    }

    /// Calibrates a take by a creature's chains. `up` overrides the axis that the legs suggest.
    pub fn of_creature(raw: &RawTake, plan: &CreatureChains, up: Option<Vec3>) -> Result<Self> {
        let skeleton = &raw.skeleton;
        let mut bone_map = plan.bone_map();
        let size = bone_map.leg_length(&raw.clip.world(skeleton, 0));
        let lead_frames = lead::lead_frames(raw, &bone_map, size);
        let mut motion = poses(raw, lead_frames);
        let up = up.unwrap_or_else(|| nearest_axis(motion.iter().map(|pose| bone_map.leg_axis(pose)).sum()));
        let upright = Rigid::new(Vec3::zeros(), arc(up, UP));
        motion.iter_mut().flatten().for_each(|joint| *joint = upright * *joint);
        let standing = standing_poses(&bone_map, motion);

        let mut neutral: Vec<Rigid> = (0..skeleton.len()).map(|joint| mean(standing.iter(), joint)).collect();
        let mut soles = Vec::new();
        for foot in bone_map.limbs.iter().map(|leg| leg.last()) {
            let level = percentile(standing.iter().map(|pose| pose[foot].translation.y), DOWN).unwrap_or(0.0);
            let down = || standing.iter().filter(|pose| pose[foot].translation.y <= level);
            // The foot bears on its first toe, or else on its joint. Where it ends is often made up.
            let toes = (0..skeleton.len()).filter(|&joint| skeleton.parents()[joint] == Some(foot));
            let places = toes.chain([foot]).map(|joint| mean(down(), joint).translation);
            let planted = mean(down(), foot);
            let lowest = best_by(places, |place| -place.y).unwrap_or_default();
            // It stands as it does while it is down, in the middle of its stride.
            let middle = horizontal(neutral[foot].translation - planted.translation);
            neutral[foot] = Rigid::new(planted.translation + middle, planted.rotation);
            soles.push(lowest + middle);
        }
        let floor = soles.iter().map(|sole| sole.y).fold(f32::MAX, f32::min);
        soles.iter_mut().for_each(|sole| sole.y = floor);
        bone_map.stand(&neutral, Quat::identity(), &soles);
        neutral.iter_mut().for_each(|joint| joint.translation.y -= floor);

        let leg_length = bone_map.leg_length(&neutral);
        if !leg_length.is_normal() {
            let error = Error::new(ErrorKind::Unrecognised, "the creature's legs have no length");
            return Err(error.with_help("give each leg from its socket to its foot in the map"));
        }
        let frames: Vec<Quat> = neutral.iter().map(|joint| joint.rotation.inverse()).collect();
        let rig = Rig::new(skeleton, &bone_map, &frames, &neutral);
        let recognised = Recognised { bone_map, findings: Vec::new() };
        Ok(Self {
            recognised,
            lead_frames,
            up,
            tilt: None,
            leg_length,
            has_neutral_pose: false,
            is_authored: false,
            home: None,
            joins: [false; 2],
            may_jitter: true,
            has_feet: false,
            rig,
            ankle_height: None,
            footing: None,
        })
    }
}

fn poses(raw: &RawTake, first: usize) -> Vec<Vec<Rigid>> {
    let frames = spread(raw.clip.frames - first, POSES_TO_CALIBRATE);
    frames.map(|frame| raw.clip.world(&raw.skeleton, first + frame)).collect()
}

/// The poses in which it stands tall, each moved over the origin and turned to face +Z.
fn standing_poses(bone_map: &BoneMap, mut motion: Vec<Vec<Rigid>>) -> Vec<Vec<Rigid>> {
    let tall = percentile(motion.iter().map(|pose| bone_map.leg_axis(pose).y), 0.7).unwrap_or(0.0);
    motion.retain(|pose| bone_map.leg_axis(pose).y >= tall.min(STANDING * tall));
    for pose in &mut motion {
        let place =
            Rigid::new(horizontal(bone_map.between_sockets(LimbKind::Leg, pose)), bone_map.facing(pose)).inverse();
        pose.iter_mut().for_each(|joint| *joint = place * *joint);
    }
    motion
}

fn mean<'a>(poses: impl Iterator<Item = &'a Vec<Rigid>> + Clone, joint: usize) -> Rigid {
    let places = poses.clone().map(|pose| pose[joint].translation);
    Rigid::new(centroid(places), rotation::mean(poses.map(|pose| pose[joint].rotation)))
}
