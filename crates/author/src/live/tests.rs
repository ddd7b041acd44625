//! The protocol and the receiver, against packets that are made here as each kind of sender makes them.

use std::time::Duration;

use retarget_core::math::{FORWARD, LEFT, Rigid, UP, Vec3};
use rosc::{OscBundle, OscMessage, OscPacket, OscType};

use super::pose::BONES;
use super::{Counts, Pose, Receiver};

const PERIOD: f32 = 1.0 / 60.0;
const NO_TURN: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

fn message(address: &str, args: Vec<OscType>) -> OscPacket {
    OscPacket::Message(OscMessage { addr: format!("/VMC/Ext/{address}"), args })
}

fn placed(address: &str, name: &str, place: [f32; 3], turn: [f32; 4]) -> OscPacket {
    message(address, [name.into()].into_iter().chain(place.into_iter().chain(turn).map(OscType::Float)).collect())
}

/// A bone's message, whose height tells its frame.
fn bone(name: &str, frame: u16) -> OscPacket {
    placed("Bone/Pos", name, [0.0, frame.into(), 0.0], NO_TURN)
}

fn root() -> OscPacket {
    placed("Root/Pos", "root", [0.0; 3], NO_TURN)
}

fn time(frame: u16) -> OscPacket {
    message("T", vec![OscType::Float(100.0 + f32::from(frame) * PERIOD)])
}

fn bundle(content: impl Into<Vec<OscPacket>>) -> OscPacket {
    OscPacket::Bundle(OscBundle { timetag: (0, 1).into(), content: content.into() })
}

fn bytes(packet: &OscPacket) -> Vec<u8> {
    rosc::encoder::encode(packet).unwrap()
}

fn whole(frame: u16) -> Vec<OscPacket> {
    vec![bundle([time(frame), root(), bone("Hips", frame), bone("Head", frame)])]
}

fn split(frame: u16) -> Vec<OscPacket> {
    vec![bundle([bone("Hips", frame)]), bundle([root(), bundle([bone("Head", frame)]), time(frame)])]
}

fn get(pose: &Pose, name: &str) -> Rigid {
    pose.bones[BONES.iter().position(|(_, known)| known == name).unwrap()].unwrap()
}

/// Each frame's packets arrive on time. Returns each pose with the number of frames that had been sent by then.
fn receive(frames: impl IntoIterator<Item = Vec<OscPacket>>) -> (Vec<(usize, Pose)>, Counts) {
    let mut receiver = Receiver::default();
    let mut poses = Vec::new();
    for (frame, packets) in frames.into_iter().enumerate() {
        for packet in packets {
            let done = receiver.receive(&bytes(&packet), Duration::from_secs_f32(frame as f32 * PERIOD));
            poses.extend(done.into_iter().map(|pose| (frame, pose)));
        }
    }
    (poses, receiver.counts())
}

#[test]
fn unitys_axes_and_thumbs_become_ours() {
    let half = std::f32::consts::FRAC_1_SQRT_2;
    // In Unity, +X is the avatar's right, a turn about +Y is to the right, and one about +Z lowers the left arm.
    let (poses, _) = receive([vec![bundle([
        placed("Root/Pos", "root", [2.0, 0.0, 0.0], [0.0, half, 0.0, half]),
        placed("Bone/Pos", "Hips", [0.0, 1.0, 0.5], NO_TURN),
        placed("Bone/Pos", "LeftUpperArm", [-0.2, 0.0, 0.0], [0.0, 0.0, half, half]),
        bone("LeftThumbProximal", 1),
        bone("LeftThumbIntermediate", 2),
        bone("LeftEye", 3),
        time(0),
    ])]]);
    let pose = &poses[0].1;
    let hips = get(pose, "hips");
    let arm = get(pose, "leftUpperArm");
    assert!((hips.translation - Vec3::new(-2.5, 1.0, 0.0)).norm() < 1e-5);
    assert!((hips.rotation * FORWARD + LEFT).norm() < 1e-5);
    assert!((arm.translation - LEFT * 0.2).norm() < 1e-5 && (arm.rotation * LEFT + UP).norm() < 1e-5);
    assert_eq!(["leftThumbMetacarpal", "leftThumbProximal"].map(|name| get(pose, name).translation.y), [1.0, 2.0]);
    assert_eq!(pose.bones.iter().flatten().count(), 4);
}

#[test]
fn every_kind_of_sender_gives_whole_frames_at_most_one_frame_late() {
    type Sender = fn(u16) -> Vec<OscPacket>;
    let senders: [(Sender, usize); 6] = [
        (whole, 0),
        (split, 0),
        (|frame| vec![root(), bundle([bone("Hips", frame), bone("Head", frame)]), time(frame)], 0),
        (|frame| vec![time(frame), bone("Hips", frame), bone("Head", frame)], 1),
        (|frame| vec![bone("Hips", frame), bone("Head", frame)], 1),
        // A clock that stands still.
        (|frame| vec![bundle([bone("Hips", frame), bone("Head", frame), time(0)])], 0),
    ];
    for (index, (sender, delay)) in senders.into_iter().enumerate() {
        let (poses, counts) = receive((0..20).map(sender));
        assert_eq!(counts, Counts { frames: 20 - delay as u64, ..Counts::default() }, "sender {index}");
        for (frame, (sent, pose)) in poses.iter().enumerate() {
            assert_eq!(["hips", "head"].map(|name| get(pose, name).translation.y), [frame as f32; 2]);
            assert_eq!(*sent, frame + delay, "sender {index}");
            assert!((pose.time() as f32 - frame as f32 * PERIOD).abs() < 1e-4, "sender {index}");
        }
    }
}

#[test]
fn lost_and_late_frames_are_counted_and_time_still_rises() {
    let (poses, counts) = receive([0, 1, 2, 3, 6, 7, 9, 8, 10].map(whole));
    assert_eq!(counts, Counts { frames: 8, lost: 3, late: 1, ..Counts::default() });
    assert!(poses.iter().all(|(_, pose)| (pose.time() as f32 / PERIOD - get(pose, "hips").translation.y).abs() < 0.01));
}

#[test]
fn the_bones_of_a_lost_packet_move_on() {
    for lost in [0, 1] {
        let mut frames: Vec<_> = (0..9).map(split).collect();
        frames[5].remove(lost);
        let (poses, counts) = receive(frames);
        assert_eq!(counts, Counts { frames: 9, incomplete: 1, ..Counts::default() });
        assert!(["hips", "head"].iter().all(|name| (get(&poses[5].1, name).translation.y - 5.0).abs() < 0.01));
    }
}

#[test]
fn a_frame_that_was_joined_in_its_middle_is_not_shown() {
    let (poses, _) = receive([split(0).split_off(1), split(1)]);
    assert!(matches!(&poses[..], [(1, pose)] if get(pose, "hips").translation.y == 1.0));
}

#[test]
fn a_sender_that_starts_again_or_jumps_ahead_goes_on_in_our_time() {
    let (poses, counts) = receive([600, 601, 602, 0, 1, 9000, 9001].map(whole));
    assert_eq!(counts, Counts { frames: 7, ..Counts::default() });
    assert!(poses.iter().all(|(frame, pose)| (pose.time() as f32 - *frame as f32 * PERIOD).abs() < 1e-4));
}

#[test]
fn malformed_packets_are_counted_and_the_rest_of_them_is_used() {
    let mut cut = bytes(&whole(0)[0]);
    cut.truncate(cut.len() - 5);
    let arrays = [b"/VMC/Ext/T\0\0,".as_slice(), &[b'['; 30_000], &[b']'; 30_000], b"\0\0\0"].concat();
    let bad = [
        Vec::new(),
        b"hello".to_vec(),
        b"#bundle\0".to_vec(),
        arrays,
        bytes(&message("Bone/Pos", vec!["Hips".into(), 1.0f32.into()])),
        bytes(&message("T", vec!["soon".into()])),
        bytes(&placed("Bone/Pos", "Hips", [f32::NAN, 0.0, 0.0], NO_TURN)),
        bytes(&placed("Bone/Pos", "Hips", [1e30, 0.0, 0.0], NO_TURN)),
        bytes(&placed("Root/Pos", "root", [0.0; 3], [0.0; 4])),
    ];
    let mut receiver = Receiver::default();
    assert!(bad.iter().all(|packet| receiver.receive(packet, Duration::ZERO).is_empty()));
    receiver.receive(&bytes(&message("Blend/Val", vec!["Joy".into(), 1.0f32.into()])), Duration::ZERO);
    assert_eq!(receiver.counts(), Counts { malformed: bad.len() as u64, ..Counts::default() });
    assert_eq!(receiver.receive(&cut, Duration::ZERO).len(), 1);
    assert_eq!(receiver.counts().malformed, bad.len() as u64 + 1);
}

#[test]
fn bundles_nested_as_deeply_as_a_packet_allows_need_no_stack() {
    let nest =
        |inner: Vec<u8>, _| [b"#bundle\0".as_slice(), &[0; 8], &(inner.len() as u32).to_be_bytes(), &inner].concat();
    let packet = (0..3200).fold(bytes(&whole(0)[0]), nest);
    let read = move || Receiver::default().receive(&packet, Duration::ZERO).len();
    assert_eq!(std::thread::Builder::new().stack_size(128 * 1024).spawn(read).unwrap().join().unwrap(), 1);
}

#[test]
fn a_pose_refuses_what_is_no_bone_or_no_place() {
    let mut pose = Pose::new(0.0);
    assert!(pose.set("tail", [0.0; 3], NO_TURN).is_err());
    assert!(pose.set("hips", [f32::INFINITY, 0.0, 0.0], NO_TURN).is_err());
    assert_eq!(pose, Pose::new(0.0));
}
