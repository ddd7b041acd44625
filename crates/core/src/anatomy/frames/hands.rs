//! The frames of hands and fingers.

use super::Framing;
use super::belief::{Axes, Posture, Sample};
use crate::anatomy::bone_map::{Finger, Limb};
use crate::anatomy::role::Digit;
use crate::math::rotation::{aligning, arc, blend};
use crate::math::{FORWARD, Quat, Vec3, angle_between, centroid, reject, unit};

/// A finger's last joint curls by this share of the one before it, to which a tendon ties it.
const TIP_CURL: f32 = 0.7;
/// A hand may hold its palm up, or lie flat on the floor, all through a take.
const WRIST: Posture = Posture::within([115.0, 60.0, 95.0]).free().or_own_axes(Axes::AlongBones);

impl Framing<'_> {
    /// Sets a hand's frame. `relaxed` is the frame that a hand on a straight wrist has in the neutral pose.
    pub(super) fn hand(&mut self, arm: &Limb, relaxed: Option<Quat>) {
        let Some(hand) = arm.end else { return };
        let forearm = arm.lower.unwrap_or(arm.upper);
        let straight_wrist = |sample: &Sample| self.anatomical(forearm, sample.pose);
        let in_line = self.believed(hand, relaxed, &straight_wrist, &WRIST);
        let knuckle = |finger: &Finger| self.evidence.seen_from(hand, finger.bones[0]);
        let knuckles: Vec<Vec3> =
            arm.fingers.iter().filter(|finger| finger.digit != Digit::Thumb).map(knuckle).collect();
        let along = Some(centroid(knuckles.iter().copied()))
            .filter(|along| knuckles.len() > 1 && along.norm() > 0.0)
            .unwrap_or(in_line * arm.along());
        let thumb = arm.fingers.iter().find(|finger| finger.digit == Digit::Thumb);
        let thumb_side = thumb.and_then(|thumb| Some(self.evidence.seen_from(hand, *thumb.bones.get(1)?)));
        let forward = match knuckles[..] {
            [first, .., last] => first - last,
            _ => thumb_side
                .filter(|side| angle_between(reject(*side, unit(along)), in_line * FORWARD) > 1.0)
                .unwrap_or(in_line * FORWARD),
        };
        // Without a thumb, nothing but the forearm tells which end of the row of knuckles is which.
        let forward = if thumb.is_none() { forward * forward.dot(&(in_line * FORWARD)).signum() } else { forward };
        self.frames[hand] = aligning((arm.along(), FORWARD), (along, forward));
    }

    /// Each bone's frame is the one before it, bent the shortest way onto the bone: so fingers curl about their hinges.
    pub(super) fn fingers(&mut self, arm: &Limb) {
        for finger in &arm.fingers {
            let chain: Vec<usize> = [arm.last()].into_iter().chain(finger.bones.iter().copied()).collect();
            for (index, &bone) in chain.iter().enumerate().skip(1) {
                let next = chain.get(index + 1).map(|&next| self.evidence.seen_from(bone, next));
                let along = next.unwrap_or_else(|| self.fingertip(&chain, arm.along()));
                let carried = self.in_joint(bone, |pose| {
                    let frame = self.anatomical(chain[index - 1], pose);
                    arc(frame * arm.along(), pose[bone].rotation * along) * frame
                });
                self.frames[bone] = arc(carried * arm.along(), along) * carried;
            }
        }
    }

    /// Which way the last bone of a chain from the hand points. Exporters make up tips, so a tip is the last resort.
    fn fingertip(&self, chain: &[usize], along: Vec3) -> Vec3 {
        let (bone, before) = (chain[chain.len() - 1], chain[chain.len() - 2]);
        let onwards = |joint: usize| self.direction_in_joint(bone, |pose| self.anatomical(joint, pose) * along);
        let guess = match (chain, self.neutral) {
            ([_, _], _) => self.evidence.bone_end(bone).filter(|_| !self.evidence.stands),
            // Neighbouring joints of a finger share their axes.
            (_, None) => Some(self.frames[before] * along),
            ([_, .., earlier, _, _], Some(_)) => {
                Some(blend(Quat::identity(), arc(onwards(*earlier), onwards(before)), TIP_CURL) * onwards(before))
            }
            _ => None,
        };
        guess.filter(|guess| guess.dot(&onwards(before)) > 0.0).unwrap_or_else(|| onwards(before))
    }
}
