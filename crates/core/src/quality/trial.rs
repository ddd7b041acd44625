//! A test of how a character was read, which needs no take: a few fixed poses, played on its skin.

use super::measured_rig::on_stage;
use super::player::Player;
use super::seams::Seams;
use super::tally::Tally;
use crate::anatomy::{LimbKind, Rig};
use crate::data::clip::{Keyed, LocalClip};
use crate::data::model::Model;
use crate::data::poses::WorldClip;
use crate::math::rotation::about;
use crate::math::{FORWARD, LEFT, Rigid, Vec3};
use crate::retarget::transfer::Links;
use crate::target::TargetBody;

/// The worst tear in a character's skin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Strain {
    /// How far the skin is pulled apart or pushed into itself, in metres on the stage.
    pub size: f32,
    /// The two joints of the model between which that happens.
    pub joints: [usize; 2],
}

/// A pose by its changes from the rest pose. Angles are in degrees, and turns are axes times angles on the stage.
struct TrialPose {
    travel: Vec3,
    hips: Vec3,
    /// The turn of the whole spine, and that of the neck with the head.
    spine: Vec3,
    neck: Vec3,
    /// How far the legs and the arms swing forwards, and how far the knees and the elbows bend.
    swings: [f32; 2],
    bends: [f32; 2],
    /// How far the arms rise to the sides.
    lift: f32,
}

const NONE: Vec3 = Vec3::new(0.0, 0.0, 0.0);
const REST: TrialPose =
    TrialPose { travel: NONE, hips: NONE, spine: NONE, neck: NONE, swings: [0.0; 2], bends: [0.0; 2], lift: 0.0 };
/// A crouch, a reach, a twist, and the end of a walk.
const POSES: [TrialPose; 4] = [
    TrialPose {
        travel: Vec3::new(0.0, -0.3, 0.0),
        hips: Vec3::new(25.0, 0.0, 0.0),
        spine: Vec3::new(35.0, 0.0, 0.0),
        swings: [80.0, 0.0],
        bends: [100.0, 90.0],
        ..REST
    },
    TrialPose { neck: Vec3::new(-30.0, 0.0, 0.0), swings: [0.0, 30.0], lift: 50.0, ..REST },
    TrialPose { spine: Vec3::new(0.0, 45.0, 20.0), neck: Vec3::new(0.0, 45.0, 0.0), ..REST },
    TrialPose { travel: Vec3::new(0.0, 0.0, 4.0), hips: Vec3::new(0.0, 90.0, 0.0), bends: [30.0, 30.0], ..REST },
];

/// Plays a crouch, a reach, a twist and the end of a walk of 4 m on a character, and returns the worst tear in its skin.
///
/// A character whose skin is all in rigid pieces on its own bones has none. Most of the time goes into finding the seams,
/// which takes one pass over the vertices and the triangles.
pub fn strain(model: &Model, body: &TargetBody) -> Option<Strain> {
    let (stage, rest) = on_stage(model, body);
    let seams = Seams::new(model, &body.rig, &rest);
    let animation = model.animation("", clip(model, body));
    let mut tears = Tally::default();
    let frames: Vec<usize> = (0..POSES.len()).collect();
    Player::new(model, stage, (POSES.len(), 1.0), &animation, seams.joints())
        .glance(&frames, |block| seams.read(block, &mut tears));
    tears.worst().map(|worst| Strain { size: worst.value, joints: seams.sides(worst.bone) })
}

/// The poses on the skeleton, one a second. Each is converted alone, as they are no motion to be rounded out.
fn clip(model: &Model, body: &TargetBody) -> LocalClip {
    let skeleton = &model.skeleton;
    let keyed = vec![Keyed { translation: true, rotation: true }; skeleton.len()];
    let mut links = Links::new(body, skeleton, None);
    let mut alone = |trial: &TrialPose| {
        let poses = WorldClip::from_fn(1.0, 1, body.rig.bones.len(), |_, pose| trial.strike(&body.rig, pose));
        links.clip(&poses, body, skeleton, &keyed)
    };
    let mut clip = LocalClip { frames: POSES.len(), ..alone(&POSES[0]) };
    for trial in &POSES[1..] {
        for (track, next) in clip.tracks.iter_mut().zip(alone(trial).tracks) {
            track.translations.push(next.translation(0));
            track.rotations.push(next.rotation(0));
        }
    }
    clip
}

impl TrialPose {
    /// Poses a rig. Outer bones turn first, so that each axis is still that of the rest pose.
    fn strike(&self, rig: &Rig, pose: &mut [Rigid]) {
        pose.copy_from_slice(&rig.rest);
        let bone_map = &rig.bone_map;
        let mut turn = |bone: usize, by: Vec3| {
            if by != NONE {
                rig.turn(pose, bone, about(by.normalize(), by.norm().to_radians()));
            }
        };
        for limb in &bone_map.limbs {
            let is_arm = limb.kind == LimbKind::Arm;
            let kind = usize::from(is_arm);
            let hinge = rig.rest[limb.upper].rotation * limb.hinge();
            limb.lower.into_iter().for_each(|lower| turn(lower, hinge * self.bends[kind]));
            let lift = if is_arm { FORWARD * limb.side.sign() * self.lift } else { NONE };
            turn(limb.upper, lift - LEFT * self.swings[kind]);
        }
        let neck: Vec<usize> = bone_map.neck.iter().copied().chain(bone_map.head).collect();
        for (column, by) in [(&neck, self.neck), (&bone_map.spine, self.spine)] {
            column.iter().rev().for_each(|&bone| turn(bone, by / column.len() as f32));
        }
        turn(bone_map.hips, self.hips);
        pose.iter_mut().for_each(|bone| bone.translation += self.travel);
    }
}
