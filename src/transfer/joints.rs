//! From a rig's bones on the stage to every joint of its skeleton, relative to the joint's parent in the file.
//!
//! Working in the world until this last step is why a detached foot or a split hierarchy needs no path of its own:
//! such a joint simply comes out with a translation that changes.

use std::rc::Rc;

use crate::anatomy::LimbKind;
use crate::clip::{Clip, Track};
use crate::figure::{Figure, Twist};
use crate::math::rotation::{self, about, twist, unwrapped};
use crate::math::signal::smoothstep;
use crate::math::{Quat, Rigid, Vec3};
use crate::poses::Poses;
use crate::skeleton::Skeleton;

/// A joint that stays this near its rest place, in metres on the stage, or this near one rotation, is constant.
const SAME_PLACE: f32 = 1e-3;
const SAME_TURN: f32 = 2e-6;
/// The share of the upper arm's twist that its first bone keeps when more of its own chain follow to take the rest.
const SHOULDER_SHARE: f32 = 0.4;
/// A path whose second difference is below the first length, in metres, may be landing, and must stay exact.
const FAST_SWING: (f32, f32) = (0.03, 0.06);
/// No more twist than this is spread along a bone, in radians.
const MOST_TWIST: f32 = 2.6;

/// What moves a joint: a bone, its fixed place on that bone, and a roll about the bone in each frame, if any.
#[derive(Clone)]
struct Mount {
    bone: Option<usize>,
    place: Rigid,
    rolls: Option<Rc<[Quat]>>,
}

impl Mount {
    #[inline]
    fn at(&self, poses: &Poses, frame: usize) -> Rigid {
        let Some(bone) = self.bone else { return self.place };
        let mut bone = poses.frame(frame)[bone];
        if let Some(rolls) = &self.rolls {
            bone.rotation *= rolls[frame];
        }
        bone * self.place
    }
}

pub(crate) fn to_clip(poses: &Poses, figure: &Figure, skeleton: &Skeleton) -> Clip {
    let rig = &figure.rig;
    let rest: Vec<Rigid> = skeleton.rest_world().into_iter().map(|joint| figure.stage.joint(joint)).collect();
    let mut driven: Vec<Option<Mount>> = vec![None; skeleton.len()];
    let mut drive = |joint: usize, bone: usize, rolls| {
        driven[joint] = Some(Mount { bone: Some(bone), place: rig.rest[bone].inverse() * rest[joint], rolls });
    };
    rig.bones.iter().enumerate().for_each(|(index, bone)| drive(bone.joint, index, None));
    figure.followers.iter().for_each(|follower| drive(follower.joint, follower.bone, None));
    for twist in figure.twists.iter().rev() {
        drive(twist.joint, twist.bone, Some(rolls(poses, figure, twist)));
        let limb = &rig.body.limbs[twist.limb];
        let is_in_chain =
            limb.lower.is_some_and(|lower| skeleton.lineage(rig.bones[lower].joint).any(|joint| joint == twist.joint));
        if is_in_chain && limb.kind == LimbKind::Arm {
            drive(
                rig.bones[twist.bone].joint,
                twist.bone,
                Some(rolls(poses, figure, &Twist { along: SHOULDER_SHARE * twist.along, ..*twist })),
            );
        }
    }

    let world = Mount { bone: None, place: figure.stage.joint(Rigid::identity()), rolls: None };
    let (mut mounts, mut tracks) = (Vec::<Mount>::new(), Vec::new());
    for ((driven, local), parent) in driven.into_iter().zip(skeleton.rest()).zip(skeleton.parents()) {
        let parent = parent.map_or(&world, |parent| &mounts[parent]);
        let on_stage = Rigid::new(local.translation * figure.stage.scale, local.rotation);
        tracks.push(driven.as_ref().map_or(Track::constant(*local), |joint| {
            track(poses, joint, parent, local.translation, figure.stage.scale)
        }));
        mounts.push(driven.unwrap_or_else(|| Mount { place: parent.place * on_stage, ..parent.clone() }));
    }
    for end in rig.body.limbs.iter().filter_map(|limb| limb.end) {
        round_out(&mut tracks[rig.bones[end].joint].translations, figure.stage.scale);
    }
    Clip { rate: f64::from(poses.rate), frames: poses.frames(), tracks }
}

/// Between keys a detached foot moves straight, while its shin swings in an arc that bulges by an eighth of the path's
/// second difference. Moving the keys of a fast swing out by half of that halves the gap.
fn round_out(places: &mut [Vec3], scale: f32) {
    let bends: Vec<Vec3> = places.windows(3).map(|three| three[0] + three[2] - three[1] * 2.0).collect();
    for (place, bend) in places.iter_mut().skip(1).zip(bends) {
        *place -= bend / 16.0 * smoothstep(FAST_SWING.0, FAST_SWING.1, bend.norm() * scale);
    }
}

fn track(poses: &Poses, joint: &Mount, parent: &Mount, rest_place: Vec3, scale: f32) -> Track {
    let local = |frame| {
        let (parent, joint) = (parent.at(poses, frame), joint.at(poses, frame));
        let inverse = parent.rotation.inverse();
        (inverse * (joint.translation - parent.translation) / scale, inverse * joint.rotation)
    };
    let (mut translations, mut rotations): (Vec<Vec3>, Vec<Quat>) = (0..poses.frames()).map(local).unzip();
    if translations.iter().all(|place| (place - rest_place).norm() * scale < SAME_PLACE) {
        translations = vec![rest_place];
    }
    if rotations.iter().all(|&other| rotation::distance(other, rotations[0]) < SAME_TURN) {
        rotations.truncate(1);
    }
    Track { translations, rotations }
}

/// A twist bone's roll about its long bone. Near a socket it undoes the limb's twist; near a wrist it follows the hand's.
fn rolls(poses: &Poses, figure: &Figure, joint: &Twist) -> Rc<[Quat]> {
    let limb = &figure.rig.body.limbs[joint.limb];
    let (inner, outer, share) = match figure.rig.bones[joint.bone].parent.filter(|_| joint.bone == limb.upper) {
        Some(parent) => (parent, joint.bone, joint.along - 1.0),
        None => (joint.bone, limb.last(), joint.along),
    };
    let angle = |pose: &[Rigid]| twist(pose[inner].rotation.inverse() * pose[outer].rotation, limb.along());
    let (neutral, mut last) = (angle(&figure.neutral), 0.0);
    let roll = |pose| {
        last = unwrapped(angle(pose) - neutral, last).clamp(-MOST_TWIST, MOST_TWIST);
        about(limb.along(), last * share)
    };
    poses.iter().map(roll).collect()
}
