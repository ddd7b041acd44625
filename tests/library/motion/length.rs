//! The most frames that a clip may have, whatever makes it long.

use std::fs;

use mocap_retarget::{Graph, Options, Take};

use super::HERO;
use super::edits::{assert_refused, options, recipe};

const LIMIT: &str = "at most 432001";

/// The walk, slowed to ten minutes.
fn long_take() -> Take {
    let walk = fs::read_to_string("mocap/walk.bvh").unwrap();
    let (head, rest) = walk.split_once("Frame Time:").unwrap();
    let file = tempfile::Builder::new().suffix(".bvh").tempfile().unwrap();
    fs::write(&file, format!("{head}Frame Time: 2\n{}", rest.split_once('\n').unwrap().1)).unwrap();
    Take::open(&file).unwrap()
}

fn at_1000() -> Options {
    options("fps = 1000\ncontacts = false").unwrap()
}

#[test]
fn a_take_with_too_many_frames_is_refused_before_its_memory_is_taken() {
    let take = long_take();
    let hero = &*HERO;
    let mut message = String::new();
    let memory = allocation_counter::measure(|| {
        message = hero.retarget(&take, &at_1000()).map(drop).unwrap_err().to_string();
    });
    assert!(message.contains("600001 frames") && message.contains(LIMIT), "{message}");
    assert!(memory.bytes_max < 1 << 20, "{memory:?}");
}

#[test]
fn no_edit_makes_too_many_frames() {
    for edit in [
        "op = 'still', duration = 600",
        "op = 'still', duration = 0 }, { op = 'key', joint = 'head', keys = [{ time = 600, rotation = [0, 9, 0] }]",
        "op = 'time-warp', keys = [{ old = 1, new = 600 }]",
        "op = 'trim', to = 1 }, { op = 'loop', repeat = 1000",
        // The span alone would fit.
        "op = 'speed', factor = 0.01, to = 4.318, ease = 0",
    ] {
        assert_refused(&format!("fps = 1000\ncontacts = false\n{}", recipe(&[edit])), &["line 3", LIMIT]);
    }
}

#[test]
fn a_script_with_too_many_frames_is_refused() {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    let graph = fs::read_to_string("examples/graphs/locomotion.toml").unwrap();
    let graph = graph.replace("../..", &env!("CARGO_MANIFEST_DIR").replace('\\', "/"));
    fs::write(&file, graph.replace("duration = 16", "duration = 3600")).unwrap();
    let error = HERO.machine(&Graph::open(&file).unwrap(), &options("fps = 121").unwrap()).map(drop).unwrap_err();
    assert!(error.to_string().contains(LIMIT), "{error}");
}
