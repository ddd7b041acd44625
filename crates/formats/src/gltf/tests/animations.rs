use super::*;

/// The fixture with an animation that scales the hips from 1 to 3 in two seconds.
fn growing() -> Fixture {
    let mut fixture = Fixture::new();
    let (input, output) = (fixture.floats(&[[0.0], [2.0]]), fixture.floats(&[[1.0; 3], [3.0; 3]]));
    let channels = json!([{ "sampler": 0, "target": { "node": 1, "path": "scale" } }]);
    fixture.with("/animations", json!([{ "channels": channels, "samplers": [{ "input": input, "output": output }] }]))
}

fn read(glb: Vec<u8>) -> Result<Vec<Animation>> {
    let document = parse(glb)?;
    document.animations(&document.model()?)
}

#[test]
fn a_scale_channel_moves_the_children() {
    let animations = read(growing().glb()).unwrap();
    assert_eq!(growing().model().unwrap().play(&animations[0], 1.0)[1].translation, Vec3::y() * 2.0);
}

#[test]
fn every_kind_of_channel_is_read_as_it_was_written() {
    let mut animation = wave("wave");
    let tangent = Quat::new_unchecked(nalgebra::Quaternion::new(0.0, 0.0, 4.0, 0.0));
    let kinds = [
        Values::Stepped(Box::new(Values::Scales(vec![Vec3::repeat(1.0), Vec3::repeat(2.0)]))),
        Values::Cubic(Box::new(Values::Rotations([tangent, Quat::identity(), tangent].repeat(2)))),
    ];
    animation.channels.extend(kinds.map(|values| Channel { joint: 0, times: vec![0.5, 1.0], values }));
    let document = parse(Fixture::new().glb()).unwrap();
    let animations = [animation];
    let glb = encode_all(&document, &animations, Container::Glb, false).unwrap();
    assert!(::gltf::Gltf::from_slice(&glb).is_ok());
    assert_eq!(read(glb).unwrap(), animations);
}

#[test]
fn targets_that_move_no_node_are_left_out() {
    for target in [json!({ "node": 2, "path": "weights" }), json!({ "path": "pointer" })] {
        assert_eq!(read(growing().with("/animations/0/channels/0/target", target).glb()).unwrap()[0].channels, []);
    }
}

#[test]
fn broken_keys_are_refused_with_their_place() {
    let sampler = "/animations/0/samplers/0";
    let mut backwards = growing();
    let times = backwards.floats(&[[2.0], [0.0]]);
    let mut zeros = growing().with("/animations/0/channels/0/target/path", json!("rotation"));
    let rotations = zeros.floats(&[[0.0; 4]; 2]);
    let faults = [
        (backwards.with(&format!("{sampler}/input"), json!(times)), "input"),
        (zeros.with(&format!("{sampler}/output"), json!(rotations)), "output"),
        (growing().with(&format!("{sampler}/interpolation"), json!("CUBICSPLINE")), "output"),
        (growing().with(&format!("{sampler}/interpolation"), json!("BEZIER")), "interpolation"),
        (growing().with("/animations/0/channels/0/sampler", json!(1)), "channels/0"),
    ];
    for (fixture, place) in faults {
        let error = read(fixture.glb()).unwrap_err();
        assert!(error.place().is_some_and(|found| found.ends_with(place)), "{error}");
    }
}
