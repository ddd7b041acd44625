//! From raw takes to a game's set of clips, and the maps that say what is a character's root and which props it uses.

use serde_json::{Value, json};

use crate::project::{Project, assert_says};

fn node(hero: &Value, name: &str) -> usize {
    hero["nodes"].as_array().unwrap().iter().position(|node| node["name"] == name).unwrap()
}

#[test]
fn the_proposed_recipe_gives_cycles_in_phase_and_is_never_written_over() {
    let project = Project::new();
    project.write("mocap/run [1].bvh", project.read("mocap/run.bvh"));
    let mut inspect = project.command("inspect mocap/walk.bvh --write-recipe set.toml");
    let printed = String::from_utf8(inspect.arg("mocap/run [1].bvh").output().unwrap().stdout).unwrap();
    assert_says(&printed, &["walk ", "run ", " m/s", "set.toml"]);

    project.write("set.toml", project.text("set.toml").replace("walk_1", "stroll"));
    project.run("mocap hero.gltf --recipe set.toml -o set/ -q", 0);
    for name in ["stroll", "run_1"] {
        let extras = project.json(&format!("set/{name}.glb"))["animations"][0]["extras"].clone();
        assert_eq!([&extras["loop"], &extras["rootMotion"]], [&json!(true), &json!("root")]);
        assert_eq!(extras["events"][0], json!({ "name": "footstep", "part": "left foot", "time": 0.0 }));
    }
    assert_says(&project.run("inspect walk.bvh --write-recipe set.toml", 1).err, &["set.toml", "--force"]);
    assert_says(&project.run("inspect hero.gltf --write-recipe none.toml", 1).err, &["at least one take"]);
    assert_says(&project.text("set.toml"), &["stroll"]);
}

#[test]
fn an_armature_that_is_called_root_is_the_root_and_a_map_can_name_another() {
    let project = Project::new();
    for (name, map) in [("root", ""), ("Armature", "root = 'Armature'")] {
        project.write_hero("rig.gltf", |hero| {
            let (root, hips) = (node(hero, "root"), node(hero, "pelvis"));
            let joints = hero["skins"][0]["joints"].as_array_mut().unwrap();
            joints.iter_mut().filter(|joint| **joint == root).for_each(|joint| *joint = hips.into());
            hero["nodes"][root]["name"] = name.into();
        });
        project.write("map.toml", format!("[target]\n{map}"));
        project.run("walk.bvh rig.gltf --map map.toml --root-motion root -o out.glb -q", 0);
        let (rig, out) = (project.json("rig.gltf"), project.json("out.glb"));
        assert_eq!(out["nodes"].as_array().unwrap().len(), rig["nodes"].as_array().unwrap().len());
        assert_eq!(out["animations"][0]["extras"]["rootNode"], node(&rig, name));
    }
    project.write("map.toml", "[target]\nroot = 'head'");
    assert_says(&project.run("walk.bvh rig.gltf --map map.toml", 1).err, &["line 2", "cannot be the root"]);
}

#[test]
fn a_hidden_prop_is_saved_but_neither_solved_nor_shown() {
    let project = Project::new();
    project.write_hero("armed.gltf", |hero| {
        let (hand, prop) = (node(hero, "hand.R"), hero["nodes"].as_array().unwrap().len());
        hero["nodes"].as_array_mut().unwrap().push(json!({ "name": "Doll", "mesh": 0, "scale": [0.6, 0.6, 0.6] }));
        hero["nodes"][hand]["children"].as_array_mut().unwrap().push(prop.into());
    });
    project.write("map.toml", "[target]\nhide = ['Doll']");
    let picture = |arguments: &str| {
        project.run(&format!("preview walk.bvh {arguments} --size 300 -o a.gif -q --trim 0..0.2"), 0);
        project.read("a.gif").len()
    };
    assert_eq!(picture("armed.gltf --map map.toml"), picture("hero.gltf"));
    assert_ne!(picture("armed.gltf"), picture("hero.gltf"));
    project.run("walk.bvh armed.gltf --map map.toml -o out.glb -q", 0);
    let out = project.json("out.glb");
    assert_eq!(out["nodes"][node(&out, "Doll")]["mesh"], 0);

    project.write("map.toml", "[target]\nhide = ['Dol']");
    assert_says(&project.run("walk.bvh armed.gltf --map map.toml", 1).err, &["line 2", "the nearest is \"Doll\""]);
}
