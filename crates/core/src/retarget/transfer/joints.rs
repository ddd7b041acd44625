//! From a rig's bones on the stage to every joint of its skeleton, relative to the joint's parent in the file.
//!
//! Working in the world until this last step is why a detached foot or a split hierarchy needs no path of its own:
//! such a joint simply comes out with a translation that changes.

use fearless_simd::prelude::*;

use crate::anatomy::LimbKind;
use crate::data::clip::{Keyed, LocalClip, Track};
use crate::data::poses::WorldClip;
use crate::data::skeleton::Skeleton;
use crate::math::lanes::{LANES, Poses, Rigids, Rotations, Vectors, append, vectorised};
use crate::math::rotation::{self, twist, unwrapped};
use crate::math::signal::smoothstep;
use crate::math::{Quat, Rigid, Vec3};
use crate::target::{TargetBody, Twist};

/// A joint that stays this near its rest place, in metres on the stage, or this near one rotation, is constant.
const SAME_PLACE: f32 = 1e-3;
const SAME_TURN: f32 = 2e-6;
/// The share of the upper arm's twist that its first bone keeps when more of its own chain follow to take the rest.
const SHOULDER_SHARE: f32 = 0.4;
/// A path whose second difference is below the first length, in metres, may be landing, and must stay exact.
const FAST_SWING: (f32, f32) = (0.03, 0.06);
/// No more twist than this is spread along a bone, in radians.
const MOST_TWIST: f32 = 2.6;

/// The number of unrelated poses in which a joint must keep its place to count as fixed.
const TRIAL_POSES: usize = 12;

/// What moves a joint: a bone, its fixed place on that bone, and the index of its roll about the bone, if any.
#[derive(Clone, Copy)]
struct Mount {
    bone: Option<usize>,
    place: Rigid,
    roll: Option<usize>,
}

impl Mount {
    /// The joint's rotations in the world, given those of the bones and the rolls.
    #[inline(always)]
    fn rotation<S: Simd>(&self, simd: S, bones: &[Rotations<S>], rolls: &[Rotations<S>]) -> Rotations<S> {
        self.turn(simd, bones, rolls) * Rotations::splat(simd, self.place.rotation)
    }

    /// The joint's places in the world.
    #[inline(always)]
    fn place<S: Simd>(&self, simd: S, poses: &Poses, bones: &[Rotations<S>], rolls: &[Rotations<S>]) -> Vectors<S> {
        let translation = if let Some(bone) = self.bone { poses.translation(simd, bone) } else { Vectors::zero(simd) };
        Rigids { translation, rotation: self.turn(simd, bones, rolls) }.point(self.place.translation)
    }

    /// The bone, with its roll.
    #[inline(always)]
    fn turn<S: Simd>(&self, simd: S, bones: &[Rotations<S>], rolls: &[Rotations<S>]) -> Rotations<S> {
        match (self.bone, self.roll) {
            (Some(bone), Some(roll)) => bones[bone] * rolls[roll],
            (Some(bone), None) => bones[bone],
            (None, _) => Rotations::identity(simd),
        }
    }
}

/// A joint that the rig drives.
struct Link {
    joint: usize,
    mount: Mount,
    parent: Mount,
}

/// Adds the block that starts at frame `first` to the rotations of a track, which will have this many `frames`. They
/// stay a single value until they first change.
#[inline(always)]
fn extend<S: Simd>(rotations: &mut Vec<Quat>, block: Rotations<S>, first: usize, frames: usize) {
    let block = block.normalized().following(rotations[rotations.len() - 1]);
    if first == 0 {
        rotations[0] = block.lane(0);
    }
    if let [only] = rotations[..] {
        let constant = Rotations::splat(block.real.simd, only);
        let gap = Rotations { imaginary: block.imaginary - constant.imaginary, real: block.real - constant.real };
        if gap.dot(gap).simd_lt(SAME_TURN * SAME_TURN / 4.0).all_true() {
            return;
        }
        rotations.reserve_exact(frames - 1);
        rotations.resize(first, only);
    }
    append(rotations, block, frames);
}

/// For each joint, the properties that any motion at all can change. It is the same for all clips of a character.
pub fn keyed(body: &TargetBody, skeleton: &Skeleton, root: Option<usize>) -> Vec<Keyed> {
    let bones = body.rig.bones.len();
    let trials = WorldClip::from_fn(1.0, TRIAL_POSES, bones, |frame, pose| {
        for (bone, count) in pose.iter_mut().zip(frame * bones..) {
            let [roll, pitch, yaw] = [1.3, 2.9, 4.7].map(|step| step * (count * count % 101) as f32);
            *bone = Rigid::new(Vec3::repeat(frame as f32), Quat::from_euler_angles(roll, pitch, yaw));
        }
        body.rig.connect(pose);
    });
    let mut keyed = vec![Keyed::default(); skeleton.len()];
    let mut links = Links::new(body, skeleton, root);
    let tracks = links.tracks(&trials, body, skeleton, &|_| true);
    for &Link { joint, .. } in &links.links {
        keyed[joint] = Keyed { translation: tracks[joint].translations.len() > 1, rotation: true };
    }
    keyed
}

/// All the joints that a rig drives.
pub struct Links {
    links: Vec<Link>,
    rolls: Vec<Roll>,
}

impl Links {
    /// The joints on their parents, with the twists going on from the poses of the last call.
    ///
    /// Rotations are of unit length, and each has the sign that is nearer to the one before.
    pub fn clip(&mut self, poses: &WorldClip, body: &TargetBody, skeleton: &Skeleton, keyed: &[Keyed]) -> LocalClip {
        let mut tracks = self.tracks(poses, body, skeleton, &|joint| keyed[joint].translation || poses.stretches);
        for end in body.rig.bone_map.limbs.iter().filter_map(|limb| limb.end) {
            round_out(&mut tracks[body.rig.bones[end].joint].translations, body.stage.scale);
        }
        LocalClip { rate: f64::from(poses.rate), frames: poses.frames(), tracks }
    }

    /// A track for each joint. Only one that `may_shift` can leave its rest place.
    fn tracks(
        &mut self,
        poses: &WorldClip,
        body: &TargetBody,
        skeleton: &Skeleton,
        may_shift: &dyn Fn(usize) -> bool,
    ) -> Vec<Track> {
        let frames = poses.frames();
        let scale = body.stage.scale;
        let mut tracks: Vec<Track> = skeleton.rest().iter().copied().map(Track::constant).collect();
        let mut places: Vec<Option<Vec<Vec3>>> =
            self.links.iter().map(|link| may_shift(link.joint).then(|| Vec::with_capacity(frames))).collect();
        vectorised!(simd => {
            let mut bones = vec![Rotations::identity(simd); body.rig.bones.len()];
            let mut rolls = vec![Rotations::identity(simd); self.rolls.len()];
            for (block, first) in poses.blocks().zip((0..).step_by(LANES)) {
                for (index, bone) in bones.iter_mut().enumerate() {
                    *bone = block.rotation(simd, index);
                }
                for (turn, roll) in rolls.iter_mut().zip(&mut self.rolls) {
                    *turn = roll.next(&bones);
                }
                for (Link { joint, mount, parent }, places) in self.links.iter().zip(&mut places) {
                    let back = parent.rotation(simd, &bones, &rolls).inverse();
                    extend(&mut tracks[*joint].rotations, back * mount.rotation(simd, &bones, &rolls), first, frames);
                    if let Some(places) = places {
                        let origin = parent.place(simd, &block, &bones, &rolls);
                        let offset = mount.place(simd, &block, &bones, &rolls) - origin;
                        append(places, back.turn(offset) * scale.recip(), frames);
                    }
                }
            }
        });

        for (link, places) in self.links.iter().zip(places) {
            let track = &mut tracks[link.joint];
            let rest = skeleton.rest()[link.joint];
            // Without its rounding, a joint at rest has the same key in every clip, which a file stores once.
            if matches!(track.rotations[..], [only] if rotation::distance(only, rest.rotation) < SAME_TURN) {
                track.rotations[0] = rest.rotation;
            }
            let is_shifted = |place: &Vec3| (place - rest.translation).norm() * scale >= SAME_PLACE;
            if let Some(places) = places.filter(|places| places.iter().any(is_shifted)) {
                track.translations = places;
            }
        }
        tracks
    }

    /// A `root` that is to carry the travel is left at rest, even if it has weights.
    pub fn new(body: &TargetBody, skeleton: &Skeleton, root: Option<usize>) -> Self {
        let rig = &body.rig;
        let rest: Vec<Rigid> = skeleton.rest_world().into_iter().map(|joint| body.stage.joint(joint)).collect();
        let mut driven: Vec<Option<Mount>> = vec![None; skeleton.len()];
        let mut rolls = Vec::new();
        let mut drive = |joint: usize, bone: usize, twist: Option<&Twist>| {
            let roll = twist.map(|_| rolls.len());
            rolls.extend(twist.map(|twist| Roll::new(body, twist)));
            driven[joint] = Some(Mount { bone: Some(bone), place: rig.rest[bone].inverse() * rest[joint], roll });
        };
        rig.bones.iter().enumerate().for_each(|(index, bone)| drive(bone.joint, index, None));
        for follower in body.followers.iter().filter(|follower| Some(follower.joint) != root) {
            drive(follower.joint, follower.bone, None);
        }
        for twist in body.twists.iter().rev() {
            drive(twist.joint, twist.bone, Some(twist));
            let limb = &rig.bone_map.limbs[twist.limb];
            let is_in_chain = limb
                .lower
                .is_some_and(|lower| skeleton.lineage(rig.bones[lower].joint).any(|joint| joint == twist.joint));
            if is_in_chain && limb.kind == LimbKind::Arm {
                drive(
                    rig.bones[twist.bone].joint,
                    twist.bone,
                    Some(&Twist { along: SHOULDER_SHARE * twist.along, ..*twist }),
                );
            }
        }

        let world = Mount { bone: None, place: body.stage.joint(Rigid::identity()), roll: None };
        let mut mounts = Vec::<Mount>::new();
        let mut links = Vec::new();
        for (joint, (driven, local)) in driven.into_iter().zip(skeleton.rest()).enumerate() {
            let parent = skeleton.parents()[joint].map_or(&world, |parent| &mounts[parent]);
            let on_stage = Rigid::new(local.translation * body.stage.scale, local.rotation);
            links.extend(driven.map(|mount| Link { joint, mount, parent: *parent }));
            mounts.push(driven.unwrap_or(Mount { place: parent.place * on_stage, ..*parent }));
        }
        Self { links, rolls }
    }
}

/// Moves each detached hand or foot, with all that it carries, to where [`Links::clip`] puts it on a still parent.
pub fn round_out_ends(poses: &mut WorldClip, body: &TargetBody, keyed: &[Keyed]) {
    let rig = &body.rig;
    for end in
        rig.bone_map.limbs.iter().filter_map(|limb| limb.end).filter(|&end| keyed[rig.bones[end].joint].translation)
    {
        let mut path = poses.path(end, Vec3::zeros());
        round_out(&mut path, 1.0);
        for (pose, place) in poses.iter_mut().zip(path) {
            let shift = place - pose[end].translation;
            rig.carried(end).iter().for_each(|&bone| pose[bone].translation += shift);
        }
    }
}

/// Between keys a detached foot moves straight, while its shin swings in an arc that bulges by an eighth of the path's
/// second difference. Moving the keys of a fast swing out by half of that halves the gap.
fn round_out(places: &mut [Vec3], scale: f32) {
    let bends: Vec<Vec3> = places.windows(3).map(|three| three[0] + three[2] - three[1] * 2.0).collect();
    for (place, bend) in places.iter_mut().skip(1).zip(bends) {
        *place -= bend / 16.0 * smoothstep(FAST_SWING.0, FAST_SWING.1, bend.norm() * scale);
    }
}

/// A twist bone's roll about its long bone. Near a socket it undoes the limb's twist; near a wrist it follows the hand's.
struct Roll {
    /// The two bones whose twist it takes a share of, and their axis.
    bones: [usize; 2],
    along: Vec3,
    share: f32,
    /// Their twist in the neutral pose, and beyond that in the frame before.
    neutral: f32,
    last: f32,
}

impl Roll {
    fn new(body: &TargetBody, joint: &Twist) -> Self {
        let limb = &body.rig.bone_map.limbs[joint.limb];
        let (bones, share) = match body.rig.bones[joint.bone].parent.filter(|_| joint.bone == limb.upper) {
            Some(parent) => ([parent, joint.bone], joint.along - 1.0),
            None => ([joint.bone, limb.last()], joint.along),
        };
        let [from, to] = bones.map(|bone| body.neutral[bone].rotation);
        Self { bones, along: limb.along(), share, neutral: twist(from.inverse() * to, limb.along()), last: 0.0 }
    }

    /// The rolls of the next block, given its bones.
    #[inline(always)]
    fn next<S: Simd>(&mut self, bones: &[Rotations<S>]) -> Rotations<S> {
        let mut twists = (bones[self.bones[0]].inverse() * bones[self.bones[1]]).twist(self.along) - self.neutral;
        for twist in twists.as_mut_slice() {
            self.last = unwrapped(*twist, self.last).clamp(-MOST_TWIST, MOST_TWIST);
            *twist = self.last;
        }
        Rotations::about(self.along, twists * self.share)
    }
}
