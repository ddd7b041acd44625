//! From a rig's bones on the stage to every joint of its skeleton, relative to the joint's parent in the file.
//!
//! Working in the world until this last step is why a detached foot or a split hierarchy needs no path of its own:
//! such a joint simply comes out with a translation that changes.

use nalgebra::{Matrix4, Quaternion, Vector4};

use crate::anatomy::LimbKind;
use crate::data::clip::{Keyed, LocalClip, Track};
use crate::data::poses::WorldClip;
use crate::data::skeleton::Skeleton;
use crate::math::rotation::{self, about, twist, unwrapped};
use crate::math::signal::smoothstep;
use crate::math::{Quat, Rigid, Vec3, product};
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
/// Frames are read this many at a time, so that a long take's poses stay in the cache from joint to joint.
const BLOCK: usize = 64;

/// What moves a joint: a bone, its fixed place on that bone, and the index of its roll about the bone, if any.
#[derive(Clone, Copy)]
struct Mount {
    bone: Option<usize>,
    place: Rigid,
    roll: Option<usize>,
}

impl Mount {
    /// The bone, with its roll.
    #[inline(always)]
    fn turn(&self, pose: &[Rigid], rolls: &[Quat]) -> Quat {
        let Some(bone) = self.bone else { return Quat::identity() };
        self.roll.map_or(pose[bone].rotation, |roll| pose[bone].rotation * rolls[roll])
    }

    #[inline]
    fn at(&self, pose: &[Rigid], rolls: &[Quat]) -> Rigid {
        self.bone.map_or(self.place, |bone| Rigid::new(pose[bone].translation, self.turn(pose, rolls)) * self.place)
    }
}

/// A joint that the rig drives.
struct Link {
    joint: usize,
    mount: Mount,
    parent: Mount,
}

impl Link {
    /// The joint's place relative to its parent, on the stage's scale.
    #[inline]
    fn place(&self, pose: &[Rigid], rolls: &[Quat]) -> Vec3 {
        let (parent, joint) = (self.parent.at(pose, rolls), self.mount.at(pose, rolls));
        parent.rotation.inverse() * (joint.translation - parent.translation)
    }

    /// The joint's rotations on its parent, given the turns of its bone relative to the parent's bone.
    fn rotations(&self, mut turns: Vec<Quat>, rest: Quat) -> Vec<Quat> {
        let first = turns[0].coords;
        let squared_angle = |turn: &Quat| 4.0 * (turn.coords - first * turn.coords.dot(&first).signum()).norm_squared();
        if turns.iter().all(|turn| squared_angle(turn) < SAME_TURN * SAME_TURN) {
            turns = vec![turns[0]];
        }
        // The fixed rotations on both sides make one linear map.
        let (before, after) = (*self.parent.place.rotation.inverse(), *self.mount.place.rotation);
        let column = |axis| (before * Quaternion::from(Vector4::ith(axis, 1.0)) * after).coords;
        let map = Matrix4::from_columns(&[0, 1, 2, 3].map(column));
        let mut previous = rest.coords;
        for turn in &mut turns {
            // So near unit length, one step of Newton's is exact.
            let next = map * turn.coords;
            let next = next * (1.5 - 0.5 * next.norm_squared());
            previous = if next.dot(&previous) < 0.0 { -next } else { next };
            *turn = Quat::new_unchecked(previous.into());
        }
        // Without its rounding, a joint at rest has the same key in every clip, which a file stores once.
        if matches!(turns[..], [only] if rotation::distance(only, rest) < SAME_TURN) { vec![rest] } else { turns }
    }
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
    let rolls = links.rolls(&trials);
    for link in &links.links {
        let rest = skeleton.rest()[link.joint].translation * body.stage.scale;
        let translation = (0..TRIAL_POSES)
            .any(|frame| (link.place(trials.frame(frame), links.in_frame(&rolls, frame)) - rest).norm() >= SAME_PLACE);
        keyed[link.joint] = Keyed { translation, rotation: true };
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
        let rolls = self.rolls(poses);
        let links = &self.links;
        let frames = poses.frames();
        let scale = body.stage.scale;
        let mut turns: Vec<Vec<Quat>> = links.iter().map(|_| Vec::with_capacity(frames)).collect();
        for first in (0..frames).step_by(BLOCK) {
            for (Link { mount, parent, .. }, turns) in links.iter().zip(&mut turns) {
                turns.extend((first..frames.min(first + BLOCK)).map(|frame| {
                    let pose = poses.frame(frame);
                    let rolls = self.in_frame(&rolls, frame);
                    product(parent.turn(pose, rolls).inverse(), mount.turn(pose, rolls))
                }));
            }
        }

        let mut tracks: Vec<Track> = skeleton.rest().iter().copied().map(Track::constant).collect();
        for (link, turns) in links.iter().zip(turns) {
            let track = &mut tracks[link.joint];
            let rest = skeleton.rest()[link.joint];
            track.rotations = link.rotations(turns, rest.rotation);
            if keyed[link.joint].translation || poses.stretches {
                let place = |frame| link.place(poses.frame(frame), self.in_frame(&rolls, frame)) / scale;
                let places: Vec<Vec3> = (0..frames).map(place).collect();
                if places.iter().any(|place| (place - rest.translation).norm() * scale >= SAME_PLACE) {
                    track.translations = places;
                }
            }
        }
        for end in body.rig.bone_map.limbs.iter().filter_map(|limb| limb.end) {
            round_out(&mut tracks[body.rig.bones[end].joint].translations, scale);
        }
        LocalClip { rate: f64::from(poses.rate), frames, tracks }
    }

    /// Each roll in each frame.
    fn rolls(&mut self, poses: &WorldClip) -> Vec<Quat> {
        let mut all = Vec::with_capacity(poses.frames() * self.rolls.len());
        poses.iter().for_each(|pose| all.extend(self.rolls.iter_mut().map(|roll| roll.next(pose))));
        all
    }

    #[inline(always)]
    fn in_frame<'a>(&self, rolls: &'a [Quat], frame: usize) -> &'a [Quat] {
        &rolls[frame * self.rolls.len()..]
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
        let carried: Vec<usize> = (0..rig.bones.len()).filter(|&bone| rig.lineage(bone).any(|at| at == end)).collect();
        for (pose, place) in poses.iter_mut().zip(path) {
            let shift = place - pose[end].translation;
            carried.iter().for_each(|&bone| pose[bone].translation += shift);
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
        let roll = Self { bones, along: limb.along(), share, neutral: 0.0, last: 0.0 };
        Self { neutral: roll.angle(&body.neutral), ..roll }
    }

    fn angle(&self, pose: &[Rigid]) -> f32 {
        twist(pose[self.bones[0]].rotation.inverse() * pose[self.bones[1]].rotation, self.along)
    }

    fn next(&mut self, pose: &[Rigid]) -> Quat {
        self.last = unwrapped(self.angle(pose) - self.neutral, self.last).clamp(-MOST_TWIST, MOST_TWIST);
        about(self.along, self.last * self.share)
    }
}
