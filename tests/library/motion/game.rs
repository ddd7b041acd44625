//! What a game needs of a clip: a true root, events, and cycles that blend in phase.

use mocap_retarget::{Action, Character, Take};
use serde_json::Value;

use super::dressing::Dressing;
use super::edits::{assert_refused, options};
use super::{Bvh, HERO, Outcome, Vector, X, Z, assert_near, assert_under, ease, mean, most, sample};

const CYCLE: &str = "edit = [{ op = 'loop', foot = 'left' }]";

fn made(take: &Take, recipe: &str) -> Outcome<'static> {
    Outcome::of_take(&HERO, take, &options(recipe).unwrap())
}

fn extras(outcome: &Outcome) -> Value {
    let json: Value = serde_json::from_slice(&gltf::Glb::from_slice(&outcome.bytes).unwrap().json).unwrap();
    json["animations"][0]["extras"].clone()
}

fn number(value: &Value) -> f32 {
    value.as_f64().unwrap() as f32
}

fn travel(outcome: &Outcome) -> Vector {
    Vector::from_fn(|axis, _| number(&extras(outcome)["travel"][axis]))
}

/// The time of each event that has a name, and maybe a part.
fn times(outcome: &Outcome, name: &str, part: Option<&str>) -> Vec<f32> {
    let extras = extras(outcome);
    let events = extras["events"].as_array().unwrap().iter();
    let named = events.filter(|event| event["name"] == name && part.is_none_or(|part| event["part"] == part));
    named.map(|event| number(&event["time"])).collect()
}

/// The farthest that the root is ever turned from its rest, in degrees.
fn root_turn(outcome: &Outcome) -> f32 {
    let rest = outcome.played.rest("root").rotation;
    most(outcome.played.track("root").iter().map(|root| root.rotation.angle_to(&rest).to_degrees()))
}

/// The walk, bent to the left at a rate in degrees a second from a time on.
fn winding(from: f32, rate: f32) -> Bvh {
    let (mut last, mut place) = (None, [0.0; 2]);
    let take = Bvh::sample("walk");
    let turn = take.angles("Hips") + 1;
    take.edit(|time, row| {
        let angle = rate * (time - from).max(0.0);
        let [x, z] = last.replace([row[X], row[Z]]).map_or([0.0; 2], |[x, z]| [row[X] - x, row[Z] - z]);
        let (sin, cos) = angle.to_radians().sin_cos();
        place = [place[0] + x * cos + z * sin, place[1] + z * cos - x * sin];
        ([row[X], row[Z]], row[turn]) = (place, row[turn] + angle);
    })
}

#[test]
fn a_cycle_in_place_keeps_its_feet_planted_at_the_speed_in_its_extras() {
    let walk = made(sample("walk"), &format!("root-motion = 'in-place'\n{CYCLE}"));
    let velocity = travel(&walk) / walk.motion.duration();
    assert!(velocity.z > 0.5 && velocity.x.abs() < 0.002 && extras(&walk)["path"].is_null());
    let stance = &walk.contacts("left foot")[0];
    let path = walk.played.path("toe.L");
    let [from, to] = [0.3, 0.7].map(|share| super::frame(stance.end * share));
    let slip = (path[to] - path[from]) * 30.0 / (to - from) as f32 + velocity;
    assert_under(slip.xz().norm(), 0.02, "slip of the toe, m/s");
}

#[test]
fn the_root_of_a_straight_cycle_goes_straight_ahead_wherever_the_cycle_was_cut() {
    let take = Bvh::sample("walk");
    let turn = take.angles("Hips") + 1;
    // The pelvis is turned at the start, which must not turn a cycle that is cut later.
    let take = take.edit(|time, row| row[turn] += 40.0 * (1.0 - ease(0.0, 0.5, time))).take();
    for align in ["auto", "travel"] {
        let cycle = made(&take, &format!("root-motion = 'root'\nalign = '{align}'\n{CYCLE}"));
        let path = cycle.played.path("root");
        assert_under(most(path.iter().map(|place| (place.x - path[0].x).abs())), 0.002, "sideways, m");
        let steps: Vec<f32> = path.windows(2).map(|pair| pair[1].z - pair[0].z).collect();
        assert_under(most(steps.iter().map(|step| (step - steps[0]).abs())), 1e-4, "change of step, m");
        assert_under(root_turn(&cycle), 0.2, "turn of the root, degrees");
    }
}

#[test]
fn a_body_that_twists_over_planted_feet_does_not_turn_the_root() {
    let take = Bvh::sample("idle");
    let [hips, left, right] = ["Hips", "LeftUpLeg", "RightUpLeg"].map(|joint| take.angles(joint) + 1);
    let swing = take.edit(|time, row| {
        let turn = 40.0 * ease(0.2, 1.0, time);
        (row[hips], row[left], row[right]) = (row[hips] + turn, row[left] - turn, row[right] - turn);
    });
    let swing = made(&swing.take(), "root-motion = 'root'");
    let hips = swing.played.track("pelvis");
    assert_near(hips[0].rotation.angle_to(&hips[hips.len() - 1].rotation).to_degrees(), 40.0, 5.0, "hips, degrees");
    assert_under(root_turn(&swing), 0.2, "turn of the root, degrees");
}

#[test]
fn the_root_takes_only_what_it_is_asked_to() {
    let take = winding(1.0, 20.0).take();
    let with = |keys: &str| made(&take, &format!("root-motion = 'root'\n{keys}"));
    let (all, unturned, forwards) =
        (with(""), with("root-turn = false"), with("root-turn = false\nroot-sideways = false"));
    assert_near(number(&extras(&all)["turn"]), 80.0, 12.0, "turn, degrees");
    assert_near(number(&extras(&unturned)["turn"]), 0.0, 0.01, "turn, degrees");
    let across = |outcome: &Outcome| (outcome.played.track("root")[0].rotation.inverse() * travel(outcome)).x.abs();
    assert!(across(&unturned) > 0.3 && across(&forwards) < 1e-3);
    for other in [&unturned, &forwards] {
        let gaps = other.played.path("head").into_iter().zip(all.played.path("head")).map(|(a, b)| (a - b).norm());
        assert_under(most(gaps), 0.003, "change of the whole motion, m");
    }

    let in_place = made(&take, "root-motion = 'in-place'");
    assert_eq!(extras(&in_place)["path"].as_array().unwrap().len(), in_place.motion.frames());
}

#[test]
fn the_root_climbs_with_the_ground_if_asked_and_never_with_a_jump() {
    let hill =
        format!("edit = [{{ op = 'terrain', mesh = '{}/examples/recipes/hill.obj' }}]", env!("CARGO_MANIFEST_DIR"));
    let highest = |outcome: &Outcome| most(outcome.played.path("root").iter().map(|place| place.y));
    let climb = made(sample("walk"), &format!("root-motion = 'root'\nroot-height = true\n{hill}"));
    let top = most(climb.motion.contacts().iter().map(|contact| contact.height));
    assert!(top > 0.1 && (highest(&climb) - top).abs() < 0.05, "{top} {}", highest(&climb));
    assert_under(highest(&made(sample("walk"), &format!("root-motion = 'root'\n{hill}"))), 1e-4, "unasked, m");
    assert_under(highest(&made(sample("jump"), "root-motion = 'root'\nroot-height = true")), 1e-4, "in a jump, m");
}

#[test]
fn a_root_makes_a_cycle_in_place_travel() {
    let take = Bvh::sample("walk");
    let (start, pace) = (take.rows[0][Z], (take.rows[take.rows.len() - 1][Z] - take.rows[0][Z]) / 5.0);
    let treadmill = take.edit(|time, row| row[Z] -= start + pace * time).take();
    let moved = |outcome: &Outcome| outcome.played.path("pelvis").last().unwrap().z;
    let [hips, root] = ["hips", "root"].map(|mode| made(&treadmill, &format!("root-motion = '{mode}'")));
    assert!(moved(&hips).abs() < 0.1 && travel(&hips).z > 2.0);
    assert_near(moved(&root), travel(&hips).z, 0.1, "travel, m");
    root.assert_planted();
}

#[test]
fn a_user_can_say_that_a_clip_is_no_loop() {
    let mut take = Bvh::sample("idle");
    take.rows.extend(take.rows.clone().into_iter().rev().skip(1));
    assert!(made(&take.take(), "").motion.is_loop() && !made(&take.take(), "cycle = false").motion.is_loop());
}

#[test]
fn a_take_off_is_an_event_and_tells_when_the_body_is_in_the_air() {
    let is_airborne = |event: &&Value| event["name"] == "takeoff" && event["airborne"] == true;
    let airborne = |outcome: &Outcome| extras(outcome)["events"].as_array().unwrap().iter().filter(is_airborne).count();
    let (jump, walk) = (made(sample("jump"), ""), made(sample("walk"), ""));
    assert_eq!(times(&jump, "takeoff", Some("left foot")), [jump.contacts("left foot")[0].end]);
    assert!(airborne(&jump) > 0 && airborne(&walk) == 0 && times(&walk, "takeoff", None).len() > 4);
}

#[test]
fn a_named_event_moves_with_its_frame() {
    let edits = "edit = [{ op = 'event', name = 'hit', at = 2 }, { op = 'event', name = 'gone', at = 0.5 }, \
        { op = 'trim', from = 1 }, { op = 'speed', factor = 0.5 }, { op = 'mirror' }]";
    let outcome = made(sample("walk"), edits);
    assert_eq!((times(&outcome, "hit", None), times(&outcome, "gone", None)), (vec![2.0], vec![]));
    assert_refused("[[edit]]\nop = 'event'\nname = 'hit'\nat = 9", &["line 4", "outside"]);
}

#[test]
fn cycles_start_on_a_foot_and_are_in_phase_on_any_character() {
    let mut giant = Dressing::hero();
    giant.scale(2.0);
    let giant: Character = giant.character();
    for (take, foot, other) in [("walk", "left", "right"), ("run", "left", "right"), ("walk", "right", "left")] {
        let options = options(&format!("edit = [{{ op = 'loop', foot = '{foot}' }}]")).unwrap();
        let [own, giants] = [&*HERO, &giant].map(|hero| hero.retarget(sample(take), &options).unwrap());
        assert_eq!((own.frames(), own.choices()), (giants.frames(), giants.choices()));
        let cycle = Outcome::of_motion(&HERO, own);
        assert_eq!(times(&cycle, "footstep", Some(&format!("{foot} foot"))), [0.0]);
        let [halfway] = times(&cycle, "footstep", Some(&format!("{other} foot")))[..] else { panic!("not one stride") };
        assert_near(halfway / cycle.motion.duration(), 0.5, 0.05, "phase of the other foot");
    }
}

#[test]
fn a_cycle_has_the_speed_and_the_duration_that_it_is_given() {
    for (keys, speed, duration) in [
        ("speed = 1.1", Some(1.1), None),
        ("duration = 0.8", None, Some(0.8)),
        ("speed = 0.5, duration = 1.2", Some(0.5), Some(1.2)),
    ] {
        let cycle = made(sample("walk"), &format!("edit = [{{ op = 'loop', foot = 'left', {keys} }}]"));
        speed.into_iter().for_each(|speed| assert_near(number(&extras(&cycle)["speed"]), speed, 0.005, keys));
        duration.into_iter().for_each(|duration| assert_near(cycle.motion.duration(), duration, 1e-4, keys));
        assert!(cycle.motion.is_loop() && times(&cycle, "footstep", Some("left foot")) == [0.0]);
        assert_under(mean(&cycle.report().after.sliding_cm_s.feet), 1.0, keys);
    }
    assert_refused("edit = [{ op = 'loop', speed = 9 }]", &["speed", "m/s on this character"]);
    let idle = options(CYCLE).and_then(|options| HERO.retarget(sample("idle"), &options));
    assert!(idle.unwrap_err().to_string().contains("left foot does not land"));
}

#[test]
fn each_sample_is_known_by_what_it_does() {
    for (name, action) in [
        ("idle", Action::Idle),
        ("walk", Action::Walk),
        ("run", Action::Run),
        ("jump", Action::Jump),
        ("pushup", Action::Floor),
    ] {
        let activities = sample(name).activities().unwrap();
        assert_eq!(activities.iter().map(|activity| activity.action).collect::<Vec<_>>(), [action], "{name}");
    }
    let take = Bvh::sample("walk");
    let pace = (take.rows[take.rows.len() - 1][Z] - take.rows[0][Z]) / 500.0;
    assert_near(sample("walk").activities().unwrap()[0].speed, pace, 0.05, "speed, m/s");

    let [walk, turn] = &winding(3.0, 60.0).take().activities().unwrap()[..] else { panic!("not a walk and a turn") };
    assert!((walk.action, turn.action) == (Action::Walk, Action::Turn) && (walk.to - 3.0).abs() < 0.5);
    assert_near(turn.turn_deg, 110.0, 20.0, "turn, degrees");
}
