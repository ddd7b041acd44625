//! From poses to a source motion of the latest one alone, and from a whole source motion to poses.

use retarget_core::anatomy::{Role, Segment, standard};
use retarget_core::data::skeleton::Skeleton;
use retarget_core::error::Result;
use retarget_core::math::rotation::distance;
use retarget_core::math::{Quat, Rigid, UP};
use retarget_core::source::motion::{Calibration, FingerData, SourceMotion};

use super::build::SenderSkeleton;
use super::pose::{BONES, Pose};

/// A finger that is turned by less than this is only rounded, in radians.
const UNTURNED: f32 = 1e-3;

/// The body that sends the poses, calibrated as any take is.
pub struct Performer {
    pub build: SenderSkeleton,
    /// The latest pose, as a source motion of one frame.
    pub source: SourceMotion,
    skeleton: Skeleton,
    /// The factor from the sender's metres to the standard body's.
    scale: f32,
}

impl Performer {
    /// Lengths that make no body, such as a shin of none, give way to the standard ones.
    pub fn new(pose: &Pose) -> Result<Self> {
        Self::of(SenderSkeleton::of(pose), pose).or_else(|_| Self::of(SenderSkeleton::standard(pose), pose))
    }

    fn of(build: SenderSkeleton, pose: &Pose) -> Result<Self> {
        let calibrated = |pose: Option<&Pose>| -> Result<_> {
            let still = build.still(pose)?;
            // A pose has Y up, but without its rotations the body stands along whichever axis it was modelled on.
            Ok((Calibration::of(&still, &build.roles(), pose.map(|_| UP))?, still))
        };
        // The bones of a VRM 1.0 avatar may have any axes, so that without rotations they lie in a heap.
        let t_pose = calibrated(None).ok().filter(|(calibration, _)| calibration.has_neutral_pose);
        let (calibration, still) = t_pose.map_or_else(|| calibrated(Some(pose)), Ok)?;
        let source = SourceMotion::new(&still, &calibration, still.clip.rate, &mut Vec::new())?;
        let source = SourceMotion { fingers: Default::default(), ..source };
        Ok(Self { build, source, skeleton: still.skeleton, scale: standard::LEG / calibration.leg_length })
    }

    /// Makes a pose the one frame of the source motion.
    ///
    /// A suit without gloves may send fingers all the same, so a hand's count from the first pose that turns one.
    pub fn strike(&mut self, pose: &Pose) {
        for ((role, _), bone) in BONES.iter().zip(&pose.bones) {
            if let (Role::Finger(side, ..), Some(bone)) = (role, bone)
                && distance(bone.rotation, Quat::identity()) > UNTURNED
            {
                self.source.fingers[*side as usize] = FingerData::Performed;
            }
        }
        let joints = self.skeleton.to_world(self.build.local(pose));
        self.source.rig.pose_from_joints(&joints, self.scale, self.source.poses.frame_mut(0));
    }
}

/// Each frame as a suit would send it. Anatomical frames are the world's axes in a T-pose, as a pose's are.
pub fn poses_of(source: SourceMotion) -> impl ExactSizeIterator<Item = Pose> + Clone {
    let SourceMotion { rig, poses, fingers, .. } = source;
    let mut roles = rig.bone_map.roles();
    roles.retain(|(role, _)| !matches!(role, Role::Finger(side, ..) if fingers[*side as usize] == FingerData::Missing));
    let bone_of = |role: Role| roles.iter().find(|(other, _)| *other == role).map(|&(_, bone)| bone);
    let with_parent = |&(role, _): &(Role, String)| {
        Some((bone_of(role)?, std::iter::successors(role.above(), |role| role.above()).find_map(bone_of)))
    };
    let links: Vec<_> = BONES.iter().map(with_parent).collect();
    // A limb that ends in no joint still has its tip.
    let mut tips = Vec::new();
    for limb in rig.bone_map.limbs.iter().filter(|limb| limb.end.is_none()) {
        let end = BONES.iter().position(|(role, _)| *role == limb.role(Segment::End));
        tips.extend(end.map(|end| (end, Rigid::shift(limb.tip))));
    }
    (0..poses.frames()).map(move |frame| {
        let world = poses.frame(frame);
        let local = |(bone, parent): (usize, Option<usize>)| {
            parent.map_or(world[bone], |parent| world[parent].inverse() * world[bone])
        };
        let mut bones: Vec<_> = links.iter().map(|link| link.map(local)).collect();
        tips.iter().for_each(|&(end, tip)| bones[end] = Some(tip));
        Pose { time: frame as f64 / f64::from(poses.rate), bones }
    })
}
