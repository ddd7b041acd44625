//! Takes with only a part of a body, or only a part of a skin.

use std::fs;

use mocap_retarget::{Character, Map, Options, Take, WarningUnit, map_text};
use nalgebra::Vector3;
use serde_json::{Value, json};

use super::capture::Capture;
use super::puppet::{Puppet, turn};
use super::{X, Y, joint_of};

type Vec3 = Vector3<f32>;

/// The hero's joints as it plays a take: each role's place in every frame.
fn played(take: &Take) -> impl Fn(&str) -> Vec<Vec3> + use<> {
    let hero = Character::open("rigs/hero.gltf").unwrap();
    let paths = hero.joint_paths(&hero.retarget(take, &Options::default()).unwrap()).unwrap();
    let inspection = hero.inspection();
    move |role| paths[&joint_of(&inspection, role).unwrap()].iter().map(|&place| place.into()).collect()
}

/// The angle in each frame between two lines, each from one role to another, in degrees.
fn angles(path: &impl Fn(&str) -> Vec<Vec3>, roles: [&str; 4]) -> Vec<f32> {
    let [a, b, c, d] = roles.map(path);
    (0..a.len()).map(|frame| (b[frame] - a[frame]).angle(&(d[frame] - c[frame])).to_degrees()).collect()
}

fn opened(capture: &Capture) -> Take {
    Take::open(capture.write(tempfile::tempdir().unwrap().path()).0).unwrap()
}

fn upper_body() -> Capture {
    let mut walk = Capture::walk();
    walk.remove("LeftUpLeg");
    walk.remove("RightUpLeg");
    walk
}

/// Asserts that the hero stands on planted feet with an unwrung waist, and swings its arms as in the whole walk.
#[track_caller]
fn assert_stands(take: &Take) {
    let path = played(take);
    for foot in ["leftFoot", "rightFoot"].map(&path) {
        assert!(foot.iter().all(|place| (place - foot[0]).norm() < 0.002 && place.y < 0.12), "{foot:?}");
    }
    let waist = angles(&path, ["rightUpperLeg", "leftUpperLeg", "rightUpperArm", "leftUpperArm"]);
    assert!(waist.iter().all(|&twist| twist < 50.0), "{waist:?}");
    let whole = played(&opened(&Capture::walk()));
    assert!(path("head").iter().zip(whole("head")).all(|(head, walking)| (head.y - walking.y).abs() < 0.05));
    for roles in
        [["leftUpperArm", "leftLowerArm", "leftLowerArm", "leftHand"], ["hips", "neck", "rightLowerArm", "rightHand"]]
    {
        let gaps = angles(&path, roles).into_iter().zip(angles(&whole, roles)).map(|(a, b)| (a - b).abs());
        let worst = gaps.fold(0.0, f32::max);
        assert!(worst < 8.0, "{roles:?}: {worst}");
    }
    assert!(take.warnings()[0].message.contains("no legs"));
}

#[test]
fn an_upper_body_stands_whether_it_starts_at_the_pelvis_or_the_chest() {
    let mut z_up = upper_body().part("Hips");
    z_up.tip_over(turn(X, 90.0));
    for capture in [upper_body().part("Hips"), upper_body().part("Spine2"), z_up] {
        let take = opened(&capture);
        assert_stands(&take);
        assert_eq!(take.warnings().len(), 1, "{:?}", take.warnings());
    }
}

#[test]
fn an_upper_body_that_walks_and_turns_round_stays_on_its_feet_and_says_so() {
    let mut about = upper_body();
    let frames = about.frames as f32;
    for (frame, own) in about.get("Hips").turns.iter_mut().enumerate() {
        *own = turn(Y, 400.0 * frame as f32 / frames) * *own;
    }
    about.get("Hips").parent = "Floor".into();
    about.add("Floor", "", [0.0; 3]);
    let take = opened(&about);
    assert_stands(&take);
    let size = |unit| take.warnings().iter().find(|warning| warning.unit == Some(unit)).unwrap().size.unwrap();
    assert!((size(WarningUnit::Degrees) - 200.0).abs() < 15.0 && size(WarningUnit::ScaledMetres) > 4.0);
}

#[test]
fn the_map_of_an_upper_body_names_only_its_own_joints_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (path, names) = upper_body().part("Hips").write(folder.path());
    let take = Take::open(&path).unwrap();
    let inspection = take.inspection();
    assert_eq!(names[joint_of(&inspection, "leftHand").unwrap()], "LeftHand");
    assert_eq!(joint_of(&inspection, "leftFoot"), None);
    let mapped = Take::open_with(&path, &Map::from_text(&map_text(&[inspection]).unwrap()).unwrap()).unwrap();
    assert_eq!(mapped.warnings(), []);
    assert_eq!(played(&mapped)("leftHand"), played(&take)("leftHand"));
}

#[test]
fn legs_alone_are_no_upper_body() {
    let mut legs = Capture::walk();
    legs.remove("Spine1");
    assert!(Take::open(legs.write(tempfile::tempdir().unwrap().path()).0).is_err());
}

#[test]
fn a_skin_that_ends_at_the_shoulders_does_not_hide_the_limbs() {
    let mut bust = Puppet::human();
    bust.joints.iter_mut().filter(|joint| joint.name.starts_with("left")).for_each(|joint| joint.skin.clear());
    let nodes = bust.nodes();
    let node = |name: &str| nodes.iter().position(|joint| joint.name == name).unwrap();
    // The skin lists every joint, or only the five of the trunk.
    for listed in [nodes.len(), 5] {
        let folder = tempfile::tempdir().unwrap();
        let path = bust.write(folder.path());
        let mut file: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        file["skins"][0]["joints"].as_array_mut().unwrap().truncate(listed);
        bend_for_a_second(&mut file, node("leftLowerArm"), &folder.path().join("keys.bin"));
        fs::write(&path, file.to_string()).unwrap();
        let take = Take::open(path).unwrap();
        assert_eq!(joint_of(&take.inspection(), "leftLowerLeg"), Some(node("leftLowerLeg")));
        let elbow = angles(&played(&take), ["leftUpperArm", "leftLowerArm", "leftLowerArm", "leftHand"]);
        assert!((elbow[elbow.len() - 1] - elbow[0] - 80.0).abs() < 3.0, "{elbow:?}");
    }
}

#[test]
fn controls_without_skin_do_not_make_a_whole_skin_seem_partial() {
    let mut puppet = Puppet::human();
    puppet.helper("leftRoll", "hips", [0.12, 0.92, -0.05]).helper("leftPivot", "leftRoll", [0.12, 0.55, -0.45]);
    puppet.helper("leftTarget", "leftPivot", [0.12, 0.0, -0.4]);
    let node = |name: &str| puppet.nodes().iter().position(|joint| joint.name == name).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = puppet.write(folder.path());
    let mut file: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    bend_for_a_second(&mut file, node("leftPivot"), &folder.path().join("keys.bin"));
    fs::write(&path, file.to_string()).unwrap();
    assert_eq!(joint_of(&Take::open(path).unwrap().inspection(), "leftLowerLeg"), Some(node("leftLowerLeg")));
}

/// Adds an animation that turns a node as a left elbow bends, by 80 degrees, with its keys in a buffer of their own.
fn bend_for_a_second(file: &mut Value, node: usize, buffer: &std::path::Path) {
    let turns = [0.0, -80.0].map(|degrees| <[f32; 4]>::from(turn(Y, degrees).coords));
    let numbers = [0.0, 1.0].iter().chain(turns.as_flattened());
    fs::write(buffer, numbers.flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>()).unwrap();
    let mut push = |list: &str, entry| {
        let list = file[list].as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    };
    let buffer = push("buffers", json!({ "uri": buffer.file_name().unwrap().to_str(), "byteLength": 40 }));
    let [input, output] = [("SCALAR", 0, 8), ("VEC4", 8, 32)].map(|(kind, start, length)| {
        let view = push("bufferViews", json!({ "buffer": buffer, "byteOffset": start, "byteLength": length }));
        push("accessors", json!({ "bufferView": view, "type": kind, "componentType": 5126, "count": 2 }))
    });
    let channel = json!({ "sampler": 0, "target": { "node": node, "path": "rotation" } });
    file["animations"] = json!([{ "samplers": [{ "input": input, "output": output }], "channels": [channel] }]);
}
