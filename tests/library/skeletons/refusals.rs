//! What is no humanoid is refused with advice, and what is absurd does no harm.

use mocap_retarget::{Character, ErrorKind, Options, Take};

use super::capture::Capture;
use super::puppet::{Puppet, turn};
use super::{X, Y};

#[track_caller]
fn assert_refused(puppet: &Puppet) {
    let error = Character::open(puppet.write(tempfile::tempdir().unwrap().path())).err().expect("it was accepted");
    assert_eq!(error.kind(), ErrorKind::Unrecognised);
    assert!(error.to_string().contains("--write-map"), "{error}");
}

/// Asserts that a body is refused for its shape: as a take in which its joints sway, and as a character on any side.
#[track_caller]
fn assert_no_humanoid(puppet: &Puppet) {
    let folder = tempfile::tempdir().unwrap();
    let nodes = puppet.nodes();
    let mut capture = Capture { joints: Vec::new(), frames: 12 };
    for (index, joint) in nodes.iter().enumerate() {
        let parent = nodes.iter().find(|other| other.name == joint.parent);
        let added = capture.add(&joint.name, &joint.parent, parent.map_or(joint.at, |parent| joint.at - parent.at));
        added.turns = (0..12).map(|frame| turn(X, 6.0 * (frame as f32 / 2.0 + index as f32).sin())).collect();
    }
    let open =
        |degrees| Character::open(Puppet { turn: turn(X, degrees), ..puppet.clone() }.write(folder.path())).err();
    for error in [Take::open(capture.write(folder.path()).0).err(), open(0.0), open(-90.0), open(90.0)] {
        let error = error.expect("it was accepted");
        assert!(error.cause().contains("not a humanoid") && error.to_string().contains("creature"), "{error}");
    }
}

#[test]
fn a_hand_is_neither_a_body_nor_an_upper_body() {
    for (fingers, has_metacarpals) in [(4, false), (4, true), (3, false)] {
        let mut hand = Puppet::empty();
        hand.bone("wrist", "", [0.0; 3], [0.0, 0.09, 0.0], 0.03);
        hand.chain("thumb", "wrist", [0.03, 0.02, 0.01], [0.022, 0.022, 0.0], 4, 0.008);
        for finger in 0..fingers {
            let (name, x) = (format!("finger{finger}-"), 0.03 - 0.02 * finger as f32);
            if has_metacarpals {
                hand.bone(&name, "wrist", [x / 2.0, 0.02, 0.0], [x, 0.09, 0.0], 0.008);
            }
            let parent = if has_metacarpals { &name } else { "wrist" };
            hand.chain(&name, parent, [x, 0.095 - x.abs() / 4.0, 0.0], [x / 10.0, 0.03, 0.0], 4, 0.008);
        }
        assert_no_humanoid(&hand);
    }
}

#[test]
fn a_robot_on_four_bent_legs() {
    let mut robot = Puppet::empty();
    robot.chain("body", "", [0.0, 0.4, -0.2], [0.0, 0.0, 0.2], 3, 0.1);
    robot.chain("mast", "body2", [0.0, 0.45, 0.3], [0.0, 0.05, 0.1], 2, 0.05);
    for (name, parent, z) in [("leftHind", "body0", -0.2), ("leftFore", "body2", 0.2)] {
        robot.bone(name, parent, [0.1, 0.4, z], [0.1, 0.2, z - 0.25], 0.03);
        robot.chain(&format!("{name}Shin"), name, [0.1, 0.2, z - 0.25], [0.0, -0.2, 0.25], 2, 0.02);
        robot.get(&format!("{name}Shin1")).skin.clear();
    }
    assert_no_humanoid(&robot);
}

#[test]
fn a_crab_with_or_without_a_jointed_shell() {
    for front in ["shell0", "shell2"] {
        let mut crab = Puppet::empty();
        crab.chain("shell", "", [0.0, 0.3, -0.2], [0.0, 0.0, 0.2], 3, 0.1);
        crab.chain("leftClaw", front, [0.1, 0.3, 0.35], [0.1, 0.05, 0.3], 3, 0.04);
        for (name, parent, z) in [("leftA", "shell0", -0.2), ("leftB", "shell0", 0.0), ("leftC", front, 0.2)] {
            crab.chain(name, parent, [0.15, 0.3, z], [0.25, -0.15, z / 2.0], 3, 0.02);
        }
        assert_no_humanoid(&crab);
    }
}

#[test]
fn wings_a_tail_and_arms_that_all_point_backwards_are_no_legs() {
    let mut puppet = Puppet::human();
    puppet.chain("leftWing", "chest", [0.08, 1.38, -0.14], [0.25, 0.0, -0.2], 3, 0.06);
    puppet.chain("tail", "hips", [0.0, 0.95, -0.12], [0.0, 0.0, -0.15], 5, 0.03);
    let character =
        Character::open(puppet.bend("leftUpperArm", turn(Y, 30.0)).write(tempfile::tempdir().unwrap().path()));
    assert_eq!(character.unwrap().inspection().missing, [""; 0]);
}

#[test]
fn a_person_on_hands_and_feet_is_no_animal() {
    let mut crawl = Capture::walk();
    crawl.joints.iter_mut().for_each(|joint| joint.turns.iter_mut().for_each(|own| *own = own.powf(0.1)));
    let bends = [("Hips", X, 90.0), ("LeftUpLeg", X, -110.0), ("RightUpLeg", X, -110.0), ("LeftLeg", X, 60.0)];
    let more = [("RightLeg", X, 60.0), ("LeftArm", Y, -90.0), ("RightArm", Y, 90.0)];
    for (name, axis, degrees) in bends.into_iter().chain(more) {
        crawl.get(name).turns.iter_mut().for_each(|own| *own = turn(axis, degrees) * *own);
    }
    let take = Take::open(crawl.write(tempfile::tempdir().unwrap().path()).0).unwrap();
    assert_eq!(take.inspection().missing, [""; 0]);
}

#[test]
fn a_prop() {
    assert_refused(Puppet::empty().bone("crate", "", [0.0; 3], [0.0, 1.0, 0.0], 0.5));
}

#[test]
fn a_snake() {
    assert_refused(Puppet::empty().chain("body", "", [0.0, 0.1, 0.0], [0.0, 0.0, 0.2], 20, 0.1));
}

#[test]
fn a_quadruped() {
    let mut dog = Puppet::empty();
    dog.chain("back", "", [0.0, 0.6, 0.0], [0.0, 0.0, 0.2], 4, 0.1);
    dog.chain("neck", "back3", [0.0, 0.65, 0.75], [0.0, 0.1, 0.1], 2, 0.07);
    dog.chain("leftHind", "back0", [0.1, 0.6, 0.0], [0.0, -0.2, 0.0], 3, 0.04);
    assert_refused(dog.chain("leftFore", "back3", [0.1, 0.6, 0.7], [0.0, -0.2, 0.0], 3, 0.04));
}

#[test]
fn a_spider() {
    let mut spider = Puppet::empty();
    spider.chain("body", "", [0.0, 0.4, -0.3], [0.0, 0.0, 0.3], 3, 0.15);
    for (name, z) in [("leftA", -0.3), ("leftB", -0.1), ("leftC", 0.1), ("leftD", 0.3)] {
        spider.chain(name, "body1", [0.15, 0.4, z], [0.3, -0.13, z], 3, 0.03);
    }
    assert_refused(&spider);
}

#[test]
fn joints_all_at_one_place() {
    let mut puppet = Puppet::human();
    puppet.joints.iter_mut().for_each(|joint| joint.at.fill(0.0));
    assert_refused(&puppet);
}

#[test]
fn huge_and_tiny_numbers_give_a_result_or_an_error() {
    let hero = Character::open("rigs/hero.gltf").unwrap();
    let walk = Take::open("mocap/walk.bvh").unwrap();
    let folder = tempfile::tempdir().unwrap();
    for factor in [0.0, 1e-30, 1e-18, 1e-9, 1e9, 1e18, 1e30] {
        let puppet = Character::open(Puppet { scale: [factor; 3], ..Puppet::human() }.write(folder.path()));
        let mut scaled = Capture { frames: 20, ..Capture::walk() };
        scaled.scale(factor);
        let take = Take::open(scaled.write(folder.path()).0);
        let on_puppet = puppet.and_then(|puppet| puppet.retarget(&walk, &Options::default()));
        let on_hero = take.and_then(|take| hero.retarget(&take, &Options::default()));
        for error in [on_puppet.err(), on_hero.err()].into_iter().flatten() {
            assert!(error.to_string().contains(folder.path().to_str().unwrap()), "{factor}: {error}");
        }
    }
}

#[test]
fn thousands_of_joints() {
    let mut hairy = Puppet::human();
    for strand in 0..150 {
        let (x, z) = (strand as f32).sin_cos();
        hairy.chain(&format!("hair{strand}-"), "head", [0.1 * x, 1.7, 0.1 * z], [0.01 * x, -0.04, 0.01 * z], 20, 0.002);
    }
    let character = Character::open(hairy.write(tempfile::tempdir().unwrap().path())).unwrap();
    assert_eq!(character.inspection().missing, [""; 0]);

    let rope = Puppet::empty().chain("rope", "", [0.0; 3], [0.0, 0.01, 0.0], 3000, 0.01).clone();
    assert!(Character::open(rope.write(tempfile::tempdir().unwrap().path())).is_err());
}
