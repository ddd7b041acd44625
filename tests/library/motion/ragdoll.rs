//! The ragdoll op, which makes a body fall.

use std::fs;

use mocap_retarget::{Character, Fault, Map, WarningKind};

use super::dressing::Dressing;
use super::edits::{assert_refused, edited, edited_take, options, recipe, unedited};
use super::springs::{at_rate, degrees, on};
use super::{Bvh, HERO, Outcome, Vector, Z, assert_near, assert_under, mean, most, sample, worst};

const LIMP: &str = "op = \"ragdoll\", from = 1";
const BONES: [&str; 8] = ["pelvis", "chest", "head", "forearm.L", "hand.R", "thigh.R", "shin.L", "foot.R"];

/// Runs an op on a mesh: a strip 4 m wide along Z, through some points `[z, y]`.
fn over(profile: &[[f32; 2]], run: impl FnOnce(&str) -> Outcome<'static>) -> Outcome<'static> {
    let file = tempfile::Builder::new().suffix(".obj").tempfile().unwrap();
    let corners = profile.iter().map(|[z, y]| format!("v -2 {y} {z}\nv 2 {y} {z}\n"));
    let faces = (1..profile.len()).map(|at| format!("f {} {} {} {}\n", 2 * at - 1, 2 * at + 1, 2 * at + 2, 2 * at));
    fs::write(file.path(), corners.chain(faces).collect::<String>()).unwrap();
    let outcome = run(&format!("mesh = {:?}", file.path()));
    // This reads the mesh again.
    outcome.exact();
    outcome
}

fn last(outcome: &Outcome, node: &str) -> Vector {
    outcome.played.path(node).pop().unwrap()
}

#[track_caller]
fn assert_lies_still(outcome: &Outcome) {
    assert_under(worst(&outcome.report().after.sinking_cm), 1.0, "sinking, cm");
    for bone in BONES {
        let [.., before, end] = outcome.exact().track(bone)[..] else { panic!() };
        assert_under((end.translation.vector - before.translation.vector).norm() * 30.0, 0.005, "last speed, m/s");
        assert_under(degrees(&before.rotation, &end.rotation) * 30.0, 2.0, "last turn, degrees a second");
    }
    assert!(outcome.motion.warnings().is_empty(), "{:?}", outcome.motion.warnings());
}

#[test]
fn a_fall_out_of_a_run_goes_on_forwards_and_ends_still_above_the_floor() {
    for from in [0.8, 1.0, 1.2, 1.4] {
        let fall = edited("run", &[&format!("op = \"ragdoll\", from = {from}")]);
        assert_lies_still(&fall);
        assert!(
            last(&fall, "head").y < 0.25
                && last(&fall, "pelvis").z > fall.played.path("pelvis")[super::frame(from)].z + 0.5
        );
    }
}

#[test]
fn a_body_in_free_flight_falls_at_g() {
    let pit = [[-9.0, -40.0], [9.0, -40.0]];
    let fall = over(&pit, |mesh| edited("idle", &[&format!("{LIMP}, duration = 2.5, {mesh}")]));
    let heights = fall.played.path("chest");
    assert_eq!(heights.len(), 106);
    assert_near((2.0 * heights[75].y - heights[45].y - heights[105].y) / 9.81, 1.0, 0.01, "acceleration, of g");
}

#[test]
fn the_clip_is_untouched_until_the_fall_and_has_no_pop_there() {
    let (run, fall) = (unedited("run"), edited("run", &[LIMP]));
    for bone in BONES.into_iter().chain(["ponytail.04"]) {
        let (whole, path) = (run.exact().path(bone), fall.exact().path(bone));
        assert_under(most((0..=30).map(|frame| (whole[frame] - path[frame]).norm())), 1e-5, "before the fall, m");
        let jolt = |path: &[Vector], frame: usize| (path[frame + 1] + path[frame - 1] - path[frame] * 2.0).norm();
        assert_under(jolt(&path, 30), most((5..60).map(|frame| jolt(&whole, frame))), &format!("jolt of {bone}, m"));
    }
}

#[test]
fn a_fall_is_not_blamed_on_the_take() {
    let fall = edited("run", &[LIMP]);
    assert_under(mean(&fall.report().after.sliding_cm_s.feet), 1.0, "sliding, cm/s");
    let flaws: Vec<_> = Fault::ALL.iter().filter_map(|fault| fault.of(fall.report())).collect();
    assert!(flaws.iter().all(|flaw| !flaw.is_noticeable()), "{flaws:?}");
    assert!(fall.motion.contacts().iter().all(|span| span.end < 1.05));
    assert_near(fall.report().contact.carried_share, unedited("run").report().contact.carried_share, 0.1, "carried");

    let beyond = "op = \"pin\", joint = \"leftHand\", position = [9, 9, 9], from = 2.5, to = 2.6, ease = 0.2";
    assert!(!edited("run", &[beyond]).motion.warnings().is_empty());
    assert!(edited("run", &[LIMP, beyond]).motion.warnings().is_empty());
}

#[test]
fn physics_runs_last_in_any_order_and_gives_the_same_bytes() {
    let mirror = "op = \"mirror\"";
    let springs = "op = \"springs\"";
    let fall = edited("run", &[mirror, LIMP, springs]);
    assert!(fall.bytes == edited("run", &[springs, LIMP, mirror]).bytes);
    assert_lies_still(&fall);
}

#[test]
fn a_hit_throws_the_body_its_way() {
    for (joint, push) in [("head", -Vector::z()), ("chest", Vector::x()), ("leftHand", Vector::z())] {
        let impulse: [f32; 3] = (push * 200.0).into();
        let fall = edited("idle", &[&format!("{LIMP}, joint = \"{joint}\", impulse = {impulse:?}")]);
        assert_lies_still(&fall);
        assert!(last(&fall, "chest").dot(&push) > 0.8, "{joint}: {}", last(&fall, "chest"));
    }
}

#[test]
fn limbs_do_not_pass_through_the_trunk() {
    for (joint, impulse) in [("leftHand", "[-60, 0, 0]"), ("rightLowerArm", "[80, 20, 0]")] {
        let fall = edited("idle", &[&format!("{LIMP}, joint = \"{joint}\", impulse = {impulse}")]);
        assert_under(worst(&fall.report().after.penetration_cm), 3.0, "penetration, cm");
    }
}

#[test]
fn the_floor_bears_a_sword_in_the_hand() {
    let mut hero = Dressing::hero();
    let sword = hero.chain("hand.R", "sword", &[[0.0, 0.05, 0.0], [0.0, 0.0, 0.7]]);
    [0.0, 0.7].into_iter().for_each(|along| hero.flesh(&sword[..1], [0.0, 0.0, along]));
    hero.flesh(&sword[..1], [0.05, 0.05, 0.1]);
    let hero = hero.character();
    for (name, hit) in [("run", "[0, 0, 0]"), ("idle", "[0, 0, 150]"), ("idle", "[-150, 0, 0]")] {
        let fall = on(&hero, sample(name), &[&format!("{LIMP}, impulse = {hit}")]);
        assert_lies_still(&fall);
        assert_under(most(fall.played.path("sword.1").iter().map(|tip| -tip.y)), 0.01, "depth of the tip, m");
    }
}

#[test]
fn a_body_falls_down_the_stairs_and_lies_on_them() {
    let height = |z: f32| -0.18 * ((z - 0.6) / 0.28).ceil().clamp(0.0, 12.0);
    let edges = (0..12).flat_map(|step| [0, 1].map(|down| [0.6 + 0.28 * step as f32, -0.18 * (step + down) as f32]));
    let stairs: Vec<[f32; 2]> = [[-2.0, 0.0]].into_iter().chain(edges).chain([[9.0, height(9.0)]]).collect();
    let fall = over(&stairs, |mesh| edited("run", &[&format!("op = \"ragdoll\", from = 0.3, {mesh}")]));
    assert_lies_still(&fall);
    for bone in BONES {
        assert!(fall.played.path(bone).iter().all(|place| place.y > height(place.z)), "{bone} is in the stairs");
    }
    let hips = last(&fall, "pelvis");
    assert!(hips.y < -0.3 && hips.y < height(hips.z) + 0.45);
}

#[test]
fn a_cycle_in_place_falls_with_the_speed_that_it_would_have() {
    let mut run = Bvh::sample("run");
    let speed = (run.rows[run.rows.len() - 1][Z] - run.rows[0][Z]) / 3.0;
    run = run.edit(|time, row| row[Z] -= speed * time);
    let fall = edited_take(&run, &[LIMP]);
    assert!(!fall.report().contact.in_place && !fall.motion.is_loop());
    assert!(last(&fall, "pelvis").z > fall.played.path("pelvis")[30].z + 0.5);
    assert_lies_still(&fall);
}

#[test]
fn a_fall_ends_well_at_any_rate_and_size_and_from_either_end() {
    for (rate, from) in [(12.0, "1"), (120.0, "1"), (30.0, "0"), (30.0, "\"100%\"")] {
        let fall = at_rate(&HERO, sample("run"), &[&format!("op = \"ragdoll\", from = {from}")], (rate, true));
        let is_met = fall.motion.warnings().iter().all(|warning| warning.kind != WarningKind::Unmet);
        assert!(last(&fall, "head").y < 0.3 && is_met, "{rate} {from}");
    }
    for factor in [0.01, 100.0] {
        let mut hero = Dressing::hero();
        hero.scale(factor);
        let hero = hero.character();
        let fall = hero.retarget(sample("run"), &options(&recipe(&[LIMP])).unwrap()).unwrap();
        assert!((2.0..6.0).contains(&fall.duration()));
        assert_under(worst(&hero.measure(&fall).unwrap().after.sinking_cm), 1.0, "sinking, cm");
    }
}

#[test]
fn the_limits_of_a_map_hold_in_a_fall() {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    fs::write(file.path(), "[limits]\nleftLowerLeg = { bend = [0, 40] }\n").unwrap();
    let hero = Character::open_with("rigs/hero.gltf", &Map::open(file.path()).unwrap()).unwrap();
    let played = on(&hero, sample("idle"), &[LIMP]).played;
    let [left, right] = ["L", "R"].map(|side| most(played.knee(side).into_iter().map(|(bend, _)| bend)));
    assert!(left < 43.0 && right > 60.0, "{left}, {right}");
}

#[test]
fn a_senseless_fall_is_refused_with_its_line() {
    let refused = |keys: &str, words: &[&str]| assert_refused(&format!("[[edit]]\nop = \"ragdoll\"\n{keys}"), words);
    refused("", &["line 1", "no from"]);
    refused("from = 60", &["line 3", "outside the clip"]);
    refused("from = 1\njoint = \"haed\"\nimpulse = [1, 0, 0]", &["line 4", "the nearest is head"]);
    refused("from = 1\njoint = \"head\"", &["line 4", "add impulse"]);
    refused("from = 1\nimpulse = [0, 0, 1e5]", &["line 4", "impulse of ragdoll"]);
    refused("from = 1\nfriction = -1", &["line 4", "the nearest is 0"]);
    refused("from = 1\nduration = -2", &["line 4", "duration of ragdoll"]);
}
