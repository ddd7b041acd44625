//! A take made ready to transfer: repaired, recognised, turned upright, resampled and scaled to the standard body.

mod authored;
mod calibration;
mod creature;
mod ends;
mod feet;
mod fingers;
mod gravity;
mod jitter;
mod lead;
mod positions;
mod repair;
mod splices;
mod stances;
mod travel;
mod upright;

use std::ops::Range;

pub use self::calibration::Calibration;
pub use self::fingers::FingerData;
pub use self::repair::Glitch;
use crate::anatomy::{LimbKind, Rig, standard};
use crate::data::clip::{LocalClip, RawTake, Track, frames_for};
use crate::data::cycle::Cycle;
use crate::data::poses::WorldClip;
use crate::data::skeleton::Skeleton;
use crate::error::{Result, Warning, WarningKind};
use crate::math::lanes::{LANES, Rigids, Rotations, Vectors, read, vectorised, write_poses};
use crate::math::rotation::arc;
use crate::math::{Quat, Rigid, UP, Vec3};

/// The feet of a reference take are calibrated at this many frames a second.
const REFERENCE_RATE: f64 = 30.0;
/// A performer whose hips are slower than this is at rest, in leg lengths a second.
const AT_REST: f32 = 0.4;
const JITTERS: &str = "the take jitters, and was smoothed where it does";

/// The motion of a body in metres with Y up, on legs of the standard length, with the floor near zero.
#[derive(Debug, Clone)]
pub struct SourceMotion {
    pub rig: Rig,
    pub poses: WorldClip,
    /// The height of the ankle above the sole of a flat foot.
    pub ankle_height: f32,
    /// Whether the feet have any length. A take from video may end at the ankles.
    pub has_feet: bool,
    /// What is known of the left fingers, and of the right.
    pub fingers: [FingerData; 2],
    /// Whether its last frame is its first again, so that it is treated as a [`Cycle`].
    pub is_loop: bool,
    /// Whether its first and its last frame are meant to join other clips.
    pub joins: [bool; 2],
    pub floor: FloorLevel,
}

/// What is known of a source motion's floor before it is looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FloorLevel {
    Unknown,
    /// The clip was placed for a game, but may be a capture that drifts.
    NearZero,
    Zero,
}

impl Calibration {
    /// This calibration as a reference for other takes of its skeleton, with its feet calibrated too.
    pub fn as_reference(&self, raw: &RawTake) -> Result<Self> {
        let mut warnings = Vec::new();
        let SourceMotion { mut rig, ankle_height, .. } = SourceMotion::new(raw, self, REFERENCE_RATE, &mut warnings)?;
        rig.rescale(self.leg_length / standard::LEG);
        let may_jitter = warnings.iter().any(|warning| warning.message == JITTERS);
        Ok(Self { rig, ankle_height: Some(ankle_height), may_jitter, ..self.clone() })
    }

    /// This calibration for some frames of its take. Parts that are cut where the performer rests join each other.
    /// Holding a cut in the middle of a stride would only make the feet slide.
    pub fn of_part(&self, raw: &RawTake, frames: &Range<usize>) -> Self {
        let hips = |frame: usize| {
            let pose = raw.clip.world(&raw.skeleton, frame.clamp(self.lead_frames, raw.clip.frames - 1));
            self.recognised.bone_map.between_sockets(LimbKind::Leg, &pose)
        };
        let speed =
            |frame: usize| (hips(frame + 1) - hips(frame.saturating_sub(1))).norm() * raw.clip.rate as f32 / 2.0;
        let rests = [frames.start, frames.end - 1].map(|frame| speed(frame) < AT_REST * self.leg_length);
        Self { lead_frames: 0, joins: [0, 1].map(|end| self.joins[end] || rests[end]), ..self.clone() }
    }
}

impl SourceMotion {
    pub fn new(raw: &RawTake, calibration: &Calibration, rate: f64, warnings: &mut Vec<Warning>) -> Result<Self> {
        Self::with_cycle(raw, calibration, rate, true, warnings)
    }

    /// As [`new`](Self::new). Unless the take `may_loop`, it is no loop even if its ends match.
    pub fn with_cycle(
        raw: &RawTake,
        calibration: &Calibration,
        rate: f64,
        may_loop: bool,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let duration = (raw.clip.frames - 1 - calibration.lead_frames) as f64 / raw.clip.rate;
        frames_for(duration * rate)?;
        let is_loop = may_loop && duration * rate >= 2.0 && ends::do_match(raw, calibration);
        // A loop must end on a frame, so it plays faster or slower by up to half of one.
        let fitted = if is_loop { (duration * rate).round() / duration } else { rate };
        let mut clip = LocalClip { rate, ..raw.clip.resampled(calibration.lead_frames, fitted) };

        // An animal's quick steps have the spectrum of a person's jitter, and so do the keys of a cycle.
        if calibration.may_jitter
            && !calibration.is_authored
            && !is_loop
            && !calibration.rig.bone_map.is_creature()
            && jitter::calm(&mut clip, &raw.clip, calibration)
        {
            warnings.push(Warning::new(WarningKind::Capture, JITTERS));
        }

        let turn = arc(calibration.up, UP);
        let scale = standard::LEG / calibration.leg_length;
        let mut rig = calibration.rig.clone();
        let mut poses = in_world(&clip, &raw.skeleton, &rig, turn, scale);
        rig.rescale(scale);
        warnings.extend((!calibration.is_authored).then(|| positions::overrule_rotations(&rig, &mut poses)).flatten());
        let mut fingers = [FingerData::Missing; 2];
        for arm in rig.bone_map.limbs_of(LimbKind::Arm) {
            fingers[arm.side as usize] = FingerData::of(arm, &rig, &clip, poses.frame(0), calibration.is_authored);
        }

        calibration.footing.iter().for_each(|footing| poses.transform(Rigid::shift(-UP * footing.floor)));
        let known = calibration.footing.map(|footing| footing.ankle_height).or(calibration.ankle_height);
        let ankle_height = known.unwrap_or_else(|| feet::calibrate(&mut rig, &mut poses));
        if is_loop {
            Cycle::of(&poses).close(&mut poses);
        }
        Ok(Self {
            rig,
            poses,
            ankle_height,
            has_feet: calibration.has_feet,
            fingers,
            is_loop,
            joins: calibration.joins.map(|joins| joins || calibration.home.is_some()),
            floor: match (calibration.footing, calibration.home) {
                (Some(_), _) if calibration.is_authored => FloorLevel::Zero,
                (_, Some(_)) => FloorLevel::NearZero,
                _ => FloorLevel::Unknown,
            },
        })
    }

    /// A copy of some of the frames.
    pub fn part(&self, frames: &Range<usize>) -> Self {
        let is_loop = self.is_loop && frames.len() == self.poses.frames();
        Self { rig: self.rig.clone(), poses: self.poses.cut(frames), is_loop, ..*self }
    }
}

/// The bones of a clip in the world, turned and scaled. Every frame of every take passes here, so this forward
/// kinematics skips the joints that carry no bone.
fn in_world(clip: &LocalClip, skeleton: &Skeleton, rig: &Rig, turn: Quat, scale: f32) -> WorldClip {
    let mut is_needed = vec![false; skeleton.len()];
    rig.bones.iter().flat_map(|bone| skeleton.lineage(bone.joint)).for_each(|joint| is_needed[joint] = true);
    let mut poses = WorldClip::new(clip.rate as f32, clip.frames, rig.bones.len());
    vectorised!(simd => {
        let world = Rigids::splat(simd, Rigid::new(Vec3::zeros(), turn));
        let mut joints = vec![world; skeleton.len()];
        let mut bones = vec![world; rig.bones.len()];
        for (block, first) in poses.blocks_mut().zip((0..).step_by(LANES)) {
            for joint in (0..skeleton.len()).filter(|&joint| is_needed[joint]) {
                let Track { translations, rotations } = &clip.tracks[joint];
                let translation = match translations[..] {
                    [only] => Vectors::splat(simd, only),
                    _ => read(simd, translations, first),
                };
                let parent = skeleton.parents()[joint].map_or(&world, |parent| &joints[parent]);
                joints[joint] = *parent * Rigids { translation, rotation: read(simd, rotations, first) };
            }
            for (placed, bone) in bones.iter_mut().zip(&rig.bones) {
                placed.translation = joints[bone.joint].translation * scale;
                placed.rotation = joints[bone.joint].rotation * Rotations::splat(simd, bone.frame);
            }
            write_poses(&bones, block);
        }
    });
    poses
}
