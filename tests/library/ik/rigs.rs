//! Skeletons, and goals that each is known to be able to meet. The benchmark uses them too.

#[path = "../../../examples/puma/arm.rs"]
pub mod puma;

use std::f32::consts::PI;

use fastrand::Rng;
use mocap_retarget::ik::{Goal, Joint, Pose, Skeleton};
use nalgebra::{UnitQuaternion, Vector3};

pub const X: [f32; 3] = [1.0, 0.0, 0.0];
pub const Y: [f32; 3] = [0.0, 1.0, 0.0];
pub const Z: [f32; 3] = [0.0, 0.0, 1.0];

/// A joint's limits, kept apart from the library's so that poses can be drawn from them and checked against them.
#[derive(Debug, Clone, Copy)]
pub enum Limits {
    Fixed,
    Hinge([f32; 3], [f32; 2]),
    Slide([f32; 3], [f32; 2]),
    Cross([[f32; 3]; 2], [[f32; 2]; 2]),
    /// The axis, the most swing, and the most twist either way.
    Cone([f32; 3], f32, f32),
}

pub const BALL: Limits = Limits::Cone(Y, PI, PI);

pub struct Rig {
    pub rest: Pose,
    pub limits: Vec<Limits>,
    /// The joints that are given positions, and those that are given orientations.
    pub placed: Vec<usize>,
    pub turned: Vec<usize>,
}

impl Rig {
    /// Builds a rig from each joint's parent, place and limits. Its tips are given positions.
    pub fn new(joints: &[(Option<usize>, [f32; 3], Limits)]) -> Self {
        let mut skeleton = Skeleton::new();
        for &(parent, place, limits) in joints {
            let joint = match limits {
                Limits::Fixed => Joint::fixed(),
                Limits::Hinge(axis, [least, most]) => Joint::revolute(axis, least..=most),
                Limits::Slide(axis, [least, most]) => Joint::prismatic(axis, least..=most),
                Limits::Cross([first, second], [a, b]) => Joint::universal(first, a[0]..=a[1], second, b[0]..=b[1]),
                Limits::Cone(axis, swing, twist) => Joint::spherical(axis, swing, -twist..=twist),
            };
            skeleton.add("", parent, joint.at(place).with_mass(1.0, [0.0; 3])).unwrap();
        }
        let placed = (0..joints.len()).filter(|&joint| joints.iter().all(|other| other.0 != Some(joint))).collect();
        Self { rest: Pose::new(skeleton), limits: joints.iter().map(|joint| joint.2).collect(), placed, turned: vec![] }
    }

    /// Joints one above the other, and a tip.
    pub fn chain(joints: &[Limits], bone: f32) -> Self {
        let joint =
            |(index, &limits): (usize, _)| (index.checked_sub(1), [0.0, bone * index.min(1) as f32, 0.0], limits);
        Self::new(&joints.iter().chain(&[Limits::Fixed]).enumerate().map(joint).collect::<Vec<_>>())
    }

    /// A shoulder without limits, and an elbow.
    pub fn limb() -> Self {
        Self::chain(&[BALL, Limits::Hinge(X, [0.0, 2.6])], 0.3)
    }

    /// 36 degrees of freedom with limits, on a pelvis that also shifts. Head, hands and feet are given positions.
    pub fn humanoid() -> Self {
        let mut joints = vec![
            (None, [0.0, 0.95, 0.0], Limits::Slide(X, [-0.2, 0.2])),
            (Some(0), [0.0; 3], Limits::Slide(Y, [-0.4, 0.0])),
            (Some(1), [0.0; 3], Limits::Slide(Z, [-0.2, 0.2])),
            (Some(2), [0.0; 3], Limits::Cone(Y, 0.5, 0.8)),
            (Some(3), [0.0, 0.12, 0.0], Limits::Cone(Y, 0.5, 0.4)),
            (Some(4), [0.0, 0.18, 0.0], Limits::Cone(Y, 0.4, 0.4)),
            (Some(5), [0.0, 0.22, 0.0], Limits::Cone(Y, 0.8, 1.2)),
            (Some(6), [0.0, 0.2, 0.05], Limits::Fixed),
        ];
        for side in [1.0, -1.0] {
            let at = joints.len();
            let out = |length: f32| [side * length, 0.0, 0.0];
            joints.extend([
                (Some(5), [side * 0.18, 0.16, 0.0], Limits::Cone(out(1.0), 1.7, 1.3)),
                (Some(at), out(0.29), Limits::Hinge([0.0, -side, 0.0], [0.0, 2.5])),
                (Some(at + 1), out(0.26), Limits::Cross([Y, Z], [[-0.4, 0.4], [-1.1, 1.1]])),
                (Some(at + 2), out(0.09), Limits::Fixed),
                (Some(3), [side * 0.09, -0.05, 0.0], Limits::Cone([0.0, -1.0, 0.0], 1.3, 0.7)),
                (Some(at + 4), [0.0, -0.42, 0.0], Limits::Hinge(X, [0.0, 2.4])),
                (Some(at + 5), [0.0, -0.41, 0.0], Limits::Cross([X, Z], [[-0.4, 0.8], [-0.4, 0.4]])),
                (Some(at + 6), [0.0, -0.07, 0.14], Limits::Fixed),
            ]);
        }
        Self::new(&joints)
    }

    /// The PUMA robot arm, whose flange is given a position and an orientation.
    pub fn puma() -> Self {
        let hinges = puma::LINKS.map(|(_, _, range)| Limits::Hinge(Z, range.map(f32::to_radians)));
        let limits = hinges.into_iter().chain([Limits::Fixed]).collect();
        let flange = vec![puma::FLANGE];
        Self { rest: Pose::new(puma::skeleton().unwrap()), limits, placed: flange.clone(), turned: flange }
    }

    /// A pose whose every angle and distance is drawn evenly from its whole range.
    pub fn random_pose(&self, rng: &mut Rng) -> Pose {
        let mut pose = self.rest.clone();
        for (joint, limits) in self.limits.iter().enumerate() {
            let coordinates = match *limits {
                Limits::Fixed => continue,
                Limits::Hinge(_, range) | Limits::Slide(_, range) => [within(rng, range), 0.0, 0.0],
                Limits::Cross(_, [first, second]) => [within(rng, first), within(rng, second), 0.0],
                Limits::Cone(axis, swing, twist) => {
                    let hinge = Vector3::from(axis).cross(&direction(rng)).normalize();
                    let twist = UnitQuaternion::new(Vector3::from(axis) * within(rng, [-twist, twist]));
                    (UnitQuaternion::new(hinge * swing * rng.f32()) * twist).scaled_axis().into()
                }
            };
            pose.set_coordinates(joint, coordinates).unwrap();
        }
        pose
    }

    /// Goals that a pose meets.
    pub fn goals(&self, pose: &Pose) -> Vec<Goal<'static>> {
        let positions = self.placed.iter().map(|&joint| Goal::position(joint, pose.position(joint)));
        positions.chain(self.turned.iter().map(|&joint| Goal::orientation(joint, pose.rotation(joint)))).collect()
    }
}

pub fn within(rng: &mut Rng, [least, most]: [f32; 2]) -> f32 {
    least + (most - least) * rng.f32()
}

/// A unit vector, evenly over the sphere.
pub fn direction(rng: &mut Rng) -> Vector3<f32> {
    let height = within(rng, [-1.0, 1.0]);
    let (sin, cos) = within(rng, [-PI, PI]).sin_cos();
    Vector3::new(cos, 0.0, sin) * (1.0 - height * height).sqrt() + Vector3::y() * height
}
