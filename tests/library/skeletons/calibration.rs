//! A take's positions are evidence, and its rotations are claims: the same motion gives the same skin, however it is
//! rigged. Lengths are in centimetres and angles in degrees.

use std::sync::LazyLock;

use mocap_retarget::{Character, Options, PoseArrays, Take, Warning};
use nalgebra::{Quaternion, UnitQuaternion as Quat, Vector3};

use super::capture::Capture;
use super::puppet::{Joint, Puppet, turn};
use super::{X, Y, Z};
use crate::motion::most;

type Vec3 = Vector3<f32>;

const SIDES: [(&str, f32); 2] = [("Left", 1.0), ("Right", -1.0)];
/// Two results look alike if no point of their skins is farther apart than this, on average over the take.
const SAME_SKIN: f32 = 4.0;

static PUPPET: LazyLock<(Character, Vec<Joint>)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let puppet = Puppet::human();
    (Character::open(puppet.write(folder.path())).unwrap(), puppet.nodes())
});
static PLAIN: LazyLock<Played> = LazyLock::new(|| Played::new(&walk()));

/// The first two seconds of the sample walk.
fn walk() -> Capture {
    Capture { frames: 120, ..Capture::walk() }
}

/// A take on a puppet, whose bones have the world's axes in its T-pose.
struct Played {
    poses: PoseArrays,
    warnings: Vec<Warning>,
}

impl Played {
    fn new(capture: &Capture) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let take = Take::open(capture.write(folder.path()).0).unwrap();
        let motion = PUPPET.0.retarget(&take, &Options::default()).unwrap();
        Self { poses: PUPPET.0.world_poses(&motion).unwrap(), warnings: motion.warnings().to_vec() }
    }

    /// A bone's place and rotation in each frame.
    fn track(&self, bone: &str) -> Vec<(Vec3, Quat<f32>)> {
        let node = PUPPET.1.iter().position(|joint| joint.name == bone).unwrap();
        let nodes = PUPPET.0.joints();
        let column = nodes.iter().position(|joint| joint.index == node).unwrap();
        let poses = self.poses.translations.iter().zip(&self.poses.rotations).skip(column).step_by(nodes.len());
        poses.map(|(&place, &turn)| (place.into(), Quat::new_normalize(Quaternion::from(turn)))).collect()
    }

    /// How far the skin is from another's, at the point where that is most.
    fn gap(&self, other: &Self) -> f32 {
        let of_bone = |joint: &Joint| {
            let tracks = [self, other].map(|played| played.track(&joint.name));
            most(joint.skin.iter().map(|point| {
                let apart = |frame: usize| {
                    let [a, b] =
                        [0, 1].map(|which| tracks[which][frame].0 + tracks[which][frame].1 * (point - joint.at));
                    100.0 * (a - b).norm()
                };
                (0..self.poses.frames).map(apart).sum::<f32>() / self.poses.frames as f32
            }))
        };
        most(PUPPET.1.iter().map(of_bone))
    }

    /// How far the front of a bone faces down, on average.
    fn pitch(&self, bone: &str) -> f32 {
        let pitches = self.track(bone).into_iter().map(|(_, turn)| -(turn * Vec3::z()).y.asin().to_degrees());
        pitches.sum::<f32>() / self.poses.frames as f32
    }

    /// The most that an upper arm is rolled on the chest.
    fn shoulder_roll(&self, bone: &str) -> f32 {
        let turns = self.track("chest").into_iter().zip(self.track(bone)).map(|(chest, arm)| chest.1.inverse() * arm.1);
        most(turns.map(|turn| 2.0 * turn.i.abs().atan2(turn.w.abs()).to_degrees()))
    }

    /// The most that a bone turns in a thirtieth of a second.
    fn fastest_turn(&self, bone: &str) -> f32 {
        most(self.track(bone).windows(2).map(|pair| pair[0].1.angle_to(&pair[1].1).to_degrees())) * self.poses.rate
            / 30.0
    }
}

#[track_caller]
fn assert_walks_as_before(capture: &Capture, what: &str) {
    let gap = Played::new(capture).gap(&PLAIN);
    assert!(gap < SAME_SKIN, "{what}: the skin is {gap} cm off");
}

/// Turns a joint on its parent, by a turn for each frame.
fn bend(capture: &mut Capture, name: &str, by: &dyn Fn(usize) -> Quat<f32>) {
    capture.get(name).turns.iter_mut().enumerate().for_each(|(frame, own)| *own *= by(frame));
}

/// Turns a joint but not its children. If they lie on the axis of the turn, nothing moves.
fn spin(capture: &mut Capture, name: &str, by: &dyn Fn(usize) -> Quat<f32>) {
    bend(capture, name, by);
    for child in capture.joints.iter_mut().filter(|joint| joint.parent == name) {
        child.turns.iter_mut().enumerate().for_each(|(frame, own)| *own = by(frame).inverse() * *own);
    }
}

/// Rolls a bone about the line to its first child, by an angle for each frame.
fn roll(capture: &mut Capture, name: &str, angle: &dyn Fn(usize) -> f32) {
    let along = capture.joints.iter().find(|joint| joint.parent == name).unwrap().offset.normalize();
    spin(capture, name, &|frame| turn(along.into(), angle(frame)));
}

/// Turns a joint and all below it in the zero pose alone.
fn bend_zero_pose(capture: &mut Capture, name: &str, by: Quat<f32>) {
    capture.reorient(name, by.inverse());
    for child in capture.joints.clone().iter().filter(|joint| joint.parent == name && !joint.name.is_empty()) {
        bend_zero_pose(capture, &child.name, by);
    }
}

#[test]
fn a_take_that_is_rigged_anew_moves_the_same_skin() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut between = |least: f32, most: f32| least + (most - least) * random.f32();
        let mut walk = walk();
        let [arms, legs, feet] = [between(0.0, 80.0), between(0.0, 20.0), between(0.0, 55.0)];
        let shares = [(); 4].map(|()| between(0.2, 0.8));
        for (side, sign) in SIDES {
            for (next, share) in ["Leg", "Foot", "ForeArm", "Hand"].into_iter().zip(shares) {
                walk.split(&format!("{side}{next}"), share);
            }
            if seed % 3 != 1 {
                bend_zero_pose(&mut walk, &format!("{side}Arm"), turn(Z, -sign * arms));
                bend_zero_pose(&mut walk, &format!("{side}UpLeg"), turn(Z, sign * legs));
                bend_zero_pose(&mut walk, &format!("{side}Foot"), turn(X, feet));
            }
        }
        // The joints keep their axes, or swap them by quarter turns, or get any at all.
        for joint in walk.joints.clone().iter().filter(|joint| !joint.name.is_empty() && seed % 3 != 0) {
            for axis in [X, Y, Z] {
                let quarters = between(0.0, 4.0);
                walk.reorient(&joint.name, turn(axis, 90.0 * if seed % 3 == 1 { quarters.floor() } else { quarters }));
            }
        }
        assert_walks_as_before(&walk, &format!("seed {seed}"));
    }
}

#[test]
fn a_zero_pose_that_is_wrong_for_one_bone_is_not_believed_for_it() {
    let faults = [("Hips", X, 47.0), ("Hips", Y, 40.0), ("Spine1", Y, 90.0), ("Head", Y, 120.0), ("LeftLeg", Y, 170.0)];
    for (name, axis, angle) in faults {
        let mut walk = walk();
        walk.reorient(name, turn(axis, angle));
        assert_walks_as_before(&walk, name);
    }
}

#[test]
fn clavicles_that_point_forwards_in_the_zero_pose_leave_the_shoulders_wide() {
    for degrees in [30.0, 85.0] {
        let mut walk = walk();
        for (side, sign) in SIDES {
            bend_zero_pose(&mut walk, &format!("{side}Shoulder"), turn(Y, -degrees * sign));
        }
        assert_walks_as_before(&walk, &format!("clavicles at {degrees}"));
    }
}

#[test]
fn feet_that_are_rolled_half_a_turn_stand_on_their_soles() {
    let mut walk = walk();
    SIDES.into_iter().for_each(|(side, _)| roll(&mut walk, &format!("{side}Foot"), &|_| 180.0));
    assert_walks_as_before(&walk, "feet");
}

#[test]
fn a_walker_does_not_face_the_sky() {
    let mut walk = walk();
    walk.reorient("Head", turn(X, -22.0 - PLAIN.pitch("head")));
    let pitch = Played::new(&walk).pitch("head");
    assert!(pitch.abs() < 5.0, "the head is pitched by {pitch}");
}

#[test]
fn someone_who_stands_may_face_the_sky() {
    let mut pose = Capture { frames: 1, ..walk() };
    let level = Played::new(&pose).pitch("head");
    bend(&mut pose, "Head", &|_| turn(X, -35.0));
    let raised = level - Played::new(&pose).pitch("head");
    assert!((raised - 35.0).abs() < 2.0, "the head is raised by {raised}");
}

#[test]
fn a_stoop_and_a_bowed_head_are_kept() {
    let mut walk = walk();
    for (name, angle) in [("Spine", 15.0), ("Spine1", 15.0), ("Spine2", 10.0), ("Head", 30.0)] {
        bend(&mut walk, name, &|_| turn(X, angle));
    }
    let played = Played::new(&walk);
    for (bone, wanted) in [("hips", 0.0), ("chest", 40.0), ("head", 70.0)] {
        let added = played.pitch(bone) - PLAIN.pitch(bone);
        assert!((added - wanted).abs() < 3.0, "the {bone} is pitched by {added}");
    }
}

#[test]
fn rolls_that_wander_give_way_to_the_positions() {
    let mut walk = walk();
    for (index, name) in ["Spine", "Spine1", "Neck", "LeftArm", "RightUpLeg", "LeftLeg", "RightFoot"].iter().enumerate()
    {
        roll(&mut walk, name, &|frame| 90.0 + 100.0 * (0.08 * frame as f32 + index as f32).sin());
    }
    let played = Played::new(&walk);
    let gap = played.gap(&PLAIN);
    assert!(gap < SAME_SKIN, "the skin is {gap} cm off");
    assert!(played.warnings.iter().any(|warning| warning.to_string().contains("only the positions")));
    assert!(PLAIN.warnings.is_empty());
}

#[test]
fn a_pelvis_that_wanders_under_its_helpers_follows_the_hip_sockets() {
    let mut walk = walk();
    for child in ["Spine", "LeftUpLeg", "RightUpLeg"] {
        walk.add(&format!("{child}Base"), "Hips", [0.0; 3]);
        walk.get(child).parent = format!("{child}Base");
    }
    spin(&mut walk, "Hips", &|frame| turn(Y, 25.0 * (0.16 * frame as f32).sin()));
    let tracks = [&Played::new(&walk), &PLAIN].map(|played| played.track("hips"));
    let error = most(tracks[0].iter().zip(&tracks[1]).map(|(a, b)| a.1.angle_to(&b.1).to_degrees()));
    assert!(error < 5.0, "the pelvis is turned by {error}");
}

#[test]
fn overstretched_elbows_do_not_wring_the_arms() {
    for angle in [8.0, 15.0, 30.0] {
        let mut walk = walk();
        SIDES
            .into_iter()
            .for_each(|(side, sign)| walk.get(&format!("{side}ForeArm")).turns.fill(turn(Y, sign * angle)));
        let played = Played::new(&walk);
        for bone in ["leftUpperArm", "rightUpperArm"] {
            let roll = played.shoulder_roll(bone);
            assert!(roll < 60.0, "at {angle}, the {bone} is rolled by {roll}");
        }
    }
}

#[test]
fn an_upper_arm_that_the_capture_has_flipped_is_rolled_back() {
    let mut walk = walk();
    walk.get("LeftForeArm").turns.fill(turn(Y, -25.0));
    bend(&mut walk, "LeftArm", &|_| turn(X, 170.0));
    let roll = Played::new(&walk).shoulder_roll("leftUpperArm");
    assert!(roll < 60.0, "the arm is rolled by {roll}");
}

#[test]
fn an_arm_that_is_cocked_to_throw_keeps_its_roll() {
    let mut walk = walk();
    walk.get("LeftShoulder").turns.fill(Quat::identity());
    walk.get("LeftArm").turns.fill(turn(X, -115.0));
    walk.get("LeftForeArm").turns.fill(turn(Y, -90.0));
    let roll = Played::new(&walk).shoulder_roll("leftUpperArm");
    assert!((roll - 115.0).abs() < 5.0, "the arm is rolled by {roll}");
}

#[test]
fn a_wrist_that_winds_round_does_not_flip_the_forearm() {
    for name in ["LeftForeArm", "LeftHand"] {
        let mut walk = walk();
        bend(&mut walk, name, &|frame| turn(X, 5.0 * frame.saturating_sub(50) as f32));
        let fastest = Played::new(&walk).fastest_turn("leftLowerArm");
        assert!(fastest < 30.0, "as {name} winds, the forearm turns by {fastest} in a frame");
    }
}
