//! The clips of an animator's pack keep their places, and join on any character.

use mocap_retarget::{Character, Options, SaveOptions, Take};
use retarget_core::math::Vec3;

use super::finished::{File, Played, knight, wave};
use super::puppet::{Puppet, turn};
use super::{X, Y};

/// A clip that is turned aside and crouches by a share at each time.
fn crouching(share: fn(f32) -> f32) -> File {
    let mut take = File::of(&knight());
    let angle = move |time: f32| 50.0 * share(time);
    for side in ["left", "right"] {
        take.turn(&format!("{side}UpperLeg"), &|time| turn(X, -angle(time)))
            .turn(&format!("{side}LowerLeg"), &|time| turn(X, 2.0 * angle(time)))
            .turn(&format!("{side}Foot"), &|time| turn(X, -angle(time)));
    }
    take.turn("hips", &|_| turn(Y, 30.0));
    take.shift("hips", &|time| Vec3::new(0.3, 0.84 * (angle(time).to_radians().cos() - 1.0), 0.0));
    take
}

#[test]
fn clips_that_join_in_their_pack_join_on_the_hero_and_keep_their_place() {
    let hero = Character::open("rigs/hero.gltf").unwrap();
    let shares: [fn(f32) -> f32; 3] = [|time| time, |time| 1.0 + 0.1 * wave(time), |time| 1.0 - time];
    let poses = shares.map(|share| {
        let motion = hero.retarget(&Take::open(crouching(share).write()).unwrap(), &Options::default()).unwrap();
        hero.joint_paths(&motion).unwrap()
    });
    for (first, next) in [(0, 1), (1, 2), (2, 0)] {
        let gap = |(a, b): (&Vec<[f32; 3]>, &Vec<[f32; 3]>)| (Vec3::from(a[a.len() - 1]) - Vec3::from(b[0])).norm();
        let widest = poses[first].values().zip(poses[next].values()).map(gap).fold(0.0, f32::max);
        assert!(widest < 0.001, "{first} to {next}: {widest} m");
    }

    let mut twin = File::of(&knight());
    let played =
        Played::of(&twin.given(&[&crouching(|time| time).write()], &Options::default(), &SaveOptions::default()), 0);
    let [left, right] = ["leftUpperLeg", "rightUpperLeg"].map(|joint| played.joint(joint, 0.0).translation);
    assert!(((left + right).x / 2.0 - 0.3).abs() < 0.005 && ((left - right).normalize().z + 0.5).abs() < 0.01);
}

#[test]
fn feet_that_pass_the_floor_in_a_fall_do_not_land() {
    let mut falling = File::of(&Puppet { label: str::to_owned, ..Puppet::human() });
    for side in ["left", "right"] {
        // The legs are drawn up for all but a moment, while the hips stay.
        let drawn = |time: f32| 60.0 * ((time - 0.9).abs() * 5.0 - 0.3).clamp(0.0, 1.0);
        falling.turn(&format!("{side}UpperLeg"), &|time| {
            turn(X, -drawn(time) - 8.0 * wave(2.0 * time) * drawn(time) / 60.0)
        });
        falling.turn(&format!("{side}LowerLeg"), &|time| turn(X, 2.0 * drawn(time)));
    }
    let hero = Character::open("rigs/hero.gltf").unwrap();
    assert_eq!(hero.retarget(&Take::open(falling.write()).unwrap(), &Options::default()).unwrap().contacts(), []);
}

#[test]
fn a_single_pose_keeps_its_joints_without_a_role() {
    let mut take = File::of(&knight());
    take.turn("leftSword", &|_| turn(X, 70.0));
    let original = Played::of(&take.write(), 0);
    assert!(File::of(&knight()).plays(&mut take, true).gap(&original) < 0.003);
}
