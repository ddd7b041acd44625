//! Puts a fall into a draft. From then on nothing of the take holds, so nothing is measured against it.

use retarget_core::anatomy::Rig;
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::Target;
use retarget_core::math::Vec3;
use retarget_core::target::TargetBody;

use crate::draft::{Context, Draft};

/// Makes a cycle in place travel, as a body cannot lie still on a belt.
pub(super) fn leave_belt(draft: &mut Draft, context: &Context) {
    let before = draft.poses.path(0, Vec3::zeros());
    draft.ride(context.body, Vec3::zeros());
    if let Some(plain) = draft.solved.as_mut().and_then(|solved| solved.plain.as_mut()) {
        for ((plain, pose), before) in plain.iter_mut().zip(draft.poses.iter()).zip(&before) {
            plain.iter_mut().for_each(|bone| bone.translation += pose[0].translation - before);
        }
    }
}

/// Replaces all after a frame with a fall, which starts in that frame's pose.
pub(super) fn end_with(draft: &mut Draft, body: &TargetBody, from: usize, fall: &WorldClip) {
    let kept = 0..from + 1;
    let frames = from + fall.frames();
    let rig = &body.rig;
    let source = &mut draft.source;
    let time = from as f32 / fall.rate;
    let twins = twins(&source.rig, rig);
    follow(&mut source.poses, &source.rig, from, fall, &twins, 1.0 / body.stride_scale());
    source.is_loop = false;
    if let Some(solved) = &mut draft.solved {
        if let Some(plain) = &mut solved.plain {
            follow(plain, rig, from, fall, &Vec::from_iter(0..rig.bones.len()), 1.0);
        }
        solved.unmet.retain(|warning| warning.time.is_none_or(|missed| missed <= time));
    }
    draft.poses = draft.poses.cut(&kept);
    draft.poses.join(fall);
    draft.contacts = draft.contacts.cut(&kept);
    for user_constraint in &mut draft.user_constraints {
        user_constraint.targets.truncate(kept.end);
        user_constraint.targets.resize(frames, Target::IDLE);
    }
    for extra in &mut draft.extras {
        extra.changes.resize(frames, extra.changes[extra.changes.len() - 1]);
    }
    for curve in &mut draft.curves {
        curve.changes.resize(frames, curve.changes[curve.changes.len() - 1]);
    }
    draft.limp_from = Some(draft.limp_from.map_or(from, |earlier| earlier.min(from)));
}

/// After a frame, turns each bone as its twin turns in the fall, and moves the root as the fall's moves, to scale.
fn follow(poses: &mut WorldClip, rig: &Rig, from: usize, fall: &WorldClip, twins: &[usize], scale: f32) {
    let own = poses.frame(from).to_vec();
    let start = fall.frame(0);
    *poses = poses.cut(&(0..from + 1));
    poses.join(&WorldClip::from_fn(fall.rate, fall.frames(), own.len(), |frame, pose| {
        pose.copy_from_slice(&own);
        let now = fall.frame(frame);
        pose[0].translation += (now[0].translation - start[0].translation) * scale;
        for (bone, &twin) in twins.iter().enumerate().filter(|_| frame > 0) {
            pose[bone].rotation = now[twin].rotation * start[twin].rotation.inverse() * own[bone].rotation;
            if let Some(parent) = rig.bones[bone].parent {
                pose[bone].translation = pose[parent].point(own[parent].inverse().point(own[bone].translation));
            }
        }
    }));
}

/// For each bone of a performer, the matching bone of the target body, or else that of its nearest ancestor.
fn twins(performer: &Rig, body: &Rig) -> Vec<usize> {
    let from = &performer.bone_map;
    let to = &body.bone_map;
    let mut pairs = vec![(from.chest(), to.chest())];
    pairs.extend(from.head.zip(to.head));
    for (ours, theirs) in from.limbs.iter().zip(&to.limbs) {
        pairs.extend(
            [Some((ours.upper, theirs.upper)), ours.lower.zip(theirs.lower), ours.end.zip(theirs.end)]
                .into_iter()
                .flatten(),
        );
    }
    let roles = to.roles();
    pairs.extend(
        from.roles().into_iter().filter_map(|(role, bone)| Some((bone, roles.iter().find(|other| other.0 == role)?.1))),
    );
    let twin = |bone: usize| pairs.iter().find(|pair| pair.0 == bone).map(|pair| pair.1);
    (0..performer.bones.len()).map(|bone| performer.lineage(bone).find_map(twin).unwrap_or(to.hips)).collect()
}
