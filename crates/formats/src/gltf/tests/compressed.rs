use super::*;

/// The fixture with its positions only in a meshopt view, whose placeholder is the second buffer.
#[cfg(feature = "meshopt")]
fn with_meshopt() -> Fixture {
    let mut fixture = Fixture::new().with("/extensionsRequired", json!([meshopt::EXTENSIONS[0]]));
    let start = fixture.binary.len();
    let bytes = ::meshopt::encode_vertex_buffer(&CORNERS).unwrap();
    let view = fixture.view(&bytes);
    let stream = json!({
        "buffer": 0, "byteOffset": start, "byteLength": bytes.len(), "byteStride": 12, "count": 3, "mode": "ATTRIBUTES",
    });
    let compressed = json!({ "buffer": 1, "byteLength": 36, "extensions": { meshopt::EXTENSIONS[0]: stream } });
    fixture
        .with("/buffers/-", json!({ "byteLength": 36 }))
        .with(&format!("/bufferViews/{view}"), compressed)
        .with("/accessors/0/bufferView", view.into())
}

#[test]
#[cfg(feature = "meshopt")]
fn a_meshopt_view_is_decoded_and_written_back_as_it_came() {
    let fixture = with_meshopt();
    let glb = encode(&parse(fixture.glb()).unwrap(), &["wave"], Container::Glb, false);
    let (json, binary) = split(&glb);
    assert_eq!(
        (&json["bufferViews"][4], &json["buffers"][1]),
        (&fixture.json["bufferViews"][4], &fixture.json["buffers"][1])
    );
    assert!(binary.starts_with(&fixture.binary));
    assert_eq!(parse(glb).unwrap().model().unwrap().meshes[0].positions, CORNERS.map(Vec3::from));
}

#[test]
#[cfg(feature = "meshopt")]
fn no_count_or_stride_of_a_meshopt_view_is_trusted() {
    let cases = [
        ("count", json!(1u64 << 40), "more than"),
        ("count", json!(300), "damaged"),
        ("byteStride", json!(0), "do not agree"),
        ("byteStride", json!(260), "do not agree"),
        ("mode", json!("TRIANGLES"), "do not agree"),
        ("filter", json!("QUATERNION"), "do not agree"),
        ("byteLength", json!(9999), "past the end"),
    ];
    for (key, value, words) in cases {
        let fixture = with_meshopt().with(&format!("/bufferViews/4/extensions/EXT_meshopt_compression/{key}"), value);
        assert!(fixture.model().unwrap_err().cause().contains(words), "{key}");
    }
}

/// The fixture with its triangle only in Draco's plainest form: sequential, with raw values and its corners reversed.
#[cfg(feature = "draco")]
fn with_draco(damage: impl FnOnce(&mut Vec<u8>)) -> Fixture {
    let version = [2, 2];
    let mesh = 1;
    let sequential = 0;
    let flags = [0, 0];
    let faces = 1;
    let points = 3;
    let raw_indices = 1;
    let position = 0;
    let generic = 4;
    let bytes = 2;
    let floats = 9;
    let mut stream =
        [&b"DRACO"[..], &version, &[mesh, sequential], &flags, &[faces, points, raw_indices], &[2, 1, 0]].concat();
    // One decoder of two attributes, each with its kind, type, components, normalization and number.
    stream.extend([1, 2, position, floats, 3, 0, 7, generic, bytes, 4, 1, 8, 0, 0]);
    stream.extend(CORNERS.as_flattened().iter().flat_map(|value| value.to_le_bytes()));
    stream.extend([255, 0, 0, 0, 51, 204, 0, 0, 255, 0, 0, 0]);
    damage(&mut stream);

    let mut fixture = Fixture::new();
    let draco = json!({ "bufferView": fixture.view(&stream), "attributes": { "POSITION": 7, "WEIGHTS_0": 8 } });
    fixture
        .with("/accessors/0/bufferView", Value::Null)
        .with("/accessors/2", json!({ "componentType": 5121, "normalized": true, "type": "VEC4", "count": 3 }))
        .with("/accessors/-", json!({ "componentType": 5123, "type": "SCALAR", "count": 3 }))
        .with("/meshes/0/primitives/0/indices", json!(4))
        .with("/meshes/0/primitives/0/extensions", json!({ "KHR_draco_mesh_compression": draco }))
}

#[test]
#[cfg(feature = "draco")]
fn a_draco_primitive_is_decoded_and_written_back_as_it_came() {
    let fixture = with_draco(|_| {});
    let glb = encode(&parse(fixture.glb()).unwrap(), &["wave"], Container::Glb, false);
    let (json, binary) = split(&glb);
    assert!(json["meshes"] == fixture.json["meshes"] && binary.starts_with(&fixture.binary));
    let mesh = parse(glb).unwrap().model().unwrap().meshes.remove(0);
    assert_eq!((mesh.positions, mesh.triangles), (CORNERS.map(Vec3::from).to_vec(), vec![[2, 1, 0]]));
    assert!(mesh.influences[4].bone == 1 && (mesh.influences[4].weight - 0.8).abs() < 1e-6);
}

#[test]
#[cfg(feature = "draco")]
fn a_draco_primitive_that_is_cut_anywhere_is_refused() {
    for length in 0..79 {
        let error = with_draco(|stream| stream.truncate(length)).model().unwrap_err();
        assert!(error.place().unwrap().ends_with("KHR_draco_mesh_compression"), "{length}: {error}");
    }
}
