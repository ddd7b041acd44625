use super::*;

#[test]
fn a_document_can_be_shared_between_threads() {
    fn check<T: Send + Sync>() {}
    check::<Document>();
}

#[test]
fn everything_that_the_character_had_stays() {
    let fixture = Fixture::new()
        .with("/extras", json!({ "z": 1, "a": [null, "é"] }))
        .with("/textures", json!([{ "sampler": 99 }]))
        .with("/nodes/0/extensions", json!({ "EXT_unknown": { "seed": u64::MAX } }))
        .with("/animations", json!([{ "name": "idle", "extras": 7 }]));
    let (mut json, binary) = split(&encode(&parse(fixture.glb()).unwrap(), &["wave"], Container::Glb, false));
    assert!(binary.starts_with(&fixture.binary));
    for list in ["animations", "accessors", "bufferViews"] {
        json[list].as_array_mut().unwrap().truncate(fixture.json[list].as_array().unwrap().len());
    }
    json["buffers"][0]["byteLength"] = fixture.binary.len().into();
    assert_eq!(json.to_string(), fixture.json.to_string());
}

#[test]
fn an_independent_reader_finds_the_keys() {
    let glb = encode(&parse(Fixture::new().glb()).unwrap(), &["wave"], Container::Glb, false);
    let file = ::gltf::Gltf::from_slice(&glb).unwrap();
    let floats = |accessor: ::gltf::Accessor| -> Vec<f32> {
        let bytes = &file.blob.as_ref().unwrap()[accessor.view().unwrap().offset() + accessor.offset()..];
        bytes[..accessor.count() * accessor.size()].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
    };
    let channels: Vec<_> = file.animations().last().unwrap().channels().collect();
    assert_eq!(channels.iter().map(|channel| channel.target().node().index()).collect::<Vec<_>>(), [1, 0]);
    let input = channels[0].sampler().input();
    assert_eq!(input.index(), channels[1].sampler().input().index());
    assert_eq!((input.min(), input.max().unwrap()[0].as_f64().unwrap() as f32), (Some(json!([0.0])), 0.1));
    assert_eq!(floats(input), [0.0, 0.1]);
    assert_eq!(floats(channels[0].sampler().output()), [0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    assert_eq!(floats(channels[1].sampler().output())[..4], [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_taken_name_is_numbered_or_replaced() {
    let first = parse(encode(&parse(Fixture::new().glb()).unwrap(), &["a", "b"], Container::Glb, false)).unwrap();
    let names = |replace| parse(encode(&first, &["a", "a"], Container::Glb, replace)).unwrap().animation_names();
    assert_eq!(names(false), ["a", "b", "a_2", "a_3"]);
    assert_eq!(names(true), ["b", "a", "a_2"]);
}

#[test]
fn a_numbered_loop_still_ends_in_loop() {
    let glb = encode(&parse(Fixture::new().glb()).unwrap(), &["run-loop"; 3], Container::Glb, false);
    assert_eq!(parse(glb).unwrap().animation_names(), ["run-loop", "run_2-loop", "run_3-loop"]);
}

#[test]
fn only_animated_nodes_lose_their_matrix() {
    let matrix = json!([2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 3, 4, 5, 1]);
    let fixture = Fixture::new().with("/nodes/1/matrix", matrix.clone()).with("/nodes/2/matrix", matrix.clone());
    let (json, _) = split(&encode(&parse(fixture.glb()).unwrap(), &["wave"], Container::Glb, false));
    let wanted = json!({
        "name": "hips",
        "children": [0],
        "translation": [3.0, 4.0, 5.0],
        "rotation": [0.0, 0.0, 0.0, 1.0],
        "scale": [2.0, 2.0, 2.0],
    });
    assert_eq!((&json["nodes"][1], &json["nodes"][2]["matrix"]), (&wanted, &matrix));
}

#[test]
fn both_containers_hold_the_same_character() {
    let document = parse(Fixture::new().glb()).unwrap();
    let text = encode(&document, &["wave"], Container::Gltf, false);
    let marked = [b"\xEF\xBB\xBF", &text[..]].concat();
    let glb = encode(&parse(marked).unwrap(), &[], Container::Glb, false);
    assert_eq!(glb, encode(&document, &["wave"], Container::Glb, false));
}

#[test]
fn a_skeleton_without_a_buffer_gains_one() {
    let text = r#"{"asset":{"version":"2.0"},"nodes":[{"children":[1]},{}],"skins":[{"joints":[0,1]}]}"#;
    let document = parse(text.into()).unwrap();
    assert_eq!(encode(&document, &[], Container::Gltf, false), text.as_bytes());
    let file = ::gltf::Gltf::from_slice(&encode(&document, &["wave"], Container::Glb, false)).unwrap();
    assert_eq!(file.buffers().next().unwrap().length(), file.blob.as_ref().unwrap().len());
}

#[test]
fn keys_that_would_make_an_invalid_file_are_refused() {
    let document = parse(Fixture::new().glb()).unwrap();
    let faults: [fn(&mut Vec<Channel>); 4] = [
        Vec::clear,
        |channels| channels[0].times.reverse(),
        |channels| channels[0].times.truncate(1),
        |channels| channels[0].values = Values::Translations(vec![Vec3::repeat(f32::NAN); 2]),
    ];
    for fault in faults {
        let mut animation = wave("wave");
        fault(&mut animation.channels);
        assert!(encode_all(&document, &[animation], Container::Glb, false).is_err());
    }
}
