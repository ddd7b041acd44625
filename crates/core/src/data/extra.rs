//! The motion of joints that have no part in the rig, as changes to a clip.

use super::clip::{LocalClip, Track};
use super::skeleton::Skeleton;
use crate::math::rotation::signed_like;
use crate::math::{Rigid, sort_by_rank};

/// A joint that a change shifts by less than this keeps its translation, in metres on the stage.
const ROUNDING: f32 = 1e-4;

/// The motion of a joint that has no part in the rig.
#[derive(Debug, Clone)]
pub struct Extra {
    /// An index into the model's skeleton.
    pub joint: usize,
    /// The joint that it rides on in place of its parent, if any.
    pub anchor: Option<usize>,
    /// For each frame, a change from what the joint would do otherwise, in its own space.
    pub changes: Vec<Rigid>,
}

/// Adds extras to a clip. The children that are held stay where they were. `scale` is the stage's.
pub fn apply(extras: &[Extra], clip: &mut LocalClip, skeleton: &Skeleton, is_held: &[bool], scale: f32) {
    let mut extras: Vec<&Extra> = extras.iter().collect();
    sort_by_rank(&mut extras, |extra| extra.joint);
    for &Extra { joint, anchor, ref changes } in extras {
        let in_world = |joint: Option<usize>, local: &dyn Fn(usize) -> Rigid| {
            let lineage = joint.into_iter().flat_map(|joint| skeleton.lineage(joint));
            lineage.fold(Rigid::identity(), |below, above| local(above) * below)
        };
        let at_rest = |joint: Option<usize>| in_world(joint, &|above| skeleton.rest()[above]);
        let on_anchor = at_rest(anchor).inverse() * at_rest(Some(joint));
        let changed = |(frame, change): (usize, &Rigid)| {
            let placed = |joint: Option<usize>| in_world(joint, &|above| clip.tracks[above].at(frame));
            let riding = |_| placed(skeleton.parents()[joint]).inverse() * placed(anchor) * on_anchor;
            let unchanged = anchor.map_or(clip.tracks[joint].at(frame), riding);
            unchanged * Rigid::new(change.translation / scale, change.rotation)
        };
        let after: Vec<Rigid> = changes.iter().enumerate().map(changed).collect();
        for child in (0..skeleton.len()).filter(|&child| is_held[child] && skeleton.parents()[child] == Some(joint)) {
            let kept =
                |frame: usize| after[frame].inverse() * clip.tracks[joint].at(frame) * clip.tracks[child].at(frame);
            let kept: Vec<Rigid> = (0..after.len()).map(kept).collect();
            set(&mut clip.tracks[child], &kept, scale);
        }
        set(&mut clip.tracks[joint], &after, scale);
    }
}

fn set(track: &mut Track, poses: &[Rigid], scale: f32) {
    let shifts =
        |(frame, pose): (usize, &Rigid)| (pose.translation - track.translation(frame)).norm() * scale > ROUNDING;
    if poses.iter().enumerate().any(shifts) {
        track.translations = poses.iter().map(|pose| pose.translation).collect();
    }
    let mut last = track.rotation(0);
    track.rotations.clear();
    for pose in poses {
        last = signed_like(pose.rotation, last);
        last.renormalize();
        track.rotations.push(last);
    }
}
