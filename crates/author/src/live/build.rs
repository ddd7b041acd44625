//! The skeleton that a pose implies. What a sender leaves out is taken from a standard adult.

use retarget_core::anatomy::{Digit, LimbKind, Role, RoleOverrides, Segment, Side, standard};
use retarget_core::data::clip::{LocalClip, RawTake, Track};
use retarget_core::data::skeleton::{Skeleton, forward_kinematics};
use retarget_core::error::Result;
use retarget_core::math::rotation::about;
use retarget_core::math::signal::mean;
use retarget_core::math::{FORWARD, Quat, Rigid, Vec3, centroid, horizontal};
use retarget_formats::bvh::{Hierarchy, Node};

use super::pose::{BONES, HIPS, Pose};

/// A shorter bone has no length, in metres.
const NO_LENGTH: f32 = 1e-4;
/// An arm that is not sent hangs this far below the T-pose, in radians.
const HANGING: f32 = 1.3;
/// A last bone is this share of the one before it.
const LAST_BONE: f32 = 0.4;
/// Legs that change by this share of their length are another performer's.
const OTHER_LEGS: f32 = 0.1;

/// The joints that poses are read into, depth first.
#[derive(Debug, Clone)]
pub struct SenderSkeleton {
    joints: Vec<SentJoint>,
    /// Whether the poses have the bones' lengths, and not only their rotations.
    is_measured: bool,
    /// The number of bones and the length of the legs in the pose that it was made from.
    bones_sent: usize,
    leg_sent: Option<f32>,
}

#[derive(Debug, Clone, Copy)]
struct SentJoint {
    /// Its index in a pose.
    bone: usize,
    parent: Option<usize>,
    /// Where it is in a pose that lacks it.
    rest: Rigid,
}

impl SenderSkeleton {
    pub fn of(pose: &Pose) -> Self {
        let is_measured = pose.bones.iter().skip(HIPS + 1).flatten().any(|bone| bone.translation.norm() > NO_LENGTH);
        Self::new(pose, is_measured)
    }

    /// A skeleton with the standard lengths, whatever the pose says.
    pub fn standard(pose: &Pose) -> Self {
        Self::new(pose, false)
    }

    fn new(pose: &Pose, is_measured: bool) -> Self {
        let bones_sent = pose.bones.iter().flatten().count();
        let leg_sent = leg_length(pose);
        let mut skeleton = Self { joints: Vec::new(), is_measured, bones_sent, leg_sent };
        skeleton.grow(pose, HIPS, None);
        skeleton
    }

    /// Adds a bone, if it is sent or needed, and all that hangs from it.
    fn grow(&mut self, pose: &Pose, bone: usize, mut parent: Option<usize>) {
        let role = BONES[bone].0;
        if pose.bones[bone].is_some()
            || role.is_required()
            || matches!(role, Role::Limb(LimbKind::Leg, _, Segment::Toes))
        {
            let size = self.leg_sent.filter(|_| self.is_measured).map_or(1.0, |leg| leg / standard::LEG);
            let origin = parent.map_or(Vec3::zeros(), |parent| in_t_pose(self.role(parent)));
            let sent = pose.bones[bone].filter(|_| self.is_measured && bone != HIPS);
            let rotation = match role {
                Role::Limb(LimbKind::Arm, side, Segment::Upper) => about(FORWARD, -side.sign() * HANGING),
                _ => Quat::identity(),
            };
            let rest = Rigid::new(sent.map_or((in_t_pose(role) - origin) * size, |sent| sent.translation), rotation);
            self.joints.push(SentJoint { bone, parent: parent.replace(self.joints.len()), rest });
        }
        for child in (0..BONES.len()).filter(|&child| BONES[child].0.above() == Some(role)) {
            self.grow(pose, child, parent);
        }
    }

    fn role(&self, joint: usize) -> Role {
        BONES[self.joints[joint].bone].0
    }

    /// Whether a pose is of the same performer, with no more bones.
    pub fn fits(&self, pose: &Pose) -> bool {
        let is_same = |leg: f32| self.leg_sent.is_some_and(|known| (leg / known - 1.0).abs() < OTHER_LEGS);
        pose.bones.iter().flatten().count() <= self.bones_sent && leg_length(pose).is_none_or(is_same)
    }

    /// Each joint relative to its parent.
    pub fn local(&self, pose: &Pose) -> impl Iterator<Item = Rigid> {
        self.joints.iter().map(|joint| match pose.bones[joint.bone] {
            Some(sent) if self.is_measured || joint.bone == HIPS => sent,
            Some(sent) => Rigid::new(joint.rest.translation, sent.rotation),
            None => joint.rest,
        })
    }

    /// Where each joint of a pose is, and the way from between its feet to its head. Both are in leg lengths.
    pub(super) fn outline(&self, pose: &Pose) -> (Vec<Vec3>, Vec3) {
        let mut world: Vec<Rigid> = self.local(pose).collect();
        forward_kinematics(self.joints.iter().map(|joint| joint.parent), &mut world);
        let leg = self.leg_sent.unwrap_or(standard::LEG);
        let places: Vec<Vec3> = world.iter().map(|joint| joint.translation / leg).collect();
        let middle = |is_wanted: fn(Role) -> bool| {
            centroid((0..places.len()).filter(|&joint| is_wanted(self.role(joint))).map(|joint| places[joint]))
        };
        let feet_to_head = middle(|role| role == Role::Head)
            - middle(|role| matches!(role, Role::Limb(LimbKind::Leg, _, Segment::End)));
        (places, feet_to_head)
    }

    /// Every role: with its joint, or as absent.
    pub(super) fn roles(&self) -> RoleOverrides {
        let present = (0..self.joints.len()).map(|joint| (self.role(joint), Some(joint)));
        BONES.iter().map(|&(role, _)| (role, None)).chain(present).collect()
    }

    /// A take of one frame: a pose, or without one the T-pose.
    pub(super) fn still(&self, pose: Option<&Pose>) -> Result<RawTake> {
        let mut skeleton = Skeleton::default();
        for joint in &self.joints {
            skeleton.push(&BONES[joint.bone].1, joint.parent, Rigid::shift(joint.rest.translation))?;
        }
        let local = pose.map_or_else(|| skeleton.rest().to_vec(), |pose| self.local(pose).collect());
        let clip = LocalClip { rate: 1.0, frames: 1, tracks: local.into_iter().map(Track::constant).collect() };
        Ok(RawTake { skeleton, clip, is_tip: vec![false; self.joints.len()] })
    }

    /// The text of a BVH file with a clip of these joints, which is in metres.
    pub fn bvh(&self, clip: LocalClip) -> String {
        let node = |joint: &SentJoint| {
            let offset = joint.rest.translation;
            let (role, name) = &BONES[joint.bone];
            let onwards = if matches!(role, Role::Limb(_, _, Segment::Toes)) { horizontal(offset) } else { offset };
            Node { name, parent: joint.parent, offset, end: onwards * LAST_BONE }
        };
        let nodes: Vec<Node> = self.joints.iter().map(node).collect();
        let (hierarchy, tracks) = Hierarchy::with_tracks(&nodes, clip.tracks);
        hierarchy.write(&LocalClip { tracks, ..clip })
    }
}

/// The length from the socket to the ankle, if the pose tells it.
fn leg_length(pose: &Pose) -> Option<f32> {
    let is_in_leg = |role: &Role| matches!(role, Role::Limb(LimbKind::Leg, _, Segment::Lower | Segment::End));
    let sent = BONES.iter().zip(&pose.bones).filter(|((role, _), _)| is_in_leg(role)).filter_map(|(_, bone)| *bone);
    Some(2.0 * mean(sent.map(|bone| bone.translation.norm()))).filter(|&length| length > NO_LENGTH)
}

/// Where a bone of the standard adult starts, in metres.
fn in_t_pose(role: Role) -> Vec3 {
    const SHOULDERS: f32 = 1.44;
    const WRIST: f32 = 0.72;
    let ankle = standard::ANKLE_HEIGHT;
    let (side, [out, up, ahead]) = match role {
        Role::Hips => (Side::Left, [0.0, 0.98, 0.0]),
        Role::Spine(level) => (Side::Left, [0.0, [1.07, 1.19, 1.31][level], 0.0]),
        Role::Neck => (Side::Left, [0.0, 1.5, 0.0]),
        Role::Head => (Side::Left, [0.0, 1.58, 0.0]),
        Role::Limb(LimbKind::Leg, side, segment) => match segment {
            Segment::Clavicle | Segment::Upper => (side, [0.09, ankle + standard::LEG, 0.0]),
            Segment::Lower => (side, [0.09, ankle + standard::LEG / 2.0, 0.0]),
            Segment::End => (side, [0.09, ankle, 0.0]),
            Segment::Toes => (side, [0.09, standard::PALM_RADIUS, standard::BALL_LENGTH]),
        },
        Role::Limb(LimbKind::Arm, side, segment) => match segment {
            Segment::Clavicle => (side, [0.03, SHOULDERS, 0.0]),
            Segment::Upper => (side, [0.18, SHOULDERS, 0.0]),
            Segment::Lower => (side, [0.46, SHOULDERS, 0.0]),
            Segment::End | Segment::Toes => (side, [WRIST, SHOULDERS, 0.0]),
        },
        Role::Finger(side, Digit::Thumb, bone) => {
            let along = 0.025 * (bone + 1) as f32;
            (side, [WRIST + along, SHOULDERS, along])
        }
        Role::Finger(side, digit, bone) => {
            (side, [WRIST + [0.09, 0.13, 0.16][bone], SHOULDERS, 0.05 - 0.02 * digit as usize as f32])
        }
    };
    Vec3::new(out * side.sign(), up, ahead)
}
