//! Takes in which both feet stay flat on the floor.

use super::limbs::{Foot, FreeArm, Hand};
use super::pose::Pose;
use super::skeleton::{PALM_DEPTH, joint};
use crate::curve::{bump, ease, eased, wave};
use crate::space::{SIDES, Side, pitch, roll, vector, yaw};

pub const IDLE_SECONDS: f64 = 4.0;

/// When the palms meet. Each time is on a frame, so that the contact is in the file.
const CLAPS: [f64; 4] = [1.2, 1.7, 2.2, 2.7];
const CLAP_CONTACT_SECONDS: f64 = 0.1;

/// One breath and one shift of weight to each side, so the take loops.
pub fn idle(time: f64) -> Pose {
    let phase = time / IDLE_SECONDS;
    let breath = wave(0.4, phase);
    // The third harmonic makes the weight linger over each foot.
    let weight = wave(0.25, phase) - 0.1 * wave(0.75, 3.0 * phase);
    let mut pose = stand(weight, breath, 6.0 * wave(0.35, phase), 1.0);
    for side in SIDES {
        let drift = side.sign() * wave(0.33, phase);
        let arm = FreeArm {
            forward: -3.0 + 1.5 * drift,
            outward: 10.0 + 2.0 * drift,
            elbow: 17.0 + 1.5 * breath,
            ..FreeArm::HANGING
        };
        pose.place_hand(side, arm.hand(&pose, side));
    }
    pose
}

/// Four claps in front of the chest, then hands on hips.
pub fn clap(time: f64) -> Pose {
    let raised = ease(0.2, 0.95, time);
    let akimbo = ease(2.85, 3.8, time);
    let beat: f64 = CLAPS.iter().map(|clap| bump(clap - 0.2, clap + 0.3, time)).sum();
    let weight = eased(&[(0.0, 0.0), (1.4, -0.3), (2.8, -0.3), (4.2, 0.9)], time);
    let mut pose =
        stand(weight, wave(0.3, time / 3.0), -8.0 * ease(3.5, 4.5, time), 1.0 + 4.0 * (raised - akimbo) + 1.5 * beat);
    for side in SIDES {
        let lifting = FreeArm { forward: -3.0 + 15.0 * raised, elbow: 16.0 + 70.0 * raised, ..FreeArm::HANGING };
        let clapping = lifting.hand(&pose, side).blend(clapping_hand(&pose, side, time), ease(0.4, 1.0, time));
        let mut hand = clapping.blend(hand_on_hip(&pose, side), akimbo);
        // The straight way to the hip goes through the belly.
        hand.wrist += side.vector(vector(9.0, 0.0, 2.0)) * bump(2.85, 3.8, time);
        pose.place_hand(side, hand);
    }
    pose
}

/// All but the arms. `weight` is 1 over the left foot and -1 over the right; `breath` is 1 with full lungs.
fn stand(weight: f64, breath: f64, look_left: f64, look_down: f64) -> Pose {
    let hips = vector(3.0 * weight, 95.3 - 0.15 * weight * weight, 3.0);
    let pelvis = yaw(2.0 * weight) * roll(2.5 * weight) * pitch(2.0);
    let chest = yaw(0.25 * look_left) * roll(-1.2 * weight) * pitch(0.5 - breath);
    let mut pose = Pose::new(hips, pelvis, chest, yaw(look_left) * pitch(look_down - 0.4 * breath));
    for side in SIDES {
        pose.place_foot(side, Foot::flat(side, 11.0, 0.0, 8.0));
        pose.shrug(side, -4.0 + 1.2 * breath, 0.0);
    }
    pose
}

fn clapping_hand(pose: &Pose, side: Side, time: f64) -> Hand {
    const HALF_GAP: f64 = 11.0;
    let closed: f64 = CLAPS
        .iter()
        .map(|&clap| {
            let parting = clap + CLAP_CONTACT_SECONDS;
            ease(clap - 0.17, clap, time) - ease(parting, parting + 0.23, time)
        })
        .sum();
    let open = 1.0 - closed;
    let chest = joint("Spine2");
    let fingers = vector(0.1 * open, 0.65, 0.75);
    Hand {
        wrist: pose.point_on(chest, side.vector(vector(PALM_DEPTH + HALF_GAP * open, -4.0 - open, 28.0 + open))),
        rotation: pose.world_rotation(chest) * Hand::facing(side, fingers, vector(-1.0, 0.0, 0.0)),
        elbow: side.vector(vector(0.6, -1.0, -0.5)),
        curl: 0.3 * open,
    }
}

fn hand_on_hip(pose: &Pose, side: Side) -> Hand {
    let hips = joint("Hips");
    Hand {
        wrist: pose.point_on(hips, side.vector(vector(18.5, 8.0, -3.0))),
        rotation: pose.world_rotation(hips) * Hand::facing(side, vector(-0.2, -0.6, 0.75), vector(-1.0, 0.0, -0.2)),
        elbow: side.vector(vector(1.0, 0.0, -0.7)),
        curl: 0.5,
    }
}
