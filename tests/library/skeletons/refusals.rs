//! What is no humanoid is refused with advice, and what is absurd does no harm.

use mocap_retarget::{Character, ErrorKind, Options, Take};

use super::capture::Capture;
use super::puppet::Puppet;

#[track_caller]
fn assert_refused(puppet: &Puppet) {
    let error = Character::open(puppet.write(tempfile::tempdir().unwrap().path())).err().expect("it was accepted");
    assert_eq!(error.kind(), ErrorKind::Unrecognised);
    assert!(error.to_string().contains("--write-map"), "{error}");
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
