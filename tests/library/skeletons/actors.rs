//! Files with several skeletons, which are never mixed into one body.

use std::path::Path;

use mocap_retarget::{Character, Map, Options, ReadOptions, Recipe, Take};
use nalgebra::Vector3;

use super::capture::Capture;
use super::puppet::turn;
use super::{X, Y};

fn walk() -> Capture {
    Capture { frames: 40, ..Capture::walk() }
}

/// Another performer, a metre away, who stoops and is smaller.
fn stooper() -> Capture {
    let mut other = walk();
    other.scale(0.9);
    other.get("Spine").turns.iter_mut().for_each(|own| *own *= turn(X, 30.0));
    other.get("Hips").places.iter_mut().for_each(|place| place.x += 100.0);
    other
}

fn statue() -> Capture {
    let mut statue = walk();
    statue.joints.iter_mut().for_each(|joint| joint.turns.fill(turn(Y, 0.0)));
    statue.get("Hips").places.fill([0.0, 95.0, 0.0].into());
    statue
}

/// Several skeletons in one take: each with a root of its own, or all under one.
fn together(bodies: &[Capture], root: &str) -> Capture {
    let mut all = Capture { joints: Vec::new(), frames: bodies[0].frames };
    if !root.is_empty() {
        all.add(root, "", [0.0; 3]);
    }
    for (index, body) in bodies.iter().enumerate() {
        let own = |name: &str| if name.is_empty() { String::new() } else { format!("{name}{index}-") };
        for mut joint in body.joints.clone() {
            joint.parent = if joint.parent.is_empty() { root.to_owned() } else { own(&joint.parent) };
            joint.name = own(&joint.name);
            all.joints.push(joint);
        }
    }
    all
}

fn opened(capture: &Capture) -> Take {
    Take::open(capture.write(tempfile::tempdir().unwrap().path()).0).unwrap()
}

fn actor(path: &Path, actor: &str, map: &Map) -> mocap_retarget::Result<Take> {
    let mut options = ReadOptions::default();
    options.actor = Some(actor.to_owned());
    Take::read(path, map, &options)
}

/// Asserts that a take moves every joint of the hero to within a millimetre of where a lone performer's does.
#[track_caller]
fn assert_performs(take: &Take, alone: &Capture) {
    let hero = Character::open("rigs/hero.gltf").unwrap();
    let paths = |take| hero.joint_paths(&hero.retarget(take, &Options::default()).unwrap()).unwrap();
    let alone = opened(alone);
    let (found, expected) = (paths(take), paths(&alone));
    for (found, expected) in found.values().flatten().zip(expected.values().flatten()) {
        assert!((Vector3::from(*found) - Vector3::from(*expected)).norm() < 1e-3, "{found:?} for {expected:?}");
    }
    assert_eq!(take.warnings(), alone.warnings());
}

#[test]
fn a_still_skeleton_is_passed_over() {
    for root in ["", "Scene"] {
        for (bodies, moving) in [([statue(), walk()], 2), ([walk(), statue()], 1)] {
            let take = opened(&together(&bodies, root));
            assert_performs(&take, &walk());
            let inspection = take.inspection();
            assert_eq!((take.name(), inspection.actor, inspection.actors.len()), ("take", Some(moving), 2));
        }
    }
}

#[test]
fn each_moving_actor_is_a_clip_and_none_is_guessed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _) = together(&[walk(), statue(), stooper()], "Scene").write(folder.path());
    let clips = Recipe::default().clips(&path).unwrap();
    let [(first, _), (second, _)] = &clips[..] else { panic!("{} clips", clips.len()) };
    assert_performs(first, &walk());
    assert_performs(second, &stooper());
    for wanted in ["3", second.name()] {
        assert_performs(&actor(&path, wanted, &Map::default()).unwrap(), &stooper());
    }
    let error = Take::open(&path).unwrap_err();
    assert_eq!(error.cause(), format!("the file has 2 actors: 1 {:?}, 3 {:?}", first.name(), second.name()));
    assert!(actor(&path, "4", &Map::default()).unwrap_err().help().unwrap().contains("(still)"));
}

#[test]
fn a_map_names_an_actors_joints_as_the_file_does() {
    let folder = tempfile::tempdir().unwrap();
    let (path, names) = together(&[walk(), stooper()], "").write(folder.path());
    let neck = names.iter().position(|name| name == "Neck1-").unwrap();
    for choice in [neck.to_string(), format!("'j{neck}'")] {
        let map = Map::from_text(&format!("[source]\nneck = false\nhead = {choice}")).unwrap();
        let head = |take: Take| names[take.inspection().joint("head").unwrap().index].as_str();
        assert_eq!(head(Take::open_with(&path, &map).unwrap()), "Neck1-");
        assert_eq!(head(actor(&path, "2", &map).unwrap()), "Neck1-");
        assert_eq!(head(actor(&path, "1", &map).unwrap()), "Head0-");
    }
}

#[test]
fn a_skeleton_and_the_controls_that_drive_it_are_one_actor() {
    assert_performs(&opened(&together(&[walk(), walk()], "Scene")), &walk());
}

#[test]
fn the_halves_of_one_body_are_no_actors() {
    let mut halves = walk();
    halves.add("Pelvis", "Hips", [0.0; 3]);
    for leg in ["LeftUpLeg", "RightUpLeg"] {
        halves.get(leg).parent = "Pelvis".into();
    }
    for (strand, x) in [("LeftSkirt", 14.0), ("RightSkirt", -14.0)] {
        halves.add(strand, "Pelvis", [x, 12.0, 0.0]);
        halves.add(&format!("{strand}Middle"), strand, [x / 4.0, -15.0, 0.0]);
        halves.add("", &format!("{strand}Middle"), [x / 4.0, -15.0, 0.0]);
    }
    let take = opened(&halves);
    assert_eq!(take.inspection().actors, []);
    assert_performs(&take, &walk());
}

#[test]
fn two_upper_bodies_are_two_actors() {
    let folder = tempfile::tempdir().unwrap();
    let bodies = [walk(), stooper()].map(|mut body| {
        body.remove("LeftUpLeg");
        body.remove("RightUpLeg");
        body
    });
    let (path, _) = together(&bodies, "").write(folder.path());
    assert_performs(&actor(&path, "2", &Map::default()).unwrap(), &bodies[1]);
}
