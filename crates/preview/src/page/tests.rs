use retarget_core::data::animation::Animation;
use retarget_core::data::appearance::{Appearance, Image, Look};
use retarget_core::data::model::{Bone, Influence, Mesh, Model, NodeSpec};
use retarget_core::math::{Affine, Quat, Trs, Vec3};
use serde_json::{Value, json};

use super::*;
use crate::{Moment, PreviewClip};

/// A rigid mesh of positions alone: the least that a file can hold for a vertex.
fn soup(vertices: u32) -> Model {
    let rest = Trs { translation: Vec3::zeros(), rotation: Quat::identity(), scale: Vec3::repeat(1.0) };
    let mesh = Mesh {
        positions: (0..vertices).map(|index| Vec3::new(index as f32, (index % 7) as f32, 0.0)).collect(),
        triangles: (0..vertices / 3).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect(),
        bones: vec![Bone { joint: 0, node_from_mesh: Affine::identity() }],
        influences_per_vertex: 1,
        influences: vec![Influence { bone: 0, weight: 1.0 }; vertices as usize],
        is_skinned: false,
        node: 0,
        primitive: 0,
    };
    let node = NodeSpec { name: String::new(), parent: None, index: 0, rest, is_bone: false };
    Model::new(vec![node], vec![mesh], Vec::new()).unwrap()
}

fn preview<'a>(model: &'a Model, name: &str, texture: usize) -> Preview<'a> {
    let normals = vec![Vec3::z(); model.meshes[0].positions.len()];
    let look = Look { normals, uvs: vec![], colors: vec![], base_color: [1.0; 4], image: None, alpha_cutoff: 0.0 };
    let image = Image { name: name.into(), mime_type: "image/png", bytes: vec![7; texture] };
    let moment = Moment { fault: "slip".into(), unit: "mm", value: 1.0, is_mean: false, frame: 0, bone: name.into() };
    let worst = Faults { solved: vec![moment], plain: vec![] };
    let animation = Animation { name: name.into(), channels: vec![] };
    Preview {
        title: name.into(),
        model,
        appearance: Appearance { looks: vec![look], images: vec![image] },
        floor: 0.0,
        height: 1.0,
        forward: Vec3::z(),
        focus: 0,
        notes: Notes { errors: vec![name.into()], ..Notes::default() },
        acts: vec![PreviewClip {
            agents: Vec::new(),
            fences: Vec::new(),
            animation,
            duration: 1.0,
            rate: 30.0,
            plain: None,
            ghost: None,
            pins: vec![],
            paths: vec![],
            source: None,
            belt: Default::default(),
            marks: vec![],
            worst,
        }],
    }
}

fn html(preview: &Preview) -> String {
    String::from_utf8(super::html(preview)).unwrap()
}

#[test]
fn names_add_no_markup_and_come_back_whole() {
    let model = soup(3);
    let tags = html(&preview(&model, "walk", 1)).matches('<').count();
    for name in ["</script>", "<!--<script>", "<img src=x onerror=alert(1)>", "/* blob */", "/* show */", "\\\"\0"] {
        let page = html(&preview(&model, name, 1));
        assert_eq!(page.matches('<').count(), tags, "{name}");
        let (text, _) = page.split_once("id=\"show\">").unwrap().1.split_once("</script>").unwrap();
        let data: Value = serde_json::from_str(text).unwrap();
        for path in ["/title", "/images/0/name", "/acts/0/name", "/acts/0/worst/solved/0/bone", "/notes/errors/0"] {
            assert_eq!(data.pointer(path).unwrap(), name);
        }
    }
}

#[test]
fn the_page_is_at_most_one_and_a_half_characters_and_200_kb() {
    for (vertices, texture) in [(3, 0), (60_000, 0), (300_000, 2_000_000)] {
        let decoded = 12 * vertices as usize + texture;
        let size = html(&preview(&soup(vertices), "", texture)).len();
        assert!(size <= decoded * 3 / 2 + 200_000, "{size} bytes for a character of {decoded}");
    }
}

#[test]
fn the_player_is_one_script() {
    let player = player();
    assert!(!["</script", "<!--", "\n} from ", "\nexport "].iter().any(|text| player.contains(text)));
}

#[test]
fn equal_arrays_are_stored_once_and_all_are_aligned() {
    let mut blob = Blob::default();
    assert_eq!(blob.integers(&[255]), json!(["u8", 0, 1]));
    assert_eq!(blob.floats([0.5, 1.0]), blob.floats([0.5, 1.0]));
    assert_eq!(blob.integers(&[256]), json!(["u16", 12, 1]));
    assert_eq!(blob.integers(&[65_536]), json!(["u32", 16, 1]));
}

#[test]
fn points_span_their_box_even_if_it_is_flat() {
    let mut blob = Blob::default();
    assert_eq!(blob.points(&[[-1.0, 2.0], [65_534.0, 2.0]]), json!(["u16", 0, 4, [-1.0, 2.0], [1.0, 0.0]]));
    assert_eq!(blob.bytes(), [0, 0, 0, 0, 255, 255, 0, 0]);
}
