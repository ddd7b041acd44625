//! How a bone moves: the few numbers that a user chooses, turned into those that the particles need.

use std::f32::consts::{PI, TAU};

use retarget_core::data::spring_bones::SpringJoint;
use retarget_core::math::{UP, Vec3, unit};

/// At a stiffness of 1, a bone this far along its chain is pulled into shape as hard as gravity pulls it, in metres.
/// One nearer to the root is pulled harder, down to the second length. So a tuft is firm, and a braid ends limp.
const BENDING_LENGTH: (f32, f32) = (0.12, 0.03);
/// A chain is a stub, and firmer for it, if it is no longer than this in metres plus this many times its radius.
/// Its pull then grows by its weight, or by up to this many times that.
const STUB: (f32, f32, f32) = (0.2, 3.0, 8.0);
/// The bounds of a bone's radius when it collides, in metres.
const RADII: (f32, f32) = (0.01, 0.06);
/// Soft flesh at a stiffness of 1 shakes this many times a second.
const SOFT_FREQUENCY: f32 = 4.5;
const DAMPING: f32 = 0.25;
/// The usual share of its speed through the air that a bone loses in a second.
const DRAG: f32 = 2.0;
/// The usual limit of the bend in a slender chain, in radians.
const LIMIT: f32 = 75.0 * PI / 180.0;
/// Cloth keeps this far off, in metres, since it is flat between its bones. A raised thigh folds it this far, in radians.
const CLOTH: (f32, f32) = (0.048, 140.0 * PI / 180.0);
/// The frames a second that VRM's numbers are tuned for.
pub(super) const VRM_RATE: f32 = 60.0;

/// What a user may choose. What is `None` is the usual, or as a VRM file has it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tuning {
    /// A factor on the usual stiffness.
    pub stiffness: Option<f32>,
    /// The share of the damping that would just stop a swing.
    pub damping: Option<f32>,
    pub drag: Option<f32>,
    /// A factor on gravity.
    pub gravity: Option<f32>,
    pub radius: Option<f32>,
    pub limit: Option<f32>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct SpringParameters {
    /// The acceleration of all that the bone carries, for each metre that its end is astray.
    pub stiffness: f32,
    /// The acceleration of all that the bone carries, for each metre a second that its end moves on the mount.
    pub damping: f32,
    /// The acceleration that the spring gives at rest, in the stage's axes.
    pub lift: Vec3,
    /// The share of its speed through the air that it loses in a second.
    pub drag: f32,
    pub gravity: Vec3,
    pub radius: f32,
    /// How far it may bend on the bone before it, in radians.
    pub limit: f32,
}

/// A bone on the stage at rest.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BoneShape {
    /// The vector from its start to its end.
    pub vector: Vec3,
    /// How far along the chain its middle is.
    pub along: f32,
    pub chain_length: f32,
    pub radius: f32,
}

impl Tuning {
    /// A model is made as it hangs, so from a stiffness of 1 the springs carry what gravity would change about it.
    pub fn strand(&self, shape: &BoneShape, gravity: f32) -> SpringParameters {
        let stiffness = self.stiffness.unwrap_or(1.0);
        let direction = unit(shape.vector);
        let fall = -UP * gravity * self.gravity.unwrap_or(1.0);
        let lift = (direction * fall.dot(&direction).max(0.0) - fall) * stiffness.min(1.0);
        let stoutness = ((STUB.0 + STUB.1 * shape.radius) / shape.chain_length).powi(3).min(STUB.2);
        let firmness = BENDING_LENGTH.0 / shape.along.max(BENDING_LENGTH.1) + stoutness;
        // What holds itself up is stiff for it.
        let pull = stiffness * gravity * firmness + lift.norm();
        let limit = self.limit.unwrap_or(LIMIT / (1.0 + stoutness * stiffness.min(1.0)).sqrt());
        SpringParameters { lift, limit, ..self.pulled(shape, pull, fall) }
    }

    pub fn cloth(&self, shape: &BoneShape, gravity: f32) -> SpringParameters {
        let (radius, limit) = (self.radius.or(Some(CLOTH.0)), self.limit.or(Some(CLOTH.1)));
        Self { radius, limit, ..*self }.strand(&BoneShape { radius: 0.0, ..*shape }, gravity)
    }

    /// `scale` is the stage's, and the joint's gravity is on the stage.
    pub fn declared(&self, shape: &BoneShape, joint: &SpringJoint, scale: f32, gravity: f32) -> SpringParameters {
        let pull = self.stiffness.unwrap_or(1.0) * joint.stiffness * scale * VRM_RATE;
        let fall = self.gravity.map_or(joint.gravity * VRM_RATE, |factor| -UP * gravity * factor);
        let (drag, radius) = (self.drag.unwrap_or(joint.drag * VRM_RATE), self.radius.unwrap_or(joint.radius * scale));
        // A player has no damping but the drag.
        let tuning = Self { damping: self.damping.or(Some(0.0)), ..*self };
        SpringParameters { drag, radius, ..tuning.pulled(shape, pull, fall) }
    }

    pub fn soft(&self, gravity: f32) -> SpringParameters {
        let rate = TAU * SOFT_FREQUENCY * self.stiffness.unwrap_or(1.0).sqrt();
        let damping = 2.0 * self.damping.unwrap_or(DAMPING) * rate;
        let fall = -UP * gravity * self.gravity.unwrap_or(1.0);
        SpringParameters {
            stiffness: rate * rate,
            damping,
            lift: -fall,
            drag: 0.0,
            gravity: fall,
            radius: 0.0,
            limit: PI,
        }
    }

    /// A bone that is pulled along its own direction with this acceleration.
    fn pulled(&self, shape: &BoneShape, pull: f32, gravity: Vec3) -> SpringParameters {
        let length = shape.vector.norm();
        let restoring = pull + gravity.norm();
        SpringParameters {
            stiffness: pull / length,
            damping: 2.0 * self.damping.unwrap_or(DAMPING) * (restoring * shape.chain_length).sqrt() / length,
            lift: Vec3::zeros(),
            drag: self.drag.unwrap_or(DRAG),
            gravity,
            radius: self.radius.unwrap_or(shape.radius.clamp(RADII.0, RADII.1)),
            limit: self.limit.unwrap_or(PI),
        }
    }
}
