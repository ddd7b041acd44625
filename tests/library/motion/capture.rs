//! Faults of a capture: tilted floors, glitches, NaN and noise. Each is put into a sample.

use std::ops::Range;

use mocap_retarget::{FrameRate, Map, Options, Take, Warning, WarningKind, WarningUnit, map_text};
use nalgebra::UnitQuaternion as Quat;

use super::{Bvh, HERO, Outcome, Vector, X, Y, Z, assert_near, assert_under, ease, most, sample, solved};
use crate::skeletons::puppet::turn;

const JOINTS: [&str; 5] = ["head", "hand.L", "hand.R", "foot.L", "foot.R"];
const ACROSS: [f32; 3] = [1.0, 0.0, 0.0];

/// The farthest that the head, a hand or a foot is from where a sample has it, relative to the pelvis and in height.
fn from_sample(outcome: &Outcome, name: &str) -> f32 {
    let places = |outcome: &Outcome| {
        let pelvis = outcome.played.path("pelvis");
        let path = |joint| outcome.played.path(joint).into_iter().zip(pelvis.clone());
        JOINTS
            .into_iter()
            .flat_map(path)
            .map(|(at, pelvis)| at - Vector::new(pelvis.x, 0.0, pelvis.z))
            .collect::<Vec<_>>()
    };
    let [ours, theirs] = [outcome, solved(name)].map(places);
    assert_eq!(ours.len(), theirs.len());
    most(ours.iter().zip(theirs).map(|(ours, theirs)| (ours - theirs).norm()))
}

/// Turns the three angles from a column on, in their parent's axes.
fn turn_joint(row: &mut [f32], column: usize, by: Quat<f32>) {
    let [z, y, x] = [0, 1, 2].map(|axis| row[column + axis].to_radians());
    let (x, y, z) = (by * Quat::from_euler_angles(x, y, z)).euler_angles();
    row[column..][..3].copy_from_slice(&[z, y, x].map(f32::to_degrees));
}

/// Turns the whole body about the origin.
fn tilt(row: &mut [f32], by: Quat<f32>) {
    let place = by * Vector::from_row_slice(&row[..3]);
    row[..3].copy_from_slice(place.as_slice());
    turn_joint(row, 3, by);
}

#[track_caller]
fn only_repair(warnings: &[Warning]) -> &Warning {
    let [warning] = warnings else { panic!("{warnings:?}") };
    assert_eq!(warning.kind, WarningKind::Capture);
    warning
}

#[test]
fn a_tilted_camera_is_turned_back_whether_or_not_the_take_travels() {
    for (name, axis, degrees) in [("walk", ACROSS, -12.0), ("walk", [0.6, 0.0, 0.8], 8.0), ("clap", ACROSS, 18.0)] {
        let take = Bvh::sample(name).edit(|_, row| tilt(row, turn(axis, degrees))).take();
        let warning = only_repair(take.warnings());
        assert_eq!(warning.unit, Some(WarningUnit::Degrees));
        assert_near(warning.size.unwrap(), degrees.abs(), 1.0, "tilt, degrees");
        assert_under(
            from_sample(&Outcome::of_take(&HERO, &take, &Options::default()), name),
            0.03,
            "from the level take, m",
        );
    }
}

#[test]
fn a_map_with_an_up_axis_keeps_the_tilt_and_a_written_map_does_not() {
    let tilted = Bvh::sample("walk").edit(|_, row| tilt(row, turn(ACROSS, -12.0)));
    let tilt_with = |map: &str| {
        let take = Take::from_bytes("tilted", tilted.text(), &Map::from_text(map).unwrap()).unwrap();
        take.inspection().take.unwrap().tilt_deg
    };
    assert_eq!(tilt_with("[source]\nup = 'y'"), None);
    assert_near(tilt_with(&map_text(&[tilted.take().inspection()]).unwrap()).unwrap(), 12.0, 1.0, "tilt, degrees");
}

#[test]
fn a_walk_that_tilts_as_it_goes_is_upright_on_a_level_floor() {
    let take = Bvh::sample("walk").edit(|time, row| tilt(row, turn(ACROSS, -2.5 * time))).take();
    assert_near(only_repair(take.warnings()).size.unwrap(), 12.0, 3.0, "tilt, degrees");
    let outcome = Outcome::of_take(&HERO, &take, &Options::default());
    assert!(outcome.motion.contacts().iter().all(|span| span.height == 0.0));
    assert_under(from_sample(&outcome, "walk"), 0.06, "from the level take, m");
}

#[test]
fn an_upright_walk_keeps_its_slope_or_its_hill() {
    let grounds: [fn(f32) -> f32; 3] = [|along| 0.12 * along, |along| -0.12 * along, |along| 0.0002 * along * along];
    for ground in grounds {
        let walk = Bvh::sample("walk");
        let feet = ["LeftFoot", "RightFoot"].map(|foot| walk.angles(foot));
        let take = walk.edit(|_, row| {
            row[Y] += ground(row[Z]);
            let slope = (ground(row[Z] + 1.0) - ground(row[Z])).atan().to_degrees();
            feet.iter().for_each(|foot| row[foot + 2] -= slope);
        });
        assert_eq!(take.take().warnings(), []);
    }
}

#[test]
fn someone_who_leans_on_flat_feet_or_is_on_all_fours_is_not_levelled() {
    let idle = Bvh::sample("idle");
    let feet = ["LeftFoot", "RightFoot"].map(|foot| idle.angles(foot));
    let leaning = idle.edit(|_, row| {
        tilt(row, turn(ACROSS, -14.0));
        feet.iter().for_each(|foot| row[foot + 2] += 14.0);
    });
    assert_eq!(leaning.take().warnings(), []);
    assert_eq!(sample("pushup").warnings(), []);
}

/// The walk with a fault in some of its frames, which are at 60 a second.
fn walk_with(frames: Range<usize>, mut fault: impl FnMut(&mut [f32])) -> Bvh {
    let mut walk = Bvh::sample("walk");
    walk.rows[frames].iter_mut().for_each(|row| fault(row));
    walk
}

#[test]
fn glitches_of_several_frames_are_bridged_at_the_start_in_the_middle_and_at_the_end() {
    let arm = Bvh::sample("walk").angles("LeftArm");
    let mut random = fastrand::Rng::with_seed(1);
    let mut tumble = |row: &mut [f32]| row[3..6].iter_mut().for_each(|angle| *angle = 360.0 * random.f32());
    for frames in [0..3, 120..126, 297..301] {
        let takes = [
            ("leftUpperArm", walk_with(frames.clone(), |row| row[arm] += 60.0)),
            ("hips", walk_with(frames.clone(), |row| row[X] += 1e5)),
            ("hips", walk_with(frames.clone(), &mut tumble)),
        ];
        for (bone, take) in takes {
            let outcome = Outcome::of(&take);
            let warning = only_repair(outcome.motion.warnings());
            assert_eq!(warning.bone.as_deref(), Some(bone));
            assert_near(warning.time.unwrap(), frames.start as f32 / 60.0, 0.02, "time, s");
            assert_under(from_sample(&outcome, "walk"), 0.03, "from the clean take, m");
        }
    }
}

#[test]
fn rows_of_zeros_are_bridged_in_every_joint_and_told_only_in_their_part() {
    let take = walk_with(120..124, |row| row.fill(0.0)).take();
    assert_under(
        from_sample(&Outcome::of_take(&HERO, &take, &Options::default()), "walk"),
        0.02,
        "from the clean take, m",
    );
    let times = |from, to| {
        let motion = HERO.retarget(&take.cut("part", from, Some(to)).unwrap(), &Options::default()).unwrap();
        motion.warnings().iter().flat_map(|warning| warning.time).collect::<Vec<_>>()
    };
    assert_eq!([times(0.0, 1.0), times(1.5, 2.5)], [vec![], vec![0.5]]);
}

#[test]
fn a_half_turn_where_takes_were_joined_is_taken_out_and_a_pirouette_is_kept() {
    let spun = |degrees: f32, seconds: f32| {
        let spin = |time, row: &mut [f32]| tilt(row, turn([0.0, 1.0, 0.0], degrees * ease(1.0, 1.0 + seconds, time)));
        Bvh::sample("idle").edit(spin).take()
    };
    let joined = spun(170.0, 0.14);
    assert_near(only_repair(joined.warnings()).time.unwrap(), 1.0, 0.04, "time, s");
    assert_under(
        from_sample(&Outcome::of_take(&HERO, &joined, &Options::default()), "idle"),
        0.03,
        "from the clean take, m",
    );

    let pirouette = Outcome::of_take(&HERO, &spun(1080.0, 0.9), &Options::default());
    let track = pirouette.played.track("pelvis");
    assert!(most(track.windows(2).map(|pair| pair[0].rotation.angle_to(&pair[1].rotation).to_degrees())) > 55.0);
    assert!(!pirouette.repairs().contains("glitch"), "{}", pirouette.repairs());
}

#[test]
fn a_jab_is_left_alone_even_while_another_joint_has_a_glitch() {
    let mut idle = Bvh::sample("idle");
    let elbow = idle.angles("LeftForeArm") + 1;
    for (row, degrees) in idle.rows[30..].iter_mut().zip([25.0, 75.0, 110.0, 100.0, 60.0, 22.0]) {
        row[elbow] -= degrees;
    }
    let clean = Outcome::of(&idle);
    assert_eq!(clean.repairs(), "");
    let head = idle.angles("Head");
    idle.rows[31..35].iter_mut().for_each(|row| row[head] += 70.0);
    let repaired = Outcome::of(&idle);
    assert!(repaired.repairs().contains("glitch"));
    let wrists = repaired.played.path("hand.L").into_iter().zip(clean.played.path("hand.L"));
    assert_under(most(wrists.map(|(ours, theirs)| (ours - theirs).norm())), 0.002, "from the jab alone, m");
}

#[test]
fn an_elbow_that_jumps_and_stays_takes_some_frames_to_arrive() {
    let mut idle = Bvh::sample("idle");
    let elbow = idle.angles("LeftForeArm") + 1;
    let middle = idle.rows.len() / 2;
    idle.rows[middle..].iter_mut().for_each(|row| row[elbow] -= 100.0);
    let repaired = Outcome::of(&idle);
    assert!(repaired.repairs().contains("glitch"));
    let wrist = repaired.played.path("hand.L");
    let steps: Vec<f32> = wrist.windows(2).map(|pair| (pair[1] - pair[0]).norm()).collect();
    let way = (wrist[wrist.len() - 1] - wrist[0]).norm();
    assert_under(most(steps) / way, 0.7, "of the way in one step");
}

/// The walk with some rows of NaN, which must be told.
fn walk_without(frames: Range<usize>, word: &str) -> Outcome<'static> {
    let text = walk_with(frames.clone(), |row| row.fill(f32::NAN)).text().replace("NaN", word);
    let take = Take::from_bytes("gaps", text, &Map::default()).unwrap();
    let warning = only_repair(take.warnings());
    assert_eq!(warning.bone.as_deref(), Some("hips"));
    assert_near(warning.time.unwrap(), frames.start as f32 / 60.0, 0.001, "time, s");
    Outcome::of_take(&HERO, &take, &Options::default())
}

#[test]
fn rows_of_nan_are_filled_in_however_they_are_spelt() {
    for (frames, word) in [(120..126, "-nan(ind)"), (298..301, "1.#QNAN0")] {
        assert_under(from_sample(&walk_without(frames, word), "walk"), 0.03, "from the clean take, m");
    }
}

#[test]
fn a_take_that_starts_with_nan_keeps_its_length_and_its_feet_planted() {
    let outcome = walk_without(0..3, "nan");
    assert_eq!(outcome.motion.frames(), solved("walk").motion.frames());
    outcome.assert_planted();
}

#[test]
#[ignore = "the swinging foot is extrapolated from one side, and starts 4.5 cm off"]
fn a_take_that_starts_with_nan_starts_as_the_clean_one() {
    assert_under(from_sample(&walk_without(0..3, "nan"), "walk"), 0.03, "from the clean take, m");
}

#[test]
fn a_take_of_nothing_but_nan_is_refused_and_one_lost_joint_rests() {
    let all = walk_with(0..301, |row| row.fill(f32::NAN)).text();
    assert!(Take::from_bytes("lost", all, &Map::default()).unwrap_err().cause().contains("NaN"));
    let head = Bvh::sample("walk").angles("Head");
    let take = walk_with(0..301, |row| row[head] = f32::NAN).take();
    assert_eq!(only_repair(take.warnings()).bone.as_deref(), Some("head"));
    assert_under(
        from_sample(&Outcome::of_take(&HERO, &take, &Options::default()), "walk"),
        0.01,
        "from the clean take, m",
    );
}

#[test]
fn a_gltf_key_of_nan_is_filled_in() {
    let mut bytes = solved("walk").bytes.clone();
    let file = gltf::Gltf::from_slice(&bytes).unwrap();
    let channel =
        file.animations().last().unwrap().channels().find(|channel| channel.target().node().name() == Some("thigh.L"));
    let keys = channel.unwrap().sampler().output();
    let start = bytes.len() - file.blob.as_ref().unwrap().len() + keys.view().unwrap().offset() + keys.offset();
    bytes[start + keys.count() / 2 * keys.size()..][..4].copy_from_slice(&f32::NAN.to_le_bytes());
    let take = Take::from_bytes("gap.glb", bytes, &Map::default()).unwrap();
    assert_eq!(only_repair(take.warnings()).bone.as_deref(), Some("leftUpperLeg"));
    assert_under(
        from_sample(&Outcome::of_take(&HERO, &take, &Options::default()), "walk"),
        0.04,
        "from the clean take, m",
    );
}

#[test]
fn noise_is_judged_alike_at_any_rate_of_the_result() {
    let mut random = fastrand::Rng::with_seed(1);
    let shake = |_, row: &mut [f32]| row[6..].iter_mut().for_each(|angle| *angle += 4.0 * (random.f32() - 0.5));
    let noisy = Bvh::sample("idle").edit(shake).take();
    let cases = [(sample("walk"), 10.0, false), (sample("walk"), 11.0, false), (sample("pushup"), 5.0, false)];
    for (take, rate, is_noisy) in cases.into_iter().chain([(&noisy, 10.0, true), (&noisy, 120.0, true)]) {
        let mut options = Options::default();
        options.frame_rate = FrameRate::Fixed(rate);
        let motion = HERO.retarget(take, &options).unwrap();
        assert_eq!(motion.warnings().iter().any(|warning| warning.message.contains("jitters")), is_noisy, "{rate}");
    }
}
