//! From poses to a performance of the latest one alone, and from a whole performance to poses.

use retarget_core::anatomy::{Role, Segment, standard};
use retarget_core::data::skeleton::Skeleton;
use retarget_core::error::Result;
use retarget_core::math::{Rigid, UP};
use retarget_core::source::motion::{Performance, Survey};

use super::build::Build;
use super::pose::{BONES, Pose};

/// The body that sends the poses, surveyed as any take is.
pub struct Performer {
    pub build: Build,
    /// It has one frame.
    pub performance: Performance,
    skeleton: Skeleton,
    /// From the sender's metres to the standard body's.
    scale: f32,
    joints: Vec<Rigid>,
}

impl Performer {
    /// Lengths that make no body, such as a shin of none, give way to the standard ones.
    pub fn new(pose: &Pose) -> Result<Self> {
        Self::of(Build::of(pose), pose).or_else(|_| Self::of(Build::standard(pose), pose))
    }

    fn of(build: Build, pose: &Pose) -> Result<Self> {
        let surveyed = |pose: Option<&Pose>| -> Result<_> {
            let still = build.still(pose)?;
            // A pose has Y up, but without its rotations the body stands along whichever axis it was modelled on.
            Ok((Survey::of(&still, &build.roles(), pose.map(|_| UP))?, still))
        };
        // The bones of a VRM 1.0 avatar may have any axes, so that without rotations they lie in a heap.
        let t_pose = surveyed(None).ok().filter(|(survey, _)| survey.has_neutral_pose);
        let (survey, still) = t_pose.map_or_else(|| surveyed(Some(pose)), Ok)?;
        let performance = Performance::new(&still, &survey, still.clip.rate, &mut Vec::new())?;
        Ok(Self {
            build,
            performance,
            skeleton: still.skeleton,
            scale: standard::LEG / survey.leg_length,
            joints: Vec::new(),
        })
    }

    pub fn strike(&mut self, pose: &Pose) {
        self.skeleton.pose(self.build.local(pose), &mut self.joints);
        let Performance { rig, poses, .. } = &mut self.performance;
        for (placed, bone) in poses.frame_mut(0).iter_mut().zip(&rig.bones) {
            *placed = bone.in_world(&self.joints);
            placed.translation *= self.scale;
        }
    }
}

/// Each frame as a suit would send it. Anatomical frames are the world's axes in a T-pose, as a pose's are.
pub fn poses_of(performance: Performance) -> impl ExactSizeIterator<Item = Pose> + Clone {
    let Performance { rig, poses, .. } = performance;
    let roles = rig.body.roles();
    let bone_of = |role: Role| roles.iter().find(|(other, _)| *other == role).map(|&(_, bone)| bone);
    let with_parent = |&(role, _): &(Role, String)| {
        Some((bone_of(role)?, std::iter::successors(role.above(), |role| role.above()).find_map(bone_of)))
    };
    let links: Vec<_> = BONES.iter().map(with_parent).collect();
    // A limb that ends in no joint still has its tip.
    let mut tips = Vec::new();
    for limb in rig.body.limbs.iter().filter(|limb| limb.end.is_none()) {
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
