//! `retarget skin`, and the library behind it.

use crate::project::{Project, assert_says};
use base64::prelude::{BASE64_STANDARD, Engine};
use mocap_retarget::{Asset, SkinOptions};
use serde_json::{Value, json};

const PNG: &str = "data:image/png;base64,\
    iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

/// One textured triangle in the XY plane, on a bone that "rise" lifts and "slide" moves along X, by 2 in 2 s.
fn flag(change: impl FnOnce(&mut Value)) -> Project {
    let arrays: [(&str, usize, &[f32]); 7] = [
        ("VEC3", 3, &[0., 0., 0., 1., 0., 0., 0., 1., 0.]),
        ("VEC2", 3, &[0., 0., 1., 0., 0., 1.]),
        ("VEC3", 3, &[0., 0., 1., 0., 0., 1., 0., 0., 1.]),
        ("VEC3", 3, &[2., 0., 0., 2., 0., 0., 2., 0., 0.]),
        ("SCALAR", 2, &[0., 2.]),
        ("VEC3", 2, &[0., 0., 0., 0., 2., 0.]),
        ("VEC3", 2, &[0., 0., 0., 2., 0., 0.]),
    ];
    let mut bytes = Vec::new();
    let mut accessors = Vec::new();
    for (kind, count, values) in arrays {
        let offset = bytes.len();
        accessors.push(
            json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "type": kind, "count": count }),
        );
        bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }
    let animation = |name: &str, output: usize| {
        let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "translation" } });
        json!({ "name": name, "samplers": [{ "input": 4, "output": output }], "channels": [channel] })
    };
    let primitive = json!({
        "attributes": { "POSITION": 0, "TEXCOORD_1": 1, "NORMAL": 2, "COLOR_0": 0 },
        "targets": [{ "POSITION": 3, "NORMAL": 3 }],
        "material": 0,
    });
    let texture = json!({ "index": 0, "texCoord": 1 });
    let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&bytes));
    let mut document = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "children": [1] }, { "name": "flag", "mesh": 0 }],
        "skins": [{ "joints": [0] }],
        "meshes": [{ "primitives": [primitive] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 0, 1], "baseColorTexture": texture } }],
        "textures": [{ "source": 1 }],
        "images": [{ "uri": PNG, "name": "unused" }, { "uri": PNG, "name": "cloth" }],
        "animations": [animation("rise", 5), animation("slide", 6)],
        "buffers": [{ "uri": uri, "byteLength": bytes.len() }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "accessors": accessors,
    });
    change(&mut document);
    let project = Project::new();
    project.write("flag.gltf", document.to_string());
    project
}

fn rows(project: &Project, name: &str, keyword: &str) -> Vec<Vec<f32>> {
    let numbers = |rest: &str| rest.split(' ').map(|number| number.parse().unwrap()).collect();
    project.text(name).lines().filter_map(|line| line.strip_prefix(keyword)).map(numbers).collect()
}

/// The numbers of an attribute of a GLB's first primitive.
fn attribute(project: &Project, name: &str, semantic: &gltf::Semantic) -> Vec<f32> {
    let file = gltf::Gltf::from_slice(&project.read(name)).unwrap();
    let view = file.meshes().next().unwrap().primitives().next().unwrap().get(semantic).unwrap().view().unwrap();
    let bytes = &file.blob.as_ref().unwrap()[view.offset()..][..view.length()];
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

#[test]
fn a_walking_hero_stands_on_the_floor_and_moves_forward_by_every_method() {
    let project = Project::new();
    project.run("walk.bvh hero.gltf", 0);
    for method in ["linear", "dual-quaternion", "rigid"] {
        let [start, later] = [0, 1].map(|time| {
            project.run(&format!("skin out/walk.glb --time {time} --method {method} -o pose.obj"), 0);
            let positions = rows(&project, "pose.obj", "v ");
            assert_eq!(rows(&project, "pose.obj", "vn ").len(), positions.len());
            assert!(positions.iter().map(|position| position[1]).fold(f32::MAX, f32::min).abs() < 0.02);
            positions.iter().map(|position| position[2]).sum::<f32>() / positions.len() as f32
        });
        assert!(later - start > 0.5, "{method}: {start} to {later}");
    }
}

#[test]
fn the_library_and_the_file_hold_the_same_rest_pose() {
    let project = Project::new();
    let hero = Asset::open(project.path("rigs/hero.gltf")).unwrap();
    let mut skinner = hero.skinner(&SkinOptions::default()).unwrap();
    let mesh = skinner.pose(0.0).unwrap();
    assert_says(&project.run("skin hero.gltf -o rest.obj", 0).out, &["the rest pose"]);
    assert_eq!(rows(&project, "rest.obj", "v "), mesh.positions());
    let face = |corners: &[u32; 3]| format!("f {}", corners.map(|corner| format!("{0}//{0}", corner + 1)).join(" "));
    assert!(
        project.text("rest.obj").lines().filter(|line| line.starts_with("f ")).eq(mesh.triangles().iter().map(face))
    );
}

#[test]
fn the_last_animation_plays_unless_another_is_named() {
    let project = flag(|_| ());
    project.run("skin flag.gltf --time 0.5 -o a.obj", 0);
    project.run("skin flag.gltf --time 2 --animation rise -o b.obj", 0);
    assert_eq!(rows(&project, "a.obj", "v ")[0], [0.5, 0.0, 0.0]);
    assert_eq!(rows(&project, "b.obj", "v ")[0], [0.0, 2.0, 0.0]);
}

#[test]
fn a_range_gives_numbered_files_with_both_ends() {
    let project = flag(|_| ());
    assert_says(&project.run("skin flag.gltf --range 1..2 --fps 2 -o seq/a.b.obj", 0).out, &["a.b_0002.obj"]);
    let x = [0, 1, 2].map(|frame| rows(&project, &format!("seq/a.b_000{frame}.obj"), "v ")[0][0]);
    assert_eq!((x, project.path("seq").read_dir().unwrap().count()), ([1.0, 1.5, 2.0], 3));
}

#[test]
fn default_morph_weights_move_positions_and_normals() {
    let project = flag(|flag| flag["meshes"][0]["weights"] = json!([0.375]));
    project.run("skin flag.gltf -o a.obj", 0);
    assert_eq!(rows(&project, "a.obj", "v ")[0], [0.75, 0.0, 0.0]);
    let normal = &rows(&project, "a.obj", "vn ")[0];
    assert!((normal[0] - 0.6).abs() < 1e-6 && (normal[2] - 0.8).abs() < 1e-6, "{normal:?}");
}

#[test]
fn missing_normals_come_from_the_triangles() {
    let project = flag(|flag| flag["meshes"][0]["primitives"][0]["attributes"] = json!({ "POSITION": 0 }));
    project.run("skin flag.gltf -o a.glb", 0);
    let normals = attribute(&project, "a.glb", &gltf::Semantic::Normals);
    assert!(normals.iter().zip([0.0, 0.0, 1.0].repeat(3)).all(|(found, wanted)| (found - wanted).abs() < 1e-6));
}

#[test]
fn a_glb_keeps_the_base_colour_and_only_its_texture() {
    let transform = json!({ "offset": [0.5, 0.25], "scale": [2, 4], "rotation": std::f32::consts::FRAC_PI_2 });
    let project = flag(|flag| {
        let texture = json!({ "index": 0, "texCoord": 1, "extensions": { "KHR_texture_transform": transform } });
        let diffuse = json!({ "diffuseFactor": [0.25, 0.5, 1.0, 1.0], "diffuseTexture": texture });
        flag["materials"][0]["extensions"] = json!({ "KHR_materials_pbrSpecularGlossiness": diffuse });
        flag["materials"][0]["alphaMode"] = "BLEND".into();
    });
    assert_eq!(project.run("skin flag.gltf -o a.glb", 0).err, "");
    let file = project.json("a.glb");
    assert_eq!(file["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"], json!([0.25, 0.5, 1.0, 1.0]));
    assert_eq!(file["materials"][0]["alphaCutoff"], 0.5);
    assert_eq!((&file["images"][0]["name"], &file["images"][1]), (&json!("cloth"), &Value::Null));
    assert_eq!(attribute(&project, "a.glb", &gltf::Semantic::Colors(0))[4..8], [1.0, 0.0, 0.0, 1.0]);
    let uvs = attribute(&project, "a.glb", &gltf::Semantic::TexCoords(0));
    assert!(uvs.iter().zip([0.5, 0.25, 0.5, -1.75, 4.5, 0.25]).all(|(found, wanted)| (found - wanted).abs() < 1e-5));
}

#[test]
fn a_missing_or_unknown_texture_gives_a_warning_and_a_plain_colour() {
    for image in [json!({ "uri": "gone.png" }), json!({ "bufferView": 0, "mimeType": "image/png" })] {
        let project = flag(|flag| flag["images"][1] = image);
        assert_says(&project.run("skin flag.gltf -o a.glb", 0).err, &["warning", "/images/1", "plain colour"]);
        let base = &project.json("a.glb")["materials"][0]["pbrMetallicRoughness"];
        assert_eq!((&base["baseColorFactor"][1], &base["baseColorTexture"]), (&json!(0.5), &Value::Null));
    }
}

#[test]
fn names_stay_text() {
    let name = "a\nv 9 9 9 # \"\\";
    let project = flag(|flag| {
        flag["nodes"][1]["name"] = name.into();
        flag["animations"][1]["name"] = "\x1b[2J".into();
    });
    assert!(!project.run("skin flag.gltf -o a.obj", 0).out.contains('\x1b'));
    assert_eq!(rows(&project, "a.obj", "v ").len(), 3);
    project.run("skin flag.gltf -o a.glb", 0);
    assert_eq!(project.json("a.glb")["nodes"][0]["name"], name);
}

#[test]
fn mistakes_are_explained_and_write_nothing() {
    let project = flag(|_| ());
    for (arguments, exit_code, parts) in [
        ("--time 2.1 -o new/a.obj", 1, ["2.1 s is outside \"slide\"", "from 0 to 2.000"]),
        ("--range 1..3 -o new/a.obj", 1, ["3 s is outside", "flag.gltf"]),
        ("--animation rize -o new/a.obj", 1, ["no animation is named \"rize\"", "\"rise\""]),
        ("--time -1 -o new/a.obj", 2, ["--time", "0 or more"]),
        ("--time nan -o new/a.obj", 2, ["--time", "0 or more"]),
        ("--range 2..1 -o new/a.obj", 2, ["--range", "ends before"]),
        ("--time 1 --range 0..1 -o new/a.obj", 2, ["--time", "--range"]),
        ("--fps 10 -o new/a.obj", 2, ["required", "--range"]),
        ("-o new/a.fbx", 2, [".obj", ".glb"]),
    ] {
        assert_says(&project.run(&format!("skin flag.gltf {arguments}"), exit_code).err, &parts);
        assert!(!project.path("new").exists());
    }
    project.write("flag.glb", project.read("flag.gltf"));
    assert_says(&project.run("skin flag.glb -o flag.glb", 1).err, &["overwrite"]);
    assert_says(&flag(|flag| flag["nodes"][1] = json!({})).run("skin flag.gltf -o a.obj", 1).err, &["no triangles"]);
}
