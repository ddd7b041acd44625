//! The samples, and takes that are made from them, with no edits.

use std::fs;

use mocap_retarget::{Align, Character, ErrorKind, FrameRate, Map, Options, Report, Take};

use super::{
    Bvh, HERO, LEG, Outcome, SAMPLES, Vector, X, Y, Z, assert_near, assert_under, at_usual_rate, ease, frame, mean,
    most, solved, worst,
};

#[track_caller]
fn assert_gait(name: &str, contacts: [usize; 2]) {
    let outcome = solved(name);
    let Report { before, after, contact, .. } = outcome.report();
    assert_eq!(["left foot", "right foot"].map(|foot| outcome.contacts(foot).len()), contacts);
    assert!(contact.parts.len() == 2 && !contact.in_place, "{contact:?}");
    outcome.assert_planted();
    assert_under(mean(&after.added_jerk_deg), 1.0, "mean added jerk, degrees");
    assert_under(worst(&after.added_jerk_deg), 5.0, "added jerk, degrees");
    assert_under(3.0 * mean(&after.sliding_cm_s.feet), mean(&before.sliding_cm_s.feet), "thrice the sliding, cm/s");
}

#[test]
fn the_walk_is_planted_without_a_jolt() {
    assert_gait("walk", [5, 5]);
}

#[test]
fn the_run_is_planted_without_a_jolt() {
    assert_gait("run", [5, 4]);
}

#[test]
fn the_jump_is_planted_without_a_jolt() {
    assert_gait("jump", [2, 2]);
}

#[test]
fn contacts_begin_and_end_with_the_steps() {
    let steps = solved("walk").contacts("left foot");
    for (cycle, step) in steps[1..].iter().enumerate() {
        assert_near(step.start, 0.825 + 1.1 * cycle as f32, 0.1, "heel strike, s");
        assert_near(step.end, 1.507 + 1.1 * cycle as f32, 0.1, "toe off, s");
    }
}

#[test]
fn knees_are_hinges_that_never_bend_backwards() {
    for name in SAMPLES {
        let played = &solved(name).played;
        for (bend, astray) in ["L", "R"].into_iter().flat_map(|side| played.knee(side)) {
            assert_under(-bend, 0.5, &format!("{name}: backward bend, degrees"));
            assert_under(astray.abs(), 0.5, &format!("{name}: off the hinge, degrees"));
        }
    }
}

#[test]
fn bones_keep_their_lengths() {
    let chains = [
        ["pelvis", "thigh.L", "shin.L", "foot.L", "toe.L"],
        ["spine", "chest", "shoulder.R", "upper_arm.R", "forearm.R"],
    ];
    let bones = chains.iter().flat_map(|chain| chain.windows(2)).chain([&["forearm.R", "hand.R"][..]]);
    for name in SAMPLES {
        let played = &solved(name).played;
        for ends in bones.clone() {
            for (from, to) in played.path(ends[0]).into_iter().zip(played.path(ends[1])) {
                assert_near((to - from).norm(), played.rest_length(ends[0], ends[1]), 1e-4, ends[1]);
            }
        }
    }
}

#[test]
fn the_palms_of_the_push_up_are_planted() {
    let outcome = solved("pushup");
    for hand in ["left hand", "right hand"] {
        let spans = outcome.contacts(hand);
        assert!(matches!(&spans[..], [only] if only.stuck && only.start < 1.1 && only.end > 5.9), "{spans:?}");
    }
    let after = &outcome.report().after;
    assert_under(mean(&after.sliding_cm_s.hands), 1.0, "sliding, cm/s");
    assert_under(worst(&after.floating_cm.hands), 1.0, "floating, cm");
    assert_under(worst(&after.sinking_cm), 0.5, "sinking, cm");
}

#[test]
fn a_hand_stays_planted_while_only_one_of_its_fingers_moves() {
    let take = Bvh::sample("pushup");
    let fingers = take.angles("LeftHandThumb1")..take.angles("RightShoulder");
    let first = take.rows[120].clone();
    let thumb = take.angles("LeftHandThumb2");
    let take = take.edit(|time, row| {
        row[fingers.clone()].copy_from_slice(&first[fingers.clone()]);
        row[thumb + 1] += 5.0 * time.sin();
    });
    assert_under(mean(&Outcome::of(&take).report().after.sliding_cm_s.hands), 1.0, "sliding, cm/s");
}

#[test]
fn the_hands_of_the_clap_stay_out_of_the_body() {
    assert_under(worst(&solved("clap").report().after.penetration_cm), 1.0, "depth, cm");
}

#[test]
fn stairs_keep_their_heights() {
    const RISE: f32 = 18.0;
    let hop = |stair: f32| {
        Bvh::sample("jump").edit(|time, row| {
            row[Y] += RISE * (stair + ease(1.2, 1.7, time));
            row[Z] += 60.0 * stair;
        })
    };
    let mut take = hop(0.0);
    take.rows.extend([1.0, 2.0].into_iter().flat_map(|stair| hop(stair).rows));
    let outcome = Outcome::of(&take);
    let steps = outcome.contacts("left foot");
    let ankle = outcome.played.path("foot.L");
    assert_eq!(steps.len(), 4, "{steps:?}");
    for (stair, step) in steps.iter().enumerate() {
        let standing = ankle[(stair * frame(3.0)).min(ankle.len() - 1)].y - ankle[0].y;
        assert_near(step.height * outcome.scale(), RISE * stair as f32, 1.5, "stair, cm");
        assert_near(standing * outcome.scale(), RISE * stair as f32, 1.5, "ankle, cm");
    }
    assert_eq!(outcome.repairs(), "");
    outcome.assert_planted();
}

#[test]
fn a_seat_keeps_its_height() {
    let take = Bvh::sample("idle");
    let legs = ["LeftUpLeg", "RightUpLeg"].map(|joint| take.angles(joint));
    let outcome = Outcome::of(&take.edit(|_, row| {
        // Level thighs on upright shins, with the hip sockets 48.5 cm above the floor.
        row[..6].copy_from_slice(&[0.0, 53.5, 0.0, 0.0, 0.0, 0.0]);
        for leg in legs {
            row[leg..leg + 9].copy_from_slice(&[0.0, 0.0, -90.0, 0.0, 0.0, 90.0, 0.0, 0.0, 0.0]);
        }
    }));
    let seats = outcome.contacts("seat");
    assert!(matches!(&seats[..], [only] if only.end - only.start > 3.9), "{seats:?}");
    assert_near(seats[0].height * outcome.scale(), 40.0, 5.0, "seat, cm");
    assert_under(worst(&outcome.report().after.floating_cm.other), 2.0, "above the seat, cm");
    assert_under(worst(&outcome.report().after.sinking_cm), 2.0, "in the seat, cm");
    assert_under(worst(&outcome.report().after.floating_cm.feet), 0.5, "above the floor, cm");
}

#[test]
fn clean_takes_are_not_repaired() {
    for name in SAMPLES {
        assert_eq!(solved(name).repairs(), "", "{name}");
    }
}

#[test]
fn a_glitch_of_one_frame_is_repaired() {
    let mut take = Bvh::sample("walk");
    let clean = solved("walk");
    let hip = take.angles("LeftUpLeg");
    take.rows[132][hip] += 50.0;
    let repaired = Outcome::of(&take);
    assert!(repaired.repairs().contains("2.20 s"), "{}", repaired.repairs());
    let ankles = repaired.played.path("foot.L").into_iter().zip(clean.played.path("foot.L"));
    assert_under(most(ankles.map(|(a, b)| (a - b).norm())), 0.005, "from the clean take, m");
}

#[test]
fn noise_is_smoothed() {
    let mut random = fastrand::Rng::with_seed(1);
    let shake = |_, row: &mut [f32]| row[6..].iter_mut().for_each(|angle| *angle += 4.0 * (random.f32() - 0.5));
    let outcome = Outcome::of(&Bvh::sample("idle").edit(shake));
    assert!(outcome.repairs().contains("jitters"));
    // Unrepaired, this noise shakes a wrist by about 5 cm.
    let wrist = outcome.played.path("hand.L");
    let shakes = wrist.windows(3).map(|at| (at[0] - 2.0 * at[1] + at[2]).norm());
    assert_under(shakes.sum::<f32>() / wrist.len() as f32, 0.01, "second difference, m");
    outcome.assert_planted();
}

#[test]
fn a_planted_foot_does_not_waver_about_the_vertical() {
    let take = Bvh::sample("idle");
    let foot = take.angles("LeftFoot") + 1;
    let outcome = Outcome::of(&take.edit(|time, row| row[foot] += 3.0 * (time * 12.0).sin()));
    let track = outcome.played.track("foot.L");
    let turns = track.iter().map(|foot| (foot.rotation * track[0].rotation.inverse()).scaled_axis().y.abs());
    assert_under(most(turns).to_degrees(), 0.3, "turn, degrees");
    outcome.assert_planted();
}

#[test]
fn a_deliberate_slide_is_kept() {
    let outcome = Outcome::of(&Bvh::sample("idle").edit(|time, row| row[X] += 80.0 * ease(1.5, 2.5, time)));
    let spans = outcome.contacts("left foot");
    let ankle = outcome.played.path("foot.L");
    assert!(spans.iter().any(|span| !span.stuck && (span.start..span.end).contains(&2.0)), "{spans:?}");
    assert_near((ankle[frame(4.0)] - ankle[0]).norm() * outcome.scale(), 80.0, 4.0, "slide, cm");
    assert_eq!(outcome.repairs(), "");
    outcome.assert_planted();
}

#[test]
fn feet_that_carry_the_body_and_slip_by_a_few_centimetres_stay_planted() {
    let take = Bvh::sample("idle").edit(|time, row| row[X] += 8.0 * ease(1.5, 1.8, time));
    // The sample's ends match, and a loop keeps its travel.
    let outcome = Outcome::with(&HERO, &take, |options| options.cycle = false);
    let ankle = outcome.played.path("foot.L");
    assert_eq!(outcome.contacts("left foot").len(), 1);
    assert_under((ankle[frame(4.0)] - ankle[0]).norm() * outcome.scale(), 0.5, "slide, cm");
    outcome.assert_planted();
}

#[test]
fn alignment_follows_the_start_the_path_or_the_capture() {
    // Away from the origin, the performer faces +X and jumps 60 cm forwards and 60 cm to the left.
    let take = Bvh::sample("jump").edit(|time, row| {
        (row[X], row[Z]) = (100.0 + row[Z], 50.0 - row[X] - 60.0 * ease(1.2, 1.7, time));
        row[4] += 90.0;
    });
    let heading = |way: Vector| way.x.atan2(way.z).to_degrees();
    for (align, start, facing, travel) in [
        (Align::Start, [0.0, 0.0], 0.0, 45.0),
        (Align::Travel, [0.0, 0.0], -45.0, 0.0),
        (Align::None, [100.0, 50.0], 90.0, 135.0),
    ] {
        let outcome = Outcome::with(&HERO, &take, |options| options.align = align);
        let [hips, left, right] = ["pelvis", "thigh.L", "thigh.R"].map(|bone| outcome.played.path(bone));
        assert_near(hips[0].x * outcome.scale(), start[0], 6.0, "X, cm");
        assert_near(hips[0].z * outcome.scale(), start[1], 6.0, "Z, cm");
        assert_near(heading((left[0] - right[0]).cross(&Vector::y())), facing, 3.0, "facing, degrees");
        assert_near(heading(hips[hips.len() - 1] - hips[0]), travel, 3.0, "travel, degrees");
    }
}

#[test]
fn a_limit_binds_the_solver_but_not_the_take() {
    let folder = tempfile::tempdir().unwrap();
    let map = folder.path().join("map.toml");
    fs::write(&map, "[limits]\nlowerLeg = { bend = [0, 10] }").unwrap();
    let stiff = Character::open_with("rigs/hero.gltf", &Map::open(map).unwrap()).unwrap();
    let bends = |hero: &Character, contacts| {
        let outcome = Outcome::with(hero, &Bvh::sample("walk"), |options| options.contacts = contacts);
        outcome.played.knee("L").into_iter().map(|(bend, _)| bend).collect::<Vec<_>>()
    };
    let plain = bends(&HERO, false);
    let free = bends(&HERO, true);
    let bound = bends(&stiff, true);
    let excess = |bends: &[f32]| most(bends.iter().zip(&plain).map(|(bend, plain)| bend - plain.max(10.0)));
    assert_under(3.0, excess(&free), "without the limit, degrees");
    assert_under(excess(&bound), 1.5, "beyond the limit and the take, degrees");
    assert_near(most(bound), most(plain), 10.0, "deepest bend, degrees");
}

#[test]
fn the_same_take_gives_the_same_bytes() {
    let twin = Character::open("rigs/hero.gltf").unwrap();
    for name in ["walk", "clap", "pushup"] {
        let take = Take::open(format!("mocap/{name}.bvh")).unwrap();
        assert!(solved(name).bytes == Outcome::of_take(&twin, &take, &Options::default()).bytes);
    }
}

#[test]
fn a_motion_of_another_character_is_refused() {
    let other = Character::open("rigs/hero.gltf").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let motion = other.retarget(&Take::open("mocap/run.bvh").unwrap(), &Options::default()).unwrap();
    assert_eq!(HERO.measure(&motion).unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(HERO.save(&[motion], folder.path().join("run.glb")).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn the_hands_of_the_clap_meet() {
    let outcome = solved("clap");
    assert_under(worst(&outcome.report().after.hand_gap_cm), 1.0, "gap, cm");
    let [left, right] = ["hand.L", "hand.R"].map(|hand| outcome.played.path(hand));
    let apart = |time| left[frame(time)].x - right[frame(time)].x;
    for clap in [1.2, 1.7, 2.2, 2.7] {
        assert_near(apart(clap), 0.06, 0.04, "between the wrists, m");
        assert_under(apart(clap) + 0.05, apart(clap - 0.17), "between the wrists before a clap, m");
    }
}

#[test]
fn a_drifting_floor_is_levelled_and_planted() {
    let outcome = Outcome::of(&Bvh::sample("walk").edit(|time, row| row[Y] += 1.6 * time));
    assert!(outcome.repairs().contains("floor"), "{:?}", outcome.motion.contacts());
    assert!(outcome.motion.contacts().iter().all(|span| span.height == 0.0));
    outcome.assert_planted();
}

#[test]
fn a_walk_in_place_stays_in_place_and_planted() {
    let outcome = Outcome::of(&Bvh::sample("walk").edit(|time, row| row[Z] -= time * 136.0 / 1.1));
    assert!(outcome.report().contact.in_place);
    assert_eq!(outcome.contacts("left foot").len(), 5);
    assert_under(most(outcome.played.path("pelvis").iter().map(|place| place.xz().norm())), 0.1, "travel, m");
    outcome.assert_planted();
}

#[test]
fn contacts_hold_at_other_rates() {
    let sixty = FrameRate::Fixed(60.0);
    let source = FrameRate::Source;
    for (name, rate, frames) in [("walk", source, 301), ("jump", source, 91), ("jump", sixty, 181), ("run", sixty, 181)]
    {
        let outcome = Outcome::with(&HERO, &Bvh::sample(name), |options| options.frame_rate = rate);
        assert_eq!(outcome.played.path("pelvis").len(), frames, "{name}");
        outcome.assert_planted();
    }
}

#[test]
fn a_run_gets_twice_the_keys_unless_a_rate_is_asked_for() {
    let outcomes = [solved("walk"), solved("run"), &Outcome::with(&HERO, &Bvh::sample("run"), at_usual_rate)];
    assert_eq!(outcomes.map(|outcome| outcome.played.path("pelvis").len()), [151, 181, 91]);
    assert!(outcomes[1].report().contact.measured_share.unwrap() >= 0.9);
}

#[test]
fn a_sprint_gets_keys_enough_to_hold_its_steps() {
    let text = Bvh::sample("run").text();
    let line = text.lines().find(|line| line.starts_with("Frame Time")).unwrap();
    let sprint =
        Take::from_bytes("sprint", text.replace(line, "Frame Time: 0.02"), &mocap_retarget::Map::default()).unwrap();
    let outcome = Outcome::of_take(&HERO, &sprint, &Options::default());
    assert_eq!(outcome.motion.frames(), 217);
    assert_under(mean(&outcome.report().after.sliding_cm_s.feet), 1.0, "sliding, cm/s");
    assert!(outcome.report().contact.measured_share.unwrap() >= 0.9);
}

#[test]
fn a_tremor_too_fast_to_see_is_not_noise_at_any_rate() {
    let tremble = |time: f32, row: &mut [f32]| {
        let tremor = 0.7 * (std::f32::consts::TAU * 20.0 * time).sin();
        row[6..].iter_mut().for_each(|angle| *angle += tremor);
    };
    let take = Bvh::sample("walk").edit(tremble);
    for rate in [30.0, 60.0] {
        let outcome = Outcome::with(&HERO, &take, |options| options.frame_rate = FrameRate::Fixed(rate));
        assert!(!outcome.repairs().contains("jitters"), "{rate}");
    }
}

#[test]
fn the_flight_of_the_jump_keeps_its_height_in_leg_lengths() {
    let take = Bvh::sample("jump");
    let outcome = solved("jump");
    let flight = frame(1.2)..=frame(1.7);
    // Above the line from take-off to landing, as longer feet start and end a flight higher.
    let arc = |heights: Vec<f32>| most(heights.clone()) - (heights[0] + heights[heights.len() - 1]) / 2.0;
    let result = arc(outcome.played.path("pelvis")[flight.clone()].iter().map(|place| place.y).collect());
    let expected = arc(take.rows[flight].iter().map(|row| row[Y]).collect());
    assert_near(result * outcome.scale() / LEG, expected / LEG, 0.03, "flight, leg lengths");
    assert!(outcome.motion.contacts().iter().all(|span| span.end < 1.3 || span.start > 1.6));
}
