//! Hands that rest on the body, or meet, do so on the puppet's own skin.

use super::performer::{self, HELD};
use super::{Comparison, HANDS, builds};

/// The limit for the gap or the depth at a touch, in centimetres: the 90th percentile in docs/quality.md.
const TOUCH: f32 = 2.6;

#[test]
fn hands_rest_on_the_hips_under_broad_shoulders() {
    let result = Comparison::new(&performer::hands_on_hips(), &builds::shoulders_wider_by(0.08));
    result.assert_mended("hands off the hips, cm", TOUCH, |skin| skin.off_skin(&HANDS, &["hips"], HELD));
}

#[test]
fn the_hand_of_a_long_arm_rests_on_the_head() {
    let result = Comparison::new(&performer::hand_on_head(), &builds::arms_scaled_by(1.4));
    result.assert_mended("hand off the head, cm", TOUCH, |skin| skin.off_skin(&["leftHand"], &["head"], HELD));
}

#[test]
fn hands_rest_on_the_thighs_under_broad_shoulders() {
    let result = Comparison::new(&performer::sitting(), &builds::shoulders_wider_by(0.14));
    let thighs = ["leftUpperLeg", "rightUpperLeg"];
    result.assert_mended("hands off the thighs, cm", TOUCH, |skin| skin.off_skin(&HANDS, &thighs, HELD));
}

#[test]
fn palms_meet_between_broad_shoulders() {
    let result = Comparison::new(&performer::palms_together(), &builds::shoulders_wider_by(0.08));
    result.assert_mended("between the hands, cm", TOUCH, |skin| skin.off_skin(&["leftHand"], &["rightHand"], HELD));
}
