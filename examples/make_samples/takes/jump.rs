//! A standing jump forward. The path of the centre of mass is given, and the hips go wherever that needs them.

use super::GRAVITY;
use super::limbs::{Foot, FreeArm};
use super::pose::Pose;
use crate::curve::{bump, ease, eased, ramp, spline};
use crate::space::{SIDES, Vector, pitch, vector};

const CROUCH_START: f64 = 0.3;
const TAKE_OFF: f64 = 1.2;
const LANDING: f64 = 1.7;
const RECOVERED: f64 = 2.7;
const FLIGHT: f64 = LANDING - TAKE_OFF;
/// From footprint to footprint.
const DISTANCE: f64 = 60.0;

// The centre of mass at the ends of the take and of the flight.
const STANDING: Vector = vector(0.0, 99.9, 4.0);
const LEAVING: Vector = vector(0.0, 108.2, 18.0);
const ARRIVING: Vector = vector(0.0, 101.8, DISTANCE - 2.0);

pub fn pose(time: f64) -> Pose {
    let target = centre_of_mass(time);
    // Start low, where the legs surely reach. The body follows the hips by most of their move, so this converges.
    let mut pose = body(target - vector(0.0, 20.0, 0.0), time);
    for _ in 0..40 {
        pose = body(pose.hips + (target - pose.centre_of_mass()) * 0.5, time);
    }
    pose
}

fn centre_of_mass(time: f64) -> Vector {
    let fall = vector(0.0, -GRAVITY, 0.0);
    let launch = (ARRIVING - LEAVING) / FLIGHT - fall * FLIGHT / 2.0;
    let path = |keys: &[(f64, Vector)], velocities: [Vector; 2]| {
        Vector::from_fn(|axis, _| {
            let keys: Vec<_> = keys.iter().map(|(time, point)| (*time, point[axis])).collect();
            spline(&keys, velocities.map(|velocity| velocity[axis]), time)
        })
    };
    if time < TAKE_OFF {
        let keys = [(CROUCH_START, STANDING), (0.92, vector(0.0, 76.0, 6.5)), (TAKE_OFF, LEAVING)];
        path(&keys, [Vector::zeros(), launch])
    } else if time < LANDING {
        let flown = time - TAKE_OFF;
        LEAVING + launch * flown + fall * flown * flown / 2.0
    } else {
        let end = STANDING + vector(0.0, 0.0, DISTANCE);
        let keys = [
            (LANDING, ARRIVING),
            (1.93, vector(0.0, 77.0, DISTANCE + 7.0)),
            (2.3, vector(0.0, 90.0, DISTANCE + 6.0)),
            (RECOVERED, end),
        ];
        path(&keys, [launch + fall * FLIGHT, Vector::zeros()])
    }
}

fn body(hips: Vector, time: f64) -> Pose {
    let lean =
        eased(&[(CROUCH_START, 1.0), (0.92, 44.0), (1.3, 5.0), (1.55, 8.0), (1.97, 36.0), (RECOVERED, 1.0)], time);
    let swing =
        eased(&[(CROUCH_START, -3.0), (0.85, -35.0), (1.3, 76.0), (1.75, 32.0), (1.98, 52.0), (2.85, -3.0)], time);
    let elbow = eased(&[(0.95, 16.0), (1.25, 52.0), (1.7, 36.0), (2.1, 46.0), (2.95, 16.0)], time);
    let outward = 9.0 + 9.0 * bump(0.6, RECOVERED, time);

    let mut pose = Pose::new(hips, pitch(0.7 * lean), pitch(lean), pitch(0.35 * lean));
    for side in SIDES {
        let (heel, toes) = foot_pitches(time);
        pose.place_foot(side, Foot::flat(side, 11.0, 0.0, 7.0).rolled(heel, toes).moved(foot_travel(time)));
        pose.shrug(side, -4.0 + 14.0 * bump(1.0, 1.75, time), 0.0);
        pose.place_hand(side, FreeArm { forward: swing, outward, elbow, ..FreeArm::HANGING }.hand(&pose, side));
    }
    pose
}

/// The jump leaves from the balls of the feet and lands on them.
fn foot_pitches(time: f64) -> (f64, f64) {
    let heel = eased(&[(1.02, 0.0), (1.27, 52.0), (1.65, 26.0), (1.82, 0.0)], time);
    (heel, 30.0 * bump(TAKE_OFF, LANDING, time))
}

fn foot_travel(time: f64) -> Vector {
    /// The feet cannot reach the body's speed at once: the legs stretch by up to this much meanwhile.
    const STRETCH: f64 = 1.5;
    const TUCK: f64 = 5.0;
    let flown = FLIGHT * ramp(TAKE_OFF, LANDING, time);
    let arc = GRAVITY * flown * (FLIGHT - flown) / 2.0;
    let height = arc - STRETCH * (arc / STRETCH).tanh() + TUCK * bump(TAKE_OFF, LANDING, time);
    vector(0.0, height, DISTANCE * ease(TAKE_OFF, LANDING, time))
}
