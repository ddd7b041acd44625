//! Skeletons as many producers build them are recognised, and move as they should.

mod actors;
mod calibration;
mod capture;
mod characters;
mod creatures;
mod finished;
mod packs;
mod partial;
pub mod puppet;
mod refusals;
mod rerigged;
mod takes;

use mocap_retarget::{Character, Inspection, Options, Take};

const X: [f32; 3] = [1.0, 0.0, 0.0];
const Y: [f32; 3] = [0.0, 1.0, 0.0];
const Z: [f32; 3] = [0.0, 0.0, 1.0];

/// The index of the joint that has a role.
fn joint_of(inspection: &Inspection, role: &str) -> Option<usize> {
    inspection.roles.iter().find(|found| found.role == role).map(|found| found.joint.index)
}

#[track_caller]
fn assert_planted_and_alike(character: &Character, take: &Take) {
    let motion = character.retarget(take, &Options::default()).unwrap();
    let after = character.measure(&motion).unwrap().after;
    let sliding = after.sliding_cm_s.feet.unwrap();
    let deviation = after.deviation_deg.unwrap();
    assert!(sliding.mean < 1.0, "the feet slide: {sliding:?}");
    assert!(deviation.mean < 3.0, "the pose differs: {deviation:?}");
}
