//! A scene of two skinned characters, each of which is an actor.

use serde_json::{Value, json};

use crate::formats::{gap, on_hero};
use crate::project::{Project, assert_says};

/// Writes scene.gltf, with the heroes Ann and Bob. In `duet` she walks while he runs, and in `solo` only he runs.
fn scene() -> Project {
    let project = Project::new();
    project.run("walk.bvh run.bvh hero.gltf -q --trim 0..1 --fps 30 -o moves.gltf", 0);
    let mut file = project.json("moves.gltf");
    let count = file["nodes"].as_array().unwrap().len() as u64;
    let shift = |index: &mut Value| *index = (index.as_u64().unwrap() + count).into();
    let shift_all =
        |list: Option<&mut Value>| list.into_iter().flat_map(|list| list.as_array_mut().unwrap()).for_each(shift);

    let mut nodes = file["nodes"].as_array().unwrap().clone();
    for mut node in nodes.clone() {
        shift_all(node.get_mut("children"));
        node.get_mut("skin").into_iter().for_each(|skin| *skin = 1.into());
        nodes.push(node);
    }
    let [mut skin, mut roots] = [&file["skins"][0], &file["scenes"][0]["nodes"]].map(Value::clone);
    nodes.push(json!({ "name": "Ann", "children": roots }));
    shift_all(skin.get_mut("joints"));
    shift_all(Some(&mut roots));
    nodes.push(json!({ "name": "Bob", "children": roots, "translation": [2, 0, 0] }));
    file["nodes"] = nodes.into();
    file["skins"].as_array_mut().unwrap().push(skin);
    file["scenes"][0]["nodes"] = json!([2 * count, 2 * count + 1]);

    let [mut duet, mut solo] = [0, 1].map(|index| file["animations"][index].clone());
    solo["channels"].as_array_mut().unwrap().iter_mut().for_each(|channel| shift(&mut channel["target"]["node"]));
    for mut channel in solo["channels"].as_array().unwrap().clone() {
        let samplers = duet["samplers"].as_array_mut().unwrap();
        samplers.push(solo["samplers"][channel["sampler"].as_u64().unwrap() as usize].clone());
        channel["sampler"] = (samplers.len() - 1).into();
        duet["channels"].as_array_mut().unwrap().push(channel);
    }
    let named = |name, all: &Value| json!({ "name": name, "samplers": all["samplers"], "channels": all["channels"] });
    file["animations"] = json!([named("duet", &duet), named("solo", &solo)]);
    project.write("scene.gltf", file.to_string());
    project
}

#[test]
fn a_batch_gives_a_clip_for_each_actor_that_moves_in_each_animation() {
    let project = scene();
    assert_eq!(project.run("scene.gltf hero.gltf -q -o all/", 0).err, "");
    assert_eq!(std::fs::read_dir(project.path("all/scene")).unwrap().count(), 3);
    project.run("moves.gltf hero.gltf -q -o alone/", 0);
    for (clip, alone) in [("duet_Ann", "walk"), ("duet_Bob", "run"), ("solo", "run")] {
        let [clip, alone] = [format!("all/scene/{clip}.glb"), format!("alone/moves/{alone}.glb")];
        let gap = gap(&on_hero(&project, &clip), &on_hero(&project, &alone));
        assert!(gap < 0.005, "{clip}: {gap}");
    }
    project.run("scene.gltf hero.gltf -q -o one/ --animation duet --actor 2", 0);
    assert_eq!(project.read("one/duet_Bob.glb"), project.read("all/scene/duet_Bob.glb"));
    assert_says(&project.run("scene.gltf hero.gltf --actor Cy", 1).err, &["\"Cy\"", "1 \"Ann\"", "2 \"Bob\""]);
    assert_says(&project.run("walk.bvh hero.gltf --actor 2", 0).err, &["no second humanoid"]);
    let shown = project.run("inspect scene.gltf --animation solo", 0).out;
    assert_says(&shown, &["1 Ann (still), 2 Bob (shown here)"]);
}

#[test]
fn recipes_second_takes_and_graphs_choose_an_actor() {
    let project = scene();
    let take = "take = 'scene.gltf'\nanimation = 'duet'";
    let convert = "scene.gltf hero.gltf --recipe r.toml";
    let edit = "run.bvh hero.gltf --recipe r.toml";
    let state = "duration = 0.5\n[state.go]\nclip = 'a'\n[clip.a]";
    for (table, arguments) in [
        ("[[clip]]\nname = 'a'", convert),
        ("[[edit]]\nop = 'append'", edit),
        ("[[edit]]\nop = 'layer'\nmask = 'spine'", edit),
        (state, "compose r.toml hero.gltf"),
    ] {
        project.write("r.toml", format!("{table}\n{take}\n"));
        assert_says(&project.run(arguments, 1).err, &["2 actors", "the key actor"]);
        let outputs = ["'Bob'", "2", "1"].map(|actor| {
            project.write("r.toml", format!("{table}\n{take}\nactor = {actor}\n"));
            project.run(&format!("{arguments} -o a.glb"), 0);
            project.read("a.glb")
        });
        assert!(outputs[0] == outputs[1] && outputs[0] != outputs[2], "{table}");
    }
    project.write("r.toml", "\nactor = true");
    assert_says(&project.run(convert, 1).err, &["line 2", "a name in quotes, or a number"]);
}
