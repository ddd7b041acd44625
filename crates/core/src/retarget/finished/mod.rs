//! What finished animation has beyond the poses that a transfer copies.
//!
//! A [`Performer`] is the character that a take was made on, measured as any character is. A [`Pairing`] says which of
//! a take's joints is which of a character's. By it, `limbs` keeps what an animator did to the bones that have a role,
//! `riders` moves the joints that have none, and `curves` carries scales and morph weights. `contacts` lets the solve
//! ask no more of a character than the animator did of the performer.

mod contacts;
mod curves;
mod limbs;
mod pairing;
mod riders;

pub use self::pairing::Pairing;
pub use self::riders::held_joints;
use crate::anatomy::{LimbKind, Neutral, RoleOverrides, standard};
use crate::data::clip::RawTake;
use crate::data::model::Model;
use crate::math::signal::{mean, spread};
use crate::math::{Rigid, UP, unit};
use crate::source::motion::Calibration;
use crate::target::TargetBody;

/// A knee that is bent by less than this, as a sine, may be straight.
const STRAIGHT_KNEE: f32 = 0.15;
/// A knee that rests bent backwards by more than this, as a sine, was made so, like a bird's.
const BIRD_KNEE: f32 = 0.5;
/// This many poses show which way the knees bend.
const POSES: usize = 16;

/// The character that a take was made on.
#[derive(Debug)]
pub struct Performer {
    body: TargetBody,
    /// Every joint in the world, in the pose in which the body was measured.
    rest: Vec<Rigid>,
}

/// A take's own character in the pose in which it is measured, with its body.
///
/// There is none if the motion knows better: if the rest pose lies down, or if the body was read back to front.
pub fn own_body(mut model: Model, raw: &RawTake, given: &RoleOverrides) -> Option<(Model, TargetBody)> {
    if model.meshes.is_empty() && model.declared_roles.is_empty() && !model.nodes.iter().any(|node| node.is_bone) {
        return None;
    }
    let body = TargetBody::new(&mut model, given).ok()?;
    (body.stance.lay_along.is_none() && !contradicts(raw, &body)).then_some((model, body))
}

/// Calibrates a take that has neither a skin nor a bind pose by its file, if it was placed for a game. All clips of a
/// pack then share their floor, and their frames too if the rest pose stands. It may yet be a capture, and is cleaned.
pub fn calibrate_if_placed(model: Model, raw: &RawTake, given: &RoleOverrides, calibration: &mut Calibration) {
    if calibration.is_placed(raw) {
        calibration.home = Some(Rigid::identity());
        own_body(model, raw, given).and_then(|(model, body)| Performer::new(&model, body, raw, calibration));
        calibration.is_authored = false;
    }
}

/// Whether a take shows that its own character was read back to front: its knees bend the wrong way.
fn contradicts(raw: &RawTake, body: &TargetBody) -> bool {
    let rig = &body.rig;
    let bend = |pose: &[Rigid]| {
        mean(rig.bone_map.limbs_of(LimbKind::Leg).map(|leg| {
            let [socket, knee, ankle] = leg.points_in(pose);
            unit(knee - socket).cross(&unit(ankle - knee)).dot(&(pose[leg.upper].rotation * leg.hinge()))
        }))
    };
    let in_frame = |frame: usize| {
        let joints = raw.clip.world(&raw.skeleton, frame);
        bend(&rig.bones.iter().map(|bone| bone.in_world(&joints)).collect::<Vec<_>>())
    };
    mean(spread(raw.clip.frames, POSES).map(in_frame)) < -STRAIGHT_KNEE && bend(&rig.rest) > -BIRD_KNEE
}

impl Performer {
    /// The performer with the `body` that was made from `model`, by which it calibrates the take anew. There is none if
    /// the file has neither a skin nor a bind pose that stands, or if the motion does not suit that pose.
    pub fn new(model: &Model, body: TargetBody, raw: &RawTake, calibration: &mut Calibration) -> Option<Self> {
        let rest = model.skeleton.rest_world();
        let bone_map = &body.recognised.bone_map;
        let stands = || Neutral::of_standing(bone_map, rest.clone()).is_some();
        let is_bound = !model.meshes.is_empty() || model.nodes.iter().any(|node| node.is_bone) && stands();
        let stage = body.stage;
        let is_upright = (stage.turn * calibration.up).dot(&UP) > 0.5;
        if !(is_bound && is_upright && bone_map.roles() == calibration.recognised.bone_map.roles()) {
            return None;
        }
        let mut rig = body.rig.clone();
        rig.rescale(1.0 / stage.scale);
        let soles = stage.origin.dot(&calibration.up);
        *calibration = calibration.with_rig(raw, rig, &rest, body.ankle_height / stage.scale, soles)?;
        let home = stage.home();
        calibration.home = Some(Rigid::new(home.translation * standard::LEG / calibration.leg_length, home.rotation));
        Some(Self { body, rest })
    }
}
