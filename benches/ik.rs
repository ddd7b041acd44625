//! Times the IK solvers: `cargo bench --bench ik`. `RUSTFLAGS='--cfg peers'` adds rows for the `k` crate.
//!
//! Every solve starts from the rest pose. A time is the mean over the same seeded goals, misses included, in the fastest
//! of a few rounds.

#[path = "../tests/library/ik/rigs.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod rigs;

use std::hint::black_box;
use std::time::Instant;

use fastrand::Rng;
use mocap_retarget::ik::{Goal, Method, Pose, Solver, two_bone};
use rigs::{BALL, Rig};

const CASES: usize = 1000;
const BATCH: usize = 10;
const ROUNDS: usize = 3;
/// The arm's tolerances for both libraries, in metres and radians, and the angles that it starts from.
const ARM_TOLERANCE: f32 = 1e-3;
const ARM_START: [f32; 6] = [0.0, 0.8, -2.0, 0.3, 0.7, 0.0];

fn main() {
    let chain = Rig::chain(&[BALL; 10], 0.1);
    let humanoid = Rig::humanoid();
    let limb = Rig::limb();
    let mut rng = Rng::with_seed(1);
    let mut reachable = |rig: &Rig| (0..CASES).map(|_| rig.goals(&rig.random_pose(&mut rng))).collect::<Vec<_>>();
    let near = reachable(&chain);
    let five = reachable(&humanoid);
    let reaches = reachable(&limb);
    let beyond = |_| vec![Goal::position(10, rigs::direction(&mut rng) * 1.5)];
    let far: Vec<_> = (0..CASES).map(beyond).collect();

    println!("| Solver | Chain, in reach | Chain, out of reach | Humanoid, five goals |\n|---|---|---|---|");
    for (name, mut solver) in [
        ("CCD", Solver::new(Method::Ccd)),
        ("FABRIK", Solver::new(Method::Fabrik)),
        ("Jacobian transpose", Solver::new(Method::JacobianTranspose)),
        ("Pseudo-inverse", Solver::new(Method::PseudoInverse)),
        ("Damped least squares", Solver::new(Method::DampedLeastSquares)),
        ("Constrained", Solver::new(Method::Constrained)),
        ("Default", Solver::default()),
    ] {
        let cells = [(&chain, &near, None), (&chain, &far, Some(0.501)), (&humanoid, &five, None)]
            .map(|(rig, cases, nearest)| cell(&mut solver, &rig.rest, cases, nearest));
        println!("| {name} | {} |", cells.join(" | "));
    }

    let targets: Vec<[f32; 3]> = (0..CASES).map(|_| (rigs::direction(&mut rng) * 0.6 * rng.f32()).into()).collect();
    let bare = microseconds(&targets, |&target| {
        black_box(two_bone(black_box([0.0; 3]), black_box([0.3; 2]), target, black_box(rigs::Z)).unwrap());
    });
    println!("\n`two_bone`: {:.0} ns", bare * 1e3);
    println!("`Method::TwoBone`: {}\n", cell(&mut Solver::new(Method::TwoBone), &limb.rest, &reaches, None));
    time_robot_arm(&mut rng);
}

/// The mean time of one call. Each batch counts with its fastest round, which leaves out what other programs took.
fn microseconds<T>(cases: &[T], mut run: impl FnMut(&T)) -> f64 {
    let mut fastest = vec![f64::MAX; cases.len().div_ceil(BATCH)];
    for _ in 0..ROUNDS {
        for (batch, fastest) in cases.chunks(BATCH).zip(&mut fastest) {
            let start = Instant::now();
            batch.iter().for_each(&mut run);
            *fastest = fastest.min(start.elapsed().as_secs_f64());
        }
    }
    fastest.iter().sum::<f64>() * 1e6 / cases.len() as f64
}

/// The share of successes, the mean iterations and the time. Out of reach, a success ends within `nearest`.
fn cell(solver: &mut Solver, start: &Pose, cases: &[Vec<Goal>], nearest: Option<f32>) -> String {
    let mut pose = start.clone();
    let mut successes = 0;
    let mut iterations = 0;
    let time = microseconds(cases, |goals| {
        pose.clone_from(start);
        let outcome = solver.solve(&mut pose, goals).unwrap();
        successes += usize::from(nearest.map_or(outcome.reached, |nearest| outcome.distance < nearest));
        iterations += outcome.iterations;
    });
    let mean = |total: usize| total as f64 / (ROUNDS * cases.len()) as f64;
    let digits = if time < 1.0 { 2 } else { usize::from(time < 100.0) };
    format!("{:.1}%, {:.1}, {time:.digits$} µs", 100.0 * mean(successes), mean(iterations))
}

/// Both libraries get the same arm, start, targets and tolerances.
fn time_robot_arm(rng: &mut Rng) {
    let arm = Rig::puma();
    let mut start = arm.rest.clone();
    ARM_START.iter().enumerate().for_each(|(axis, &angle)| start.set_coordinates(axis, [angle, 0.0, 0.0]).unwrap());
    let anywhere: Vec<Pose> = (0..CASES).map(|_| arm.random_pose(rng)).collect();
    let nearby = |_| {
        let mut pose = start.clone();
        for (axis, angle) in ARM_START.into_iter().enumerate() {
            pose.set_coordinates(axis, [angle + rigs::within(rng, [-0.3, 0.3]), 0.0, 0.0]).unwrap();
        }
        pose
    };
    let sets = [(0..CASES).map(nearby).collect(), anywhere];

    println!("| Solver | Each axis within 0.3 rad | Any legal pose |\n|---|---|---|");
    for (name, solver) in
        [("Damped least squares", Solver::new(Method::DampedLeastSquares)), ("Default", Solver::default())]
    {
        let mut solver = solver.with_tolerance(ARM_TOLERANCE, ARM_TOLERANCE);
        let goals = |poses: &Vec<Pose>| poses.iter().map(|pose| arm.goals(pose)).collect::<Vec<_>>();
        println!(
            "| {name} | {} |",
            sets.each_ref().map(|poses| cell(&mut solver, &start, &goals(poses), None)).join(" | ")
        );
    }
    #[cfg(peers)]
    peer::time(&sets);
}

#[cfg(peers)]
mod peer {
    use k::InverseKinematicsSolver;
    use k::nalgebra::{Isometry3, Quaternion, UnitQuaternion, Vector3};

    use super::rigs::puma;
    use super::*;

    pub fn time(sets: &[Vec<Pose>; 2]) {
        let theirs = k_arm();
        // Its default step of a half, and the whole step that is fastest near a goal.
        for step in [0.5, 1.0] {
            let solver = k::JacobianIkSolver::new(ARM_TOLERANCE, ARM_TOLERANCE, step, 100);
            let cells = sets.each_ref().map(|poses| {
                let frame = |pose: &Pose| isometry(pose.position(puma::FLANGE), pose.rotation(puma::FLANGE));
                let targets = poses.iter().map(frame).collect::<Vec<_>>();
                let mut successes = 0;
                let time = microseconds(&targets, |target| {
                    theirs.set_joint_positions_unchecked(&ARM_START);
                    successes += usize::from(solver.solve(&theirs, target).is_ok());
                });
                format!("{:.1}%, {time:.1} µs", 100.0 * successes as f64 / (ROUNDS * CASES) as f64)
            });
            println!("| `k` 0.32, step {step} | {} |", cells.join(" | "));
        }
    }

    fn isometry(position: [f32; 3], [x, y, z, w]: [f32; 4]) -> Isometry3<f32> {
        Isometry3::from_parts(position.into(), UnitQuaternion::from_quaternion(Quaternion::new(w, x, y, z)))
    }

    fn k_arm() -> k::SerialChain<f32> {
        let axis = |(place, twist, [least, most]): ([f32; 3], f32, [f32; 2])| {
            k::NodeBuilder::new()
                .origin(Isometry3::new(place.into(), Vector3::x() * twist.to_radians()))
                .joint_type(k::JointType::Rotational { axis: Vector3::z_axis() })
                .limits(Some((least.to_radians()..=most.to_radians()).into()))
                .into_node()
        };
        let flange = k::NodeBuilder::new().translation(puma::FLANGE_OFFSET.into()).into_node();
        let nodes: Vec<_> = puma::LINKS.map(axis).into_iter().chain([flange]).collect();
        nodes.windows(2).for_each(|pair| pair[1].set_parent(&pair[0]));
        k::SerialChain::from_end(&nodes[puma::FLANGE])
    }
}
