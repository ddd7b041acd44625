//! Whole libraries: folders, second runs, interruptions, recipes, reports and limits.

use std::fs;

use crate::project::{Project, assert_says};
use serde_json::Value;

/// With takes in lib/, which are all the run but for lib/walk.bvh.
fn library(takes: &[&str]) -> Project {
    let project = Project::new();
    for take in takes {
        let sample = if *take == "walk.bvh" { "mocap/walk.bvh" } else { "mocap/run.bvh" };
        project.write(&format!("lib/{take}"), project.read(sample));
    }
    project
}

/// Every file below a folder, hidden ones too, but for the journal.
fn files(project: &Project, folder: &str) -> Vec<String> {
    let root = project.path(folder);
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file() && entry.file_name() != ".retarget-journal");
    files.map(|entry| entry.path().strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/")).collect()
}

fn contents(project: &Project, folder: &str) -> Vec<(Vec<u8>, String)> {
    files(project, folder).into_iter().map(|name| (project.read(&format!("{folder}/{name}")), name)).collect()
}

fn column(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

#[test]
fn a_folder_is_mirrored_and_all_else_in_it_is_passed_over() {
    let project = library(&["walk.bvh", "a/b/RUN.BVH", "a/._run.bvh", ".git/old.bvh", "done/copy.bvh"]);
    project.write("lib/notes.txt", "no take");
    project.write("lib/hero.gltf", project.read("rigs/hero.gltf"));
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", project.path("lib/a/circle")).unwrap();
    let printed = project.run("lib lib/walk.bvh lib/hero.gltf -o lib/done", 0);
    assert_eq!(files(&project, "lib/done"), ["a/b/RUN.glb", "copy.bvh", "walk.glb"]);
    assert_says(&printed.out, &["2 converted", "lib/done"]);
    assert_eq!((printed.out.lines().count(), printed.err.as_str()), (3, ""));
}

#[test]
fn globs_lists_and_several_folders_name_takes() {
    let project = library(&["a/run.bvh", "a/jog.bvh", "b/c/run.bvh", "b/notes.txt"]);
    project.write("takes.txt", "\u{feff}# for the demo\r\n\r\nlib/a/jog.bvh\r\n\"lib/b/*/*.bvh\"\r\n");
    let all = ["a/jog.glb", "a/run.glb", "b/c/run.glb"];
    for (number, (clips, outputs)) in [
        ("./lib/**/r*.bvh", &all[1..]),
        ("lib/*", &all),
        ("lib/a lib/b/", &all),
        ("lib/b/*", &["c/run.glb"]),
        ("@takes.txt", &["c/run.glb", "jog.glb"]),
    ]
    .into_iter()
    .enumerate()
    {
        project.run(&format!("{clips} hero.gltf -o out{number} --no-contacts"), 0);
        assert_eq!(files(&project, &format!("out{number}")), outputs, "{clips}");
    }
    let printed = project.run("rigs lib/*.bhv @gone.txt lib/a hero.gltf", 1);
    assert_says(&printed.err, &["rigs: no take is found", "lib/*.bhv: no take is found", "gone.txt: cannot read"]);
    assert_says(&printed.out, &["2 converted"]);
}

#[cfg(unix)]
#[test]
fn a_glob_finds_each_take_once_through_brackets_and_loops_of_links() {
    let project = library(&["d[x]/a/run.bvh", "d[x]/jog.bvh"]);
    std::os::unix::fs::symlink("..", project.path("lib/d[x]/a/up")).unwrap();
    for (number, glob) in ["lib/d[x]/**/*.bvh", "lib/d[x]/**", "l?b/d[x]/**/*.bvh", "**/d[x]*/"].iter().enumerate() {
        assert_says(&project.run(&format!("{glob} hero.gltf -o out{number} --fps 5"), 0).out, &["  2 converted"]);
    }
    assert_eq!(files(&project, "out0"), ["a/run.glb", "jog.glb"]);
    std::os::unix::fs::symlink(".", project.path("lib/here")).unwrap();
    assert_says(&project.run("lib/**/*.bvh hero.gltf --fps 5", 0).out, &["  2 converted"]);
}

#[test]
fn namesakes_in_one_file_get_their_folders() {
    let project = library(&["a/run.bvh", "b/run.bvh", "b/jog.bvh"]);
    project.run("lib hero.gltf -o all.glb --report r.json", 0);
    assert_eq!(column(&project.json("all.glb")["animations"], "name"), ["a_run", "jog", "b_run"]);
    assert_eq!(column(&project.json("r.json")["clips"], "name"), ["a_run", "jog", "b_run"]);
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let project = library(&["a.bvh", "walk.bvh", "z/z.bvh"]);
    project.write("lib/bad.bvh", "");
    project.write("lib/odd.bvh", project.text("mocap/run.bvh").replace("Frames: ", "Frames: 1"));
    for output in ["out/each/", "out/all.glb"] {
        let [one, two, many] = [1, 2, 7].map(|jobs| {
            let printed =
                project.run(&format!("lib hero.gltf -o {output} --report out/r.json --report out/r.html -j {jobs}"), 1);
            let written = contents(&project, "out");
            fs::remove_dir_all(project.path("out")).unwrap();
            (printed.out, printed.err, written)
        });
        assert!(one.2.len() >= 3 && one == two && one == many, "{output}");
    }
}

#[test]
fn a_second_run_redoes_only_what_changed() {
    let project = library(&["a.bvh", "b.bvh", "c.bvh"]);
    project.write("r.toml", "[[override]]\nmatch = 'c.bvh'\nmap = 'm.toml'");
    project.write("m.toml", "");
    let run = |options: &str, fates: &str| {
        assert_says(
            &project.run(&format!("lib hero.gltf --recipe r.toml {options}"), 0).out,
            &[&format!("  {fates};")],
        );
    };
    let written = || project.path("out/a.glb").metadata().unwrap().modified().unwrap();
    run("", "3 converted");
    let first = written();
    run("-j 1 --fps auto --max-slide 100", "3 unchanged");
    project.write("lib/b.bvh", project.read("mocap/walk.bvh"));
    run("", "1 converted, 2 unchanged");
    project.write("m.toml", "[source]\nup = 'y'");
    run("", "1 converted, 2 unchanged");
    fs::remove_file(project.path("out/b.glb")).unwrap();
    project.write("out/c.glb", project.read("out/a.glb"));
    run("", "2 converted, 1 unchanged");
    assert_eq!(written(), first);

    run("--force", "3 converted");
    run("--fps 24", "3 converted");
    run("--fps 24 --replace", "3 converted");
    project.write_hero("rigs/hero.gltf", |hero| hero["extras"] = 1.into());
    run("--fps 24 --replace", "3 converted");
    assert_eq!(project.text("out/.retarget-journal").trim().lines().count(), 3);
    project.write("out/.retarget-journal", b"\n{\"output\":\"a.glb\",\xff");
    run("", "3 converted");
    run("", "3 unchanged");

    run("-o all.glb", "3 converted");
    run("-o all.glb", "3 unchanged");
    fs::remove_file(project.path("lib/b.bvh")).unwrap();
    run("-o all.glb", "2 converted");
}

#[test]
fn a_second_run_redoes_the_clips_whose_edits_or_ground_have_changed() {
    let project = library(&["a.bvh", "b.bvh"]);
    let ground = serde_json::json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "uri": "ground.bin", "byteLength": 36 }],
    });
    project.write("ground.gltf", ground.to_string());
    let tilt = |height: f32| [-9.0, 0.0, -3.0, 0.0, height, 30.0, 9.0, 0.0, -3.0].map(f32::to_le_bytes).concat();
    let run = |factor: f32, fates: &str| {
        let edits = format!("{{ op = 'speed', factor = {factor} }}, {{ op = 'terrain', mesh = 'ground.gltf' }}");
        project.write("r.toml", format!("[[override]]\nmatch = 'a.bvh'\nedit = [{edits}]"));
        assert_says(&project.run("lib hero.gltf --recipe r.toml", 0).out, &[&format!("  {fates};")]);
    };
    project.write("ground.bin", tilt(1.0));
    run(0.9, "2 converted");
    run(0.9, "2 unchanged");
    run(0.8, "1 converted, 1 unchanged");
    project.write("ground.bin", tilt(2.0));
    run(0.8, "1 converted, 1 unchanged");
}

#[test]
fn a_second_run_reports_and_gates_the_clips_that_it_skips() {
    let project = library(&["a.bvh", "walk.bvh"]);
    project.write("lib/odd.bvh", project.text("mocap/run.bvh").replace("Frames: ", "Frames: 1"));
    let run = || {
        let printed = project.run("lib hero.gltf --no-contacts --max-slide 2 --report r.json --report r.html", 1);
        (printed.out, (printed.err, project.text("r.json"), project.text("r.html")))
    };
    let (_, fresh) = run();
    let (summary, recalled) = run();
    assert_says(&summary, &["3 unchanged", "3 over a limit"]);
    assert_says(&fresh.0, &["warning: lib/odd.bvh"]);
    assert!(recalled == fresh);
    project.run("lib hero.gltf --no-contacts --force", 0);
    let (summary, measured_later) = run();
    assert!(summary.contains("3 unchanged") && measured_later == fresh);
}

#[cfg(unix)]
#[test]
fn a_killed_run_leaves_whole_files_and_the_next_finishes() {
    const TAKES: usize = 24;
    let names: Vec<String> = (0..TAKES).map(|number| format!("{number}.bvh")).collect();
    let project = library(&names.iter().map(String::as_str).collect::<Vec<_>>());
    // This take never arrives, so the run cannot end before it is killed, however fast it is.
    std::os::unix::fs::symlink("/dev/stdin", project.path("last.bvh")).unwrap();
    let mut child = project.command("lib last.bvh hero.gltf -j 2").stdin(std::process::Stdio::piped()).spawn().unwrap();
    while files(&project, "out").len() < TAKES / 2 && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    project.write("lib/last.bvh", project.read("mocap/run.bvh"));

    let mut left = contents(&project, "out");
    left.retain(|(_, name)| !name.starts_with(".retarget-partial-"));
    project.run("lib hero.gltf -o whole", 0);
    let whole = contents(&project, "whole");
    assert!(left.len() < whole.len() && left.iter().all(|file| whole.contains(file)));

    // Each of the two threads may have been between a file and its line in the journal.
    let printed = project.run("lib hero.gltf", 0).out;
    assert!((left.len() - 2..=left.len()).any(|kept| printed.contains(&format!(", {kept} unchanged"))), "{printed}");
    let finished = contents(&project, "out");
    assert!(whole.iter().all(|file| finished.contains(file)));
}

/// A limit on the size of files makes a write fail half way, as a full disk does.
#[cfg(unix)]
#[test]
fn a_write_that_fails_half_way_keeps_the_old_file_and_the_next_run_finishes() {
    let project = library(&["a.bvh", "b.bvh"]);
    project.run("lib hero.gltf --fps 10", 0);
    project.write("lib/c.bvh", project.read("mocap/run.bvh"));
    let before = contents(&project, "out");
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" lib hero.gltf";
    let mut shell = std::process::Command::new("sh");
    let failed =
        shell.args(["-c", script, env!("CARGO_BIN_EXE_retarget")]).current_dir(project.path("")).output().unwrap();
    assert_eq!(failed.status.code(), Some(1));
    assert_says(
        &String::from_utf8_lossy(&failed.stderr),
        &["a.glb: cannot write", "b.glb: cannot write", "c.glb: cannot write"],
    );
    assert!(contents(&project, "out") == before);
    assert_says(&project.run("lib hero.gltf", 0).out, &["3 converted"]);
}

#[test]
fn an_output_that_cannot_be_written_fails_alone() {
    let project = library(&["a.bvh", "b.bvh"]);
    fs::create_dir_all(project.path("out/a.glb")).unwrap();
    let printed = project.run("lib hero.gltf --report r.json", 1);
    assert_says(&printed.err, &["a.glb: cannot write it"]);
    assert_says(&printed.out, &["1 converted, 1 failed"]);
    assert_eq!(files(&project, "out"), ["b.glb"]);
    assert_eq!(column(&project.json("r.json")["failed"], "name"), ["a"]);
}

#[test]
fn a_recipe_cuts_and_overrides_and_flags_win() {
    let project = library(&["walk.bvh", "fast/run.bvh"]);
    let recipe = "fps = 10\nmap = 'm.toml'\n\
        [[override]]\nmatch = '../lib/fast/*'\nfps = 20\n\
        [[override]]\nmatch = 'lib/fast/*'\n\
        [[clip]]\ntake = 'walk.bvh'\nname = 'start'\nto = 2\n\
        [[clip]]\ntake = 'walk.bvh'\nname = '../../up'\nfrom = 2\nfps = 40\n";
    project.write("project/game.toml", recipe);
    project.write("project/m.toml", "");
    let rates = |options: &str| {
        let printed = project.run(&format!("lib hero.gltf --recipe project/game.toml --report r.json {options}"), 0);
        assert_says(&printed.err, &["warning: project/game.toml: no take matches the entry at line 6;"]);
        let clips = &project.json("r.json")["clips"];
        assert_eq!(column(clips, "duration")[1..], [2.0, 3.0]);
        let rate = |clip: &Value| (clip["frames"].as_f64().unwrap() - 1.0) / clip["duration"].as_f64().unwrap();
        clips.as_array().unwrap().iter().map(|clip| rate(clip).round()).collect::<Vec<_>>()
    };
    assert_eq!(rates(""), [20.0, 10.0, 40.0]);
    assert_eq!(rates("--fps 15"), [15.0; 3]);
    assert_eq!(files(&project, "out"), ["_.._up.glb", "fast/run.glb", "start.glb"]);
    assert_eq!(column(&project.json("out/_.._up.glb")["animations"], "name"), ["../../up"]);
}

#[test]
fn every_flag_about_the_output_has_a_key_that_does_the_same() {
    let project = Project::new();
    project.run("run.bvh hero.gltf -o has_run.glb", 0);
    let bytes = |options: &str| {
        project.run(&format!("run.bvh has_run.glb -q {options}"), 0);
        project.read("out/run.glb")
    };
    let plain = bytes("");
    for (key, flag, undoing) in [
        ("fps = 'source'", "--fps source", "--fps auto"),
        ("align = 'none'", "--align none", "--align start"),
        ("contacts = false", "--no-contacts", "--no-contacts=false"),
        ("root-motion = 'in-place'", "--root-motion in-place", "--root-motion hips"),
        ("tolerance = 5", "--tolerance 5", "--tolerance 1"),
        ("interpolation = 'cubic'", "--interpolation cubic", "--interpolation linear"),
        ("animation-only = true", "--animation-only", "--animation-only=false"),
        ("drop-animations = true", "--drop-animations", "--drop-animations=false"),
        ("replace = true", "--replace", "--replace=false"),
    ] {
        project.write("r.toml", key);
        let by_key = bytes("--recipe r.toml");
        assert!(by_key == bytes(flag), "{key}");
        assert!(plain == bytes(&format!("--recipe r.toml {undoing}")), "{key}");
    }
}

#[test]
fn a_bad_recipe_writes_nothing_and_a_bad_cut_fails_alone() {
    let project = Project::new();
    project.write("r.toml", "\nroot_motion = 'root'");
    let printed = project.run("mocap hero.gltf --recipe r.toml", 1);
    assert_says(&printed.err, &["error: r.toml: line 2: \"root_motion\" is not a key", "the nearest is root-motion"]);
    assert!(!project.path("out").exists());
    project.write("r.toml", "[[clip]]\nname = 'early'\nto = 1\n[[clip]]\nname = 'late'\nto = 9");
    assert_says(&project.run("walk.bvh hero.gltf --recipe r.toml", 1).err, &["r.toml: line 4", "lasts 5.00 s"]);
    assert_eq!(files(&project, "out"), ["early.glb"]);
}

#[test]
fn a_take_uses_the_reference_with_its_skeleton() {
    let project = library(&["a.bvh"]);
    let other_skeleton = project.text("mocap/run.bvh").replacen("JOINT ", "JOINT other_", 1);
    project.write("lib/b.bvh", &other_skeleton);
    project.write("idle.bvh", other_skeleton.replacen("other_", "third_", 1));
    project.run("lib hero.gltf -o plain", 0);
    let printed = project.run("lib hero.gltf --reference walk.bvh --reference idle.bvh --report r.json", 0);
    assert_says(&printed.err, &["warning: idle.bvh: this reference calibrates no take"]);
    assert_eq!(column(&project.json("r.json")["clips"], "reference"), ["mocap/walk.bvh".into(), Value::Null]);
    assert!(project.read("out/a.glb") != project.read("plain/a.glb"));
    assert!(project.read("out/b.glb") == project.read("plain/b.glb"));
}

#[test]
fn a_cycle_is_reported_as_a_loop() {
    let project = Project::new();
    project.write("r.toml", "[[clip]]\nname = 'cycle'\nto = 1.1\n[[clip]]\nname = 'step'\nto = 0.5");
    let printed = project.run("walk.bvh hero.gltf --recipe r.toml --report r.json", 0);
    assert_says(&printed.out, &["1 looping"]);
    assert_eq!(column(&project.json("r.json")["clips"], "loop"), [true, false]);
}

#[test]
fn a_clip_is_the_same_in_its_own_file_and_in_a_shared_one() {
    let project = library(&["a.bvh"]);
    project.run("lib hero.gltf -o alone.glb", 0);
    project.write("lib/bad.bvh", "");
    project.run("lib hero.gltf -o shared.glb", 1);
    assert!(project.read("alone.glb") == project.read("shared.glb"));
}

#[test]
fn each_limit_passes_just_above_the_reported_figure_and_fails_just_below() {
    let project = Project::new();
    project.write("clap.bvh", fs::read("mocap/clap.bvh").unwrap());
    for (take, limit, pointer) in [
        ("walk", "max-slide", "sliding_cm_s/feet/mean"),
        ("walk", "max-slip", "sliding_cm_s/feet/worst"),
        ("walk", "max-float", "floating_cm/feet/worst"),
        ("walk", "max-sink", "sinking_cm/worst"),
        ("clap", "max-penetration", "penetration_cm/worst"),
        ("clap", "max-hand-gap", "hand_gap_cm/worst"),
        ("walk", "max-jerk", "added_jerk_deg/worst"),
        ("walk", "max-deviation", "deviation_deg/mean"),
        ("walk", "max-bone-deviation", "deviation_deg/worst"),
        ("clap", "max-tearing", "tearing_cm/worst"),
        ("clap", "max-collapse", "collapse_percent/worst"),
        ("walk", "max-toe-jerk", "toe_jerk_deg/worst"),
        ("walk", "max-wringing", "wringing_deg/worst"),
    ] {
        project.run(&format!("{take}.bvh hero.gltf --report r.json"), 0);
        let value =
            project.json("r.json")["clips"][0]["after"].pointer(&format!("/{pointer}")).unwrap().as_f64().unwrap();
        project.run(&format!("{take}.bvh hero.gltf -q --{limit} {}", value * 1.01), 0);
        if value > 0.0 {
            let printed = project.run(&format!("{take}.bvh hero.gltf -q --{limit} {}", value * 0.99), 1);
            assert_says(&printed.err, &[&format!("{take}.bvh: "), ", frame ", &format!("is over {limit} ")]);
        }
    }
    assert_says(&project.run("mocap hero.gltf --max-airborne 5", 1).err, &["run.bvh: airborne"]);
}

#[test]
fn the_page_ranks_the_worst_first_and_keeps_names_as_text() {
    let project = library(&["a.bvh", "walk.bvh"]);
    project.write("lib/bad.bvh", "<script>");
    let recipe = "[[clip]]\ntake = 'walk.bvh'\nname = '<b>\"plain\" <!-- report -->'\ncontacts = false";
    project.write("r.toml", recipe);
    project.run("lib hero.gltf --recipe r.toml --report r.html --report r.json", 1);
    let page = project.text("r.html");
    let [_, bad, plain, solved] = page.split("<article").collect::<Vec<_>>()[..] else { panic!("{page}") };
    let worst = &project.json("r.json")["clips"][1]["worst"];
    let place = format!("{} at frame {} ", worst["bone"].as_str().unwrap(), worst["frame"]);
    assert_says(bad, &["failed", "lib/bad.bvh"]);
    assert_says(
        plain,
        &["noticeable", "&lt;b&gt;&quot;plain&quot;", "sliding", &place, "data:image/png", "<i style=\"left:"],
    );
    assert_says(solved, &["clean", "lib/a.bvh", "data:image/png"]);
    assert!(worst["fault"] == "slide" && !page.contains("<script") && !page.contains("<b>\""));
}

#[test]
fn a_clip_over_a_limit_is_ranked_headlined_and_pictured_by_that_fault() {
    let project = library(&["a.bvh", "walk.bvh"]);
    project.write(
        "r.toml",
        "[[override]]\nmatch = 'a.bvh'\ncontacts = false\n[[override]]\nmatch = 'walk.bvh'\nmax-float = 0.001",
    );
    let printed = project.run("lib hero.gltf --recipe r.toml --report r.html --report r.json", 1);
    let walk = &project.json("r.json")["clips"][1];
    let excess = &walk["over_limits"][0];
    assert!(walk["worst"]["fault"] != "float" && walk["worst"]["frame"] != excess["frame"]);
    assert_says(&printed.out, &["worst      lib/walk.bvh: floating"]);
    let page = project.text("r.html");
    let first = page.split("<article").nth(1).unwrap();
    let place = format!("{} at frame {} ", excess["bone"].as_str().unwrap(), excess["frame"]);
    assert_says(first, &["lib/walk.bvh", "class=\"cause\">floating", &place, "<tr class=\"over\" title=\"floating"]);

    project.run("lib/walk.bvh hero.gltf --report free.html", 0);
    let picture = |page: &str| page.split("<figure>").nth(1).unwrap().split("</figure>").next().unwrap().to_owned();
    assert!(picture(first) != picture(&project.text("free.html")));
}

#[test]
fn a_clip_that_hardly_touches_the_floor_is_flagged() {
    let project = library(&["walk.bvh"]);
    // The hips zigzag so fast that no foot is ever at rest.
    let text = project.text("mocap/walk.bvh");
    let (header, rows) = text.split_at(text.find("Frame Time").unwrap());
    let shaken = rows.lines().enumerate().map(|(frame, row)| match row.splitn(3, ' ').collect::<Vec<_>>()[..] {
        [x, y, rest] if frame > 0 => {
            let (sin, cos) = (frame as f32 * 0.2).sin_cos();
            format!("{} {} {rest}\n", x.parse::<f32>().unwrap() + 60.0 * sin, y.parse::<f32>().unwrap() + 60.0 * cos)
        }
        _ => format!("{row}\n"),
    });
    project.write("lib/swung.bvh", header.to_owned() + &shaken.collect::<String>());
    assert_says(&project.run("lib hero.gltf --report r.json --report r.html", 0).out, &["1 with few contacts"]);
    assert_eq!(column(&project.json("r.json")["clips"], "few_contacts"), [true, false]);
    assert_says(&project.text("r.html"), &["Few contacts: its figures say little"]);
}

#[test]
fn completions_know_the_commands_and_options() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_says(&project.run(&format!("completions {shell}"), 0).out, &["inspect", "max-slide", "recipe"]);
    }
    project.run("completions dos", 2);
}
