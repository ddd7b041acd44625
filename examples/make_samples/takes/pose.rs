//! One frame of a take: the trunk, forward kinematics and the centre of mass.

use super::skeleton::{JOINTS, joint, limb_joint};
use crate::space::{Rotation, SIDES, Vector};

/// Segments as the joints at their ends and a rounded share of the body's mass.
const TRUNK_MASSES: [(&str, &str, f64); 3] =
    [("Hips", "Spine1", 0.25), ("Spine1", "Neck", 0.25), ("Head", "Head", 0.08)];
const LIMB_MASSES: [(&str, &str, f64); 5] = [
    ("Arm", "ForeArm", 0.028),
    ("ForeArm", "Hand", 0.022),
    ("UpLeg", "Leg", 0.1),
    ("Leg", "Foot", 0.046),
    ("Foot", "ToeBase", 0.014),
];

pub struct Pose {
    pub hips: Vector,
    /// One a joint, in its parent's space.
    pub rotations: Vec<Rotation>,
}

impl Pose {
    /// Poses the trunk from three world rotations; the spine and the neck share out the differences.
    pub fn new(hips: Vector, pelvis: Rotation, chest: Rotation, head: Rotation) -> Self {
        let mut rotations = vec![Rotation::identity(); JOINTS.len()];
        rotations[0] = pelvis;
        for name in ["Spine", "Spine1", "Spine2"] {
            rotations[joint(name)] = (pelvis.inverse() * chest).powf(1.0 / 3.0);
        }
        for name in ["Neck", "Head"] {
            rotations[joint(name)] = (chest.inverse() * head).powf(0.5);
        }
        Self { hips, rotations }
    }

    pub fn world_rotation(&self, joint: usize) -> Rotation {
        self.parent_rotation(joint) * self.rotations[joint]
    }

    pub fn set_world_rotation(&mut self, joint: usize, rotation: Rotation) {
        self.rotations[joint] = self.parent_rotation(joint).inverse() * rotation;
    }

    pub fn position(&self, joint: usize) -> Vector {
        JOINTS[joint].parent.map_or(self.hips, |parent| self.point_on(parent, JOINTS[joint].offset))
    }

    /// Where a point that is fixed to a joint lies in the world.
    pub fn point_on(&self, joint: usize, offset: Vector) -> Vector {
        self.position(joint) + self.world_rotation(joint) * offset
    }

    pub fn centre_of_mass(&self) -> Vector {
        let moment = |from, to, mass: f64| (self.position(from) + self.position(to)) * (mass / 2.0);
        let trunk = TRUNK_MASSES.map(|(from, to, mass)| moment(joint(from), joint(to), mass));
        let limbs = SIDES
            .map(|side| LIMB_MASSES.map(|(from, to, mass)| moment(limb_joint(side, from), limb_joint(side, to), mass)));
        trunk.iter().chain(limbs.as_flattened()).sum()
    }

    fn parent_rotation(&self, joint: usize) -> Rotation {
        JOINTS[joint].parent.map_or(Rotation::identity(), |parent| self.world_rotation(parent))
    }
}
