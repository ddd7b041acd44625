//! The edits of time and space, and those that combine clips.

use std::fs;

use super::bvh::{Bvh, X, Z};
use super::edits::{assert_refused, edited, edited_take, options, recipe, unedited};
use super::playback::Vector;
use super::{HERO, Outcome, RATE, assert_near, assert_under, frame, mean, most, sample};

const JOINTS: [&str; 7] = ["pelvis", "head", "hand.L", "hand.R", "shin.L", "foot.L", "foot.R"];

/// The farthest that a joint is in some frames from where another clip has it, `later` by some frames, in metres.
fn apart(a: &Outcome, b: &Outcome, frames: std::ops::Range<usize>, later: usize) -> f32 {
    let gap = |joint| {
        let (a, b) = (a.exact().path(joint), b.exact().path(joint));
        most(frames.clone().map(|frame| (a[frame] - b[frame + later]).norm()))
    };
    most(JOINTS.map(gap))
}

/// Applies edits without the solve, which moves the hips by some centimetres to make the footprints fit.
fn unsolved(take: &Bvh, edits: &[&str]) -> Outcome<'static> {
    let chosen = options(&format!("contacts = false\n{}", recipe(edits))).unwrap();
    Outcome::with(&HERO, take, |options| *options = chosen)
}

fn travel(outcome: &Outcome) -> Vector {
    let path = outcome.played.path("pelvis");
    path[path.len() - 1] - path[0]
}

fn pace(outcome: &Outcome) -> f32 {
    travel(outcome).norm() / outcome.motion.duration()
}

fn steps(outcome: &Outcome) -> usize {
    outcome.contacts("left foot").len() + outcome.contacts("right foot").len()
}

/// The share of a clip's time that a foot is down.
fn duty(outcome: &Outcome) -> f32 {
    outcome.report().contact.parts.iter().map(|part| part.seconds).sum::<f32>() / outcome.motion.duration() / 2.0
}

/// The largest second difference of a path, in metres.
fn roughness(path: &[Vector]) -> f32 {
    most(path.windows(3).map(|three| (three[0] + three[2] - three[1] * 2.0).norm()))
}

#[test]
fn speed_scales_the_time_and_keeps_every_step() {
    let plain = unedited("walk");
    for factor in [0.4, 1.25, 2.0] {
        let op = format!("op = 'speed', factor = {factor}");
        let changed = edited("walk", &[&op]);
        assert_near(changed.motion.duration(), plain.motion.duration() / factor, 0.5 / RATE, "duration, s");
        assert_near(duty(&changed), duty(plain), 0.03, "share of the time down");
        let [before, after] = [&[][..], &[op.as_str()]].map(|edits| travel(&unsolved(&Bvh::sample("walk"), edits)));
        assert_under((after - before).norm(), 0.001, "travel, m");
        assert_eq!(steps(&changed), steps(plain));
        assert_under(mean(&changed.report().after.sliding_cm_s.feet), 1.0, "sliding, cm/s");
        // With half as many keys to a step, a rolling sole lifts between them.
        if factor < 2.0 {
            changed.assert_planted();
        }
    }
}

#[test]
fn a_local_edit_leaves_the_frames_a_second_away_alone() {
    let plain = unedited("walk");
    for op in [
        "op = 'speed', factor = 0.5",
        "op = 'smooth', window = 0.2",
        "op = 'layer', take = \"mocap/clap.bvh\", mask = ['spine']",
        // Its hands stay together to the end of the clip.
        "op = 'layer', take = \"mocap/clap.bvh\", mask = ['spine'], edit = [{ op = 'still', at = 1.2, duration = 1 }]",
    ] {
        let changed = edited("walk", &[&format!("{op}, from = 2.25, to = 2.75, ease = 0.25")]);
        let frames = plain.motion.frames();
        let added = changed.motion.frames() - plain.motion.frames();
        assert_under(apart(plain, &changed, 0..30, 0), 0.001, &format!("{op}: before, m"));
        assert_under(apart(plain, &changed, 121..frames, added), 0.001, &format!("{op}: after, m"));
        assert!(apart(plain, &changed, 70..80, 0) > 0.005, "{op}");
        changed.assert_planted();
    }
}

#[test]
fn a_time_warp_plays_its_keys_at_their_new_times() {
    let plain = unedited("walk");
    let warped = edited("walk", &["op = 'time-warp', keys = [{ old = 1, new = 2 }, { old = 3, new = 3.5 }]"]);
    assert_eq!(warped.motion.duration(), 5.5);
    // The hips sway about the take's path by a few centimetres, so the swing of an arm tells the moment.
    let swing = |outcome: &Outcome, at: usize| outcome.played.path("hand.L")[at] - outcome.played.path("pelvis")[at];
    for (old, new) in [(30, 60), (90, 105)] {
        assert_under((swing(plain, old) - swing(&warped, new)).norm(), 0.005, "hand, m");
    }
    assert_eq!(steps(&warped), steps(plain));
    warped.assert_planted();
    let backwards = "[[edit]]\nop = 'time-warp'\nkeys = [{ old = 2, new = 1 }, { old = 1, new = 2 }]";
    assert_refused(backwards, &["line 3", "backwards at key 2", "the nearest old time is 2.00"]);
}

#[test]
fn a_cycle_in_place_stays_planted_on_its_belt() {
    let walk = Bvh::sample("walk");
    let speed = (walk.rows[300][Z] - walk.rows[0][Z]) / 5.0;
    let in_place = walk.edit(|time, row| row[Z] -= speed * time);
    for op in ["op = 'speed', factor = 1.5", "op = 'stride', factor = 0.7", "op = 'mirror'", "op = 'loop'"] {
        let changed = edited_take(&in_place, &[op]);
        assert!(changed.report().contact.in_place, "{op}");
        assert_under(travel(&unsolved(&in_place, &[op])).norm(), 0.1, &format!("{op}: travel, m"));
        changed.assert_planted();
    }
}

#[test]
fn stride_scales_the_travel_and_not_the_time() {
    let plain = unedited("walk");
    for factor in [0.5, 1.25] {
        let changed = edited("walk", &[&format!("op = 'stride', factor = {factor}")]);
        assert_near(travel(&changed).norm() / travel(plain).norm(), factor, 0.02, "travel");
        assert_eq!(changed.motion.contacts(), plain.motion.contacts());
        changed.assert_planted();
    }
}

#[test]
fn a_path_is_followed_and_faced_to_its_end() {
    let bent = edited("walk", &["op = 'path', points = [[1, 0], [1, 2], [2, 3.5], [4, 4]], fit = true"]);
    let hips = bent.played.path("pelvis");
    for [x, z] in [[1.0, 0.0], [1.0, 2.0], [2.0, 3.5], [4.0, 4.0]] {
        assert_under(-most(hips.iter().map(|hips| -(hips.x - x).hypot(hips.z - z))), 0.08, "distance from a point, m");
    }
    assert_under((hips[150].x - 4.0).hypot(hips[150].z - 4.0), 0.05, "distance from the end, m");
    let left = (bent.played.path("thigh.L")[150] - bent.played.path("thigh.R")[150]).normalize();
    assert_under(left.z, -0.9, "the left side, along Z");
    bent.assert_planted();
    assert_refused(&recipe(&["op = 'path', points = [[0, 0], [0, 50]], fit = true"]), &["50.00 m"]);
    assert_refused(&recipe(&["op = 'path', points = [[1, 1], [1, 1]]"]), &["two points"]);
}

#[test]
fn a_path_does_not_spin_a_body_that_steps_back() {
    // Three seconds forwards, and then the last of them in reverse.
    let mut take = Bvh::sample("walk");
    take.rows.truncate(181);
    take.rows.extend(take.rows.clone().into_iter().rev().skip(1).take(60));
    let plain = edited_take(&take, &[]);
    let bent = edited_take(&take, &["op = 'path', points = [[0, 0], [9, 0]]"]);
    for (left, right) in bent.played.path("thigh.L").into_iter().zip(bent.played.path("thigh.R")) {
        assert_under((left - right).normalize().z, -0.95, "the left side, along Z");
    }
    assert_near(travel(&bent).x, travel(&plain).z, 0.05, "travel, m");
    bent.assert_planted();
}

#[test]
fn a_path_takes_the_turns_out_of_a_gait() {
    let there_and_back = "[[0, 0], [0, 1.5], [0.7, 2.2], [1.4, 1.5], [1.4, 0]]";
    let straight = "[[0, 0], [0, 9]]";
    let paths = [there_and_back, straight].map(|points| format!("op = 'path', points = {points}"));
    let plain = unedited("walk");
    let unbent = edited("walk", &[&paths[0], &paths[1]]);
    assert_under(most(unbent.played.path("pelvis").iter().map(|hips| hips.x.abs())), 0.15, "beside the path, m");
    assert_near(travel(&unbent).z / travel(plain).z, 1.0, 0.1, "travel");
    unbent.assert_planted();
}

#[test]
fn a_ground_in_gltf_is_the_same_as_in_obj() {
    use base64::Engine;
    let corners = [[-9.0f32, -0.3, -3.0], [0.0, 3.0, 30.0], [9.0, -0.3, -3.0]];
    let bytes: Vec<u8> = corners.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
    let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes));
    let gltf = serde_json::json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "uri": uri, "byteLength": 36 }],
    });
    let obj = corners.map(|[x, y, z]| format!("v {x} {y} {z}\n")).concat() + "f 1 2 3";
    let folder = tempfile::tempdir().unwrap();
    let [a, b] = [("ground.gltf", gltf.to_string()), ("ground.obj", obj)].map(|(name, text)| {
        fs::write(folder.path().join(name), text).unwrap();
        edited("walk", &[&format!("op = 'terrain', mesh = '{}'", folder.path().join(name).display())])
    });
    assert_near(travel(&a).y, 0.1 * travel(&a).z, 0.05, "climb, m");
    assert_under(apart(&a, &b, 0..a.motion.frames(), 0), 1e-4, "joints, m");
}

#[test]
fn a_walk_climbs_instanced_steps_as_it_does_the_same_steps_in_obj() {
    use base64::Engine;
    // A unit square, which each instance stretches along its X, turns a quarter and puts in its place.
    let square = [[0.0f32, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [1.0, 0.0, 1.0]];
    let steps = 0..12;
    let rise = |step: i32| 0.05 * (step - 2).max(0) as f32;
    let mut numbers = square.as_flattened().to_vec();
    numbers.extend(steps.clone().flat_map(|step| [-2.0, rise(step), step as f32]));
    numbers.extend(steps.clone().flat_map(|_| [0.0, 0.5f32.sqrt(), 0.0, 0.5f32.sqrt()]));
    numbers.extend(steps.clone().flat_map(|_| [1.0, 1.0, 4.0]));
    let bytes: Vec<u8> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
    let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
    let layout = [(0, 4, "VEC3"), (48, 12, "VEC3"), (192, 12, "VEC4"), (384, 12, "VEC3")];
    let accessors = layout.map(|(start, count, kind)| {
        serde_json::json!({ "bufferView": 0, "byteOffset": start, "componentType": 5126, "count": count, "type": kind })
    });
    let instancing = serde_json::json!({ "attributes": { "TRANSLATION": 1, "ROTATION": 2, "SCALE": 3 } });
    let gltf = serde_json::json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0, "translation": [0, 0, -1], "extensions": { "EXT_mesh_gpu_instancing": instancing } }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5 }] }],
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "buffers": [{ "uri": uri, "byteLength": bytes.len() }],
    });
    let tread = |step: i32| {
        let corners = [[-2, -2], [2, -2], [2, -1], [-2, -1]];
        corners.map(|[x, z]| format!("v {x} {} {}\n", rise(step), step + z)).concat() + "f -4 -3 -2 -1\n"
    };
    let folder = tempfile::tempdir().unwrap();
    let [a, b] = [("steps.gltf", gltf.to_string()), ("steps.obj", steps.map(tread).collect())].map(|(name, text)| {
        fs::write(folder.path().join(name), text).unwrap();
        edited("walk", &[&format!("op = 'terrain', mesh = '{}'", folder.path().join(name).display())])
    });
    assert_near(travel(&a).y, 0.05 * travel(&a).z, 0.06, "climb, m");
    assert_under(apart(&a, &b, 0..a.motion.frames(), 0), 1e-3, "joints, m");
    a.assert_planted();
}

#[test]
fn an_obj_is_the_same_ground_however_its_lines_end() {
    let file = tempfile::Builder::new().suffix(".obj").tempfile().unwrap();
    let op = format!("op = 'terrain', mesh = '{}'", file.path().display());
    let ramp = "# A ramp\nv -9 -0.3 -3\nv 0 3 30\nv 9 -0.3 -3\nf 1 2 3\n";
    for end in ["\n", "\r\n", "\r"] {
        fs::write(&file, ramp.replace('\n', end)).unwrap();
        let climbed = edited("walk", &[&op]);
        assert_near(travel(&climbed).y, 0.1 * travel(&climbed).z, 0.05, "climb, m");
        fs::write(&file, ramp.replace("f 1 2 3", "f 1 2 4").replace('\n', end)).unwrap();
        let refusal = HERO.retarget(sample("walk"), &options(&recipe(&[&op])).unwrap());
        assert!(refusal.map(drop).unwrap_err().to_string().contains("line 5"));
    }
}

#[test]
fn the_usual_bounds_of_a_loop_may_be_written_out_on_a_clip_that_is_shorter() {
    for trim in ["op = 'trim', to = 5", "op = 'trim', to = 0.4"] {
        let [usual, written] =
            ["op = 'loop'", "op = 'loop', shortest = 0.5, longest = 10"].map(|op| edited("walk", &[trim, op]));
        assert_eq!(written.motion.frames(), usual.motion.frames());
        assert_under(apart(&usual, &written, 0..usual.motion.frames(), 0), 1e-6, "joints, m");
    }
    assert_refused(&recipe(&["op = 'loop', shortest = 20, longest = 10"]), &["shorter than the shortest"]);
    assert_refused(&recipe(&["op = 'loop', longest = -10"]), &["outside the clip"]);
}

#[test]
fn feet_stand_on_slopes_above_and_below_the_floor() {
    let folder = tempfile::tempdir().unwrap();
    let plain = unedited("walk");
    let mesh = folder.path().join("ground.obj");
    let op = format!("op = 'terrain', mesh = '{}'", mesh.display());
    for slope in [0.2, -0.2] {
        let corners = [[-3.0, -3.0], [3.0, -3.0], [3.0, 20.0], [-3.0, 20.0]]
            .map(|[x, z]: [f32; 2]| format!("v {x} {} {z}\n", z * slope));
        fs::write(&mesh, corners.concat() + "f 1/1 2/1 -2 -1").unwrap();
        let climbed = edited("walk", &[&op]);
        for toe in ["toe.L", "toe.R"] {
            let lowest =
                |outcome: &Outcome, slope: f32| -most(outcome.played.path(toe).iter().map(|toe| toe.z * slope - toe.y));
            assert_near(lowest(&climbed, slope), lowest(plain, 0.0), 0.01, "the toe's least height over the ground, m");
        }
        assert_near(travel(&climbed).y, travel(plain).z * slope, 0.08, "climb, m");
        climbed.assert_planted();
    }
    fs::write(&mesh, "v -3 0 -3\nv 3 0 -3\nv 0 0 2\nf 1 2 3").unwrap();
    assert_refused(&recipe(&[&op]), &["off the mesh"]);
}

#[test]
fn a_mirror_swaps_the_sides_and_a_second_gives_the_clip_back() {
    let take = Bvh::sample("clap").edit(|time, row| row[X] += time * 0.5);
    let [plain, twice] = [0, 2].map(|count| edited_take(&take, &vec!["op = 'mirror'"; count]));
    assert_under(apart(&plain, &twice, 0..plain.motion.frames(), 0), 1e-4, "joints, m");
    // The solve treats the two hands in turn, so only the plain transfer is its own reflection.
    let [plain, once] = [0, 1].map(|count| unsolved(&take, &vec!["op = 'mirror'"; count]));
    for (left, right) in [("hand.L", "hand.R"), ("foot.R", "foot.L"), ("index.03.L", "index.03.R"), ("head", "head")] {
        let gaps = plain.played.path(left).into_iter().zip(once.played.path(right));
        assert_under(most(gaps.map(|(a, b)| (Vector::new(-a.x, a.y, a.z) - b).norm())), 0.005, &format!("{left}, m"));
    }
    let (plain, mirrored) = (unedited("walk"), edited("walk", &["op = 'mirror'"]));
    let times =
        |outcome: &Outcome, foot| outcome.contacts(foot).iter().map(|span| (span.start, span.end)).collect::<Vec<_>>();
    assert_eq!(times(plain, "left foot"), times(&mirrored, "right foot"));
    mirrored.assert_planted();
}

#[test]
fn footprints_keep_the_travel_in_true_metres() {
    let walk = Bvh::sample("walk");
    let metres = (walk.rows[300][Z] - walk.rows[0][Z]) / 100.0;
    let mut strides = Vec::new();
    for (unit, expected) in [("", metres), (", unit = 0.008", 0.8 * metres)] {
        let kept = edited("walk", &[&format!("op = 'footprints'{unit}")]);
        let plants = kept.contacts("left foot");
        let print = |plant: usize| kept.played.path("foot.L")[frame((plants[plant].start + plants[plant].end) / 2.0)];
        strides.push((print(3) - print(1)).norm());
        assert_near(travel(&kept).z / expected, 1.0, 0.01, "travel");
        kept.assert_planted();
    }
    assert_near(strides[1], 0.8 * strides[0], 0.01, "two strides, m");
}

#[test]
fn the_seam_of_a_loop_is_no_rougher_than_its_other_frames() {
    for sample in ["walk", "run", "idle"] {
        // No two strides are alike.
        let take = Bvh::sample(sample);
        let arm = take.angles("LeftArm");
        let take = take.edit(|time, row| row[arm] += 4.0 * time * time);
        let (once, twice) = (edited_take(&take, &["op = 'loop'"]), edited_take(&take, &["op = 'loop', repeat = 2"]));
        assert!(once.motion.is_loop() && twice.motion.frames() == 2 * once.motion.frames() - 1);
        for joint in JOINTS {
            let path = once.played.path(joint);
            let step = travel(&once);
            let last = path.len() - 1;
            assert_under((path[last] - path[0] - step).norm(), 0.001, &format!("{sample}: the gap of {joint}, m"));
            let seam = roughness(&[path[last - 1], path[last], path[1] + step]);
            assert_under(seam, roughness(&path) + 1e-4, &format!("{sample}: {joint} at the seam, m"));
        }
        twice.assert_planted();
    }
}

#[test]
fn a_loop_is_cut_from_a_straight_stretch_where_there_is_one() {
    let bend = "op = 'path', points = [[0, 0], [0.1, 0.4], [0.4, 0.7], [0.8, 0.8], [5, 0.8]], spline = 'linear'";
    let looped = edited("walk", &[bend, "op = 'loop'"]);
    let hips = looped.played.track("pelvis");
    assert_under(hips[0].rotation.angle_to(&hips[hips.len() - 1].rotation), 0.01, "turn, rad");
}

#[test]
fn an_appended_clip_goes_on_without_a_jolt() {
    let (walk, run) = (unedited("walk"), unedited("run"));
    let both = edited("walk", &["op = 'append', take = \"mocap/run.bvh\", edit = [{ op = 'mirror' }]"]);
    assert!((6.0..8.0).contains(&both.motion.duration()));
    assert_under(apart(walk, &both, 0..75, 0), 0.001, "the walk, m");
    let hips = both.played.path("pelvis");
    assert_near((hips[hips.len() - 1].z - hips[hips.len() - 46].z) / 1.5, pace(run), 0.15, "the last speed, m/s");
    for joint in ["pelvis", "head", "foot.L"] {
        let [both, walk, run] = [&both, walk, run].map(|outcome| roughness(&outcome.played.path(joint)));
        assert_under(both, 1.5 * walk.max(run), &format!("{joint}, m"));
    }
    both.assert_planted();
}

#[test]
fn a_blend_lies_between_its_gaits() {
    let (walk, run) = (unedited("walk"), unedited("run"));
    let blend = |weight: f32| edited("walk", &[&format!("op = 'blend', take = \"mocap/run.bvh\", weight = {weight}")]);
    let none = blend(0.0);
    let half = blend(0.5);
    let all = blend(1.0);
    assert_under(apart(walk, &none, 0..walk.motion.frames(), 0), 0.001, "without weight, m");
    assert_near(pace(&all), pace(run), 0.1, "speed, m/s");
    assert!(pace(walk) + 0.3 < pace(&half) && pace(&half) < pace(run) - 0.3);
    assert!(duty(walk) - 0.05 > duty(&half) && duty(&half) > duty(run) + 0.05);
    assert!(steps(&half).abs_diff(steps(walk)) <= 1);
    half.assert_planted();
    assert_refused(&recipe(&["op = 'blend', take = \"mocap/idle.bvh\""]), &["no gait"]);
}

#[test]
fn a_layer_claps_while_the_legs_walk() {
    let (walk, both) =
        (unedited("walk"), edited("walk", &["op = 'layer', take = \"mocap/clap.bvh\", mask = ['spine']"]));
    let feet = walk.played.path("foot.L").into_iter().zip(both.played.path("foot.L"));
    assert_under(most(feet.map(|(a, b)| (a - b).norm())), 0.001, "foot, m");
    assert_under(mean(&both.report().after.hand_gap_cm), 1.0, "the gap of the claps, cm");
    assert_refused(
        &recipe(&["op = 'layer', take = \"mocap/clap.bvh\", mask = ['spin']"]),
        &["mask", "the nearest is spine"],
    );
}

#[test]
fn smoothing_removes_a_tremor_and_keeps_the_swing() {
    let walk = Bvh::sample("walk");
    let arm = walk.angles("LeftArm");
    let shaky = walk.edit(|time, row| row[arm] += 2.0 * (time * 55.0).sin());
    let hand = |outcome: &Outcome| outcome.exact().path("hand.L")[5..145].to_vec();
    let clean = hand(unedited("walk"));
    let noisy = hand(&edited_take(&shaky, &[]));
    let calm = hand(&edited_take(&shaky, &["op = 'smooth'"]));
    assert_under(roughness(&calm), roughness(&noisy) / 3.0, "roughness, m");
    assert_under(most(calm.iter().zip(clean).map(|(a, b)| (a - b).norm())), 0.015, "from the clean hand, m");
}
