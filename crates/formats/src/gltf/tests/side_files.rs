use std::fs;

use tempfile::TempDir;

use super::*;
use crate::files;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n-";

/// Saves the fixture as `rig/rig.gltf` with its buffer at `buffer_name`, beside `rig/skin.png` and `outside.png`.
fn save(fixture: &Fixture, buffer_name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let text = fixture.json.to_string();
    for (name, bytes) in [("rig.gltf", text.as_bytes()), (buffer_name, &fixture.binary), ("skin.png", PNG)] {
        files::write(&folder.path().join("rig").join(name), bytes, &[]).unwrap();
    }
    fs::write(folder.path().join("outside.png"), PNG).unwrap();
    folder
}

fn read(folder: &TempDir, warnings: &mut Vec<Warning>) -> Result<Document> {
    Document::read(&folder.path().join("rig/rig.gltf"), &ReadOptions::default(), warnings)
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
        assert!(document.model().is_ok());
        assert!(matches!(document.input_files(), [main, side] if main.ends_with("rig.gltf") && side.ends_with(name)));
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

#[test]
fn the_option_that_a_refusal_names_lets_an_outside_file_in() {
    let folder = save(&with_image("../outside.png"), "rig.bin");
    assert!(read(&folder, &mut Vec::new()).unwrap_err().help().unwrap().contains("--allow-outside-files"));
    let options = ReadOptions { allow_outside_files: true, ..ReadOptions::default() };
    let document = Document::read(&folder.path().join("rig/rig.gltf"), &options, &mut Vec::new()).unwrap();
    assert!(document.binary.windows(PNG.len()).any(|bytes| bytes == PNG));
}

#[test]
fn files_outside_the_folder_are_refused() {
    let is_refused = |folder: &TempDir| read(folder, &mut Vec::new()).unwrap_err().cause().contains("is outside");
    for uri in ["../outside.png", "%2E%2E%2Foutside.png"] {
        assert!(is_refused(&save(&with_image(uri), "rig.bin")));
    }
    let other = save(&Fixture::new(), "rig.bin");
    let outside = other.path().join("outside.png");
    assert!(is_refused(&save(&with_image(outside.to_str().unwrap()), "rig.bin")));
    #[cfg(unix)]
    {
        let folder = save(&with_image("link.png"), "rig.bin");
        std::os::unix::fs::symlink(outside, folder.path().join("rig/link.png")).unwrap();
        assert!(is_refused(&folder));
    }
}
