//! The main command, as a user runs it.

use std::io;

use crate::project::{Project, assert_says};

fn animation_names(project: &Project, file: &str) -> Vec<String> {
    let json = project.json(file);
    json["animations"].as_array().unwrap().iter().map(|animation| animation["name"].as_str().unwrap().into()).collect()
}

#[test]
fn bare_names_are_found_and_the_result_goes_to_out() {
    let project = Project::new();
    let printed = project.run("walk.bvh hero.gltf", 0);
    assert_says(&printed.out, &["hero.gltf", "m tall", "walk.bvh", "Y up", "out/walk.glb"]);
    assert_eq!(printed.err, "");
    assert_eq!(animation_names(&project, "out/walk.glb"), ["walk"]);
}

#[test]
fn the_summary_gives_the_figures_of_the_report() {
    let project = Project::new();
    let printed = project.run("walk.bvh hero.gltf --report r.json", 0).out;
    let clip = &project.json("r.json")["clips"][0];
    let [before, after] = ["before", "after"].map(|when| clip[when]["sliding_cm_s"]["feet"]["mean"].as_f64().unwrap());
    assert_says(&printed, &["left foot 5", "carried for 100%", &format!("{before:.1} -> {after:.1} cm/s"), "r.json"]);
    assert_says(&printed, &["floating", "sinking", "penetration", "added jerk", "deviation", ", frame "]);
}

#[test]
fn the_report_lists_the_clips_that_were_written() {
    let project = Project::new();
    project.write("odd.bvh", project.text("mocap/run.bvh").replace("Frames: ", "Frames: 1"));
    assert_eq!(project.run("walk.bvh gone.bvh odd.bvh hero.gltf -o all.glb --report new/r.json -q", 1).out, "");
    let report = project.json("new/r.json");
    assert_eq!((&report["version"], &report["character"]), (&1.into(), &"rigs/hero.gltf".into()));
    let [walk, odd] = &report["clips"].as_array().unwrap()[..] else { panic!("{report}") };
    let keys: Vec<&str> = walk.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(
        keys.join(" "),
        "name take output frames duration loop reference worst few_contacts over_limits warnings contacts before after contact"
    );
    assert_eq!([&walk["name"], &walk["take"], &walk["output"]], ["walk", "mocap/walk.bvh", "all.glb"]);
    assert_eq!([&walk["frames"], &walk["duration"]], [151.0, 5.0]);
    assert_eq!(report["failed"][0]["take"], "gone.bvh");
    assert_eq!(odd["warnings"][0]["kind"], "file");
}

#[test]
fn the_current_folder_comes_before_the_searched_ones() {
    let project = Project::new();
    project.write("walk.bvh", "");
    assert_says(&project.run("walk.bvh hero.gltf", 1).err, &["error: walk.bvh: the file is empty"]);
    project.run("./run.bvh hero.gltf", 1);
}

#[test]
fn the_same_input_gives_the_same_bytes_and_each_option_changes_them() {
    let project = Project::new();
    let bytes = |options: &str| {
        assert_eq!(project.run(&format!("walk.bvh {options} hero.gltf --quiet"), 0).out, "");
        project.read("out/walk.glb")
    };
    let plain = bytes("");
    assert!(plain == bytes("--fps 30 --align start"));
    for options in ["--fps 24", "--fps source", "--align none", "--no-contacts"] {
        assert!(plain != bytes(options), "{options}");
    }
}

#[test]
fn a_second_take_may_be_one_animation_of_several() {
    let project = Project::new();
    project.run("walk.bvh run.bvh hero.gltf -o moves.glb", 0);
    project.write("r.toml", "[[edit]]\nop = 'append'\ntake = 'moves.glb'");
    assert_says(&project.run("run.bvh hero.gltf --recipe r.toml", 1).err, &["2 animations", "the key animation"]);
    project.write("r.toml", project.text("r.toml") + "\nanimation = 'run'");
    project.run("run.bvh hero.gltf --recipe r.toml --report r.json", 0);
    let report: serde_json::Value = serde_json::from_str(&project.text("r.json")).unwrap();
    // The run lasts 3 s. With the walk, it would last at least 6.
    assert!((4.0..5.9).contains(&report["clips"][0]["duration"].as_f64().unwrap()), "{report}");
}

#[test]
fn the_flags_for_edits_do_what_their_ops_do() {
    let project = Project::new();
    let ops = ["'trim', from = 1, to = -0.5", "'speed', factor = 1.2", "'mirror'", "'loop'"];
    project.write("r.toml", format!("edit = [{}]", ops.map(|op| format!("{{ op = {op} }}")).join(", ")));
    project.run("walk.bvh hero.gltf --recipe r.toml -o ops.glb", 0);
    project.run("walk.bvh hero.gltf --loop --mirror --speed 1.2 --trim 1..-0.5 -o flags.glb", 0);
    assert!(project.read("ops.glb") == project.read("flags.glb"));
}

#[test]
fn the_character_is_left_as_it_was() {
    let project = Project::new();
    project.write_hero("extra.gltf", |hero| hero["extras"] = serde_json::json!({ "b": [1, 2], "a": "kept" }));
    project.run("run.bvh extra.gltf -o result.gltf", 0);
    let (before, after) = (project.json("extra.gltf"), project.json("result.gltf"));
    for (key, value) in before.as_object().unwrap() {
        match key.as_str() {
            "buffers" => {}
            "accessors" | "bufferViews" => {
                assert!(after[key].as_array().unwrap().starts_with(value.as_array().unwrap()), "{key}");
            }
            _ => assert_eq!(after[key], *value, "{key}"),
        }
    }
}

#[test]
fn a_namesake_is_numbered_or_replaced() {
    let project = Project::new();
    project.run("run.bvh walk.bvh hero.gltf -o both.glb", 0);
    project.run("run.bvh both.glb -o numbered.glb", 0);
    project.run("run.bvh both.glb -o replaced.glb --replace", 0);
    assert_eq!(animation_names(&project, "both.glb"), ["run", "walk"]);
    assert_eq!(animation_names(&project, "numbered.glb"), ["run", "walk", "run_2"]);
    assert_eq!(animation_names(&project, "replaced.glb"), ["walk", "run"]);
}

#[test]
fn two_clips_never_share_an_output() {
    let project = Project::new();
    project.write("other/Run.bvh", project.read("mocap/run.bvh"));
    project.write("run.v2.bvh", project.read("mocap/run.bvh"));
    project.run("run.bvh other/Run.bvh run.v2.bvh hero.gltf -o new.d/", 0);
    for (file, name) in [("run", "run"), ("Run_2", "Run"), ("run.v2", "run.v2")] {
        assert_eq!(animation_names(&project, &format!("new.d/{file}.glb")), [name]);
    }
}

#[test]
fn a_bad_clip_is_reported_and_the_rest_go_on() {
    let project = Project::new();
    project.write("bad.bvh", "HIERARCHY\nROOT a\n{\nOFFSET x");
    let printed = project.run("bad.bvh run.bvh gone.bvh hero.gltf -o folder", 1);
    assert_says(&printed.err, &["error: bad.bvh: line 4", "error: gone.bvh"]);
    assert!(!project.path("folder/bad.glb").exists() && !project.path("folder/gone.glb").exists());
    assert_eq!(animation_names(&project, "folder/run.glb"), ["run"]);
    project.run("bad.bvh run.bvh hero.gltf -o one.glb", 1);
    assert_eq!(animation_names(&project, "one.glb"), ["run"]);
}

#[test]
fn a_failure_explains_itself_and_leaves_nothing() {
    let project = Project::new();
    project.write("examples/graph.toml", "# A graph.\n[clip.walk]\ntake = 'walk.bvh'\n");
    project.write("cut.gltf", &project.read("rigs/hero.gltf")[..500]);
    for (arguments, exit_code, message) in [
        ("gone.bvh hero.gltf", 1, "gone.bvh: cannot read it"),
        ("walk.bvh gone.glb", 1, "gone.glb: cannot read it"),
        ("walk.bvh cut.gltf", 1, "cut.gltf: "),
        ("walk.bvh hero.gltf --map gone.toml", 1, "gone.toml: cannot read it"),
        ("hero.gltf walk.bvh", 1, "wrong order"),
        ("preview examples/graph.toml hero.gltf", 1, "give a graph to `retarget compose`"),
        ("preview examples/graph.toml", 1, "give a graph to `retarget compose`"),
        ("walk.bvh hero.gltf --report out/walk.glb", 2, "must end in .json"),
        ("walk.bvh hero.gltf --recipe gone.toml", 1, "gone.toml: cannot read it"),
        ("mocap hero.gltf --reference gone.bvh", 1, "gone.bvh: cannot read it"),
        ("mocap gone.glb", 1, "gone.glb: cannot read it"),
        ("walk.bvh hero.gltf -o a.html --report ./a.html", 2, "would overwrite the output"),
        ("walk.bvh hero.gltf -j 0", 2, "1 to 1024"),
        ("walk.bvh hero.gltf --tolerance -1", 2, "from 0"),
        ("walk.bvh hero.gltf --max-slide nan", 2, "from 0"),
        ("", 2, "Usage"),
        ("walk.bvh", 2, "and then a character"),
        ("inspect", 2, "FILE"),
        ("walk.bvh hero.gltf --fast", 2, "--fast"),
        ("walk.bvh hero.gltf --fps 0", 2, "1 to 1000"),
        ("walk.bvh hero.gltf --fps nan", 2, "1 to 1000"),
        ("walk.bvh hero.gltf --align north", 2, "travel"),
        ("gone.bvh hero.gltf -o out/walk.dae", 2, "use .glb, .gltf, .fbx, .vrm, .vrma or .bvh"),
    ] {
        let printed = project.run(arguments, exit_code);
        assert_says(&printed.err, &[message]);
        assert_eq!(printed.out, "", "{arguments}");
        assert!(!project.path("out").exists(), "{arguments}");
    }
}

#[test]
fn no_input_is_overwritten() {
    let project = Project::new();
    project.write("take.glb", project.read("mocap/run.bvh"));
    project.write("bad.glb", "no take");
    project.write("map.glb", "[source]");
    project.write("take.json", project.read("mocap/run.bvh"));
    project.write("hero.json", project.read("rigs/hero.gltf"));
    for (arguments, input) in [
        ("run.bvh hero.gltf -o mocap/../rigs/hero.gltf", "rigs/hero.gltf"),
        ("take.glb hero.gltf -o .", "take.glb"),
        ("run.bvh bad.glb hero.gltf -o bad.glb", "bad.glb"),
        ("run.bvh hero.gltf --map map.glb -o map.glb", "map.glb"),
        ("run.bvh hero.json --report hero.json", "hero.json"),
        ("take.json hero.gltf --report new/../take.json", "take.json"),
    ] {
        let before = project.read(input);
        assert_says(&project.run(arguments, 1).err, &["would overwrite"]);
        assert!(project.read(input) == before, "{arguments}");
    }
}

#[test]
fn a_warning_names_its_file_and_is_no_failure() {
    let project = Project::new();
    project.write("miscounted.bvh", project.text("mocap/run.bvh").replace("Frames: ", "Frames: 1"));
    assert_says(&project.run("miscounted.bvh hero.gltf -q", 0).err, &["warning: miscounted.bvh: the header declares"]);
}

#[test]
fn control_characters_are_escaped() {
    let project = Project::new();
    project.write_hero("odd.gltf", |hero| hero["nodes"][1]["name"] = "a\x1b[2J\n\u{9b}b".into());
    assert_says(&project.run("inspect odd.gltf", 0).out, &[r"a\u001b[2J\u000a\u009bb"]);
    assert_says(&project.run("inspect odd.gltf --json", 0).out, &[r"a\u001b[2J\n\u009bb"]);
    assert_says(&project.run("a\x1b.bvh hero.gltf", 1).err, &[r"a\u001b.bvh"]);
    assert!(!project.run("walk.bvh hero.gltf --fps \x1b[2J\x07", 2).err.contains(['\x1b', '\x07']));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let project = Project::new();
    for arguments in ["run.bvh hero.gltf", "inspect hero.gltf", "--help"] {
        let (_, closed) = io::pipe().unwrap();
        let status = project.command(arguments).stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
        assert!(status.success(), "{arguments}");
    }
}

#[test]
fn every_example_in_the_help_works() {
    let project = Project::new();
    let help = project.run("--help", 0).out;
    let examples: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  retarget ")).collect();
    assert!(!examples.is_empty());
    for example in examples {
        project.run(example.split("  ").next().unwrap(), 0);
    }
}

#[test]
fn a_graph_is_composed_and_no_input_is_replaced() {
    let project = Project::new();
    let graph = "duration = 1\n[parameters]\nspeed = 0.7\nturn = 0\n[clip.walk]\ntake = 'mocap/walk.bvh'\nloop = true\n\
                 [state.walk]\nclip = 'walk'\nspeed = 'speed'\nturn = 'turn'\n[state.lost]\nclip = 'walk'\n";
    project.write("alone.toml", graph);
    let printed = project.run("compose alone.toml hero.gltf", 0);
    assert_says(&printed.out, &["walk 0.7", "1.00 s", "cm/s", "out/alone.glb"]);
    assert_says(&printed.err, &["warning: alone.toml: line 12", "unreachable"]);
    assert_eq!(animation_names(&project, "out/alone.glb"), ["alone"]);
    assert_says(&project.run("compose alone.toml hero.gltf -o mocap/walk.bvh", 1).err, &["mocap/walk.bvh"]);
    project.run("compose alone.toml hero.gltf -o alone.dae", 2);

    project.write("many.toml", format!("{graph}[[crowd.group]]\ncount = 3\narea = [[0, 0], [4, 4]]\nspeed = 0.7"));
    assert_says(&project.run("compose many.toml hero.gltf -o many.gltf", 0).out, &["3 agents", "cm/s"]);
    assert_eq!(project.json("many.gltf")["scenes"][0]["nodes"].as_array().unwrap().len(), 3);
    assert_eq!(project.run("compose many.toml hero.gltf -o many.png --size 400 -q", 0).out, "");
    assert!(project.read("many.png").starts_with(b"\x89PNG"));
    assert_says(&project.run("compose many.toml hero.gltf -o many.bvh", 1).err, &["a crowd is a glTF scene"]);
    assert_says(&project.run("compose many.toml hero.gltf -o rigs/hero.gltf", 1).err, &["rigs/hero.gltf"]);
}
