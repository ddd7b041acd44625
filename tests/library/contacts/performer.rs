//! The performer of the sample takes, in more takes. Lengths are in centimetres and angles in degrees.
//!
//! Whatever touches is placed first and its limb is solved to reach it, so the contacts are exact.

#[path = "../../../examples/make_samples/takes/bvh.rs"]
mod bvh;
#[allow(dead_code)]
#[path = "../../../examples/make_samples/takes/limbs.rs"]
mod limbs;
#[allow(dead_code)]
#[path = "../../../examples/make_samples/takes/pose.rs"]
mod pose;
#[path = "../../../examples/make_samples/takes/skeleton.rs"]
mod skeleton;

use std::ops::RangeInclusive;

use self::limbs::{Foot, FreeArm, Hand};
use self::pose::Pose;
use self::skeleton::{ANKLE_HEIGHT, HIP_FROM_HIPS, PALM_DEPTH, SHIN, THIGH, joint, limb_joint};
use crate::space::{Rotation, SIDES, Side, Vector, pitch, vector};

/// The times of a whole take, in seconds.
pub const THROUGHOUT: RangeInclusive<f32> = 0.0..=2.0;
/// The times at which a take that moves into a pose holds it, in seconds.
pub const HELD: RangeInclusive<f32> = 1.3..=2.0;
/// The height of the chair, as a share of the leg from the hip socket to the ankle.
pub const CHAIR: f32 = ((ANKLE_HEIGHT + SHIN - THIGH_RADIUS) / (THIGH + SHIN)) as f32;

const THIGH_RADIUS: f64 = 8.0;
const KNEE_RADIUS: f64 = 5.5;
/// The distance from the wrist to the middle of the palm.
const PALM_LENGTH: f64 = 8.0;

/// The text of a BVH file. Each pose is made from its time, and from a share that eases from 0 to 1 before [`HELD`].
fn record(pose_at: &dyn Fn(f64, f64) -> Pose) -> String {
    const RATE: f64 = 30.0;
    let pose = |frame: u32| {
        let time = f64::from(frame) / RATE;
        pose_at(time, crate::motion::ease(0.2, 1.2, time as f32).into())
    };
    let last = (f64::from(*THROUGHOUT.end()) * RATE) as u32;
    bvh::write(&(0..=last).map(pose).collect::<Vec<_>>(), 1.0 / RATE)
}

/// A straight trunk that leans forwards by an angle.
fn leaning(hips: Vector, angle: f64) -> Pose {
    Pose::new(hips, pitch(angle), pitch(angle), pitch(angle))
}

/// Stands and sways, with the hands where `hand` puts them.
fn standing(hand: &dyn Fn(&Pose, Side, f64) -> Hand) -> String {
    record(&|time, share| {
        let mut pose = leaning(vector(2.0 * (2.0 * time).sin(), 95.0, 0.0), 0.0);
        for side in SIDES {
            pose.place_foot(side, Foot::flat(side, 10.0, 0.0, 5.0));
            pose.place_hand(side, hand(&pose, side, share));
        }
        pose
    })
}

/// A flat hand, by the middle of its palm and the ways that its fingers, its palm and its elbow face on the left side.
fn flat_hand(pose: &Pose, side: Side, middle: Vector, [fingers, palm, elbow]: [Vector; 3]) -> Hand {
    Hand {
        wrist: side.vector(middle - fingers.normalize() * PALM_LENGTH) + Vector::x() * pose.hips.x,
        rotation: Hand::facing(side, fingers, palm),
        elbow: side.vector(elbow),
        curl: 0.0,
    }
}

/// Lets the arms hang.
pub fn idling() -> String {
    standing(&|pose, side, _| FreeArm::HANGING.hand(pose, side))
}

/// Raises the forearms from the sides to before the belly, as if to carry a ball. They touch nothing.
pub fn carrying() -> String {
    standing(&|pose, side, share| {
        FreeArm { inward: 12.0 + 10.0 * share, elbow: 16.0 + 70.0 * share, ..FreeArm::HANGING }.hand(pose, side)
    })
}

/// Waves both hands in towards the ears. They touch nothing.
pub fn waving() -> String {
    let ways = [Vector::y(), Vector::z(), vector(1.0, -1.0, 0.0)];
    standing(&|pose, side, share| flat_hand(pose, side, vector(50.0 - 24.0 * share, 180.0, 8.0), ways))
}

/// Puts the palms on the sides of a pelvis that is 32 cm wide.
pub fn hands_on_hips() -> String {
    let ways = [vector(0.0, -1.0, 1.0), -Vector::x(), vector(1.0, 0.0, -0.4)];
    standing(&|pose, side, share| {
        flat_hand(pose, side, vector(16.0 + PALM_DEPTH + 20.0 * (1.0 - share), 100.0, 0.0), ways)
    })
}

/// Puts the left palm on the crown of the head.
pub fn hand_on_head() -> String {
    let ways = [-Vector::x(), -Vector::y(), vector(1.0, 0.0, 0.3)];
    standing(&|pose, side, share| {
        let crown = vector(0.0, 174.0 + PALM_DEPTH, 0.0);
        let raised = flat_hand(pose, side, crown + vector(25.0, 5.0, 10.0) * (1.0 - share), ways);
        side.pick(raised, FreeArm::HANGING.hand(pose, side))
    })
}

/// Brings the palms together before the chest.
pub fn palms_together() -> String {
    let ways = [vector(0.0, 0.6, 1.0), -Vector::x(), vector(0.6, -1.0, -0.3)];
    standing(&|pose, side, share| flat_hand(pose, side, vector(PALM_DEPTH + 22.0 * (1.0 - share), 127.0, 40.0), ways))
}

/// Holds the arms out before the chest, clear of the body and of the floor.
fn reach_out(pose: &mut Pose, side: Side, forward: f64) {
    pose.place_hand(side, FreeArm { forward, outward: 15.0, elbow: 30.0, ..FreeArm::HANGING }.hand(pose, side));
}

/// Kneels on both knees with the toes tucked under, and sinks back towards the heels.
pub fn kneeling() -> String {
    record(&|_, share| {
        let foot = |side| Foot::flat(side, HIP_FROM_HIPS.x, -50.0, 0.0).rolled(80.0, 0.0);
        let ankle = foot(Side::Left).ankle;
        let knee = vector(0.0, KNEE_RADIUS, ankle.z + (SHIN.powi(2) - (ankle.y - KNEE_RADIUS).powi(2)).sqrt());
        let lean = 20.0 * share;
        let socket = knee + pitch(-40.0 * share) * Vector::y() * THIGH;
        let mut pose = leaning(socket - pitch(lean) * Vector::y() * HIP_FROM_HIPS.y, lean);
        for side in SIDES {
            pose.place_foot(side, foot(side));
            reach_out(&mut pose, side, 50.0);
        }
        pose
    })
}

/// Lies on the back with the knees up and the soles flat, and lifts the arms.
pub fn lying() -> String {
    record(&|_, share| {
        let mut pose = Pose::new(vector(0.0, 9.0, 0.0), pitch(-90.0), pitch(-85.0), pitch(-92.0));
        for side in SIDES {
            pose.place_foot(side, Foot::flat(side, 12.0, 58.0, 5.0));
            reach_out(&mut pose, side, 40.0 + 40.0 * share);
        }
        pose
    })
}

/// Sits on the [`CHAIR`] with the palms on level thighs, and leans forwards.
pub fn sitting() -> String {
    let lap = vector(HIP_FROM_HIPS.x, ANKLE_HEIGHT + SHIN + KNEE_RADIUS.midpoint(THIGH_RADIUS) + PALM_DEPTH, 25.0);
    let ways = [Vector::z(), -Vector::y(), vector(1.0, 0.0, -1.0)];
    record(&|_, share| {
        let hips = vector(0.0, ANKLE_HEIGHT + SHIN - HIP_FROM_HIPS.y, 0.0);
        let mut pose = Pose::new(hips, pitch(0.0), pitch(20.0 * share), pitch(0.0));
        for side in SIDES {
            pose.place_foot(side, Foot::flat(side, HIP_FROM_HIPS.x, THIGH, 0.0));
            pose.place_hand(side, flat_hand(&pose, side, lap, ways));
        }
        pose
    })
}

/// Rises from all fours into a handstand. The palms are on the floor throughout.
pub fn handstand() -> String {
    let on_hands = |lean: f64| {
        let mut pose = leaning(Vector::zeros(), lean);
        pose.hips = vector(0.0, 54.0, 0.0) - pose.position(joint("LeftArm"));
        pose.hips.x = 0.0;
        let ways = [Vector::z(), -Vector::y(), vector(0.3, 0.0, -1.0)];
        for side in SIDES {
            pose.place_hand(side, flat_hand(&pose, side, vector(20.0, PALM_DEPTH, PALM_LENGTH), ways));
        }
        pose
    };
    let mut start = on_hands(130.0);
    for side in SIDES {
        start.place_foot(side, Foot::flat(side, 10.0, -68.0, 0.0).rolled(30.0, 0.0));
    }
    record(&|_, share| {
        let mut pose = on_hands(130.0 + 50.0 * share);
        for side in SIDES {
            for bone in ["UpLeg", "Leg", "Foot", "ToeBase"].map(|name| limb_joint(side, name)) {
                pose.rotations[bone] = start.rotations[bone].slerp(&Rotation::identity(), share);
            }
        }
        pose
    })
}
