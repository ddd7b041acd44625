//! From one creature's poses to another's.
//!
//! Each bone turns from its standing pose as the matching stretch of the source's chain does. Legs differ too much for
//! that to bring a foot to the floor, so each is then bent until its foot moves about its own standing place as the
//! source's does.

use super::{Mix, column_mixes, trunk_mixes};
use crate::anatomy::{BoneMap, LimbKind, Rig, TAIL};
use crate::data::poses::WorldClip;
use crate::error::{Error, Result};
use crate::ik::{Goal, Joint, Method, Pose, Skeleton, Solver};
use crate::math::rotation::{about, blend, heading, twist};
use crate::math::two_bone::softened;
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, horizontal, unit};
use crate::source::motion::SourceMotion;
use crate::target::TargetBody;

/// A leg is eased towards its full length over this last share of it, or less if it stands straighter than that. A
/// knee would snap if its leg were drawn taut.
const SOFT_REACH: f32 = 0.1;
/// A foot is placed to within this, in metres on the stage. A looser fit would jitter.
const TOLERANCE: f32 = 1e-4;
/// A tail droops by at most this from how it rests, in radians. One of another build would pass through the legs.
const MOST_DROOP: f32 = 0.4;

/// Refuses a take and a character whose bodies do not pair.
pub fn check_pairing(source: &BoneMap, target: &BoneMap) -> Result<()> {
    let legs = |bone_map: &BoneMap| {
        bone_map.chains.iter().take(bone_map.limbs.len()).map(|leg| leg.name.clone()).collect::<Vec<_>>()
    };
    let describe = |legs: &[String]| match legs {
        [] => "is a humanoid".to_owned(),
        legs => format!("has the legs {}", legs.join(", ")),
    };
    let from = legs(source);
    let to = legs(target);
    if from == to {
        return Ok(());
    }
    Err(Error::invalid(format!("the take {}, but the character {}", describe(&from), describe(&to)))
        .with_help("give the same names under [source.legs] and [target.legs] in a map; a take's leg may have several"))
}

pub(super) fn transfer(motion: &SourceMotion, body: &TargetBody) -> WorldClip {
    let source = &motion.rig;
    let target = &body.rig;
    let scale = body.stride_scale();
    let mixes = mixes(source, target);
    // Only numbers that overflow can make a leg fail, and such a leg stays as the source turned it.
    let mut legs: Vec<_> = (0..target.bone_map.limbs.len()).map(|leg| Leg::new(target, leg).ok()).collect();
    let middle = |rig: &Rig, pose: &[Rigid]| rig.bone_map.between_sockets(LimbKind::Leg, pose);
    let lift = UP * (middle(target, &target.rest).y - middle(source, &source.rest).y * scale);

    WorldClip::from_fn(motion.poses.rate, motion.poses.frames(), target.bones.len(), |frame, pose| {
        let from = motion.poses.frame(frame);
        for (bone, mix) in mixes.iter().enumerate() {
            pose[bone].rotation = match mix {
                Some(mix) => blend(from[mix.between[0]].rotation, from[mix.between[1]].rotation, mix.amount),
                None => pose[target.bones[bone].parent.unwrap_or(bone)].rotation,
            };
        }
        ease_tail(target, pose);
        target.connect(pose);
        let shift = middle(source, from) * scale + lift - middle(target, pose);
        pose.iter_mut().for_each(|bone| bone.translation += shift);

        let forwards = [source.bone_map.hips, source.bone_map.chest()].map(|bone| from[bone].rotation * FORWARD);
        let facing = about(UP, heading(forwards[0] + forwards[1]));
        for ((leg, theirs), ours) in legs.iter_mut().zip(&source.bone_map.limbs).zip(&target.bone_map.limbs) {
            let apart = horizontal(ours.tip_in(&target.rest) - theirs.tip_in(&source.rest) * scale);
            let sole = theirs.tip_in(from) * scale + facing * apart;
            leg.as_mut().and_then(|leg| leg.reach(sole - pose[ours.last()].rotation * ours.tip, pose).ok());
        }
        target.connect(pose);
    })
}

fn ease_tail(rig: &Rig, pose: &mut [Rigid]) {
    let Some(tail) = rig.bone_map.chains.iter().find(|chain| chain.name == TAIL) else { return };
    let base = pose[rig.bones[tail.bones[0]].parent.unwrap_or(rig.bone_map.hips)].rotation;
    for &bone in &tail.bones {
        let droop = (-twist(base.inverse() * pose[bone].rotation, LEFT)).max(0.0);
        pose[bone].rotation =
            about(base * LEFT, droop - MOST_DROOP * (droop / MOST_DROOP).tanh()) * pose[bone].rotation;
    }
}

/// For each of the target's bones, what turns it; none if the source lacks its chain.
fn mixes(source: &Rig, target: &Rig) -> Vec<Option<Mix>> {
    let mut mixes: Vec<Option<Mix>> = target.bones.iter().map(|_| None).collect();
    let mut all = trunk_mixes(source, target);
    for (index, to) in target.bone_map.chains.iter().enumerate() {
        let Some(from) =
            source.bone_map.chains[index.min(source.bone_map.limbs.len())..].iter().find(|from| from.name == to.name)
        else {
            continue;
        };
        if let ([above @ .., foot], [source_above @ .., source_foot]) = (&to.bones[..], &from.bones[..])
            && index < target.bone_map.limbs.len()
        {
            all.extend(column_mixes(source, target, source_above, above));
            all.push(Mix { bone: *foot, between: [*source_foot; 2], amount: 0.0 });
        } else {
            all.extend(column_mixes(source, target, &from.bones, &to.bones));
        }
    }
    for mix in all {
        let bone = mix.bone;
        mixes[bone] = Some(mix);
    }
    mixes
}

/// A leg from its socket, which is at the origin, to its foot's joint.
struct Leg {
    bones: Vec<usize>,
    pose: Pose,
    solver: Solver,
    /// The length from which its reach is softened, and its full length.
    reach: (f32, f32),
}

impl Leg {
    fn new(rig: &Rig, leg: usize) -> Result<Self> {
        let bones = rig.bone_map.bones_of(leg);
        let mut skeleton = Skeleton::new();
        let mut last = skeleton.add("", None, Joint::ball())?;
        for hinge in rig.bone_map.hinges(leg, &rig.rest) {
            let joint = Joint::revolute(hinge.axis, hinge.range[0]..=hinge.range[1]);
            last = skeleton.add("", Some(last), joint.at(rig.bones[hinge.bone].offset))?;
        }
        let socket = bones[0];
        let foot = bones[bones.len() - 1];
        skeleton.add("", Some(last), Joint::fixed().at(rig.bones[foot].offset))?;
        let standing = (rig.rest[foot].translation - rig.rest[socket].translation).norm();
        let reach = (standing.max((1.0 - SOFT_REACH) * skeleton.length()), skeleton.length());
        let solver = Solver::new(Method::Constrained).with_tolerance(TOLERANCE, TOLERANCE);
        Ok(Self { bones, pose: Pose::new(skeleton), solver, reach })
    }

    /// Turns the bones above the foot as little as brings its joint to a place.
    fn reach(&mut self, place: Vec3, pose: &mut [Rigid]) -> Result<()> {
        let above = &self.bones[..self.bones.len() - 1];

        let mut parent = Quat::identity();
        for (joint, &bone) in above.iter().enumerate() {
            self.pose.set_local_rotation(joint, (parent.inverse() * pose[bone].rotation).coords)?;
            parent = pose[bone].rotation;
        }
        let way = place - pose[above[0]].translation;
        let (soft, most) = self.reach;
        let beyond = (way.norm() - soft).max(0.0);
        let slack = (most - soft).max(TOLERANCE);
        let eased = way + unit(way) * (softened(beyond, 0.0, slack) - beyond);
        self.solver.solve(&mut self.pose, &[Goal::position(above.len(), eased)])?;
        for (joint, &bone) in above.iter().enumerate() {
            pose[bone].rotation = Quat::new_unchecked(self.pose.rotation(joint).into());
        }
        Ok(())
    }
}
