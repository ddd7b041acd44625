//! How alike two frames are, for finding where a clip can be joined to itself or to another.

use retarget_core::anatomy::{BoneMap, LimbKind};
use retarget_core::data::poses::{WorldClip, velocities};
use retarget_core::math::rotation::{about, heading};
use retarget_core::math::signal::widened;
use retarget_core::math::{UP, Vec3, horizontal};
use retarget_core::source::contact::Contacts;
use retarget_core::target::TargetBody;

use super::Draft;

/// A difference in velocity counts as the distance that it makes in this long, in seconds.
const LOOKAHEAD: f32 = 0.1;
/// A part that is down in only one of two frames counts as this far away, in metres.
const OTHER_CONTACT: f32 = 0.12;
/// A jolt is compared with those within this time, in seconds.
const AROUND: f32 = 0.4;

/// Each frame as a list of lengths, seen from the body: where its joints are, how they move, and what is down.
pub struct Features(Vec<Vec<f32>>);

impl Features {
    pub fn of(draft: &Draft, body: &TargetBody) -> Self {
        Self::new(&body.rig.bone_map, &draft.poses, &draft.contacts)
    }

    pub fn new(bone_map: &BoneMap, poses: &WorldClip, contacts: &Contacts) -> Self {
        let paths = paths(bone_map, poses);
        let speeds: Vec<Vec<Vec3>> = paths.iter().map(|path| velocities(path, poses.rate)).collect();
        let mut down = vec![vec![0.0; bone_map.parts().count()]; poses.frames()];
        for contact in &contacts.supports {
            let slot = bone_map.parts().position(|part| part == contact.part).unwrap_or(0);
            down[contact.frames.clone()].iter_mut().for_each(|parts| parts[slot] = OTHER_CONTACT);
        }
        let features = |(frame, mut features): (usize, Vec<f32>)| {
            let turn = about(UP, -heading(bone_map.across(poses.frame(frame)).cross(&UP)));
            let origin = horizontal(bone_map.between_sockets(LimbKind::Leg, poses.frame(frame)));
            for (path, speeds) in paths.iter().zip(&speeds) {
                features.extend((turn * (path[frame] - origin)).iter().chain(&(turn * speeds[frame] * LOOKAHEAD)));
            }
            features
        };
        Self(down.into_iter().enumerate().map(features).collect())
    }

    /// From one of its frames to one of another's, in metres.
    pub fn distance(&self, frame: usize, other: &Self, other_frame: usize) -> f32 {
        self.0[frame].iter().zip(&other.0[other_frame]).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
    }
}

/// How near each frame is to a joint's hardest jolt in the time around it, from 0 to 1. The clip's ends count as 1.
pub(crate) fn jolts(bone_map: &BoneMap, poses: &WorldClip) -> Vec<f32> {
    let mut jolts = vec![1.0f32; poses.frames()];
    let inner = jolts.len().saturating_sub(2);
    jolts.iter_mut().skip(1).take(inner).for_each(|jolt| *jolt = 0.0);
    for path in paths(bone_map, poses) {
        let bends: Vec<f32> = path.windows(3).map(|three| (three[0] + three[2] - three[1] * 2.0).norm()).collect();
        for (index, bend) in bends.iter().enumerate() {
            let around = &bends[widened(&(index..index + 1), poses.frames_in(AROUND), inner)];
            jolts[index + 1] = jolts[index + 1].max(bend / around.iter().copied().fold(f32::MIN_POSITIVE, f32::max));
        }
    }
    jolts
}

/// The paths of the hips, the head, and the middle and the tip of each limb.
fn paths(bone_map: &BoneMap, poses: &WorldClip) -> Vec<Vec<Vec3>> {
    let mut paths = vec![
        poses.path(bone_map.hips, Vec3::zeros()),
        poses.path(bone_map.head.unwrap_or(bone_map.chest()), Vec3::zeros()),
    ];
    for limb in &bone_map.limbs {
        paths.extend([1, 2].map(|point| poses.iter().map(|pose| limb.points_in(pose)[point]).collect()));
    }
    paths
}
