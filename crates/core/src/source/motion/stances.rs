//! The moments in which a performer stands, as evidence of where up is. They need only the roles, and no calibration.

use super::Calibration;
use crate::anatomy::{BoneMap, Limb, LimbKind, standard};
use crate::data::clip::RawTake;
use crate::math::signal::{smoothstep, spread};
use crate::math::{Quat, Rigid, Vec3, centroid, unit};

/// This many moments are looked at, however long the take is.
const MOMENTS: usize = 64;
/// Speeds are taken over this long, in seconds.
const STEP: f64 = 1.0 / 15.0;
/// A planted ankle moves less than this in m/s, plus this share of the body's speed.
const PLANTED_SPEED: (f32, f32) = (0.15, 0.2);
/// A leg stands if the hips are this far above its ankle in metres, and the cosine of the body's lean is above this.
const STANDING: (f32, f32) = (0.6, 0.75);
/// The other foot bears half the load up to the first height above a planted one, and none from the second, in metres.
const BEARING: (f32, f32) = (0.05, 0.2);
/// The middle of the load is this far ahead of the ankles, in metres.
const MIDFOOT: f32 = 0.045;
/// The shares of the body's mass that count as being at the three joints of the legs, and of the arms.
const MASSES: [[f32; 3]; 2] = [[0.36, 0.14, 0.06], [0.34, 0.06, 0.04]];

/// A planted foot under a standing body. Places are in the file's axes, in metres on the standard body.
pub(super) struct Stance {
    pub frame: usize,
    /// Which of the two legs it is.
    pub leg: usize,
    pub ankle: Vec3,
    /// The ball of the foot, which stays down when the heel rises.
    pub ball: Vec3,
    /// The rotation of the foot's joint.
    pub foot: Quat,
    /// The body's centre of mass.
    pub centre: Vec3,
    /// A half if both feet are planted, so that every moment counts alike.
    pub weight: f32,
    other_ankle: Vec3,
    left: Vec3,
}

impl Stance {
    /// The way from the middle of the load to the centre of mass, which is up on average. `up` is a guess.
    pub fn balance(&self, up: Vec3) -> Vec3 {
        let share = smoothstep(BEARING.1, BEARING.0, (self.other_ankle - self.ankle).dot(&up)) / 2.0;
        let body = self.centre - self.ankle.lerp(&self.other_ankle, share);
        unit(body - unit(self.left.cross(&body)) * MIDFOOT)
    }
}

/// The stances of a humanoid in order of time, and the share of the take that has any.
pub(super) fn find(RawTake { skeleton, clip, .. }: &RawTake, calibration: &Calibration) -> (Vec<Stance>, f32) {
    let bone_map = &calibration.recognised.bone_map;
    let legs: Vec<&Limb> = bone_map.limbs_of(LimbKind::Leg).collect();
    let scale = standard::LEG / calibration.leg_length;
    let ball_of = |leg: &Limb| leg.toes.or(skeleton.parents().iter().position(|&parent| parent == Some(leg.last())));
    let balls: Vec<usize> = legs.iter().map(|leg| ball_of(leg).unwrap_or(leg.last())).collect();
    // Every take passes here, so the joints that the limbs do not hang from are skipped.
    let mut is_needed = vec![false; skeleton.len()];
    let joints = bone_map.limbs.iter().flat_map(|limb| limb.segments().map(|(_, joint)| joint));
    joints
        .chain(balls.iter().copied())
        .flat_map(|joint| skeleton.lineage(joint))
        .for_each(|joint| is_needed[joint] = true);
    let needed: Vec<usize> = (0..skeleton.len()).filter(|&joint| is_needed[joint]).collect();
    let place = |frame: usize, pose: &mut [Rigid]| {
        for &joint in &needed {
            let local = clip.tracks[joint].at(frame);
            pose[joint] = skeleton.parents()[joint].map_or(local, |parent| pose[parent] * local);
        }
    };

    let step = (STEP * clip.rate).round().max(1.0) as usize;
    let moments = (clip.frames - calibration.lead_frames).saturating_sub(step);
    let per_second = scale * clip.rate as f32 / step as f32;
    let mut pose = vec![Rigid::identity(); skeleton.len()];
    let mut next = pose.clone();
    let mut stances: Vec<Stance> = Vec::new();
    for frame in spread(moments, MOMENTS).map(|moment| calibration.lead_frames + moment) {
        place(frame, &mut pose);
        place(frame + step, &mut next);
        let centre = centre_of_mass(bone_map, &pose);
        let pace = (centre_of_mass(bone_map, &next) - centre).norm() * per_second;
        let hips = bone_map.between_sockets(LimbKind::Leg, &pose);
        let stands = [0, 1].map(|leg| {
            let ankle = legs[leg].tip_in(&pose);
            (legs[leg].tip_in(&next) - ankle).norm() * per_second < PLANTED_SPEED.0 + PLANTED_SPEED.1 * pace
                && (hips - ankle).dot(&calibration.up) * scale > STANDING.0
                && unit(centre - ankle).dot(&calibration.up) > STANDING.1
        });
        stances.extend((0..2).filter(|&leg| stands[leg]).map(|leg| Stance {
            frame,
            leg,
            ankle: legs[leg].tip_in(&pose) * scale,
            ball: pose[balls[leg]].translation * scale,
            foot: pose[legs[leg].last()].rotation,
            centre: centre * scale,
            weight: if stands[1 - leg] { 0.5 } else { 1.0 },
            other_ankle: legs[1 - leg].tip_in(&pose) * scale,
            left: bone_map.across_sockets(LimbKind::Leg, &pose),
        }));
    }
    let standing: f32 = stances.iter().map(|stance| stance.weight).sum();
    (stances, standing / moments.clamp(1, MOMENTS) as f32)
}

fn centre_of_mass(bone_map: &BoneMap, pose: &[Rigid]) -> Vec3 {
    let of_limb = |limb: &Limb| -> Vec3 {
        limb.points_in(pose).iter().zip(MASSES[limb.kind as usize]).map(|(point, mass)| point * mass).sum()
    };
    [LimbKind::Leg, LimbKind::Arm].map(|kind| centroid(bone_map.limbs_of(kind).map(of_limb))).into_iter().sum()
}
