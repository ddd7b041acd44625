//! Moves the joints without a role as their namesakes move in the take: sockets, tails, twist joints and faces.
//!
//! A joint repeats its namesake's change from rest on the joint that it rides on. So the two rigs may differ in their
//! axes, their proportions and their rest poses.

use super::Pairing;
use crate::anatomy::Neutral;
use crate::data::clip::Keyed;
use crate::data::extra::Extra;
use crate::data::poses::WorldClip;
use crate::data::skeleton::Skeleton;
use crate::math::{Quat, Rigid, Vec3, rotation};
use crate::retarget::transfer::Links;

/// A change below these is rounding, in metres on the stage and in radians.
const LEAST_SHIFT: f32 = 1e-3;
const LEAST_TURN: f32 = 2e-3;

/// A joint of the character that repeats one of the take's.
#[derive(Clone, Copy)]
struct Rider {
    paired: usize,
    /// The joint that it rides on, and the take's.
    mount: usize,
    source_mount: usize,
    /// Whether nothing would take it along with the body, so that it rides on the hips.
    is_loose: bool,
    /// The turn from the axes of the take's joint to its own.
    axes: Quat,
}

/// For each joint, whether the rig drives it or a joint below it. Those stay in place when their parent is changed.
pub fn held_joints(skeleton: &Skeleton, keyed: &[Keyed]) -> Vec<bool> {
    let mut is_held: Vec<bool> = keyed.iter().map(|keyed| keyed.rotation).collect();
    for (joint, parent) in skeleton.parents().iter().enumerate().rev() {
        parent.iter().for_each(|&parent| is_held[parent] |= is_held[joint]);
    }
    is_held
}

impl Pairing<'_> {
    /// How the joints without a role must differ from what they would do in these poses.
    pub fn extras(&self, poses: &WorldClip, keyed: &[Keyed]) -> Vec<Extra> {
        let Self { raw, body, source_rest, target_rest, .. } = self;
        let skeleton = &self.model.skeleton;
        let is_held = held_joints(skeleton, keyed);
        let riders = self.riders();
        if riders.iter().all(Option::is_none) {
            return Vec::new();
        }
        // A long bone leaves its roll to the take's twist joints, where the character has those.
        let mut unrolled = vec![None; skeleton.len()];
        for twist in body.twists.iter().filter(|twist| riders[twist.joint].is_some()) {
            unrolled[body.rig.bones[twist.bone].joint] = Some(twist.bone);
        }
        let take = raw.clip.resampled(self.calibration.lead_frames, raw.clip.rate / self.step());
        let scale = body.rig.leg_length() / self.calibration.leg_length;
        let plain = Links::new(body, skeleton, None).clip(poses, body, skeleton, keyed);
        let on_stage = |local: Rigid| Rigid::new(local.translation * body.stage.scale, local.rotation);

        let mut changes = vec![Vec::new(); skeleton.len()];
        for (frame, pose) in poses.iter().enumerate() {
            let performed = take.world(&raw.skeleton, frame);
            let unchanged: Vec<Rigid> = plain.world(skeleton, frame).iter().map(|&at| body.stage.joint(at)).collect();
            let mut world = unchanged.clone();
            for (joint, parent) in skeleton.parents().iter().enumerate() {
                if let Some(parent) = parent.filter(|_| !is_held[joint]) {
                    world[joint] = world[parent] * on_stage(plain.tracks[joint].at(frame));
                }
                let wanted = if let Some(Rider { paired, mount, source_mount, is_loose, axes }) = riders[joint] {
                    let rest = source_rest[source_mount].inverse() * source_rest[paired];
                    let change = rest.inverse() * performed[source_mount].inverse() * performed[paired];
                    let change = Rigid::new(axes * change.translation * scale, axes * change.rotation * axes.inverse());
                    let carrier = if skeleton.lineage(joint).any(|above| above == mount) { &world } else { &unchanged };
                    let riding = carrier[mount] * target_rest[mount].inverse() * target_rest[joint];
                    if is_loose {
                        world[joint] = riding;
                    }
                    riding * change
                } else if let Some(bone) = unrolled[joint] {
                    Rigid::new(world[joint].translation, pose[bone].rotation * body.rig.bones[bone].frame.inverse())
                } else {
                    continue;
                };
                changes[joint].push(world[joint].inverse() * wanted);
                world[joint] = wanted;
            }
        }
        let extra = |(joint, changes): (usize, Vec<Rigid>)| {
            let anchor = riders[joint].filter(|rider| rider.is_loose).map(|rider| rider.mount);
            without_rounding(Extra { joint, anchor, changes })
        };
        changes.into_iter().enumerate().filter_map(extra).collect()
    }

    /// For each joint of the character, how it repeats the take, if it does.
    fn riders(&self) -> Vec<Option<Rider>> {
        let Self { raw, body, .. } = self;
        let skeleton = &self.model.skeleton;
        let rig = &body.rig;
        let mut riders: Vec<Option<Rider>> = vec![None; skeleton.len()];
        let stands = || Neutral::of_standing(&self.calibration.recognised.bone_map, self.source_rest.clone()).is_some();
        if rig.bone_map.is_creature() || self.performer.is_none() && !stands() {
            return riders;
        }
        let is_bone = |joint: usize| rig.bones.iter().any(|bone| bone.joint == joint);
        let carries_bone =
            |joint: usize| rig.bones.iter().any(|bone| skeleton.lineage(bone.joint).any(|at| at == joint));
        for joint in (0..skeleton.len()).filter(|&joint| self.joints[joint].is_some() && !is_bone(joint)) {
            let Some(paired) = self.joints[joint].filter(|&paired| !self.is_root(joint, paired)) else { continue };
            let track = &raw.clip.tracks[paired];
            let moves = track.rotations.len() > 1 || track.translations.len() > 1;
            // In a capture, a joint that is still was not captured, and one between two bones is part of their motion.
            if self.performer.is_none() && (!moves || carries_bone(joint)) {
                continue;
            }
            let mount_at = |above: usize| {
                let is_mount = above != joint && (is_bone(above) || riders[above].is_some());
                let followed = body.followers.iter().find(|follower| follower.joint == above);
                let mount = is_mount.then_some(above).or(followed.map(|follower| rig.bones[follower.bone].joint))?;
                Some((mount, self.joints[mount]?))
            };
            let mounts = skeleton.lineage(joint).find_map(mount_at);
            let hips = [rig, &self.source.rig].map(|rig| rig.bones[rig.bone_map.hips].joint);
            let (pose, rest) = (track.at(0), raw.skeleton.rest()[paired]);
            let is_posed = (pose.translation - rest.translation).norm() > LEAST_SHIFT * self.calibration.leg_length
                || rotation::distance(pose.rotation, rest.rotation) > LEAST_TURN;
            let Some((mount, source_mount)) = mounts.or((moves || is_posed).then_some(hips.into())) else { continue };
            let axes = self.axes(joint, paired);
            riders[joint] = Some(Rider { paired, mount, source_mount, is_loose: mounts.is_none(), axes });
        }
        riders
    }
}

/// The extra without shifts that are only rounding; none if nothing is left of it.
fn without_rounding(mut extra: Extra) -> Option<Extra> {
    let shifts = extra.changes.iter().any(|change| change.translation.norm() >= LEAST_SHIFT);
    let turns = extra.changes.iter().any(|change| rotation::distance(change.rotation, Quat::identity()) >= LEAST_TURN);
    for change in &mut extra.changes {
        change.rotation.renormalize();
        change.translation = if shifts { change.translation } else { Vec3::zeros() };
    }
    (shifts || turns || extra.anchor.is_some()).then_some(extra)
}
