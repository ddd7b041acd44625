//! A take made ready to transfer: recognised, repaired, resampled, turned upright and scaled to the standard body.

mod creature;
mod ends;
mod feet;
mod jitter;
mod repair;
mod upright;

use crate::anatomy::{self, BoneMap, Evidence, LimbKind, Neutral, Recognised, Rig, RoleOverrides, standard};
use crate::data::clip::{LocalClip, RawTake, frames_for};
use crate::data::cycle::Cycle;
use crate::data::poses::WorldClip;
use crate::data::skeleton::Skeleton;
use crate::error::{Result, Warning, WarningKind};
use crate::math::rotation::arc;
use crate::math::signal::{median, spread};
use crate::math::{Quat, Rigid, UP, Vec3};

/// This many poses are enough to recognise a skeleton, and this many to find its hinges and its up axis.
const POSES_TO_RECOGNISE: usize = 8;
const POSES_TO_CALIBRATE: usize = 64;

/// The feet of a reference take are calibrated at this many frames a second.
const REFERENCE_RATE: f64 = 30.0;

/// What a take is, as found from its data.
#[derive(Debug, Clone)]
pub struct Calibration {
    pub recognised: Recognised,
    /// The leading frames that are a pasted reference pose, or that it bleeds into.
    pub lead_frames: usize,
    /// The up direction, in the file's axes.
    pub up: Vec3,
    /// The length of the legs, in the file's units.
    pub leg_length: f32,
    /// Whether the file has a standing pose to calibrate by: its zero pose or its first frame.
    pub has_neutral_pose: bool,
    /// Whether it is a character's finished animation. Its kinks are keys, and no noise of a capture.
    pub is_authored: bool,
    has_feet: bool,
    rig: Rig,
    /// The ankle's height, which is known only where a reference take has calibrated the feet.
    ankle_height: Option<f32>,
}

/// The motion of a body in metres with Y up, on legs of the standard length, with the floor near zero.
#[derive(Debug, Clone)]
pub struct SourceMotion {
    pub rig: Rig,
    pub poses: WorldClip,
    /// The height of the ankle above the sole of a flat foot.
    pub ankle_height: f32,
    /// Whether the feet have any length. A take from video may end at the ankles.
    pub has_feet: bool,
    /// Whether its last frame is its first again, so that it is treated as a [`Cycle`].
    pub is_loop: bool,
    /// Whether it was calibrated by a reference take, and so is meant to join others.
    pub has_reference: bool,
}

impl Calibration {
    /// Recognises and calibrates a humanoid's take. `up` overrides the axis that the motion suggests.
    pub fn of(raw: &RawTake, given: &RoleOverrides, up: Option<Vec3>) -> Result<Self> {
        let evidence = evidence(raw);
        Ok(Self::new(raw, &evidence, anatomy::recognise(&evidence, given)?, up))
    }

    /// For the animation of a character whose body is known.
    pub fn of_bone_map(raw: &RawTake, recognised: Recognised, up: Vec3) -> Self {
        Self::new(raw, &evidence(raw), recognised, Some(up))
    }

    fn new(raw: &RawTake, evidence: &Evidence, recognised: Recognised, up: Option<Vec3>) -> Self {
        let RawTake { skeleton, clip, .. } = raw;
        let bone_map = &recognised.bone_map;
        let lead_frames = repair::lead_frames(raw, bone_map, bone_map.leg_length(&evidence.poses[0]));
        let motion = spread_poses(raw, lead_frames, POSES_TO_CALIBRATE);
        let leg_length = median(motion.iter().map(|pose| bone_map.leg_length(pose))).unwrap_or(1.0);
        let first_frame = || {
            Neutral::of_standing(bone_map, clip.world(skeleton, 0))
                .filter(|first| lead_frames > 0 || holds_arms_out(bone_map, first))
        };
        let neutral = Neutral::of_standing(bone_map, zero_pose(raw, evidence)).or_else(first_frame);
        let up = up.unwrap_or_else(|| {
            upright::up_axis(bone_map, &motion, leg_length, neutral.as_ref().map(|neutral| neutral.up))
        });

        let mut driving = bone_map.clone();
        // Where the legs have a joint of their own below the root, that is the pelvis.
        driving.hips = evidence
            .fork(bone_map.limbs[0].upper, bone_map.limbs[1].upper)
            .filter(|fork| !bone_map.spine.contains(fork))
            .unwrap_or(bone_map.hips);
        let frames = anatomy::frames(evidence, &driving, neutral.as_ref(), &motion);
        let rig = Rig::new(skeleton, &driving, &frames, &motion[motion.len() / 2]);
        let has_feet =
            bone_map.limbs_of(LimbKind::Leg).any(|leg| leg.end.is_some_and(|foot| evidence.bone_end(foot).is_some()));
        Self {
            recognised,
            lead_frames,
            up,
            leg_length,
            has_neutral_pose: neutral.is_some(),
            is_authored: false,
            has_feet,
            rig,
            ankle_height: None,
        }
    }

    /// This calibration as a reference for other takes of its skeleton, with its feet calibrated too.
    pub fn as_reference(&self, raw: &RawTake) -> Result<Self> {
        let SourceMotion { mut rig, ankle_height, .. } = SourceMotion::new(raw, self, REFERENCE_RATE, &mut Vec::new())?;
        rig.rescale(self.leg_length / standard::LEG);
        Ok(Self { rig, ankle_height: Some(ankle_height), ..self.clone() })
    }

    /// A reference take's calibration, applied to this take.
    pub fn calibrated_by(&self, reference: &Self) -> Self {
        Self { lead_frames: self.lead_frames, is_authored: self.is_authored, ..reference.clone() }
    }
}

fn evidence(raw: &RawTake) -> Evidence<'_> {
    let bones: Vec<bool> = raw.is_tip.iter().map(|is_tip| !is_tip).collect();
    let poses = spread_poses(raw, repair::MOST_LEAD_FRAMES.min(raw.clip.frames / 2), POSES_TO_RECOGNISE);
    Evidence::new(&raw.skeleton, poses, false, &bones, Vec::new())
}

/// Up to `most` poses in the world, from frame `first` on.
fn spread_poses(RawTake { skeleton, clip, .. }: &RawTake, first: usize, most: usize) -> Vec<Vec<Rigid>> {
    spread(clip.frames - first, most).map(|frame| clip.world(skeleton, first + frame)).collect()
}

/// The pose with no rotations, at the bone lengths that the motion has.
fn zero_pose(raw: &RawTake, evidence: &Evidence) -> Vec<Rigid> {
    let skeleton = &raw.skeleton;
    let local = skeleton.rest().iter().enumerate().map(|(joint, rest)| match evidence.parent(joint) {
        Some(parent) => Rigid::new(evidence.seen_from(parent, joint), rest.rotation),
        None => *rest,
    });
    skeleton.to_world(local)
}

fn holds_arms_out(bone_map: &BoneMap, neutral: &Neutral) -> bool {
    bone_map.limbs_of(LimbKind::Arm).all(|arm| {
        let [shoulder, _, wrist] = arm.points_in(&neutral.pose);
        (wrist - shoulder).dot(&neutral.up).abs() < 0.8 * arm.length_in(&neutral.pose)
    })
}

impl SourceMotion {
    pub fn new(raw: &RawTake, calibration: &Calibration, rate: f64, warnings: &mut Vec<Warning>) -> Result<Self> {
        let duration = (raw.clip.frames - 1 - calibration.lead_frames) as f64 / raw.clip.rate;
        frames_for(duration * rate)?;
        let repaired = if calibration.is_authored { None } else { repair::without_glitches(raw, calibration) };
        warnings.extend(repaired.as_ref().map(|(_, warning)| warning.clone()));
        let clip = repaired.as_ref().map_or(&raw.clip, |(clip, _)| clip);
        let is_loop = duration * rate >= 2.0 && ends::do_match(raw, calibration);
        // A loop must end on a frame, so it plays faster or slower by up to half of one.
        let fitted = if is_loop { (duration * rate).round() / duration } else { rate };
        let mut clip = LocalClip { rate, ..clip.resampled(calibration.lead_frames, fitted) };

        // An animal's quick steps have the spectrum of a person's jitter.
        if !calibration.is_authored
            && !calibration.rig.bone_map.is_creature()
            && jitter::calm(&mut clip, &calibration.rig)
        {
            warnings.push(Warning::new(WarningKind::Capture, "the take jitters, and was smoothed where it does"));
        }

        let turn = arc(calibration.up, UP);
        let scale = standard::LEG / calibration.leg_length;
        let mut rig = calibration.rig.clone();
        let mut poses = in_world(&clip, &raw.skeleton, &rig, turn, scale);
        rig.rescale(scale);

        let ankle_height = calibration.ankle_height.unwrap_or_else(|| feet::calibrate(&mut rig, &mut poses));
        if is_loop {
            Cycle::of(&poses).close(&mut poses);
        }
        Ok(Self {
            rig,
            poses,
            ankle_height,
            has_feet: calibration.has_feet,
            is_loop,
            has_reference: calibration.ankle_height.is_some(),
        })
    }
}

/// The bones of a clip in the world, turned and scaled. Every frame of every take passes here, so this forward
/// kinematics skips the joints that carry no bone.
fn in_world(clip: &LocalClip, skeleton: &Skeleton, rig: &Rig, turn: Quat, scale: f32) -> WorldClip {
    let mut is_needed = vec![false; skeleton.len()];
    rig.bones.iter().flat_map(|bone| skeleton.lineage(bone.joint)).for_each(|joint| is_needed[joint] = true);
    // The turn is the parent of the roots, in the last place.
    let (root, parents) = (skeleton.len(), skeleton.parents());
    let needed = (0..root).filter(|&joint| is_needed[joint]);
    let mut order: Vec<_> = needed.map(|joint| (joint, parents[joint].unwrap_or(root), &clip.tracks[joint])).collect();
    // Level by level, a joint seldom has to wait for the one before it.
    order.sort_by_cached_key(|&(joint, ..)| skeleton.lineage(joint).count());
    let mut joints = vec![Rigid::new(Vec3::zeros(), turn); root + 1];
    WorldClip::from_fn(clip.rate as f32, clip.frames, rig.bones.len(), |frame, pose| {
        order.iter().for_each(|&(joint, parent, track)| joints[joint] = joints[parent] * track.at(frame));
        rig.pose_from_joints(&joints, scale, pose);
    })
}
