//! What a skeleton is by its motion alone: a whole humanoid, an upper body, or neither.

use crate::anatomy::{self, BoneMap, Evidence, LimbKind, RoleOverrides, SHOULDER_WIDTH, UpperBody};
use crate::data::clip::RawTake;
use crate::data::skeleton::Skeleton;
use crate::math::Rigid;
use crate::math::signal::spread;

/// This many poses are enough to tell what a skeleton is.
const POSES: usize = 8;
/// This many frames at the start may be a pasted reference pose.
const LEAD_FRAMES: usize = 4;

pub(super) enum Reading {
    Whole(BoneMap),
    Upper(UpperBody),
}

impl Reading {
    pub fn of(evidence: &Evidence, given: &RoleOverrides) -> Option<Self> {
        let whole = anatomy::recognise(evidence, given).ok().map(|recognised| recognised.bone_map);
        let upper = || UpperBody::find(evidence, given);
        match whole {
            Some(whole) if may_be_upper_body(&whole, &evidence.poses[0]) => {
                Some(upper().filter(|upper| has_arms_for_legs(&whole, upper)).map_or(Self::Whole(whole), Self::Upper))
            }
            Some(whole) => Some(Self::Whole(whole)),
            None => upper().map(Self::Upper),
        }
    }

    /// The lowest joint of the trunk.
    pub fn hips(&self) -> usize {
        match self {
            Self::Whole(bone_map) => bone_map.hips,
            Self::Upper(upper) => upper.base,
        }
    }

    /// The knees and the elbows, each with the length of its limb.
    pub fn hinges(&self, pose: &[Rigid]) -> Vec<(usize, f32)> {
        match self {
            Self::Whole(bone_map) => {
                bone_map.limbs.iter().filter_map(|limb| Some((limb.lower?, limb.length_in(pose)))).collect()
            }
            Self::Upper(upper) => upper.elbows().map(|elbow| (elbow, upper.arm_length())).collect(),
        }
    }
}

/// Whether the hips are as wide as shoulders. Arms can pass for legs, if strands of hair pass for the arms.
pub(super) fn may_be_upper_body(whole: &BoneMap, pose: &[Rigid]) -> bool {
    whole.across_sockets(LimbKind::Leg, pose).norm() > SHOULDER_WIDTH.start * whole.leg_length(pose)
}

fn has_arms_for_legs(whole: &BoneMap, upper: &UpperBody) -> bool {
    whole.limbs_of(LimbKind::Leg).all(|leg| upper.sockets().contains(&leg.upper))
}

/// The first frame that is surely a part of the performance.
pub(super) fn first_frame(raw: &RawTake) -> usize {
    LEAD_FRAMES.min(raw.clip.frames / 2)
}

/// A few poses in the world, from all over a take.
pub(super) fn poses(raw: &RawTake) -> Vec<Vec<Rigid>> {
    let first = first_frame(raw);
    spread(raw.clip.frames - first, POSES).map(|frame| raw.clip.world(&raw.skeleton, first + frame)).collect()
}

/// Which joints act as bones, whatever the file lists as such: they carry another joint, or they turn.
pub(super) fn bones(raw: &RawTake) -> Vec<bool> {
    let turns = raw.clip.tracks.iter().map(|track| track.rotations.len() > 1);
    let mut bones: Vec<bool> = raw.is_tip.iter().zip(turns).map(|(is_tip, turns)| !is_tip || turns).collect();
    raw.skeleton.parents().iter().flatten().for_each(|&parent| bones[parent] = true);
    bones
}

pub(super) fn evidence<'a>(skeleton: &'a Skeleton, poses: Vec<Vec<Rigid>>, bones: &[bool]) -> Evidence<'a> {
    Evidence::new(skeleton, poses, false, bones, Vec::new())
}
