//! Hands and forearms stay out of a body that is larger than the performer's.

use super::performer::{self, HELD, THROUGHOUT};
use super::{Comparison, HANDS, builds};

/// The limits for the depth of a limb, in centimetres.
const HAND_DEPTH: f32 = 4.0;
const FOREARM_DEPTH: f32 = 6.5;
/// The limit for the gap to a hand that had to leave the body, in centimetres. With more, the arms look splayed.
const SPLAY: f32 = 5.0;

const FOREARMS: [&str; 2] = ["leftLowerArm", "rightLowerArm"];
const BODY: [&str; 4] = ["hips", "spine", "chest", "head"];

#[track_caller]
fn assert_hands_clear(result: &Comparison) {
    result.assert_mended("hands in the body, cm", HAND_DEPTH, |skin| skin.depth(&HANDS, &BODY, THROUGHOUT));
    result.assert_avoided("hands off the body, cm", SPLAY, |skin| skin.off_skin(&HANDS, &BODY, HELD));
}

#[test]
fn hands_stay_out_of_a_fat_belly() {
    assert_hands_clear(&Comparison::new(&performer::carrying(), &builds::fat()));
}

#[test]
fn forearms_go_around_a_fat_belly() {
    let result = Comparison::new(&performer::carrying(), &builds::fat());
    result.assert_mended("forearms in the body, cm", FOREARM_DEPTH, |skin| skin.depth(&FOREARMS, &BODY, THROUGHOUT));
    assert!(result.warnings.is_empty(), "{:?}", result.warnings);
}

#[test]
fn forearms_that_stay_buried_in_a_barrel_are_told_of() {
    let result = Comparison::new(&performer::carrying(), &builds::barrel());
    for forearm in FOREARMS {
        let told = result.warnings.iter().find(|warning| warning.bone.as_deref() == Some(forearm));
        let Some(time) = told.and_then(|warning| warning.time) else { panic!("{:?}", result.warnings) };
        assert!(result.solved.depth(&[forearm], &BODY, time - 0.02..=time + 0.02) > FOREARM_DEPTH + 2.5);
    }
}

#[test]
fn hands_and_forearms_stay_out_of_a_big_head() {
    let result = Comparison::new(&performer::waving(), &builds::big_headed());
    assert_hands_clear(&result);
    result.assert_mended("forearms in the body, cm", FOREARM_DEPTH, |skin| skin.depth(&FOREARMS, &BODY, THROUGHOUT));
}

#[test]
fn forearms_stay_out_of_a_waist_that_the_hands_hang_clear_of() {
    let result = Comparison::new(&performer::idling(), &builds::barrel_waisted());
    assert_eq!(result.warnings, []);
    result.assert_mended("forearms in the body, cm", FOREARM_DEPTH, |skin| skin.depth(&FOREARMS, &BODY, THROUGHOUT));
}
