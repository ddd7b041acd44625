//! Clips that work together: loops that close, and takes that share a reference.

use mocap_retarget::{Character, ErrorKind, Options, Take};

use super::bvh::Bvh;
use super::playback::Playback;
use super::{HERO, Outcome, assert_near, assert_under, most, solved};

const BONES: [&str; 8] = ["thigh.L", "shin.L", "foot.L", "thigh.R", "shin.R", "foot.R", "hand.L", "hand.R"];

fn cut(name: &str, rows: std::ops::RangeInclusive<usize>) -> Bvh {
    let mut take = Bvh::sample(name);
    take.rows = take.rows[rows].to_vec();
    take
}

/// The greatest angle between a bone in one frame and the same bone in another, in degrees.
fn difference((one, frame): (&Playback, usize), (other, other_frame): (&Playback, usize)) -> f32 {
    let angle = |bone| (one.track(bone)[frame].rotation.inverse() * other.track(bone)[other_frame].rotation).imag();
    most(BONES.map(|bone| 2.0 * angle(bone).norm().to_degrees()))
}

#[test]
fn a_stride_is_solved_as_a_cycle() {
    for (take, frames, rate) in [(cut("walk", 0..=66), 33, 30.0), (cut("run", 0..=21), 42, 60.0)] {
        let outcome = Outcome::of(&take);
        assert!(outcome.motion.is_loop());
        assert_near(outcome.motion.duration(), frames as f32 / rate, 1e-5, "length, s");
        outcome.assert_planted();
        assert_under(difference((&outcome.played, 0), (&outcome.played, frames)), 0.02, "seam, degrees");
        for path in BONES.map(|bone| outcome.played.path(bone)) {
            assert_near(path[0].y, path[frames].y, 1e-4, "height at the seam, m");
            let step = |frame: usize| path[frame % frames + 1] - path[frame % frames];
            let jolt = |frame: usize| (step(frame) - step(frame - 1)).norm();
            assert_under(jolt(frames), most((1..frames).map(jolt)) + 1e-3, "jolt at the seam, m");
        }
    }
}

#[test]
fn a_loop_between_two_frames_is_fitted_to_one() {
    let outcome = Outcome::with(&HERO, &cut("walk", 0..=66), |options| {
        options.frame_rate = mocap_retarget::FrameRate::Fixed(24.0);
    });
    assert_eq!(outcome.motion.frames(), 27);
    let hips = outcome.played.path("thigh.L");
    assert_near(hips[0].y, hips[hips.len() - 1].y, 1e-4, "height at the seam, m");
}

#[test]
fn ends_that_differ_make_no_loop() {
    assert!(!Outcome::of(&cut("walk", 0..=64)).motion.is_loop());
    assert!(!solved("clap").motion.is_loop());
}

fn played(hero: &Character, take: &Take) -> Playback {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("result.glb");
    hero.save(&[hero.retarget(take, &Options::default()).unwrap()], &path).unwrap();
    Playback::new(&std::fs::read(path).unwrap())
}

#[test]
fn takes_with_one_reference_share_a_pose() {
    // The second take stands as the first does for two seconds, and then for longer on its heels, which misleads.
    let standing = Bvh::sample("idle");
    let feet = ["LeftFoot", "RightFoot"].map(|foot| standing.angles(foot) + 2);
    let mut on_heels = Bvh::sample("idle");
    on_heels.rows.extend(std::iter::repeat_n(standing.rows[120].clone(), 300));
    let on_heels =
        on_heels.edit(|time, row| feet.iter().for_each(|&foot| row[foot] -= 25.0 * super::ease(3.0, 3.5, time)));
    let gap = |one: &Take, other: &Take| difference((&played(&HERO, one), 0), (&played(&HERO, other), 0));
    let standing = standing.take();
    let on_heels = on_heels.take();
    let walk = Bvh::sample("walk").take();
    assert_under(5.0, gap(&standing, &on_heels), "5 against the degrees without a reference");
    let [standing, on_heels] = [standing, on_heels].map(|take| take.calibrated_by(&walk).unwrap());
    assert_under(gap(&standing, &on_heels), 0.5, "degrees with a reference");
}

#[test]
fn a_reference_with_another_skeleton_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("other.bvh");
    std::fs::write(&path, std::fs::read_to_string("mocap/walk.bvh").unwrap().replacen("LeftFoot", "Ankle", 1)).unwrap();
    let refusal = Bvh::sample("walk").take().calibrated_by(&Take::open(path).unwrap()).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Invalid);
}
