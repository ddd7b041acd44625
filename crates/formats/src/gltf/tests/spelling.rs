//! Rare ways of writing a file that the specification allows.

use super::*;

fn respelt(fixture: &Fixture, change: impl Fn(String) -> String) -> Result<Document> {
    let text = change(fixture.json.to_string());
    parse(container::glb(vec![text.into_bytes().into()], vec![(&fixture.binary).into()]).unwrap().concat())
}

fn as_floats(value: &mut Value) {
    match value {
        Value::Number(number) => *value = number.as_f64().into(),
        Value::Array(elements) => elements.iter_mut().for_each(as_floats),
        Value::Object(members) => members.values_mut().for_each(as_floats),
        _ => {}
    }
}

#[test]
fn integers_may_be_written_as_floats() {
    let table = json!({ "VRMC_vrm": { "humanoid": { "humanBones": { "hips": { "node": 1 } } } } });
    let mut fixture = (Fixture::new().with("/extensions", table))
        .with("/meshes/0/primitives/0/targets", json!([{ "POSITION": 0 }]))
        .with("/meshes/0/weights", json!([1]));
    let plain = format!("{:?}", fixture.model().unwrap());
    as_floats(&mut fixture.json);
    assert_eq!(format!("{:?}", fixture.model().unwrap()), plain);
}

#[test]
fn the_last_of_two_members_with_one_name_counts() {
    let document = respelt(&Fixture::new(), |text| text.replace(r#""name":"hips""#, r#""name":"a","name":"b""#));
    assert_eq!(document.unwrap().model().unwrap().skeleton.names()[0], "b");
}

#[test]
fn a_number_out_of_range_is_named_with_its_path_in_text_of_many_lines() {
    let document = respelt(&Fixture::new(), |text| text.replace("[0,1,0]", "[\r\n 0,\r\n 1e999,\r\n 0\r\n]"));
    assert_eq!(document.unwrap().model().unwrap_err().place(), Some("/nodes/0/translation/1"));
}

#[test]
fn an_escaped_matrix_is_taken_off_an_animated_node() {
    let fixture = Fixture::new().with("/nodes/1/matrix", json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 2, 0, 1]));
    let document = respelt(&fixture, |text| text.replace("matrix", r"m\u0061trix")).unwrap();
    let (json, _) = split(&encode(&document, &["wave"], Container::Glb, false));
    assert_eq!((json["nodes"][1].get("matrix"), &json["nodes"][1]["translation"]), (None, &json!([0.0, 2.0, 0.0])));
}

#[test]
fn what_a_file_needs_of_its_reader_is_heeded() {
    let later = Fixture::new().with("/asset", json!({ "version": "2.1", "minVersion": "2.1" }));
    assert_eq!(later.model().unwrap_err().kind(), ErrorKind::Unsupported);
    assert!(later.with("/asset/minVersion", "2.0".into()).model().is_ok());

    let required = json!(["KHR_materials_unlit", "KHR_mesh_quantization", "ACME_codec"]);
    let mut warnings = Vec::new();
    Document::parse(Fixture::new().with("/extensionsRequired", required).glb(), &mut warnings).unwrap();
    assert!(matches!(&warnings[..], [only] if only.message.contains("ACME_codec")), "{warnings:?}");
}

#[test]
fn a_vertex_that_no_triangle_uses_is_no_skin() {
    let mut fixture = Fixture::new();
    let indices = fixture.accessor(&[0, 1, 1], 5121, "SCALAR", 3);
    let model = fixture.with("/meshes/0/primitives/0/indices", indices.into()).model().unwrap();
    assert_eq!(retarget_core::target::Skin::at_rest(&model).vertices.len(), 2);
}
