use std::collections::BTreeSet;
use std::sync::LazyLock;

use retarget_core::data::animation::{Animation, Values};
use retarget_core::data::model::Model;
use retarget_core::math::{Affine, Vec3};
use retarget_formats::gltf::Document;
use serde_json::Value;

use crate::{Character, Interpolation, Motion, Options, RootMotion, Take};

const SAMPLES: [&str; 6] = ["walk", "run", "jump", "idle", "clap", "pushup"];
const MODES: [RootMotion; 3] = [RootMotion::Hips, RootMotion::Root, RootMotion::InPlace];

/// The hero, and the hero with its root bone made a mere node of another name, so that it needs a new one.
static HEROES: LazyLock<[Character; 2]> = LazyLock::new(|| {
    let hero = Character::open("rigs/hero.gltf").unwrap();
    let mut json: Value = serde_json::from_slice(&std::fs::read("rigs/hero.gltf").unwrap()).unwrap();
    let node = |joint: usize| hero.model.nodes[joint].index;
    let root = node(hero.layout.root.joint);
    let hips = node(hero.body.rig.bones[hero.body.rig.bone_map.hips].joint);
    let joints = json["skins"][0]["joints"].as_array_mut().unwrap();
    joints.iter_mut().filter(|joint| **joint == root).for_each(|joint| *joint = hips.into());
    json["nodes"][root]["name"] = "Armature".into();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json.to_string()).unwrap();
    [hero, Character::open(&file).unwrap()]
});

fn motion(hero: &Character, take: &str, options: Options) -> Motion {
    hero.retarget(&Take::open(format!("mocap/{take}.bvh")).unwrap(), &options).unwrap()
}

/// Saves the motions, and reads back the model, the animations and the last animation's extras.
fn saved(hero: &Character, motions: &[Motion]) -> (Model, Vec<Animation>, Value) {
    let file = tempfile::Builder::new().suffix(".gltf").tempfile().unwrap();
    hero.save(motions, &file).unwrap();
    let json = std::fs::read(&file).unwrap();
    let document = Document::parse(json.clone(), &mut Vec::new()).unwrap();
    let model = document.model().unwrap();
    let mut animations = document.animations(&model).unwrap();
    let json: Value = serde_json::from_slice(&json).unwrap();
    let extras = json["animations"][animations.len() - 1]["extras"].clone();
    (model, animations.split_off(animations.len() - motions.len()), extras)
}

fn skin(model: &Model, world: &[Affine]) -> Vec<Vec3> {
    let mut vertices = Vec::new();
    for mesh in &model.meshes {
        let palette = mesh.palette(world);
        vertices.extend((0..mesh.positions.len()).map(|index| mesh.vertex(index, &palette)));
    }
    vertices
}

/// The farthest that a vertex is in one file from where it is in the other, in millimetres on the stage.
fn skin_gap(hero: &Character, motions: [Motion; 2]) -> f32 {
    let frames = motions[0].frames();
    let files = motions.map(|motion| saved(hero, &[motion]));
    let gaps = (0..frames).flat_map(|frame| {
        let [a, b] = files.each_ref().map(|(model, keys, _)| skin(model, &model.play(&keys[0], frame as f32 / 30.0)));
        a.into_iter().zip(b).map(|(a, b)| (a - b).norm())
    });
    gaps.fold(0.0, f32::max) * hero.body.stage.scale * 1000.0
}

#[test]
fn no_vertex_strays_beyond_the_tolerance() {
    let hero = &HEROES[0];
    for (take, tolerance) in SAMPLES.into_iter().zip([1.0, 5.0].into_iter().cycle()) {
        for interpolation in [Interpolation::Linear, Interpolation::Cubic] {
            let with = |tolerance| motion(hero, take, Options { tolerance, interpolation, ..Options::default() });
            let gap = skin_gap(hero, [with(0.0), with(tolerance)]);
            assert!((0.2 * tolerance..=tolerance).contains(&gap), "{take}, {interpolation:?}: {gap} mm");
        }
    }
}

#[test]
fn a_root_bone_carries_the_same_motion() {
    for (hero, is_new) in HEROES.iter().zip([false, true]) {
        let with = |root_motion| motion(hero, "run", Options { root_motion, tolerance: 0.0, ..Options::default() });
        let (hips, root) = (with(RootMotion::Hips), with(RootMotion::Root));
        assert_eq!(root.warnings().len() - hips.warnings().len(), usize::from(is_new));
        assert!(skin_gap(hero, [hips, root]) < 0.02);
    }
}

#[test]
fn the_root_stays_on_the_floor_and_travels_as_the_extras_say() {
    for (hero, root_motion) in HEROES.iter().flat_map(|hero| MODES[1..].iter().map(move |&mode| (hero, mode))) {
        let walk = motion(hero, "walk", Options { root_motion, ..Options::default() });
        let (model, keys, extras) = saved(hero, std::slice::from_ref(&walk));
        let root = model.nodes.iter().position(|node| extras["rootNode"] == node.index).unwrap();
        let at = |frame: usize| model.play(&keys[0], frame as f32 / 30.0);
        let path: Vec<_> = (0..walk.frames()).map(|frame| at(frame)[root].translation).collect();
        assert!(model.nodes[root].is_bone && path.iter().all(|place| place.y.abs() < 1e-5));

        let travel = Vec3::from_fn(|axis, _| extras["travel"][axis].as_f64().unwrap() as f32);
        let speed = extras["speed"].as_f64().unwrap() as f32;
        assert!(travel.norm() > 1.0 && (speed * walk.duration() / travel.norm() - 1.0).abs() < 0.05);
        let moved = if root_motion == RootMotion::Root { travel } else { Vec3::zeros() };
        assert!((path[path.len() - 1] - path[0] - moved).norm() < 1e-4);
        assert!(skin(&model, &at(walk.frames() - 1)).iter().all(|vertex| (vertex - moved).xz().norm() < 1.0));
    }
}

#[test]
fn footsteps_alternate_and_begin_contacts() {
    let (.., extras) = saved(&HEROES[0], &[motion(&HEROES[0], "walk", Options::default())]);
    let (events, contacts) = (extras["events"].as_array().unwrap(), extras["contacts"].as_array().unwrap());
    let steps: Vec<&Value> = events.iter().filter(|event| event["name"] == "footstep").collect();
    assert!(steps.len() > 2 && steps.windows(2).all(|pair| pair[0]["part"] != pair[1]["part"]));
    assert!(steps.iter().all(|step| contacts.iter().any(|c| c["part"] == step["part"] && c["start"] == step["time"])));
}

#[test]
fn the_report_is_the_same_whatever_carries_the_travel() {
    for hero in HEROES.iter() {
        let sliding = MODES.map(|root_motion| {
            let report = hero.measure(&motion(hero, "run", Options { root_motion, ..Options::default() })).unwrap();
            report.after.sliding_cm_s.feet.unwrap().mean
        });
        assert!(sliding.iter().all(|speed| (speed - sliding[0]).abs() < 0.1), "{sliding:?}");
    }
}

#[test]
fn all_clips_key_the_same_channels_on_the_grid_without_sign_flips() {
    for hero in HEROES.iter() {
        let with = |(take, root_motion)| motion(hero, take, Options { root_motion, ..Options::default() });
        let motions: Vec<_> = SAMPLES.into_iter().zip(MODES.into_iter().cycle()).map(with).collect();
        let mut layouts = BTreeSet::new();
        for (animation, motion) in saved(hero, &motions).1.iter().zip(&motions) {
            assert!((animation.duration() - motion.duration()).abs() < 1e-5);
            let mut layout = Vec::new();
            let rate = if motion.name() == "run" { 60.0 } else { 30.0 };
            for channel in &animation.channels {
                assert!(channel.times[0] == 0.0);
                assert!(channel.times.iter().all(|time| (time * rate - (time * rate).round()).abs() < 1e-4));
                if let Values::Rotations(keys) = &channel.values {
                    assert!(keys.iter().all(|key| (key.coords.norm() - 1.0).abs() < 1e-6));
                    assert!(keys.windows(2).all(|pair| pair[0].dot(&pair[1]) > 0.0));
                }
                layout.push((channel.joint, matches!(channel.values, Values::Rotations(_))));
            }
            layouts.insert(layout);
        }
        assert_eq!(layouts.len(), 1);
    }
}
