use retarget_core::math::{Affine, Trs};

use super::*;
use crate::damage;

const PRIMITIVE: &str = "/meshes/0/primitives/0";

fn positions(fixture: &Fixture) -> Vec<[f32; 3]> {
    fixture.model().unwrap().meshes[0].positions.iter().map(|&position| position.into()).collect()
}

fn influences(model: &Model, vertex: usize) -> Vec<(u32, f32)> {
    let mesh = &model.meshes[0];
    let all = mesh.influences.chunks(mesh.influences_per_vertex).nth(vertex).unwrap();
    all.iter().filter(|influence| influence.weight > 0.0).map(|influence| (influence.bone, influence.weight)).collect()
}

#[test]
fn a_character_has_parents_first_and_skins_as_a_player_does() {
    let model = Fixture::new().model().unwrap();
    assert_eq!(model.skeleton.names(), ["hips", "spine", "body"]);
    let nodes: Vec<_> = model.nodes.iter().map(|node| (node.index, node.is_bone)).collect();
    assert_eq!(nodes, [(1, true), (0, true), (2, false)]);
    assert_eq!(influences(&model, 1), [(1, 0.75), (0, 0.25)]);
    let mesh = &model.meshes[0];
    let palette = mesh.palette(&model.play(&wave("wave"), 0.1));
    assert!((mesh.vertex(1, &palette) - Vec3::new(1.0, 2.5, 0.0)).norm() < 1e-6);
    assert!((mesh.vertex(2, &palette) - Vec3::new(-1.0, 2.0, 0.0)).norm() < 1e-6);
}

#[test]
fn the_scene_is_found_and_other_scenes_are_left_out() {
    let extra = || Fixture::new().with("/nodes/-", json!({ "name": "lamp", "extras": "text" }));
    let count = |fixture: Fixture| fixture.model().unwrap().nodes.len();
    assert_eq!(count(extra()), 3);
    assert_eq!(count(extra().with("/scene", Value::Null)), 3);
    assert_eq!(count(extra().with("/scenes", json!([{}, { "nodes": [1, 2] }]))), 3);
    assert_eq!(count(extra().with("/scenes", json!([]))), 4);
    assert_eq!(count(extra().with("/scenes/0/nodes", json!([2]))), 3, "joints outside the scene count");
}

#[test]
fn strided_and_quantized_positions_are_read() {
    let mut fixture = Fixture::new();
    let shorts = [9, 9, 32767, 0, -32768, 9, 0, -32767, 0, 9, 0, 0, 32767].map(i16::to_le_bytes);
    let index = fixture.accessor(shorts.as_flattened(), 5122, "VEC3", 3);
    let fixture = fixture
        .with(&format!("{PRIMITIVE}/attributes/POSITION"), index.into())
        .with(&format!("/accessors/{index}/byteOffset"), json!(4))
        .with(&format!("/bufferViews/{index}/byteStride"), json!(8));
    assert_eq!(positions(&fixture)[0], [32767.0, 0.0, -32768.0]);
    let fixture = fixture.with(&format!("/accessors/{index}/normalized"), json!(true));
    assert_eq!(positions(&fixture), [[1.0, 0.0, -1.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]]);
}

#[test]
fn sparse_morph_targets_apply_at_their_default_weights() {
    let mut fixture = Fixture::new();
    let indices = fixture.view(&[2]);
    let values = fixture.view([0.0, 0.0, 4.0].map(f32::to_le_bytes).as_flattened());
    let sparse = json!({
        "count": 1,
        "indices": { "bufferView": indices, "componentType": 5121 },
        "values": { "bufferView": values },
    });
    let fixture = fixture
        .with("/accessors/-", json!({ "componentType": 5126, "type": "VEC3", "count": 3, "sparse": sparse }))
        .with(&format!("{PRIMITIVE}/targets"), json!([{ "POSITION": 4 }]));
    assert_eq!(positions(&fixture), CORNERS);
    let fixture = fixture.with("/meshes/0/weights", json!([0.5]));
    assert_eq!(positions(&fixture), [CORNERS[0], CORNERS[1], [0.0, 2.0, 2.0]]);
    assert_eq!(positions(&fixture.with("/nodes/2/weights", json!([1])))[2], [0.0, 2.0, 4.0]);
}

#[test]
fn all_sets_of_weights_count_and_sum_to_one() {
    let mut fixture = Fixture::new();
    let joints = fixture.accessor(&[1, 99, 0, 0].repeat(3), 5121, "VEC4", 3);
    let weights = fixture.floats(&[[3.0, 0.0, 0.0, 0.0]; 3]);
    let fixture = fixture
        .with(&format!("{PRIMITIVE}/attributes/JOINTS_1"), joints.into())
        .with(&format!("{PRIMITIVE}/attributes/WEIGHTS_1"), weights.into());
    let model = fixture.model().unwrap();
    assert_eq!((model.meshes[0].influences_per_vertex, influences(&model, 0)), (8, vec![(1, 0.75), (0, 0.25)]));
}

#[test]
fn a_vertex_without_weight_follows_its_first_joint() {
    let model = Fixture::new().with("/accessors/2/bufferView", Value::Null).model().unwrap();
    assert_eq!(influences(&model, 2), [(1, 1.0)]);
}

#[test]
fn strips_and_fans_become_triangles() {
    let triangles = |mode: u32| {
        let mut fixture = Fixture::new();
        let indices = fixture.accessor(&[0, 1, 2, 1], 5121, "SCALAR", 4);
        let fixture = fixture.with(&format!("{PRIMITIVE}/indices"), indices.into());
        fixture.with(&format!("{PRIMITIVE}/mode"), mode.into()).model().unwrap().meshes.remove(0).triangles
    };
    assert_eq!([4, 5, 6, 1].map(triangles), [&[[0, 1, 2]][..], &[[0, 1, 2], [1, 1, 2]], &[[1, 2, 0], [2, 1, 0]], &[]]);
}

#[test]
fn each_mesh_has_its_own_skin_or_node() {
    let fixture = Fixture::new().with("/skins/-", json!({ "joints": [0, 1] }));
    let fixture = fixture.with("/nodes/0/mesh", json!(0)).with("/nodes/1/mesh", json!(0));
    let meshes = fixture.with("/nodes/1/skin", json!(1)).model().unwrap().meshes;
    let found: Vec<_> = meshes.iter().map(|mesh| (mesh.is_skinned, mesh.bones.len(), mesh.bones[0].joint)).collect();
    assert_eq!(found, [(true, 2, 1), (false, 1, 1), (true, 2, 0)]);
}

#[test]
fn matrices_are_split_without_loss() {
    for scale in [[0.01; 3], [1.0, 2.0, 3.0], [1.0, -1.0, 1.0], [-2.0; 3], [1.0, 0.0, 1.0], [0.0; 3]] {
        let rotation = Quat::from_euler_angles(3.0, -0.4, 1.0);
        let wanted = Affine::from(Trs { translation: Vec3::new(1.0, 2.0, 3.0), rotation, scale: scale.into() });
        let mut matrix = wanted.linear.to_homogeneous();
        matrix.set_column(3, &wanted.translation.push(1.0));
        let model = Fixture::new().with("/nodes/1/matrix", json!(matrix.as_slice())).model().unwrap();
        let found = model.rest_world()[0];
        assert!((found.linear - wanted.linear).norm() < 1e-5 && found.translation == wanted.translation, "{scale:?}");
    }
}

#[test]
fn every_version_of_vrm_gives_the_same_roles() {
    let old = json!([
        { "bone": "leftThumbProximal", "node": 1 },
        { "bone": "leftThumbIntermediate", "node": 0 },
        { "bone": "jaw", "node": -1 },
    ]);
    let beta = json!({ "leftThumbProximal": { "node": 1 }, "leftThumbIntermediate": { "node": 0 } });
    let new =
        json!({ "leftThumbMetacarpal": { "node": 1 }, "leftThumbProximal": { "node": 0 }, "jaw": { "node": 99 } });
    for (name, bones) in [("VRM", old), ("VRMC_vrm", beta), ("VRMC_vrm", new)] {
        let fixture = Fixture::new().with("/extensions", json!({ name: { "humanoid": { "humanBones": bones } } }));
        let roles = fixture.model().unwrap().declared_roles;
        assert_eq!(roles, [("leftThumbMetacarpal".to_owned(), 0), ("leftThumbProximal".to_owned(), 1)]);
    }
}

#[test]
fn a_skeleton_needs_no_mesh_and_a_rig_of_pieces_no_skin() {
    assert!(Fixture::new().with("/nodes/2", json!({})).model().unwrap().nodes[0].is_bone);
    let chain =
        |nodes| Fixture::new().with("/skins", json!([])).with("/scenes", json!([])).with("/nodes", nodes).model();
    assert!(chain(json!([{ "children": [1] }, { "children": [2] }, {}])).is_ok());
    assert!(chain(json!([{ "children": [1] }, { "children": [2], "mesh": 0 }, { "mesh": 0 }])).is_ok());
    let statue = chain(json!([{ "children": [1] }, { "children": [2] }, { "mesh": 0 }]));
    assert_eq!(statue.unwrap_err().cause(), "the file has a mesh but no skeleton");
    assert_eq!(chain(json!([{}])).unwrap_err().cause(), "the file has no skeleton");
}

#[test]
fn faults_are_named_with_their_json_path() {
    let cases = [
        ("/nodes/0/children", json!([1]), "/nodes/0"),
        ("/nodes/0/children", json!([9]), "/nodes/0/children"),
        ("/nodes/2/children", json!([0]), "/nodes/2/children"),
        ("/nodes/0/translation/1", json!("up"), "/nodes/0/translation/1"),
        ("/nodes/0/translation/1", json!([1]), "/nodes/0/translation/1"),
        ("/nodes/0/translation", json!([1, 2]), "/nodes/0/translation"),
        ("/nodes/0/children", json!([-1]), "/nodes/0/children/0"),
        ("/nodes/0/name", json!({ "é": 1 }), "/nodes/0/name"),
        ("/skins/0", json!({ "inverseBindMatrices": 3 }), "/skins/0"),
        ("/meshes/0/primitives/0", json!({ "mode": 4 }), "/meshes/0/primitives/0"),
        ("/meshes/0/primitives/0/attributes/JOINTS_0", json!(0.5), "/meshes/0/primitives/0/attributes/JOINTS_0"),
        ("/nodes/0/scale", json!([1e30, 1, 1]), "/nodes/0"),
        ("/nodes/2/mesh", json!(9), "/nodes/2/mesh"),
        ("/nodes/2/skin", json!(9), "/nodes/2/skin"),
        ("/skins/0/joints/1", json!(9999), "/skins/0/joints/1"),
        ("/skins/0/joints", json!([1]), "/meshes/0/primitives/0/attributes"),
        ("/accessors/0/count", json!(1u64 << 62), "/accessors/0"),
        ("/accessors/0/type", json!("VEC2"), "/accessors/0/type"),
        ("/accessors/2/count", json!(2), "/meshes/0/primitives/0/attributes/WEIGHTS_0"),
        ("/accessors/3/count", json!(1), "/skins/0/inverseBindMatrices"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "/bufferViews/0"),
        ("/bufferViews/0/byteStride", json!(4), "/bufferViews/0"),
        ("/buffers/0/byteLength", json!(9999), "/buffers/0"),
    ];
    for (path, value, place) in cases {
        let error = Fixture::new().with(path, value).model().unwrap_err();
        assert_eq!((error.kind(), error.place()), (ErrorKind::Malformed, Some(place)), "{error}");
    }
}

#[test]
fn old_versions_and_excess_are_unsupported() {
    let chain: Vec<_> = (1..2_000).map(|child| json!({ "children": [child] })).chain([json!({})]).collect();
    let cases = [
        Fixture::new().with("/asset/version", json!("1.0")).with("/nodes", json!({})),
        Fixture::new().with("/accessors/0/bufferView", Value::Null).with("/accessors/0/count", json!(1u64 << 31)),
        Fixture::new().with("/nodes", chain.into()),
    ];
    for fixture in cases {
        assert_eq!(fixture.model().unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn other_kinds_of_file_are_named() {
    let glb = Fixture::new().glb();
    let cases: [(&[u8], &str); 5] = [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"HIERARCHY\nROOT a", "wrong order"),
        (b"{}", "not glTF"),
        (&glb[..glb.len() - 9], "cut short"),
    ];
    for (bytes, words) in cases {
        assert!(parse(bytes.to_vec()).unwrap_err().to_string().contains(words), "{words}");
    }
}

/// Everything that a caller may do with a file that was accepted.
fn exercise(bytes: Vec<u8>) -> Result<()> {
    let document = parse(bytes)?;
    let model = document.model()?;
    for mesh in &model.meshes {
        let palette = mesh.palette(&model.rest_world());
        mesh.triangles.iter().flatten().for_each(|&corner| _ = mesh.vertex(corner as usize, &palette));
    }
    parse(encode_all(&document, &[wave("wave")], Container::Glb, false)?).unwrap().model().unwrap();
    Ok(())
}

#[test]
fn damaged_bytes_cause_no_panic() {
    damage::variants(&Fixture::new().glb()).for_each(|bytes| _ = exercise(bytes));
}

#[test]
fn no_value_anywhere_causes_a_panic() {
    let values = json!([0, 1, 2, 3, -1, 1e38, u32::MAX, u64::MAX, null, "", [], {}]);
    let mut paths = vec![String::new()];
    while let Some(parent) = paths.pop() {
        let keys: Vec<String> = match Fixture::new().json.pointer(&parent).unwrap() {
            Value::Array(elements) => (0..elements.len()).map(|index| index.to_string()).collect(),
            Value::Object(members) => members.keys().cloned().collect(),
            _ => continue,
        };
        for path in keys.iter().map(|key| format!("{parent}/{key}")) {
            for value in values.as_array().unwrap() {
                _ = exercise(Fixture::new().with(&path, value.clone()).glb());
            }
            paths.push(path);
        }
    }
}
