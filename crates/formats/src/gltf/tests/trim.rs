use super::*;

fn written(document: &Document) -> (Value, Vec<u8>) {
    split(&encode(document, &[], Container::Glb, false))
}

#[test]
fn dropping_the_animations_gives_back_the_file_without_them() {
    let bare = parse(Fixture::new().glb()).unwrap();
    let animated = parse(encode(&bare, &["a", "b"], Container::Glb, false)).unwrap();
    assert_eq!(written(&animated.without_animations().unwrap()), written(&bare));
}

#[test]
fn what_lies_beyond_dropped_keys_keeps_its_index_and_its_bytes() {
    let mut fixture = Fixture::new();
    let (input, output) = (fixture.floats(&[[0.0]; 100]), fixture.floats(&[[0.0; 3]; 100]));
    let raised = fixture.floats(&CORNERS.map(|[x, y, z]| [x, y + 1.0, z]));
    let fixture = fixture.with("/meshes/0/primitives/0/attributes/POSITION", raised.into()).with(
        "/animations",
        json!([{ "samplers": [{ "input": input, "output": output }, { "input": 2, "output": 3 }] }]),
    );
    let trimmed = parse(fixture.glb()).unwrap().without_animations().unwrap();
    assert_eq!(trimmed.binary.len(), fixture.binary.len() - 1600);
    assert_eq!(format!("{:?}", trimmed.model().unwrap()), format!("{:?}", fixture.model().unwrap()));
}

#[test]
fn a_skeleton_keeps_its_nodes_and_its_skin_and_nothing_else() {
    let fixture = Fixture::new().with("/materials", json!([{}])).with("/extensionsUsed", json!(["VRM"]));
    let (json, binary) = written(&parse(fixture.glb()).unwrap().skeleton_only().unwrap());
    assert_eq!(json["nodes"], json!([fixture.json["nodes"][0], fixture.json["nodes"][1], { "name": "body" }]));
    assert_eq!(json["skins"], json!([{ "joints": [1, 0], "inverseBindMatrices": 0 }]));
    assert!(binary.len() == 128 && fixture.binary.ends_with(&binary));
    assert!(["meshes", "materials", "extensionsUsed"].iter().all(|key| json.get(key).is_none()));
}

#[test]
fn a_new_root_is_the_last_node_and_the_last_joint_and_moves_no_vertex() {
    let fixture = Fixture::new().with("/nodes/2/name", "root".into()).with("/skins/0/skeleton", 1.into());
    let mut document = parse(fixture.glb()).unwrap();
    let naming = document.settle_names(&[1, 0]).unwrap();
    document.add_root(&naming.root, None, &[1], Affine::identity()).unwrap();
    let (json, _) = written(&document);
    assert_eq!(json["nodes"][3], json!({ "name": "root_2", "children": [1] }));
    assert_eq!((&json["scenes"][0]["nodes"], &json["skins"][0]["joints"]), (&json!([3, 2]), &json!([1, 0, 3])));
    assert_eq!(json["skins"][0]["skeleton"], 3);
    let model = document.model().unwrap();
    let palette = model.meshes[0].palette(&model.rest_world());
    assert_eq!([0, 1, 2].map(|index| model.meshes[0].vertex(index, &palette)), CORNERS.map(Vec3::from));
}
