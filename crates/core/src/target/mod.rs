//! A character made ready to be moved: its rig, the patches of skin that can rest on things, and the solids that its
//! limbs must stay out of.
//!
//! All of it is on the *stage*: the character's world, turned to face +Z and scaled to the standard height, with the
//! soles of its rest pose at zero. A target body is worked out once, and shared by all clips.

mod attachments;
mod bind;
mod clearance;
mod creature;
mod loose;
mod mass;
mod riders;
mod shell;
mod skin;
mod stance;
mod strands;
mod surface;

use std::f32::consts::FRAC_PI_2;
use std::sync::OnceLock;

pub use attachments::Attachment;
pub(crate) use clearance::Clearance;
pub(crate) use loose::Loose;
pub(crate) use riders::{Follower, Twist};
pub use shell::Shell;
pub use skin::{Skin, Vertex};
pub use stance::Stance;
pub use strands::{Strand, Tree};
pub(crate) use surface::Surface;

use crate::anatomy::{
    self, BoneMap, Evidence, LimbKind, Neutral, Recognised, Rig, Role, RoleOverrides, Trust, body_tree, standard,
};
use crate::data::model::Model;
use crate::error::{Error, ErrorKind, Result};
use crate::math::mass::Masses;
use crate::math::rotation::{about, aligning, heading, snapped};
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, angle_between, horizontal, unit};

/// Feet without skin stand on zero if the ankles are within this many leg lengths of it.
const NEAR_ZERO: f32 = 0.3;
/// The sine of the slope of a standing character's trunk is above this, however it stoops.
const LEAST_UPRIGHT: f32 = 0.35;
/// A body whose legs and trunk both tilt by more than this leans as a whole, in radians.
const LEANING: f32 = 0.14;
/// The head of a rig without skin reaches this many leg lengths above its joint.
const BARE_HEAD: f32 = 0.22;
/// A character that rests this near the world's origin and one of its axes is meant to, in metres and in radians.
const AT_HOME: (f32, f32) = (0.3, 0.3);

/// A character's rig and the shapes of its skin, on the stage.
#[derive(Debug, Clone)]
pub struct TargetBody {
    pub recognised: Recognised,
    pub stance: Stance,
    pub stage: Stage,
    pub rig: Rig,
    /// The rig's bones in its neutral pose, of which only the rotations are on the stage.
    pub neutral: Vec<Rigid>,
    /// The ankle's height above the sole of a flat foot.
    pub ankle_height: f32,
    pub skin: Skin,
    pub surface: Surface,
    pub attachments: Vec<Attachment>,
    pub twists: Vec<Twist>,
    pub followers: Vec<Follower>,
    /// For each joint, the bone that it moves with.
    pub carriers: Vec<Option<usize>>,
    masses: OnceLock<Masses>,
    loose: OnceLock<Loose>,
}

/// The change from the character's world to the stage.
#[derive(Debug, Clone, Copy)]
pub struct Stage {
    /// The point of the world that is the stage's origin: on the floor, under the hips.
    pub origin: Vec3,
    pub turn: Quat,
    pub scale: f32,
}

impl Stage {
    #[inline]
    pub fn point(&self, world: Vec3) -> Vec3 {
        self.turn * (world - self.origin) * self.scale
    }

    /// The point of the stage's floor that is under or over a point of the world.
    pub fn floor(&self, world: Vec3) -> Vec3 {
        horizontal(self.point(world))
    }

    pub fn to_world(self, on_stage: Vec3) -> Vec3 {
        self.turn.inverse() * on_stage / self.scale + self.origin
    }

    /// The place on the floor and the heading that the character was made for, in the world. A pose seldom has the hips
    /// just there.
    pub fn home(&self) -> Rigid {
        let place = horizontal(self.origin);
        Rigid::new(if place.norm() * self.scale < AT_HOME.0 { Vec3::zeros() } else { place }, self.turn.inverse())
    }

    /// A move on the stage, as the same move in the world.
    pub fn move_in_world(self, by: Rigid) -> Rigid {
        Rigid::new(self.to_world(by.point(self.point(Vec3::zeros()))), self.turn.inverse() * by.rotation * self.turn)
    }

    pub fn joint(&self, world: Rigid) -> Rigid {
        Rigid::new(self.point(world.translation), self.turn * world.rotation)
    }

    /// The inverse of [`joint`](Self::joint).
    fn in_world(self, on_stage: Rigid) -> Rigid {
        Rigid::new(self.to_world(on_stage.translation), self.turn.inverse() * on_stage.rotation)
    }

    /// Moves a rig and its skin from the world onto the stage, and returns the rest pose of every joint there.
    fn place(&self, rig: &mut Rig, skin: &mut Skin, rest: &[Rigid]) -> Vec<Rigid> {
        rig.rescale(self.scale);
        rig.rest = rig.bones.iter().map(|bone| self.joint(bone.in_world(rest))).collect();
        skin.vertices.iter_mut().for_each(|vertex| vertex.place = self.point(vertex.place));
        rest.iter().map(|&joint| self.joint(joint)).collect()
    }
}

impl TargetBody {
    /// Recognises and measures a humanoid. `corrections` override both the search and the roles that the file declares.
    ///
    /// The model's rest pose becomes the [`Stance`] in which it was measured.
    pub fn new(model: &mut Model, corrections: &RoleOverrides) -> Result<Self> {
        Self::with_trust(model, corrections, Trust::WeightedLinks)
    }

    /// As [`new`](Self::new), with a choice of how far the file's tree is believed.
    pub fn with_trust(model: &mut Model, corrections: &RoleOverrides, trust: Trust) -> Result<Self> {
        let given = given(model, corrections);
        let body = stance::settle(model, &|model| Self::at_rest(model, &given, trust))?;
        Ok(Self { attachments: attachments::find(model, &body), ..body })
    }

    fn at_rest(model: &Model, given: &RoleOverrides, trust: Trust) -> Result<Self> {
        let skeleton = &model.skeleton;
        let mut skin = Skin::at_rest(model);
        let rest = skeleton.rest_world();
        let evidence = Evidence::new(skeleton, vec![rest.clone()], true, &skin::bones(model), skin.flesh());
        let evidence = body_tree::of_skin(evidence, &given.values().flatten().copied().collect::<Vec<_>>(), trust);
        let recognised = anatomy::recognise(&evidence, given)?;
        let bone_map = &recognised.bone_map;
        let neutral = Neutral { up: own_up(bone_map, &rest), pose: rest.clone() };
        let frames = anatomy::frames(&evidence, bone_map, Some(&neutral), &[]);
        let mut rig = Rig::new(skeleton, bone_map, &frames, &rest);
        let (carriers, followers) = riders::carriers(model, &evidence, &rig, &skin);
        skin.assign(&rig, &carriers);

        let stage = stage(&rig, &skin)?;
        let joints = stage.place(&mut rig, &mut skin, &rest);
        let upright = aligning((neutral.up, bone_map.across_sockets(LimbKind::Leg, &neutral.pose)), (UP, LEFT));
        let neutral: Vec<Rigid> = rig
            .bones
            .iter()
            .map(|bone| Rigid::new(Vec3::zeros(), upright * bone.in_world(&neutral.pose).rotation))
            .collect();

        let surface = Surface::new(model, &rig, &skin, &carriers, &stage);
        let ankle_height = surface.ankle_height(&rig, &neutral);
        let twists = riders::twists(model, &rig, &joints, &carriers, &skin);
        Ok(Self {
            recognised,
            stance: Stance::default(),
            stage,
            rig,
            neutral,
            ankle_height,
            skin,
            surface,
            attachments: Vec::new(),
            twists,
            followers,
            carriers,
            masses: OnceLock::new(),
            loose: OnceLock::new(),
        })
    }

    /// The masses of the bones. Few clips need them, so they are worked out on first use.
    pub fn masses(&self) -> &Masses {
        self.masses.get_or_init(|| mass::masses(self))
    }

    /// What hangs loose on this body, and what is firm, worked out on first use. `model` is the one it was made from.
    pub fn loose(&self, model: &Model) -> &Loose {
        self.loose.get_or_init(|| Loose::new(model, self))
    }

    /// The arm that holds a vertex, if it is a prop's.
    pub fn holder(&self, vertex: &Vertex) -> Option<usize> {
        let bone = self.carriers[vertex.joint].filter(|_| !vertex.is_body || vertex.bone.is_none())?;
        self.rig
            .bone_map
            .limbs
            .iter()
            .position(|arm| arm.kind == LimbKind::Arm && arm.extremity().any(|own| own == bone))
    }

    /// The middle of a palm in its bone's frame, and how much larger than the standard one the hand is.
    pub fn palm(&self, limb: usize) -> (Vec3, f32) {
        let arm = &self.rig.bone_map.limbs[limb];
        let patch = &self.surface.patches[self.surface.of_part[&anatomy::Part::End(limb)]];
        let length = 2.0 * (patch.centre - arm.tip).dot(&arm.along()).max(0.0);
        let size = if arm.end.is_some() { length } else { patch.radius } / standard::HAND_LENGTH;
        (patch.centre - arm.along() * (length / 2.0 - standard::PALM_LENGTH * size).min(length / 2.0), size)
    }

    /// The point at which the middle of a palm touches things, in its bone's frame.
    pub fn palm_skin(&self, limb: usize) -> Vec3 {
        let (middle, size) = self.palm(limb);
        middle - UP * standard::PALM_RADIUS * size
    }

    /// The point of a leg's sole that stays put as the heel rises, in the frame of its last bone.
    pub fn ball(&self, limb: usize) -> Vec3 {
        let leg = &self.rig.bone_map.limbs[limb];
        let patch = &self.surface.patches[self.surface.of_part[&anatomy::Part::End(limb)]];
        let foot = self.rig.rest[leg.last()];
        let tip = || {
            -patch.lowest(&self.rig.rest, foot.rotation * -FORWARD) - foot.translation.dot(&(foot.rotation * FORWARD))
        };
        match (leg.end, leg.toes) {
            (None, _) => leg.tip,
            (_, Some(toes)) => horizontal(self.rig.bones[toes].offset) - UP * self.ankle_height,
            (_, None) => FORWARD * tip() - UP * self.ankle_height,
        }
    }

    /// How much longer the legs are than the standard body's, and so its strides and its jumps.
    pub fn stride_scale(&self) -> f32 {
        self.rig.leg_length() / standard::LEG
    }
}

/// The roles that the file declares, with the corrections. A file that declares any is taken to declare all it has.
fn given(model: &Model, corrections: &RoleOverrides) -> RoleOverrides {
    let declared = model.declared_roles.iter().filter_map(|(name, joint)| Some((Role::named(name)?, Some(*joint))));
    let absent = Role::all().into_iter().filter(|_| !model.declared_roles.is_empty()).map(|role| (role, None));
    let mut given = RoleOverrides::new();
    given.extend(absent.chain(declared));
    given.extend(corrections);
    given
}

fn own_up(bone_map: &BoneMap, pose: &[Rigid]) -> Vec3 {
    let legs = bone_map.leg_axis(pose);
    let trunk = bone_map.trunk_axis(pose);
    let tilt = angle_between(legs, UP).min(angle_between(trunk, UP));
    if tilt > LEANING && angle_between(legs, trunk) < tilt { unit(legs + trunk) } else { UP }
}

fn stage(rig: &Rig, skin: &Skin) -> Result<Stage> {
    let bone_map = &rig.bone_map;
    let rest = &rig.rest;
    let leg = rig.leg_length();
    let legs = || bone_map.limbs_of(LimbKind::Leg);
    let soles = legs().flat_map(|leg| skin.of_end(rig, leg)).map(|vertex| vertex.place.y).reduce(f32::min);
    let floor = soles.unwrap_or_else(|| {
        let lowest = legs()
            .map(|leg| leg.toes.map_or(leg.tip_in(rest).y, |toes| rest[toes].translation.y))
            .fold(f32::MAX, f32::min);
        if (0.0..NEAR_ZERO * leg).contains(&lowest) { 0.0 } else { lowest }
    });
    let top_bone = bone_map.head.unwrap_or(bone_map.chest());
    let crown = skin
        .vertices
        .iter()
        .filter(|vertex| vertex.bone == Some(top_bone))
        .map(|vertex| vertex.place.y)
        .reduce(f32::max);
    let top = crown
        .unwrap_or(rest[top_bone].translation.y + BARE_HEAD * leg)
        .max(bone_map.between_sockets(LimbKind::Arm, rest).y);
    let scale = standard::HEIGHT / (top - floor);
    if !(scale.is_finite() && top - floor > 0.8 * leg && bone_map.trunk_axis(rest).normalize().y > LEAST_UPRIGHT) {
        return Err(Error::new(
            ErrorKind::Unrecognised,
            "the character does not stand in its rest pose or its bind pose, whichever axis is up",
        )
        .with_help("export it standing; if it is, or if it is a creature, run `retarget inspect FILE --write-map map.toml` and name its limbs there"));
    }
    let facing = heading(bone_map.across_sockets(LimbKind::Leg, rest).cross(&UP));
    let axis = snapped(facing, FRAC_PI_2);
    Ok(Stage {
        origin: horizontal(bone_map.between_sockets(LimbKind::Leg, rest)) + UP * floor,
        turn: about(UP, if (axis - facing).abs() < AT_HOME.1 { -axis } else { -facing }),
        scale,
    })
}
