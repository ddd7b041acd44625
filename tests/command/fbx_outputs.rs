//! FBX outputs, as ufbx reads them back.

use std::f32::consts::FRAC_1_SQRT_2;

use base64::Engine;
use nalgebra::Vector3;
use serde_json::{Value, json};
use ufbx::{AnimStack, CoordinateAxes, EvaluateOpts, LoadOpts, Node, Scene, SceneRoot};

use crate::fbx_characters::{dressed, skin, walk, z_up};
use crate::project::{Project, assert_says};

/// The file as it is stored.
fn stored(project: &Project, name: &str) -> SceneRoot {
    ufbx::load_memory(&project.read(name), LoadOpts { strict: name.starts_with("out"), ..Default::default() }).unwrap()
}

fn named<'a>(scene: &'a Scene, name: &str) -> &'a Node {
    scene.nodes.iter().find(|node| &*node.element.name == name).unwrap()
}

fn stack_names(scene: &Scene) -> Vec<&str> {
    scene.anim_stacks.iter().map(|stack| &*stack.element.name).collect()
}

fn last_stack(scene: &Scene) -> &AnimStack {
    scene.anim_stacks.last().unwrap()
}

/// The farthest that the skin of an FBX file's last clip is from that of a GLB's `run`, in metres, on frames and between.
fn miss(project: &Project, fbx: &str, glb: &str) -> f32 {
    let options =
        LoadOpts { target_axes: CoordinateAxes::right_handed_y_up(), target_unit_meters: 1.0, ..Default::default() };
    let scene = ufbx::load_memory(&project.read(fbx), options).unwrap();
    let mut worst: f32 = 0.0;
    for time in [0.0, 0.437, 1.508] {
        let skinning = EvaluateOpts { evaluate_skinning: true, ..Default::default() };
        let posed = ufbx::evaluate_scene(&scene, &last_stack(&scene).anim, time, skinning).unwrap();
        let mut found = Vec::new();
        for (node, mesh) in posed.nodes.iter().filter_map(|node| Some((node, node.mesh.as_ref()?))) {
            let placed = if mesh.skinned_is_local { node.geometry_to_world } else { ufbx::Matrix::identity() };
            let places = mesh.skinned_position.values.iter().map(|&place| ufbx::transform_position(&placed, place));
            found.extend(places.map(|place| Vector3::new(place.x, place.y, place.z).cast::<f32>()));
        }
        let right = skin(project, &format!("{glb} --animation run --time {time}"));
        for vertex in right.iter().step_by(right.len() / 200 + 1) {
            worst = worst.max(found.iter().map(|other| (other - vertex).norm()).fold(f32::MAX, f32::min));
        }
    }
    worst
}

/// Adds properties to the nodes whose names contain a text.
fn with(fbx: &str, name: &str, properties: &[String]) -> String {
    let (mut text, mut is_chosen) = (String::new(), false);
    for line in fbx.lines() {
        text += &format!("{line}\n");
        if is_chosen && line.starts_with("Properties70") {
            text += &properties.concat();
        }
        is_chosen = line.starts_with("Model:") && line.contains(name);
    }
    assert!(text.len() > fbx.len(), "no node is called {name}");
    text
}

fn vector(name: &str, [x, y, z]: [f32; 3]) -> String {
    format!("P: \"{name}\", \"Vector3D\", \"Vector\", \"\",{x},{y},{z}\n")
}

/// A character in inches with Z up, whose joints have every kind of fixed turn, pivot and scale.
fn studio(project: &Project) -> String {
    let mut fbx = z_up(&dressed(&walk(project), ""));
    fbx = fbx.replace("P: \"TimeMode\"", "P: \"UnitScaleFactor\", \"double\", \"Number\", \"\",2.54\nP: \"TimeMode\"");
    fbx = with(&fbx, "::Hips", &[vector("PreRotation", [90.0, 0.0, 0.0]), vector("Lcl Scaling", [0.5; 3])]);
    let ignores_scale = "P: \"InheritType\", \"enum\", \"\", \"\",2\n".to_owned();
    fbx = with(
        &fbx,
        "ForeArm\"",
        &[ignores_scale, vector("PreRotation", [4.0, -7.0, 2.0]), vector("PostRotation", [5.0, 3.0, -6.0])],
    );
    fbx =
        with(&fbx, "UpLeg\"", &[vector("RotationPivot", [0.5, -1.0, 0.3]), vector("RotationOffset", [0.0, 0.4, 0.0])]);
    let note = "P: \"Note\", \"KString\", \"\", \"U\", \"mind the hat\"\n".to_owned();
    // These angles rest in gimbal lock, for the order of the sample's joints.
    let locked = [vector("Lcl Rotation", [90.0, 0.0, 0.0]), vector("PostRotation", [90.0, 0.0, 0.0])];
    fbx = with(&fbx, "::Spine\"", &locked);
    with(&fbx, "::Head\"", &[note, vector("ScalingPivot", [0.0, 2.0, 0.0]), vector("Lcl Scaling", [1.0, 1.2, 0.9])])
}

/// The same file with its joints marked as bones, which then do not move to their pivots.
fn with_bones(fbx: &str) -> String {
    let ids =
        fbx.lines().filter(|line| line.contains("\"LimbNode\"")).map(|line| line.split([' ', ',']).nth(1).unwrap());
    let bone = |id| {
        (
            format!("NodeAttribute: {id}000, \"NodeAttribute::\", \"LimbNode\" {{\n}}\n"),
            format!("C: \"OO\",{id}000,{id}\n"),
        )
    };
    let (objects, links): (String, String) = ids.map(bone).unzip();
    fbx.replace("}\nConnections: {\n", &format!("{objects}}}\nConnections: {{\n{links}"))
}

/// All that makes a node what it is to an engine.
fn describe(node: &Node) -> String {
    let parent = node.parent.as_ref().map(|parent| &*parent.element.name);
    let fixed = ["PreRotation", "PostRotation", "RotationPivot", "RotationOffset", "ScalingPivot"];
    let value = |name| node.element.props.find_prop(name).map(|prop| prop.value_vec4).map(|v| [v.x, v.y, v.z]);
    let fixed = fixed.map(|name| value(name).unwrap_or_default());
    let own = (
        node.attrib_type == ufbx::ElementType::Bone,
        node.rotation_order,
        node.inherit_mode,
        node.euler_rotation,
        node.local_transform,
    );
    format!("{} under {parent:?}: {fixed:?} {own:?}", node.element.name)
}

#[test]
fn an_fbx_characters_skeleton_is_unchanged_with_or_without_its_mesh() {
    let project = Project::new();
    project.write("body.fbx", with_bones(&studio(&project)));
    let original = stored(&project, "body.fbx");
    for (target, meshes) in [("body.fbx", 1), ("body.fbx --animation-only", 0), ("--skeleton body.fbx", 0)] {
        project.run(&format!("run.bvh {target} -o out.fbx -q"), 0);
        let written = stored(&project, "out.fbx");
        let nodes = |scene: &Scene| scene.nodes.iter().map(|node| describe(node)).collect::<Vec<_>>();
        assert_eq!(nodes(&written), nodes(&original));
        let space = |scene: &Scene| format!("{:?} {:.9}", scene.settings.axes, scene.settings.unit_meters);
        assert_eq!(space(&written), space(&original));
        assert_eq!(&*named(&written, "Head").element.props.find_prop("Note").unwrap().value_str, "mind the hat");
        assert_eq!(written.meshes.len(), meshes);
    }
    project.run("run.bvh --skeleton body.fbx -o out/ -q", 0);
    assert_eq!(project.read("out/run.fbx"), project.read("out.fbx"));
}

#[test]
fn an_fbx_character_plays_as_its_glb_does_however_it_is_built_and_keyed() {
    let project = Project::new();
    let pivoted = studio(&project);
    let boned = with_bones(&pivoted);
    let left_handed =
        boned.replace("\"CoordAxisSign\", \"int\", \"\", \"\",1", "\"CoordAxisSign\", \"int\", \"\", \"\",-1");
    // Its forearms do not inherit this.
    let scaled = with(
        &with(&boned, "::LeftArm\"", &[vector("Lcl Scaling", [1.1; 3])]),
        "::RightArm\"",
        &[vector("Lcl Scaling", [1.1, 0.9, 1.0])],
    );
    assert_ne!(left_handed, boned);
    let cases = [
        (&pivoted, ""),
        (&boned, "--root-motion root"),
        (&boned, "--interpolation cubic"),
        (&left_handed, ""),
        (&scaled, ""),
    ];
    for (case, (fbx, options)) in cases.into_iter().enumerate() {
        project.write("body.fbx", fbx);
        project.run(&format!("run.bvh body.fbx -o out.fbx -q {options}"), 0);
        project.run(&format!("run.bvh body.fbx -o out.glb -q {options}"), 0);
        let miss = miss(&project, "out.fbx", "out.glb");
        assert!(miss < 0.0005, "case {case}: {miss} m");
    }
}

#[test]
fn a_gltf_character_is_in_centimetres_under_one_unscaled_root() {
    let project = Project::new();
    project.write_hero("scaled.gltf", |hero| {
        let tops = hero["scenes"][0]["nodes"].take();
        let nodes = hero["nodes"].as_array_mut().unwrap();
        let armature = nodes.len();
        let turned = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
        nodes.push(json!({ "name": "Outer", "children": tops, "scale": [0.5, 0.5, 0.5], "rotation": turned }));
        hero["scenes"][0]["nodes"] = json!([armature]);
    });
    project.run("run.bvh scaled.gltf -o out.fbx -q", 0);
    project.run("run.bvh scaled.gltf -o out.glb -q", 0);
    let miss = miss(&project, "out.fbx", "out.glb");
    assert!(miss < 0.0005, "{miss} m");

    let scene = stored(&project, "out.fbx");
    assert_eq!(scene.settings.unit_meters, 0.01);
    let others: Vec<_> = scene.nodes.iter().filter(|node| !node.is_root && node.mesh.is_none()).collect();
    assert_eq!(others.len(), project.json("out.glb")["skins"][0]["joints"].as_array().unwrap().len());
    assert_eq!(others.iter().filter(|node| node.node_depth == 1).count(), 1);
    for node in others {
        let ufbx::Vec3 { x, y, z } = node.local_transform.scale;
        assert!(node.bone.is_some() && [x, y, z] == [1.0; 3], "{}", describe(node));
    }
}

#[test]
fn clips_are_whole_frames_and_their_footsteps_are_properties_of_the_root() {
    let project = Project::new();
    project.run("walk.bvh run.bvh hero.gltf -o out.fbx -q", 0);
    let scene = stored(&project, "out.fbx");
    assert_eq!(stack_names(&scene), ["walk", "run"]);
    let rate = scene.settings.frames_per_second;
    let root = scene.nodes.iter().find(|node| node.bone.is_some()).unwrap();
    for stack in scene.anim_stacks.iter() {
        let extras: Value = serde_json::from_str(&stack.element.props.find_prop("extras").unwrap().value_str).unwrap();
        let frames = (extras["frames"].as_f64().unwrap() - 1.0) * rate / extras["frameRate"].as_f64().unwrap();
        assert!(frames.fract() == 0.0 && (stack.time_end * rate - frames).abs() < 1e-6, "{frames} frames");

        let is_left_step = |event: &&Value| event["name"] == "footstep" && event["part"] == "left foot";
        let steps = extras["events"].as_array().unwrap().iter().filter(is_left_step);
        let steps: Vec<f64> = steps.map(|event| (event["time"].as_f64().unwrap() * rate).round()).collect();
        let value = |frame: f64| {
            ufbx::evaluate_prop(&stack.anim, &root.element, "event_footstep_left_foot", frame / rate + 1e-6)
                .value_vec4
                .x
        };
        let pulses: Vec<f64> = (0..=frames as u32).map(f64::from).filter(|&frame| value(frame) == 1.0).collect();
        assert!(steps.len() > 2 && pulses == steps, "{pulses:?} {steps:?}");
    }
}

#[test]
fn its_own_animations_and_shapes_stay_and_what_cannot_is_named() {
    let project = Project::new();
    let keys = "KeyTime: *2 {\na: 0,46186158000\n}\nKeyValueFloat: *2 {\na: 0,80\n}\nKeyAttrFlags: *1 {\na: 4\n}\n\
        KeyAttrDataFloat: *4 {\na: 0,0,0,0\n}\nKeyAttrRefCount: *1 {\na: 2\n}";
    let more = format!(
        "AnimationCurveNode: 20, \"AnimCurveNode::\", \"\" {{\n}}\nAnimationCurve: 21, \"AnimCurve::\", \"\" {{\n{keys}\n}}\n\
        Model: 22, \"Model::Eye\", \"Camera\" {{\n}}\nNodeAttribute: 23, \"NodeAttribute::\", \"Camera\" {{\n}}\n}}\n\
        Connections: {{\nC: \"OO\",20,3\nC: \"OP\",20,16, \"DeformPercent\"\nC: \"OP\",21,20, \"d|DeformPercent\"\n\
        C: \"OO\",22,0\nC: \"OO\",23,22\n"
    );
    project.write("body.fbx", dressed(&walk(&project), "").replace("}\nConnections: {\n", &more));
    assert_says(&project.run("walk.bvh body.fbx -o out.fbx -q", 0).err, &["leaves out", "cameras"]);
    let scene = stored(&project, "out.fbx");
    assert_eq!(stack_names(&scene), ["walk", "walk_2"]);
    let smile = &scene.blend_channels[0];
    let weight = ufbx::evaluate_blend_weight(&scene.anim_stacks[0].anim, smile, 0.5);
    assert!(&*smile.element.name == "Smile" && (weight - 0.4).abs() < 1e-4, "{weight}");
    assert!((smile.target_shape.as_ref().unwrap().position_offsets[0].y - 5.0).abs() < 1e-4);

    for option in ["--replace", "--drop-animations"] {
        project.run(&format!("walk.bvh body.fbx -o out.fbx -q {option}"), 0);
        assert_eq!(stack_names(&stored(&project, "out.fbx")), ["walk"]);
    }
}

#[test]
fn textures_are_embedded_and_names_stay_text() {
    let project = Project::new();
    let picture = b"\x89PNG\r\n\x1a\nand so on";
    let odd = "a::b|\"c\" \u{0}\u{1}Geometry ü";
    project.write("body.fbx", dressed(&walk(&project), "cloth.png"));
    project.write("cloth.png", picture);
    project.run("run.bvh body.fbx -o body.gltf -q", 0);
    let mut body = project.json("body.gltf");
    let uri = format!("data:image/png;base64,{}", base64::prelude::BASE64_STANDARD.encode(picture));
    body["images"][0] = json!({ "name": "../../C:\\up.exe", "uri": uri });
    body["nodes"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .filter(|node| node["name"] == "Head")
        .for_each(|head| head["name"] = odd.into());
    project.write("odd.gltf", body.to_string());

    project.run("run.bvh odd.gltf -o out/odd.fbx -q", 0);
    let scene = stored(&project, "out/odd.fbx");
    assert!(named(&scene, &odd.replace('\0', "_")).bone.is_some());
    let texture = scene.materials[0].fbx.diffuse_color.texture.as_ref().unwrap();
    assert_eq!((&*texture.relative_filename, &*texture.content), ("c__up.png", &picture[..]));
    project.run("run.bvh out/odd.fbx -o again.glb -q", 0);
    assert!(project.read("again.glb").windows(picture.len()).any(|bytes| bytes == picture));
}

#[test]
fn a_library_replaces_its_own_files_but_not_one_that_was_edited() {
    let project = Project::new();
    let convert = "mocap hero.gltf -o clips/ --format fbx --animation-only -q";
    project.run(convert, 0);
    project.run(&format!("{convert} --root-motion root"), 0);
    assert_says(&project.run("clips hero.gltf -o again/", 1).err, &["no take is found"]);
    let edited = [project.read("clips/run.fbx"), vec![0]].concat();
    project.write("clips/run.fbx", &edited);
    project.run(convert, 1);
    assert_eq!(project.read("clips/run.fbx"), edited);
}
