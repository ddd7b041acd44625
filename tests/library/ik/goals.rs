//! Each kind of goal, checked on the pose that comes back.

use super::*;

/// The pose that each method finds for some goals, which it must reach.
fn solved<'a>(rig: &'a Rig, goals: &'a [Goal]) -> impl Iterator<Item = Pose> + 'a {
    ITERATIVE.into_iter().map(move |method| {
        let mut pose = rig.rest.clone();
        let outcome = Solver::new(method).with_iterations(5000).solve(&mut pose, goals).unwrap();
        assert!(outcome.reached, "{method:?}: {outcome:?}");
        assert_legal(rig, &pose);
        pose
    })
}

fn arm() -> Rig {
    Rig::chain(&[Limits::Cone(Y, 1.5, 1.5); 4], 0.25)
}

#[test]
fn an_axis_points_a_way_or_at_a_target() {
    let rig = arm();
    let target = Vector3::new(1.0, 0.2, -0.5);
    for pose in solved(&rig, &[Goal::direction(4, Z, target)]) {
        assert!((turn(pose.rotation(4)) * Vector3::z() - target.normalize()).norm() < 1.1e-3);
    }
    for pose in solved(&rig, &[Goal::aim(4, Z, target)]) {
        assert!((turn(pose.rotation(4)) * Vector3::z() - (target - at(&pose, 4)).normalize()).norm() < 1.1e-3);
    }
}

#[test]
fn a_joint_lands_on_a_locus() {
    let rig = arm();
    let centre = Vector3::new(0.4, 0.4, 0.0);
    let tips = |goal: Goal| solved(&rig, &[goal]).map(|pose| at(&pose, 4)).collect::<Vec<_>>();
    assert!(tips(Goal::on_line(4, centre, Z)).iter().all(|tip| (tip - centre).xy().norm() < 1e-3));
    assert!(tips(Goal::on_plane(4, centre, X)).iter().all(|tip| (tip.x - 0.4).abs() < 1e-3));
    assert!(tips(Goal::on_sphere(4, centre, 0.2)).iter().all(|tip| ((tip - centre).norm() - 0.2).abs() < 1e-3));
    let square = [[0.5, 0.2, 0.1], [0.5, 0.5, 0.1], [0.5, 0.5, 0.4], [0.5, 0.2, 0.4]];
    for tip in tips(Goal::on_mesh(4, &square, &[[0, 1, 2], [0, 2, 3], [1, 1, 1]])) {
        assert!((tip.x - 0.5).abs() < 1e-3 && (tip.y - 0.35).abs() < 0.151 && (tip.z - 0.25).abs() < 0.151, "{tip}");
    }
}

#[test]
fn the_centre_of_mass_comes_over_the_support_and_is_then_left_alone() {
    let rig = arm();
    let support = [[0.2, 0.0, -0.1], [0.4, 0.0, 0.1], [0.3, 0.0, 0.0], [0.2, 0.0, 0.1], [0.4, 0.0, -0.1]];
    for pose in solved(&rig, &[Goal::balance(&support, Y)]) {
        let centre = (0..5).map(|joint| at(&pose, joint)).sum::<Vector3<f32>>() / 5.0;
        assert!((centre.x - 0.3).abs() < 0.101 && centre.z.abs() < 0.101, "{centre}");
    }
    let wide = [[-1.0, 0.0, -1.0], [1.0, 0.0, -1.0], [0.0, 0.0, 1.0]];
    assert!(solved(&rig, &[Goal::balance(&wide, Y)]).all(|pose| pose == rig.rest));
}

#[test]
fn a_pole_turns_the_bend() {
    let rig = Rig::limb();
    for side in [1.0, -1.0] {
        let goals = [Goal::position(2, [0.0, 0.36, 0.0]), Goal::pole([0, 1, 2], [side, 0.0, 0.0])];
        let mut exact = rig.rest.clone();
        assert!(Solver::new(Method::TwoBone).solve(&mut exact, &goals).unwrap().reached);
        for pose in solved(&rig, &goals).chain([exact]) {
            assert!((at(&pose, 1) - Vector3::new(0.24 * side, 0.18, 0.0)).norm() < 2e-3);
        }
    }
}

#[test]
fn two_bones_have_two_solutions() {
    let both = mocap_retarget::ik::two_bone([1.0, 0.0, 0.0], [3.0, 4.0], [6.0, 0.0, 0.0], Y).unwrap();
    assert!(both.reached);
    let planar = Rig::chain(&[Limits::Hinge(Z, [-3.0, 3.0]); 2], 0.3);
    for (middle, side) in both.middles.into_iter().zip([1.0, -1.0]) {
        assert!((Vector3::from(middle) - Vector3::new(2.8, 2.4 * side, 0.0)).norm() < 1e-5);

        let mut pose = planar.rest.clone();
        let pole = Goal::pole([0, 1, 2], [side, 0.0, 0.0]);
        Solver::new(Method::TwoBone).solve(&mut pose, &[Goal::position(2, [0.0, 0.36, 0.0]), pole]).unwrap();
        assert!((at(&pose, 1) - Vector3::new(0.24 * side, 0.18, 0.0)).norm() < 1e-5);
    }
    let far = mocap_retarget::ik::two_bone([0.0; 3], [3.0, 4.0], [9.0, 0.0, 0.0], X).unwrap();
    assert_eq!((far.reached, far.end, far.middles), (false, [7.0, 0.0, 0.0], [[3.0, 0.0, 0.0]; 2]));
}

#[test]
fn two_bones_can_also_turn_their_end() {
    let mut pose = Rig::chain(&[BALL, Limits::Hinge(X, [0.0, 2.6]), BALL], 0.3).rest;
    let goals = [Goal::position(2, [0.2, 0.1, 0.3]), Goal::orientation(2, [0.5; 4])];
    let outcome = Solver::new(Method::TwoBone).solve(&mut pose, &goals).unwrap();
    assert!(outcome.reached && angle(turn(pose.rotation(2)) / turn([0.5; 4])) < 1e-5);
}

#[test]
fn conflicting_goals_meet_at_their_weighted_mean() {
    let goals = [Goal::position(4, [0.4, 0.5, 0.0]).weighted(3.0), Goal::position(4, [0.0, 0.5, 0.0])];
    for method in ITERATIVE {
        let mut pose = arm().rest;
        let outcome = Solver::new(method).solve(&mut pose, &goals).unwrap();
        assert!(!outcome.reached && (at(&pose, 4) - Vector3::new(0.3, 0.5, 0.0)).norm() < 0.01, "{method:?}");
        assert!(Solver::new(method).solve(&mut pose, &[goals[0].weighted(0.0), goals[1]]).unwrap().reached);
    }
}

#[test]
fn a_preferred_pose_takes_up_the_freedom_that_is_left() {
    let rig = Rig::chain(&[Limits::Hinge(Z, [-1.0, 1.0]); 6], 0.2);
    let mut rng = Rng::with_seed(4);
    let mut recovered = 0;
    for _ in 0..50 {
        let preferred = rig.random_pose(&mut rng);
        let mut pose = rig.rest.clone();
        Solver::preferring(preferred.clone()).solve(&mut pose, &rig.goals(&preferred)).unwrap();
        recovered += usize::from((0..=6).all(|joint| (at(&pose, joint) - at(&preferred, joint)).norm() < 0.01));
    }
    assert!(recovered >= 45, "{recovered}");
}

#[test]
fn joints_that_bear_on_no_goal_stay_as_they_are() {
    let rig = Rig::humanoid();
    for method in ITERATIVE {
        let mut pose = rig.random_pose(&mut Rng::with_seed(5));
        let before = pose.clone();
        Solver::new(method).with_restarts(5).solve(&mut pose, &[Goal::position(11, [0.0, 9.0, 0.0])]).unwrap();
        assert!((12..24).all(|joint| pose.local_rotation(joint) == before.local_rotation(joint)), "{method:?}");
    }
}
