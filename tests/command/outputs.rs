//! No output takes the place of somebody's work, and nothing stale passes for current.

use std::fs;

use crate::project::{Project, assert_says};
use serde_json::Value;

/// Each way of making a file whose name the program chooses, with that name.
const CHOSEN: [(&str, &str); 9] = [
    ("run.bvh hero.gltf", "out/run.glb"),
    ("run.bvh hero.gltf --format gltf", "out/run.gltf"),
    ("run.bvh hero.gltf --format vrma", "out/run.vrma"),
    ("mocap hero.gltf -o clips/ --fps 10", "clips/run.glb"),
    ("run.bvh --skeleton walk.bvh", "out/run.bvh"),
    ("preview hero.gltf", "out/hero.html"),
    ("compose stroll.toml hero.gltf", "out/stroll.glb"),
    ("skin hero.gltf --range 0..0.1 -o pose.obj", "pose_0002.obj"),
    ("skin hero.gltf --range 0..0.1 -o pose.glb", "pose_0002.glb"),
];

fn with_graph() -> Project {
    let project = Project::new();
    let graph = "duration = 1\n[clip.walk]\ntake = 'mocap/walk.bvh'\n[state.go]\nclip = 'walk'";
    project.write("stroll.toml", graph);
    project
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect()
}

/// Changes the last digit of a file, which keeps its size and its layout.
fn retouched(mut file: Vec<u8>) -> Vec<u8> {
    *file.iter_mut().rfind(|byte| byte.is_ascii_digit()).unwrap() ^= 1;
    file
}

/// The file as version 0.1.0 wrote it, which is without its seal.
fn unsealed(file: &[u8]) -> Vec<u8> {
    if let Ok(mut glb) = gltf::Glb::from_slice(file) {
        glb.json = unsealed(glb.json.trim_ascii_end()).into();
        return glb.to_vec().unwrap();
    }
    let text = str::from_utf8(file).unwrap();
    if let Some((hierarchy, motion)) = text.split_once("}\nMOTION\n") {
        return format!("{}\n}}\nMOTION\n{motion}", hierarchy.trim_end()).into();
    }
    let seal = &text[text.find("retarget-crc32-").unwrap()..][..23];
    let settings = [r#","extras":{"seal":"@"}"#, r#","seal":"@""#, "<!-- @ -->\n", "# @\n"];
    settings.iter().fold(text.to_owned(), |text, setting| text.replace(&setting.replace('@', seal), "")).into()
}

#[test]
fn a_chosen_name_replaces_only_an_unchanged_output() {
    let project = with_graph();
    for (command, output) in CHOSEN {
        project.run(command, 0);
        let written = project.read(output);
        for work in [retouched(written.clone()), project.read("rigs/hero.gltf"), project.read("mocap/walk.bvh")] {
            project.write(output, &work);
            assert_says(&project.run(command, 1).err, &[&format!("error: {output}: "), "is kept", "--force"]);
            assert!(project.read(output) == work, "{command}");
        }
        project.run(&format!("{command} --force"), 0);
        assert!(project.read(output) == written, "{command}");
        // It is known by its bytes, not by its time or the journal.
        project.write(output, &written);
        fs::remove_file(project.path("clips/.retarget-journal")).ok();
        project.run(command, 0);
    }
}

#[test]
fn an_output_of_the_first_version_is_replaced_unless_another_program_has_saved_it() {
    let project = with_graph();
    for (command, output) in CHOSEN {
        project.run(command, 0);
        let written = project.read(output);
        let old = unsealed(&written);
        assert!(old.len() < written.len());
        project.write(output, &old);
        project.run(command, 0);
        assert!(project.read(output) == written, "{command}");
        project.write(output, [&old[..], b"\n# mine"].concat());
        project.run(command, 1);
    }
    project.write("out/run.gltf", serde_json::to_string_pretty(&project.json("rigs/hero.gltf")).unwrap());
    project.run("run.bvh hero.gltf --format gltf", 1);
}

#[test]
fn a_raw_take_in_the_output_folder_is_kept_and_the_other_clips_go_on() {
    let project = Project::new();
    project.write("lib/walk.bvh", project.read("mocap/walk.bvh"));
    project.write("s.bvh", project.read("mocap/walk.bvh"));
    let printed = project.run("mocap --skeleton s.bvh -o lib/ --report r.json", 1);
    assert_says(&printed.out, &["1 converted, 1 failed"]);
    assert!(project.read("lib/walk.bvh") == project.read("mocap/walk.bvh") && project.path("lib/run.bvh").exists());
    assert_eq!(names(&project.json("r.json")["failed"]), ["walk"]);
}

#[test]
fn a_named_file_is_replaced_unless_it_is_read_only() {
    let project = Project::new();
    project.write("mine.glb", "work");
    project.run("run.bvh hero.gltf -o mine.glb", 0);
    let written = project.read("mine.glb");
    let mut permissions = project.path("mine.glb").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("mine.glb"), permissions).unwrap();
    assert_says(&project.run("walk.bvh hero.gltf -o mine.glb", 1).err, &["mine.glb", "read-only"]);
    assert!(written.starts_with(b"glTF") && project.read("mine.glb") == written);
}

#[test]
fn a_corrected_map_is_kept() {
    let project = Project::new();
    project.run("inspect walk.bvh --write-map map.toml", 0);
    project.run("inspect hero.gltf --write-map map.toml", 0);
    let written = project.text("map.toml");
    let corrected = written.replace("# [limits]", "[limits]");
    project.write("map.toml", &corrected);
    assert_says(&project.run("inspect hero.gltf --write-map map.toml", 1).err, &["map.toml", "changed", "--force"]);
    assert_eq!(project.text("map.toml"), corrected);
    project.run("inspect hero.gltf --write-map map.toml --force", 0);
    assert_eq!(project.text("map.toml"), written);
    project.write("map.toml", unsealed(written.as_bytes()));
    project.run("inspect hero.gltf --write-map map.toml", 0);
}

#[test]
fn a_report_never_replaces_a_list() {
    let project = Project::new();
    for (list, character) in [("mocap/run.bvh", "hero.gltf"), ("", "hero.gltf"), ("mocap/run.bvh", "gone.glb")] {
        project.write("l.json", list);
        assert_says(&project.run(&format!("@l.json {character} --report l.json"), 1).err, &["would overwrite"]);
        assert_eq!(project.text("l.json"), list);
    }
}

#[test]
fn a_failure_takes_no_clip_out_of_a_shared_file() {
    let project = Project::new();
    project.write("mocap/jog.bvh", project.read("mocap/run.bvh"));
    project.run("mocap hero.gltf -o moves.glb", 0);
    let whole = project.read("moves.glb");
    project.write("mocap/jog.bvh", "HIERARCHY");
    for takes in ["mocap", "run.bvh gone/*.bvh"] {
        let printed = project.run(&format!("{takes} hero.gltf -o moves.glb"), 1);
        assert_says(&printed.err, &["moves.glb: the earlier file is kept", "\"jog\"", "--force"]);
        assert!(project.read("moves.glb") == whole && !printed.out.contains("wrote"));
    }
    project.run("mocap hero.gltf -o moves.glb --force", 1);
    assert_eq!(names(&project.json("moves.glb")["animations"]), ["run", "walk"]);
    // The bad take has no clip left to lose, so it holds the others up no longer.
    project.run("mocap hero.gltf -o moves.glb --fps 10", 1);
    assert_eq!(project.json("moves.glb")["animations"][0]["extras"]["frameRate"], 10.0);
}

#[test]
fn the_reports_tell_of_a_run_in_which_nothing_was_converted() {
    let project = Project::new();
    project.write("bad.bvh", "HIERARCHY");
    for (arguments, culprit) in [
        ("bad.bvh hero.gltf", "bad.bvh"),
        ("gone/*.bvh hero.gltf", "gone/*.bvh"),
        ("run.bvh gone.glb", "gone.glb"),
        ("run.bvh hero.gltf --recipe gone.toml", "gone.toml"),
    ] {
        project.run("run.bvh hero.gltf --no-contacts --report r.json --report r.html", 0);
        project.run(&format!("{arguments} --report r.json --report r.html"), 1);
        let report = project.json("r.json");
        assert!(names(&report["clips"]).is_empty());
        assert_says(report["failed"][0]["error"].as_str().unwrap(), &[culprit]);
        assert_says(&project.text("r.html"), &["<b>1</b>Failed", culprit]);
    }
}

#[test]
fn a_shorter_sequence_removes_only_its_own_later_frames() {
    let project = Project::new();
    project.run("run.bvh hero.gltf -o pose_0100.glb", 0);
    project.run("skin hero.gltf --range 0..1 --fps 4 -o pose.glb", 0);
    project.write("pose_0003.glb", retouched(project.read("pose_0003.glb")));
    project.write("pose_00000.glb", project.read("pose_0000.glb"));
    let printed = project.run("skin hero.gltf --range 0..0.25 --fps 4 -o pose.glb", 0);
    assert_says(&printed.err, &["warning: pose_0003.glb", "warning: pose_0100.glb"]);
    let left = ["0000", "0001", "0002", "0003", "0004", "0100", "00000"];
    let left = left.map(|frame| project.path(&format!("pose_{frame}.glb")).exists());
    assert_eq!(left, [true, true, false, true, false, true, false]);
}

#[test]
fn a_texture_that_comes_back_is_news_and_until_then_one_warning() {
    let project = Project::new();
    project.write_hero("rigs/hero.gltf", |hero| hero["images"] = serde_json::json!([{"uri": "skin.png"}]));
    let run = || project.run("mocap hero.gltf --fps 10 --report r.json --report r.html", 0);
    assert_eq!(run().err.matches("skin.png").count(), 1);
    assert_says(project.json("r.json")["warnings"][0]["message"].as_str().unwrap(), &["skin.png"]);
    assert_says(&project.text("r.html"), &["skin.png"]);
    assert_says(&run().out, &["2 unchanged"]);
    project.write("rigs/skin.png", b"\x89PNG");
    assert_says(&run().out, &["2 converted"]);
}

#[test]
fn a_warning_about_the_character_is_given_once() {
    let project = Project::new();
    project.run("walk.bvh --skeleton run.bvh -o rootless.glb", 0);
    for _ in ["converted", "unchanged"] {
        let printed = project.run("mocap rootless.glb --root-motion root --fps 10", 0);
        assert_eq!(printed.err.matches("no root bone").count(), 1, "{}", printed.err);
        assert_says(&printed.err, &["warning: rootless.glb: the character has no root bone"]);
    }
}
