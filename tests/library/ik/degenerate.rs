//! Goals out of reach, singular poses, and input that makes no sense.

use mocap_retarget::ErrorKind;
use mocap_retarget::ik::{Joint, Skeleton};

use super::*;

fn solvers() -> impl Iterator<Item = (Option<Method>, Solver)> {
    let methods = ITERATIVE.into_iter().chain([Method::TwoBone]);
    methods.map(|method| (Some(method), Solver::new(method))).chain([(None, Solver::default())])
}

#[test]
fn a_goal_out_of_reach_gives_the_nearest_pose_and_says_so() {
    let rig = Rig::limb();
    for (method, mut solver) in solvers() {
        // The last is straight behind the limb, where no joint has a slope to follow.
        for target in [Vector3::new(1.0, 0.0, 0.0), Vector3::new(0.0, 0.6, 0.8), -Vector3::y()] {
            let mut pose = rig.rest.clone();
            let outcome = solver.solve(&mut pose, &[Goal::position(2, target)]).unwrap();
            assert!(!outcome.reached && (outcome.distance - 0.4).abs() < 2e-3, "{method:?}: {outcome:?}");
        }
    }
}

#[test]
fn a_straight_chain_folds_to_a_goal_on_its_line_or_on_its_root() {
    for joints in [&[BALL; 2][..], &[BALL; 6], &[Limits::Hinge(X, [-3.2, 3.2]); 2]] {
        for ((method, solver), height) in solvers().flat_map(|solver| [(solver.clone(), 0.3), (solver, 0.0)]) {
            let mut pose = Rig::chain(joints, 0.6 / joints.len() as f32).rest;
            let goals = [Goal::position(joints.len(), [0.0, height, 0.0])];
            let outcome = solver.with_iterations(5000).solve(&mut pose, &goals).unwrap();
            let is_too_long = method == Some(Method::TwoBone) && joints.len() > 2;
            assert!(outcome.reached || is_too_long, "{method:?}, {height}, {joints:?}: {outcome:?}");
        }
    }
}

#[test]
fn zero_length_bones_give_a_legal_pose() {
    let lopsided = Rig::new(&[(None, [0.0; 3], BALL), (Some(0), [0.0; 3], BALL), (Some(1), Y, Limits::Fixed)]);
    for (method, mut solver) in solvers() {
        for (rig, target, distance) in
            [(&lopsided, X, 0.0), (&lopsided, [0.0; 3], 1.0), (&Rig::chain(&[BALL; 2], 0.0), X, 1.0)]
        {
            let mut pose = rig.rest.clone();
            let outcome = solver.solve(&mut pose, &[Goal::position(2, target)]).unwrap();
            assert!((outcome.distance - distance).abs() < 1e-3, "{method:?}: {outcome:?}");
            assert_legal(rig, &pose);
            // Where no motion helps, there is none.
            assert!(distance == 0.0 || (at(&pose, 2) - at(&rig.rest, 2)).norm() < 1e-3, "{method:?}");
        }
    }
}

#[test]
fn a_target_that_leaves_the_reach_or_crosses_the_root_makes_no_jump() {
    let limb = Rig::chain(&[BALL, Limits::Hinge(X, [0.0, 3.15])], 0.3);
    let out_and_back = |time: f32| [0.0, 0.4 + 0.4 * (time * std::f32::consts::PI).sin(), 0.1];
    let to_the_root = |time: f32| [0.0, 0.4 * (1.0 - 2.0 * time).abs(), 0.0];
    for (method, mut solver) in solvers() {
        for path in [&out_and_back as &dyn Fn(f32) -> [f32; 3], &to_the_root] {
            let mut pose = limb.rest.clone();
            for frame in 0..=400 {
                let elbow = at(&pose, 1);
                solver.solve(&mut pose, &[Goal::position(2, path(frame as f32 / 400.0))]).unwrap();
                // The exact elbow moves 3 cm in the frame in which the limb straightens.
                let moved = (at(&pose, 1) - elbow).norm();
                assert!(frame == 0 || moved < 0.05, "{method:?} moves {moved} in frame {frame}");
            }
        }
    }
}

#[test]
fn goals_that_are_met_or_meaningless_move_nothing() {
    let rig = Rig::limb();
    let on_joint = [Goal::aim(2, X, rig.rest.position(2)), Goal::pole([0, 1, 2], Y), Goal::pole([1; 3], X)];
    for method in ITERATIVE {
        for goals in [&[][..], &on_joint, &rig.goals(&rig.rest)] {
            let mut pose = rig.rest.clone();
            let outcome = Solver::new(method).solve(&mut pose, goals).unwrap();
            assert!(outcome.reached && outcome.iterations == 0 && pose == rig.rest);
        }
        assert!(Solver::new(method).solve(&mut Pose::new(Skeleton::new()), &[]).unwrap().reached);
    }
}

#[test]
fn extreme_sizes_give_a_legal_pose() {
    for (bone, far) in [(1e-10, 1e12), (1e11, 1e-20), (1.0, 1e12)] {
        let rig = Rig::chain(&[BALL, Limits::Hinge(X, [0.0, 2.6])], bone);
        for (method, mut solver) in solvers() {
            let mut pose = rig.rest.clone();
            let outcome = solver.solve(&mut pose, &[Goal::position(2, [far; 3]).weighted(1e20)]).unwrap();
            assert!(outcome.distance.is_finite(), "{method:?}");
            assert_legal(&rig, &pose);
        }
    }
}

#[test]
fn a_bad_goal_is_an_error_that_names_it_and_leaves_the_pose() {
    let rig = Rig::limb();
    let nan = [0.0, f32::NAN, 0.0];
    let good = Goal::position(2, X);
    let points = [X, nan];
    for bad in [
        Goal::position(2, nan),
        Goal::position(2, [f32::INFINITY; 3]),
        Goal::position(3, X),
        good.weighted(-1.0),
        good.weighted(f32::NAN),
        Goal::orientation(2, [0.0; 4]),
        Goal::orientation(2, [0.0, f32::NAN, 0.0, 1.0]),
        Goal::direction(2, [0.0; 3], X),
        Goal::aim(2, X, nan),
        Goal::pole([0, 1, 9], X),
        Goal::on_line(2, X, nan),
        Goal::on_sphere(2, X, -1.0),
        Goal::on_mesh(2, &points[..1], &[[0, 0, 1]]),
        Goal::on_mesh(2, &points, &[[0, 0, 1]]),
        Goal::on_mesh(2, &[], &[]),
        Goal::balance(&[], Y),
    ] {
        for (_, mut solver) in solvers() {
            let mut pose = rig.rest.clone();
            let error = solver.solve(&mut pose, &[good, bad]).unwrap_err();
            assert_eq!((error.kind(), error.place(), &pose), (ErrorKind::Invalid, Some("goal 1"), &rig.rest));
        }
    }
}

#[test]
fn bad_joints_poses_and_settings_are_errors() {
    for joint in [
        Joint::fixed().at([f32::NAN; 3]),
        Joint::fixed().turned([0.0; 4]),
        Joint::fixed().with_mass(-1.0, X),
        Joint::revolute([0.0; 3], ..),
        Joint::revolute(X, 1.0..=0.0),
        Joint::prismatic(X, f32::NAN..),
        Joint::prismatic(X, f32::INFINITY..),
        Joint::spherical(X, -1.0, ..),
    ] {
        assert_eq!(Skeleton::new().add("knee", None, joint).unwrap_err().place(), Some("joint \"knee\""));
    }
    assert!(Skeleton::new().add("orphan", Some(0), Joint::ball()).is_err());
    let mut pose = Rig::limb().rest;
    assert!(pose.set_coordinates(0, [f32::NAN; 3]).is_err() && pose.set_local_rotation(7, [0.5; 4]).is_err());
    assert!(Solver::default().with_tolerance(f32::NAN, 0.1).solve(&mut pose, &[]).is_err());
    assert!(Solver::preferring(Rig::puma().rest).solve(&mut pose, &[]).is_err());
    assert!(Solver::new(Method::TwoBone).solve(&mut pose, &[Goal::aim(2, X, Y)]).is_err());
    assert!(Solver::default().solve(&mut Rig::puma().rest, &[Goal::balance(&[X], Y)]).is_err());
    assert!(mocap_retarget::ik::two_bone(X, [1.0, -1.0], Y, Z).is_err());
}
