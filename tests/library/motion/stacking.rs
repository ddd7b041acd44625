//! Edits add up: any number of them is as sound as one, and one that asks for nothing changes nothing.

use gltf::animation::Property;
use mocap_retarget::{FrameRate, Options};

use super::edits::{edited, unedited};
use super::playback::floats;
use super::{HERO, Outcome, assert_near, assert_under, mean, most, sample, worst};

const JOINTS: [&str; 9] = ["pelvis", "head", "hand.L", "hand.R", "middle.03.L", "shin.L", "shin.R", "toe.L", "toe.R"];

/// One small edit that suits any clip of a few seconds.
fn random_edit(random: &mut fastrand::Rng) -> String {
    let start = random.u32(10..70);
    let span = format!("from = '{start}%', to = '{}%'", start + random.u32(5..20));
    let joint = random
        .choice(["spine", "chest", "neck", "head", "leftUpperArm", "rightLowerArm", "leftUpperLeg", "hips"])
        .unwrap();
    let hand = random.choice(["leftHand", "rightHand"]).unwrap();
    let mut vector = |most: f32| format!("{:?}", [(); 3].map(|()| most * (2.0 * random.f32() - 1.0)));
    let (turn, shift) = (vector(4.0), vector(0.03));
    let factor = 0.93 + 0.14 * random.f32();
    match random.u32(..13) {
        0 | 1 => format!("op = 'key', joint = '{joint}', keys = [{{ time = '{start}%', rotation = {turn} }}]"),
        2 => format!("op = 'key', joint = '{hand}', keys = [{{ time = '{start}%', goal = {shift} }}]"),
        3 => format!("op = 'offset', joint = '{joint}', rotation = {turn}"),
        4 => format!("op = 'offset', joint = 'hips', translation = {shift}, {span}"),
        5 => format!("op = 'pin', joint = '{hand}', from = '{start}%', to = '{}%'", start + 2),
        6 => format!("op = 'aim', joint = 'head', relative_to = 'character', position = [1, 1.3, 4], {span}"),
        7 => format!("op = 'speed', factor = {factor}, {span}"),
        8 => format!("op = 'stride', factor = {factor}, {span}"),
        9 => format!("op = 'smooth', {span}"),
        10 => format!("op = 'hand', shape = 'fist', {span}"),
        11 => "op = 'trim', from = '1f', to = '-1f'".to_owned(),
        _ => "op = 'mirror'".to_owned(),
    }
}

#[track_caller]
fn assert_sound(outcome: &Outcome, what: &str) {
    let file = gltf::Gltf::from_slice(&outcome.bytes).unwrap();
    for channel in file.animations().flat_map(|animation| animation.channels()) {
        if channel.target().property() == Property::Rotation {
            for key in floats(&channel.sampler().output(), file.blob.as_deref().unwrap()).chunks(4) {
                assert_near(key.iter().map(|part| part * part).sum(), 1.0, 1e-5, what);
            }
        }
    }
    let played = &outcome.played;
    for chain in [["pelvis", "thigh.L", "shin.L", "foot.L"], ["chest", "shoulder.R", "upper_arm.R", "forearm.R"]] {
        for ends in chain.windows(2) {
            let lengths =
                played.path(ends[0]).into_iter().zip(played.path(ends[1])).map(|(from, to)| (to - from).norm());
            assert_under(most(lengths.map(|length| (length - played.rest_length(ends[0], ends[1])).abs())), 1e-4, what);
        }
    }
    let report = outcome.report();
    assert!(report.contact.measured_share > Some(0.9), "{what}");
    assert_under(mean(&report.after.sliding_cm_s.feet), 1.0, what);
    assert_under(mean(&report.after.floating_cm.feet), 0.2, what);
}

#[test]
fn any_stack_of_edits_gives_unit_rotations_whole_bones_and_planted_feet() {
    for seed in 0..15 {
        let mut random = fastrand::Rng::with_seed(seed);
        let edits: Vec<String> = (0..2 + 2 * seed).map(|_| random_edit(&mut random)).collect();
        let name = ["walk", "idle", "clap"][seed as usize % 3];
        let outcome = edited(name, &edits.iter().map(String::as_str).collect::<Vec<_>>());
        assert_sound(&outcome, &format!("{name} with {edits:#?}"));
        assert_under(worst(&outcome.report().after.sinking_cm), 0.5, &format!("seed {seed}: sinking, cm"));
    }
}

#[test]
fn two_flights_are_two_jumps() {
    let jumps = edited("idle", &["op = 'flight', from = 1, to = 1.4", "op = 'flight', from = 2.4, to = 2.8"]);
    assert_sound(&jumps, "two jumps");
    let is_up: Vec<bool> = jumps.played.path("toe.L").iter().map(|toe| toe.y > 0.12).collect();
    assert_eq!(is_up.windows(2).filter(|pair| pair == &[false, true]).count(), 2);
}

#[test]
fn an_edit_that_asks_for_nothing_changes_nothing() {
    let idle_edits = [
        "op = 'offset', joint = 'head', rotation = [0, 0, 0]",
        "op = 'offset', joint = 'hips', translation = [0, 0, 0], from = 1, to = 1.2",
        "op = 'key', joint = 'leftLowerLeg', keys = [{ time = '50%', rotation = [0, 0, 0] }]",
        "op = 'key', joint = 'rightHand', keys = [{ time = '40%', goal = [0, 0, 0] }]",
        "op = 'stride', factor = 1",
        "op = 'speed', factor = 1",
        "op = 'mirror'",
        "op = 'mirror'",
    ];
    for name in ["walk", "clap", "pushup"] {
        let (plain, outcome) = (unedited(name).exact(), edited(name, &idle_edits.repeat(4)));
        for joint in JOINTS {
            let gaps = plain.path(joint).into_iter().zip(outcome.exact().path(joint)).map(|(a, b)| (a - b).norm());
            assert_under(most(gaps), 0.001, &format!("{name}, {joint}, m"));
        }
    }
}

#[test]
fn a_pin_that_is_replaced_leaves_no_trace() {
    let pin = |position: &str| format!("op = 'pin', joint = 'rightHand', from = 1, to = 2, position = {position}");
    let (far, near) = (pin("[1, 0, 2]"), pin("[-0.25, 0.9, 0.2]"));
    let replaced = edited("idle", &[&far, &near]);
    replaced.assert_met();
    assert!(replaced.bytes == edited("idle", &[&near]).bytes);
}

#[test]
fn sliding_does_not_grow_with_the_frame_rate() {
    let sliding = |rate: f64| {
        let mut options = Options::default();
        options.frame_rate = FrameRate::Fixed(rate);
        let report = HERO.measure(&HERO.retarget(sample("walk"), &options).unwrap()).unwrap();
        assert!(report.contact.measured_share > Some(0.9));
        mean(&report.after.sliding_cm_s.feet)
    };
    let usual = sliding(30.0);
    [60.0, 240.0, 1000.0]
        .into_iter()
        .for_each(|rate| assert_under(sliding(rate), usual, &format!("at {rate} fps, cm/s")));
}

#[test]
fn the_summary_says_where_a_loop_was_cut_and_a_take_joined() {
    let looped = edited("walk", &["op = 'loop'"]);
    let frames: Vec<usize> = looped.motion.choices()[0]
        .split("frame ")
        .skip(1)
        .map(|rest| rest.split(')').next().unwrap().parse().unwrap())
        .collect();
    assert_eq!(frames[1] - frames[0] + 1, looped.motion.frames());
    let joined = edited("walk", &["op = 'append', take = \"mocap/run.bvh\", search = 0, transition = 0.5"]);
    assert_eq!(joined.motion.choices(), ["append joined \"run\" at 4.50 s (frame 135), from its 0.00 s (frame 0)"]);
}
