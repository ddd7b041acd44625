//! What holds for a whole take: its roles, the anatomical frames of its bones, its up axis and its size.

use super::authored::Footing;
use super::{lead, upright};
use crate::anatomy::{self, BoneMap, Evidence, LimbKind, Neutral, Recognised, Rig, RoleOverrides};
use crate::data::clip::RawTake;
use crate::error::Result;
use crate::math::rotation::arc;
use crate::math::signal::{median, spread};
use crate::math::{Rigid, UP, Vec3};

/// This many poses are enough to recognise a skeleton, and this many to find its hinges and its up axis.
const POSES_TO_RECOGNISE: usize = 8;
pub(super) const POSES_TO_CALIBRATE: usize = 64;

/// What a take is, as found from its data.
#[derive(Debug, Clone)]
pub struct Calibration {
    pub recognised: Recognised,
    /// The leading frames that are a pasted reference pose, or that it bleeds into.
    pub lead_frames: usize,
    /// The up direction, in the file's axes.
    pub up: Vec3,
    /// The angle by which the take was [levelled](Self::level), in radians.
    pub tilt: Option<f32>,
    /// The length of the legs, in the file's units.
    pub leg_length: f32,
    /// Whether the file has a standing pose to calibrate by: its zero pose or its first frame.
    pub has_neutral_pose: bool,
    /// Whether it is a character's finished animation. Its kinks are keys, and no noise of a capture.
    pub is_authored: bool,
    /// For a clip that was placed for a game, where its character stands and faces, in a source motion's space.
    pub home: Option<Rigid>,
    /// Whether the first and the last frame are meant to join other clips.
    pub joins: [bool; 2],
    /// False for a part of a take that is known not to jitter. A short and lively part may look as if it did.
    pub(super) may_jitter: bool,
    pub(super) has_feet: bool,
    pub(super) rig: Rig,
    /// The ankle's height, which is known only where a reference take has calibrated the feet.
    pub(super) ankle_height: Option<f32>,
    /// How the take's own character stands, if it has one.
    pub(super) footing: Option<Footing>,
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
        let lead_frames = lead::lead_frames(raw, bone_map, bone_map.leg_length(&evidence.poses[0]));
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
        let frames = anatomy::frames(evidence, &driving, neutral.as_ref(), &turned_upright(&motion, up));
        let rig = Rig::new(skeleton, &driving, &frames, &motion[motion.len() / 2]);
        let has_feet =
            bone_map.limbs_of(LimbKind::Leg).any(|leg| leg.end.is_some_and(|foot| evidence.bone_end(foot).is_some()));
        Self {
            recognised,
            lead_frames,
            up,
            tilt: None,
            leg_length,
            has_neutral_pose: neutral.is_some(),
            is_authored: false,
            home: None,
            joins: [false; 2],
            may_jitter: true,
            has_feet,
            rig,
            ankle_height: None,
            footing: None,
        }
    }

    /// A reference take's calibration, applied to this take.
    pub fn calibrated_by(&self, reference: &Self) -> Self {
        let Self { lead_frames, tilt, is_authored, home, may_jitter, .. } = *self;
        Self { lead_frames, tilt, is_authored, home, may_jitter, joins: [true; 2], ..reference.clone() }
    }
}

pub(super) fn evidence(raw: &RawTake) -> Evidence<'_> {
    let bones: Vec<bool> = raw.is_tip.iter().map(|is_tip| !is_tip).collect();
    let poses = spread_poses(raw, lead::MOST_LEAD_FRAMES.min(raw.clip.frames / 2), POSES_TO_RECOGNISE);
    Evidence::new(&raw.skeleton, poses, false, &bones, Vec::new())
}

/// Up to `most` poses in the world, from frame `first` on.
pub(super) fn spread_poses(RawTake { skeleton, clip, .. }: &RawTake, first: usize, most: usize) -> Vec<Vec<Rigid>> {
    spread(clip.frames - first, most).map(|frame| clip.world(skeleton, first + frame)).collect()
}

fn turned_upright(poses: &[Vec<Rigid>], up: Vec3) -> Vec<Vec<Rigid>> {
    let turn = Rigid::new(Vec3::zeros(), arc(up, UP));
    poses.iter().map(|pose| pose.iter().map(|&joint| turn * joint).collect()).collect()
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
