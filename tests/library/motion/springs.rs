//! Hair, cloth and soft flesh.

use std::collections::BTreeSet;
use std::f32::consts::TAU;
use std::fs;

use mocap_retarget::{Character, FrameRate, Options, Take, WarningKind};
use nalgebra::UnitQuaternion;
use serde_json::{Value, json};

use super::dressing::{Dressing, PANELS};
use super::edits::{assert_refused, edited, options, recipe, unedited};
use super::{Bvh, HERO, Outcome, Vector, assert_near, assert_under, ease, most, sample};

const SPRINGS: &str = "op = \"springs\"";
const PONYTAIL: [&str; 4] = ["ponytail.01", "ponytail.02", "ponytail.03", "ponytail.04"];

pub fn on<'a>(character: &'a Character, take: &Take, edits: &[&str]) -> Outcome<'a> {
    at_rate(character, take, edits, (30.0, true))
}

pub fn at_rate<'a>(
    character: &'a Character,
    take: &Take,
    edits: &[&str],
    (rate, contacts): (f64, bool),
) -> Outcome<'a> {
    let mut options = options(&recipe(edits)).unwrap();
    options.frame_rate = FrameRate::Fixed(rate);
    options.contacts = contacts;
    Outcome::of_take(character, take, &options)
}

/// In each frame, how a node has turned on another since the rest pose.
fn swings(outcome: &Outcome, node: &str, base: &str) -> Vec<UnitQuaternion<f32>> {
    let played = outcome.exact();
    let rest = played.rest(node).rotation.inverse() * played.rest(base).rotation;
    let tracks = played.track(base).into_iter().zip(played.track(node));
    tracks.map(|(base, node)| base.rotation.inverse() * node.rotation * rest).collect()
}

pub fn degrees(a: &UnitQuaternion<f32>, b: &UnitQuaternion<f32>) -> f32 {
    2.0 * (a.inverse() * b).imag().norm().min(1.0).asin().to_degrees()
}

fn widest(swings: &[UnitQuaternion<f32>]) -> f32 {
    most(swings.iter().map(|swing| degrees(swing, &UnitQuaternion::identity())))
}

/// For each animation of a file, the name of the node and the property of each channel.
fn channels(bytes: &[u8]) -> Vec<BTreeSet<String>> {
    let name = |channel: gltf::animation::Channel| {
        format!("{} {:?}", channel.target().node().name().unwrap_or_default(), channel.target().property())
    };
    gltf::Gltf::from_slice(bytes).unwrap().animations().map(|clip| clip.channels().map(name).collect()).collect()
}

/// The nodes that some edits move in a walk, and that are still without them.
fn moved(character: &Character, edits: &[&str]) -> Vec<String> {
    let moving = |edits: &[&str]| -> BTreeSet<String> {
        let file = gltf::Gltf::from_slice(&on(character, sample("walk"), edits).bytes).unwrap();
        let moving =
            file.animations().flat_map(|clip| clip.channels()).filter(|channel| channel.sampler().input().count() > 1);
        moving
            .map(|channel| format!("{} {:?}", channel.target().node().name().unwrap(), channel.target().property()))
            .collect()
    };
    moving(edits).difference(&moving(&[])).map(|channel| channel.split(' ').next().unwrap().to_owned()).collect()
}

/// A performer who stands like a statue, and is moved to the side by some centimetres at each time.
fn statue(aside: fn(f32) -> f32) -> Take {
    let first = Bvh::sample("idle").rows.remove(0);
    let moved = Bvh::sample("walk").edit(|time, row| {
        row.copy_from_slice(&first);
        row[super::X] += aside(time);
    });
    moved.take()
}

/// A statue that is shoved 3 cm to the side after half a second.
fn shoved() -> Take {
    statue(|time| 3.0 * ease(0.5, 0.8, time))
}

#[test]
fn a_pendulum_has_the_period_of_theory() {
    let shoved = shoved();
    for length in [0.1, 0.25, 0.5] {
        let mut hero = Dressing::hero();
        hero.chain("chest", "pendulum", &[[0.0, 0.0, 0.6], [0.0, -length, 0.0]]);
        let free = "op = \"springs\", chains = [\"pendulum.0\"], stiffness = 0, damping = 0, drag = 0";
        let played = on(&hero.character(), &shoved, &[free]).played;
        let ends = played.path("pendulum.0").into_iter().zip(played.path("pendulum.1"));
        let aside: Vec<f32> = ends.skip(40).map(|(top, bob)| bob.x - top.x).collect();
        let crossings: Vec<f32> = (1..aside.len())
            .filter(|&at| aside[at - 1] * aside[at] < 0.0)
            .map(|at| (at as f32 - aside[at] / (aside[at] - aside[at - 1])) / 30.0)
            .collect();
        let period = 2.0 * (crossings[crossings.len() - 1] - crossings[0]) / (crossings.len() - 1) as f32;
        assert_near(period / (TAU * (length / 9.81).sqrt()), 1.0, 0.02, "period, of theory");
    }
}

#[test]
fn the_ponytail_is_found_and_keeps_its_lengths() {
    assert_eq!(moved(&HERO, &[SPRINGS]), PONYTAIL);
    let run = edited("run", &[SPRINGS]);
    assert!((15.0..90.0).contains(&widest(&swings(&run, "ponytail.04", "head"))));
    for bone in PONYTAIL.windows(2) {
        let lengths = run.played.path(bone[0]).into_iter().zip(run.played.path(bone[1])).map(|(a, b)| (b - a).norm());
        assert_under(
            most(lengths.map(|length| (length / run.played.rest_length(bone[0], bone[1]) - 1.0).abs())),
            0.001,
            "stretch",
        );
    }
    assert_eq!(run.played.track("head"), unedited("run").played.track("head"));
    assert!(run.bytes == edited("run", &[SPRINGS]).bytes);
}

#[test]
fn the_swing_is_the_same_at_30_and_at_120_frames_a_second() {
    // The contact solve moves the hips of a gait or a jump differently at each rate: another motion to follow.
    for (name, contacts) in [("walk", false), ("run", false), ("jump", false), ("pushup", true)] {
        let [slow, fast] = [30.0, 120.0].map(|rate| at_rate(&HERO, sample(name), &[SPRINGS], (rate, contacts)));
        for node in PONYTAIL {
            let (slow, fast) = (swings(&slow, node, "head"), swings(&fast, node, "head"));
            let gaps = slow.iter().zip(fast.iter().step_by(4)).map(|(slow, fast)| degrees(slow, fast));
            assert_under(most(gaps), 2.0, &format!("{node} in the {name}, degrees"));
        }
    }
}

#[test]
fn the_swing_is_the_same_in_any_units() {
    let rotations = |factor: f32| {
        let mut hero = Dressing::hero();
        hero.scale(factor);
        let hero = hero.character();
        let file = tempfile::Builder::new().suffix(".bvh").tempfile().unwrap();
        let run = hero.retarget(sample("run"), &options(&recipe(&[SPRINGS])).unwrap()).unwrap();
        hero.save(&[run], file.path()).unwrap();
        let text = fs::read_to_string(file.path()).unwrap();
        let joints = text.lines().filter(|line| line.contains("CHANNELS"));
        let names = text.lines().filter(|line| line.contains("ROOT") || line.contains("JOINT"));
        let before = names.zip(joints).take_while(|(name, _)| !name.contains("ponytail.02"));
        let first: usize = before.map(|(_, channels)| channels.split_whitespace().count() - 2).sum();
        let rows = text.split_once("Frame Time:").unwrap().1.lines().skip(1);
        rows.flat_map(|row| row.split_whitespace().skip(first).take(3)).map(|word| word.parse().unwrap()).collect()
    };
    let (giant, huge): (Vec<f32>, Vec<f32>) = (rotations(3.0), rotations(100.0));
    assert!(most(giant.iter().map(|angle| angle.abs())) > 5.0);
    assert_under(most(giant.iter().zip(&huge).map(|(a, b)| (a - b).abs())), 0.5, "degrees");
}

#[test]
fn a_clip_starts_settled() {
    let held = edited("pushup", &["op = \"still\", at = \"50%\", duration = 2", SPRINGS]);
    let swings = swings(&held, "ponytail.04", "head");
    assert!(widest(&swings) > 20.0);
    assert_under(most(swings.iter().map(|swing| degrees(swing, &swings[0]))), 0.5, "drift, degrees");
}

#[test]
fn a_loop_still_loops_wherever_the_op_stands() {
    let looped = edited("run", &[SPRINGS, "op = \"loop\""]);
    assert!(looped.motion.is_loop() && looped.bytes == edited("run", &["op = \"loop\"", SPRINGS]).bytes);
    let swings = swings(&looped, "ponytail.04", "head");
    let last = swings.len() - 1;
    let step = |from: usize, to: usize| (swings[from].inverse() * swings[to]).scaled_axis();
    assert_under(degrees(&swings[0], &swings[last]), 0.01, "gap, degrees");
    let inside = most((1..last).map(|frame| (step(frame, frame + 1) - step(frame - 1, frame)).norm()));
    assert_under((step(0, 1) - step(last - 1, last)).norm(), inside * 1.1, "jolt at the seam");
    assert!(widest(&swings) > 15.0);
}

#[test]
fn wind_blows_hair_its_way_and_keeps_it_moving() {
    let tips = |wind: &str| {
        edited("idle", &["op = \"still\", duration = 3", &format!("{SPRINGS}, wind = {wind}")])
            .played
            .path("ponytail.04")
    };
    let (calm, blown) = (tips("[0, 0, 0]"), tips("[6, 0, 0]"));
    let aside: Vec<f32> = calm.iter().zip(&blown).map(|(calm, blown)| blown.x - calm.x).collect();
    let least = -most(aside.iter().map(|aside| -aside));
    assert!(least > 0.03 && most(aside) > least + 0.02);
}

#[test]
fn a_rope_stays_out_of_the_body_and_the_floor() {
    let mut hero = Dressing::hero();
    let mut offsets = [[0.0, -0.08, 0.0]; 9];
    offsets[0] = [0.0, 0.05, -0.2];
    hero.chain("chest", "rope", &offsets);
    let hero = hero.character();
    let rope = "op = \"springs\", chains = [\"rope.0\"], stiffness = 0";
    let played = on(&hero, sample("pushup"), &[rope]).played;
    // Face down, it would hang straight through the chest.
    for node in (1..9).map(|number| format!("rope.{number}")) {
        for ((place, hips), neck) in played.path(&node).into_iter().zip(played.path("pelvis")).zip(played.path("neck"))
        {
            let along = ((place - hips).dot(&(neck - hips)) / (neck - hips).norm_squared()).clamp(0.0, 1.0);
            assert!((place - hips.lerp(&neck, along)).norm() > 0.07 && place.y > -0.001, "{node} at {place}");
        }
    }
}

#[test]
fn a_skirt_is_cloth_by_its_skin_and_the_legs_stay_inside_it() {
    let mut hero = Dressing::hero();
    hero.skirt();
    let hero = hero.character();
    // How near the lines between the chains come to the middle of a thigh, and how far they are stretched.
    let measure = |name: &str, keys: &str| {
        let played = on(&hero, sample(name), &[&format!("{SPRINGS}{keys}")]).played;
        let mut nearest = f32::MAX;
        let mut stretch = 0.0f32;
        for (at, side) in (0..2 * PANELS).flat_map(|at| [(at, "L"), (at, "R")]) {
            let [a, b] = [at / 2, (at / 2 + 1) % PANELS].map(|panel| format!("skirt{panel}.{}", 2 + at % 2));
            let [hips, knees] = ["thigh", "shin"].map(|bone| played.path(&format!("{bone}.{side}")));
            for (frame, (from, to)) in played.path(&a).into_iter().zip(played.path(&b)).enumerate() {
                let place = from.lerp(&to, 0.5) - hips[frame];
                let thigh = knees[frame] - hips[frame];
                nearest =
                    nearest.min((place - thigh * (place.dot(&thigh) / thigh.norm_squared()).clamp(0.0, 1.0)).norm());
                stretch = stretch.max((to - from).norm() / played.rest_length(&a, &b));
            }
        }
        (nearest, stretch)
    };
    for sample in ["run", "jump"] {
        let apart = measure(sample, ", chains = [\"skirt*\"]");
        for (nearest, stretch) in [measure(sample, ""), measure(sample, ", cloth = [\"skirt*\"]")] {
            assert!(
                nearest > 0.07 && nearest > apart.0 && stretch < 1.5,
                "{sample}: {nearest} m, {stretch}; apart {apart:?}"
            );
        }
    }
}

#[test]
fn soft_flesh_shakes_on_landing_and_rests_in_its_place() {
    let mut hero = Dressing::hero();
    let belly = hero.chain("spine", "belly", &[[0.0, 0.0, 0.08]]);
    hero.flesh(&belly, [0.0, 0.0, 0.05]);
    let played = on(&hero.character(), sample("jump"), &["op = \"springs\", soft = [\"belly.0\"]"]).played;
    let tracks = played.track("spine").into_iter().zip(played.track("belly.0"));
    let strays: Vec<f32> =
        tracks.map(|(spine, belly)| (spine.inv_mul(&belly).translation.vector - Vector::z() * 0.08).norm()).collect();
    assert_under(strays[0], 0.002, "at rest, m");
    assert!((0.01..0.04).contains(&most(strays)));
}

#[test]
fn faces_props_and_helpers_are_not_taken_for_chains() {
    let mut hero = Dressing::hero();
    let mut add = |parent: &str, name: &str, offsets: &[[f32; 3]], is_weighted: bool| {
        let nodes = hero.chain(parent, name, offsets);
        if is_weighted {
            hero.flesh(&nodes, offsets[offsets.len() - 1]);
        }
    };
    // Names that say nothing leave it to the shapes.
    add("head", "a", &[[0.0, 0.06, 0.02], [0.0, -0.03, 0.12]], true);
    add("head", "b", &[[0.05, 0.16, 0.12]], true);
    add("hand.R", "c", &[[0.0, 0.05, 0.0], [0.0, 0.0, 0.3]], true);
    add("chest", "d", &[[0.0, 0.0, -0.2], [0.0, -0.3, 0.0]], false);
    add("chest", "sword", &[[0.1, 0.0, -0.2], [0.0, -0.3, 0.0]], true);
    add("pelvis", "e", &[[0.0, 0.0, -0.1], [0.0, -0.05, -0.15]], true);
    add("head", "ear", &[[0.15, 0.25, 0.0]], true);
    assert_eq!(moved(&hero.character(), &[SPRINGS]), [&["e.0", "e.1", "ear.0"], &PONYTAIL[..]].concat());
}

#[test]
fn a_named_chain_has_its_own_settings_and_an_excepted_one_stays() {
    assert_eq!(moved(&HERO, &["op = \"springs\", except = [\"ponytail.03\"]"]), PONYTAIL[..2]);
    let stiff = "op = \"springs\", chains = [\"ponytail.01\"], stiffness = 50";
    let alone = edited("run", &[stiff]);
    assert_under(widest(&swings(&alone, "ponytail.04", "head")), 10.0, "degrees");
    assert!([[stiff, SPRINGS], [SPRINGS, stiff]].iter().all(|edits| edited("run", edits).bytes == alone.bytes));
    let idle = edited("run", &["op = \"springs\", except = [\"pony*\"]"]);
    assert!(idle.motion.warnings().iter().any(|warning| warning.kind == WarningKind::Unused));
}

#[test]
fn a_keyed_chain_swings_about_its_keys() {
    let raised = "op = \"offset\", joint = \"ponytail.02\", rotation = [0, 0, 50]";
    let tip = |edits: &[&str]| edited("idle", edits).played.path("ponytail.04")[30];
    let keyed = tip(&[raised]);
    let swung = tip(&[raised, "op = \"springs\", stiffness = 30"]);
    assert!((keyed - tip(&[])).norm() > 0.1 && (keyed - swung).norm() < 0.015);
}

/// The hero with a cord before its chest, and the spring bones that `declare` makes of the nodes of both.
fn avatar(declare: impl Fn(usize, &[usize]) -> Value) -> Character {
    let mut hero = Dressing::hero();
    let cord = hero.chain("chest", "cord", &[[0.0, 0.0, 0.5], [0.0, -0.15, 0.0], [0.0, -0.15, 0.0]]);
    hero.0["extensions"] = declare(hero.node("chest"), &cord);
    hero.character()
}

#[test]
fn both_versions_of_vrm_give_their_chains_gravity_and_colliders() {
    let new = |radius: f32| {
        avatar(|chest, cord| {
            let joint = |node| json!({ "node": node, "stiffness": 1, "gravityPower": 0.5, "gravityDir": [0, 0, 1], "dragForce": 0.4, "hitRadius": 0.02 });
            json!({ "VRMC_springBone": {
                "colliders": [{ "node": -1 }, { "node": chest, "shape": { "sphere": { "offset": [0, -0.25, 0.75], "radius": radius } } }],
                "colliderGroups": [{ "colliders": [0, 1, 7] }],
                "springs": [{ "joints": cord.iter().map(joint).collect::<Vec<_>>(), "colliderGroups": [0] }, { "joints": [] }],
            }})
        })
    };
    let old = avatar(|chest, cord| {
        json!({ "VRM": { "secondaryAnimation": {
            "colliderGroups": [{ "node": chest, "colliders": [{ "offset": { "x": 0, "y": -0.25, "z": -0.75 }, "radius": 0.15 }] }],
            "boneGroups": [{
                "bones": [cord[0]], "stiffiness": 1, "gravityPower": 0.5, "gravityDir": { "x": 0, "y": 0, "z": -1 },
                "dragForce": 0.4, "hitRadius": 0.02, "center": -1, "colliderGroups": [0],
            }],
        }}})
    });
    assert_eq!(moved(&old, &[SPRINGS]), ["cord.0", "cord.1"]);
    let shoved = shoved();
    let tip = |avatar: &Character| {
        let played = on(avatar, &shoved, &[SPRINGS]).played;
        played.track("chest")[0].inv_mul(&played.track("cord.2")[0]).translation.vector
    };
    // Each bone of a player's cord rests along the sum of the gravity and the stiffness, which follows the bone before.
    let first = 0.5f32.atan();
    let second = (first.sin() + 0.5).atan2(first.cos());
    let free = tip(&new(0.0)) - Vector::z() * 0.5;
    assert_near(free.z.atan2(-free.y).to_degrees(), first.midpoint(second).to_degrees(), 2.0, "slant, degrees");
    let stopped = tip(&new(0.15));
    assert_near((stopped - Vector::new(0.0, -0.25, 0.75)).norm(), 0.17, 0.005, "from the collider, m");
    assert_under((tip(&old) - stopped).norm(), 0.001, "between the versions, m");
}

#[test]
fn each_bone_of_a_vrm_spring_bends_on_the_one_before_at_any_frame_rate() {
    const SPEED: f32 = 0.5;
    const DRAG: f32 = 0.4;
    let mut hero = Dressing::hero();
    let down = [0.0, -0.08, 0.0];
    let cord = hero.chain("chest", "cord", &[[0.0, 0.0, 0.6], down, down, down, down]);
    let joints: Vec<Value> =
        cord.iter().map(|node| json!({ "node": node, "stiffness": 1, "dragForce": DRAG })).collect();
    hero.0["extensions"] = json!({ "VRMC_springBone": { "springs": [{ "joints": joints }] } });
    let hero = hero.character();
    let gliding = statue(|time| 100.0 * SPEED * time);
    for rate in [24.0, 30.0, 120.0] {
        let played = at_rate(&hero, &gliding, &[SPRINGS], (rate, false)).played;
        let [before, now] = [2, 3].map(|second| second * rate as usize);
        let speed = (played.path("cord.0")[now] - played.path("cord.0")[before]).norm();
        // At a steady speed, the drag across a bone balances the stiffness, which pulls along the bone before it.
        let mut slant = 0.0f32;
        for bone in 0..4 {
            slant = (DRAG * speed + slant.sin()).atan2(slant.cos());
            let [start, end] = [bone, bone + 1].map(|node| played.path(&format!("cord.{node}"))[now]);
            let found = (start.x - end.x).atan2(start.y - end.y);
            assert_near(found.to_degrees(), slant.to_degrees(), 1.5, &format!("bone {bone} at {rate}, degrees"));
        }
    }
}

#[test]
fn a_vrm_spring_does_not_feel_its_centre() {
    let swing = |has_centre: bool| {
        let avatar = avatar(|chest, cord| {
            let joints: Vec<Value> = cord.iter().map(|node| json!({ "node": node })).collect();
            json!({ "VRMC_springBone": { "springs": [{ "joints": joints, "center": has_centre.then_some(chest) }] } })
        });
        widest(&swings(&on(&avatar, sample("run"), &[SPRINGS]), "cord.1", "chest"))
    };
    assert!(swing(false) > 20.0 && swing(true) < 0.5);
}

#[test]
fn the_clips_of_a_file_key_the_same_channels() {
    let file = tempfile::Builder::new().suffix(".glb").tempfile().unwrap();
    let motions = [options(&recipe(&[SPRINGS])).unwrap(), Options::default()]
        .map(|options| HERO.retarget(sample("walk"), &options).unwrap());
    HERO.save(&motions, file.path()).unwrap();
    let clips = channels(&fs::read(file.path()).unwrap());
    assert!(clips[0] == clips[1] && clips[1].contains("ponytail.01 Rotation"));
}

#[test]
fn an_unknown_bone_or_a_senseless_number_is_refused_with_its_line() {
    let refused = |keys: &str, words: &[&str]| {
        assert_refused(&format!("[[edit]]\n{SPRINGS}\n{keys}"), &[&["line 3"], words].concat())
    };
    refused("chains = [\"ponytial.01\"]", &["chains of springs", "the nearest is ponytail.01"]);
    refused("soft = [\"head\"]", &["part of the body"]);
    refused("except = [\"cape*\"]", &["cape*"]);
    refused("cloth = [\"ponytail.01\"]", &["one chain"]);
    refused("stiffness = -1", &["the nearest is 0"]);
    refused("radius = 40", &["radius of springs"]);
    refused("wind = [0, 0, 9000]", &["wind of springs"]);
    refused("damping = nan", &[]);
    let nested = "[[edit]]\nop = \"append\"\ntake = \"mocap/run.bvh\"\nedit = [{ op = \"springs\" }]";
    assert_refused(nested, &["line 4", "finished clip"]);
}
