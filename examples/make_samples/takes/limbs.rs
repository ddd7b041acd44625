//! Where feet and hands go, and the two-bone solver that brings legs and arms to them.

use super::pose::Pose;
use super::skeleton::{
    ANKLE_HEIGHT, BALL_FROM_ANKLE, FINGERS, FOREARM, HEEL_FROM_ANKLE, JOINTS, TIP_FROM_BALL, UPPER_ARM, joint,
    limb_joint,
};
use crate::space::{Rotation, Side, Vector, aim, pitch, roll, vector, yaw};

/// A foot in the world. Both pitches are from the floor, and positive with the heel up.
#[derive(Clone, Copy)]
pub struct Foot {
    pub ankle: Vector,
    pub heading: f64,
    pub pitch: f64,
    pub toe_pitch: f64,
}

impl Foot {
    /// Flat on the floor with the ankle above `x`, `z`.
    pub fn flat(side: Side, x: f64, z: f64, toe_out: f64) -> Self {
        Self {
            ankle: side.vector(vector(x, ANKLE_HEIGHT, z)),
            heading: side.sign() * toe_out,
            pitch: 0.0,
            toe_pitch: 0.0,
        }
    }

    /// Rolls a flat foot without slipping: back on its heel, or forward on its ball and the tips of its toes.
    pub fn rolled(self, foot_pitch: f64, toe_pitch: f64) -> Self {
        let about = |pivot: Vector, angle| yaw(self.heading) * (pivot - pitch(angle) * pivot);
        let (shift, toe_pitch) = if foot_pitch < 0.0 {
            (about(HEEL_FROM_ANKLE, foot_pitch), foot_pitch)
        } else {
            (about(BALL_FROM_ANKLE, foot_pitch) + about(TIP_FROM_BALL, toe_pitch), toe_pitch)
        };
        Self { ankle: self.ankle + shift, pitch: foot_pitch, toe_pitch, ..self }
    }

    pub fn moved(self, by: Vector) -> Self {
        Self { ankle: self.ankle + by, ..self }
    }
}

/// A hand in the world.
#[derive(Clone, Copy)]
pub struct Hand {
    pub wrist: Vector,
    pub rotation: Rotation,
    /// The way the point of the elbow faces.
    pub elbow: Vector,
    /// 0 is flat, 1 relaxed and 3 a loose fist.
    pub curl: f64,
}

impl Hand {
    /// The rotation of a hand whose fingers and palm point the given ways, as said of the left one.
    pub fn facing(side: Side, fingers: Vector, palm: Vector) -> Rotation {
        side.rotation(aim([Vector::x(), -Vector::y()], [fingers, palm]))
    }

    pub fn blend(self, other: Self, share: f64) -> Self {
        Self {
            wrist: self.wrist.lerp(&other.wrist, share),
            rotation: self.rotation.slerp(&other.rotation, share),
            elbow: self.elbow.lerp(&other.elbow, share),
            curl: self.curl + (other.curl - self.curl) * share,
        }
    }
}

/// An arm that touches nothing, as angles from hanging straight down beside the chest.
pub struct FreeArm {
    pub forward: f64,
    pub outward: f64,
    /// About the upper arm: brings the forearm across the body.
    pub inward: f64,
    pub elbow: f64,
    /// Towards the thumb: the hand trailing behind the swing.
    pub wrist: f64,
    pub curl: f64,
}

impl FreeArm {
    pub const HANGING: Self = Self { forward: -3.0, outward: 9.0, inward: 12.0, elbow: 16.0, wrist: 0.0, curl: 1.0 };

    pub fn hand(&self, pose: &Pose, side: Side) -> Hand {
        let chest = pose.world_rotation(joint("Spine2"));
        let upper = chest * side.rotation(pitch(-self.forward) * roll(self.outward - 90.0) * pitch(self.inward));
        let lower = upper * side.rotation(yaw(-self.elbow));
        let bone = side.vector(Vector::x());
        Hand {
            wrist: pose.position(limb_joint(side, "Arm")) + upper * bone * UPPER_ARM + lower * bone * FOREARM,
            rotation: lower * side.rotation(pitch(10.0) * yaw(-self.wrist)),
            elbow: upper * -Vector::z(),
            curl: self.curl,
        }
    }
}

impl Pose {
    pub fn place_foot(&mut self, side: Side, foot: Foot) {
        let [hip, knee, ankle, ball] = ["UpLeg", "Leg", "Foot", "ToeBase"].map(|name| limb_joint(side, name));
        let heading = yaw(foot.heading);
        // The knee tracks over the toes.
        let bend = (foot.ankle - self.position(hip)).cross(&(heading * Vector::x()));
        self.reach([hip, knee, ankle], foot.ankle, bend, Vector::z());
        self.set_world_rotation(ankle, heading * pitch(foot.pitch));
        self.rotations[ball] = pitch(foot.toe_pitch - foot.pitch);
    }

    /// Moves a clavicle, and with it the whole arm, so it comes before the hand is placed.
    pub fn shrug(&mut self, side: Side, up: f64, forward: f64) {
        self.rotations[limb_joint(side, "Shoulder")] = side.rotation(roll(up) * yaw(-forward));
    }

    pub fn place_hand(&mut self, side: Side, hand: Hand) {
        let arm = ["Arm", "ForeArm", "Hand"].map(|name| limb_joint(side, name));
        self.reach(arm, hand.wrist, hand.elbow, -Vector::z());
        self.set_world_rotation(arm[2], hand.rotation);
        for (order, (name, ..)) in FINGERS.into_iter().enumerate() {
            // A relaxed hand closes more towards the little finger.
            let bend = hand.curl * (12.0 + 3.0 * order as f64);
            let turns = match name {
                "Thumb" => [pitch(20.0 * hand.curl.min(1.5)), yaw(bend)],
                _ => [roll(-bend), roll(-2.0 * bend)],
            };
            for (number, turn) in (1..).zip(turns) {
                self.rotations[limb_joint(side, &format!("Hand{name}{number}"))] = side.rotation(turn);
            }
        }
    }

    /// Two-bone IK with a pure hinge in the middle, which sticks out towards `bend` (`rest_bend` in the zero pose).
    fn reach(&mut self, [root, middle, end]: [usize; 3], target: Vector, bend: Vector, rest_bend: Vector) {
        let (upper, lower) = (JOINTS[middle].offset, JOINTS[end].offset);
        let span = target - self.position(root);
        let (distance, direction) = (span.norm(), span.normalize());
        // Stopping short would make a contact slide without anyone noticing.
        assert!(distance < upper.norm() + lower.norm(), "{} cannot reach its target", JOINTS[end].name);

        let hinge = bend.cross(&direction).normalize();
        let along = (distance.powi(2) + upper.norm_squared() - lower.norm_squared()) / (2.0 * distance);
        let aside = (upper.norm_squared() - along.powi(2)).sqrt();
        let to_middle = direction * along + direction.cross(&hinge) * aside;
        let rest_hinge = rest_bend.cross(&upper);
        self.set_world_rotation(root, aim([upper, rest_hinge], [to_middle, hinge]));
        self.set_world_rotation(middle, aim([lower, rest_hinge], [span - to_middle, hinge]));
    }
}
