//! Takes that are only points: arrays of joints, markers, and BVH without rotations.

use std::collections::BTreeMap;

use mocap_retarget::{Character, Map, Options, PointArrays, SmplArrays, Take};
use nalgebra::{UnitQuaternion, Vector3};

use crate::formats::played;
use crate::project::{Project, assert_says};

type Vec3 = Vector3<f32>;
/// Each point's path.
type Paths = Vec<Vec<Vec3>>;

const RATE: f32 = 60.0;
const SMPL: &str = "Hips LeftUpLeg RightUpLeg Spine LeftLeg RightLeg Spine1 LeftFoot RightFoot Spine1 LeftToeBase \
    RightToeBase Neck LeftShoulder RightShoulder Head LeftArm RightArm LeftForeArm RightForeArm LeftHand RightHand";
const HUMAN_36M: &str = "Hips RightUpLeg RightLeg RightFoot LeftUpLeg LeftLeg LeftFoot Spine1 Neck Head Head \
    LeftArm LeftForeArm LeftHand RightArm RightForeArm RightHand";
const COCO: &str = "- - - - - LeftArm RightArm LeftForeArm RightForeArm LeftHand RightHand \
    LeftUpLeg RightUpLeg LeftLeg RightLeg LeftFoot RightFoot";
const MEDIAPIPE: &str = "- - - - - - - - - - - LeftArm RightArm LeftForeArm RightForeArm LeftHand RightHand - - - - - - \
    LeftUpLeg RightUpLeg LeftLeg RightLeg LeftFoot RightFoot - - LeftToeBase RightToeBase";

fn sample(name: &str) -> bvh_anim::Bvh {
    bvh_anim::from_bytes(std::fs::read(format!("mocap/{name}.bvh")).unwrap()).unwrap()
}

/// The joints of a sample in a layout's order, in metres. A `-` is never seen.
fn joints(name: &str, layout: &str) -> (Paths, f64) {
    let bvh = sample(name);
    let all = played(&bvh);
    let unseen = vec![Vec3::repeat(f32::NAN); bvh.frames().count()];
    let path =
        |joint: &str| if joint == "-" { &unseen } else { &all[joint] }.iter().map(|place| place / 100.0).collect();
    (layout.split_whitespace().map(path).collect(), bvh.frame_time().as_secs_f64().recip().round())
}

fn rows(paths: &Paths) -> Vec<[f32; 3]> {
    (0..paths[0].len()).flat_map(|frame| paths.iter().map(move |path| path[frame].into())).collect()
}

fn take((paths, rate): &(Paths, f64)) -> Take {
    let arrays = PointArrays { names: Vec::new(), points: paths.len(), positions: rows(paths), rate: *rate };
    Take::from_positions("points", &arrays, &Map::default()).unwrap()
}

fn npy(paths: &Paths) -> Vec<u8> {
    let header =
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}, 3), }}\n", paths[0].len(), paths.len());
    let numbers = rows(paths).into_iter().flatten().flat_map(f32::to_le_bytes).collect::<Vec<u8>>();
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &numbers].concat()
}

/// The hero's joints by their roles, and its upper arms' rotations.
struct Played(BTreeMap<String, Vec<Vec3>>, Vec<UnitQuaternion<f32>>);

fn on_hero(take: &Take) -> Played {
    let hero = Character::open("rigs/hero.gltf").unwrap();
    let mut options = Options::default();
    options.frame_rate = mocap_retarget::FrameRate::Fixed(30.0);
    let motion = hero.retarget(take, &options).unwrap();
    let (paths, roles) = (hero.joint_paths(&motion).unwrap(), hero.inspection());
    let poses = hero.world_poses(&motion).unwrap();
    let arm = hero.joints().iter().position(|joint| Some(joint) == roles.joint("leftUpperArm")).unwrap();
    let turns = poses.rotations[arm..]
        .iter()
        .step_by(hero.joints().len())
        .map(|&turn| UnitQuaternion::new_normalize(turn.into()));
    let path = |index: usize| paths[&index].iter().map(|&place| place.into()).collect();
    Played(roles.roles.iter().map(|own| (own.role.clone(), path(own.joint.index))).collect(), turns.collect())
}

fn of_bvh(name: &str) -> Played {
    on_hero(&Take::open(format!("mocap/{name}.bvh")).unwrap())
}

/// The mean angle between some of the long bones of two results, in degrees.
fn limb_angle(a: &Played, b: &Played, bones: &[[&str; 2]]) -> f32 {
    assert_eq!(a.1.len(), b.1.len());
    let mut angles = Vec::new();
    for (side, [from, to]) in ["left", "right"].into_iter().flat_map(|side| bones.iter().map(move |bone| (side, bone)))
    {
        let bone =
            |own: &Played, frame: usize| own.0[&format!("{side}{to}")][frame] - own.0[&format!("{side}{from}")][frame];
        angles.extend((0..a.1.len()).map(|frame| bone(a, frame).angle(&bone(b, frame)).to_degrees()));
    }
    angles.iter().sum::<f32>() / angles.len() as f32
}

const LIMBS: [[&str; 2]; 4] =
    [["UpperLeg", "LowerLeg"], ["LowerLeg", "Foot"], ["UpperArm", "LowerArm"], ["LowerArm", "Hand"]];

#[test]
fn joints_alone_give_the_limbs_of_their_take_in_every_layout_and_the_roll_of_its_arms() {
    for (name, layout) in [("walk", SMPL), ("run", HUMAN_36M), ("jump", MEDIAPIPE), ("clap", COCO), ("pushup", SMPL)] {
        let (found, right) = (on_hero(&take(&joints(name, layout))), of_bvh(name));
        let angle = limb_angle(&found, &right, &LIMBS);
        let roll = found.1.iter().zip(&right.1).map(|(a, b)| a.angle_to(b).to_degrees()).fold(0.0, f32::max);
        assert!(angle < 3.0 && roll < 45.0, "{name}: limbs are {angle}° off, and an arm {roll}°");
    }
}

#[test]
fn noise_gaps_and_stray_points_are_calmed_without_dulling_a_run() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut paths, rate) = joints("run", SMPL);
    for place in paths.iter_mut().flatten() {
        // A sum of twelve even numbers has a deviation of one.
        *place += Vec3::from_fn(|_, _| (0..12).map(|_| random.f32() - 0.5).sum::<f32>() * 0.01);
        match random.u8(..100) {
            0..5 => *place *= f32::NAN,
            5 => place.y += 0.5,
            _ => {}
        }
    }
    let noisy = take(&(paths, rate));
    assert_says(&format!("{:?}", noisy.warnings()), &["cm of noise", "bridged"]);
    let (found, right) = (on_hero(&noisy), of_bvh("run"));
    let kick = |own: &Played| own.0["leftFoot"].iter().map(|place| place.y).fold(0.0, f32::max);
    let angle = limb_angle(&found, &right, &LIMBS);
    assert!(
        angle < 6.0 && (kick(&found) - kick(&right)).abs() < 0.04,
        "{angle}°, {} m for {} m",
        kick(&found),
        kick(&right)
    );
}

#[test]
fn units_axes_and_handedness_do_not_matter() {
    let right = on_hero(&take(&joints("walk", SMPL)));
    let changes: [fn(&Vec3) -> Vec3; 3] =
        [|p| Vec3::new(p.x, -p.z, p.y) * 1000.0, |p| Vec3::new(p.x, -p.y, -p.z), |p| Vec3::new(p.x, p.y, -p.z)];
    for change in changes {
        let (paths, rate) = joints("walk", SMPL);
        let found = on_hero(&take(&(paths.iter().map(|path| path.iter().map(change).collect()).collect(), rate)));
        let angle = limb_angle(&found, &right, &LIMBS);
        assert!(angle < 0.2, "{angle}°");
    }
}

#[test]
fn centred_on_the_hips_a_walk_still_walks_and_a_jump_leaves_the_floor() {
    for (name, tilt) in [("walk", 0.0), ("walk", 0.3), ("jump", 0.0)] {
        let (mut paths, rate) = joints(name, MEDIAPIPE);
        let hips: Vec<Vec3> = paths[23].iter().zip(&paths[24]).map(|(left, right)| (left + right) / 2.0).collect();
        let camera = UnitQuaternion::from_euler_angles(std::f32::consts::PI + tilt, 0.0, 0.0);
        paths
            .iter_mut()
            .flat_map(|path| path.iter_mut().zip(&hips))
            .for_each(|(place, hips)| *place = camera * (*place - hips));
        let [found, right] = [on_hero(&take(&(paths, rate))), of_bvh(name)].map(|own| own.0["hips"].clone());
        let way = |hips: &[Vec3]| (hips[hips.len() - 1] - hips[0]).xz().norm();
        let top = |hips: &[Vec3]| hips.iter().map(|place| place.y).fold(0.0, f32::max);
        assert!(
            name == "jump" || (way(&found) / way(&right) - 1.0).abs() < 0.08,
            "{} m for {} m",
            way(&found),
            way(&right)
        );
        assert!((top(&found) - top(&right)).abs() < 0.1, "{name}: {} m high for {} m", top(&found), top(&right));
    }
}

#[test]
fn a_squat_without_a_translation_keeps_its_feet_on_the_floor() {
    let pose = |frame: usize| {
        let bend = 0.5 - 0.5 * (frame as f32 * 0.2).cos();
        let mut pose = [[0.0; 3]; 22];
        for (joints, angle) in
            [([1, 2], -1.1 * bend), ([4, 5], 1.7 * bend), ([7, 8], -0.6 * bend), ([3, 6], 0.3 * bend)]
        {
            joints.into_iter().for_each(|joint| pose[joint][0] = angle);
        }
        pose
    };
    let arrays =
        SmplArrays { joints: 22, rotations: (0..80).flat_map(pose).collect(), translations: Vec::new(), rate: 30.0 };
    let Played(paths, _) = on_hero(&Take::from_smpl("squat", &arrays, &Map::default()).unwrap());
    let range = |role: &str| paths[role].iter().map(|place| (place - paths[role][0]).norm()).fold(0.0, f32::max);
    let length = |from: &str, to: &str| (paths[from][0] - paths[to][0]).norm();
    let [thigh, shin] = [length("leftUpperLeg", "leftLowerLeg"), length("leftLowerLeg", "leftFoot")];
    let lowered = |angle: f32| Vec3::new(0.0, angle.cos() - 1.0, angle.sin());
    let depth = (lowered(-1.1) * thigh + lowered(0.6) * shin).norm();
    let sunk = range("leftUpperLeg");
    assert!(
        range("leftFoot") < 0.01 && (sunk - depth).abs() < 0.02,
        "{} m, and {sunk} m for {depth} m",
        range("leftFoot")
    );
}

/// A TRC file in millimetres, of markers where Plug-in Gait has them on the walk, which goes straight along +Z.
fn gait_markers(with_arms: bool) -> String {
    let all = played(&sample("walk"));
    let hips: Vec<Vec3> =
        all["LeftUpLeg"].iter().zip(&all["RightUpLeg"]).map(|(left, right)| (left + right) / 2.0).collect();
    let turned = |frame: usize, at: Vec3| {
        UnitQuaternion::rotation_between(&Vec3::x(), &(all["LeftUpLeg"][frame] - all["RightUpLeg"][frame])).unwrap()
            * at
    };
    let mut markers: Vec<(String, Vec<Vec3>)> = Vec::new();
    for (side, sign) in [("Left", 1.0), ("Right", -1.0)] {
        let mut add = |label: &str, path: &[Vec3], [x, y, z]: [f32; 3]| {
            let path = path.iter().enumerate().map(|(frame, place)| place + turned(frame, Vec3::new(sign * x, y, z)));
            markers.push((format!("Ann:{}{label}", &side[..1]), path.collect()));
        };
        let joint = |name: &str| &all[&format!("{side}{name}")];
        add("ASI", &hips, [12.0, 7.0, 5.0]);
        add("PSI", &hips, [5.0, 8.0, -12.0]);
        add("THI", joint("UpLeg"), [12.0, -20.0, 0.0]);
        add("KNE", joint("Leg"), [6.0, 0.0, 0.0]);
        add("ANK", joint("Foot"), [4.0, 0.0, 0.0]);
        add("TOE", joint("ToeBase"), [0.0, 2.0, 0.0]);
        if with_arms {
            add("SHO", joint("Arm"), [0.0, 5.0, 0.0]);
            add("ELB", joint("ForeArm"), [4.0, 0.0, 0.0]);
            add("WRA", joint("Hand"), [0.0, 0.0, 3.0]);
            add("WRB", joint("Hand"), [0.0, 0.0, -3.0]);
        }
    }
    let labels: String = markers.iter().map(|(label, _)| format!("{label}\t\t\t")).collect();
    let axes: String = (1..=markers.len()).map(|number| format!("\tX{number}\tY{number}\tZ{number}")).collect();
    let row = |frame: usize| {
        let numbers =
            markers.iter().flat_map(|(_, path)| path[frame].iter().map(|length| format!("\t{}", length * 10.0)));
        format!("{}\t{}{}\n", frame + 1, frame as f32 / RATE, numbers.collect::<String>())
    };
    format!(
        "PathFileType\t4\t(X/Y/Z)\tgait.trc\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n{RATE}\t{RATE}\t{}\t{}\tmm\n\
        Frame#\tTime\t{labels}\n\t{axes}\n{}",
        hips.len(),
        markers.len(),
        (0..hips.len()).map(row).collect::<String>()
    )
}

#[test]
fn markers_on_the_skin_give_the_limbs_under_them_even_without_an_upper_body() {
    let right = of_bvh("walk");
    for (with_arms, bones) in [(true, &LIMBS[..]), (false, &LIMBS[..2])] {
        let take = Take::from_bytes("gait.trc", gait_markers(with_arms), &Map::default()).unwrap();
        let angle = limb_angle(&on_hero(&take), &right, bones);
        assert!(angle < 3.0, "{angle}°");
        assert_eq!(format!("{:?}", take.warnings()).contains("no point marks leftShoulder"), !with_arms);
    }
}

#[test]
fn a_bvh_with_positions_and_no_rotations_gives_the_limbs_of_its_take() {
    let bvh = sample("run");
    let all = played(&bvh);
    let text = std::fs::read_to_string("mocap/run.bvh").unwrap();
    let (hierarchy, motion) = text.split_once("MOTION").unwrap();
    fn positions(line: &str) -> &str {
        if line.contains("CHANNELS") { "CHANNELS 3 Xposition Yposition Zposition" } else { line }
    }
    let mut lines: Vec<String> = hierarchy
        .lines()
        .map(positions)
        .chain(["MOTION"])
        .chain(motion.trim().lines().take(2))
        .map(Into::into)
        .collect();
    let paths: Vec<_> =
        bvh.joints().map(|joint| (&all[&joint.data().name().to_string()], joint.data().parent_index())).collect();
    for frame in 0..bvh.frames().count() {
        let local = paths
            .iter()
            .map(|(path, parent)| path[frame] - parent.map_or(Vec3::zeros(), |parent| paths[parent].0[frame]));
        lines.push(local.map(|place| format!("{} {} {} ", place.x, place.y, place.z)).collect());
    }
    let take = Take::from_bytes("points.bvh", lines.join("\n"), &Map::default()).unwrap();
    let angle = limb_angle(&on_hero(&take), &of_bvh("run"), &LIMBS);
    assert!(angle < 3.0, "{angle}°");
}

#[test]
fn an_assumed_rate_is_named_and_can_be_set_by_a_flag_or_a_recipe() {
    let project = Project::new();
    project.write("takes/walk.npy", npy(&joints("walk", SMPL).0));
    project.write("takes/scores.npy", npy(&vec![vec![Vec3::zeros(); 4]; 2]));
    project.write("recipe.toml", "source-fps = 100");
    let duration = || project.json("clips/walk.glb")["animations"][0]["extras"]["frames"].as_f64().unwrap() / 30.0;
    assert_says(&project.run("takes hero.gltf -o clips/ --fps 30", 0).err, &["20 fps", "HumanML3D", "--source-fps"]);
    assert!((duration() - 15.0).abs() < 0.05);
    for (option, seconds) in [("--source-fps 60", 5.0), ("--recipe recipe.toml", 3.0)] {
        assert!(!project.run(&format!("takes hero.gltf -o clips/ --fps 30 {option}"), 0).err.contains("fps"));
        assert!((duration() - seconds).abs() < 0.05, "{option}");
    }
}

#[test]
fn an_unknown_layout_is_named_by_a_map_and_a_written_map_changes_nothing() {
    let project = Project::new();
    let order = "LeftUpLeg LeftLeg LeftFoot LeftArm LeftForeArm LeftHand RightUpLeg RightLeg RightFoot RightArm RightForeArm RightHand";
    project.write("odd.npy", npy(&joints("walk", order).0));
    assert_says(&project.run("odd.npy hero.gltf", 1).err, &["12 points", "(301, 12, 3)", "[source.points]"]);
    project.run("inspect odd.npy --write-map map.toml", 1);
    let mut map = project.text("map.toml");
    let names = ["left", "right"]
        .into_iter()
        .flat_map(|side| ["Hip", "Knee", "Ankle", "Shoulder", "Elbow", "Wrist"].map(|own| format!("{side}{own}")));
    names
        .enumerate()
        .for_each(|(index, name)| map = map.replace(&format!("# {name} = \"\""), &format!("{name} = {index}")));
    let mut options = mocap_retarget::ReadOptions::default();
    options.source_fps = Some(RATE.into());
    let take = Take::read(project.path("odd.npy"), &Map::from_text(&map).unwrap(), &options).unwrap();
    let angle = limb_angle(&on_hero(&take), &of_bvh("walk"), &LIMBS);
    assert!(angle < 3.0, "{angle}°");

    project.write("gait.trc", gait_markers(true));
    assert_says(&project.run("inspect gait.trc --write-map gait.toml", 0).out, &["left/rightKneeOuter", "Ann:LKNE"]);
    project.run("gait.trc hero.gltf -o plain.glb", 0);
    project.run("gait.trc hero.gltf -o mapped.glb --map gait.toml", 0);
    assert!(project.read("plain.glb") == project.read("mapped.glb"));
}
