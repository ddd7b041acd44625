//! Fixtures for the tests of derivatives. What a caller can see is tested in `tests/ik`.

use fastrand::Rng;

use super::{Goal, Joint, Pose, Skeleton};

fn vector(rng: &mut Rng) -> [f32; 3] {
    [(); 3].map(|()| 2.0 * rng.f32() - 1.0)
}

fn quaternion(rng: &mut Rng) -> [f32; 4] {
    [(); 4].map(|()| 2.0 * rng.f32() - 1.0)
}

/// A tree with every kind of joint twice, with random axes, rests and masses, in a random pose.
pub(super) fn tangle(rng: &mut Rng) -> Pose {
    let mut skeleton = Skeleton::new();
    for index in 0..12 {
        let joint = match index % 6 {
            0 => Joint::spherical(vector(rng), 1.5, -1.0..=1.0),
            1 => Joint::revolute(vector(rng), -2.0..=2.0),
            2 => Joint::prismatic(vector(rng), -1.0..=1.0),
            3 => Joint::universal(vector(rng), .., vector(rng), -2.0..=2.0),
            4 => Joint::fixed(),
            _ => Joint::ball(),
        };
        let joint = joint.at(vector(rng)).turned(quaternion(rng)).with_mass(rng.f32(), vector(rng));
        skeleton.add("", (index > 0).then(|| rng.usize(index / 2..index)), joint).unwrap();
    }
    let mut pose = Pose::new(skeleton);
    (0..12).for_each(|joint| pose.set_coordinates(joint, vector(rng)).unwrap());
    pose
}

/// One goal of each kind, on the outer joints.
pub(super) fn every_goal(rng: &mut Rng, joints: usize) -> [Goal<'static>; 10] {
    const POINTS: [[f32; 3]; 4] = [[3.0, 0.0, 0.0], [0.0, 3.0, 1.0], [1.0, 0.5, 3.0], [2.0, 2.0, 2.0]];
    let joint = rng.usize(joints / 2..joints);
    [
        Goal::position(joint, vector(rng)),
        Goal::orientation(joint, quaternion(rng)),
        Goal::direction(joint, vector(rng), vector(rng)),
        Goal::aim(joint, vector(rng), vector(rng)),
        Goal::pole([1, 3, joint], vector(rng)),
        Goal::on_line(joint, vector(rng), vector(rng)),
        Goal::on_plane(joint, vector(rng), vector(rng)),
        Goal::on_sphere(joint, vector(rng), 0.7),
        Goal::on_mesh(joint, &POINTS, &[[0, 1, 2], [1, 2, 3]]),
        Goal::balance(&POINTS, vector(rng)),
    ]
}
