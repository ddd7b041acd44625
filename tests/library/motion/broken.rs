//! The check of every conversion, on takes and characters that wrong maps have spoiled.

use std::fs;

use mocap_retarget::{Character, Fault, Map, Motion, Options, Take, Warning, WarningKind, WarningUnit};

use super::edits::edited;
use super::{HERO, SAMPLES, assert_near, solved};

fn map(text: &str) -> Map {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.toml");
    fs::write(&path, text).unwrap();
    Map::open(path).unwrap()
}

/// A table of a map that gives each role the joint of the other side. In a joint's name, `*` stands for the side.
fn swapped(table: &str, [left, right]: [&str; 2], roles: &[(&str, &str)]) -> Map {
    let entries = roles.iter().map(|(role, joint)| {
        format!("left{role} = '{}'\nright{role} = '{}'\n", joint.replace('*', right), joint.replace('*', left))
    });
    map(&format!("[{table}]\n{}", entries.collect::<String>()))
}

fn broken(motion: &Motion) -> Vec<&Warning> {
    motion.warnings().iter().filter(|warning| warning.kind == WarningKind::Broken).collect()
}

#[track_caller]
fn saying<'a>(motion: &'a Motion, word: &str) -> &'a Warning {
    let found = broken(motion).into_iter().find(|warning| warning.message.contains(word));
    found.unwrap_or_else(|| panic!("nothing says {word:?}: {:?}", motion.warnings()))
}

#[test]
fn the_samples_are_not_broken() {
    for name in SAMPLES {
        assert_eq!(solved(name).motion.warnings(), [], "{name}");
    }
}

#[test]
fn a_take_with_its_arms_swapped_wrings_the_chest_and_counts_in_the_report() {
    let arms = [("Shoulder", "*Shoulder"), ("UpperArm", "*Arm"), ("LowerArm", "*ForeArm"), ("Hand", "*Hand")];
    let take = Take::open_with("mocap/walk.bvh", &swapped("source", ["Left", "Right"], &arms)).unwrap();
    let motion = HERO.retarget(&take, &Options::default()).unwrap();
    let warning = saying(&motion, "wrung");
    let flaw = Fault::Wringing.of(&HERO.measure(&motion).unwrap()).unwrap();
    assert!(flaw.is_noticeable() && warning.unit == Some(WarningUnit::Degrees), "{flaw}");
    assert_near(warning.size.unwrap(), flaw.value, 10.0, "the twist, degrees");
    assert_eq!(warning.bone, flaw.spot.map(|spot| spot.bone));
}

#[test]
fn a_character_with_its_legs_swapped_has_its_chest_the_wrong_way_round() {
    let legs = [("UpperLeg", "thigh.*"), ("LowerLeg", "shin.*"), ("Foot", "foot.*"), ("Toes", "toe.*")];
    let hero = Character::open_with("rigs/hero.gltf", &swapped("target", ["L", "R"], &legs)).unwrap();
    let motion = hero.retarget(super::sample("walk"), &Options::default()).unwrap();
    let warning = saying(&motion, "points");
    assert_eq!(warning.bone.as_deref(), Some("chest"));
    assert_near(warning.size.unwrap(), 180.0, 20.0, "the angle, degrees");
}

#[test]
fn what_an_edit_asks_for_is_not_broken() {
    let outcome = edited("idle", &["op = 'offset', joint = 'head', rotation = [0, 170, 0]"]);
    assert!(Fault::Wringing.of(outcome.report()).unwrap().is_noticeable());
    assert_eq!(broken(&outcome.motion), [] as [&Warning; 0]);
}
