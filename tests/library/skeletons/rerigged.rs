//! One body under many rigs. Whatever its rigger or exporter did, its skin must move as the plain rig's does.

use std::sync::LazyLock;

use fastrand::Rng;
use mocap_retarget::{
    Asset, Character, FrameRate, Map, Options, RootMotion, SaveFormat, SaveOptions, SkinOptions, Take,
};
use nalgebra::{UnitQuaternion, Vector3};
use serde_json::{Value, json};

use super::puppet::{Puppet, turn};
use super::{X, Y, Z, joint_of};
use crate::motion::most;

type Vec3 = Vector3<f32>;

const TRUNK: [&str; 3] = ["hips", "spine", "chest"];
const TIMES: [f32; 5] = [0.3, 0.9, 1.4, 2.0, 2.6];

static WALK: LazyLock<Take> =
    LazyLock::new(|| Take::open("mocap/walk.bvh").unwrap().cut("walk", 0.0, Some(3.0)).unwrap());

fn opened(puppet: &Puppet) -> Character {
    Character::open(puppet.write(tempfile::tempdir().unwrap().path())).unwrap()
}

/// Every vertex at some times, as a player shows the written file.
fn played(character: &Character, root_motion: RootMotion, times: &[f32]) -> Vec<Vec<Vec3>> {
    let mut options = Options::default();
    options.root_motion = root_motion;
    skinned(character, &WALK, &options, times)
}

fn skinned(character: &Character, take: &Take, options: &Options, times: &[f32]) -> Vec<Vec<Vec3>> {
    let motion = character.retarget(take, options).unwrap();
    let bytes = character.to_bytes(&[motion], SaveFormat::Glb, &SaveOptions::default()).unwrap();
    let mut skinner = Asset::from_bytes("walk.glb", bytes).unwrap().skinner(&SkinOptions::default()).unwrap();
    times
        .iter()
        .map(|&time| skinner.pose(time).unwrap().positions().iter().map(|&place| place.into()).collect())
        .collect()
}

fn walking(puppet: &Puppet) -> Vec<Vec<Vec3>> {
    played(&opened(puppet), RootMotion::Hips, &TIMES)
}

/// The greatest distance between the same vertices, in metres.
fn gap(one: &[Vec<Vec3>], other: &[Vec<Vec3>]) -> f32 {
    assert_eq!(one[0].len(), other[0].len());
    most(one.iter().flatten().zip(other.iter().flatten()).map(|(one, other)| (one - other).norm()))
}

fn between(rng: &mut Rng, least: f32, most: f32) -> f32 {
    least + (most - least) * rng.f32()
}

/// A puppet with random proportions and a random angle of the arms, under a root.
fn any_body(rng: &mut Rng) -> Puppet {
    let mut puppet = Puppet::human();
    let build = Vec3::new(between(rng, 0.85, 1.25), 1.0, between(rng, 0.85, 1.4));
    let legs = between(rng, 0.7, 1.15);
    for point in puppet.joints.iter_mut().flat_map(|joint| joint.skin.iter_mut().chain([&mut joint.at])) {
        point.y += (legs - 1.0) * point.y.min(0.92);
        point.component_mul_assign(&build);
    }
    puppet.bend("leftUpperArm", turn(Z, between(rng, -60.0, 0.0)));
    puppet.helper("root", "", [0.0; 3]).hang("hips", "root");
    puppet
}

fn insert_above(puppet: &mut Puppet, name: &str, at: Vec3) {
    let parent = puppet.get(name).parent.clone();
    let control = format!("{name}Above{}", puppet.joints.len());
    puppet.helper(&control, &parent, at).hang(name, &control);
}

fn add_pivots(puppet: &mut Puppet, rng: &mut Rng) {
    for name in ["hips", "spine", "chest", "neck", "head", "leftUpperLeg"] {
        let at = puppet.get(name).at + Vec3::y() * between(rng, -0.18, 0.18);
        insert_above(puppet, name, at);
    }
}

fn add_joints_in_bones(puppet: &mut Puppet, rng: &mut Rng) {
    for [above, name] in [["leftUpperLeg", "leftLowerLeg"], ["leftLowerLeg", "leftFoot"], ["leftLowerArm", "leftHand"]]
    {
        let at = puppet.get(above).at.clone_owned().lerp(&puppet.get(name).at, between(rng, 0.1, 0.9));
        insert_above(puppet, name, at);
    }
}

fn split_spine(puppet: &mut Puppet, _: &mut Rng) {
    puppet.copy(&TRUNK, "Control", "root").hang("leftUpperLeg", "hipsControl");
    puppet.hang("neck", "chestControl").hang("leftShoulder", "chestControl");
}

fn loosen_limbs(puppet: &mut Puppet, _: &mut Rng) {
    puppet.hang("leftUpperLeg", "root").hang("leftShoulder", "root").hang("leftUpperArm", "root");
}

fn flatten_under(puppet: &mut Puppet, top: &str) {
    let below = puppet.joints.iter_mut().filter(|joint| !joint.skin.is_empty() && joint.name != top);
    below.for_each(|joint| joint.parent = top.to_owned());
}

#[test]
fn any_rig_of_any_body_gives_the_plain_result() {
    let trees: [fn(&mut Puppet, &mut Rng); 5] = [
        |_, _| {},
        split_spine,
        loosen_limbs,
        |puppet, _| flatten_under(puppet, "root"),
        |puppet, _| flatten_under(puppet, "hips"),
    ];
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let plain = any_body(&mut rng);
        let mut rigged = plain.clone();
        trees[seed as usize % trees.len()](&mut rigged, &mut rng);
        for add in [add_pivots, add_joints_in_bones] {
            if rng.bool() {
                add(&mut rigged, &mut rng);
            }
        }
        let gap = gap(&walking(&plain), &walking(&rigged));
        assert!(gap < 0.01, "seed {seed}: the skin is {gap} m off");
    }
}

#[test]
fn a_foot_that_hangs_from_the_root_stays_on_its_leg_between_keys() {
    let mut plain = Puppet::human();
    plain.helper("root", "", [0.0; 3]).hang("hips", "root");
    let mut rigged = plain.clone();
    rigged.hang("leftFoot", "root");
    let run = Take::open("mocap/run.bvh").unwrap();
    let mut options = Options::default();
    options.frame_rate = FrameRate::Fixed(20.0);
    let halfway: Vec<f32> = (20..40).map(|frame| (frame as f32 + 0.5) / 20.0).collect();
    let [plain, rigged] = [plain, rigged].map(|puppet| skinned(&opened(&puppet), &run, &options, &halfway));
    let gap = gap(&plain, &rigged);
    assert!(gap < 0.015, "the skin is {gap} m off");
}

/// Changes the JSON and the buffer of a puppet's file, and opens it.
fn tampered(puppet: &Puppet, change: impl FnOnce(&mut Value, &mut [u8])) -> mocap_retarget::Result<Character> {
    let folder = tempfile::tempdir().unwrap();
    let path = puppet.write(folder.path());
    let mut json: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let mut buffer = std::fs::read(path.with_extension("bin")).unwrap();
    change(&mut json, &mut buffer);
    std::fs::write(&path, json.to_string()).unwrap();
    std::fs::write(path.with_extension("bin"), buffer).unwrap();
    Character::open_with(path, &Map::default())
}

/// Overwrites some bytes of an accessor's data.
fn patch(json: &Value, buffer: &mut [u8], accessor: &Value, offset: usize, bytes: &[u8]) {
    let start = json["bufferViews"][accessor.as_u64().unwrap() as usize]["byteOffset"].as_u64().unwrap() as usize;
    buffer[start + offset..][..bytes.len()].copy_from_slice(bytes);
}

#[test]
fn a_posed_rest_gives_the_plain_result_whatever_the_binds_of_weightless_joints() {
    let plain = any_body(&mut Rng::with_seed(1));
    let mut posed = plain.clone();
    split_spine(&mut posed, &mut Rng::with_seed(1));
    for (name, axis, degrees) in [("spine", Z, 12.0), ("spineControl", Z, 12.0), ("leftLowerArm", Y, -50.0)] {
        posed.get(name).turn = turn(axis, degrees);
    }
    let careless = tampered(&posed, |json, buffer| {
        let identity = nalgebra::Matrix4::<f32>::identity();
        let identity: Vec<u8> = identity.iter().flat_map(|number| number.to_le_bytes()).collect();
        for (index, _) in posed.nodes().iter().enumerate().filter(|(_, joint)| joint.skin.is_empty()) {
            patch(json, buffer, &json["skins"][0]["inverseBindMatrices"], 64 * index, &identity);
        }
    });
    let gap = gap(&walking(&plain), &played(&careless.unwrap(), RootMotion::Hips, &TIMES));
    assert!(gap < 0.01, "the skin is {gap} m off");
}

#[test]
fn stray_weights_on_a_root_or_a_spare_bone_go_with_the_body() {
    let mut puppet = any_body(&mut Rng::with_seed(2));
    puppet.helper("spare", "", [0.0; 3]);
    let plain = walking(&puppet);
    let index = |name: &str| puppet.joints.iter().position(|joint| joint.name == name).unwrap();
    for (stray, weight) in [("root", 0.02f32), ("root", 0.3), ("spare", 0.3), ("spare", 1.0)] {
        let character = tampered(&puppet, |json, buffer| {
            let attributes = &json["meshes"][0]["primitives"][0]["attributes"];
            let corner = 8 * index("head");
            patch(json, buffer, &attributes["JOINTS_0"], 8 * corner + 2, &(index(stray) as u16).to_le_bytes());
            let weights = [1.0 - weight, weight].map(f32::to_le_bytes).concat();
            patch(json, buffer, &attributes["WEIGHTS_0"], 16 * corner, &weights);
        });
        let character = character.unwrap();
        let off = gap(&plain, &played(&character, RootMotion::Hips, &TIMES));
        assert!(off < 0.005, "{weight} on the {stray}: the skin is {off} m off");
        // A root that takes the travel leaves its vertices only the sway of the head.
        let off = gap(&plain, &played(&character, RootMotion::Root, &TIMES));
        assert!(off < 0.03, "{weight} on the {stray}, with root motion: the skin is {off} m off");
    }
}

#[test]
fn an_ik_handle_with_a_share_in_the_shin_is_no_foot() {
    let mut puppet = Puppet::human();
    puppet.remove("leftToes").remove("leftFoot").helper("leftHandle", "", [0.1, 0.05, 0.0]);
    let joints = puppet.nodes();
    let character = tampered(&puppet, |json, buffer| {
        let attributes = &json["meshes"][0]["primitives"][0]["attributes"];
        let owners = joints.iter().flat_map(|joint| std::iter::repeat_n(&joint.name, joint.skin.len()));
        for (corner, side) in owners.enumerate().filter_map(|(at, name)| Some((at, name.strip_suffix("LowerLeg")?))) {
            let handle = joints.iter().position(|joint| joint.name == format!("{side}Handle")).unwrap() as u16;
            patch(json, buffer, &attributes["JOINTS_0"], 8 * corner + 2, &handle.to_le_bytes());
            patch(json, buffer, &attributes["WEIGHTS_0"], 16 * corner, &[0.7f32, 0.3].map(f32::to_le_bytes).concat());
        }
    });
    let character = character.unwrap();
    assert_eq!(joint_of(&character.inspection(), "leftFoot"), None);
    let off = gap(&walking(&puppet), &played(&character, RootMotion::Hips, &TIMES));
    assert!(off < 0.005, "the skin is {off} m off");
}

#[test]
fn a_character_that_lies_or_hangs_upside_down_is_stood_up() {
    for arms in [0.0, -80.0] {
        let mut plain = Puppet::human();
        plain.bend("leftUpperArm", turn(Z, arms));
        let upright = walking(&plain);
        let turns = [turn(X, 90.0), turn(X, -90.0), turn(Z, 90.0), turn(Z, 180.0), turn(X, 180.0)];
        for lying in turns.map(|turn: UnitQuaternion<f32>| opened(&Puppet { turn, ..plain.clone() })) {
            assert!(
                matches!(lying.warnings(), [only] if only.message.contains("on its feet")),
                "{:?}",
                lying.warnings()
            );
            let gap = gap(&upright, &played(&lying, RootMotion::Hips, &TIMES));
            assert!(gap < 0.005, "the skin is {gap} m off");
        }
    }
}

#[test]
fn under_an_uneven_scale_the_feet_stay_planted() {
    let scale = [1.2, 1.5, 0.8];
    let character = opened(&Puppet { scale, ..Puppet::human() });
    let motion = character.retarget(&WALK, &Options::default()).unwrap();
    let step = motion.contacts().into_iter().find(|span| span.part == "left foot" && span.start > 0.5).unwrap();
    let middle = step.start.midpoint(step.end);
    let poses = played(&character, RootMotion::Hips, &[middle - 0.1, middle + 0.1]);
    let first = 8 * joint_of(&character.inspection(), "leftFoot").unwrap();
    let sole = (first..first + 8).filter(|&corner| poses[0][corner].y < 0.01);
    let slides: Vec<f32> = sole.map(|corner| (poses[1][corner] - poses[0][corner]).xz().norm()).collect();
    assert!(slides.len() >= 2 && slides.iter().all(|&slide| slide < 0.004), "{slides:?}");
    assert!(poses.iter().flatten().all(|place| place.y > -0.005));
}

#[test]
fn a_mesh_that_is_not_bound_is_named_and_a_character_of_only_such_is_refused() {
    let unbind = |node: &'static str| {
        move |json: &mut Value, _: &mut [u8]| {
            let last = json["nodes"].as_array_mut().unwrap().last_mut().unwrap();
            *last = json!({ "name": node, "mesh": last["mesh"] });
        }
    };
    let character = tampered(&Puppet { copies: 2, ..Puppet::human() }, unbind("wig")).unwrap();
    assert!(matches!(character.warnings(), [only] if only.message.contains("\"wig\" is not bound")));
    let error = tampered(&Puppet::human(), unbind("body")).err().unwrap();
    assert!(error.cause().contains("nothing would move") && error.cause().contains("\"body\""), "{error}");
}
