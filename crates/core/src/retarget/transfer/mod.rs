//! From one rig's pose to another's, and from a rig's poses to its skeleton's joints.
//!
//! Both rigs are in anatomical frames, so most of a transfer is copying rotations. What is left is that spines and
//! fingers differ in their number of bones, and that a character's knees must be hinges even if a take's are not.

mod creature;
mod fingers;
mod joints;
mod limb;
mod roll;
mod root;
mod travel;

pub use creature::check_pairing;
pub use fingers::{open_hands, open_low_hands, shape_hand};
pub use joints::{Links, keyed, round_out_ends};
pub use root::Root;
pub use travel::{RootTakes, SHORTEST_TRAVEL, STANCE, Travel, Traveller};

use fearless_simd::Simd;

use self::fingers::FingerTransfer;
use self::limb::LimbTransfer;
use crate::anatomy::{BoneMap, LimbKind, Rig};
use crate::data::poses::WorldClip;
use crate::math::lanes::{Poses, Rigids, Vectors, vectorised, write_poses};
use crate::math::{Rigid, UP, Vec3};
use crate::source::contact::Contacts;
use crate::source::motion::SourceMotion;
use crate::target::TargetBody;

/// The source motion on the target body's stage, with the same angles and a path scaled to its legs.
pub fn transfer(source: &SourceMotion, contacts: &Contacts, body: &TargetBody) -> WorldClip {
    if body.rig.bone_map.is_creature() {
        return creature::transfer(source, body);
    }
    let mut poses = WorldClip::new(source.poses.rate, source.poses.frames(), body.rig.bones.len());
    Transfer::new(source, body).apply_to_blocks(&mut source.poses.blocks().zip(poses.blocks_mut()), &body.rig);
    open_hands(source, contacts, body, &mut poses);
    poses
}

/// The transfer from one humanoid to another.
pub struct Transfer {
    source: BoneMap,
    mixes: Vec<Mix>,
    limbs: Vec<LimbTransfer>,
    fingers: Vec<FingerTransfer>,
    scale: f32,
    lift: Vec3,
}

impl Transfer {
    pub fn new(motion: &SourceMotion, body: &TargetBody) -> Self {
        let source = &motion.rig;
        let target = &body.rig;
        let scale = body.stride_scale();
        let limbs = source.bone_map.limbs.iter().zip(&target.bone_map.limbs);
        Self {
            source: source.bone_map.clone(),
            mixes: trunk_mixes(source, target),
            limbs: limbs.map(|(from, to)| LimbTransfer::new(from, to, body, motion.poses.rate)).collect(),
            fingers: FingerTransfer::all(motion, body),
            scale,
            lift: UP * (body.ankle_height - motion.ankle_height * scale),
        }
    }

    /// Transfers one frame. Frames must come in order, for twists are followed through time.
    pub fn apply(&mut self, from: &[Rigid], body: &TargetBody, pose: &mut [Rigid]) {
        self.apply_to_blocks(&mut std::iter::once((Poses::new(from, from.len()), pose)), &body.rig);
    }

    /// Transfers each block of the source's poses to the target's poses that come with it.
    fn apply_to_blocks(&mut self, blocks: &mut dyn Iterator<Item = (Poses, &mut [Rigid])>, target: &Rig) {
        vectorised!(simd => {
            let mut pose = vec![Rigids::identity(simd); target.bones.len()];
            for (from, to) in blocks {
                self.turn(simd, &from, target, &mut pose);
                self.place(simd, &from, target, &mut pose);
                write_poses(&pose, to);
            }
        });
    }

    #[inline(always)]
    fn turn<S: Simd>(&mut self, simd: S, from: &Poses, target: &Rig, pose: &mut [Rigids<S>]) {
        for &Mix { bone, between: [before, after], amount } in &self.mixes {
            pose[bone].rotation = from.rotation(simd, before).blend(from.rotation(simd, after), amount);
        }
        for limb in &mut self.limbs {
            limb.apply(simd, from, pose, target.bone_map.chest());
        }
        for finger in &self.fingers {
            finger.apply(simd, from, pose);
        }
    }

    /// Joins the bones, and puts the point between the hip sockets on the source's scaled path.
    #[inline(always)]
    fn place<S: Simd>(&self, simd: S, from: &Poses, target: &Rig, pose: &mut [Rigids<S>]) {
        for (index, bone) in target.bones.iter().enumerate() {
            pose[index].translation = match bone.parent {
                Some(parent) => pose[parent].point(bone.offset),
                None => Vectors::zero(simd),
            };
        }
        let path = self.source.between_sockets_in_block(simd, LimbKind::Leg, from);
        let mut shift = path * self.scale + Vectors::splat(simd, self.lift);
        let share = (target.bone_map.limbs_of(LimbKind::Leg).count() as f32).recip();
        for leg in target.bone_map.limbs_of(LimbKind::Leg) {
            shift = shift - pose[leg.upper].translation * share;
        }
        for bone in pose {
            bone.translation = bone.translation + shift;
        }
    }
}

/// A bone whose rotation lies between those of two of the source's.
struct Mix {
    bone: usize,
    between: [usize; 2],
    amount: f32,
}

/// Spreads the spine's bend, and the neck's, over the target's bones by their place along the column.
fn trunk_mixes(source: &Rig, target: &Rig) -> Vec<Mix> {
    let spine =
        |bone_map: &BoneMap| [bone_map.hips].into_iter().chain(bone_map.spine.iter().copied()).collect::<Vec<_>>();
    let neck = |bone_map: &BoneMap| {
        [bone_map.chest()].into_iter().chain(bone_map.neck.iter().copied()).chain(bone_map.head).collect::<Vec<_>>()
    };
    let mut mixes = column_mixes(source, target, &spine(&source.bone_map), &spine(&target.bone_map));
    mixes.extend(column_mixes(source, target, &neck(&source.bone_map), &neck(&target.bone_map)).into_iter().skip(1));
    mixes
}

/// Spreads the bend of one column of bones over another.
fn column_mixes(source: &Rig, target: &Rig, from: &[usize], to: &[usize]) -> Vec<Mix> {
    let known = stations(&source.rest, from);
    let mix = |(&bone, station): (&usize, f32)| {
        let after = known.iter().position(|&other| other >= station).unwrap_or(from.len() - 1);
        let before = after.saturating_sub(1);
        let amount =
            if before == after { 0.0 } else { (station - known[before]) / (known[after] - known[before]).max(1e-6) };
        Mix { bone, between: [from[before], from[after]], amount }
    };
    to.iter().zip(stations(&target.rest, to)).map(mix).collect()
}

/// Where each bone of a column counts as being: 0 for the first, 1 for the last, and its middle for those between.
fn stations(rest: &[Rigid], column: &[usize]) -> Vec<f32> {
    let [_, inner @ .., _] = column else { return vec![0.5] };
    let lengths: Vec<f32> = column[1..]
        .windows(2)
        .map(|pair| (rest[pair[1]].translation - rest[pair[0]].translation).norm() + 1e-4)
        .collect();
    // The end bones have no length to go by, so each is given that of an average one.
    let end = if inner.is_empty() { 1.0 } else { lengths.iter().sum::<f32>() / inner.len() as f32 };
    let total = lengths.iter().sum::<f32>() + end;
    let middles = lengths.iter().scan(end / 2.0, |start, length| {
        *start += length;
        Some((*start - length / 2.0) / total)
    });
    [0.0].into_iter().chain(middles).chain([1.0]).collect()
}
