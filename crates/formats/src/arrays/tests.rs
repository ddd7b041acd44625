use std::f32::consts::FRAC_PI_2;

use retarget_core::math::rotation::about;
use retarget_core::math::{Quat, UP, Vec3};

use super::*;

const FRAMES: usize = 5;

fn arrays<const N: usize>(all: [(&str, &[usize], Vec<f32>); N]) -> Arrays {
    let array = |(key, shape, values): (&str, &[usize], Vec<f32>)| {
        assert_eq!(shape.iter().product::<usize>(), values.len(), "{key}");
        (key.to_owned(), Array { shape: shape.to_vec(), values: Values::Numbers(values) })
    };
    all.into_iter().map(array).collect()
}

fn takes(arrays: &Arrays) -> Vec<RawTake> {
    find(arrays).unwrap().into_iter().map(|found| found.into_take().unwrap()).collect()
}

/// So many joints in each frame, of which these are turned.
fn poses(joints: usize, turned: &[(usize, [f32; 3])]) -> Vec<f32> {
    let mut pose = vec![[0.0; 3]; joints];
    turned.iter().for_each(|&(joint, turn)| pose[joint] = turn);
    pose.as_flattened().repeat(FRAMES)
}

fn place(raw: &RawTake, name: &str, frame: usize) -> Vec3 {
    let joint = raw.skeleton.names().iter().position(|own| own == name).unwrap();
    raw.clip.world(&raw.skeleton, frame)[joint].translation
}

/// The left knee is bent square, and the right elbow too.
const BENT: [(usize, [f32; 3]); 2] = [(4, [FRAC_PI_2, 0.0, 0.0]), (19, [0.0, FRAC_PI_2, 0.0])];

/// SMPL's 22 joints in that pose, turning as they travel.
fn walker() -> Vec<Vec<Vec3>> {
    let raw = takes(&arrays([("poses", &[FRAMES, 66], poses(22, &BENT))])).remove(0);
    let names =
        "hips *UpperLeg spine *LowerLeg chest *Foot upperChest *Toes neck *Shoulder head *UpperArm *LowerArm *Hand";
    let sided = |name: &str| {
        name.strip_prefix('*').map_or(vec![name.to_owned()], |own| vec![format!("left{own}"), format!("right{own}")])
    };
    let pose: Vec<Vec3> = names.split(' ').flat_map(sided).map(|name| place(&raw, &name, 0)).collect();
    let moved = |frame: f32| {
        pose.iter().map(|place| about(UP, 0.3 * frame) * place + Vec3::new(0.1 * frame, 0.9, 0.2 * frame)).collect()
    };
    (0..FRAMES).map(|frame| moved(frame as f32)).collect()
}

fn assert_is(raw: &RawTake, poses: &[Vec<Vec3>]) {
    assert_eq!(raw.clip.frames, poses.len());
    for (frame, pose) in poses.iter().enumerate() {
        let found = raw.clip.world(&raw.skeleton, frame);
        assert!(
            found.iter().zip(pose).all(|(found, place)| (found.translation - place).norm() < 1e-5),
            "frame {frame}"
        );
    }
}

#[test]
fn every_spelling_of_smpl_gives_the_same_pose_and_travel() {
    let travel: Vec<f32> = (0..FRAMES).flat_map(|frame| [0.0, 1.0, frame as f32]).collect();
    let scaled = travel.iter().map(|length| length * 90.0).collect();
    let body = BENT.map(|(joint, turn)| (joint - 1, turn));
    let rows = |turn: &[f32]| {
        Quat::new(Vec3::from_row_slice(turn)).to_rotation_matrix().transpose().matrix().as_slice().to_vec()
    };
    let matrices = |turns: Vec<f32>| turns.chunks(3).flat_map(rows).collect();
    let shape = &[FRAMES, 3][..];
    for (arrays, rate) in [
        (
            arrays([
                ("poses", &[FRAMES, 156], poses(52, &BENT)),
                ("trans", shape, travel.clone()),
                ("mocap_framerate", &[], vec![120.00005]),
            ]),
            120.0,
        ),
        (arrays([("bodyPose", &[FRAMES, 22, 3], poses(22, &BENT)), ("bodyTranslation", shape, travel.clone())]), 30.0),
        (
            arrays([
                ("smpl_poses", &[FRAMES, 72], poses(24, &BENT)),
                ("smpl_trans", shape, scaled),
                ("smpl_scaling", &[1], vec![90.0]),
            ]),
            60.0,
        ),
        (
            arrays([
                ("in_camera/global_orient", shape, poses(1, &[(0, [3.0, 0.0, 0.0])])),
                ("in_camera/body_pose", &[FRAMES, 63], poses(21, &[])),
                ("in_world/global_orient", &[FRAMES, 1, 3, 3], matrices(poses(1, &[]))),
                ("in_world/body_pose", &[FRAMES, 23, 3, 3], matrices(poses(23, &body))),
                ("in_world/transl", shape, travel.clone()),
            ]),
            30.0,
        ),
    ] {
        let [raw] = &takes(&arrays)[..] else { panic!("{}", describe(&arrays)) };
        let bone = |from: &str, to: &str| (place(raw, to, 3) - place(raw, from, 3)).normalize();
        assert!((bone("leftLowerLeg", "leftFoot") + Vec3::z()).norm() < 1e-5, "{}", describe(&arrays));
        assert!((bone("rightLowerArm", "rightHand") - Vec3::z()).norm() < 1e-5, "{}", describe(&arrays));
        assert!((place(raw, "hips", 3) - Vec3::new(0.0, 1.0, 3.0)).norm() < 1e-5 && raw.clip.rate == rate);
    }
}

#[test]
fn fingers_follow_the_face_and_never_bend_backwards() {
    let drop = |turned: &[(usize, [f32; 3])], finger: &str| {
        let raw = takes(&arrays([("poses", &[FRAMES, 165], poses(55, turned))])).remove(0);
        (place(&raw, &format!("{finger}Intermediate"), 0) - place(&raw, &format!("{finger}Distal"), 0)).normalize().y
    };
    // The little finger comes before the ring finger.
    let curled = [(25 + 7, [0.0, 0.0, -FRAC_PI_2])];
    assert!(drop(&curled, "leftLittle") > 0.99 && drop(&curled, "leftRing").abs() < 1e-5);
    let relative = [26, 29, 32, 35].map(|joint| (joint, [0.0, 0.0, 0.4]));
    assert!(drop(&relative, "leftIndex") > 0.0);
}

#[test]
fn joints_are_found_in_any_order_of_dimensions_and_as_vectors() {
    let walker = walker();
    let by_frame: Vec<f32> = walker.iter().flatten().flatten().copied().collect();
    let by_joint: Vec<f32> = (0..66).flat_map(|part| by_frame[part..].iter().step_by(66).copied()).collect();
    let mut vectors = Vec::new();
    for (frame, pose) in walker.iter().enumerate() {
        let seen = |frame: usize, way: Vec3| about(UP, -0.3 * frame as f32) * way;
        let step = seen(frame + 1, Vec3::new(0.1, 0.0, 0.2));
        vectors.extend([-0.15, step.x, step.z, 0.9]);
        vectors.extend(pose[1..].iter().flat_map(|place| <[f32; 3]>::from(seen(frame, place - pose[0] + UP * 0.9))));
        vectors.resize(263 * (frame + 1), 0.0);
    }
    for (shape, values) in [
        (&[FRAMES, 22, 3][..], &by_frame),
        (&[FRAMES, 66], &by_frame),
        (&[1, 22, 3, FRAMES], &by_joint),
        (&[FRAMES, 263], &vectors),
    ] {
        let raw = takes(&arrays([("", shape, values.clone())])).remove(0);
        assert_is(&raw, &walker);
        assert_eq!(raw.clip.rate, 20.0);
    }

    let mut batch = arrays([("motion", &[2, 22, 3, FRAMES], by_joint.repeat(2)), ("lengths", &[2], vec![5.0, 3.0])]);
    batch.insert("text".into(), Array { shape: vec![2], values: Values::Texts(vec!["hop".into(), "skip".into()]) });
    assert_eq!(find(&batch).unwrap().iter().map(|found| &*found.name).collect::<Vec<_>>(), ["hop", "skip"]);
    assert_is(&takes(&batch)[1], &walker[..3]);
}

#[test]
fn posed_joints_tell_their_own_tree() {
    let turns: Vec<f32> = (0..FRAMES * 66).map(|index| (index as f32).sin() * 0.4).collect();
    let raw = takes(&arrays([("poses", &[FRAMES, 66], turns)])).remove(0);
    let posed: Vec<_> =
        (0..FRAMES).flat_map(|frame| raw.clip.world(&raw.skeleton, frame).into_iter().take(22)).collect();
    let places = posed.iter().flat_map(|joint| <[f32; 3]>::from(joint.translation)).collect();
    let rows = posed
        .iter()
        .flat_map(|joint| joint.rotation.to_rotation_matrix().transpose().matrix().as_slice().to_vec())
        .collect();
    let found =
        takes(&arrays([("posed_joints", &[FRAMES, 22, 3], places), ("global_rot_mats", &[FRAMES, 22, 3, 3], rows)]))
            .remove(0);
    assert_eq!(found.skeleton.parents(), &raw.skeleton.parents()[..22]);
    assert_is(
        &found,
        &posed.chunks(22).map(|pose| pose.iter().map(|joint| joint.translation).collect()).collect::<Vec<_>>(),
    );
}

#[test]
fn arrays_that_are_no_motion_are_listed() {
    let error = find(&arrays([("keypoints", &[9, 17, 2], vec![1.0; 306]), ("score", &[], vec![1.0])])).err().unwrap();
    assert!(error.cause().ends_with("\"keypoints\" (9, 17, 2), \"score\" ()"), "{error}");
}
