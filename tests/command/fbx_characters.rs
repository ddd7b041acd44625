//! FBX files as characters.

use nalgebra::Vector3;
use serde_json::json;

use crate::formats::{as_fbx, played};
use crate::project::{Project, assert_says};

/// Only its signature is read.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

pub fn walk(project: &Project) -> bvh_anim::Bvh {
    bvh_anim::from_bytes(project.read("mocap/walk.bvh")).unwrap()
}

/// The sample walk in centimetres, with a textured triangle on each joint, and a shape that raises the first corner.
pub fn dressed(bvh: &bvh_anim::Bvh, texture: &str) -> String {
    let array = |values: Vec<i32>| {
        format!("*{} {{\na: {}\n}}", values.len(), values.iter().map(i32::to_string).collect::<Vec<_>>().join(","))
    };
    let count = bvh.joints().count() as i32;
    let corners = array([0, 0, 0, 2, 0, 0, 0, 2, 0].repeat(count as usize));
    let faces = array((0..count).flat_map(|face| [3 * face, 3 * face + 1, !(3 * face + 2)]).collect());
    let identity = array((0..16).map(|entry| i32::from(entry % 5 == 0)).collect());
    let mut objects = format!(
        "Model: 10, \"Model::Body\", \"Mesh\" {{\n}}\n\
        Geometry: 11, \"Geometry::\", \"Mesh\" {{\nVertices: {corners}\nPolygonVertexIndex: {faces}\n}}\n\
        Deformer: 12, \"Deformer::\", \"Skin\" {{\n}}\nMaterial: 13, \"Material::Cloth\", \"\" {{\nShadingModel: \"phong\"\n}}\n\
        Texture: 14, \"Texture::\", \"\" {{\nRelativeFilename: \"{texture}\"\n}}\n\
        Deformer: 15, \"Deformer::\", \"BlendShape\" {{\n}}\nDeformer: 16, \"SubDeformer::Smile\", \"BlendShapeChannel\" {{\n}}\n\
        Geometry: 17, \"Geometry::Smile\", \"Shape\" {{\nIndexes: {}\nVertices: {}\n}}\n",
        array(vec![0]),
        array(vec![0, 5, 0]),
    );
    let pairs = [(10, 0), (11, 10), (12, 11), (13, 10), (15, 11), (16, 15), (17, 16)];
    let mut links =
        pairs.map(|(from, to)| format!("C: \"OO\",{from},{to}\n")).concat() + "C: \"OP\",14,13, \"DiffuseColor\"\n";
    for index in 0..count {
        let (joint, cluster) = (100 * (index + 1), 100 * (index + 1) + 50);
        let (own, weights) = (array((3 * index..3 * index + 3).collect()), array(vec![1; 3]));
        objects += &format!(
            "Deformer: {cluster}, \"SubDeformer::\", \"Cluster\" {{\nIndexes: {own}\nWeights: {weights}\n\
            Transform: {identity}\nTransformLink: {identity}\n}}\n"
        );
        links += &format!("C: \"OO\",{cluster},12\nC: \"OO\",{joint},{cluster}\n");
    }
    as_fbx(bvh).replace("}\nConnections: {\n", &format!("{objects}}}\nConnections: {{\n{links}"))
}

/// The same numbers in a file that has Z up.
pub fn z_up(fbx: &str) -> String {
    let axes = [("Up", 2, 1), ("Front", 1, -1), ("Coord", 0, 1)].map(|(name, axis, sign)| {
        format!("P: \"{name}Axis\", \"int\", \"\", \"\",{axis}\nP: \"{name}AxisSign\", \"int\", \"\", \"\",{sign}\n")
    });
    fbx.replace("P: \"TimeMode\"", &format!("{}P: \"TimeMode\"", axes.concat()))
}

/// The vertices that the `skin` command gives for these arguments.
pub fn skin(project: &Project, arguments: &str) -> Vec<Vector3<f32>> {
    project.run(&format!("skin {arguments} -o posed.obj -q"), 0);
    let vertex = |line: &str| Vector3::from_iterator(line.split(' ').take(3).map(|x| x.parse().unwrap()));
    project.text("posed.obj").lines().filter_map(|line| line.strip_prefix("v ")).map(vertex).collect()
}

#[test]
fn its_skin_follows_its_own_animation_in_metres_whichever_axis_is_up() {
    let project = Project::new();
    let bvh = walk(&project);
    let joints = played(&bvh);
    for is_z_up in [false, true] {
        project.write("body.fbx", if is_z_up { z_up(&dressed(&bvh, "")) } else { dressed(&bvh, "") });
        let vertices = skin(&project, "body.fbx --time 1");
        for joint in bvh.joints() {
            let place = joints[&joint.data().name().to_string()][60] / 100.0;
            let place = if is_z_up { Vector3::new(place.x, place.z, -place.y) } else { place };
            let gap = vertices.iter().map(|vertex| (vertex - place).norm()).fold(f32::MAX, f32::min);
            assert!(gap < 0.001, "{}: {gap} m", joint.data().name());
        }
    }
}

#[test]
fn it_takes_a_clip_and_keeps_its_shape_and_the_texture_beside_it() {
    let project = Project::new();
    project.write("body.fbx", dressed(&walk(&project), r"D:\art\cloth 1.png"));
    assert_says(&project.run("run.bvh body.fbx -o bare.glb", 0).err, &["cloth 1.png", "missing"]);
    assert!(project.json("bare.glb").get("images").is_none());

    project.write("cloth 1.png", PNG);
    project.run("run.bvh body.fbx -o out.glb", 0);
    let out = project.json("out.glb");
    assert_eq!(out["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["index"], 0);
    assert_eq!(out["images"][0]["mimeType"], "image/png");
    assert_eq!(out["meshes"][0]["extras"]["targetNames"], json!(["Smile"]));
    let shape = out["meshes"][0]["primitives"][0]["targets"][0]["POSITION"].as_u64().unwrap() as usize;
    assert!((out["accessors"][shape]["max"][1].as_f64().unwrap() - 0.05).abs() < 1e-6);
    // The character is the performer, who runs at 3 m/s.
    let speed = out["animations"][1]["extras"]["speed"].as_f64().unwrap();
    assert!((speed - 3.0).abs() < 0.1, "{speed} m/s");
}

#[test]
fn a_texture_outside_its_folder_needs_the_option() {
    let project = Project::new();
    project.write("rigs/body.fbx", dressed(&walk(&project), r"..\private.png"));
    project.write("private.png", PNG);
    assert_says(&project.run("run.bvh rigs/body.fbx -o out.glb", 1).err, &["private.png", "--allow-outside-files"]);
    project.run("run.bvh rigs/body.fbx -o out.glb --allow-outside-files", 0);
    assert_eq!(project.json("out.glb")["images"][0]["name"], "private.png");
}

#[test]
fn a_damaged_mesh_is_refused_by_the_name_of_its_node() {
    let project = Project::new();
    project.write("body.fbx", dressed(&walk(&project), "").replace("a: 0,5,0", "a: 0,1e300,0"));
    assert_says(&project.run("run.bvh body.fbx", 1).err, &["body.fbx", "Body", "damaged"]);
}

#[test]
fn a_tga_texture_becomes_a_png_of_the_same_pixels() {
    let project = Project::new();
    project.write("body.fbx", dressed(&walk(&project), "cloth.tga"));
    // Two pixels in a row, each as blue, green and red.
    project.write("cloth.tga", [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 1, 0, 24, 0, 1, 2, 3, 4, 5, 6]);
    project.run("run.bvh body.fbx -o out.glb", 0);
    let out = project.read("out.glb");
    let start = out.windows(PNG.len()).position(|bytes| bytes == PNG).unwrap();
    let mut pixels = [0; 6];
    png::Decoder::new(std::io::Cursor::new(&out[start..])).read_info().unwrap().next_frame(&mut pixels).unwrap();
    assert_eq!(pixels, [3, 2, 1, 6, 5, 4]);
}

#[test]
fn a_vertex_without_weights_goes_with_the_body() {
    let project = Project::new();
    let stray = dressed(&walk(&project), "").replacen(
        "Indexes: *3 {\na: 0,1,2\n}\nWeights: *3 {\na: 1,1,1",
        "Indexes: *2 {\na: 0,1\n}\nWeights: *2 {\na: 1,1",
        1,
    );
    project.write("body.fbx", stray);
    assert_says(&project.run("run.bvh body.fbx -q", 0).err, &["Body", "without weights, 1 in all"]);
    let vertices = skin(&project, "body.fbx --time 4");
    let spread = vertices.iter().map(|vertex| (vertex - vertices[0]).norm()).fold(0.0, f32::max);
    assert!(vertices[0].xz().norm() > 3.0 && spread < 1.5, "{spread} m");
}

#[test]
fn one_that_has_motion_is_inspected_as_a_character_on_request() {
    let project = Project::new();
    project.write("body.fbx", dressed(&walk(&project), ""));
    assert_says(&project.run("inspect walk.bvh body.fbx --write-map map.toml", 1).err, &["--character"]);
    assert_says(
        &project.run("inspect walk.bvh --character body.fbx --write-map map.toml", 0).out,
        &["body.fbx: a character"],
    );
    project.run("run.bvh body.fbx --map map.toml", 0);
}
