//! Bends what no point shows of a foot. Toes go with their foot, and a foot without points with its shin, but neither
//! goes through the floor. So a heel rises about the ball, and the ball about the toes.

use crate::anatomy::{LimbKind, standard};
use crate::data::clip::RawTake;
use crate::math::rotation::about;
use crate::math::signal::{median, percentile, smoothed, smoothstep};
use crate::math::{FORWARD, LEFT, Rigid, UP};
use crate::source::motion::Calibration;

/// A joint's lowest level is that below which the lower of the two is for this share of the time.
const FLOOR_SHARE: f32 = 0.2;
/// An ankle within this of its lowest level has its foot flat, in metres.
const FLAT: f32 = 0.01;
/// A joint bends back by at most this, in radians. A foot that points down by these angles comes to lie on its instep.
const MOST_BEND: f32 = 1.1;
const POINTED: (f32, f32) = (1.3, 1.7);
/// A bend is smoothed this far each way, in seconds.
const EASE: f64 = 0.017;

/// Changes the rotations of a fitted take's toes, and of its feet unless they `are_seen`.
pub fn bend_toes(raw: &mut RawTake, calibration: &Calibration, are_seen: bool) {
    let legs = calibration.recognised.bone_map.limbs_of(LimbKind::Leg);
    let Some(joints) = legs.map(|leg| leg.end.zip(leg.toes)).collect::<Option<Vec<(usize, usize)>>>() else { return };
    let (feet, toes): (Vec<usize>, Vec<usize>) = joints.into_iter().unzip();
    let scale = standard::LEG / calibration.leg_length;
    // Each joint's height above the lowest level, and how far it points down, in each frame.
    let measure = |raw: &RawTake, joints: &[usize]| -> Vec<Vec<(f32, f32)>> {
        let posed = |joint: usize, frame: usize| {
            let links = raw.skeleton.lineage(joint).map(|link| raw.clip.tracks[link].at(frame));
            let Rigid { translation, rotation } = links.fold(Rigid::identity(), |below, link| link * below);
            let up = rotation.inverse() * calibration.up;
            (translation.dot(&calibration.up) * scale, (-up.dot(&FORWARD)).atan2(up.dot(&UP)))
        };
        let mut all: Vec<Vec<_>> =
            joints.iter().map(|&joint| (0..raw.clip.frames).map(|at| posed(joint, at)).collect()).collect();
        let lowest = (0..raw.clip.frames).map(|frame| all.iter().map(|own| own[frame].0).fold(f32::MAX, f32::min));
        let floor = percentile(lowest, FLOOR_SHARE).unwrap_or(0.0);
        all.iter_mut().flatten().for_each(|(height, _)| *height = (*height - floor).max(0.0));
        all
    };
    // The bone reaches so far ahead of its joint and below it, when it is flat at this pitch.
    let lift = |raw: &mut RawTake, joint: usize, poses: &[(f32, f32)], [ahead, below]: [f32; 2], flat: f32| {
        let bend = |&(height, pitch): &(f32, f32)| {
            let steepest = ((height + below) / ahead.hypot(below)).min(1.0).asin() - below.atan2(ahead);
            (pitch - flat - steepest).clamp(0.0, MOST_BEND) * smoothstep(POINTED.1, POINTED.0, pitch - flat)
        };
        let bends = smoothed(&poses.iter().map(bend).collect::<Vec<_>>(), (EASE * raw.clip.rate) as usize);
        let track = &mut raw.clip.tracks[joint];
        track.rotations =
            bends.iter().enumerate().map(|(frame, bend)| track.rotation(frame) * about(LEFT, -bend)).collect();
    };

    let ankles = measure(raw, &feet);
    for ((&foot, &toes), poses) in feet.iter().zip(&toes).zip(&ankles).filter(|_| !are_seen) {
        let ball = raw.skeleton.rest()[toes].translation * scale;
        lift(raw, foot, poses, [ball.z, -ball.y], 0.0);
    }
    for ((&joint, poses), ankle) in toes.iter().zip(measure(raw, &toes)).zip(ankles) {
        let flat = median(poses.iter().zip(ankle).filter(|(_, ankle)| ankle.0 < FLAT).map(|(own, _)| own.1));
        lift(raw, joint, &poses, [standard::TOE_LENGTH, 0.0], flat.unwrap_or(0.0));
    }
}
