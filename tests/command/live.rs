//! `retarget live`, on ports that it picks itself.

use std::io::Read;
use std::net::UdpSocket;
use std::process::Command;

use mocap_retarget::{Take, live};

use crate::project::{Project, assert_says};
use crate::watching::Watching;

/// The number after some words.
fn figure(text: &str, before: &str) -> f32 {
    let rest = text.split_once(before).unwrap_or_else(|| panic!("{before:?} is not in:\n{text}")).1;
    rest.split([' ', '%']).next().unwrap().parse().unwrap()
}

#[test]
fn a_walk_over_loopback_with_lost_packets_slides_little_and_is_then_solved() {
    let project = Project::new();
    let out = project.run("live hero.gltf --replay walk.bvh --drop 5", 0).out;
    assert!(figure(&out, "frames; ") >= 0.03 * 301.0, "{out}");
    let [live, solved] = ["\nlive ", "\nsliding "].map(|row| out.split_once(row).unwrap().1);
    assert!(figure(live, "feet ") > 10.0 && figure(live, "-> ") < 3.0 && figure(live, "; ") >= 90.0, "{out}");
    assert!(figure(solved, "-> ") < 1.0, "{out}");
    assert_eq!(project.json("out/live.glb")["animations"][0]["name"], "live");
    assert_says(&project.text("out/live.bvh"), &["JOINT leftUpperLeg", "Frame Time: 0.01666667"]);
}

#[cfg(unix)]
#[test]
fn a_silent_sender_holds_the_pose_and_ctrl_c_keeps_the_take_even_if_its_result_cannot_be_written() {
    let project = Project::new();
    project.write("takes/one.bvh", "an earlier take");
    project.write("takes/one.glb/in the way", "");
    let mut run = Watching::start(project.command("live hero.gltf --listen 127.0.0.1:0 -o takes/one.glb"));
    let listening = run.printed.split_whitespace().nth(1).unwrap().to_owned();
    let mut events = run.events();
    let sender = UdpSocket::bind("127.0.0.1:0").unwrap();
    events.until("performer", |status| status["text"].as_str().unwrap().starts_with("Waiting"));

    let poses: Vec<_> = live::replay(&Take::open("mocap/walk.bvh").unwrap()).unwrap().collect();
    let packets = [0, 1, 2, 3, 5, 4, 6, 7, 8, 9].map(|frame| poses[frame].to_vmc());
    for packet in packets.iter().map(Vec::as_slice).chain([b"not OSC".as_slice()]) {
        sender.send_to(packet, &listening).unwrap();
    }
    let counts = "9 frames; 1 lost, 0 incomplete; 1 late and 1 malformed packets";
    events.until("performer", |status| status["text"] == format!("The performer is silent · {counts}"));
    let held = run.events().until("pose", |_| true);
    assert!(held["acts"][0]["solved"].as_array().unwrap().len() > 15);

    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", run.process.id())]).status().unwrap().success());
    let mut out = String::new();
    run.output.read_to_string(&mut out).unwrap();
    assert_says(&out, &[counts, "wrote      takes/one_2.bvh"]);
    events.until("status", |status| status["errors"].to_string().contains("one.glb"));
    assert_says(events.until("end", |_| true)[0].as_str().unwrap(), &["takes/one_2.bvh"]);
    assert_eq!(run.process.wait().unwrap().code(), Some(1));
    assert_says(&project.text("takes/one_2.bvh"), &["Frames: 10\n"]);
    assert_eq!(project.text("takes/one.bvh"), "an earlier take");
}

#[test]
fn what_would_lose_a_performance_is_refused_before_it() {
    let project = Project::new();
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let err = project.run(&format!("live hero.gltf --listen {}", taken.local_addr().unwrap()), 1).err;
    assert_says(&err, &["cannot listen on 127.0.0.1:", "--listen"]);
    assert_says(&project.run("live hero.gltf --listen 0 -o rigs/hero.gltf/take.glb", 1).err, &["cannot record in"]);
    assert_says(&project.run("live hero.gltf --listen 0 -o take.mp4", 2).err, &[".glb"]);
    assert_says(&project.run("live hero.gltf --listen suit", 2).err, &["127.0.0.1:39539"]);
}
