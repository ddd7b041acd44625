//! The skeletons of takes, all with meaningless joint names.

use mocap_retarget::{Character, Take, TakeFacts};

use super::capture::Capture;
use super::puppet::turn;
use super::{X, Y, Z, assert_planted_and_alike, joint_of};

const LIMB_ROLES: [(&str, &str); 8] = [
    ("UpperLeg", "UpLeg"),
    ("LowerLeg", "Leg"),
    ("Foot", "Foot"),
    ("Toes", "ToeBase"),
    ("Shoulder", "Shoulder"),
    ("UpperArm", "Arm"),
    ("LowerArm", "ForeArm"),
    ("Hand", "Hand"),
];

#[track_caller]
fn recognised(capture: &Capture) -> Take {
    let folder = tempfile::tempdir().unwrap();
    let (path, names) = capture.write(folder.path());
    let take = Take::open(path).unwrap();
    let inspection = take.inspection();
    let name_of = |role: &str| joint_of(&inspection, role).map_or("", |index| &names[index]);
    assert_eq!(["hips", "neck", "head"].map(name_of), ["Hips", "Neck", "Head"]);
    for (role, name) in LIMB_ROLES {
        assert_eq!(name_of(&format!("left{role}")), format!("Left{name}"));
        assert_eq!(name_of(&format!("right{role}")), format!("Right{name}"));
    }
    take
}

#[track_caller]
fn walks(capture: &Capture) -> TakeFacts {
    let take = recognised(capture);
    assert_planted_and_alike(&Character::open("rigs/hero.gltf").unwrap(), &take);
    take.inspection().take.unwrap()
}

#[test]
fn any_units() {
    for (factor, units) in [(0.01, "metres"), (1.0 / 2.54, "inches"), (10.0, "millimetres")] {
        let mut walk = Capture::walk();
        walk.scale(factor);
        assert_eq!(walks(&walk).units, Some(units));
    }
}

#[test]
fn z_up() {
    let mut walk = Capture::walk();
    walk.tip_over(turn(X, 90.0));
    assert_eq!(walks(&walk).up, "z");
}

#[test]
fn swaying_on_the_spot_with_y_forwards() {
    let mut swaying = Capture::walk();
    swaying.joints.iter_mut().for_each(|joint| joint.turns.iter_mut().for_each(|own| *own = own.powf(0.2)));
    for (frame, place) in swaying.get("Hips").places.iter_mut().enumerate() {
        *place = [0.0, 95.0, 10.0 * (0.05 * frame as f32).sin().powi(3)].into();
    }
    swaying.tip_over(turn(X, -90.0));
    assert_eq!(recognised(&swaying).inspection().take.unwrap().up, "-z");
}

#[test]
fn a_zero_pose_that_is_a_heap() {
    let mut walk = Capture::walk();
    for (index, joint) in walk.joints.clone().iter().enumerate().filter(|(_, joint)| !joint.name.is_empty()) {
        walk.reorient(&joint.name, turn([X, Y, Z][index % 3], 47.0 * index as f32));
    }
    assert!(!walks(&walk).has_neutral_pose);
}

#[test]
fn a_still_root_with_or_without_channels() {
    let mut walk = Capture::walk();
    walk.get("Hips").parent = "Root".into();
    walk.add("Root", "", [0.0; 3]);
    walks(&walk);
    walk.get("Root").turns.clear();
    walks(&walk);
}

#[test]
fn no_end_sites() {
    let mut walk = Capture::walk();
    walk.joints.retain(|joint| !joint.name.is_empty());
    walks(&walk);
}

#[test]
fn end_sites_as_joints() {
    let mut walk = Capture::walk();
    for end in walk.joints.clone().iter().filter(|joint| joint.name.is_empty()) {
        walk.add(&format!("{}End", end.parent), &end.parent, end.offset);
    }
    walk.joints.retain(|joint| !joint.name.is_empty());
    walks(&walk);
}

#[test]
fn twist_joints_in_the_chain() {
    for share in [0.25, 0.5, 0.7] {
        let mut walk = Capture::walk();
        for next in ["Leg", "Foot", "ForeArm", "Hand"] {
            walk.split(&format!("Left{next}"), share);
            walk.split(&format!("Right{next}"), share);
        }
        walks(&walk);
    }
}

#[test]
fn still_joints_on_top_of_the_sockets() {
    for share in [0.2, 0.35, 0.65, 0.8] {
        let mut walk = Capture::walk();
        for side in ["Left", "Right"] {
            for next in ["Leg", "Foot", "ForeArm", "Hand"] {
                walk.split(&format!("{side}{next}"), share);
            }
            walk.split(&format!("{side}Arm"), 1.0);
        }
        recognised(&walk);
    }
}

#[test]
fn props_as_joints() {
    let mut walk = Capture::walk();
    walk.add("Sword", "RightHand", [-8.0, -2.0, 0.0]);
    walk.add("Blade", "Sword", [0.0, 0.0, 45.0]);
    walk.add("", "Blade", [0.0, 0.0, 45.0]);
    walk.add("Pack", "Spine2", [0.0, 10.0, -15.0]);
    walk.add("Flag", "Pack", [0.0, 80.0, -5.0]);
    walk.add("", "Flag", [0.0, 20.0, 0.0]);
    walks(&walk);
}

#[test]
fn a_pasted_t_pose() {
    let mut walk = Capture::walk();
    walk.joints.iter_mut().filter_map(|joint| joint.turns.first_mut()).for_each(|first| *first = turn(X, 0.0));
    assert_eq!(walks(&walk).dropped_frames, 1);
}

#[test]
fn a_single_frame() {
    let take = recognised(&Capture { frames: 1, ..Capture::walk() });
    Character::open("rigs/hero.gltf").unwrap().retarget(&take, &Default::default()).unwrap();
}

#[test]
fn lying_all_through() {
    for degrees in [-90.0, 90.0] {
        let mut lying = Capture::walk();
        lying.joints.iter_mut().for_each(|joint| joint.turns.iter_mut().for_each(|own| *own = own.powf(0.2)));
        lying.tip_over(turn(X, degrees));
        lying.get("Hips").places.fill([0.0, 10.0, 0.0].into());
        assert_eq!(recognised(&lying).inspection().take.unwrap().up, "y");
    }
}
