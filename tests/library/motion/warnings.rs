//! A warning's bone, time and size, against what the written file shows.

use mocap_retarget::{Warning, WarningKind, WarningUnit};
use serde_json::json;

use super::edits::edited;
use super::{Bvh, Outcome, Vector, assert_near, frame, most};

const FAR_PIN: &str = "op = 'pin', joint = 'rightHand', from = 2, to = 2.5, position = [0, 1.3, 3]";

fn about<'a>(outcome: &'a Outcome, bone: &str, unit: WarningUnit) -> Vec<&'a Warning> {
    let is_about = |warning: &&Warning| warning.bone.as_deref() == Some(bone) && warning.unit == Some(unit);
    outcome.motion.warnings().iter().filter(is_about).collect()
}

#[track_caller]
fn only<'a>(outcome: &'a Outcome, bone: &str, unit: WarningUnit) -> &'a Warning {
    let [warning] = about(outcome, bone, unit)[..] else { panic!("{:?}", outcome.motion.warnings()) };
    warning
}

#[test]
fn a_missed_place_has_its_bone_its_worst_moment_and_its_gap() {
    let reach = "op = 'reach', joint = 'ponytail.04', from = 2, to = 2.5, position = [0, 1.3, 3]";
    for (edit, bone, node) in [(FAR_PIN, "rightHand", "hand.R"), (reach, "ponytail.04", "ponytail.04")] {
        let outcome = edited("idle", &[edit]);
        let warning = only(&outcome, bone, WarningUnit::Metres);
        let path = outcome.played.path(node);
        let gap = |frame: usize| (path[frame] - Vector::new(0.0, 1.3, 3.0)).norm();
        let size = warning.size.unwrap();
        assert_near(size, most((frame(2.0)..=frame(2.5)).map(gap)), 0.002, "the worst gap, m");
        assert_near(size, gap(frame(warning.time.unwrap())), 0.002, "the gap at its time, m");
    }
}

#[test]
fn a_missed_aim_has_its_angle() {
    let target = Vector::new(0.0, 1.3, -3.0);
    let outcome = edited("idle", &["op = 'aim', joint = 'head', from = 2, to = 2.5, position = [0, 1.3, -3]"]);
    let warning = only(&outcome, "head", WarningUnit::Degrees);
    let head = outcome.played.track("head")[frame(warning.time.unwrap())];
    let gaze = head.rotation * outcome.played.rest("head").rotation.inverse() * Vector::z();
    assert_near(warning.size.unwrap(), gaze.angle(&(target - head.translation.vector)).to_degrees(), 0.5, "degrees");
}

#[test]
fn a_missed_contact_has_its_gap_on_a_standard_body() {
    let outcome = edited("idle", &["op = 'contact', joint = 'head', from = 2, to = 2.5, height = 3"]);
    let warning = only(&outcome, "head", WarningUnit::ScaledMetres);
    assert!((2.0..=2.5).contains(&warning.time.unwrap()), "{warning:?}");
    assert!(warning.message.contains(&format!("by {:.0} cm", warning.size.unwrap() * 100.0)), "{warning:?}");
}

#[test]
fn a_glitch_has_its_bone_and_its_time() {
    let mut take = Bvh::sample("walk");
    let hip = take.angles("LeftUpLeg");
    take.rows[132][hip] += 50.0;
    let outcome = Outcome::of(&take);
    let [warning] = outcome.motion.warnings() else { panic!("{:?}", outcome.motion.warnings()) };
    assert_eq!(warning.bone.as_deref(), Some("leftUpperLeg"));
    assert_near(warning.time.unwrap(), 2.2, 0.001, "time, s");
}

#[test]
fn each_missed_constraint_is_told_once_however_often_it_is_solved() {
    let nod = "op = 'key', joint = 'head', keys = [{ time = 2.2, rotation = [10, 0, 0] }]";
    let earlier = "op = 'pin', joint = 'rightHand', from = 0.5, to = 1, position = [0, 1.3, 2]";
    let outcome = edited("idle", &[FAR_PIN, nod, earlier]);
    let times: Vec<f32> = about(&outcome, "rightHand", WarningUnit::Metres).iter().flat_map(|miss| miss.time).collect();
    assert!(matches!(times[..], [2.0..=2.5, 0.5..=1.0]), "{times:?}");
}

#[cfg(feature = "ragdoll")]
#[test]
fn a_fall_drops_the_misses_that_it_replaces() {
    for (from, count) in [(1, 0), (3, 1)] {
        let outcome = edited("idle", &[FAR_PIN, &format!("op = 'ragdoll', from = {from}, duration = 0.2")]);
        assert_eq!(about(&outcome, "rightHand", WarningUnit::Metres).len(), count, "a fall from {from} s");
    }
}

#[test]
fn json_has_only_the_fields_that_are_known_and_a_prefix_keeps_them() {
    let bare = Warning::new(WarningKind::Unmet, "it misses");
    let full = bare.clone().with_bone("head").with_time(1.5).with_size(0.25, WarningUnit::ScaledMetres).in_clip("walk");
    let full_json = json!({
        "kind": "unmet", "message": "in walk: it misses", "bone": "head", "time": 1.5, "size": 0.25,
        "unit": "scaled-metres",
    });
    for (warning, json) in [(bare, json!({ "kind": "unmet", "message": "it misses" })), (full, full_json)] {
        assert_eq!(serde_json::to_value(&warning).unwrap(), json);
        assert_eq!(serde_json::from_str::<Warning>(&json.to_string()).unwrap(), warning);
    }
}
