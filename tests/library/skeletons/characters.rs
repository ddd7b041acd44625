//! The skeletons of characters. None has joint names unless its test says so.

use mocap_retarget::{Character, CharacterFacts, Joint, Map, Options, Take};

use super::puppet::{Puppet, turn};
use super::{X, Y, Z, assert_planted_and_alike, joint_of};

const LEG: [&str; 4] = ["leftUpperLeg", "leftLowerLeg", "leftFoot", "leftToes"];
const ARM: [&str; 3] = ["leftUpperArm", "leftLowerArm", "leftHand"];
const TRUNK: [&str; 5] = ["hips", "spine", "chest", "neck", "head"];
/// Each long bone, and the joint at its end.
const LONG_BONES: [(&str, &str); 4] = [(LEG[0], LEG[1]), (LEG[1], LEG[2]), (ARM[0], ARM[1]), (ARM[1], ARM[2])];

#[track_caller]
fn opened(puppet: &Puppet) -> Character {
    Character::open(puppet.write(tempfile::tempdir().unwrap().path())).unwrap()
}

/// Opens a puppet, and checks that each role went to the joint called so, or to none if there is none.
#[track_caller]
fn recognised(puppet: &Puppet) -> Character {
    let character = opened(puppet);
    let inspection = character.inspection();
    let nodes = puppet.nodes();
    let mut wrong = Vec::new();
    for role in Puppet::human().nodes().into_iter().map(|joint| joint.name) {
        let found = joint_of(&inspection, &role).map(|index| nodes.get(index).map_or("armature", |joint| &joint.name));
        let has_numbered_spine = nodes.iter().any(|joint| joint.name == "spine0");
        let is_open = has_numbered_spine && TRUNK[1..3].contains(&role.as_str());
        if !is_open && found != nodes.iter().map(|joint| joint.name.as_str()).find(|&name| name == role) {
            wrong.push(format!("{role} is {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
    character
}

#[track_caller]
fn walks(puppet: &Puppet) -> CharacterFacts {
    let character = recognised(puppet);
    assert_planted_and_alike(&character, &Take::open("mocap/walk.bvh").unwrap());
    character.inspection().character.unwrap()
}

/// The names of some joints, leaving out any on the right side.
fn names(puppet: &Puppet, joints: &[Joint]) -> Vec<String> {
    joints.iter().filter_map(|joint| Some(puppet.joints.get(joint.index)?.name.clone())).collect()
}

fn rooted() -> Puppet {
    let mut puppet = Puppet::human();
    puppet.helper("root", "", [0.0; 3]).hang("hips", "root");
    puppet
}

#[test]
fn t_pose_a_pose_and_arms_down() {
    for degrees in [0.0, -45.0, -85.0] {
        walks(Puppet::human().bend("leftUpperArm", turn(Z, degrees)));
    }
}

#[test]
fn names_that_mislead() {
    let label =
        |name: &str| name.replace("Leg", "#").replace("Arm", "Leg").replace('#', "Arm").replace("head", "spine");
    recognised(&Puppet { label, ..Puppet::human() });
}

#[test]
fn names_with_the_sides_swapped() {
    let label = |name: &str| name.replace("left", "#").replace("right", "left").replace('#', "right");
    recognised(&Puppet { label, ..Puppet::human() });
}

#[test]
fn facing_any_way() {
    for degrees in [180.0, 90.0, -41.0] {
        let facing = walks(&Puppet { turn: turn(Y, degrees), ..Puppet::human() }).facing;
        assert!((facing - degrees).to_radians().cos() > 0.999, "{facing}");
    }
}

#[test]
fn a_posed_rest_over_a_clean_bind_pose() {
    let mut puppet = Puppet::human();
    for (name, axis, degrees) in [(LEG[0], X, -35.0), (LEG[1], X, 50.0), (ARM[0], Z, -60.0), (ARM[1], Y, -80.0)] {
        puppet.get(name).turn = turn(axis, degrees);
    }
    assert!(walks(&puppet).uses_bind_pose);
}

#[test]
fn a_body_that_leans_at_rest() {
    for lean in [turn(X, 15.0), turn(X, -25.0), turn(Z, 15.0)] {
        walks(&Puppet { turn: lean, ..Puppet::human() });
    }
}

#[test]
fn one_to_eight_spine_joints() {
    for count in 1..=8 {
        let mut puppet = Puppet::human();
        let top = format!("spine{}", count - 1);
        puppet.joints.retain(|joint| !TRUNK[1..3].contains(&joint.name.as_str()));
        puppet.chain("spine", "hips", [0.0, 1.06, 0.0], [0.0, 0.4 / count as f32, 0.0], count, 0.11);
        walks(puppet.hang("neck", &top).hang("leftShoulder", &top));
    }
}

#[test]
fn no_neck_hands_toes_or_clavicles() {
    let mut bare = Puppet::human();
    for name in ["neck", "leftHand", "leftToes", "leftShoulder"] {
        walks(Puppet::human().remove(name));
        bare.remove(name);
    }
    walks(&bare);
}

#[test]
fn the_animation_of_a_character_without_hands_is_a_take() {
    let handless = opened(Puppet::human().remove("leftHand"));
    let folder = tempfile::tempdir().unwrap();
    let walk = handless.retarget(&Take::open("mocap/walk.bvh").unwrap(), &Options::default()).unwrap();
    let path = folder.path().join("walk.glb");
    handless.save(&[walk], &path).unwrap();
    assert_planted_and_alike(&opened(&Puppet::human()), &Take::open(path).unwrap());
}

#[test]
fn no_knees_or_elbows() {
    let mut puppet = Puppet::human();
    for name in LEG[1..].iter().chain(&ARM[1..]).chain(&["leftShoulder"]) {
        puppet.remove(name);
    }
    recognised(&puppet);
}

#[test]
fn detached_feet() {
    walks(rooted().hang("leftFoot", "root"));
}

#[test]
fn feet_under_their_ik_controls() {
    walks(rooted().copy(&["leftFoot"], "Ik", "root").hang("leftFoot", "leftFootIk"));
}

#[test]
fn ik_targets_follow_their_limbs_and_poles_stay() {
    let mut puppet = rooted();
    puppet.helper("targets", "root", [0.0; 3]).copy(&["leftFoot"], "Ik", "targets").copy(
        &["leftHand"],
        "Ik",
        "targets",
    );
    puppet.helper("leftKneePole", "root", [0.1, 0.5, 0.5]).helper("leftElbowPole", "root", [0.47, 1.43, -0.4]);
    assert_eq!(names(&puppet, &walks(&puppet).helpers), ["leftFootIk", "leftHandIk"]);
}

#[test]
fn whole_ik_and_fk_copies_of_the_limbs() {
    let mut puppet = rooted();
    for suffix in ["Ik", "Fk"] {
        puppet.copy(&LEG, suffix, "hips").copy(&ARM, suffix, "leftShoulder");
    }
    puppet.joints.reverse();
    walks(&puppet);
}

/// The skinned trunk, legs and arms are separate branches, and the limbs hang from a copy of the trunk without skin.
fn under_controls() -> Puppet {
    let mut puppet = rooted();
    puppet.helper("torso", "root", [0.0, 1.0, 0.0]).copy(&TRUNK, "Org", "torso");
    puppet.copy(&["leftShoulder"], "Org", "chestOrg").copy(&ARM, "Org", "leftShoulderOrg").copy(&LEG, "Org", "hipsOrg");
    puppet.hang(LEG[0], "hipsOrg").hang("leftShoulder", "chestOrg").hang(ARM[0], "leftShoulderOrg");
    for (bone, next) in LONG_BONES {
        puppet.twist(&format!("{bone}2"), bone, next, 0.5).hang(next, &format!("{bone}2"));
    }
    puppet
}

#[test]
fn limbs_in_separate_branches_under_controls() {
    walks(&under_controls());
}

#[test]
fn the_head_in_a_branch_of_its_own_too() {
    walks(under_controls().hang("neck", "chestOrg"));
}

#[test]
fn controls_that_each_carry_their_trunk_bone_are_moved() {
    let mut puppet = under_controls();
    for name in TRUNK {
        puppet.hang(name, &format!("{name}Org"));
    }
    let character = opened(&puppet);
    assert_eq!(puppet.nodes()[joint_of(&character.inspection(), "chest").unwrap()].name, "chestOrg");
    assert_planted_and_alike(&character, &Take::open("mocap/walk.bvh").unwrap());
}

#[test]
fn limbs_and_clavicles_straight_under_the_root() {
    walks(rooted().hang(LEG[0], "root").hang(ARM[0], "root").hang("leftShoulder", "root"));
}

#[test]
fn twist_bones_beside_the_chain() {
    let mut puppet = Puppet::human();
    for (bone, next) in LONG_BONES {
        puppet.twist(&format!("{bone}A"), bone, next, 0.66).twist(&format!("{bone}B"), bone, next, 0.33);
    }
    assert_eq!(walks(&puppet).twist_bones.len(), 16);
}

#[test]
fn twist_bones_in_the_chain() {
    for share in [0.2, 0.35, 0.42, 0.5, 0.6, 0.75] {
        let mut puppet = Puppet::human();
        // Far from the middle of a straight limb, only its name tells a twist bone from a joint.
        if !(0.3..0.7).contains(&share) {
            puppet.label = |name| if name.ends_with('2') { "twist".into() } else { String::new() };
        }
        for (bone, next) in LONG_BONES {
            puppet.twist(&format!("{bone}2"), bone, next, share).hang(next, &format!("{bone}2"));
        }
        assert_eq!(walks(&puppet).twist_bones.len(), 8);
    }
}

#[test]
fn a_twist_bone_in_the_chain_with_three_more_beside_it() {
    let mut puppet = Puppet::human();
    for (bone, next) in &LONG_BONES[2..] {
        for share in [0.75, 0.5, 0.25] {
            puppet.twist(&format!("{bone}{share}"), bone, next, share);
        }
        puppet.twist(&format!("{bone}2"), bone, next, 0.6).hang(next, &format!("{bone}2"));
    }
    assert_eq!(walks(&puppet).twist_bones.len(), 16);
}

#[test]
fn weights_only_on_twist_bones() {
    let mut puppet = Puppet::human();
    for (bone, next) in LONG_BONES {
        let (first, second) = (format!("{bone}A"), format!("{bone}B"));
        puppet.twist(&second, bone, next, 0.5).copy(&[bone], "A", bone).hang(&second, &first);
        puppet.get(&first).skin = std::mem::take(&mut puppet.get(bone).skin);
    }
    walks(&puppet);
}

#[test]
fn helpers_that_share_a_knee_or_an_elbow() {
    let mut puppet = Puppet::human();
    puppet.bone("leftKneeCap", LEG[1], [0.1, 0.5, 0.01], [0.1, 0.5, 0.06], 0.03);
    walks(puppet.bone("leftElbowCap", ARM[0], [0.47, 1.43, -0.01], [0.47, 1.43, -0.05], 0.03));
}

#[test]
fn a_waist_that_forks_into_an_upper_and_a_lower_body() {
    let mut puppet = rooted();
    puppet.helper("centre", "root", [0.0, 0.7, 0.0]).get("hips").parent = "centre".into();
    let skin = std::mem::take(&mut puppet.get("hips").skin);
    puppet.helper("pelvis", "hips", [0.0, 1.05, 0.0]).hang(LEG[0], "pelvis").get("pelvis").skin = skin;
    walks(&puppet);
}

#[test]
fn a_heel_bone_under_or_beside_the_foot() {
    for parent in ["leftFoot", "leftLowerLeg"] {
        walks(Puppet::human().bone("leftHeel", parent, [0.1, 0.02, -0.04], [0.1, 0.02, -0.07], 0.02));
    }
}

#[test]
fn a_heel_bone_is_not_the_toes() {
    walks(Puppet::human().remove("leftToes").bone("leftHeel", LEG[2], [0.1, 0.02, -0.04], [0.1, 0.02, -0.07], 0.02));
}

fn with_end_joints() -> Puppet {
    let mut puppet = Puppet::human();
    puppet.helper("headEnd", "head", [0.0, 1.76, 0.0]).helper("leftToesEnd", "leftToes", [0.1, 0.03, 0.2]);
    puppet.helper("leftHandEnd", "leftHand", [0.88, 1.43, 0.0]);
    puppet
}

#[test]
fn end_joints() {
    walks(&with_end_joints());
}

#[test]
fn a_skeleton_with_no_mesh() {
    recognised(&Puppet { copies: 0, ..Puppet::human() });
    recognised(&Puppet { copies: 0, ..with_end_joints() });
}

#[test]
fn a_tail_and_a_skirt() {
    let mut puppet = Puppet::human();
    puppet.chain("tail", "hips", [0.0, 0.95, -0.12], [0.0, -0.1, -0.15], 7, 0.03);
    for (name, x, z) in [("leftFront", 0.1, 0.14), ("leftSide", 0.19, 0.0), ("leftBack", 0.1, -0.14)] {
        puppet.chain(name, "hips", [x, 0.98, z], [0.2 * x, -0.3, 0.2 * z], 3, 0.05);
    }
    walks(&puppet);
}

#[test]
fn wings() {
    walks(Puppet::human().chain("leftWing", "chest", [0.08, 1.38, -0.14], [0.35, 0.12, -0.12], 3, 0.06));
}

#[test]
fn long_plaits_and_big_ears() {
    walks(Puppet::human().chain("leftPlait", "head", [0.11, 1.7, -0.06], [0.04, -0.38, -0.04], 4, 0.04));
    walks(Puppet::human().chain("leftEar", "head", [0.06, 1.75, 0.0], [0.05, 0.22, 0.0], 3, 0.05));
    walks(Puppet::human().chain("topknot", "head", [0.0, 1.75, 0.0], [0.0, 0.1, -0.12], 4, 0.07));
}

#[test]
fn a_held_sword() {
    let facts = walks(Puppet::human().bone("sword", "leftHand", [0.8, 1.41, 0.0], [0.8, -0.1, 0.4], 0.02));
    assert!(facts.floor.abs() < 0.001, "{facts:?}");
}

#[test]
fn digitigrade_legs() {
    let mut puppet = Puppet::human();
    puppet.joints.retain(|joint| !LEG.contains(&joint.name.as_str()));
    let places = [[0.1, 0.92, 0.0], [0.1, 0.6, 0.15], [0.1, 0.3, -0.12], [0.1, 0.04, 0.0], [0.1, 0.04, 0.14]];
    for ((name, parent), ends) in LEG.iter().zip(["hips"].iter().chain(&LEG)).zip(places.windows(2)) {
        puppet.bone(name, parent, ends[0], ends[1], 0.04);
    }
    walks(&puppet);
}

#[test]
fn scaled_armatures() {
    for scale in [[0.01; 3], [100.0; 3]] {
        let height = walks(&Puppet { scale, ..Puppet::human() }).height;
        assert!((height / scale[1] - 1.76).abs() < 0.01, "{height}");
    }
}

#[test]
fn an_unevenly_scaled_armature_is_recognised() {
    let character = recognised(&Puppet { scale: [1.1, 0.9, 1.0], ..Puppet::human() });
    assert!((character.inspection().character.unwrap().height - 0.9 * 1.76).abs() < 0.01);
}

#[test]
fn bones_flat_under_one_root_with_a_map_and_without() {
    let mut puppet = rooted();
    puppet.joints.iter_mut().filter(|joint| joint.name != "root").for_each(|joint| joint.parent = "root".into());
    let folder = tempfile::tempdir().unwrap();
    let path = puppet.write(folder.path());
    let map = folder.path().join("map.toml");
    walks(&puppet);

    let nodes = puppet.nodes().into_iter().enumerate().filter(|(_, joint)| joint.name != "root");
    let roles: Vec<String> = nodes.map(|(index, joint)| format!("{} = {index}", joint.name)).collect();
    std::fs::write(&map, format!("[target]\n{}", roles.join("\n"))).unwrap();
    let character = Character::open_with(path, &Map::open(map).unwrap()).unwrap();
    assert_planted_and_alike(&character, &Take::open("mocap/walk.bvh").unwrap());
}

#[test]
fn a_mirrored_armature_has_its_sides_swapped() {
    let puppet = Puppet { scale: [-1.0, 1.0, 1.0], ..Puppet::human() };
    let character = opened(&puppet);
    assert_eq!(puppet.nodes()[joint_of(&character.inspection(), "leftFoot").unwrap()].name, "rightFoot");
    assert_planted_and_alike(&character, &Take::open("mocap/walk.bvh").unwrap());
}

#[test]
fn stacked_levels_of_detail() {
    walks(&Puppet { copies: 3, ..Puppet::human() });
}

#[test]
fn rigid_meshes_with_no_skin() {
    walks(&Puppet { rigid: true, ..Puppet::human() });
}
