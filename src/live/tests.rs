//! The puppet and the recorder on the samples, in centimetres and degrees.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use retarget_core::anatomy::{LimbKind, Role};
use retarget_core::math::rotation::{about, distance};
use retarget_core::math::{Quat, Rigid, UP, Vec3, angle_between, horizontal};

use super::{Pose, Puppet, Receiver, Recorder, replay};
use crate::motion::grounded::Grounded;
use crate::{Character, Options, Report, Take};

fn hero() -> Character {
    Character::open("rigs/hero.gltf").unwrap()
}

fn sample(name: &str) -> (Take, Vec<Pose>) {
    let take = Take::open(format!("mocap/{name}.bvh")).unwrap();
    let poses = replay(&take).unwrap().collect();
    (take, poses)
}

/// The recording, and the puppet's bones after each pose.
fn perform(hero: &Character, poses: impl IntoIterator<Item = Pose>) -> (Recorder, Vec<Vec<Rigid>>) {
    let mut puppet = Puppet::new(hero).unwrap();
    let mut recorder = Recorder::new(hero);
    let follow = |pose| {
        puppet.follow(&pose).unwrap();
        recorder.push(&pose, &puppet).unwrap();
        puppet.poses.frame(0).to_vec()
    };
    let shown = poses.into_iter().map(follow).collect();
    (recorder, shown)
}

fn saved(recorder: &Recorder) -> Take {
    let file = tempfile::Builder::new().suffix(".bvh").tempfile().unwrap();
    recorder.save(&file).unwrap();
    Take::open(&file).unwrap()
}

/// A copy of a pose with `change` applied to each bone.
fn changed(pose: &Pose, mut change: impl FnMut(Role, Rigid) -> Option<Rigid>) -> Pose {
    let bones = Role::all().into_iter().zip(&pose.bones).map(|(role, bone)| change(role, (*bone)?)).collect();
    Pose { time: pose.time, bones }
}

fn sliding(report: &Report) -> f32 {
    report.after.sliding_cm_s.feet.as_ref().unwrap().mean
}

#[test]
fn feet_stay_planted_and_on_the_floor_and_no_knee_pops() {
    let hero = hero();
    for name in ["walk", "run", "jump", "idle"] {
        let (take, poses) = sample(name);
        let report = perform(&hero, poses).0.measure(&take).unwrap();
        let after = &report.after;
        let says = format!("{name}: {:#?}", report.after);
        assert!(sliding(&report) < 3.0, "{says}");
        assert!(after.floating_cm.feet.as_ref().unwrap().worst < 1.0, "{says}");
        assert!(after.sinking_cm.as_ref().unwrap().worst < 1.5, "{says}");
        // That is a kick of 4° for one frame.
        assert!(after.added_jerk_deg.as_ref().unwrap().worst < 8.0, "{says}");
        assert!(after.deviation_deg.as_ref().unwrap().mean < 3.0, "{says}");
    }
}

#[test]
fn hands_on_the_floor_stay_out_of_it() {
    let hero = hero();
    let (take, poses) = sample("pushup");
    let report = perform(&hero, poses).0.measure(&take).unwrap();
    assert!(report.after.sinking_cm.unwrap().worst < 1.5);
}

#[test]
fn a_pose_shows_in_its_own_frame() {
    let hero = hero();
    let (_, mut poses) = sample("walk");
    poses.truncate(40);
    let head = hero.body.rig.bone_map.head.unwrap();
    let turn = about(UP, 0.5);
    let before = perform(&hero, poses.clone()).1[39][head].rotation;
    poses[39] = changed(&poses[39], |role, bone| {
        Some(if role == Role::Head { Rigid { rotation: bone.rotation * turn, ..bone } } else { bone })
    });
    assert!(distance(perform(&hero, poses).1[39][head].rotation, before * turn) < 0.02);
}

#[test]
fn the_nodes_put_the_joints_where_the_bones_are() {
    let hero = hero();
    let (_, poses) = sample("run");
    let model = &hero.model;
    let body = &hero.body;
    let mut puppet = Puppet::new(&hero).unwrap();
    poses[..50].iter().for_each(|pose| puppet.follow(pose).unwrap());
    let mut local = model.skeleton.rest().to_vec();
    for (index, node) in puppet.nodes() {
        let joint = model.nodes.iter().position(|known| known.index == index).unwrap();
        local[joint] = Rigid::new(node.translation.into(), Quat::new_normalize(node.rotation.into()));
    }
    let world = model.skeleton.to_world(local);
    for (bone, shown) in body.rig.bones.iter().zip(puppet.poses.frame(0)) {
        assert!((body.stage.point(world[bone.joint].translation) - shown.translation).norm() < 1e-3);
    }
}

#[test]
fn a_long_walk_stays_with_its_performer() {
    let hero = hero();
    let (take, poses) = sample("walk");
    let shown = perform(&hero, poses).1;
    let plain = Grounded::new(&take, &hero, 30.0, &Default::default()).unwrap().draft().poses;
    let gap = |frame: usize| horizontal(shown[2 * frame][0].translation - plain.frame(frame)[0].translation).norm();
    let most = |frames: std::ops::Range<usize>| frames.map(gap).fold(0.0, f32::max);
    assert!(most(0..150) < 0.15 && most(115..150) < most(80..115) + 0.01, "{} {}", most(80..115), most(115..150));
}

#[test]
fn a_floor_that_is_not_at_zero_or_that_drifts_is_found() {
    let hero = hero();
    let (take, poses) = sample("walk");
    let raised = |pose: &Pose| {
        let rise = Rigid::shift(UP * (0.4 + 0.02 * pose.time as f32));
        changed(pose, |role, bone| Some(if role == Role::Hips { rise * bone } else { bone }))
    };
    let report = perform(&hero, poses.iter().map(raised)).0.measure(&take).unwrap();
    assert!(sliding(&report) < 3.0 && report.after.floating_cm.feet.unwrap().worst < 1.0);
}

#[test]
fn bones_with_any_axes_or_without_lengths_give_the_same_limbs() {
    let hero = hero();
    let (_, poses) = sample("walk");
    let wanted = perform(&hero, poses.clone()).1;
    // Every bone gets axes of its own, as a VRM 1.0 avatar's may have.
    let axes = |role: Role| Quat::from_euler_angles(role.to_string().len() as f32, 1.0, 2.0);
    let sent =
        |role: &Role| Role::all().iter().zip(&poses[0].bones).any(|(other, bone)| other == role && bone.is_some());
    let turned = |role: Role, bone: Rigid| {
        let parent = std::iter::successors(role.above(), |role| role.above()).find(sent).map_or(Quat::identity(), axes);
        Rigid::new(parent.inverse() * bone.translation, parent.inverse() * bone.rotation * axes(role))
    };
    let bare =
        |role: Role, bone: Rigid| if role == Role::Hips { bone } else { Rigid { translation: Vec3::zeros(), ..bone } };
    for (kind, change) in [("turned", &turned as &dyn Fn(Role, Rigid) -> Rigid), ("bare", &bare)] {
        let shown = perform(&hero, poses.iter().map(|pose| changed(pose, |role, bone| Some(change(role, bone))))).1;
        let gaps = shown.iter().zip(&wanted).flat_map(|(shown, wanted)| {
            hero.body.rig.bone_map.limbs.iter().flat_map(move |limb| {
                let (a, b) = (limb.points_in(shown), limb.points_in(wanted));
                [0, 1].map(|bone| angle_between(a[bone + 1] - a[bone], b[bone + 1] - b[bone]).to_degrees())
            })
        });
        let gap = retarget_core::math::signal::mean(gaps);
        assert!(gap < 3.0, "{kind}: {gap}°");
    }
}

/// The poses as they arrive from an avatar whose hips hang from a turned node, which the protocol leaves out.
fn received(poses: &[Pose], turn: Quat) -> Vec<Pose> {
    let unturned = Rigid::new(Vec3::zeros(), turn.inverse());
    let mut receiver = Receiver::default();
    let send = |pose: &Pose| {
        let sent = changed(pose, |role, bone| Some(if role == Role::Hips { unturned * bone } else { bone }));
        receiver.receive(&sent.to_vmc(), Duration::from_secs_f64(pose.time))
    };
    poses.iter().flat_map(send).collect()
}

#[test]
fn an_avatar_with_a_turned_root_walks_upright() {
    let hero = hero();
    let (take, poses) = sample("walk");
    let wanted = perform(&hero, poses.clone()).1;
    let turns = [-Vec3::x(), Vec3::x(), Vec3::z()].map(|axis| about(axis, FRAC_PI_2));
    // The bones have the axes of the world, or those of the turned node.
    for (turn, axes) in turns.into_iter().flat_map(|turn| [(turn, Quat::identity()), (turn, turn)]) {
        let axes = Rigid::new(Vec3::zeros(), axes);
        let on_axes =
            |role: Role, bone: Rigid| Some(if role == Role::Hips { bone } else { axes.inverse() * bone } * axes);
        let poses: Vec<Pose> = poses.iter().map(|pose| changed(pose, on_axes)).collect();
        let (recorder, shown) = perform(&hero, received(&poses, turn));
        let sliding = sliding(&recorder.measure(&take).unwrap());
        assert!(sliding < 3.0, "{turn}: {sliding} cm/s");
        assert_eq!(shown.len(), wanted.len());
        for (shown, wanted) in shown.iter().flatten().zip(wanted.iter().flatten()) {
            assert!((shown.translation - wanted.translation).norm() < 0.005, "{turn}");
        }
    }
}

#[test]
fn a_performer_who_lies_down_is_not_stood_up() {
    let (walk, pushup) = (sample("walk").1, sample("pushup").1);
    // With the feet at the origin, this is just how a standing avatar with a turned root looks.
    let fall = Rigid::new(UP * 0.1, about(Vec3::x(), -FRAC_PI_2));
    let fallen = changed(&sample("idle").1[0], |role, bone| Some(if role == Role::Hips { fall * bone } else { bone }));
    let walk_and_lie: Vec<Pose> = walk.iter().cloned().chain([fallen.clone().at(6.0)]).collect();
    let arrives_as_it_is = |poses: &[Pose], turn: Quat, from: usize| {
        received(poses, turn).iter().zip(poses).skip(from).all(|(found, meant)| {
            let [found, meant] = [found, meant].map(|pose| pose.bones[0].unwrap());
            (found.translation - meant.translation).norm() < 1e-4 && distance(found.rotation, meant.rotation) < 1e-3
        })
    };
    assert!(arrives_as_it_is(&pushup, Quat::identity(), 0));
    assert!(arrives_as_it_is(&walk_and_lie, Quat::identity(), 0));
    assert!(arrives_as_it_is(&walk_and_lie, fall.rotation, 0));
    // Someone who starts so is taken for standing, but only until they get up.
    let later = walk.iter().map(|pose| pose.clone().at(pose.time + 0.1));
    assert!(arrives_as_it_is(&[fallen].into_iter().chain(later).collect::<Vec<_>>(), Quat::identity(), 1));
}

#[test]
fn a_sender_of_the_head_alone_stands_with_its_arms_down() {
    let hero = hero();
    let mut pose = Pose::new(0.0);
    pose.set("head", [0.0; 3], about(UP, 0.5).coords.into()).unwrap();
    let (recorder, shown) = perform(&hero, (0..30).map(|frame| pose.clone().at(f64::from(frame) / 30.0)));
    let bone_map = &hero.body.rig.bone_map;
    let last = &shown[29];
    assert!(distance(last[bone_map.head.unwrap()].rotation, about(UP, 0.5)) < 0.05);
    assert!(bone_map.limbs_of(LimbKind::Leg).all(|leg| (leg.tip_in(last).y - hero.body.ankle_height).abs() < 0.005));
    assert!(
        bone_map
            .limbs_of(LimbKind::Arm)
            .all(|arm| angle_between(arm.tip_in(last) - last[arm.upper].translation, -UP) < 0.4)
    );
    hero.retarget(&saved(&recorder), &Options::default()).unwrap();
}

#[test]
fn the_recording_solves_as_the_take_does_though_frames_were_lost() {
    let hero = hero();
    let (take, poses) = sample("walk");
    let kept = poses.into_iter().enumerate().filter(|(frame, _)| frame % 20 != 7).map(|(_, pose)| pose);
    let [ours, theirs] =
        [&saved(&perform(&hero, kept).0), &take].map(|take| hero.retarget(take, &Options::default()).unwrap());
    assert_eq!(ours.frames(), theirs.frames());
    for (ours, theirs) in ours.poses.iter().flatten().zip(theirs.poses.iter().flatten()) {
        assert!((ours.translation - theirs.translation).norm() < 0.02);
    }
}

#[test]
fn a_silence_is_recorded_as_a_short_hold_and_a_recording_has_an_end() {
    let hero = hero();
    let (_, poses) = sample("walk");
    let paused =
        poses[..60].iter().cloned().chain(poses[120..180].iter().map(|pose| pose.clone().at(pose.time + 500.0)));
    let (mut recorder, _) = perform(&hero, paused);
    let take = saved(&recorder);
    let hips = &take.raw.clip.tracks[0].translations;
    assert_eq!(hips.len(), 59 + 120 + 60);
    assert!(hips[59..160].iter().all(|place| (place - hips[59]).norm() < 1e-4));

    let puppet = Puppet::new(&hero).unwrap();
    let mut push = |second| recorder.push(&poses[0].clone().at(1000.0 + f64::from(second)), &puppet);
    assert!((0..2000).any(|second| push(second).is_err()) && recorder.duration() <= 1800.0);
}

#[test]
fn damaged_packets_never_give_a_pose_that_is_not_finite() {
    let hero = hero();
    let (_, poses) = sample("run");
    let mut dice = fastrand::Rng::with_seed(7);
    let mut receiver = Receiver::default();
    let mut puppet = Puppet::new(&hero).unwrap();
    let mut recorder = Recorder::new(&hero);
    for (frame, pose) in (0..3000).zip(poses.iter().cycle()) {
        let time = f64::from(frame) / 60.0;
        let mut packet = pose.clone().at(time).to_vmc();
        for _ in 0..dice.usize(..30) {
            let at = dice.usize(..packet.len());
            packet[at] = dice.u8(..);
        }
        for pose in receiver.receive(&packet, Duration::from_secs_f64(time)) {
            puppet.follow(&pose).unwrap();
            recorder.push(&pose, &puppet).unwrap();
            assert!(
                puppet.nodes().all(|(_, node)| node
                    .translation
                    .iter()
                    .chain(&node.rotation)
                    .all(|value| value.is_finite()))
            );
        }
    }
    assert!(receiver.counts().malformed > 1000 && receiver.counts().frames > 1000);
    let file = tempfile::NamedTempFile::new().unwrap();
    recorder.save(&file).unwrap();

    // Nothing of it is left once the sender is sound again.
    let (take, poses) = sample("walk");
    let mut recorder = Recorder::new(&hero);
    for pose in poses {
        puppet.follow(&pose).unwrap();
        recorder.push(&pose, &puppet).unwrap();
    }
    let report = recorder.measure(&take).unwrap();
    assert!(sliding(&report) < 3.0 && report.after.deviation_deg.unwrap().mean < 3.0);
}
