//! Creatures with any number of legs and joints: their chains are proposed, and a take of one walks another.

use std::f32::consts::{PI, TAU};
use std::fs;
use std::path::{Path, PathBuf};

use mocap_retarget::{Asset, Character, ErrorKind, Map, Options, Report, SkinOptions, Take, inspect, write_map};
use nalgebra::{UnitQuaternion as Quat, Vector3};

use super::capture::Capture;
use super::puppet::{Puppet, turn};
use super::{X, Y, Z};

type Vec3 = Vector3<f32>;

/// The take walks along +Z at this speed in m/s, with strides of a second, each foot down for this share of one.
const PACE: f32 = 0.4;
const DUTY: f32 = 0.6;
const FRAMES: usize = 181;
/// The performer's hip sockets are this high, and its legs have two bones of this length and a paw.
const HEIGHT: f32 = 0.5;
const BONE: f32 = 0.29;

/// A walker with no names and a tail that wags. Its legs are posed by plain trigonometry.
fn walker(pairs: usize) -> Capture {
    let times = || (0..FRAMES).map(|frame| frame as f32 / 60.0);
    let mut take = Capture { joints: Vec::new(), frames: FRAMES };
    take.add("Hips", "", Vec3::zeros()).places = times().map(|time| Vec3::new(0.0, HEIGHT, PACE * time)).collect();
    let mut back = "Hips".to_owned();
    for pair in 0..pairs {
        for (side, sign) in [("L", 1.0), ("R", -1.0)] {
            let angles = |time: f32| {
                let phase = (time + 0.5 * pair as f32 + 0.25 * sign + 1.0).fract();
                let swing = ((phase - DUTY) / (1.0 - DUTY)).max(0.0);
                let ahead = PACE * (DUTY / 2.0 - phase + (1.0 - (PI * swing).cos()) / 2.0);
                let down = HEIGHT - 0.08 * (PI * swing).sin().powi(2);
                (-ahead.atan2(down), (ahead.hypot(down) / (2.0 * BONE)).acos())
            };
            let pitches = |share: [f32; 2]| {
                let pitch = |(lean, bend): (f32, f32)| turn(X, (share[0] * lean + share[1] * bend).to_degrees());
                times().map(angles).map(pitch).collect::<Vec<Quat<f32>>>()
            };
            let [upper, lower, paw] = ["Upper", "Lower", "Paw"].map(|part| format!("{side}{pair}{part}"));
            take.add(&upper, &back, [0.1 * sign, 0.0, 0.0]).turns = pitches([1.0, -1.0]);
            take.add(&lower, &upper, [0.0, -BONE, 0.0]).turns = pitches([0.0, 2.0]);
            take.add(&paw, &lower, [0.0, -BONE, 0.0]).turns = pitches([-1.0, -1.0]);
            take.add("", &paw, [0.0, 0.0, 0.05]);
        }
        take.add(&format!("Back{pair}"), &back, [0.0, if pair + 1 == pairs { 0.15 } else { 0.0 }, 0.6]);
        back = format!("Back{pair}");
    }
    take.add("Head", &back, [0.0, 0.15, 0.1]);
    take.add("", "Head", [0.0, 0.0, 0.2]);
    take.add("Tail", "Hips", [0.0, 0.0, -0.1]).turns = times().map(|time| turn(Y, 25.0 * (TAU * time).sin())).collect();
    take.add("Tip", "Tail", [0.0, -0.05, -0.2]);
    take.add("", "Tip", [0.0, -0.05, -0.2]);
    take
}

/// A character whose legs have `joints` joints in a zigzag, and reach `sprawl` to the side. It has no names.
fn beast(pairs: usize, joints: usize, sprawl: f32) -> Puppet {
    let mut beast = Puppet::empty();
    beast.chain("back", "", [0.0, 0.6, 0.0], [0.0, 0.0, 0.6], pairs, 0.1);
    beast.chain("neck", &format!("back{}", pairs - 1), [0.0, 0.7, 0.6 * pairs as f32 - 0.3], [0.0, 0.1, 0.1], 3, 0.06);
    beast.chain("tail", "back0", [0.0, 0.6, -0.1], [0.0, -0.03, -0.14], 5, 0.02);
    for pair in 0..pairs {
        let place = |joint: usize| {
            let down = joint as f32 / (joints - 1) as f32;
            let zigzag = (joint % 2) as f32 * f32::from(joint + 1 < joints);
            [
                0.12 + sprawl * down,
                0.6 - 0.56 * down + sprawl * zigzag * 0.5,
                0.6 * pair as f32 + 0.3 * zigzag / (joints - 1) as f32,
            ]
        };
        let mut parent = format!("back{pair}");
        for joint in 0..joints {
            let name = format!("left{pair}-{joint}");
            let [x, y, z] = place(joint);
            let (end, radius) = if joint + 1 == joints { ([x, y, z + 0.1], 0.04) } else { (place(joint + 1), 0.015) };
            beast.bone(&name, &parent, place(joint), end, radius);
            parent = name;
        }
    }
    beast
}

/// Writes a take, a character and the map that is proposed for them.
fn written(take: &Capture, beast: &Puppet, folder: &Path) -> [PathBuf; 3] {
    let files = [take.write(folder).0, beast.write(folder), folder.join("map.toml")];
    write_map(&[0, 1].map(|file| inspect(&files[file], &Map::default()).unwrap()), &files[2]).unwrap();
    files
}

/// Retargets and measures the written files, and saves the result beside the map as out.glb.
fn walk([take, beast, map]: &[PathBuf; 3]) -> mocap_retarget::Result<Report> {
    let chains = Map::open(map)?;
    let character = Character::open_with(beast, &chains)?;
    let motion = character.retarget(&Take::open_with(take, &chains)?, &Options::default())?;
    character.save(std::slice::from_ref(&motion), map.with_file_name("out.glb"))?;
    character.measure(&motion)
}

#[track_caller]
fn assert_planted(files: &[PathBuf; 3], legs: usize) {
    let report = walk(files).unwrap();
    let map = fs::read_to_string(&files[2]).unwrap();
    assert_eq!(report.contact.parts.len(), legs, "{map}");
    // Three strides.
    assert!(report.contact.parts.iter().all(|foot| foot.seconds > 0.9 * 3.0 * DUTY), "{:?}", report.contact);
    let (sliding, sinking) = (report.after.sliding_cm_s.feet.unwrap(), report.after.sinking_cm.unwrap());
    assert!(sliding.mean < 1.0 && sinking.worst < 1.0, "{sliding:?}, {sinking:?}\n{map}");
}

fn edit(file: &Path, change: impl Fn(String) -> String) {
    fs::write(file, change(fs::read_to_string(file).unwrap())).unwrap();
}

#[test]
fn any_number_of_legs_with_any_number_of_joints_stay_planted() {
    for (pairs, joints, sprawl) in [(2, 3, 0.0), (2, 4, 0.0), (2, 5, 0.0), (3, 3, 0.5), (4, 4, 0.4)] {
        let folder = tempfile::tempdir().unwrap();
        assert_planted(&written(&walker(pairs), &beast(pairs, joints, sprawl), folder.path()), 2 * pairs);
    }
}

#[test]
fn axes_units_and_the_zero_pose_do_not_matter() {
    let mut take = walker(2);
    let folder = tempfile::tempdir().unwrap();
    take.tip_over(turn(X, 90.0) * turn(Y, 70.0));
    take.scale(100.0);
    ["L0Upper", "R1Lower", "Back0", "Tail"].into_iter().for_each(|joint| take.reorient(joint, turn(Z, 80.0)));
    let beast = Puppet { scale: [0.01; 3], turn: turn(Y, 90.0), ..beast(2, 4, 0.0) };
    assert_planted(&written(&take, &beast, folder.path()), 4);
}

#[test]
fn the_proposal_finds_each_chain_without_names() {
    let beast = beast(3, 4, 0.3);
    let folder = tempfile::tempdir().unwrap();
    let inspection = inspect(beast.write(folder.path()), &Map::default()).unwrap();
    let ends = |name: &str| {
        let joints = &inspection.chains.iter().find(|chain| chain.name == name).expect(name).joints;
        [0, joints.len() - 1].map(|end| beast.nodes()[joints[end].index].name.clone())
    };
    assert_eq!(["spine", "neck", "tail"].map(ends), [["back0", "back2"], ["neck0", "neck2"], ["tail0", "tail4"]]);
    assert_eq!(["frontLeft", "middleRight"].map(ends), [["left2-0", "left2-3"], ["right1-0", "right1-3"]]);
    assert!(inspection.unrecognised.is_none() && inspection.warnings[0].message.contains("proposal"));
}

#[test]
fn it_travels_as_far_as_its_legs_are_long_and_wags_its_tail() {
    let folder = tempfile::tempdir().unwrap();
    walk(&written(&walker(2), &beast(2, 3, 0.0), folder.path())).unwrap();
    let result = Asset::open(folder.path().join("out.glb")).unwrap();
    let mut skinner = result.skinner(&SkinOptions::default()).unwrap();
    let mut tip =
        |time: f32| *skinner.pose(time).unwrap().positions().iter().min_by(|a, b| a[2].total_cmp(&b[2])).unwrap();
    let travel = tip(3.0)[2] - tip(0.0)[2];
    assert!((travel / (3.0 * PACE * 0.6 / HEIGHT) - 1.0).abs() < 0.05, "{travel}");
    // A tail of 0.7 m, turned by 25° each way.
    let wag = tip(0.75)[0] - tip(0.25)[0];
    assert!((wag - 0.59).abs() < 0.08, "{wag}");
}

#[test]
fn one_leg_of_a_take_can_drive_two() {
    let folder = tempfile::tempdir().unwrap();
    let files = written(&walker(2), &beast(3, 3, 0.3), folder.path());
    let error = walk(&files).unwrap_err();
    assert!(
        error.cause().contains("but the character has the legs") && error.cause().contains("middleLeft"),
        "{error}"
    );
    edit(&files[2], |map| {
        let hind = map.lines().filter(|line| line.starts_with("hind")).take(2);
        let middle: String = hind.map(|line| line.replace("hind", "\nmiddle")).collect();
        map.replace("[source.legs]", &format!("[source.legs]{middle}"))
    });
    assert_planted(&files, 6);
}

#[test]
fn a_foot_may_hang_outside_its_leg() {
    let mut beast = Puppet { label: str::to_owned, ..beast(2, 3, 0.0) };
    let folder = tempfile::tempdir().unwrap();
    let files = written(&walker(2), &beast, folder.path());
    beast.hang("left0-2", "").write(folder.path());
    assert!(walk(&files).unwrap_err().cause().contains("is not below"));
    edit(&files[2], |map| {
        map.replace("\"left0-2\"", "\"left0-1\", \"left0-2\"").replace("\"right0-2\"", "\"right0-1\", \"right0-2\"")
    });
    assert_planted(&files, 4);
}

#[test]
fn a_mistake_in_the_chains_names_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let files = written(&walker(2), &Puppet { label: str::to_owned, ..beast(2, 3, 0.0) }, folder.path());
    for (lines, cause) in [
        ("legs.a = ['left0-0', 'left0-2']", "needs a spine"),
        ("legs.a = ['left0-0']", "too few joints"),
        ("legs.a = ['left0-0', true]", "not a joint"),
        ("legs.a = ['left0-0', 'paw']\nchains.spine = 'back0'", "no joint named"),
        ("legs.a = ['back0', 'left0-2']\nchains.spine = 'back0'", "is in both spine and a"),
        ("head = 'neck2'\nchains.spine = 'back0'", "no roles"),
    ] {
        edit(&files[2], |_| format!("[target]\n{lines}"));
        let error = walk(&files).unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.cause().contains(cause), "{error}");
        assert_eq!(error.place(), Some("line 2"));
    }
}
