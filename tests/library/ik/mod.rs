//! Inverse kinematics as a caller sees it. Run with `--nocapture` for each solver's rate of success.

mod degenerate;
mod goals;
mod rigs;

use fastrand::Rng;
use mocap_retarget::ik::{Goal, Method, Pose, Solver};
use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use rigs::{BALL, Limits, Rig, X, Y, Z};

const ITERATIVE: [Method; 6] = [
    Method::Ccd,
    Method::Fabrik,
    Method::JacobianTranspose,
    Method::PseudoInverse,
    Method::DampedLeastSquares,
    Method::Constrained,
];

fn at(pose: &Pose, joint: usize) -> Vector3<f32> {
    pose.position(joint).into()
}

fn turn([x, y, z, w]: [f32; 4]) -> UnitQuaternion<f32> {
    UnitQuaternion::from_quaternion(Quaternion::new(w, x, y, z))
}

fn angle(turn: UnitQuaternion<f32>) -> f32 {
    2.0 * turn.imag().norm().atan2(turn.w.abs())
}

/// Asserts that bones keep their lengths, and that each joint has moved only as its limits allow.
fn assert_legal(rig: &Rig, pose: &Pose) {
    const ROUNDING: f32 = 2e-5;
    for (joint, limits) in rig.limits.iter().enumerate() {
        let moved = turn(rig.rest.local_rotation(joint)).inverse() * turn(pose.local_rotation(joint));
        let [first, second, _] = pose.coordinates(joint);
        let is_within = |value: f32, [least, most]: [f32; 2]| least <= value && value <= most;
        let about = |axis: [f32; 3], angle: f32| UnitQuaternion::new(Vector3::from(axis) * angle);
        let mut offset = Vector3::from(rig.rest.local_position(joint));
        let is_turn = |turn| angle(moved / turn) < ROUNDING;
        let is_legal = match *limits {
            Limits::Fixed => is_turn(UnitQuaternion::identity()),
            Limits::Hinge(axis, range) => is_within(first, range) && is_turn(about(axis, first)),
            Limits::Slide(axis, range) => {
                offset += Vector3::from(axis) * first;
                is_within(first, range) && is_turn(UnitQuaternion::identity())
            }
            Limits::Cross([outer, inner], [a, b]) => {
                is_within(first, a) && is_within(second, b) && is_turn(about(outer, first) * about(inner, second))
            }
            Limits::Cone(axis, swing, twist) => {
                let axis = Vector3::from(axis);
                let swung = axis.cross(&(moved * axis)).norm().atan2(axis.dot(&(moved * axis)));
                swung <= swing + ROUNDING
                    && 2.0 * moved.imag().dot(&axis).abs().atan2(moved.w.abs()) <= twist + ROUNDING
            }
        };
        assert!(is_legal, "joint {joint} is outside {limits:?} at {:?}", pose.coordinates(joint));
        if let Some(parent) = pose.skeleton().parent(joint) {
            let length = (at(pose, joint) - at(pose, parent)).norm();
            assert!((length - offset.norm()).abs() <= ROUNDING * pose.skeleton().length(), "bone {joint} is {length}");
        }
    }
}

/// The percentage of goals from random legal poses that are reached from the rest pose, as measured on the result.
fn rate(rig: &Rig, solver: &mut Solver, cases: usize) -> f32 {
    let mut rng = Rng::with_seed(7);
    let mut reached = 0;
    for _ in 0..cases {
        let wanted = rig.random_pose(&mut rng);
        let mut pose = rig.rest.clone();
        let outcome = solver.solve(&mut pose, &rig.goals(&wanted)).unwrap();
        assert_legal(rig, &pose);
        let distances = rig.placed.iter().map(|&joint| (at(&pose, joint) - at(&wanted, joint)).norm());
        let angles = rig.turned.iter().map(|&joint| angle(turn(pose.rotation(joint)) / turn(wanted.rotation(joint))));
        let (distance, angle) = (distances.fold(0.0, f32::max), angles.fold(0.0, f32::max));
        assert!((distance - outcome.distance).abs() < 1e-5 && (angle - outcome.angle).abs() < 1e-5, "{outcome:?}");
        assert_eq!(outcome.reached, outcome.distance <= 1e-3 * pose.skeleton().length() && outcome.angle <= 1e-3);
        reached += usize::from(outcome.reached);
    }
    100.0 * reached as f32 / cases as f32
}

/// Every kind of joint in one chain.
fn crane() -> Rig {
    let wrist = Limits::Cross([X, Z], [[-1.0, 1.0]; 2]);
    let slide = Limits::Slide(Y, [0.0, 0.4]);
    Rig::chain(
        &[Limits::Hinge(Y, [-2.5, 2.5]), Limits::Hinge(X, [0.0, 1.5]), slide, wrist, Limits::Cone(Y, 1.0, 0.5)],
        0.2,
    )
}

fn rigs() -> [(&'static str, Rig); 5] {
    let tail = Rig::chain(&[Limits::Cone(Y, 0.7, 0.2); 10], 0.1);
    let chain = Rig::chain(&[BALL; 10], 0.1);
    [("chain", chain), ("tail", tail), ("crane", crane()), ("humanoid", Rig::humanoid()), ("PUMA", Rig::puma())]
}

#[test]
fn the_default_reaches_99_percent_on_every_skeleton() {
    for (name, rig) in rigs() {
        let rate = rate(&rig, &mut Solver::default(), 1000);
        println!("default, {name}: {rate}%");
        assert!(rate >= 99.0, "{name}: {rate}%");
    }
}

#[test]
fn every_method_reaches_goals_within_the_limits() {
    // The least percentage on each of `rigs`, with five restarts.
    let floors = [
        [99.0, 99.0, 99.0, 95.0, 80.0],
        [99.0, 99.0, 99.0, 95.0, 80.0],
        [99.0, 99.0, 99.0, 10.0, 70.0],
        [99.0, 99.0, 99.0, 95.0, 70.0],
        [99.0, 99.0, 99.0, 99.0, 75.0],
        [99.0, 99.0, 99.0, 99.0, 80.0],
    ];
    for (method, floors) in ITERATIVE.into_iter().zip(floors) {
        for ((name, rig), floor) in rigs().into_iter().zip(floors) {
            let rate = rate(&rig, &mut Solver::new(method).with_restarts(5), 100);
            println!("{method:?}, {name}: {rate}%");
            assert!(rate >= floor, "{method:?}, {name}: {rate}%");
        }
    }
}

#[test]
fn two_bones_reach_in_one_step() {
    let (hinge, either_way) = (Limits::Hinge(X, [0.0, 2.6]), Limits::Hinge(X, [-2.6, 2.6]));
    let slanted = Limits::Hinge([0.8, 0.6, 0.0], [-2.0, 1.0]);
    let hip = Limits::Cone(Y, 1.3, 0.7);
    let planar = Limits::Hinge(X, [-1.5, 1.5]);
    for joints in [[BALL, hinge], [BALL; 2], [BALL, slanted], [planar, either_way], [hip, hinge]] {
        let rate = rate(&Rig::chain(&joints, 0.3), &mut Solver::new(Method::TwoBone), 1000);
        assert!(rate == 100.0, "{joints:?}: {rate}%");
    }
}

#[test]
fn units_do_not_matter() {
    for method in ITERATIVE {
        let [small, large] = [1.0 / 1024.0, 1024.0].map(|unit| {
            let slide = Limits::Slide(X, [-unit, unit]);
            let mut pose = Rig::chain(&[slide, BALL, BALL, BALL], unit).rest;
            let goals = [Goal::position(4, [2.0 * unit, 2.0 * unit, unit]), Goal::direction(4, Y, Z)];
            assert!(Solver::new(method).solve(&mut pose, &goals).unwrap().reached, "{method:?}");
            at(&pose, 2) / unit
        });
        assert!((small - large).norm() < 1e-3, "{method:?}");
    }
}

#[test]
fn only_the_first_solve_allocates() {
    let humanoid = Rig::humanoid();
    let limb = Rig::limb();
    let mut rng = Rng::with_seed(2);
    let solvers = ITERATIVE.map(|method| Solver::new(method).with_restarts(1)).into_iter();
    let solvers = solvers.chain([Solver::default(), Solver::preferring(humanoid.rest.clone())]);
    let support = [[0.0; 3], [0.3, 0.0, 0.0], [0.0, 0.0, 0.3]];
    for (rig, mut solver) in solvers.map(|solver| (&humanoid, solver)).chain([(&limb, Solver::new(Method::TwoBone))]) {
        let mut pose = rig.rest.clone();
        // The first solve has nothing to do, so it takes none of the paths that the others will.
        solver.solve(&mut pose, &rig.goals(&rig.rest)).unwrap();
        for case in 0..10 {
            let mut goals = rig.goals(&rig.random_pose(&mut rng));
            if goals.len() > 2 && case % 2 == 0 {
                goals[..2].copy_from_slice(&[Goal::balance(&support, Y), Goal::on_mesh(11, &support, &[[0, 1, 2]])]);
            }
            let counted = allocation_counter::measure(|| assert!(solver.solve(&mut pose, &goals).is_ok()));
            assert_eq!(counted.count_total, 0, "{solver:?}");
        }
    }
}

#[test]
fn a_result_does_not_depend_on_earlier_solves() {
    let rig = Rig::puma();
    let mut rng = Rng::with_seed(3);
    let mut used = Solver::default();
    for _ in 0..50 {
        let goals = rig.goals(&rig.random_pose(&mut rng));
        let [mut first, mut second] = [(); 2].map(|()| rig.rest.clone());
        assert_eq!(used.solve(&mut first, &goals).unwrap(), Solver::default().solve(&mut second, &goals).unwrap());
        assert_eq!(first, second);
    }
}
