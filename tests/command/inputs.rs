//! The further files that a conversion reads: side files, second takes, references and their maps.

use crate::project::{Project, assert_says};
use base64::prelude::*;

/// Writes an animated hero as `moves/walk.gltf`, whose buffer is at `uri`, and in fact at `outside.bin`.
fn with_buffer_outside(uri: impl Fn(&Project) -> String) -> Project {
    let project = Project::new();
    project.run("walk.bvh hero.gltf -o whole.gltf", 0);
    let mut json = project.json("whole.gltf");
    let (_, data) = json["buffers"][0]["uri"].as_str().unwrap().split_once(',').unwrap();
    project.write("outside.bin", BASE64_STANDARD.decode(data).unwrap());
    json["buffers"][0]["uri"] = uri(&project).into();
    project.write("moves/walk.gltf", json.to_string());
    project
}

#[test]
fn a_side_file_outside_the_folder_is_refused_however_it_is_named() {
    let mut uris: Vec<fn(&Project) -> String> =
        vec![|_| "../outside.bin".into(), |_| "%2E%2E%2Foutside.bin".into(), |project| {
            project.path("outside.bin").display().to_string()
        }];
    #[cfg(unix)]
    uris.push(|project| {
        project.write("moves/walk.gltf", "");
        std::os::unix::fs::symlink(project.path("outside.bin"), project.path("moves/link.bin")).unwrap();
        "link.bin".into()
    });
    for uri in uris {
        let printed = with_buffer_outside(uri).run("run.bvh moves/walk.gltf", 1);
        assert_says(&printed.err, &["is outside", "--allow-outside-files"]);
    }
}

#[test]
fn leave_to_read_outside_files_reaches_every_file_that_is_read() {
    let project = with_buffer_outside(|_| "../outside.bin".into());
    project.write("append.toml", "[[edit]]\nop = 'append'\ntake = 'moves/walk.gltf'");
    project.write("graph.toml", "duration = 1\n[clip]\nwalk = { take = 'moves/walk.gltf' }\n[state.go]\nclip = 'walk'");
    let corners = [-20f32, 0.0, -20.0, 0.0, 0.0, 40.0, 20.0, 0.0, -20.0];
    project.write("floor.bin", corners.map(f32::to_le_bytes).concat());
    project.write(
        "moves/floor.gltf",
        r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "../floor.bin", "byteLength": 36}]}"#,
    );
    project.write("terrain.toml", "[[edit]]\nop = 'terrain'\nmesh = 'moves/floor.gltf'");
    for command in [
        "run.bvh moves/walk.gltf",
        "moves/walk.gltf hero.gltf",
        "run.bvh hero.gltf --recipe append.toml",
        "run.bvh hero.gltf --recipe terrain.toml",
        "compose graph.toml hero.gltf",
    ] {
        assert_says(&project.run(&format!("{command} -o out.glb"), 1).err, &["is outside"]);
        project.run(&format!("{command} -o out.glb --allow-outside-files"), 0);
    }
}

#[test]
fn a_change_to_the_map_of_a_reference_redoes_its_clips() {
    let project = Project::new();
    project.write("lib/run.bvh", project.read("mocap/run.bvh"));
    project.write("lib/again.bvh", project.read("mocap/run.bvh"));
    project.write("r.toml", "reference = 'mocap/walk.bvh'\n[[override]]\nmatch = 'mocap/walk.bvh'\nmap = 'm.toml'");
    project.write("m.toml", "");
    let run = |fate: &str| {
        let printed = project.run("lib hero.gltf --recipe r.toml", 0);
        assert_says(&printed.out, &[fate]);
        assert_eq!(printed.err, "");
    };
    run("2 converted");
    run("2 unchanged");
    let before = project.read("out/run.glb");
    project.write("m.toml", "[source]\nleftToes = false\nrightToes = false");
    run("2 converted");
    assert!(project.read("out/run.glb") != before);
}

#[test]
fn a_second_take_is_read_with_its_own_maps_and_with_no_others() {
    let project = Project::new();
    project.write("other.bvh", project.read("mocap/run.bvh"));
    project.write("no-wrist.toml", "[source]\nleftHand = false");
    project.write("wrong.toml", "[source]\nleftHand = 'Nowhere'");
    let append = "[[edit]]\nop = 'append'\ntake = 'other.bvh'\n";
    let convert = |recipe: &str, exit_code| {
        project.write("r.toml", recipe);
        project.run("walk.bvh hero.gltf --recipe r.toml -o out.glb --fps 30", exit_code).err
    };
    let result = |recipe: &str| {
        convert(recipe, 0);
        project.read("out.glb")
    };
    let for_take = |take: &str, map: &str| format!("[[override]]\nmatch = '{take}'\nmap = '{map}'\n");

    let own = result(&format!("{append}map = 'no-wrist.toml'"));
    assert!(own != result(append));
    assert!(own == result(&format!("{append}{}", for_take("other.bvh", "no-wrist.toml"))));

    let first_alone = format!("{append}{}", for_take("walk.bvh", "no-wrist.toml"));
    assert!(result(&first_alone) != result(&format!("map = 'no-wrist.toml'\n{append}")));

    assert_says(&convert(&format!("{append}{}", for_take("other.bvh", "wrong.toml")), 1), &["Nowhere", "other.bvh"]);
}
