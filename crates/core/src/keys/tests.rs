use super::*;
use crate::data::animation::Animation;
use crate::data::model::{Model, NodeSpec};
use crate::math::{Affine, Quat, Trs, Vec3};

const RATE: f64 = 60.0;
const FRAMES: usize = 400;
const JOINTS: usize = 7;
const TOLERANCE: f32 = 1e-3;
const RADIUS: f32 = 0.1;
/// What single precision loses along the chain, in metres.
const ROUNDING: f32 = 5e-6;

fn chain() -> Model {
    let rest =
        Trs { translation: Vec3::y() * 0.2, rotation: Quat::from_euler_angles(0.5, 0.0, 0.2), ..Trs::identity() };
    let spec =
        |index: usize| NodeSpec { name: String::new(), parent: index.checked_sub(1), index, rest, is_bone: true };
    Model::new((0..JOINTS).map(spec).collect(), Vec::new(), Vec::new()).unwrap()
}

/// Every joint sways but the fourth, the first and the fifth also shift, and the last spins.
fn swaying(seed: u64) -> LocalClip {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut wave = |size: f32| {
        let (speeds, phases) = (Vec3::from_fn(|_, _| random.f32() * 0.03), Vec3::from_fn(|_, _| random.f32() * 6.0));
        (0..FRAMES).map(move |frame| (speeds * frame as f32 + phases).map(f32::sin) * size)
    };
    let mut tracks = vec![Track::constant(chain().skeleton.rest()[0]); JOINTS];
    [0, 1, 2, 4, 5].iter().for_each(|&joint| tracks[joint].rotations = wave(0.6).map(Quat::from_scaled_axis).collect());
    [0, 4].iter().for_each(|&joint| tracks[joint].translations = wave(0.1).collect());
    tracks[6].rotations = (0..FRAMES).map(|frame| Quat::from_scaled_axis(Vec3::x() * 0.05 * frame as f32)).collect();
    LocalClip { rate: RATE, frames: FRAMES, tracks }
}

fn reduced(clip: &LocalClip, tolerance: f32, is_cubic: bool, strict: &[Strict]) -> Animation {
    let tolerances = Tolerances { tolerance, is_cubic, radii: &[RADIUS; JOINTS], strict };
    let channels = reduce(clip, &chain().skeleton, &[Keyed::default(); JOINTS], &tolerances);
    Animation { name: String::new(), channels }
}

/// In each frame, the farthest that a point around any joint is from where the clip has it.
fn errors(clip: &LocalClip, animation: &Animation) -> Vec<f32> {
    let model = chain();
    let error = |frame: usize| {
        let played = model.play(animation, (frame as f64 / RATE) as f32);
        let joints = clip.world(&model.skeleton, frame).into_iter().map(Affine::from).zip(played);
        let gaps =
            joints.flat_map(|(a, b)| crate::math::axes().map(|axis| a.point(axis * RADIUS) - b.point(axis * RADIUS)));
        gaps.map(|gap| gap.norm()).fold(0.0, f32::max)
    };
    (0..clip.frames).map(error).collect()
}

fn key_count(animation: &Animation) -> usize {
    animation.channels.iter().map(|channel| channel.times.len()).sum()
}

#[test]
fn the_tolerance_is_used_and_never_exceeded() {
    for (seed, is_cubic) in (0..8).zip([false, true].into_iter().cycle()) {
        let clip = swaying(seed);
        let animation = reduced(&clip, TOLERANCE, is_cubic, &[]);
        let errors = errors(&clip, &animation);
        let worst = errors.iter().copied().fold(0.0, f32::max);
        assert!((0.5 * TOLERANCE..TOLERANCE + ROUNDING).contains(&worst), "seed {seed}: {worst}");
        assert!(errors[0].max(errors[FRAMES - 1]) < ROUNDING);
        assert!(key_count(&animation) < 8 * FRAMES / if is_cubic { 12 } else { 3 }, "{}", key_count(&animation));
    }
}

#[test]
fn strict_frames_get_their_share_and_those_with_none_are_keys() {
    let clip = swaying(1);
    let strict = |frames, share| Strict { joint: 3, frames, share };
    for is_cubic in [false, true] {
        let animation = reduced(&clip, TOLERANCE, is_cubic, &[strict(50..150, 0.1), strict(201..202, 0.0)]);
        assert!(errors(&clip, &animation)[50..150].iter().all(|&error| error < 0.1 * TOLERANCE + ROUNDING));
        assert!(animation.channels.iter().all(|channel| channel.times.contains(&((201.0 / RATE) as f32))));
    }
}

#[test]
fn no_tolerance_keeps_every_frame() {
    for is_cubic in [false, true] {
        assert_eq!(key_count(&reduced(&swaying(2), 0.0, is_cubic, &[])), 8 * FRAMES);
    }
}

#[test]
fn a_tremor_within_the_tolerance_is_one_key_and_a_straight_line_two() {
    let mut clip =
        LocalClip { rate: RATE, frames: FRAMES, tracks: vec![Track::constant(chain().skeleton.rest()[0]); JOINTS] };
    clip.tracks[0].translations = (0..FRAMES).map(|frame| Vec3::z() * frame as f32 * 0.01).collect();
    clip.tracks[2].rotations =
        (0..FRAMES).map(|frame| Quat::from_scaled_axis(Vec3::x() * (frame % 2) as f32 * 1e-3)).collect();
    let channels = reduced(&clip, TOLERANCE, false, &[]).channels;
    assert_eq!(channels.iter().map(|channel| channel.times.len()).collect::<Vec<_>>(), [2, 1]);
}
