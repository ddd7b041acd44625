//! Skinning 20,000 vertices with four weights each on 65 joints: `cargo bench --bench skinning`.
//!
//! An item is one vertex. Each run also samples the animation and poses the skeleton. Bones are drawn at random for each
//! vertex, so nothing is gained from neighbours that share them.

use base64::prelude::{BASE64_STANDARD, Engine};
use divan::Bencher;
use mocap_retarget::{Asset, SkinMethod, SkinOptions};
use serde_json::{Value, json};

const VERTICES: usize = 20_000;
const JOINTS: usize = 65;

fn main() {
    // This thread is the pool's only one, so no time goes into handing work over.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    divan::main();
}

/// A chain of joints that all turn, under a cloud of triangles.
fn asset() -> Asset {
    let mut rng = fastrand::Rng::with_seed(1);
    let floats = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let arrays = [
        (floats(&(0..3 * VERTICES).map(|_| rng.f32()).collect::<Vec<_>>()), 5126, "VEC3", VERTICES),
        ((0..4 * VERTICES).map(|_| rng.u8(..JOINTS as u8)).collect(), 5121, "VEC4", VERTICES),
        (floats(&[0.4, 0.3, 0.2, 0.1].repeat(VERTICES)), 5126, "VEC4", VERTICES),
        (floats(&[0.0, 1.0]), 5126, "SCALAR", 2),
        (floats(&[0.0, 0.0, 0.0, 1.0, 0.6, 0.0, 0.0, 0.8]), 5126, "VEC4", 2),
    ];
    let mut buffers = Vec::new();
    let mut views = Vec::new();
    let mut accessors = Vec::new();
    for (index, (bytes, component, kind, count)) in arrays.into_iter().enumerate() {
        let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&bytes));
        buffers.push(json!({ "uri": uri, "byteLength": bytes.len() }));
        views.push(json!({ "buffer": index, "byteLength": bytes.len() }));
        accessors.push(json!({ "bufferView": index, "componentType": component, "type": kind, "count": count }));
    }
    let joint = |index: usize| json!({ "translation": [0, 0.02, 0], "children": [index + 1] });
    let nodes: Vec<Value> = (0..JOINTS).map(joint).chain([json!({ "mesh": 0, "skin": 0 })]).collect();
    let channel = |node: usize| json!({ "sampler": 0, "target": { "node": node, "path": "rotation" } });
    let channels: Vec<Value> = (0..JOINTS).map(channel).collect();
    let document = json!({
        "asset": { "version": "2.0" },
        "nodes": nodes,
        "skins": [{ "joints": (0..JOINTS).collect::<Vec<_>>() }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2 } }] }],
        "animations": [{ "samplers": [{ "input": 3, "output": 4 }], "channels": channels }],
        "buffers": buffers,
        "bufferViews": views,
        "accessors": accessors,
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, document.to_string()).unwrap();
    Asset::open(&file).unwrap()
}

fn skin(bencher: Bencher, method: SkinMethod, normals: bool) {
    let asset = asset();
    let mut options = SkinOptions::default();
    options.method = method;
    options.normals = normals;
    let mut skinner = asset.skinner(&options).unwrap();
    bencher.counter(VERTICES).bench_local(|| skinner.pose(0.5).unwrap().positions()[0]);
}

#[divan::bench(args = [false, true], sample_count = 1000)]
fn linear(bencher: Bencher, normals: bool) {
    skin(bencher, SkinMethod::Linear, normals);
}

#[divan::bench(args = [false, true], sample_count = 1000)]
fn dual_quaternion(bencher: Bencher, normals: bool) {
    skin(bencher, SkinMethod::DualQuaternion, normals);
}

#[divan::bench(args = [false, true], sample_count = 1000)]
fn rigid(bencher: Bencher, normals: bool) {
    skin(bencher, SkinMethod::Rigid, normals);
}
