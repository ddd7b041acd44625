//! From a crouch: palms down, a hop back to a plank, and two push-ups.

use super::limbs::{Foot, FreeArm, Hand};
use super::pose::Pose;
use super::skeleton::{HIP_FROM_HIPS, PALM_DEPTH, SHIN, THIGH, joint};
use crate::curve::{bump, ease, eased};
use crate::space::{SIDES, Side, Vector, pitch, vector};

const REACH_START: f64 = 0.2;
const PALMS_DOWN: f64 = 1.0;
const HOP: f64 = 1.5;
const LANDING: f64 = 2.0;
const SETTLED: f64 = 2.4;
const PUSH_UPS: [(f64, f64); 2] = [(2.5, 4.1), (4.15, 5.75)];

const PLANTED_WRIST: Vector = vector(25.0, PALM_DEPTH, 60.0);
const HOP_LENGTH: f64 = 81.0;

pub fn pose(time: f64) -> Pose {
    let reach = ease(REACH_START - 0.1, PALMS_DOWN, time);
    let plank = ease(HOP - 0.1, SETTLED - 0.2, time);
    let piked = bump(HOP - 0.3, SETTLED - 0.1, time);
    let lowered: f64 = PUSH_UPS.iter().map(|&(from, to)| bump(from, to, time)).sum();

    // Standing on its hands, the body pivots about the neck and the hips swing up behind it.
    let plank_lean = 72.8 + 14.5 * lowered;
    let crouch_lean = 42.0 + 38.0 * reach;
    let lean = crouch_lean + (plank_lean - crouch_lean) * plank + 28.0 * piked;
    let hunch = 14.0 * (1.0 - plank);
    let crouch_neck = vector(0.0, 86.0, 30.0).lerp(&vector(0.0, 56.0, 57.0), reach);
    // The shoulders rock forward to take the weight, then sink and give as the legs shoot back.
    let forward = 3.0 * bump(PALMS_DOWN, LANDING, time) - 2.5 * bump(HOP + 0.2, SETTLED, time);
    let rocking = vector(0.0, -3.0 * piked, forward);
    let neck = crouch_neck.lerp(&plank_neck(plank_lean), plank) + rocking;

    let mut pose = Pose::new(Vector::zeros(), pitch(lean - hunch), pitch(lean + hunch / 2.0), pitch(0.8 * lean - 8.0));
    pose.hips = neck - pose.position(joint("Neck"));
    for side in SIDES {
        pose.place_foot(side, foot(side, time));
        pose.shrug(side, -3.0, 4.0 + 8.0 * reach - 20.0 * lowered);
        pose.place_hand(side, hand(&pose, side, time));
    }
    pose
}

/// Where the neck is when the body makes one line from the ankles.
fn plank_neck(lean: f64) -> Vector {
    /// Leaves the knees a few degrees short of locked.
    const KNEE_SLACK: f64 = 0.25;
    const NECK_ABOVE_HIPS: f64 = 52.0;
    let ankle = foot(Side::Left, SETTLED).ankle;
    let length = SHIN + THIGH - KNEE_SLACK - HIP_FROM_HIPS.y + NECK_ABOVE_HIPS;
    vector(0.0, ankle.y, ankle.z) + pitch(lean) * Vector::y() * length
}

fn foot(side: Side, time: f64) -> Foot {
    let heel =
        eased(&[(REACH_START, 28.0), (PALMS_DOWN, 52.0), (HOP - 0.2, 52.0), (1.8, 85.0), (LANDING + 0.2, 66.0)], time);
    let airborne = bump(HOP, LANDING, time);
    let travel = vector(0.0, 17.0 * airborne, -HOP_LENGTH * ease(HOP, LANDING, time));
    Foot::flat(side, 10.0, 0.0, 5.0).rolled(heel, 50.0 * airborne).moved(travel)
}

fn hand(pose: &Pose, side: Side, time: f64) -> Hand {
    let ready = FreeArm { forward: 50.0, outward: 16.0, elbow: 68.0, ..FreeArm::HANGING }.hand(pose, side);
    let planted = Hand {
        wrist: side.vector(PLANTED_WRIST),
        rotation: Hand::facing(side, vector(0.1, 0.0, 1.0), -Vector::y()),
        elbow: side.vector(vector(0.6, 0.2, -1.0)),
        curl: 0.0,
    };
    // The hand is flat before it comes down, so the fingers never scrape the floor.
    let wrist = ready.wrist.lerp(&planted.wrist, ease(REACH_START + 0.2, PALMS_DOWN, time));
    Hand { wrist, ..ready.blend(planted, ease(REACH_START, PALMS_DOWN - 0.1, time)) }
}
