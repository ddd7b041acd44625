//! Knees, a back, a seat and palms carry the body as they carry the performer's.

use super::performer::{self, CHAIR, HELD, THROUGHOUT};
use super::{Comparison, HANDS, Skin, builds};
use crate::motion::playback::Vector;
use crate::skeletons::puppet::Puppet;

/// The limits for the gap under a part, and for how far it slides in a take, in centimetres. Flesh may give more than
/// a sole or a palm.
const END: f32 = 1.0;
const FLESH: f32 = 2.0;
/// The limit for the depth of any skin below the floor, in centimetres.
const SINKING: f32 = 1.0;
/// The limit for the tilt of the trunk from the take's, in degrees: the 90th percentile in docs/quality.md.
const TILT: f32 = 11.6;

const FEET: [&str; 2] = ["leftFoot", "rightFoot"];
const SHINS: [&str; 2] = ["leftLowerLeg", "rightLowerLeg"];

fn soles_off_floor(skin: &Skin) -> f32 {
    skin.off_level(&FEET, 0.0, THROUGHOUT)
}

fn tilt_from_inverted(skin: &Skin) -> f32 {
    skin.tilt(["hips", "neck"], -Vector::y(), HELD)
}

#[track_caller]
fn assert_kneels(puppet: &Puppet) {
    let result = Comparison::new(&performer::kneeling(), puppet);
    result.assert_mended("knees off the floor, cm", FLESH, |skin| skin.off_level(&SHINS, 0.0, THROUGHOUT));
    result.assert_mended("slide of the knees, cm", FLESH, |skin| skin.slide(&SHINS, THROUGHOUT));
    result.assert_avoided("sinking, cm", SINKING, Skin::sinking);
}

#[test]
fn the_knees_of_short_thighs_stay_down_and_in_place() {
    assert_kneels(&builds::short_thighed());
}

#[test]
fn knees_come_down_from_the_toes_of_long_feet() {
    assert_kneels(&builds::long_footed());
}

#[track_caller]
fn assert_lies_on(bone: &str, puppet: &Puppet) {
    let result = Comparison::new(&performer::lying(), puppet);
    result.assert_mended(&format!("{bone} off the floor, cm"), FLESH, |skin| skin.off_level(&[bone], 0.0, THROUGHOUT));
    result.assert_avoided("soles off the floor, cm", END, soles_off_floor);
    result.assert_avoided("sinking, cm", SINKING, Skin::sinking);
}

#[test]
fn a_slim_body_lies_on_the_floor() {
    assert_lies_on("chest", &builds::slim(&["hips", "spine", "chest", "head"]));
}

#[test]
fn a_small_head_lies_on_the_floor() {
    assert_lies_on("head", &builds::slim(&["head"]));
}

#[test]
fn a_fat_back_lies_on_the_floor_and_not_in_it() {
    let result = Comparison::new(&performer::lying(), &builds::fat());
    result.assert_mended("sinking, cm", SINKING, Skin::sinking);
    result.assert_mended("back off the floor, cm", FLESH, |skin| skin.off_level(&["spine"], 0.0, THROUGHOUT));
    result.assert_avoided("soles off the floor, cm", END, soles_off_floor);
}

#[test]
fn heavy_hips_sit_on_the_chair_and_not_in_it() {
    let result = Comparison::new(&performer::sitting(), &builds::heavy_hipped());
    result.assert_mended("seat off the chair, cm", FLESH, |skin| {
        skin.off_level(&["hips"], CHAIR * skin.leg(), THROUGHOUT)
    });
    result.assert_avoided("soles off the floor, cm", END, soles_off_floor);
}

#[track_caller]
fn assert_handstand(arms: f32) {
    let result = Comparison::new(&performer::handstand(), &builds::arms_scaled_by(arms));
    result.assert_mended("palms off the floor, cm", END, |skin| skin.off_level(&HANDS, 0.0, THROUGHOUT));
    result.assert_avoided("slide of the palms, cm", END, |skin| skin.slide(&HANDS, THROUGHOUT));
    result.assert_avoided("sinking, cm", SINKING, Skin::sinking);
    result.assert_avoided("tilt of the trunk, degrees", TILT, tilt_from_inverted);
    // The performer's upper arms lean by about 10 degrees.
    for arm in [["leftUpperArm", "leftLowerArm"], ["rightUpperArm", "rightLowerArm"]] {
        result.assert_avoided("tilt of an arm, degrees", 10.0 + TILT, |skin| skin.tilt(arm, -Vector::y(), HELD));
    }
}

#[test]
fn short_arms_carry_a_handstand() {
    assert_handstand(0.7);
}

#[test]
fn long_arms_carry_a_handstand() {
    assert_handstand(1.5);
}

#[test]
fn a_handstand_does_not_topple_over_a_head_that_is_longer_than_the_arms() {
    let result = Comparison::new(&performer::handstand(), &builds::big_headed());
    result.assert_avoided("tilt of the trunk, degrees", TILT, tilt_from_inverted);
}
