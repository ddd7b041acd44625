//! One motion through each format that is read or written.

use std::collections::BTreeMap;

use crate::project::{Project, assert_says};
use mocap_retarget::{Align, Character, Map, Options, Take};
use nalgebra::{Isometry3, UnitQuaternion, Vector3};
use serde_json::json;

/// By node, and then by frame, in metres.
type Paths = BTreeMap<usize, Vec<[f32; 3]>>;

fn paths(character: &Character, take: &Take) -> Paths {
    character.joint_paths(&character.retarget(take, &Options::default()).unwrap()).unwrap()
}

/// Where the joints of the hero are when it plays a file.
pub fn on_hero(project: &Project, take: &str) -> Paths {
    paths(&Character::open("rigs/hero.gltf").unwrap(), &Take::open(project.path(take)).unwrap())
}

/// The greatest distance between two results, in metres.
pub fn gap(a: &Paths, b: &Paths) -> f32 {
    assert!(a.values().zip(b.values()).all(|(a, b)| a.len() == b.len()));
    let places = a.values().flatten().zip(b.values().flatten());
    places.map(|(&a, &b)| (Vector3::from(a) - Vector3::from(b)).norm()).fold(0.0, f32::max)
}

/// Each joint's path in a BVH file by its name, as an independent reader sees it.
pub fn played(bvh: &bvh_anim::Bvh) -> BTreeMap<String, Vec<Vector3<f32>>> {
    let mut paths: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for row in bvh.frames() {
        let mut world: Vec<Isometry3<f32>> = Vec::new();
        for joint in bvh.joints() {
            let joint = joint.data();
            let mut local = Isometry3::identity();
            local.translation.vector = <[f32; 3]>::from(*joint.offset()).into();
            for channel in joint.channels() {
                let kind = channel.channel_type();
                let value = row.as_slice()[channel.motion_index()];
                if kind.is_rotation() {
                    local.rotation *= UnitQuaternion::new(Vector3::ith(kind.axis() as usize, value.to_radians()));
                } else {
                    local.translation.vector[kind.axis() as usize] = value;
                }
            }
            world.push(joint.parent_index().map_or(local, |parent| world[parent] * local));
            paths.entry(joint.name().to_string()).or_default().push(world[world.len() - 1].translation.vector);
        }
    }
    paths
}

/// A BVH take as an FBX file in text, which also has an empty animation, as many do.
#[cfg(feature = "fbx")]
pub fn as_fbx(bvh: &bvh_anim::Bvh) -> String {
    const TICKS_A_SECOND: f64 = 46_186_158_000.0;
    let frames = bvh.frames().count();
    let rate = bvh.frame_time().as_secs_f64().recip().round();
    let array = |values: Vec<String>| format!("*{} {{\na: {}\n}}", values.len(), values.join(","));
    let times = array((0..frames).map(|frame| (frame as f64 / rate * TICKS_A_SECOND).round().to_string()).collect());
    let mut objects =
        "AnimationStack: 1, \"AnimStack::Take 001\", \"\" {\n}\nAnimationStack: 2, \"AnimStack::walk\", \"\" {\n}\n\
        AnimationLayer: 3, \"AnimLayer::\", \"\" {\n}\n"
            .to_owned();
    let mut links = "C: \"OO\",3,2\n".to_owned();
    for (index, joint) in bvh.joints().enumerate() {
        let joint = joint.data();
        let id = 100 * (index + 1);
        let turns = joint.channels().iter().map(|channel| channel.channel_type()).filter(|kind| kind.is_rotation());
        let axes: String = turns.rev().map(|kind| &kind.as_str()[..1]).collect();
        let order = ["XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX"].iter().position(|known| *known == axes).unwrap();
        let node = |id: usize, name: &str, [x, y, z]: [f32; 3]| {
            format!(
                "Model: {id}, \"Model::{name}\", \"LimbNode\" {{\nProperties70: {{\nP: \"RotationActive\", \"bool\", \"\", \"\",1\n\
                P: \"RotationOrder\", \"enum\", \"\", \"\",{order}\nP: \"Lcl Translation\", \"Lcl Translation\", \"\", \"A\",{x},{y},{z}\n}}\n}}\n"
            )
        };
        objects += &node(id, &joint.name().to_string(), (*joint.offset()).into());
        links += &format!("C: \"OO\",{id},{}\n", joint.parent_index().map_or(0, |parent| 100 * (parent + 1)));
        if let Some(&end) = joint.end_site() {
            objects += &node(id + 1, &format!("{}_End", joint.name()), end.into());
            links += &format!("C: \"OO\",{},{id}\n", id + 1);
        }
        for (channels, group) in joint.channels().chunks(3).zip([id + 10, id + 20]) {
            let property = if channels[0].channel_type().is_rotation() { "Rotation" } else { "Translation" };
            objects += &format!("AnimationCurveNode: {group}, \"AnimCurveNode::\", \"\" {{\n}}\n");
            links += &format!("C: \"OO\",{group},3\nC: \"OP\",{group},{id}, \"Lcl {property}\"\n");
            for (channel, curve) in channels.iter().zip(group + 1..) {
                let values =
                    array(bvh.frames().map(|row| row.as_slice()[channel.motion_index()].to_string()).collect());
                objects += &format!(
                    "AnimationCurve: {curve}, \"AnimCurve::\", \"\" {{\nKeyTime: {times}\nKeyValueFloat: {values}\n\
                    KeyAttrFlags: *1 {{\na: 4\n}}\nKeyAttrDataFloat: *4 {{\na: 0,0,0,0\n}}\nKeyAttrRefCount: *1 {{\na: {frames}\n}}\n}}\n"
                );
                links += &format!("C: \"OP\",{curve},{group}, \"d|{}\"\n", &channel.channel_type().as_str()[..1]);
            }
        }
    }
    format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\nGlobalSettings: {{\nProperties70: {{\n\
        P: \"TimeMode\", \"enum\", \"\", \"\",14\nP: \"CustomFrameRate\", \"double\", \"Number\", \"\",{rate}\n}}\n}}\n\
        Objects: {{\n{objects}}}\nConnections: {{\n{links}}}\n"
    )
}

#[test]
#[cfg(feature = "fbx")]
fn an_fbx_take_gives_what_its_bvh_does_under_any_name() {
    let project = Project::new();
    let fbx = as_fbx(&bvh_anim::from_bytes(project.read("mocap/walk.bvh")).unwrap());
    project.write("renamed.bvh", &fbx);
    assert_eq!(Take::animations(project.path("renamed.bvh")).unwrap(), ["walk"]);
    let gap = gap(&on_hero(&project, "renamed.bvh"), &on_hero(&project, "mocap/walk.bvh"));
    assert!(gap < 0.002, "{gap}");

    project.write("cut.fbx", &fbx[..fbx.len() / 2]);
    assert_says(&project.run("cut.fbx hero.gltf", 1).err, &["cut.fbx", "cut short"]);
    assert_says(&project.run("walk.bvh cut.fbx", 1).err, &["cut.fbx", "cut short"]);
}

#[test]
#[cfg(feature = "fbx")]
fn fbx_keys_that_are_nan_are_filled_in() {
    let project = Project::new();
    let walk = project.text("mocap/walk.bvh");
    let lost = walk.lines().rev().nth(100).unwrap();
    let marked = walk.replace(lost, &vec!["54321"; lost.split_whitespace().count()].join(" "));
    project.write("gap.fbx", as_fbx(&bvh_anim::from_bytes(marked).unwrap()).replace(",54321,", ",nan,"));
    assert_says(&project.run("gap.fbx hero.gltf", 0).err, &["NaN"]);
    let gap = gap(&on_hero(&project, "gap.fbx"), &on_hero(&project, "mocap/walk.bvh"));
    assert!(gap < 0.01, "{gap}");
}

#[test]
fn each_output_is_a_take_that_gives_the_same_motion_again() {
    let project = Project::new();
    let first = on_hero(&project, "mocap/walk.bvh");
    let hero = Character::open("rigs/hero.gltf").unwrap();
    let mut as_placed = Options::default();
    as_placed.align = Align::None;
    for name in ["walk.glb", "walk.gltf", "walk.vrma", "walk.bvh"]
        .into_iter()
        .chain(cfg!(feature = "fbx").then_some("walk.fbx"))
    {
        project.run(&format!("mocap/walk.bvh hero.gltf -q -o out/{name}"), 0);
        let again = hero.retarget(&Take::open(project.path(&format!("out/{name}"))).unwrap(), &as_placed).unwrap();
        let gap = gap(&hero.joint_paths(&again).unwrap(), &first);
        assert!(gap < 0.03, "{name}: {gap}");
    }
    assert_says(&project.run("walk.bvh hero.gltf -o a.vrm", 1).err, &["VRM avatar", ".vrma"]);
    assert_says(&project.run("mocap hero.gltf -o a.bvh", 1).err, &["one clip", "--format bvh"]);
}

#[test]
fn the_kinks_of_a_characters_own_animation_are_not_taken_for_noise() {
    let project = Project::new();
    for (option, has_skin) in [("", true), ("--animation-only", true), ("--animation-only", false)] {
        project.run(&format!("run.bvh hero.gltf -q -o keyed.gltf --fps 12 {option}"), 0);
        let mut keyed = project.json("keyed.gltf");
        let samplers = keyed["animations"][0]["samplers"].as_array_mut().unwrap();
        samplers.iter_mut().for_each(|sampler| sampler["interpolation"] = "STEP".into());
        if !has_skin {
            keyed.as_object_mut().unwrap().remove("skins");
        }
        project.write("stepped.gltf", keyed.to_string());
        assert_eq!(project.run("stepped.gltf hero.gltf -q", 0).err.contains("jitters"), !has_skin);
    }
}

#[test]
fn an_independent_reader_finds_the_joints_of_a_bvh_where_they_are_meant_to_be() {
    let project = Project::new();
    project.run("walk.bvh hero.gltf -q --format bvh", 0);
    let found = played(&bvh_anim::from_bytes(project.read("out/walk.bvh")).unwrap());
    let hero = project.json("rigs/hero.gltf");
    for (node, path) in on_hero(&project, "mocap/walk.bvh") {
        let found = &found[hero["nodes"][node]["name"].as_str().unwrap()];
        assert_eq!(found.len(), path.len());
        assert!(found.iter().zip(path).all(|(found, meant)| (found / 100.0 - Vector3::from(meant)).norm() < 2e-4));
    }
}

#[test]
fn a_bvh_skeleton_keeps_its_joints_offsets_and_channels_with_or_without_motion() {
    let project = Project::new();
    let text = project.text("mocap/walk.bvh");
    let layout = |bvh: &bvh_anim::Bvh| -> Vec<_> { bvh.joints().map(|joint| format!("{:?}", joint.data())).collect() };
    for skeleton in [&text[..], text.split_once("MOTION").unwrap().0] {
        project.write("skeleton.bvh", skeleton);
        project.run("run.bvh --skeleton skeleton.bvh -q --max-slide 1", 0);
        let written = bvh_anim::from_bytes(project.read("out/run.bvh")).unwrap();
        assert_eq!(layout(&written), layout(&bvh_anim::from_str(&text).unwrap()));

        let character = Character::of_skeleton(project.path("skeleton.bvh"), &Map::default()).unwrap();
        let joints = character.inspection().joints;
        let found = played(&written);
        for (node, path) in paths(&character, &Take::open("mocap/run.bvh").unwrap()) {
            let found = &found[&joints.iter().find(|joint| joint.index == node).unwrap().name];
            assert!(found.iter().zip(path).all(|(found, meant)| (found / 100.0 - Vector3::from(meant)).norm() < 2e-4));
        }
    }
    assert_says(&project.run("run.bvh skeleton.bvh", 1).err, &["wrong order", "--skeleton"]);
}

#[test]
fn a_folder_gives_every_animation_but_no_model_or_earlier_output() {
    let project = Project::new();
    project.run("mocap hero.gltf -q -o library/earlier.gltf", 0);
    let mut pack = project.json("library/earlier.gltf");
    for (animation, name) in pack["animations"].as_array_mut().unwrap().iter_mut().zip(["../../up", "Walk"]) {
        (animation["name"], animation["extras"]) = (name.into(), ().into());
    }
    project.write("library/pack.gltf", pack.to_string());
    project.write_hero("library/statue.gltf", |_| {});
    let written = |folder: &str| -> Vec<String> {
        let files = glob::glob(&format!("{}/**/*.glb", project.path(folder).display())).unwrap().flatten();
        files
            .map(|file| file.strip_prefix(project.path(folder)).unwrap().to_string_lossy().replace('\\', "/"))
            .collect()
    };

    project.run("library hero.gltf -q -o all/", 0);
    assert_eq!(written("all"), ["pack/Walk.glb", "pack/_.._up.glb"]);
    project.run("library/pack.gltf hero.gltf -q -o one/ --animation Walk", 0);
    assert_eq!(written("one"), ["Walk.glb"]);
    project.write("cut.toml", "[[clip]]\ntake = 'library/*'\nanimation = 'Walk'\nname = 'step'\nto = 0.5");
    project.run("library hero.gltf -q -o cut/ --recipe cut.toml", 0);
    assert_eq!(written("cut"), ["step.glb"]);
    assert_says(&project.run("library hero.gltf --animation walk", 1).err, &["pack.gltf", "nearest is \"Walk\""]);
    assert_says(&project.run("library/statue.gltf hero.gltf", 1).err, &["statue.gltf", "no animation"]);
}

#[test]
fn a_file_outside_the_characters_folder_needs_the_option() {
    let project = Project::new();
    project.write("skin.png", b"\x89PNG");
    project.write_hero("rigs/painted.gltf", |hero| hero["images"] = json!([{ "uri": "../skin.png" }]));
    project.write("trusting.toml", "fps = 30\rallow-outside-files = true\r");
    assert_says(&project.run("walk.bvh painted.gltf", 1).err, &["../skin.png", "--allow-outside-files"]);
    project.run("walk.bvh painted.gltf -q --recipe trusting.toml --allow-outside-files=false", 1);
    for option in ["--allow-outside-files", "--recipe trusting.toml"] {
        project.run(&format!("walk.bvh painted.gltf -q {option}"), 0);
        assert_eq!(project.json("out/walk.glb")["images"][0]["mimeType"], "image/png");
    }
}

#[test]
fn a_heel_bone_beside_the_foot_of_a_take_changes_nothing() {
    let project = Project::new();
    let heel = "JOINT Heel {\nOFFSET 0 -43 -3\nEnd Site {\nOFFSET 0 -4 -3\n}\n}\n";
    let with_heel = |text: String, foot: &str| text.replace(foot, &format!("{heel}{foot}"));
    let text = ["JOINT LeftFoot", "JOINT RightFoot"].into_iter().fold(project.text("mocap/walk.bvh"), with_heel);
    assert_eq!(text.matches("Heel").count(), 2);
    project.write("heels.bvh", text);
    let gap = gap(&on_hero(&project, "heels.bvh"), &on_hero(&project, "mocap/walk.bvh"));
    assert!(gap < 0.001, "{gap}");
}

#[test]
#[cfg(feature = "fbx")]
fn an_fbx_take_has_the_rate_of_its_keys_whatever_its_settings_say() {
    let project = Project::new();
    let walk = project.text("mocap/walk.bvh");
    let (head, rest) = walk.split_once("Frame Time:").unwrap();
    for rate in [30.0, 60.0, 72.0] {
        project.write("walk.bvh", format!("{head}Frame Time: {}\n{}", 1.0 / rate, rest.split_once('\n').unwrap().1));
        let fbx = as_fbx(&bvh_anim::from_bytes(project.read("walk.bvh")).unwrap());
        let unstated = fbx.replace("\"TimeMode\"", "\"Other\"").replace("\"CustomFrameRate\"", "\"Another\"");
        let mistaken = fbx.replace("\"\",14\n", "\"\",11\n");
        // An unusual rate is found only where the file states none.
        for fbx in [Some(unstated), (rate != 72.0).then_some(mistaken)].into_iter().flatten() {
            project.write("walk.fbx", fbx);
            let facts = Take::open(project.path("walk.fbx")).unwrap().inspection().take.unwrap();
            assert!((facts.rate - rate).abs() < 1e-3, "{rate}: {facts:?}");
            let gap = gap(&on_hero(&project, "walk.fbx"), &on_hero(&project, "walk.bvh"));
            assert!(gap < 0.002, "{rate}: {gap}");
        }
    }
}

#[test]
fn channels_with_pointers_move_the_nodes_as_plain_ones_do() {
    let project = Project::new();
    project.run("mocap/walk.bvh hero.gltf -q -o plain.gltf", 0);
    let mut file = project.json("plain.gltf");
    let pointing =
        |pointer: &str| json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    let channels = file["animations"][0]["channels"].as_array_mut().unwrap();
    for target in channels.iter_mut().map(|channel| &mut channel["target"]) {
        *target = pointing(&format!("/nodes/{}/{}", target["node"], target["path"].as_str().unwrap()));
    }
    for other in ["/materials/0/emissiveFactor", "/nodes/1/weights", "/nodes/1/extensions/EXT_other/rotation"] {
        channels.push(json!({ "sampler": 0, "target": pointing(other) }));
    }
    project.write("pointers.gltf", file.to_string());
    assert_eq!(gap(&on_hero(&project, "pointers.gltf"), &on_hero(&project, "plain.gltf")), 0.0);
}

#[test]
fn a_buffer_over_the_limit_is_refused_unread() {
    const BYTES: u32 = (1 << 30) + 4;
    let project = Project::new();
    let write_sparse = |name: &str, start: &[u8]| {
        project.write(name, start);
        let file = std::fs::File::options().write(true).open(project.path(name)).unwrap();
        file.set_len(start.len() as u64 + u64::from(BYTES)).unwrap();
    };
    write_sparse("large.bin", b"");
    project.write_hero("buffer.gltf", |hero| hero["buffers"][0] = json!({ "uri": "large.bin", "byteLength": BYTES }));
    project.write_hero("image.gltf", |hero| hero["images"] = json!([{ "uri": "large.bin" }]));
    let text =
        format!("{:<100}", json!({ "asset": { "version": "2.0" }, "buffers": [{ "byteLength": BYTES }] }).to_string());
    let [version, total, length, bytes] = [2, BYTES + 128, 100, BYTES].map(u32::to_le_bytes);
    write_sparse(
        "large.glb",
        &[b"glTF", &version, &total, &length, b"JSON", text.as_bytes(), &bytes, b"BIN\0"].concat(),
    );

    let assert_unread = |open: &dyn Fn() -> mocap_retarget::Result<()>| {
        let memory = allocation_counter::measure(|| assert_says(&open().unwrap_err().to_string(), &["exceed 1 GiB"]));
        assert!(memory.bytes_max < 16 << 20, "{memory:?}");
    };
    for name in ["buffer.gltf", "image.gltf", "large.glb"] {
        assert_unread(&|| Character::open(project.path(name)).map(drop));
    }
    assert_unread(&|| Take::open(project.path("large.glb")).map(drop));
    assert_unread(&|| Take::animations(project.path("large.glb")).map(drop));
    assert_unread(&|| mocap_retarget::inspect(project.path("large.glb"), &Map::default()).map(drop));
}

#[test]
fn nodes_that_a_player_could_not_tell_apart_get_the_same_new_names_in_every_output() {
    let project = Project::new();
    let names = |file: &str| -> Vec<String> {
        let nodes = project.json(file)["nodes"].as_array().unwrap().clone();
        nodes.iter().map(|node| node["name"].as_str().unwrap_or_default().to_owned()).collect()
    };
    let mut wanted = names("rigs/hero.gltf");
    let node = |name: &str| wanted.iter().position(|known| known == name).unwrap();
    let [pelvis, head, neck, left, right, chest, spine] =
        ["pelvis", "head", "neck", "shin.L", "shin.R", "chest", "spine"].map(node);
    let body = project.json("rigs/hero.gltf")["nodes"].as_array().unwrap().iter().position(|node| node["mesh"] == 0);
    let body = body.unwrap();
    project.write_hero("muddled.gltf", |hero| {
        hero["nodes"][pelvis].as_object_mut().unwrap().remove("name");
        hero["nodes"][body]["name"] = "head".into();
        // three.js drops the dot, and numbers the second thing that is called skin.
        hero["nodes"][right]["name"] = "shinL".into();
        hero["nodes"][spine]["name"] = "skin_1".into();
        hero["meshes"][0]["name"] = "skin".into();
        hero["scenes"][0]["name"] = "neck".into();
        hero["cameras"] = json!([{ "name": "chest" }, { "name": "skin" }]);
    });
    wanted[pelvis] = format!("node{pelvis}");
    for (node, name) in [(body, "head"), (right, "shinL"), (spine, "skin_1"), (chest, "chest")] {
        wanted[node] = format!("{name}_node{node}");
    }
    assert!(left < right && wanted[head] == "head" && wanted[neck] == "neck");
    for option in ["", "--drop-animations", "--animation-only"] {
        let printed = project.run(&format!("walk.bvh muddled.gltf -q -o named.gltf {option}"), 0);
        assert_eq!(names("named.gltf"), wanted);
        assert_eq!(
            printed.err.contains("take the mesh from an output"),
            option == "--animation-only",
            "{}",
            printed.err
        );
    }

    project.run("walk.bvh muddled.gltf -q -o named.gltf", 0);
    for character in ["named.gltf", "rigs/hero.gltf"] {
        assert_eq!(project.run(&format!("run.bvh {character} -q -o again.gltf --animation-only"), 0).err, "");
        assert_eq!(names("again.gltf"), names(character));
    }
}

#[test]
fn a_vrm_with_clips_comes_with_a_warning_that_names_vrma() {
    let project = Project::new();
    project.write_hero("avatar.vrm", |hero| {
        hero["extensions"] = json!({ "VRMC_vrm": { "humanoid": { "humanBones": {} } } })
    });
    let graph = "duration = 1\n[clip.walk]\ntake = 'mocap/walk.bvh'\n[state.walk]\nclip = 'walk'";
    project.write("graph.toml", graph);
    for command in [
        "walk.bvh avatar.vrm -o a.vrm",
        "mocap avatar.vrm -o all/ --format vrm",
        "compose graph.toml avatar.vrm -o b.vrm",
    ] {
        let warnings = project.run(command, 0).err;
        assert_says(&warnings, &["warning", "VRM player"]);
        assert_eq!(warnings.matches(".vrma").count(), 1, "{warnings}");
    }
    assert_eq!(project.run("walk.bvh avatar.vrm -q -o a.glb", 0).err, "");
}
