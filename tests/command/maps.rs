//! `inspect`, and the maps that correct what it shows.

use crate::project::{Project, assert_says};
use mocap_retarget::{Inspection, Map, WarningKind, inspect};
use serde_json::{Value, json};

/// A take of three joints in a row.
const WORM: &str = "HIERARCHY\nROOT tail\n{\nOFFSET 0 0 0\nCHANNELS 1 Xposition\nJOINT middle\n{\nOFFSET 0 1 0\n\
                    End Site\n{\nOFFSET 0 1 0\n}\n}\n}\nMOTION\nFrames: 2\nFrame Time: 0.1\n0\n1\n";

fn inspected(project: &Project, file: &str, map: &str) -> Inspection {
    project.write("map.toml", map);
    inspect(project.path(file), &Map::open(project.path("map.toml")).unwrap()).unwrap()
}

fn name_of<'a>(inspection: &'a Inspection, role: &str) -> &'a str {
    &inspection.joint(role).unwrap().name
}

fn node_named(hero: &Value, name: &str) -> usize {
    hero["nodes"].as_array().unwrap().iter().position(|node| node["name"] == name).unwrap()
}

fn rename(hero: &mut Value, old: &str, new: &str) {
    let node = node_named(hero, old);
    hero["nodes"][node]["name"] = new.into();
}

fn converted(project: &Project, arguments: &str) -> Vec<u8> {
    project.run(&format!("{arguments} -o result.glb"), 0);
    project.read("result.glb")
}

#[test]
fn inspect_tells_takes_from_characters_by_content() {
    let project = Project::new();
    project.write("take.glb", project.read("mocap/walk.bvh"));
    project.write("hero.bvh", project.read("rigs/hero.gltf"));
    let printed = project.run("inspect take.glb hero.bvh", 0);
    assert_says(
        &printed.out,
        &["take.glb: a take", "centimetres", "Hips [0]", "% sure", "hero.bvh: a character", "+Z"],
    );

    let json: Value = serde_json::from_str(&project.run("inspect --json take.glb gone hero.bvh", 1).out).unwrap();
    assert_eq!((&json[0]["kind"], &json[0]["take"]["up"]), (&json!("take"), &json!("y")));
    assert_eq!(json[1]["roles"][0], json!({ "role": "hips", "joint": { "index": 1, "name": "pelvis", "parent": 0 } }));
}

#[test]
fn facing_and_floor_follow_the_character() {
    let project = Project::new();
    project.write_hero("turned.gltf", |hero| {
        let quarter_turn = [0.0, 0.5f32.sqrt(), 0.0, 0.5f32.sqrt()];
        let stand =
            json!({ "rotation": quarter_turn, "translation": [0, 2, 0], "children": hero["scenes"][0]["nodes"] });
        let nodes = hero["nodes"].as_array_mut().unwrap();
        nodes.push(stand);
        hero["scenes"][0]["nodes"] = json!([nodes.len() - 1]);
    });
    let [plain, turned] =
        ["rigs/hero.gltf", "turned.gltf"].map(|file| inspected(&project, file, "").character.unwrap());
    assert!((turned.facing - 90.0).abs() < 0.1);
    assert!((turned.floor - plain.floor - 2.0).abs() < 1e-3 && (turned.height - plain.height).abs() < 1e-3);
}

#[test]
fn a_written_map_changes_nothing() {
    let project = Project::new();
    project.write_hero("nameless.gltf", |hero| {
        hero["nodes"].as_array_mut().unwrap().iter_mut().for_each(|node| node["name"] = "".into());
    });
    project.write_hero("awkward.gltf", |hero| {
        for (old, new) in [("hand.R", "hand.L"), ("hero", "head"), ("neck", "a\nb\x7f"), ("spine", r#"'"\ # é"#)] {
            rename(hero, old, new);
        }
    });
    for files in ["walk.bvh hero.gltf", "run.bvh nameless.gltf", "run.bvh awkward.gltf"] {
        project.run(&format!("inspect {files} --write-map map.toml"), 0);
        assert!(converted(&project, files) == converted(&project, &format!("{files} --map map.toml")), "{files}");
    }
}

#[test]
fn the_limits_that_a_written_map_suggests_are_valid() {
    let project = Project::new();
    project.run("inspect hero.gltf --write-map map.toml", 0);
    let limits = project.text("map.toml").split_once("# [limits]").unwrap().1.replace("# ", "");
    inspected(&project, "rigs/hero.gltf", &format!("[limits]{limits}"));
}

#[test]
fn swapping_the_sockets_swaps_the_limbs() {
    let project = Project::new();
    let map = "[source]\nleftUpperArm = 'RightArm'\nrightUpperArm = 'LeftArm'\n\
               [target]\nleftUpperLeg = 'thigh.R'\nrightUpperLeg = 'thigh.L'";
    assert_eq!(name_of(&inspected(&project, "mocap/run.bvh", map), "leftHand"), "RightHand");
    assert_eq!(name_of(&inspected(&project, "rigs/hero.gltf", map), "leftToes"), "toe.R");
    assert!(converted(&project, "run.bvh hero.gltf") != converted(&project, "run.bvh hero.gltf --map map.toml"));
}

#[test]
fn a_removed_joint_is_missing_and_gets_no_keys() {
    let project = Project::new();
    let inspection = inspected(&project, "rigs/hero.gltf", "[target]\nleftToes = false\nneck = false\nhead = false");
    assert_eq!(inspection.missing, ["neck", "head", "leftToes"]);
    assert_eq!(inspection.warnings, []);

    converted(&project, "run.bvh hero.gltf --map map.toml");
    let result = project.json("result.glb");
    let channels = result["animations"][0]["channels"].as_array().unwrap();
    let has_keys = |name| channels.iter().any(|channel| channel["target"]["node"] == node_named(&result, name));
    assert!(has_keys("toe.R") && !has_keys("toe.L") && !has_keys("head"));
}

#[test]
fn missing_parts_are_warnings_until_a_map_confirms_them() {
    let project = Project::new();
    project.write_hero("stiff.gltf", |hero| {
        let roles = [("hips", "pelvis"), ("leftUpperLeg", "thigh.L"), ("rightUpperLeg", "thigh.R")];
        let roles = roles.into_iter().chain([("leftUpperArm", "upper_arm.L"), ("rightUpperArm", "upper_arm.R")]);
        let bones: Value = roles.map(|(role, name)| (role, json!({ "node": node_named(hero, name) }))).collect();
        hero["extensions"] = json!({ "VRMC_vrm": { "humanoid": { "humanBones": bones } } });
    });
    let warnings = inspected(&project, "stiff.gltf", "").warnings;
    assert!(warnings.iter().all(|warning| warning.kind == WarningKind::Skeleton));
    assert_says(&format!("{warnings:?}"), &["no left knee and no right knee", "no left elbow", "no head"]);

    project.run("inspect stiff.gltf --write-map all.toml", 0);
    assert_eq!(project.run("inspect stiff.gltf --map all.toml", 0).err, "");
}

#[test]
fn later_maps_win_and_keep_the_rest() {
    let project = Project::new();
    project.write("a.toml", "[source]\nup = '-X'\nleftToes = false\nrightToes = false");
    project.write("b.toml", "\u{feff}[source]\r\nLEFTTOES = 'LeftToeBase'\r\n");
    let printed = project.run("inspect run.bvh --json --map a.toml --map b.toml", 0);
    let json: Value = serde_json::from_str(&printed.out).unwrap();
    assert_eq!((&json[0]["take"]["up"], &json[0]["missing"]), (&json!("-x"), &json!(["rightToes"])));
}

#[test]
fn a_repeated_name_means_the_bone_or_is_refused() {
    let project = Project::new();
    project.write_hero("twins.gltf", |hero| {
        rename(hero, "hero", "head");
        rename(hero, "hand.R", "hand.L");
    });
    assert_eq!(inspected(&project, "twins.gltf", "[target]\nhead = 'head'").joint("head").unwrap().index, 5);
    project.write("map.toml", "[target]\nleftHand = 'hand.L'");
    assert_says(&project.run("inspect twins.gltf --map map.toml", 1).err, &["map.toml: line 2", "instead: 13, 36"]);
}

#[test]
fn an_unrecognised_skeleton_fails_but_gets_a_template() {
    let project = Project::new();
    project.write("worm.bvh", WORM);
    assert_says(&project.run("worm.bvh hero.gltf", 1).err, &["worm.bvh", "not a humanoid", "--write-map"]);
    assert_says(&project.run("inspect worm.bvh --write-map map.toml", 1).err, &["not a humanoid"]);
    assert_says(&project.text("map.toml"), &["[source]", "# leftUpperLeg = \"\"", "# tail [0]\n#   middle [1]\n"]);
    Map::open(project.path("map.toml")).unwrap();
}

#[test]
fn a_map_is_written_whole_and_over_no_input() {
    let project = Project::new();
    project.write("map.toml", "[source]");
    let walk = project.read("mocap/walk.bvh");
    for (arguments, message) in [
        ("--write-map mocap/walk.bvh hero.gltf", ".toml"),
        ("walk.bvh run.bvh --write-map map.toml", "one take and one character"),
        ("walk.bvh gone.glb --write-map map.toml", "gone.glb"),
        ("walk.bvh --map map.toml --write-map map.toml", "would overwrite"),
    ] {
        assert_says(&project.run(&format!("inspect {arguments}"), 1).err, &[message]);
    }
    assert!(project.text("map.toml") == "[source]" && project.read("mocap/walk.bvh") == walk);
}

#[test]
fn every_mistake_names_the_map_the_line_and_a_way_out() {
    let project = Project::new();
    for (map, cause, help) in [
        ("[source]\nhead = Head", "not valid TOML", "head = \"Head\""),
        ("[source]\nhead = 5\nhead = 5", "not valid TOML", "each role once"),
        ("[source]\nhead = 5\nHead = 5", "already given on line 2", "keep one"),
        ("\n[sorce]", "not a table of a map", "nearest is source"),
        ("head = 5", "outside any table", "[target]"),
        ("target = 5", "not a table", "square brackets"),
        ("[source]\nleftHnad = 5", "not a role", "nearest is leftHand"),
        ("[source]\nupp = 'z'", "not a role", "nearest is up"),
        ("[source]\nup = 'w'", "not an axis", "\"-z\""),
        ("[target]\nup = 'z'", "only a take", "[source]"),
        ("[source]\nhead = true", "not a joint", "or false"),
        ("[source]\nhead = -1", "not a joint", "its index"),
        ("[source]\nhead = 1.5", "not a joint", "its index"),
        ("[target]\nhips = false", "cannot do without hips", "name its joint"),
        ("[source]\nhead = 'Haed'", "run.bvh has no joint named \"Haed\"", "nearest is \"Head\""),
        ("[target]\nleftFoot = 'Foot.L'", "hero.gltf has no joint", "nearest is \"foot.L\""),
        ("[target]\nhead = 999", "no joint with the index 999", "nearest is hero"),
        ("[target]\nneck = 'head'\nhead = 5", "both neck and head", "its own joint"),
        ("[limits.lowrLeg]", "not a role", "nearest is lowerLeg"),
        ("[limits.toes]", "cannot be limited", "limits apply to"),
        ("[limits]\nhead = 5", "not a table", "square brackets"),
        ("[limits.head]\ntwsit = [0, 1]", "not a limit of head", "nearest is twist"),
        ("[limits.lowerLeg]\nswing = 5", "which has bend", "choices are bend"),
        ("[limits.lowerLeg]\nbend = [90, 0]", "minimum above its maximum", "degrees"),
        ("[limits.lowerLeg]\nbend = 90", "not two angles", "degrees"),
        ("[limits.head]\ntwist = [0, 1, 2]", "not two angles", "degrees"),
        ("[limits.head]\ntwist = [0, 181]", "not two angles", "degrees"),
        ("[limits.head]\ntwist = [-inf, 0]", "not two angles", "degrees"),
        ("[limits.head]\nswing = nan", "from 0 to 180", "degrees"),
        ("[limits.head]\nswing = -1", "from 0 to 180", "degrees"),
    ] {
        project.write("map.toml", map);
        let place = format!("error: map.toml: line {}: ", map.lines().count());
        assert_says(&project.run("run.bvh hero.gltf --map map.toml", 1).err, &[&place, cause, help]);
        assert!(!project.path("out").exists());
    }
}
