use super::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n-";

/// The fixture as `rig/rig.gltf` with its buffer at `buffer_name`, beside `rig/skin.png`.
fn save(fixture: &Fixture, buffer_name: &str) -> MemoryFiles {
    let mut files = MemoryFiles::default();
    files.insert("rig/rig.gltf", fixture.json.to_string());
    files.insert(Path::new("rig").join(buffer_name), fixture.binary.clone());
    files.insert("rig/skin.png", PNG);
    files
}

fn read(files: &MemoryFiles, warnings: &mut Vec<Warning>) -> Result<Document> {
    let path = Path::new("rig/rig.gltf");
    Document::with_side_files(crate::gltf::read_file(path, files)?, path, files, warnings)
}

fn with_image(uri: &str) -> Fixture {
    Fixture::new().with("/buffers/0/uri", json!("rig.bin")).with("/images", json!([{ "uri": uri }]))
}

#[test]
fn uris_may_be_escaped_or_plain() {
    let cases = [("my%20h%C3%A9ro.bin", "my héro.bin"), ("my héro.bin", "my héro.bin"), ("a%20.bin", "a%20.bin")];
    for (uri, name) in
        cases.into_iter().chain([("100%.bin", "100%.bin"), (r".\data\a.bin", "data/a.bin"), (" x/../a.bin", "a.bin")])
    {
        let folder = save(&Fixture::new().with("/buffers/0/uri", uri.into()), name);
        let document = read(&folder, &mut Vec::new()).unwrap();
        assert_eq!(document.model().unwrap().meshes[0].positions, CORNERS.map(Vec3::from));
    }
}

#[test]
fn buffers_and_images_are_merged_into_one_chunk() {
    let mut fixture =
        with_image("skin.png").with("/buffers/-", Value::Null).with("/images/-", json!({ "uri": uri::encode(PNG) }));
    fixture.json["buffers"][1] = fixture.json["buffers"][0].take();
    fixture.json["buffers"][0] = json!({ "uri": "data:;base64,AQID", "byteLength": 3 });
    fixture.json["bufferViews"].as_array_mut().unwrap().iter_mut().for_each(|view| view["buffer"] = json!(1));
    let glb = encode(&read(&save(&fixture, "rig.bin"), &mut Vec::new()).unwrap(), &["wave"], Container::Glb, false);

    let (json, binary) = split(&glb);
    assert_eq!(json["buffers"], json!([{ "byteLength": binary.len() }]));
    assert_eq!(json["images"], json!([4, 5].map(|view| json!({ "mimeType": "image/png", "bufferView": view }))));
    assert!(binary[json["bufferViews"][5]["byteOffset"].as_u64().unwrap() as usize..].starts_with(PNG));
    assert_eq!(parse(glb).unwrap().model().unwrap().meshes[0].positions, CORNERS.map(Vec3::from));
}

#[test]
fn a_texture_that_cannot_be_embedded_is_a_warning() {
    for uri in ["gone.png", "rig.bin", ".", "scheme://skin.png"] {
        let mut warnings = Vec::new();
        let document = read(&save(&with_image(uri), "rig.bin"), &mut warnings).unwrap();
        assert!(matches!(&warnings[..], [warning] if warning.message.contains(uri)));
        assert_eq!(split(&encode(&document, &[], Container::Glb, false)).0["images"], json!([{ "uri": uri }]));
    }
}

#[test]
fn a_missing_buffer_is_an_error_that_names_both_files() {
    let error = read(&save(&with_image("skin.png"), "other.bin"), &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("rig.gltf: /buffers/0/uri: \"rig.bin\" is missing"), "{error}");
}
